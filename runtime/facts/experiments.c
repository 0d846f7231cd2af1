#include "runtime/facts/experiments.h"

#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/facts/compat.h"
#include "runtime/facts/text_experiments.h"
#include "runtime/tracefs/switches.h"

static const struct operand pid = { .kind = OPERAND_FIELD, .name = "pid" };

static struct operand constant(uint64_t value)
{
	return (struct operand){ .kind = OPERAND_CONSTANT, .constant = value };
}

/* Stops the recording, or reading a trace of reads would never end. */
static bool was_traced(struct experiment *experiment, const char *text)
{
	experiment_set(experiment, "tracing_on", "0", NULL);
	return strstr(experiment_read(experiment, "trace"), text);
}

/* Defines and enables it. `field` may be NULL. Returns the name that its records show. */
static const char *add_probe(struct experiment *experiment, enum event_class class,
			     const char *location, const struct field *field)
{
	struct event probe = { .class = class };

	LIST_PUSH(&experiment->arena, probe.sites, (struct probe_site){ .location = location });
	if (field)
		LIST_PUSH(&experiment->arena, probe.fields, field);
	experiment_enable(experiment, experiment_define_probe(experiment, &probe));
	return probe.name;
}

/* Its times cannot be compared with ours, which a time namespace may shift. */
static bool clock_is_monotonic(struct experiment *experiment)
{
	experiment_set(experiment, "trace_clock", "mono", NULL);
	return strstr(experiment_read(experiment, "trace_clock"), "[mono]");
}

static bool pid_filters_hide_events(struct experiment *experiment)
{
	experiment_enable(experiment, WAIT);
	fire_wait(1);
	experiment_set(experiment, "set_event_notrace_pid",
		       arena_printf(&experiment->arena, "%" PRIu64, experiment->pid), NULL);
	fire_wait(1);
	return was_traced(experiment, "entries-written: 1/1 ");
}

static bool triggers_count_and_sum(struct experiment *experiment)
{
	struct trigger trigger = keyed_by(experiment, formula_of(pid));

	LIST_PUSH(&experiment->arena, trigger.sums, pid);
	experiment_add_trigger(experiment, WAIT, &trigger);
	fire_wait(3);
	return experiment_hist_has(experiment, WAIT,
				   "{ pid: %" PRIu64 " } hitcount: 3 pid: %" PRIu64 " ",
				   experiment->pid, 3 * experiment->pid);
}

/* Older kernels take a-b-c for a-(b-c). */
static bool triggers_compute(struct experiment *experiment)
{
	struct formula product = { { pid, constant(8), pid, pid }, { '*', '-', '-' }, 4 };
	struct formula quotient = { { pid, constant(6), constant(2), constant(1) },
				    { '*', '/', '+' },
				    4 };
	struct operand bucket = { OPERAND_FIELD, "pid", MODIFIER_BUCKETS, 10 };
	struct trigger trigger = keyed_by(experiment, product);
	uint64_t value = experiment->pid, low = value - value % 10;

	LIST_PUSH(&experiment->arena, trigger.keys, quotient);
	LIST_PUSH(&experiment->arena, trigger.keys, formula_of(bucket));
	experiment_add_trigger(experiment, WAIT, &trigger);
	fire_wait(1);
	return experiment_hist_has(experiment, WAIT, ": %" PRIu64 ",", 6 * value) &&
	       experiment_hist_has(experiment, WAIT,
				   ": %" PRIu64 ", pid: ~ %" PRIu64 "-%" PRIu64 " }", 3 * value + 1,
				   low, low + 9);
}

static bool synthetic_events_carry_values(struct experiment *experiment)
{
	static const struct field field = { .name = "pid", .size = 4, .stored_signed = true };
	struct trigger receiver = keyed_by(experiment, formula_of(pid)), sender = receiver;
	struct action action = { .handler = ON_MATCH,
				 .subject = WAIT_DOTTED,
				 .kind = ACTION_TRACE };
	struct arena *arena = &experiment->arena;
	struct synthetic synthetic = { 0 };
	const char *event;

	LIST_PUSH(arena, synthetic.fields, &field);
	event = experiment_define_synthetic(experiment, &synthetic);
	experiment_add_trigger(experiment, event, &receiver);
	action.synthetic = synthetic.name;
	LIST_PUSH(arena, action.parameters,
		  (struct operand){ .kind = OPERAND_VARIABLE, .name = "sent" });
	LIST_PUSH(arena, sender.variables, (struct variable){ "sent", formula_of(pid) });
	LIST_PUSH(arena, sender.actions, &action);
	experiment_add_trigger(experiment, WAIT, &sender);
	fire_wait(2);
	return experiment_hist_has(experiment, event, "{ pid: %" PRIu64 " } hitcount: 2 ",
				   experiment->pid);
}

