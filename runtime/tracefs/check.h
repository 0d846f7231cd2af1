/* runtime/tracefs/check.h - finds out what this kernel lets histql do, by trying it. */
#ifndef RUNTIME_TRACEFS_CHECK_H
#define RUNTIME_TRACEFS_CHECK_H

#include "catalog/catalog.h"

enum {
	CHECK_FINDINGS = 24
};

enum verdict {
	VERDICT_PRESENT,
	VERDICT_MISSING,
	VERDICT_UNTRIED, /* because something that it needs is missing */
};

/* The strings are constants. */
struct finding {
	const char *name;    /* "hist triggers" */
	const char *purpose; /* what needs it */
	const char *remedy;  /* what to do if it is missing */
	enum verdict verdict;
	bool is_essential; /* no live query runs without it */
};

struct findings {
	struct finding items[CHECK_FINDINGS];
	size_t count;
};

/* `tracefs` is NULL if none was found. Leaves nothing behind. False only if the check itself fails.
 */
bool check_kernel(const char *tracefs, struct findings *findings, struct diag *diag);

#endif
