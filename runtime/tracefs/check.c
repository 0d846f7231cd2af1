#include "runtime/tracefs/check.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "runtime/run.h"
#include "runtime/tracefs/install.h"

enum {
	EXPERIMENT_STEPS = 4,
	EXPERIMENT_BYTES = 256
};

#define START "events/task/task_newtask/trigger"
#define END "events/task/task_rename/trigger"
#define TRIGGER(file, text)                                                                        \
	{                                                                                          \
		STEP_APPEND, INSTANCE_MAIN, file, text, "!" text                                   \
	}
#define SETTING(file, text)                                                                        \
	{                                                                                          \
		STEP_APPEND, INSTANCE_MAIN, file, text, NULL                                       \
	}
#define DEFINITION(text, name)                                                                     \
	{                                                                                          \
		STEP_APPEND, INSTANCE_TOP, "dynamic_events", text, "-:" name                       \
	}
#define SYNTHETIC DEFINITION("s:@_try u64 value", "synthetic/@_try")
#define KERNEL_WITH(option) "Use a kernel that is built with " option "."

/* In the steps, `@` stands for the prefix. */
static const struct experiment {
	struct finding finding;
	struct step steps[EXPERIMENT_STEPS];
} experiments[] = {
	{ { .name = "the monotonic clock",
	    .purpose = "times, and the order of events",
	    .remedy = "Use Linux 3.17 or later.",
	    .is_essential = true },
	  { SETTING("trace_clock", "mono") } },
	{ { .name = "pid filters",
	    .purpose = "starting and stopping all events together",
	    .remedy = "Use Linux 5.7 or later.",
	    .is_essential = true },
	  { SETTING("set_event_pid", NO_TASK), SETTING("set_event_notrace_pid", NO_TASK) } },
	{ { .name = "hist triggers",
	    .purpose = "counting in the kernel",
	    .remedy = KERNEL_WITH("CONFIG_HIST_TRIGGERS") },
	  { TRIGGER(START, "hist:keys=common_pid:size=128") } },
	{ { .name = "trigger arithmetic",
	    .purpose = "joins and expressions in the kernel",
	    .remedy = "Use Linux 5.16 or later." },
	  { TRIGGER(START, "hist:keys=common_pid.buckets=2:value=common_pid*2/3+1:size=128") } },
	{ { .name = "synthetic events",
	    .purpose = "joins in the kernel, and materialized views",
	    .remedy = KERNEL_WITH("CONFIG_SYNTH_EVENTS") },
	  { SYNTHETIC, TRIGGER(START, "hist:keys=pid:t0=common_timestamp:size=128"),
	    TRIGGER(END, "hist:keys=common_pid:dt=common_timestamp-$t0:size=128:"
			 "onmatch(task.task_newtask).trace(@_try,$dt)") } },
	{ { .name = "event probes",
	    .purpose = "file names, and comm in the kernel",
	    .remedy = "Use Linux 5.15 or later, built with CONFIG_PROBE_EVENTS." },
	  { DEFINITION("e:@/try task.task_newtask name=$comm:string", "@/try") } },
	{ { .name = "system call events",
	    .purpose = "the syscalls view and tables",
	    .remedy = KERNEL_WITH("CONFIG_FTRACE_SYSCALLS") },
	  { SETTING("events/syscalls/sys_enter_close/enable", "0") } },
	{ { .name = "kprobes",
	    .purpose = "kprobe(), kretprobe() and calls()",
	    .remedy = KERNEL_WITH("CONFIG_KPROBE_EVENTS") },
	  { DEFINITION("p:@/try vfs_read first=$arg1", "@/try") } },
	{ { .name = "uprobes",
	    .purpose = "probes in programs and libraries",
	    .remedy = KERNEL_WITH("CONFIG_UPROBE_EVENTS") },
	  { DEFINITION("p:@/try /proc/self/exe:0x0", "@/try") } },
	{ { .name = "stack traces",
	    .purpose = "the stack column",
	    .remedy = KERNEL_WITH("CONFIG_STACKTRACE") },
	  { TRIGGER(START, "stacktrace") } },
	{ { .name = "snapshots",
	    .purpose = "CAPTURE",
	    .remedy = KERNEL_WITH("CONFIG_TRACER_SNAPSHOT") },
	  { TRIGGER(START, "snapshot") } },
	{ { .name = "the function tracer",
	    .purpose = "CAPTURE 'function:...'",
	    .remedy = KERNEL_WITH("CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE") },
	  { SETTING("set_ftrace_filter", "vfs_read"),
	    { STEP_APPEND, INSTANCE_MAIN, "current_tracer", "function", "nop" } } },
};

static bool add(struct findings *findings, struct finding finding, bool can_try, bool is_present)
{
	if (!can_try)
		finding.verdict = VERDICT_UNTRIED;
	else
		finding.verdict = is_present ? VERDICT_PRESENT : VERDICT_MISSING;
	findings->items[findings->count++] = finding;
	return finding.verdict == VERDICT_PRESENT;
}

