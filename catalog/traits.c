#include "catalog/traits.h"

#include <fnmatch.h>
#include <string.h>

#include "base/scan.h"

/* In the tables, a name is a glob, and NULL stands for all. */

static const struct {
	enum event_trait trait;
	const char *system, *event, *field;
	const char *except; /* an event */
} traits[] = {
	{ TRAIT_TASK_ONLY, "sched", "sched_switch", NULL, NULL },
	{ TRAIT_TASK_ONLY, "sched", "sched_process_exec", NULL, NULL },
	{ TRAIT_TASK_ONLY, "sched", "sched_process_fork", NULL, NULL },
	{ TRAIT_IN_SWITCH, "lock", NULL, NULL, NULL },
	{ TRAIT_SYSCALL_ENTRY, "raw_syscalls", "sys_enter", NULL, NULL },
	{ TRAIT_SYSCALL_EXIT, "raw_syscalls", "sys_exit", NULL, NULL },
	{ TRAIT_COUNTED_BYTES, "syscalls", "sys_enter_sethostname", NULL, NULL },
	{ TRAIT_COUNTED_BYTES, "syscalls", "sys_enter_setdomainname", NULL, NULL },
	{ TRAIT_NEVER_IDLE, "sched", "sched_waking", NULL, NULL },
	{ TRAIT_NEVER_IDLE, "sched", "sched_wakeup*", NULL, NULL },
	/* A wait for any child has pid 0. */
	{ TRAIT_NEVER_IDLE, "sched", "sched_process_*", NULL, "sched_process_wait" },
	{ TRAIT_SWITCHED_OUT, "sched", "sched_switch", "prev_pid", NULL },
	{ TRAIT_SWITCHED_IN, "sched", "sched_switch", "next_pid", NULL },
	{ TRAIT_FEW_VALUES, NULL, NULL, "irq", NULL },
	{ TRAIT_FEW_VALUES, NULL, NULL, "vec", NULL },
	{ TRAIT_FEW_VALUES, NULL, NULL, "fd", NULL },
	{ TRAIT_FEW_VALUES, NULL, NULL, "cpu", NULL },
	{ TRAIT_FEW_VALUES, NULL, NULL, "cpu_id", NULL },
	{ TRAIT_FEW_VALUES, NULL, NULL, "prio", NULL },
	{ TRAIT_FEW_VALUES, NULL, NULL, "sig", NULL },
	{ TRAIT_PADDED, "sched", "sched_switch", "*_comm", NULL },
	{ TRAIT_PROBE_SITE, NULL, NULL, "__probe_ip", NULL },
	{ TRAIT_PROBE_SITE, NULL, NULL, "__probe_func", NULL },
};

static const struct {
	const char *system, *event;
	enum event_class class;
} classes[] = {
	{ "syscalls", NULL, EVENT_SYSCALL },
	{ "raw_syscalls", NULL, EVENT_SYSCALL },
	{ "synthetic", NULL, EVENT_SYNTHETIC },
	{ "ftrace", "print", EVENT_MARKER },
};

static const struct {
	const char *system, *field;
	enum kind kind;
} kinds[] = {
	{ "raw_syscalls", "id", KIND_SYSCALL },
	{ "syscalls", "__syscall_nr", KIND_SYSCALL },
	{ "skb", "location", KIND_KERNEL_ADDRESS },
	{ "sched", "delay", KIND_DURATION },
	{ "sched", "runtime", KIND_DURATION },
	{ NULL, "bytes", KIND_BYTES },
	{ NULL, "bytes_req", KIND_BYTES },
	{ NULL, "bytes_alloc", KIND_BYTES },
	{ NULL, "nr_bytes", KIND_BYTES },
	{ NULL, "call_site", KIND_KERNEL_ADDRESS },
	{ NULL, "__probe_ip", KIND_KERNEL_ADDRESS },
	{ NULL, "__probe_func", KIND_KERNEL_ADDRESS },
	{ NULL, "__probe_ret_ip", KIND_KERNEL_ADDRESS },
};

