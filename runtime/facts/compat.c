#include "runtime/facts/compat.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "catalog/compat.h"
#include "runtime/tracefs/switches.h"

bool compat_fact_is_moot(enum fact fact)
{
	return (int)fact >= FIRST_COMPAT_FACT && (int)fact <= LAST_COMPAT_FACT &&
	       (switch_is_on(FTRACE_SWITCH) == TRUTH_NO ||
		switch_is_on(KPROBES_SWITCH) == TRUTH_NO);
}

#if defined(__x86_64__) && defined(__LP64__)

/* The number of close in a 32-bit program. */
enum {
	COMPAT_CLOSE = 6
};

/* Its fields are then those that its records show. */
static void enable_probe(struct experiment *experiment, struct event *probe)
{
	while (!probe->fields.items[0]->fetches) {
		probe->fields.items++;
		probe->fields.count--;
	}
	experiment_enable(experiment, experiment_define_probe(experiment, probe));
}

static struct compat_probes enable_probes(struct experiment *experiment, enum fact fact)
{
	struct compat_probes probes = compat_probes_new(&experiment->arena, fact);

	experiment_needs(experiment, !compat_fact_is_moot(fact));
	enable_probe(experiment, probes.entry);
	enable_probe(experiment, probes.exit);
	return probes;
}

static bool traced_both(struct experiment *experiment, const char *first, const char *second)
{
	const char *trace;

	experiment_set(experiment, "tracing_on", "0", NULL);
	trace = strstr(experiment_read(experiment, "trace"), first);
	return trace && strstr(trace, second);
}

/* In a child, as a kernel or a filter that forbids the call kills the caller. Gives its status. */
static int close_nothing_as_32_bit(struct experiment *experiment)
{
	/* With no signal for its end, the child is no business of the program's own handlers. */
	long child = syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L), result = COMPAT_CLOSE;
	int status = 0;

	if (!child) {
		(void)prctl(PR_SET_DUMPABLE, 0L);
		(void)signal(SIGSEGV, SIG_DFL);
		__asm__ volatile("int $0x80" : "+a"(result) : "b"(-1) : "r8", "r9", "r10", "r11");
		_exit(0);
	}
	experiment_needs(experiment, child > 0 && TEMP_FAILURE_RETRY(waitpid((pid_t)child, &status,
									     __WALL)) > 0);
	return status;
}

bool compat_dispatcher_fires(struct experiment *experiment)
{
	int status;

	(void)enable_probes(experiment, FACT_COMPAT_DISPATCHER);
	experiment_set(experiment, "options/event-fork", "1", NULL);
	status = close_nothing_as_32_bit(experiment);
	/* Where the kernel was booted without such calls, the probe misses none. */
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV)
		return true;
	experiment_needs(experiment, !status);
	return traced_both(experiment, " id=6 ", " ret=-9 ");
}

static bool hooks_fire(struct experiment *experiment, enum fact fact)
{
	const char *entry = enable_probes(experiment, fact).entry->name;
	const char *exit = " id=3 cs=51 opcode=1295 ret=-9 "; /* 1295 is the instruction syscall */

	experiment_enable(experiment, "raw_syscalls/sys_exit");
	(void)syscall(SYS_close, -1L);
	return traced_both(experiment, exit, " sys_exit: NR 3 = -9 ") &&
	       traced_both(experiment, entry, exit);
}

#else

bool compat_dispatcher_fires(struct experiment *experiment)
{
	(void)experiment;
	return false;
}

static bool hooks_fire(struct experiment *experiment, enum fact fact)
{
	(void)experiment;
	(void)fact;
	return false;
}

#endif

bool syscall_trace_hooks_fire(struct experiment *experiment)
{
	return hooks_fire(experiment, FACT_SYSCALL_TRACE_HOOKS);
}

bool syscall_work_hooks_fire(struct experiment *experiment)
{
	return hooks_fire(experiment, FACT_SYSCALL_WORK_HOOKS);
}
