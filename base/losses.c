#include "base/losses.h"

/* No record waits so long to be used, in nanoseconds. */
#define GAPS_APART UINT64_C(2000000000)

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

void loss_gap(struct losses *losses, uint64_t start, uint64_t end)
{
	if (!losses->gap_end || start > losses->gap_end + GAPS_APART) {
		losses->earlier_gaps_end = losses->gap_end;
		losses->gap_start = start;
	}
	if (losses->gap_start > start)
		losses->gap_start = start;
	if (losses->gap_end < end)
		losses->gap_end = end;
}
