/* api/guard.h - ends a statement whose joins outgrow the bound on memory, or the user's patience.
 */
#ifndef API_GUARD_H
#define API_GUARD_H

#include "api/session.h"
#include "executor/executor.h"
#include "runtime/memory.h"

/* A zeroed one is closed. */
struct guard {
	const struct histql *session;
	struct memory_bound memory;
	bool is_live; /* so a stop asks for the result, and does not give it up */
};

/* Enters itself in `options`. Close it even if this fails. */
bool guard_open(struct guard *guard, struct histql *session, bool is_live,
		struct executor_options *options);
void guard_close(struct guard *guard);

#endif
