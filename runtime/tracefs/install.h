/* runtime/tracefs/install.h - applies a program's steps, and undoes those that were applied. */
#ifndef RUNTIME_TRACEFS_INSTALL_H
#define RUNTIME_TRACEFS_INSTALL_H

#include "codegen/program.h"
#include "runtime/tracefs/control.h"

/* The steps themselves are the undo log, so recording a change cannot fail. Zeroed, it is empty. */
struct installation {
	const struct control *control;
	const struct program *program;
	size_t applied;
	bool is_owner; /* it holds `lock` on the main instance */
	int lock;
	bool has_osnoise_lock; /* it holds that one too, until the settings are restored */
	int osnoise_lock;
	bool has_leftovers; /* something else with the prefix may be left */
};

/* Refuses a program that would take too much of the available memory. */
bool install_check_memory(const struct program *program, struct diag *diag);

/* Makes and locks the main instance, ahead of the step that would make it. */
bool install_claim(struct installation *installation, struct diag *diag);

/* Applies the `install` steps. After a failure the earlier ones are still in place. */
bool install_apply(struct installation *installation, struct diag *diag);

/* Applies steps that need no undoing, such as `open` and `close`. */
bool install_switch(const struct installation *installation, const struct steps *steps,
		    struct diag *diag);

/* Undoes the steps, last to first, and gives up the lock. Needs no memory unless a step fails. */
bool install_remove(struct installation *installation, struct diag *diag);

/* Undoes steps until one fails, and returns that one's errno. Keeps the main instance. */
int install_retreat(struct installation *installation, uint64_t deadline);

#endif
