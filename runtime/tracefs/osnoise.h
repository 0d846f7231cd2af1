/*
 * runtime/tracefs/osnoise.h - borrows the settings of the timerlat tracer, which are one set for
 * the whole machine.
 *
 * Before a setting is changed, its old value goes into the name of a synthetic event, such as
 * PREFIX_osnoise_1000_250_timerlat_period_us. So whoever removes the prefix's objects can restore
 * it, also after kill -9 and from another container.
 */
#ifndef RUNTIME_TRACEFS_OSNOISE_H
#define RUNTIME_TRACEFS_OSNOISE_H

#include "runtime/tracefs/install.h"

/* Applies the tracer's `shared` settings, unless another tool uses them. After install_claim(). */
bool osnoise_borrow(struct installation *installation, unsigned cpus, struct diag *diag);

/*
 * `name` is what follows the prefix in an event's name. If it holds an old value, restores that,
 * unless somebody has set another since. Returns 0 or an errno.
 */
int osnoise_restore(const struct control *control, struct text name);

#endif
