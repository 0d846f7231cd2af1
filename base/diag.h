/* base/diag.h - errors, notes and losses on their way up to whoever may print them. */
#ifndef BASE_DIAG_H
#define BASE_DIAG_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

/* Bytes `start` up to `end` of the SQL text. Both are 0 where there is no place to show. */
struct span {
	uint32_t start, end;
};

#define NO_SPAN ((struct span){ 0, 0 })

/* The values are the program's exit statuses. */
enum failure {
	FAILURE_NONE = 0,
	FAILURE_SYSTEM = 1,
	FAILURE_QUERY = 2,
};

enum loss_cause {
	LOSS_TABLE_FULL,
	LOSS_RING_OVERRUN,
	LOSS_MISSED_PROBE,
	LOSS_NESTED_CALL,
	LOSS_NESTED_TRIGGERS, /* the kernel skipped a trigger that was nested too deep */
	LOSS_AMBIGUOUS_TEXT,
	LOSS_CUT_TEXT,
	LOSS_LATE_EVENT,   /* arrived after later ones had been used */
	LOSS_INTERFERENCE, /* another tool changed our objects, or a CPU came or went */
	LOSS_RECORDING,	   /* the file says that events are missing */
	LOSS_CAUSES,
};

/* A zeroed one is clear. The first error stays, and recording it needs no memory. */
struct diag {
	enum failure failure;
	struct span span;
	char message[1024];
	char hint[1024];
	struct buffer notes;	    /* each ends with a NUL; the reader empties it */
	uint64_t lost[LOSS_CAUSES]; /* events; 1 where the number is not known */
};

/* These three return false, so that a caller can return their result. */
bool diag_query(struct diag *diag, struct span span, const char *format, ...) PRINTF_LIKE(3, 4);
bool diag_system(struct diag *diag, const char *format, ...) PRINTF_LIKE(2, 3);
bool diag_no_memory(struct diag *diag);

/* What to try. Only the first hint of an error stays. Returns false too. */
bool diag_hint(struct diag *diag, const char *format, ...) PRINTF_LIKE(2, 3);

/* Gives a query error that has no place yet the place `span`. */
void diag_locate(struct diag *diag, struct span span);

/* Something that the user should know and that leaves the result complete. */
void diag_note(struct diag *diag, const char *format, ...) PRINTF_LIKE(2, 3);

/* Forgets the error, and keeps notes and losses. */
void diag_clear(struct diag *diag);
void diag_free(struct diag *diag);

#endif
