/*
 * Preloaded into histql, records the query's events in histql's own instance, where their
 * timestamps are the very ones that its triggers see.
 *
 * ORACLE_EVENTS lists the events as SYSTEM:NAME. With ORACLE_OUT=P, the pages go to P.cpuN, both
 * those that histql reads and those left at the end, and P.log says what happened when.
 * Descriptor READY_FD is closed once the query has started.
 */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	READY_FD = 9,
	FAILED = 99,
	CPUS = 2,
	PAGE = 4096,
	LARGEST_PAGE = 128 * PAGE,
	MOST_FDS = 1024
};

static const char instances[] = "/sys/kernel/tracing/instances/";
static const char closed_gate[] = "4194304\n";

static enum {
	INSTALLING,
	STARTING,
	RUNNING,
	STOPPING,
	STOPPED,
	DRAINED
} phase;
static char instance[PATH_MAX], enabled_here[PAGE];
static const char *out, *wanted_events;
static int log_fd, gate_fd = -1, page_fds[CPUS];
static int *copy_to[MOST_FDS]; /* for histql's descriptors of the instance's rings */
static pid_t histql_pid;
static long page_size = PAGE; /* of the instance's rings */

/* The shim's own calls go straight to the kernel, past the wrappers below. */
__attribute__((format(printf, 2, 3))) static int must_open(int flags, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);

	int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0644);

	if (fd < 0)
		err(FAILED, "oracle: %s", path);
	return fd;
}

static void must_write(int fd, const void *bytes, size_t length)
{
	if (write(fd, bytes, length) != (ssize_t)length)
		err(FAILED, "oracle: writing %.40s", (const char *)bytes);
}

static const char *get(const char *directory, const char *file)
{
	static char text[4 * PAGE];
	int fd = must_open(O_RDONLY, "%s/%s", directory, file);
	size_t length = 0;

	for (long got; (got = syscall(SYS_read, fd, text + length, sizeof(text) - 1 - length)) > 0;)
		length += got;
	text[length] = '\0';
	syscall(SYS_close, fd);
	return text;
}

static void put(const char *file, const char *text)
{
	int fd = must_open(O_WRONLY | O_APPEND, "%s/%s", instance, file);

	must_write(fd, text, strlen(text));
	syscall(SYS_close, fd);
}

static void log_time(const char *label)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	dprintf(log_fd, "@%s %jd%09ld\n", label, (intmax_t)now.tv_sec, now.tv_nsec);
}

__attribute__((constructor)) static void begin(void)
{
	out = getenv("ORACLE_OUT");
	wanted_events = getenv("ORACLE_EVENTS");
	if (!out || !wanted_events)
		errx(FAILED, "oracle: ORACLE_OUT and ORACLE_EVENTS must be set");
	unsetenv("LD_PRELOAD");
	fcntl(READY_FD, F_SETFD, FD_CLOEXEC);
	histql_pid = getpid();
	log_fd = must_open(O_WRONLY | O_CREAT, "%s.log", out);
	dprintf(log_fd, "@pid %d\n", histql_pid);
	for (int cpu = 0; cpu < CPUS; cpu++)
		page_fds[cpu] = must_open(O_WRONLY | O_CREAT, "%s.cpu%d", out, cpu);
}

/* Enables SYSTEM:NAME unless histql has. */
static void record(char *event)
{
	char file[NAME_MAX * 2];

	*strchr(event, ':') = '/';
	snprintf(file, sizeof(file), "events/%s/enable", event);

	const char *state = get(instance, file);

	/* "1" if histql records the event, and "0*" if only its triggers see it. */
	dprintf(log_fd, "@enable %s", state);
	if (state[0] == '1')
		return;
	put(file, "1");
	snprintf(strchr(enabled_here, '\0'), sizeof(enabled_here) - strlen(enabled_here), "%s ",
		 file);
}

static void start_recording(void)
{
	static char events[PAGE];
	char file[NAME_MAX * 2], *rest;

	if (!access("/sys/kernel/tracing/buffer_subbuf_size_kb", F_OK))
		page_size = 1024 * strtol(get(instance, "buffer_subbuf_size_kb"), NULL, 10);
	dprintf(log_fd, "@page %ld\n", page_size);
	if (!strstr(get(instance, "trace_clock"), "[mono]"))
		put("trace_clock", "mono");
	if (strtol(get(instance, "buffer_size_kb"), NULL, 10) < 512)
		put("buffer_size_kb", "512");

	/* histql may watch other events in place of the query's; the host needs their formats. */
	snprintf(events, sizeof(events), "%s", get(instance, "set_event"));
	for (char *event = strtok_r(events, "\n", &rest); event;
	     event = strtok_r(NULL, "\n", &rest)) {
		dprintf(log_fd, "@used %s\n", event);
		if (strstr(wanted_events, event) || strncmp(event, "syscalls:", 9) != 0)
			continue;
		record(event);
		snprintf(file, sizeof(file), "events/%s/format", event);
		dprintf(log_fd, "@format %s", get(instance, file));
	}
	snprintf(events, sizeof(events), "%s", wanted_events);
	for (char *event = strtok_r(events, " ", &rest); event; event = strtok_r(NULL, " ", &rest))
		record(event);
}

