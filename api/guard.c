#include "api/guard.h"

static bool may_go_on(const struct guard *guard, struct diag *diag)
{
	const struct histql *session = guard->session;

	if (session->cancel_requested || (session->stop_requested && !guard->is_live))
		return diag_system(diag, "stopped before the result was complete");
	if (!memory_bound_is_exhausted(&guard->memory))
		return true;
	diag_system(diag, "the rows of a join or window do not fit within %.1f MiB of memory",
		    (double)guard->memory.bytes / (1 << 20));
	return diag_hint(diag, "Join on an equality, aggregate the rows, or raise --memory.");
}

bool guard_open(struct guard *guard, struct histql *session, bool is_live,
		struct executor_options *options)
{
	*guard = (struct guard){ .session = session, .is_live = is_live };
	options->may_go_on = may_go_on;
	options->guard = guard;
	return memory_bound_open(&guard->memory, session->settings.memory, &session->diag);
}

void guard_close(struct guard *guard)
{
	memory_bound_close(&guard->memory);
}
