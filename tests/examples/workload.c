/*
 * Does things whose number is known, for the examples to find.
 * Usage: workload NAME[+NAME]... [ARGUMENT]
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"

#define MUST(call) must((call), #call)

enum {
	PAUSE_US = 200000,
	PATIENCE_S = 60, /* for a task that never blocks where it should */
	PORT = 4321,
	PAGE = 4096
};

static char block[PAGE];
static const char *argument;

static int must(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return (int)result;
}

static void must_fail(long result)
{
	if (result >= 0)
		errx(1, "a call that should fail did not");
}

/* Waits until the task is off its CPU, in a function whose name matches. */
static void await_block(pid_t task, const char *pattern)
{
	char path[64], function[128] = "";

	(void)snprintf(path, sizeof(path), "/proc/%d/wchan", task);
	while (fnmatch(pattern, function, FNM_EXTMATCH) != 0) {
		int fd = MUST(open(path, O_RDONLY | O_CLOEXEC));

		function[MUST(read(fd, function, sizeof(function) - 1))] = '\0';
		close(fd);
		usleep(1000);
	}
}

static pid_t fork_named(const char *name)
{
	pid_t child = MUST(fork());

	if (!child)
		MUST(prctl(PR_SET_NAME, name));
	return child;
}

static void stay_on_cpu_1(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(1, &cpus);
	MUST(sched_setaffinity(0, sizeof(cpus), &cpus));
}

/* 25 links made and removed, on one CPU, with a pause after the last is made. */
static void links(void)
{
	stay_on_cpu_1();
	for (int i = 0; i < 25; i++) {
		MUST(symlink("target", "link"));
		usleep(i == 24 ? PAUSE_US : 0);
		MUST(unlink("link"));
	}
}

/* The file is written 40 times and read 321 times, and a missing one is opened once. */
static void file(void)
{
	int fd = MUST(open(argument, O_RDWR | O_CREAT | O_CLOEXEC, 0600));

	for (int i = 0; i < 40; i++)
		MUST(write(fd, block, 100));
	for (int i = 0; i < 321; i++)
		MUST(pread(fd, block, 100, 0));
	must_fail(open("missing", O_RDONLY | O_CLOEXEC));
}

/* 1000 calls of getppid, 11 signals that do nothing, and 13 reads of 3000 bytes. */
static void calls(void)
{
	int zero = MUST(open("/dev/zero", O_RDONLY | O_CLOEXEC));

	for (int i = 0; i < 1000; i++)
		MUST(syscall(SYS_getppid));
	for (int i = 0; i < 11; i++)
		MUST(kill(getpid(), SIGWINCH));
	for (int i = 0; i < 13; i++)
		MUST(read(zero, block, 3000));
}

static void mark(const char *text)
{
	MUST(write(MUST(open("/sys/kernel/tracing/trace_marker", O_WRONLY | O_CLOEXEC)), text,
		   strlen(text)));
}

static void fill_directory(void)
{
	MUST(mkdir("full", 0700));
	MUST(mkdir("full/entry", 0700));
}

/* A directory is made; then 7 failures to remove it; and only then a rename. */
static void errors(void)
{
	fill_directory();
	for (int i = 0; i < 7; i++)
		must_fail(rmdir("full"));
	MUST(rename("full", "moved"));
}

/* A link is made; then the argument is a marker; and only then a rename. */
static void marks(void)
{
	fill_directory();
	mark("not yet\n");
	MUST(symlink("target", "full/link"));
	mark(argument);
	MUST(rename("full", "moved"));
}

/* As "mixer", 1000 calls of four kinds; then as "scribe", only 50 writes. */
static void mixes(void)
{
	int zero = MUST(open("/dev/zero", O_RDWR | O_CLOEXEC));

	MUST(prctl(PR_SET_NAME, "mixer"));
	for (int i = 0; i < 400; i++)
		MUST(syscall(SYS_getppid));
	for (int i = 0; i < 300; i++)
		MUST(syscall(SYS_read, zero, block, 10));
	for (int i = 0; i < 200; i++)
		MUST(syscall(SYS_write, zero, block, 20));
	for (int i = 0; i < 100; i++)
		MUST(syscall(SYS_getpid));
	MUST(prctl(PR_SET_NAME, "scribe"));
	for (int i = 0; i < 50; i++)
		MUST(syscall(SYS_write, zero, block, 30));
}

/* A task called "sleeper" blocks 5 times on a pipe. */
static void sleeps(void)
{
	int ends[2], answers[2];
	pid_t child;

	MUST(pipe(ends));
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, answers));
	child = fork_named("sleeper");
	for (int i = 0; i < 5; i++) {
		if (!child) {
			MUST(read(ends[0], block, 1));
			MUST(write(answers[0], block, 1));
			continue;
		}
		await_block(child, "*pipe_read*");
		usleep(PAUSE_US / 5);
		MUST(write(ends[1], block, 1));
		MUST(read(answers[1], block, 1));
	}
	if (child)
		MUST(wait(NULL));
}