static bool event_probes_fetch(struct experiment *experiment)
{
	static const struct fetch fetch = { .origin = FETCH_FIELD, .name = "pid" };
	static const struct field field = {
		.name = "fetched", .size = 4, .stored_signed = true, .fetches = &fetch
	};

	add_probe(experiment, EVENT_EPROBE, WAIT_DOTTED, &field);
	fire_wait(1);
	return was_traced(experiment, arena_printf(&experiment->arena, " fetched=%" PRIu64 " ",
						   experiment->pid));
}

static bool event_probes_follow_pointers(struct experiment *experiment)
{
	static const struct fetch fetch = {
		.origin = FETCH_FIELD, .name = "filename", .depth = 1, .from_user = true
	};
	static const struct field field = { .name = "fetched",
					    .layout = LAYOUT_DYNAMIC_TEXT,
					    .fetches = &fetch };
	struct path format = path_of_event(NULL, "syscalls/sys_enter_faccessat", "format");
	char name[] = "followed"; /* on the stack, whose page is in memory */

	experiment_needs(experiment, control_has(&experiment->control, &format));
	add_probe(experiment, EVENT_EPROBE, "syscalls.sys_enter_faccessat", &field);
	(void)syscall(SYS_faccessat, -1, name, F_OK);
	return was_traced(experiment, " fetched=\"followed\"");
}

/* Both of its halves matter. */
#define WIDE UINT64_C(0x500000007)

static const struct operand wide = { .kind = OPERAND_FIELD, .name = "wide" };

/* Each wait fires the event that this returns, with `wide` as WIDE and `minus` as -9. */
static const char *define_wide_event(struct experiment *experiment)
{
	static const struct field fields[] = {
		{ .name = "wide", .size = 8 }, { .name = "minus", .size = 4, .stored_signed = true }
	};
	const struct variable values[] = {
		{ "sent_wide", formula_of(constant(WIDE)) },
		{ "sent_minus", { { pid, pid, constant(9) }, { '-', '-' }, 3 } },
	};
	struct trigger sender = keyed_by(experiment, formula_of(pid));
	struct action action = { .handler = ON_MATCH,
				 .subject = WAIT_DOTTED,
				 .kind = ACTION_TRACE };
	struct arena *arena = &experiment->arena;
	struct synthetic synthetic = { 0 };
	const char *event;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		LIST_PUSH(arena, synthetic.fields, &fields[i]);
		LIST_PUSH(arena, sender.variables, values[i]);
		LIST_PUSH(arena, action.parameters,
			  (struct operand){ .kind = OPERAND_VARIABLE, .name = values[i].name });
	}
	event = experiment_define_synthetic(experiment, &synthetic);
	action.synthetic = synthetic.name;
	LIST_PUSH(arena, sender.actions, &action);
	experiment_add_trigger(experiment, WAIT, &sender);
	return event;
}

/* Fires the wide event once through a trigger with these keys, and returns the event. */
static const char *count_wide_event(struct experiment *experiment, struct formula first,
				    struct formula second)
{
	const char *event = define_wide_event(experiment);
	struct trigger receiver = keyed_by(experiment, first);

	LIST_PUSH(&experiment->arena, receiver.keys, second);
	experiment_add_trigger(experiment, event, &receiver);
	fire_wait(1);
	return event;
}

static bool fields_are_read_whole(struct experiment *experiment)
{
	struct formula one = { { { .kind = OPERAND_FIELD, .name = "minus" }, constant(10) },
			       { '+' },
			       2 };
	const char *event = count_wide_event(experiment, formula_of(wide), one);

	return experiment_hist_has(experiment, event, "{ wide: %" PRIu64 ",", WIDE) &&
	       experiment_hist_has(experiment, event, ": 1 }");
}

static bool buckets_take_wide_values(struct experiment *experiment)
{
	struct operand power = { OPERAND_FIELD, "wide", MODIFIER_LOG2, 0 };
	struct operand bucket = { OPERAND_FIELD, "wide", MODIFIER_BUCKETS, UINT64_C(1) << 32 };
	const char *event = count_wide_event(experiment, formula_of(power), formula_of(bucket));

	return experiment_hist_has(experiment, event, "{ wide: ~ 2^35, wide: ~ %" PRIu64 "-",
				   WIDE >> 32 << 32);
}

static bool event_probes_fetch_whole(struct experiment *experiment)
{
	static const struct fetch fetch = { .origin = FETCH_FIELD, .name = "wide" };
	static const struct field field = { .name = "fetched", .size = 8, .fetches = &fetch };
	struct arena *arena = &experiment->arena;
	const char *name = strchr(define_wide_event(experiment), '/') + 1;

	add_probe(experiment, EVENT_EPROBE, arena_printf(arena, "synthetic.%s", name), &field);
	fire_wait(1);
	return was_traced(experiment, arena_printf(arena, " fetched=%" PRIu64 " ", WIDE));
}

