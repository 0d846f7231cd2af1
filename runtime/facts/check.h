/* runtime/facts/check.h - finds out what this kernel lets histql do, by trying it. */
#ifndef RUNTIME_FACTS_CHECK_H
#define RUNTIME_FACTS_CHECK_H

#include "catalog/facts.h"

enum {
	CHECK_FINDINGS = FACTS + 8 /* and what surrounds the kernel, such as permissions */
};

/* The strings are constants. */
struct finding {
	const char *name;    /* "hist triggers" */
	const char *purpose; /* what needs it */
	const char *remedy;  /* what to do if it is missing */
	enum truth truth;    /* unknown if something that it needs is missing */
	bool is_essential;   /* no live query runs without it */
};

struct findings {
	struct finding items[CHECK_FINDINGS];
	size_t count;
};

/*
 * Tries every fact anew, unless it is forced. `tracefs` is NULL if none was found. False only if
 * the check itself fails.
 */
bool check_kernel(const char *tracefs, const struct facts *forced, struct findings *findings,
		  struct diag *diag);

#endif
