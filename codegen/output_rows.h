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

/*
 * codegen/ring_scan.c: records the events of each scan in the tree, behind what filters are safe.
 * Returns whether those filters let through just the events that the tree's would.
 */
bool record_scans(struct builder *builder, struct node *root, bool by_probe_only);

/*
 * codegen/marker.c: forwards the top-level trace_marker into a synthetic event, and rewrites the
 * trees to read that. `capture` may be NULL.
 */
void forward_markers(struct builder *builder, struct node *root, struct node *capture);

#endif
