/* source/files/recording.h - a trace-cmd file: a catalog, and its records in time order. */
#ifndef SOURCE_FILES_RECORDING_H
#define SOURCE_FILES_RECORDING_H

#include "base/losses.h"
#include "catalog/catalog.h"
#include "source/record.h"

struct recording;

/* An event that a pass over the file delivers. */
struct subscription {
	const struct event *event; /* of the recording's catalog */
	bool wants_stack;
};

/* Valid until the next recording_next(). */
struct recorded {
	size_t subscription; /* the first that names its event */
	struct record record;
	uint64_t time;
	unsigned cpu;
	struct value stack; /* TYPE_STACK; NULL if not wanted, or not recorded */
};

enum recording_step {
	RECORDING_RECORD,
	RECORDING_PAUSE, /* a good time to stop, if enough is known; else just call again */
	RECORDING_END,
	RECORDING_FAILED,
};

/* Every call that returns false or NULL has filled `diag`. */
struct recording *recording_open(const char *path, struct diag *diag);
void recording_close(struct recording *recording); /* takes NULL */

/* It lives as long as the recording. */
struct catalog *recording_catalog(struct recording *recording);

/* Starts a pass from the first record, also after an earlier pass. The wishes are copied. */
bool recording_start(struct recording *recording, const struct subscription *subscriptions,
		     size_t count, struct losses *losses, struct diag *diag);

/*
 * Merges all CPUs and instances. Counts what the file says is missing as LOSS_RECORDING, and at
 * the end notes each wished event that never came.
 */
enum recording_step recording_next(struct recording *recording, struct recorded *recorded,
				   struct diag *diag);

/* The task's last name, which is all that a recording knows; or NULL. */
struct value recording_comm(struct recording *recording, int64_t pid);

/* In a pass: the times of the first record and of the latest one, of any event; 0 for none. */
uint64_t recording_first_time(const struct recording *recording);
uint64_t recording_time(const struct recording *recording);

/* How far the pass has come, from 0 to 1. */
double recording_progress(const struct recording *recording);

#endif
