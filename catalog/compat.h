/*
 * catalog/compat.h - the probes that see the system calls of 32-bit programs on x86-64.
 *
 * Those calls have numbers of their own, and raw_syscalls does not say whose a number is.
 */
#ifndef CATALOG_COMPAT_H
#define CATALOG_COMPAT_H

#include "catalog/event.h"
#include "catalog/facts.h"

/* From the cheapest down. */
enum {
	FIRST_COMPAT_FACT = FACT_COMPAT_DISPATCHER,
	LAST_COMPAT_FACT = FACT_SYSCALL_WORK_HOOKS,
};

enum {
	CODE_SEGMENT_64 = 0x33,
	OPCODE_INT_80 = 0x80cd - 0x10000, /* with which a 64-bit program makes a 32-bit call */
};

/* Both have the fields common_pid, common_flags and `id`, and the second has `ret`. */
struct compat_probes {
	struct event *entry, *exit;
	const struct event *between; /* the one that fires after sys_enter and before sys_exit */
	/* They fire for every call, and have `cs` and `opcode`. If not, the exit's `id` is 0. */
	bool see_all_calls;
};

/* The probes that work where `fact`, one of the above, holds. */
struct compat_probes compat_probes_new(struct arena *arena, enum fact fact);

#endif