static bool arguments_are_recorded_whole(struct experiment *experiment)
{
	experiment_enable(experiment, "syscalls/sys_enter_pwrite64");
	experiment_needs(experiment, pwrite(-1, "", 0, (off_t)WIDE) < 0);
	return was_traced(experiment, arena_printf(&experiment->arena, "%" PRIx64 ")", WIDE));
}

static bool syscalls_fire_events(struct experiment *experiment)
{
	experiment_enable(experiment, "syscalls/sys_enter_close");
	return was_traced(experiment, " sys_close("); /* of the file that enabled it */
}

/* A kprobe that is set while ftrace is off can break ftrace until the next boot. */
static bool kprobes_fire(struct experiment *experiment)
{
	const char *name;

	if (switch_is_on(FTRACE_SWITCH) == TRUTH_NO)
		return false;
	name = add_probe(experiment, EVENT_KPROBE, "vfs_read", NULL);
	experiment_read(experiment, "tracing_on");
	return was_traced(experiment, name);
}

static bool kprobes_find_arguments(struct experiment *experiment)
{
	static const struct fetch fetch = { .origin = FETCH_ARGUMENT, .operand = 1 };
	static const struct field field = { .name = "first", .size = 4, .fetches = &fetch };
	const char *name;

	experiment_needs(experiment, switch_is_on(FTRACE_SWITCH) != TRUTH_NO);
	name = add_probe(experiment, EVENT_KPROBE, "vfs_read", &field);
	experiment_read(experiment, "tracing_on");
	/* Kprobes may be switched off for now, and a no would be kept. */
	experiment_needs(experiment, was_traced(experiment, name));
	return was_traced(experiment, " first=");
}

struct code_place {
	uintptr_t address, offset;
	const char *file;
};

static int find_place(struct dl_phdr_info *object, size_t size, void *data)
{
	struct code_place *place = data;

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t within = place->address - object->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz) {
			place->file = object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe";
			place->offset = segment->p_offset + within;
			return 1;
		}
	}
	return 0;
}

/* The kernel cannot probe Thumb code. */
#ifdef __thumb__
__attribute__((target("arm")))
#endif
static unsigned
probed_function(unsigned value)
{
	return value + 1;
}

static bool uprobes_fire(struct experiment *experiment)
{
	unsigned (*volatile function)(unsigned) = probed_function;
	struct code_place place = { .address = (uintptr_t)function };
	const char *name;

	experiment_needs(experiment,
			 dl_iterate_phdr(find_place, &place) && !strchr(place.file, ' '));
	name = add_probe(
		experiment, EVENT_UPROBE,
		arena_printf(&experiment->arena, "%s:0x%" PRIxPTR, place.file, place.offset), NULL);
	function(0);
	return was_traced(experiment, name);
}

static bool stacks_are_recorded(struct experiment *experiment)
{
	experiment_set(experiment, "events/" WAIT "/trigger", "stacktrace", "!stacktrace");
	fire_wait(1);
	return was_traced(experiment, "<stack trace> => ");
}

/* The kernel skips a fixed number of frames as its own, and some architectures have fewer. */
static bool recorded_stacks_are_whole(struct experiment *experiment)
{
	return stacks_are_recorded(experiment) && was_traced(experiment, " => do_wait ");
}

/* The kernel rounds the size up to whole pages of memory. */
static bool ring_pages_grow(struct experiment *experiment)
{
	struct text size;
	uint64_t kib;

	experiment_set(experiment, "buffer_subbuf_size_kb", "8", NULL);
	size = text_of(experiment_read(experiment, "buffer_subbuf_size_kb"));
	return text_take_number(&size, &kib) && kib >= 8;
}

/* Some kernels keep the limit of the old pages. A marker that is too long for it is cut in two. */
static bool long_records_fit(struct experiment *experiment)
{
	const char *marker = arena_printf(&experiment->arena, "%04080d", 1);

	experiment_set(experiment, "buffer_subbuf_size_kb", "8", NULL);
	experiment_set(experiment, "options/markers", "1", NULL);
	experiment_set(experiment, "trace_marker", marker, NULL);
	return strstr(experiment_read(experiment, "trace"), marker);
}

/* The second event takes a snapshot that holds the first. */
static bool snapshots_keep_events(struct experiment *experiment)
{
	experiment_enable(experiment, WAIT);
	experiment_set(experiment, "events/" WAIT "/trigger", "snapshot", "!snapshot");
	fire_wait(2);
	return strstr(experiment_read(experiment, "snapshot"), " sched_process_wait: ");
}

