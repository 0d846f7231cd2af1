/* runtime/replay.h - pushes a recording's events into an executor, in time order. */
#ifndef RUNTIME_REPLAY_H
#define RUNTIME_REPLAY_H

#include "executor/executor.h"

struct recording;
struct replay;

/* The arguments outlive the replay. Every call that returns false or NULL has filled `diag`. */
struct replay *replay_new(struct recording *recording, struct executor *executor,
			  struct losses *losses, struct diag *diag);
void replay_free(struct replay *replay);

/*
 * Pushes one bounded batch of events that happened before `until`, in recorded time. Sets
 * `reached` once all of those are pushed.
 */
bool replay_collect(struct replay *replay, uint64_t until, bool *reached);

/* No event is left in the recording. */
bool replay_is_done(const struct replay *replay);

/* After the last batch: adds the notes. */
void replay_finish(struct replay *replay);

/* The events pushed so far. */
uint64_t replay_event_count(const struct replay *replay);

#endif
