/*
 * Names addresses for tests/profile/naming.py, which plays the kernel. A line of input is one of:
 *
 *     map PID START SIZE OFFSET MAJOR MINOR INODE PATH; or `hold`, to open the file at once
 *     fork PID THREAD PARENT, exec PID, exit THREAD, read PID, wait SECONDS
 *     name THREAD ADDRESS, stack THREAD ADDRESS..., unwind BYTES
 *
 * Each is answered by one line, with | between frames.
 */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "source/symbols/unwind.h"

static struct processes processes = { .images = { .wants_cfi = true, .most_open = 8 } };
static struct buffer answer;
static const char *stack_top;
static uint64_t skipped;
static char *rest;

static uint64_t number(void)
{
	return strtoull(rest, &rest, 0);
}

static uint32_t id(void)
{
	return (uint32_t)number();
}

static bool map(bool holds)
{
	struct mapping_report report = { .task = id() };
	struct mapped_file *file;
	bool ok;

	report.start = number();
	report.end = report.start + number();
	report.offset = number();
	report.major = id();
	report.minor = id();
	report.inode = number();
	report.path = (struct text){ rest + 1, strcspn(rest + 1, "\n") };
	file = mapped_file_new(&report, wall_clock_now());
	ok = file && (!holds || mapped_file_hold(&processes.images, file)) &&
	     processes_map(&processes, report.task, file);
	mapped_file_release(&processes.images, file);
	return ok;
}

/* Walks this program's own stack, of which it sees at most `bytes`. */
__attribute__((noinline, no_sanitize_address)) static bool unwind_here(size_t bytes)
{
	static struct call_chain chain;
#ifdef __x86_64__
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_RIP, REG_R8,	 REG_R9,  REG_R10,
				     REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
	static greg_t registers[ARRAY_SIZE(order)];
	static char copy[1 << 16];
	static ucontext_t context;
	struct user_state state = { { (const char *)registers, sizeof(registers) }, { copy, 0 } };
	const volatile char *from;

	if (getcontext(&context))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		registers[i] = context.uc_mcontext.gregs[order[i]];
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	from = (const char *)context.uc_mcontext.gregs[REG_RSP];
	while (from < stack_top && state.stack.length < bytes && state.stack.length < sizeof(copy))
		copy[state.stack.length++] = *from++;
	if (!unwind(&processes, processes_find(&processes, (uint32_t)getpid()), &state, &chain))
		return false;
#endif
	frames_add_stack(&processes, processes_find(&processes, (uint32_t)getpid()), &chain,
			 &answer);
	return bytes;
}

/* It is called from within the C library, which has no frame pointers. */
static int compare(const void *a, const void *b)
{
	answer.failed |= !unwind_here((size_t)number());
	return a < b;
}

static bool add_stack(void)
{
	static struct call_chain chain;
	struct process *process = processes_find(&processes, id());

	for (chain.count = 0; *rest == ' ' && chain.count < MOST_USER_FRAMES; chain.count++)
		chain.addresses[chain.count] = number();
	frames_add_stack(&processes, process, &chain, &answer);
	return true;
}

static bool obey(const char *verb)
{
	uint32_t first, second;

	if (!strcmp(verb, "map") || !strcmp(verb, "hold"))
		return map(!strcmp(verb, "hold"));
	if (!strcmp(verb, "stack"))
		return add_stack();
	if (!strcmp(verb, "unwind")) {
		/* Not qsort(), whose stand-in in the sanitizers compares more than once. */
		lfind(verb, verb, &(size_t){ 1 }, 1, compare);
		return true;
	}
	first = id();
	if (!strcmp(verb, "fork")) {
		second = id();
		return processes_fork(&processes, first, second, id());
	}
	if (!strcmp(verb, "exec"))
		return processes_exec(&processes, first);
	if (!strcmp(verb, "read"))
		return processes_read(&processes, first, false);
	if (!strcmp(verb, "exit"))
		processes_exit(&processes, first);
	else if (!strcmp(verb, "wait"))
		skipped += first * UINT64_C(1000000000);
	else
		frames_add_name(&processes, processes_find(&processes, first), number(), false,
				&answer);
	return true;
}

int main(int argc, char **argv)
{
	char line[8192];

	stack_top = (const char *)(argv + argc);
	while (fgets(line, sizeof(line), stdin)) {
		rest = line;
		answer.length = 0;
		processes.now = wall_clock_now() + skipped;
		if (!obey(strsep(&rest, " ")) || answer.failed)
			return 1;
		for (size_t i = 0; i < answer.length; i++)
			(void)putchar(answer.bytes[i] == '\n' ? '|' : answer.bytes[i]);
		(void)puts("");
		(void)fflush(stdout);
	}
	processes_free(&processes);
	buffer_free(&answer);
	return 0;
}