struct named_type {
	const char *name, *type;
};

static const struct named_type field_targets[] = {
	{ "sk", "struct sock" },
	{ "skaddr", "struct sock" },
	{ "skbaddr", "struct sk_buff" },
	{ NULL },
};

static const struct named_type variable_types[] = {
	{ "jiffies", "unsigned long" },
	{ "jiffies_64", "u64" },
	{ NULL },
};

/* No configuration puts these into a module. */
static const char *const built_in_systems[] = {
	"block", "exceptions", "irq",	 "irq_vectors", "kmem",	     "lock", "net",
	"power", "rcu",	       "sched",	 "signal",	"skb",	     "sock", "task",
	"tcp",	 "timer",      "vmscan", "workqueue",	"writeback",
};

/* A system or a function with one of these in its name has TRAIT_IN_SWITCH. */
static const char *const switching_words[] = {
	"sched", "switch", "tlb", "fpu", "msr", "nmi", "xen", "spin_", "preemptirq",
};

/* A system call with one of these in its name may not return as itself. */
static const char *const unusual_syscalls[] = { "clone", "exec", "exit", "fork", "sigreturn" };

/* How the names start of the functions between a traced place and the taking of its stack. */
static const char *const tracing_frames[] = {
	"0x", /* a trampoline, which has no name */
	"__eprobe_trace_func",
	"__ftrace_trace_stack",
	"__trace_stack",
	"__traceiter_",
	"__uprobe_trace_func",
	"action_trace",
	"aggr_pre_handler",
	"arch_rethook_trampoline",
	"do_trace_event_raw_event_",
	"eprobe_trigger_func",
	"event_hist_trigger",
	"event_triggers_",
	"ftrace_regs_call",
	"ftrace_syscall_",
	"ftrace_trampoline",
	"hist_field_",
	"hist_fn_call",
	"hist_trigger_",
	"kprobe_dispatcher",
	"kprobe_ftrace_handler",
	"kprobe_trace_func",
	"kretprobe_dispatcher",
	"kretprobe_rethook_handler",
	"kretprobe_trace_func",
	"opt_pre_handler",
	"optimized_callback",
	"rethook_trampoline_handler",
	"stacktrace_count_trigger",
	"stacktrace_trigger",
	"trace_buffer_unlock_commit",
	"trace_event_buffer_commit",
	"trace_event_raw_event_",
	"uprobe_dispatcher",
};

/* The same, of functions that nothing in the kernel calls. */
static const char *const outermost_frames[] = {
	"common_startup_64+",
	"el0t_64_sync+",
	"entry_SYSCALL_",
	"ret_from_fork_asm+",
};

/* Every field of every format comes here, and most names are no globs. */
static bool matches(const char *glob, const char *name)
{
	if (!glob || !name)
		return !glob;
	return strchr(glob, '*') ? !fnmatch(glob, name, 0) : !strcmp(glob, name);
}

static bool is_listed(const struct event *event, const char *field, enum event_trait trait)
{
	for (size_t i = 0; i < ARRAY_SIZE(traits); i++)
		if (traits[i].trait == trait && matches(traits[i].system, event->system) &&
		    matches(traits[i].event, event->name) && matches(traits[i].field, field) &&
		    !(traits[i].except && matches(traits[i].except, event->name)))
			return true;
	return false;
}

static bool comes_from_user_code(const struct event *event)
{
	return event->class == EVENT_SYSCALL || event->class == EVENT_UPROBE ||
	       event->class == EVENT_URETPROBE || event->class == EVENT_MARKER;
}

static bool suggests_switching(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(switching_words); i++)
		if (strstr(name, switching_words[i]))
			return true;
	return false;
}

static bool may_fire_in_switch(const struct event *event)
{
	if (event->class == EVENT_KPROBE || event->class == EVENT_KRETPROBE)
		LIST_EACH(site, event->sites)
			if (suggests_switching(site->function))
				return true;
	return event->class == EVENT_SYNTHETIC ||
	       (event->system && suggests_switching(event->system));
}

