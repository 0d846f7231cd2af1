/* catalog/traits.h - what is known of events, fields and functions that no format file says. */
#ifndef CATALOG_TRAITS_H
#define CATALOG_TRAITS_H

#include "catalog/event.h"

/* The bits of common_flags that say "in an interrupt": hard, soft, or not maskable. */
enum {
	INTERRUPT_FLAGS = 0x58,
	HARD_INTERRUPT_FLAGS = 0x48,
};

/* The symbols around the first task's stack. Its end has had two names. */
#define INIT_STACK "init_stack"
#define INIT_STACK_END "__end_init_stack"
#define OLD_INIT_STACK_END "__end_init_task"

bool symbol_bounds_stack(const char *name);

enum event_trait {
	/* Of events. */
	TRAIT_TASK_ONLY,     /* no interrupt fires it, so it never lands amid another's triggers */
	TRAIT_IN_SWITCH,     /* may fire in a switch or wake-up, where pid filters see both tasks */
	TRAIT_SYSCALL_ENTRY, /* of every system call */
	TRAIT_SYSCALL_EXIT,
	TRAIT_COUNTED_BYTES, /* its `char *` argument has a length, and no terminator */

	/* Of fields. */
	TRAIT_NEVER_IDLE,   /* a task id that is never 0 */
	TRAIT_SWITCHED_OUT, /* the task that leaves the CPU, which is never the one that gets it */
	TRAIT_SWITCHED_IN,
	TRAIT_FEW_VALUES, /* whatever its type could hold */
	TRAIT_PADDED,	  /* a char array with only zeros after its text */
	TRAIT_PROBE_SITE, /* only a kprobe's or uprobe's event has it */
};

bool event_has_trait(const struct event *event, enum event_trait trait);

/* `field` may be NULL, and then has none. */
bool field_has_trait(const struct event *event, const struct field *field, enum event_trait trait);

/* False only where it is known to be of the kernel itself, or to be a probe. */
bool event_may_be_in_module(const struct event *event);

/* Of an event with a system. */
enum event_class event_class_by_name(const struct event *event);

/* The tracers' own records are no events that anybody can switch on. */
bool event_name_is_table(const char *system, const char *name);

/* What an integer field holds, where neither its C type nor the print format tells. */
bool field_kind_by_name(const struct event *event, const struct field *field, enum kind *kind);

/* What a `void *` field points to, such as "struct sock"; or NULL. */
const char *field_target_by_name(const struct field *field);

/* The C type of a kernel variable that is the same in all kernels; or NULL. */
const char *variable_type_by_name(const char *name);

/* Some calls end in another task, under another number, or never. */
bool syscall_returns_as_itself(const char *name);

/* A task calls it last, and returns neither from it nor from those that it is in. */
#define LAST_FUNCTION_OF_TASK "do_task_dead"

/* Whether it runs for an interrupt, though its record's flags say that a task is running. */
bool function_serves_interrupt(const char *name);

/* Functions that are traced beside a table's own, as they tell what the calls around them mean. */
enum landmark {
	LANDMARK_TASK_END,
	LANDMARK_INTERRUPT_END, /* what it calls has the flags of the task that was interrupted */
	LANDMARK_PREEMPTION,
	LANDMARKS,
};

const char *landmark_glob(enum landmark landmark);

/* LANDMARKS if the function is none. */
enum landmark landmark_of(const char *function);

/* Whether a stack frame lies between a traced place and the taking of its stack. */
bool frame_is_tracing(struct text frame);

/* Whether no frame can follow it. */
bool frame_is_outermost(struct text frame);

#endif