static const char *with_prefix(char command[EXPERIMENT_BYTES], const char *text, const char *prefix)
{
	const char *mark = text ? strchr(text, '@') : NULL;

	if (!mark)
		return text;
	(void)snprintf(command, EXPERIMENT_BYTES, "%.*s%s%s", (int)(mark - text), text, prefix,
		       mark + 1);
	return command;
}

/* Whatever this fails to undo goes with the rest of the prefix's objects. */
static bool attempt(struct installation *owner, const struct experiment *experiment)
{
	char texts[EXPERIMENT_STEPS][EXPERIMENT_BYTES], undos[EXPERIMENT_STEPS][EXPERIMENT_BYTES];
	struct step steps[EXPERIMENT_STEPS];
	struct program program = *owner->program;
	struct installation installation = { .control = owner->control, .program = &program };
	struct diag ignored = { 0 };
	bool works;

	program.install.items = steps;
	for (size_t i = 0; i < EXPERIMENT_STEPS && experiment->steps[i].file; i++) {
		steps[i] = experiment->steps[i];
		steps[i].text = with_prefix(texts[i], steps[i].text, program.prefix);
		steps[i].undo = with_prefix(undos[i], steps[i].undo, program.prefix);
		program.install.count++;
	}
	works = install_apply(&installation, &ignored);
	owner->has_leftovers |= !install_remove(&installation, &ignored);
	return works;
}

/* The first bytes of a file, or nothing. */
static struct text peek(const char *path, char *bytes, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, bytes, size);

	file_close(&fd);
	return (struct text){ bytes, length < 0 ? 0 : (size_t)length };
}

static bool is_locked_down(void)
{
	char bytes[128];

	return text_contains(peek("/sys/kernel/security/lockdown", bytes, sizeof(bytes)),
			     "[confidentiality]");
}

/* Hidden addresses all read as zero; true ones do so only for the first few symbols. */
static bool shows_addresses(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool found = false;
	char line[1024];

	for (int i = 0; symbols && i < 100 && !found && fgets(line, sizeof(line), symbols); i++)
		found = line[strspn(line, "0")] != ' ';
	if (symbols)
		(void)fclose(symbols);
	return found;
}

static void add_surroundings(struct findings *findings, const char *tracefs, bool can_try)
{
	add(findings,
	    (struct finding){ .name = "BTF",
			      .purpose = "probes' arguments by name and type",
			      .remedy = KERNEL_WITH("CONFIG_DEBUG_INFO_BTF") },
	    true, !access("/sys/kernel/btf/vmlinux", R_OK));
	add(findings,
	    (struct finding){
		    .name = "kernel symbols",
		    .purpose = "sym(), and stacks in the user engine",
		    .remedy = "Run as root, with the sysctl kernel.kptr_restrict below 2." },
	    true, shows_addresses());
	add(findings,
	    (struct finding){ .name = "following tasks",
			      .purpose = "a cheap comm in the user engine",
			      .remedy = "Run in the initial PID namespace, on a kernel whose "
					"task_rename event has a pid." },
	    can_try, can_try && run_can_follow_names(tracefs));
}

bool check_kernel(const char *tracefs, struct findings *findings, struct diag *diag)
{
	char prefix[RUN_PREFIX_BYTES];
	struct program program = { .prefix = prefix, .instances[INSTANCE_MAIN] = prefix };
	struct control control = { 0 };
	struct installation owner = { .control = &control, .program = &program };
	struct diag ignored = { 0 };
	bool can_try, ok;

	findings->count = 0;
	if (!run_new_prefix(prefix, diag))
		return false;
	can_try = add(findings,
		      (struct finding){
			      .name = "tracefs",
			      .purpose = "every live query",
			      .remedy = "Mount it: mount -t tracefs tracefs /sys/kernel/tracing",
			      .is_essential = true },
		      true, tracefs != NULL);
	can_try &=
		add(findings,
		    (struct finding){ .name = "no lockdown",
				      .purpose = "every live query",
				      .remedy = "Boot with lockdown=integrity or without lockdown.",
				      .is_essential = true },
		    true, !is_locked_down());
	can_try = add(findings,
		      (struct finding){ .name = "permission to trace",
					.purpose = "every live query",
					.remedy = "Run as root, with tracefs mounted for writing.",
					.is_essential = true },
		      can_try,
		      can_try && control_open(&control, tracefs, &ignored) &&
			      install_claim(&owner, &ignored));
	for (size_t i = 0; i < ARRAY_SIZE(experiments); i++)
		add(findings, experiments[i].finding, can_try,
		    can_try && attempt(&owner, &experiments[i]));
	add_surroundings(findings, tracefs, can_try);
	ok = install_remove(&owner, diag);
	control_close(&control);
	return ok;
}
