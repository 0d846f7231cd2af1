#include "catalog/facts.h"

#include <string.h>

#include "base/scan.h"

#define KERNEL_WITH(option) "Use a kernel that is built with " option "."

/* A feature is safely assumed, because a kernel without it refuses the command. */
#define FEATURE .safe_value = true, .in_release_0_1 = TRUTH_YES

/* A 32-bit kernel cuts values wherever it keeps them in a long, and says nothing. */
#define WIDTH                                                                                      \
	.method = FOUND_BY_EXPERIMENT, .holds_on_64_bits = true, .safe_value = false,              \
	.in_release_0_1 = TRUTH_YES

static const struct fact_info table[FACTS] = {
	[FACT_MONOTONIC_CLOCK] = {
		.name = "monotonic_clock",
		.method = FOUND_BY_USE,
		FEATURE,
		.is_essential = true,
		.lacked = "the monotonic trace clock (Linux 3.17)",
		.title = "the monotonic clock",
		.purpose = "times, and the order of events",
		.remedy = "Use Linux 3.17 or later.",
	},
	[FACT_PID_FILTERS] = {
		.name = "pid_filters",
		.method = FOUND_BY_USE,
		FEATURE,
		.is_essential = true,
		.lacked = "pid filters (Linux 5.7)",
		.title = "pid filters",
		.purpose = "starting and stopping all events together",
		.remedy = "Use Linux 5.7 or later.",
	},
	[FACT_HIST_TRIGGERS] = {
		.name = "hist_triggers",
		.method = FOUND_BY_EXPERIMENT,
		.readme = "hist trigger",
		FEATURE,
		.lacked = "hist triggers (CONFIG_HIST_TRIGGERS)",
		.title = "hist triggers",
		.purpose = "counting in the kernel",
		.remedy = KERNEL_WITH("CONFIG_HIST_TRIGGERS"),
	},
	[FACT_TRIGGER_ARITHMETIC] = {
		.name = "trigger_arithmetic",
		.method = FOUND_BY_EXPERIMENT,
		.readme = "multiplication(*)",
		FEATURE,
		.lacked = "constants and division in hist triggers (Linux 5.16)",
		.title = "trigger arithmetic",
		.purpose = "joins and expressions in the kernel",
		.remedy = "Use Linux 5.16 or later.",
	},
	[FACT_SYNTHETIC_EVENTS] = {
		.name = "synthetic_events",
		.method = FOUND_BY_EXPERIMENT,
		.readme = "synthetic_events",
		FEATURE,
		.lacked = "synthetic events (CONFIG_SYNTH_EVENTS)",
		.title = "synthetic events",
		.purpose = "joins in the kernel, and materialized views",
		.remedy = KERNEL_WITH("CONFIG_SYNTH_EVENTS"),
	},
	[FACT_EVENT_PROBES] = {
		.name = "event_probes",
		.method = FOUND_BY_EXPERIMENT,
		.readme = "<attached-group>",
		FEATURE,
		.lacked = "event probes (Linux 5.15)",
		.title = "event probes",
		.purpose = "file names, and comm in the kernel",
		.remedy = "Use Linux 5.15 or later, built with CONFIG_PROBE_EVENTS.",
	},
	[FACT_EVENT_PROBE_POINTERS] = {
		.name = "event_probe_pointers",
		.method = FOUND_BY_EXPERIMENT,
		/* Not all strings have another form, and schemas of release 0.1.0 have no findings. */
		.safe_value = true,
		.in_release_0_1 = TRUTH_YES,
		.lacked = "event probes that fetch a whole char pointer (event_probe_pointers)",
		.without = "it reads no string behind an event's pointer, such as a file name",
		.title = "char pointers in event probes",
		.purpose = "strings that events point to",
		.remedy = "Update the kernel, or read the name with a kprobe and user_str().",
	},
	[FACT_WIDE_FIELDS] = {
		.name = "wide_fields",
		WIDTH,
		.lacked = "triggers that read all 64 bits of a field (wide_fields)",
		.without = "its triggers cut negative and 64-bit values to 32 bits",
		.title = "64-bit fields in triggers",
		.purpose = "an event's 64-bit fields in the kernel",
		.remedy = "Use a 64-bit kernel, or a later one.",
	},
	[FACT_WIDE_BUCKETS] = {
		.name = "wide_buckets",
		WIDTH,
		.lacked = "buckets of 64-bit values (wide_buckets)",
		.without = "its triggers put values of 2^31 and more in wrong buckets",
		.title = "64-bit buckets",
		.purpose = "histograms with fewer triggers",
		.remedy = "Use a 64-bit kernel.",
	},
	[FACT_WIDE_EVENT_PROBES] = {
		.name = "wide_event_probes",
		WIDTH,
		.lacked = "event probes that fetch all 64 bits of a field (wide_event_probes)",
		.without = "its event probes cut 64-bit values to 32 bits",
		.title = "64-bit fields in event probes",
		.purpose = "64-bit fields beside comm in the kernel",
		.remedy = "Use a 64-bit kernel.",
	},
	[FACT_WIDE_REGISTERS] = {
		.name = "wide_registers",
		WIDTH,
		.lacked = "64-bit registers (wide_registers)",
		.without = "it takes a register of 32 bits for one of 64",
		.title = "64-bit registers",
		.purpose = "64-bit arguments and results",
		.remedy = "Use a 64-bit kernel.",
	},
	[FACT_SYSCALL_EVENTS] = {
		.name = "syscall_events",
		.method = FOUND_BY_USE,
		FEATURE,
		.lacked = "system call events (CONFIG_FTRACE_SYSCALLS)",
		.title = "system call events",
		.purpose = "the syscalls view and tables",
		.remedy = KERNEL_WITH("CONFIG_FTRACE_SYSCALLS"),
	},
	[FACT_KPROBES] = {
		.name = "kprobes",
		.method = FOUND_IN_README,
		.readme = "kprobe_events",
		FEATURE,
		.lacked = "kprobes (CONFIG_KPROBE_EVENTS)",
		.title = "kprobes",
		.purpose = "kprobe(), kretprobe() and calls()",
		.remedy = KERNEL_WITH("CONFIG_KPROBE_EVENTS"),
	},
	[FACT_KPROBE_ARGUMENTS] = {
		.name = "kprobe_arguments",
		.method = FOUND_IN_README,
		.readme = "$arg<N>",
		FEATURE,
		.lacked = "$argN in kprobes (CONFIG_HAVE_FUNCTION_ARG_ACCESS_API)",
		.title = "numbered arguments in kprobes",
		.purpose = "arguments, where histql does not know the registers",
		.remedy = "Use a later kernel.",
	},
	[FACT_UPROBES] = {
		.name = "uprobes",
		.method = FOUND_IN_README,
		.readme = "uprobe_events",
		FEATURE,
		.lacked = "uprobes (CONFIG_UPROBE_EVENTS)",
		.title = "uprobes",
		.purpose = "probes in programs and libraries",
		.remedy = KERNEL_WITH("CONFIG_UPROBE_EVENTS"),
	},
	[FACT_STACK_TRACES] = {
		.name = "stack_traces",
		.method = FOUND_BY_USE,
		FEATURE,
		.lacked = "stack traces (CONFIG_STACKTRACE)",
		.title = "stack traces",
		.purpose = "the stack column",
		.remedy = KERNEL_WITH("CONFIG_STACKTRACE"),
	},
	[FACT_SNAPSHOTS] = {
		.name = "snapshots",
		.method = FOUND_IN_README,
		.readme = "\n  snapshot\t",
		FEATURE,
		.lacked = "snapshots (CONFIG_TRACER_SNAPSHOT)",
		.title = "snapshots",
		.purpose = "CAPTURE",
		.remedy = KERNEL_WITH("CONFIG_TRACER_SNAPSHOT"),
	},
	[FACT_LARGE_PAGES] = {
		.name = "large_ring_pages",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_NO,
		.lacked = "ring pages of a chosen size (Linux 6.8)",
		.title = "large ring pages",
		.purpose = "reading many events with fewer calls",
		.remedy = "Use Linux 6.8 or later.",
	},
	[FACT_LONG_RECORDS] = {
		.name = "long_records",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_NO,
		.lacked = "records that are larger than a page of memory (long_records)",
		.title = "long records",
		.purpose = "events whose probed strings take 4,000 bytes or more",
		.remedy = "Use a later kernel; Linux 7.3 has them.",
	},
	[FACT_FUNCTION_TRACER] = {
		.name = "function_tracer",
		.method = FOUND_IN_README,
		.readme = "set_ftrace_filter",
		FEATURE,
		.lacked = "the function tracer (CONFIG_FUNCTION_TRACER)",
		.title = "the function tracer",
		.purpose = "functions(), and CAPTURE 'function:...'",
		.remedy = KERNEL_WITH("CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE"),
	},
	[FACT_GRAPH_TRACER] = {
		.name = "graph_tracer",
		.method = FOUND_BY_EXPERIMENT,
		FEATURE,
		.lacked = "the graph tracer in an instance (Linux 6.11, "
			  "CONFIG_FUNCTION_GRAPH_TRACER)",
		.title = "the graph tracer in an instance",
		.purpose = "graph() and calls() of more than 256 functions",
		.remedy = "Use Linux 6.11 or later, with CONFIG_FUNCTION_GRAPH_TRACER.",
	},
	[FACT_GRAPH_ARGUMENTS] = {
		.name = "graph_arguments",
		.method = FOUND_BY_EXPERIMENT,
		.lacked = "arguments in an instance's graph tracer (Linux 6.19, "
			  "CONFIG_FUNCTION_TRACE_ARGS)",
		.title = "arguments in the graph tracer",
		.purpose = "args in a graph() of more than 256 functions",
		.remedy = "Use Linux 6.19 or later, with CONFIG_FUNCTION_TRACE_ARGS.",
	},
	[FACT_GRAPH_RESULTS] = {
		.name = "graph_results",
		.method = FOUND_BY_EXPERIMENT,
		.lacked = "return values in the graph tracer (CONFIG_FUNCTION_GRAPH_RETVAL)",
		.title = "return values in the graph tracer",
		.purpose = "retval in a graph() of more than 256 functions",
		.remedy = KERNEL_WITH("CONFIG_FUNCTION_GRAPH_RETVAL"),
	},
	[FACT_IMPOSSIBLE_PID] = {
		.name = "impossible_pid",
		.method = FOUND_BY_EXPERIMENT,
		.safe_value = false,
		.in_release_0_1 = TRUTH_UNKNOWN,
		.lacked = "pid filters above pid_max (Linux 5.16)",
		.title = "pid filters above pid_max",
		.purpose = "starting and stopping all triggers together",
		.remedy = "Use Linux 5.16 or later.",
	},
	[FACT_TEXT_KEYS_END] = {
		.name = "text_keys_end",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_YES,
		.lacked = "keys that ignore what follows the text in a char array (text_keys_end)",
		.without = "a join on a char array misses pairs",
		.title = "text keys that end with their text",
		.purpose = "joins on two char arrays in the kernel",
		.remedy = "Leave such joins to --engine auto.",
	},
	[FACT_STRING_SENTINELS] = {
		.name = "string_sentinels",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_NO,
		.title = "sentinels of unreadable strings",
		.purpose = "one of two ways to tell NULL from empty text in the kernel",
		.remedy = "The other way is enough.",
	},
	[FACT_UNREADABLE_FAILS_FILTERS] = {
		.name = "unreadable_fails_filters",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_YES,
		.lacked = "a way to tell an unreadable string from an empty one "
			  "(string_sentinels or unreadable_fails_filters)",
		.without = "it takes a string that could not be read for an empty one",
		.title = "filters that reject unreadable strings",
		.purpose = "one of two ways to tell NULL from empty text in the kernel",
		.remedy = "The other way is enough.",
	},
	[FACT_MARKER_GLOBS] = {
		.name = "marker_globs",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_YES,
		.lacked = "tests of a marker other than =, LIKE 'text%' and LIKE '%text%' "
			  "(marker_globs)",
		.without = "its patterns match no marker",
		.title = "patterns on markers",
		.purpose = "LIKE and GLOB on a marker's text",
		.remedy = "Use =, LIKE 'text%' or LIKE '%text%', or query a recording.",
	},
	[FACT_DEEP_STACK_KEYS] = {
		.name = "deep_stack_keys",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_NO,
		.title = "stack keys of 31 frames",
		.purpose = "deep stacks in the kernel",
		.remedy = "Use --engine user for whole stacks.",
	},
	[FACT_WHOLE_STACK_RECORDS] = {
		.name = "whole_stack_records",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_YES,
		.title = "whole recorded stacks",
		.purpose = "stacks in the user engine with no event probe",
		.remedy = "None is needed where there are event probes.",
	},
	[FACT_COMMON_COMM] = {
		.name = "common_comm",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_NO,
		.title = "task names as keys",
		.purpose = "cheaper groups by comm in the kernel",
		.remedy = "None is needed where there are event probes.",
	},
	[FACT_COMM_MEANS_TASK] = {
		.name = "comm_means_task",
		.method = HOLDS_NOWHERE,
		.in_release_0_1 = TRUTH_YES,
		.without = "it takes the event's own comm field for the task's name",
	},
	[FACT_MARKERS_END_IN_NEWLINE] = {
		.name = "markers_end_in_newline",
		.method = HOLDS_NOWHERE,
		.in_release_0_1 = TRUTH_YES,
		.without = "it misjudges a marker that has no newline",
	},
	[FACT_WHOLE_STACK_KEYS] = {
		.name = "whole_stack_keys",
		.method = HOLDS_NOWHERE,
		.in_release_0_1 = TRUTH_YES,
		.without = "its stacks lack their innermost frame",
	},
	[FACT_COMPAT_DISPATCHER] = {
		.name = "compat_dispatcher",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_NO,
		.lacked = "a probe of ia32_sys_call",
		.title = "telling 32-bit calls apart",
		.purpose = "the names in syscalls, where 32-bit programs run",
		.remedy = "Use Linux 6.1 or later on x86-64, with kprobes.",
	},
	[FACT_SYSCALL_TRACE_HOOKS] = {
		.name = "syscall_trace_hooks",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_NO,
		.is_alternative = true,
		.lacked = "probes of trace_syscall_enter and trace_syscall_exit",
	},
	[FACT_SYSCALL_WORK_HOOKS] = {
		.name = "syscall_work_hooks",
		.method = FOUND_BY_EXPERIMENT,
		.in_release_0_1 = TRUTH_NO,
		.is_alternative = true,
		.lacked = "probes of syscall_trace_enter and syscall_exit_work",
	},
};