static void stop_recording(void)
{
	char *rest;

	for (char *file = strtok_r(enabled_here, " ", &rest); file;
	     file = strtok_r(NULL, " ", &rest))
		put(file, "0");
}

static void drain(void)
{
	static char page[LARGEST_PAGE];

	for (int cpu = 0; cpu < CPUS; cpu++) {
		int fd = must_open(O_RDONLY | O_NONBLOCK, "%s/per_cpu/cpu%d/trace_pipe_raw",
				   instance, cpu);

		while (syscall(SYS_read, fd, page, page_size) == page_size)
			must_write(page_fds[cpu], page, page_size);
		syscall(SYS_close, fd);
	}
	log_time("drained");
	phase = DRAINED;
}

static void resolve(int directory, const char *name, char path[PATH_MAX])
{
	char link[32];
	ssize_t length = 0;

	if (name[0] != '/' && directory != AT_FDCWD) {
		snprintf(link, sizeof(link), "/proc/self/fd/%d", directory);
		length = readlink(link, path, PATH_MAX - 1);
		if (length < 0)
			length = 0;
		path[length++] = '/';
	}
	snprintf(path + length, PATH_MAX - length, "%s", name);
}

/* The part of `path` below a main instance, histql_ID, which is then known; or NULL. */
static const char *in_instance(const char *path)
{
	if (strncmp(path, instances, strlen(instances)) != 0 || getpid() != histql_pid)
		return NULL;

	const char *name = path + strlen(instances), *end = strchrnul(name, '/');

	if (strncmp(name, "histql_", 7) != 0 || memchr(name + 7, '_', end - name - 7))
		return NULL;
	if (phase == INSTALLING)
		snprintf(instance, sizeof(instance), "%.*s", (int)(end - path), path);
	return strncmp(path, instance, strlen(instance)) == 0 ? end : NULL;
}

/* True if opening this file to write starts or stops the query. Linux 5.10 uses tracing_on. */
static bool moves_gate(const char *file)
{
	bool is_switch = strcmp(file, "/tracing_on") == 0;

	if (!is_switch && !strstr(file, "/set_event_"))
		return false;
	if (phase == INSTALLING && strcmp(get(instance, is_switch ? "tracing_on" : "set_event_pid"),
					  is_switch ? "0\n" : closed_gate) == 0) {
		start_recording();
		phase = STARTING;
	} else if (phase == RUNNING) {
		log_time("stopping");
		phase = STOPPING;
	}
	return phase == STARTING || phase == STOPPING;
}

static int open_file(int directory, const char *name, int flags, mode_t mode)
{
	char path[PATH_MAX];

	resolve(directory, name, path);
	/* Removing an event empties the ring of each instance that used it. */
	if (phase == STOPPED && (flags & O_ACCMODE) != O_RDONLY && strstr(path, "/dynamic_events"))
		drain();

	const char *file = in_instance(path);
	bool is_gate = file && (flags & O_ACCMODE) != O_RDONLY && moves_gate(file);
	int fd = (int)syscall(SYS_openat, directory, name, flags, mode);

	if (is_gate)
		gate_fd = fd;
	if (file && fd >= 0 && fd < MOST_FDS && strstr(file, "/trace_pipe_raw"))
		copy_to[fd] = &page_fds[strstr(file, "/cpu1/") != NULL];
	return fd;
}

static int close_file(int fd)
{
	int result = (int)syscall(SYS_close, fd);

	if (fd >= 0 && fd < MOST_FDS)
		copy_to[fd] = NULL;
	if (fd != gate_fd)
		return result;
	gate_fd = -1;
	if (phase == STARTING) {
		log_time("started");
		syscall(SYS_close, READY_FD);
		phase = RUNNING;
	} else if (phase == STOPPING) {
		stop_recording();
		phase = STOPPED;
	}
	return result;
}

static ssize_t read_file(int fd, void *bytes, size_t size)
{
	ssize_t got = syscall(SYS_read, fd, bytes, size);

	if (got > 0 && fd < MOST_FDS && copy_to[fd])
		must_write(*copy_to[fd], bytes, got);
	return got;
}

static int remove_file(int directory, const char *name, int flags)
{
	char path[PATH_MAX];

	resolve(directory, name, path);

	const char *file = in_instance(path);

	if (file && !*file && phase == STOPPED)
		drain();
	return (int)syscall(SYS_unlinkat, directory, name, flags);
}

static int open_path(const char *name, int flags, mode_t mode)
{
	return open_file(AT_FDCWD, name, flags, mode);
}

static int remove_directory(const char *name)
{
	return remove_file(AT_FDCWD, name, AT_REMOVEDIR);
}

/* On x86-64 a function with fixed arguments can stand in for a variadic one, or a fortified one. */
#define WRAP(symbol, wrapper)                                                                      \
	extern __typeof__(wrapper) wrap_##symbol __asm__(#symbol) __attribute__((alias(#wrapper)))
WRAP(open, open_path);
WRAP(open64, open_path);
WRAP(__open64_2, open_path);
WRAP(openat, open_file);
WRAP(openat64, open_file);
WRAP(__openat64_2, open_file);
WRAP(close, close_file);
WRAP(read, read_file);
WRAP(__read_chk, read_file);
WRAP(rmdir, remove_directory);
WRAP(unlinkat, remove_file);
