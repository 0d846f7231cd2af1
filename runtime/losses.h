/* runtime/losses.h - counts losses as they come to light, and warns of the first of each kind. */
#ifndef RUNTIME_LOSSES_H
#define RUNTIME_LOSSES_H

#include "base/diag.h"

/* A counter of the kernel's now stands at `total`, of which `*counted` are known already. */
static inline void loss_catch_up(struct diag *diag, enum loss_cause cause, uint64_t total,
				 uint64_t *counted, const char *warning, const char *subject)
{
	if (total <= *counted)
		return;
	if (!diag->lost[cause])
		diag_note(diag, "%s%s", warning, subject);
	diag->lost[cause] += total - *counted;
	*counted = total;
}

/* For a loss whose size cannot be known. */
static inline void loss_suspect(struct diag *diag, enum loss_cause cause, const char *warning,
				const char *subject)
{
	uint64_t counted = diag->lost[cause];

	loss_catch_up(diag, cause, 1, &counted, warning, subject);
}

#endif