static long microseconds(void)
{
	struct timespec now;

	MUST(clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void spin(long duration_us)
{
	for (long end = microseconds() + duration_us; microseconds() <= end;)
		;
}

/*
 * Two real-time tasks called "sleeper" are woken, and kept from their CPU for a pause. The second
 * waits longer, so its wait begins before the first one's ends.
 */
static void starves(void)
{
	int ends[2][2];

	stay_on_cpu_1();
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	for (int i = 0; i < 2; i++) {
		pid_t child;

		MUST(pipe(ends[i]));
		child = fork_named("sleeper");
		if (!child) {
			MUST(read(ends[i][0], block, 1));
			spin(PAUSE_US / 4);
			_exit(0);
		}
		await_block(child, "*pipe_read*");
	}
	for (int i = 0; i < 2; i++)
		MUST(write(ends[i][1], block, 1));
	spin(PAUSE_US);
	for (int i = 0; i < 2; i++)
		MUST(wait(NULL));
}

/*
 * A task called "holder" takes a pipe's mutex, and keeps it while it waits for a stopped terminal.
 * With an argument it is left so, and its id goes to that file. Otherwise it is killed after a
 * pause, while another task waits for the mutex, which was taken 500 times before.
 */
static void locks(void)
{
	int ends[2], master, terminal;
	pid_t holder, waiter;

	MUST(pipe(ends));
	MUST(openpty(&master, &terminal, NULL, NULL, NULL));
	MUST(tcflow(terminal, TCOOFF));
	for (int i = 0; i < 500; i++)
		MUST(write(ends[1], block, 1));
	holder = fork_named("holder");
	if (!holder) {
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		_exit(splice(ends[0], NULL, terminal, NULL, 1, 0) < 0);
	}
	await_block(holder, "wait_woken*");
	if (*argument) {
		MUST(dprintf(MUST(creat(argument, 0600)), "%d\n", holder));
		return;
	}
	waiter = fork_named("waiter");
	if (!waiter)
		_exit(write(ends[1], block, 1) < 0);
	/* A real-time kernel does not show which function wants the mutex. */
	await_block(waiter, "*@(pipe_write|rt_mutex)*");
	usleep(PAUSE_US);
	MUST(kill(holder, SIGKILL));
	for (int i = 0; i < 2; i++)
		MUST(wait(NULL));
}

/* On loopback: 9 datagrams find no reader, and 50 messages of 333 bytes go through TCP. */
static void network(void)
{
	struct sockaddr_in to = { .sin_family = AF_INET,
				  .sin_port = htons(PORT),
				  .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const struct sockaddr *address = (const struct sockaddr *)&to;
	int datagrams = MUST(socket(AF_INET, SOCK_DGRAM, 0));
	int listener = MUST(socket(AF_INET, SOCK_STREAM, 0));
	int writer = MUST(socket(AF_INET, SOCK_STREAM, 0));
	int reader, on = 1;

	stay_on_cpu_1();
	for (int i = 0; i < 9; i++)
		MUST(sendto(datagrams, block, 1, 0, address, sizeof(to)));
	MUST(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	MUST(bind(listener, address, sizeof(to)));
	MUST(listen(listener, 1));
	MUST(connect(writer, address, sizeof(to)));
	reader = MUST(accept(listener, NULL, NULL));
	for (int i = 0; i < 50; i++) {
		MUST(send(writer, block, 333, 0));
		MUST(recv(reader, block, 333, MSG_WAITALL));
	}
}

/* 77 blocks of 12345 bytes; and a task called "toucher" touches 300 new pages. */
static void memory(void)
{
	char *pages = mmap(NULL, 300UL * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < 77; i++) {
		void *volatile kept = malloc(12345);

		free(kept);
	}
	MUST(pages == MAP_FAILED ? -1 : prctl(PR_SET_NAME, "toucher"));
	for (int i = 0; i < 300; i++)
		pages[(size_t)i * PAGE] = 1;
	MUST(prctl(PR_SET_NAME, "workload"));
}

/* 60 pipes, which a child keeps open; its id goes to the file. */
static void pipes(void)
{
	int ends[2];
	pid_t keeper;

	for (int i = 0; i < 60; i++)
		MUST(pipe(ends));
	keeper = fork_named("keeper");
	if (!keeper) {
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		pause();
	}
	MUST(dprintf(MUST(creat(argument, 0600)), "%d\n", keeper));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} workloads[] = {
		{ "links", links },	{ "file", file },     { "calls", calls },
		{ "errors", errors },	{ "sleeps", sleeps }, { "locks", locks },
		{ "network", network }, { "memory", memory }, { "pipes", pipes },
		{ "starves", starves }, { "marks", marks },   { "mixes", mixes },
	};

	alarm(PATIENCE_S);
	argument = argc > 2 ? argv[2] : "";
	for (char *rest = argv[1], *name; (name = strsep(&rest, "+"));) {
		size_t i = 0;

		while (strcmp(name, workloads[i].name) != 0)
			if (++i == ARRAY_SIZE(workloads))
				errx(2, "no such workload");
		workloads[i].run();
	}
	_exit(argc > 1 ? 0 : 2); /* a leak checker would add calls of its own */
}
