/*
 * Tasks that change who they are. At each mark a task calls close(MARK + N), and appends to the
 * file `truth` what the kernel itself says of it at that moment, as histql's CSV would have it.
 *
 * It needs the cgroups below TOP that tasks.guest.sh makes.
 */
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TOP "/sys/fs/cgroup/actors"
#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define MUST(condition) must(condition, #condition)

enum {
	MARK = 7000,
	TRUTH = 9, /* the descriptor of that file */
};

static pthread_barrier_t barrier;

static void must(int holds, const char *what)
{
	if (holds)
		return;
	perror(what);
	_exit(1);
}

/* NULs become spaces, and the last byte goes. */
static char *read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY);
	ssize_t length = read(fd, text, size);

	MUST(length > 0 && !close(fd));
	for (ssize_t i = 0; i < length; i++)
		text[i] = (char)(text[i] ? text[i] : ' ');
	text[length - 1] = '\0';
	return text;
}

static void mark(int number)
{
	char name[32], line[512], groups[512];

	(void)close(MARK + number);
	MUST(dprintf(TRUTH, "%d,%d,%d,%s,%u,%s,%s\n", number, getpid(), getppid(),
		     read_text("/proc/self/comm", name, sizeof(name)), getuid(),
		     read_text("/proc/thread-self/cmdline", line, sizeof(line)),
		     strstr(read_text("/proc/thread-self/cgroup", groups, sizeof(groups)), "0::") +
			     3) > 0);
}

static void join_cgroup(const char *file)
{
	int fd = open(file, O_WRONLY);

	MUST(write(fd, "0", 1) == 1 && !close(fd));
}

static void reap(pid_t child)
{
	int status;

	MUST(waitpid(child, &status, __WALL) > 0 && !status);
}

static void in_child(void (*act)(void))
{
	pid_t child = fork();

	if (!child) {
		act();
		_exit(0);
	}
	reap(child);
}

static pthread_t start_thread(void *(*act)(void *))
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, act, NULL));
	return thread;
}

static void meet(void)
{
	(void)pthread_barrier_wait(&barrier);
}

static void *brief_thread(void *unused)
{
	MUST(!prctl(PR_SET_NAME, "brief"));
	mark(2);
	return unused;
}

static void *renaming_thread(void *unused)
{
	int fd = open("/proc/self/comm", O_WRONLY);

	meet();
	mark(3);
	MUST(write(fd, "renamed", 7) == 7 && !close(fd));
	mark(4);
	return unused;
}

static void threads(void)
{
	pthread_t thread;

	mark(1);
	MUST(!pthread_join(start_thread(brief_thread), NULL));
	thread = start_thread(renaming_thread);
	MUST(!pthread_setname_np(thread, "helper"));
	meet();
	MUST(!pthread_join(thread, NULL));
}

static void users(void)
{
	MUST(!seteuid(77));
	mark(5);
	MUST(!seteuid(0) && !setuid(1234));
	mark(6);
	MUST(!execle("./actors", "other-name", "mark", "7", "", "two words", NULL,
		     (char *[]){ NULL }));
}

static void *bystander(void *unused)
{
	for (int number = 11; number <= 13; number += 2) {
		meet();
		mark(number);
		meet();
	}
	join_cgroup(TOP "/pool/second/cgroup.threads");
	MUST(!execl("./actors", "actors", "mark", "14", NULL));
	return unused;
}

/* The process moves, then its main thread alone, and then the other thread, which takes over. */
static void moves(void)
{
	pthread_t thread = start_thread(bystander);

	mark(8);
	join_cgroup(TOP "/pool/cgroup.procs");
	mark(10);
	meet();
	meet();
	join_cgroup(TOP "/pool/first/cgroup.threads");
	mark(12);
	meet();
	meet();
	MUST(!pthread_join(thread, NULL));
}

static pid_t clone_with(struct clone_args args)
{
	pid_t child;

	args.exit_signal = args.flags & CLONE_PARENT ? 0 : SIGCHLD;
	child = (pid_t)syscall(SYS_clone3, &args, sizeof(args));
	MUST(child >= 0);
	return child;
}

/* With `pid` 0 it gets the next id. */
static pid_t mark_in(const char *cgroup, pid_t pid, uid_t user, int number)
{
	int fd = open(cgroup, O_RDONLY);
	pid_t child = clone_with((struct clone_args){ .flags = CLONE_INTO_CGROUP,
						      .cgroup = (uint64_t)fd,
						      .set_tid = pid ? (uintptr_t)&pid : 0,
						      .set_tid_size = pid != 0 });

	if (!child) {
		MUST(!user || !syscall(SYS_setuid, user));
		mark(number);
		_exit(0);
	}
	reap(child);
	MUST(!close(fd));
	return child;
}