const struct fact_info *fact_info(enum fact fact)
{
	return &table[fact];
}

enum fact fact_named(struct text name)
{
	enum fact fact = 0;

	while (fact < FACTS && !(strlen(table[fact].name) == name.length &&
				 !memcmp(table[fact].name, name.bytes, name.length)))
		fact++;
	return fact;
}

enum truth fact_find(const struct facts *facts, enum fact fact)
{
	enum truth truth = facts->forced[fact];

	if (facts->asked)
		facts->asked[fact] = true;
	if (truth == TRUTH_UNKNOWN && facts->is_64_bit && table[fact].holds_on_64_bits)
		truth = TRUTH_YES;
	if (truth == TRUTH_UNKNOWN && facts->finder && table[fact].method == FOUND_BY_EXPERIMENT)
		truth = facts->finder->find(facts->finder, fact);
	return truth == TRUTH_UNKNOWN ? facts->described[fact] : truth;
}

bool fact_holds(const struct facts *facts, enum fact fact)
{
	enum truth truth = fact_find(facts, fact);

	return truth == TRUTH_UNKNOWN ? table[fact].safe_value : truth == TRUTH_YES;
}

void fact_write(enum fact fact, enum truth truth, struct buffer *out)
{
	if (truth != TRUTH_UNKNOWN)
		buffer_printf(out, "%s %s\n", truth == TRUTH_YES ? "has" : "lacks",
			      table[fact].name);
}

