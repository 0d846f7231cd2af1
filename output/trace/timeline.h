/*
 * output/trace/timeline.h - puts a trace's events on tracks.
 *
 * Perfetto cannot show a slice that begins inside another of its thread and ends outside it. So a
 * track has lanes, each a thread to Perfetto, and a slice takes the first in which it nests or is
 * alone. That needs the slices in the order of their starts, so they wait and are sorted in
 * batches.
 */
#ifndef OUTPUT_TRACE_TIMELINE_H
#define OUTPUT_TRACE_TIMELINE_H

#include "base/buffer.h"

enum track_kind {
	TRACK_TASK,
	TRACK_CPU,
	TRACK_QUERY, /* for rows that name neither */
};

struct timeline;
struct track;

/* Adds the start of the file to `out`. It and timeline_track() return NULL if memory runs out. */
struct timeline *timeline_open(struct buffer *out);

struct track *timeline_track(struct timeline *timeline, enum track_kind kind, int64_t number);

/* The last name wins. A task's process counts only if it is known by the task's first event. */
void track_set_name(struct track *track, struct text name);
void track_set_process(struct track *track, int64_t tgid);

/* `members` are the event's JSON members, but for its phase, times and place. */
void timeline_add_instant(struct track *track, uint64_t time, struct text members,
			  struct buffer *out);
void timeline_add_slice(struct timeline *timeline, struct track *track, uint64_t start,
			uint64_t duration, struct text members, struct buffer *out);

/* A line across all tracks. */
void timeline_add_mark(uint64_t time, struct text name, struct buffer *out);

/* Adds the slices that wait, and the tracks' names, and closes the list of events. */
void timeline_end(struct timeline *timeline, struct buffer *out);
void timeline_close(struct timeline *timeline);

#endif