static void clones(void)
{
	static const char *const containers[] = {
		TOP "/docker-" ID ".scope",	    TOP "/" ID,
		TOP "/cri-containerd-" ID ".scope", TOP "/crio-" ID ".scope",
		TOP "/libpod-" ID ".scope",	    TOP "/libpod-conmon-" ID ".scope",
		TOP "/docker-0" ID ".scope",
	};
	pid_t used = mark_in(TOP "/old", 0, 55, 15);

	(void)mark_in(TOP "/older", used, 0, 16);
	for (int i = 0; i < (int)(sizeof(containers) / sizeof(*containers)); i++) {
		MUST(!mkdir(containers[i], 0755));
		(void)mark_in(containers[i], 0, 0, 20 + i);
		MUST(!rmdir(containers[i]));
	}
}

static void leave_orphan(void)
{
	pid_t parent = getpid();
	int marked[2];
	char byte;

	MUST(!pipe(marked));
	if (fork()) {
		MUST(read(marked[0], &byte, 1) == 1);
		return;
	}
	mark(30);
	MUST(write(marked[1], "", 1) == 1);
	while (getppid() == parent)
		(void)sched_yield();
	/* This waits for the lock under which it was adopted. */
	(void)waitpid(-1, NULL, WNOHANG);
	mark(31);
}

static void make_sibling(void)
{
	if (!clone_with((struct clone_args){ .flags = CLONE_PARENT }))
		mark(32);
}

static void parents(void)
{
	MUST(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	in_child(leave_orphan);
	reap(-1);
	in_child(make_sibling);
	reap(-1);
}

static void *call_often(void *unused)
{
	for (int i = 0; i < 100; i++)
		(void)getpgid(0);
	return unused;
}

/* 300 calls, in three threads. */
static void service(void)
{
	pthread_t first, second;

	join_cgroup(TOP "/docker-" ID ".scope/cgroup.procs");
	MUST(!prctl(PR_SET_NAME, "service") && !setuid(1));
	first = start_thread(call_often);
	second = start_thread(call_often);
	(void)call_often(NULL);
	MUST(!pthread_join(first, NULL) && !pthread_join(second, NULL));
}

static void *read_byte(void *fd)
{
	char byte;

	MUST(read(*(int *)fd, &byte, 1) == 1);
	return NULL;
}

/* One thread opens a file, and another reads it. */
static void share_file(void)
{
	char name[] = "actors"; /* a probe reads only pages that are in use */
	int fd = open(name, O_RDONLY);
	pthread_t reader;

	MUST(!pthread_create(&reader, NULL, read_byte, &fd) && !pthread_join(reader, NULL));
}

/* Runs until it has been preempted 20 times. Prints the scheduler's own figures. */
static void spin(const char *cgroup)
{
	struct rusage usage = { 0 };
	char figures[96];

	while (usage.ru_nivcsw < 20)
		MUST(!getrusage(RUSAGE_SELF, &usage));
	MUST(dprintf(STDOUT_FILENO, "%s %s\n", cgroup,
		     read_text("/proc/self/schedstat", figures, sizeof(figures))) > 0);
}

/* Two tasks that never sleep share one CPU. */
static void compete(void)
{
	int fd = open(TOP "/old", O_RDONLY);
	pid_t other, measured;
	cpu_set_t first = { 0 };

	CPU_SET(0, &first);
	MUST(!sched_setaffinity(0, sizeof(first), &first));
	other = fork();
	if (!other)
		for (;;)
			(void)getuid();
	measured = clone_with(
		(struct clone_args){ .flags = CLONE_INTO_CGROUP, .cgroup = (uint64_t)fd });
	if (!measured) {
		spin("/actors/old");
		_exit(0);
	}
	reap(measured);
	MUST(!kill(other, SIGKILL) && wait(NULL) == other);
}

/* It is there before histql, and marks when it is told to. */
static void resident(void)
{
	char byte;

	join_cgroup(TOP "/older/cgroup.procs");
	MUST(!setuid(4321) && write(STDOUT_FILENO, "\n", 1) == 1);
	MUST(read(STDIN_FILENO, &byte, 1) == 1);
	mark(40);
	MUST(write(STDOUT_FILENO, "\n", 1) == 1);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	MUST(!pthread_barrier_init(&barrier, NULL, 2));
	if (!strcmp(mode, "mark") && argc > 2) {
		mark((int)strtol(argv[2], NULL, 10));
	} else if (!strcmp(mode, "change")) {
		in_child(threads);
		in_child(users);
		in_child(moves);
		in_child(clones);
		in_child(parents);
	} else if (!strcmp(mode, "serve")) {
		in_child(service);
		(void)call_often(NULL);
		share_file();
	} else if (!strcmp(mode, "compete")) {
		compete();
	} else if (!strcmp(mode, "reside")) {
		resident();
	}
	return 0;
}
