/*
 * Preloaded into histql, makes its Nth change or allocation go wrong.
 *
 * A change is a write to tracefs or to a view's file, or a link or directory made or removed.
 * FAULT is KIND:N, and KIND one of
 *   change         the change fails
 *   allocation     the allocation fails
 *   memory         it and all later ones fail
 *   KILL, INT, TERM, HUP   the signal comes just before the change, and again before the next
 * The allocations of libtraceevent's parser are spared: version 1.7 crashes when they fail.
 * The file FAULT_COUNTS gets the numbers of changes and of allocations of a run that exits.
 */
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <event-parse.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static char kind[16];
static long target, changes, allocations;
static int signal_number;
static bool is_parsing;
static pid_t victim; /* 0 until the program starts; its children are spared */

__attribute__((constructor)) static void arm(void)
{
	const char *fault = getenv("FAULT"), *colon = fault ? strchr(fault, ':') : NULL;

	if (colon) {
		snprintf(kind, sizeof(kind), "%.*s", (int)(colon - fault), fault);
		target = strtol(colon + 1, NULL, 10);
	}
	for (int number = 1; number < SIGSYS; number++)
		if (!strcmp(kind, sigabbrev_np(number)))
			signal_number = number;
	unsetenv("LD_PRELOAD");
	victim = getpid();
}

__attribute__((destructor)) static void report(void)
{
	const char *path = getenv("FAULT_COUNTS");
	int fd = path && getpid() == victim ? open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600) : -1;

	victim = 0;
	if (fd >= 0)
		dprintf(fd, "%ld %ld\n", changes, allocations);
}

static bool change_fails(void)
{
	if (getpid() != victim)
		return false;
	changes++;
	if (signal_number && (changes == target || changes == target + 1))
		raise(signal_number);
	errno = EIO;
	return changes == target && !strcmp(kind, "change");
}

static bool allocation_fails(void)
{
	if (is_parsing || getpid() != victim)
		return false;
	allocations++;
	if (!(allocations == target && !strcmp(kind, "allocation")) &&
	    !(allocations >= target && !strcmp(kind, "memory")))
		return false;
	errno = ENOMEM;
	return true;
}

static bool is_watched(int fd)
{
	struct statfs system;
	struct stat file;

	if (fstatfs(fd, &system) || fstat(fd, &file))
		return false;
	return system.f_type == TRACEFS_MAGIC ||
	       (system.f_type == TMPFS_MAGIC && (file.st_mode & ALLPERMS) == 0600);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
enum tep_errno tep_parse_format(struct tep_handle *parser, struct tep_event **event,
				const char *text, unsigned long size, const char *system)
{
	__typeof__(tep_parse_format) *parse;
	enum tep_errno result;

	is_parsing = true;
	parse = (__typeof__(parse))dlsym(RTLD_NEXT, "tep_parse_format");
	result = parse(parser, event, text, size, system);
	is_parsing = false;
	return result;
}

ssize_t write(int fd, const void *bytes, size_t size)
{
	return is_watched(fd) && change_fails() ? -1 : syscall(SYS_write, fd, bytes, size);
}

int mkdirat(int directory, const char *path, mode_t mode)
{
	return change_fails() ? -1 : (int)syscall(SYS_mkdirat, directory, path, mode);
}

int unlinkat(int directory, const char *path, int flags)
{
	return change_fails() ? -1 : (int)syscall(SYS_unlinkat, directory, path, flags);
}

int linkat(int old_directory, const char *old, int directory, const char *path, int flags)
{
	return change_fails()
		       ? -1
		       : (int)syscall(SYS_linkat, old_directory, old, directory, path, flags);
}

void *malloc(size_t size)
{
	return allocation_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return allocation_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return allocation_fails() ? NULL : __libc_realloc(old, size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
