/* runtime/save/recorder.h - --record: saves each event that a live query's scans are given. */
#ifndef RUNTIME_SAVE_RECORDER_H
#define RUNTIME_SAVE_RECORDER_H

#include "runtime/event_source.h"
#include "runtime/ring/dispatch.h"
#include "runtime/tracefs/control.h"

struct recorder;

/* Whether the program gives the process all its events, in a form that a file can hold. */
bool recorder_accepts(const struct program *program, struct diag *diag);

/*
 * Fails now if the options' `record_path` could not be written at the end. The arguments outlive
 * it, and every call that fails has filled `diag`.
 */
struct recorder *recorder_open(const struct control *control, const struct run_options *options,
			       struct diag *diag);
void recorder_close(struct recorder *recorder); /* takes NULL */

/* Before the first event. The program outlives it. */
bool recorder_prepare(struct recorder *recorder, const struct program *program);

/* From now on it notes which tasks the cursor says are in its scope, if it has one. */
bool recorder_watch_scope(struct recorder *recorder, struct source_cursor *cursor);

/* After the event's subscribers have read their rows. `stack` may be empty. */
bool recorder_add(struct recorder *recorder, const struct event_type *event_type,
		  const struct raw_event *raw, struct record stack);

/* After the last event, and the last loss. */
bool recorder_finish(struct recorder *recorder, const struct source_cursor *cursor);

#endif