static bool functions_are_traced(struct experiment *experiment)
{
	if (switch_is_on(FTRACE_SWITCH) == TRUTH_NO)
		return false;
	experiment_set(experiment, "set_ftrace_filter", "vfs_read", NULL);
	experiment_set(experiment, "set_ftrace_pid",
		       arena_printf(&experiment->arena, "%" PRIu64, experiment->pid), NULL);
	experiment_set(experiment, "current_tracer", "function", "nop");
	experiment_read(experiment, "tracing_on");
	return was_traced(experiment, ": vfs_read ");
}

/* It is not run: another tool's settings could hide its records, and a no is kept. */
static bool instance_has_graph_tracer(struct experiment *experiment)
{
	return strstr(experiment_read(experiment, "available_tracers"), "function_graph");
}

/*
 * To try whether a tracer's option is the instance's own would change it for all where it is not.
 * The second file came with the release that made it so.
 */
static bool graph_records_arguments(struct experiment *experiment)
{
	struct path option = path_in(experiment->prefix, "options/funcgraph-args");
	struct path witness = path_in(experiment->prefix, "syscall_user_buf_size");

	return control_has(&experiment->control, &option) &&
	       control_has(&experiment->control, &witness);
}

static bool graph_records_results(struct experiment *experiment)
{
	return instance_has_graph_tracer(experiment) &&
	       strstr(experiment_read(experiment, "events/ftrace/funcgraph_exit/format"),
		      " retval;");
}

static bool impossible_pid_hides_events(struct experiment *experiment)
{
	experiment_enable(experiment, WAIT);
	experiment_replace(experiment, "set_event_pid", IMPOSSIBLE_PID);
	fire_wait(1);
	return !was_traced(experiment,
			   arena_printf(&experiment->arena, " pid=%" PRIu64 " ", experiment->pid));
}

static bool (*const experiments[FACTS])(struct experiment *) = {
	[FACT_MONOTONIC_CLOCK] = clock_is_monotonic,
	[FACT_PID_FILTERS] = pid_filters_hide_events,
	[FACT_HIST_TRIGGERS] = triggers_count_and_sum,
	[FACT_TRIGGER_ARITHMETIC] = triggers_compute,
	[FACT_SYNTHETIC_EVENTS] = synthetic_events_carry_values,
	[FACT_EVENT_PROBES] = event_probes_fetch,
	[FACT_EVENT_PROBE_POINTERS] = event_probes_follow_pointers,
	[FACT_WIDE_FIELDS] = fields_are_read_whole,
	[FACT_WIDE_BUCKETS] = buckets_take_wide_values,
	[FACT_WIDE_EVENT_PROBES] = event_probes_fetch_whole,
	[FACT_WIDE_REGISTERS] = arguments_are_recorded_whole,
	[FACT_SYSCALL_EVENTS] = syscalls_fire_events,
	[FACT_KPROBES] = kprobes_fire,
	[FACT_KPROBE_ARGUMENTS] = kprobes_find_arguments,
	[FACT_UPROBES] = uprobes_fire,
	[FACT_STACK_TRACES] = stacks_are_recorded,
	[FACT_SNAPSHOTS] = snapshots_keep_events,
	[FACT_LARGE_PAGES] = ring_pages_grow,
	[FACT_LONG_RECORDS] = long_records_fit,
	[FACT_FUNCTION_TRACER] = functions_are_traced,
	[FACT_GRAPH_TRACER] = instance_has_graph_tracer,
	[FACT_GRAPH_ARGUMENTS] = graph_records_arguments,
	[FACT_GRAPH_RESULTS] = graph_records_results,
	[FACT_IMPOSSIBLE_PID] = impossible_pid_hides_events,
	[FACT_TEXT_KEYS_END] = text_keys_end,
	[FACT_STRING_SENTINELS] = sentinels_show_failures,
	[FACT_UNREADABLE_FAILS_FILTERS] = unreadable_text_fails_filters,
	[FACT_MARKER_GLOBS] = markers_match_globs,
	[FACT_WHOLE_STACK_RECORDS] = recorded_stacks_are_whole,
	[FACT_DEEP_STACK_KEYS] = stack_keys_are_deep,
	[FACT_COMMON_COMM] = common_comm_is_a_key,
	[FACT_COMPAT_DISPATCHER] = compat_dispatcher_fires,
	[FACT_SYSCALL_TRACE_HOOKS] = syscall_trace_hooks_fire,
	[FACT_SYSCALL_WORK_HOOKS] = syscall_work_hooks_fire,
};

enum truth fact_try(const char *tracefs, enum fact fact, struct diag *diag)
{
	enum truth truth = experiment_run(tracefs, experiments[fact], diag);

	/* Another tool can spoil an experiment, and a no is kept for the whole boot. */
	if (truth == TRUTH_NO && experiment_run(tracefs, experiments[fact], diag) != TRUTH_NO)
		return TRUTH_UNKNOWN;
	return truth;
}
