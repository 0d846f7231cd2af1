/* codegen/output_rows.h - the ways in which single rows leave the kernel. */
#ifndef CODEGEN_OUTPUT_ROWS_H
#define CODEGEN_OUTPUT_ROWS_H

#include "codegen/join/join.h"

/* codegen/stream.c: fires each row as a synthetic event. Returns what stands for the pipeline. */
struct node *stream_rows(struct join_builder *join, const bool *needed);

/* codegen/stream.c: fires each row as the event of a materialized view. */
void publish_rows(struct join_builder *join, const struct query *query);

/* codegen/capture.c: makes the rows freeze a flight recorder. */
void capture_rows(struct join_builder *join, const struct capture *capture);

/* Only the ring, where the process freezes it. */
void capture_start_recording(struct builder *builder, const struct capture *capture);

enum comm_source {
	COMM_FOLLOWED, /* the process follows the tasks' renames */
	COMM_BY_PROBE, /* an event probe fetches it */
	/* Following would need a kprobe, so it is only for an event that takes no event probe. */
	COMM_BY_PROBE_OR_FOLLOWED,
};

/* Operators that the process runs on recorded events. */
struct recorded_rows {
	struct node *root; /* may be NULL */
	enum comm_source comm;
};

/*
 * codegen/ring_scan.c: records the events of each scan in the trees, behind what filters are safe.
 * Returns whether those filters let through just the events that the trees' would.
 */
bool record_scans(struct builder *builder, const struct recorded_rows *trees, size_t count);

/* codegen/ring_scan.c: whether the process tests --only or -p anywhere in the tree. */
bool tree_asks_scope(struct arena *arena, struct node *root);

/* codegen/marker.c: rewrites trees to read a synthetic event in place of the top-level marker. */
struct marker *markers_new(struct arena *arena, const char *prefix);
void markers_rewrite(struct marker *marker, struct node *root);

/* codegen/marker.c: whether the tree does more with a marker's text than filters can. */
bool markers_need_text(struct arena *arena, const struct node *root);

/* codegen/marker_text.c: if so, and if the kernel allows, has the process get it from a probe. */
void markers_read_text(struct arena *arena, struct catalog *catalog, struct node *root);

/* codegen/marker.c: makes trace_marker fire that event, if a tree reads it. */
void markers_forward(struct builder *builder, const struct marker *marker);

#endif
