/* base/diag.h - an error on its way up to whoever may print it. */
#ifndef BASE_DIAG_H
#define BASE_DIAG_H

#include <stdbool.h>
#include <stdint.h>

#include "base/notes.h"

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

/* A zeroed one is clear. The first error stays, and recording it needs no memory. */
struct diag {
	enum failure failure;
	struct span span;
	int refusal; /* the errno with which the kernel refused a command, if that is the error */
	char message[1024];
	char hint[1024];
	struct notes *notes; /* the caller's, for diag_note(); NULL to drop them */
};

/* These three return false, so that a caller can return their result. */
bool diag_query(struct diag *diag, struct span span, const char *format, ...) PRINTF_LIKE(3, 4);
bool diag_system(struct diag *diag, const char *format, ...) PRINTF_LIKE(2, 3);
bool diag_no_memory(struct diag *diag);

/* What to try. Only the first hint of an error stays. Returns false too. */
bool diag_hint(struct diag *diag, const char *format, ...) PRINTF_LIKE(2, 3);

/* Takes on the error of `other`. Returns false too. */
bool diag_adopt(struct diag *diag, const struct diag *other);

/* Gives a query error that has no place yet the place `span`. */
void diag_locate(struct diag *diag, struct span span);

/* Something that the user should know and that leaves the result complete. */
#define diag_note(diag, ...) notes_add((diag)->notes, __VA_ARGS__)

/* Forgets the error. */
void diag_clear(struct diag *diag);

#endif