bool event_has_trait(const struct event *event, enum event_trait trait)
{
	return (trait == TRAIT_TASK_ONLY && comes_from_user_code(event)) ||
	       (trait == TRAIT_IN_SWITCH && may_fire_in_switch(event)) ||
	       is_listed(event, NULL, trait);
}

bool field_has_trait(const struct event *event, const struct field *field, enum event_trait trait)
{
	if (!field)
		return false;
	if (trait == TRAIT_NEVER_IDLE && !strcmp(field->name, "common_pid"))
		return comes_from_user_code(event);
	return is_listed(event, field->name, trait);
}

bool event_may_be_in_module(const struct event *event)
{
	if (event->class != EVENT_TRACEPOINT)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(built_in_systems); i++)
		if (matches(built_in_systems[i], event->system))
			return false;
	LIST_EACH(field, event->fields)
		if (field_has_trait(event, *field, TRAIT_PROBE_SITE))
			return false;
	return true;
}

enum event_class event_class_by_name(const struct event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (matches(classes[i].system, event->system) &&
		    matches(classes[i].event, event->name))
			return classes[i].class;
	return EVENT_TRACEPOINT;
}

bool event_name_is_table(const char *system, const char *name)
{
	return strcmp(system, "ftrace") != 0 || !strcmp(name, "print");
}

bool field_kind_by_name(const struct event *event, const struct field *field, enum kind *kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		/* In just any system, a pointer called `bytes` is no size. */
		if (matches(kinds[i].field, field->name) &&
		    (kinds[i].system ? matches(kinds[i].system, event->system)
				     : !strchr(field->declared, '*'))) {
			*kind = kinds[i].kind;
			return true;
		}
	}
	return false;
}

bool symbol_bounds_stack(const char *name)
{
	return !strcmp(name, INIT_STACK) || !strcmp(name, INIT_STACK_END) ||
	       !strcmp(name, OLD_INIT_STACK_END);
}

static const char *type_named(const struct named_type *row, const char *name)
{
	while (row->name && strcmp(row->name, name) != 0)
		row++;
	return row->type;
}

const char *field_target_by_name(const struct field *field)
{
	return type_named(field_targets, field->name);
}

const char *variable_type_by_name(const char *name)
{
	return type_named(variable_types, name);
}

bool syscall_returns_as_itself(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(unusual_syscalls); i++)
		if (strstr(name, unusual_syscalls[i]))
			return false;
	return true;
}

bool function_serves_interrupt(const char *name)
{
	static const char *const names[] = {
		"irq_enter",
		"irq_enter_rcu",
		"irq_exit",
		"irq_exit_rcu",
		"do_interrupt_handler",
		"generic_handle_arch_irq",
		"gic_handle_irq",
		"irqentry_exit_cond_resched",
		"raw_irqentry_exit_cond_resched",
		"dynamic_irqentry_exit_cond_resched",
		"arm64_preempt_schedule_irq",
		"preempt_schedule_irq",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

const char *landmark_glob(enum landmark landmark)
{
	static const char *const globs[LANDMARKS] = {
		[LANDMARK_TASK_END] = LAST_FUNCTION_OF_TASK,
		[LANDMARK_INTERRUPT_END] = "irq_exit*",
		[LANDMARK_PREEMPTION] = "preempt_schedule_irq",
	};

	return globs[landmark];
}

enum landmark landmark_of(const char *function)
{
	for (enum landmark landmark = 0; landmark < LANDMARKS; landmark++) {
		const char *glob = landmark_glob(landmark);

		if (glob[0] == function[0] && !fnmatch(glob, function, 0))
			return landmark;
	}
	return LANDMARKS;
}

static bool starts_with_any(struct text frame, const char *const *starts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_skip(&frame, starts[i]))
			return true;
	return false;
}

bool frame_is_tracing(struct text frame)
{
	return starts_with_any(frame, tracing_frames, ARRAY_SIZE(tracing_frames));
}

bool frame_is_outermost(struct text frame)
{
	return starts_with_any(frame, outermost_frames, ARRAY_SIZE(outermost_frames));
}