/* The README describes just what the kernel was built with. */
void facts_read_readme(struct facts *facts, const char *readme)
{
	for (enum fact fact = 0; fact < FACTS; fact++)
		if (table[fact].readme)
			facts->described[fact] = truth_of(strstr(readme, table[fact].readme));
}

bool facts_force(struct facts *facts, const char *settings, struct diag *diag)
{
	while (settings && *settings) {
		struct text name = { settings, strcspn(settings, "=,") };
		struct text value = { settings + name.length,
				      strcspn(settings + name.length, ",") };
		enum fact fact = fact_named(name);
		bool holds = text_skip(&value, "=yes");

		if (fact == FACTS) {
			diag_query(diag, NO_SPAN, "HISTQL_FACTS: there is no fact \"%.*s\"",
				   (int)name.length, name.bytes);
			return diag_hint(diag, "The manual lists them in kernels.md.");
		}
		if (!(holds || text_skip(&value, "=no")) || value.length)
			return diag_query(diag, NO_SPAN, "HISTQL_FACTS: write %s=yes or %s=no",
					  table[fact].name, table[fact].name);
		facts->forced[fact] = truth_of(holds);
		settings = value.bytes + (*value.bytes == ',');
	}
	return true;
}

struct facts facts_of_release_0_1(void)
{
	struct facts facts = { 0 };

	for (enum fact fact = 0; fact < FACTS; fact++)
		facts.described[fact] = table[fact].in_release_0_1;
	return facts;
}
