#include "base/losses.h"

void loss_catch_up(struct losses *losses, enum loss_cause cause, uint64_t total, uint64_t *counted,
		   const char *warning, const char *subject)
{
	if (total <= *counted)
		return;
	if (!losses->events[cause])
		notes_add(losses->warnings, "%s%s", warning, subject);
	losses->events[cause] += total - *counted;
	*counted = total;
}

void loss_suspect(struct losses *losses, enum loss_cause cause, const char *warning,
		  const char *subject)
{
	uint64_t counted = losses->events[cause];

	loss_catch_up(losses, cause, 1, &counted, warning, subject);
}
