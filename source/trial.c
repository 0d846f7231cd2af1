#include "source/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	TRIAL_CPU_SECONDS = 10 /* and one more for each MiB of data */
};

static bool copy_range(int from, int to, uint64_t start, uint64_t end)
{
	off_t at = (off_t)start;

	if (start > end || lseek(to, at, SEEK_SET) < 0)
		return false;
	while ((uint64_t)at < end)
		if (sendfile(to, from, &at, (size_t)(end - (uint64_t)at)) <= 0)
			return false;
	return true;
}

/*
 * Nearly all the time of opening goes into the kernel's symbols. Returns a copy of the file with
 * holes for them and for the events, or -1 where the trial needs the file itself.
 */
static int open_lean_copy(const struct recording *recording)
{
	const struct contents *contents = &recording->contents;
	uint64_t data_start = contents->size, data_end = contents->symbols_end;
	int copy;

	if (!contents->symbols_end || contents->instances.count != 1 ||
	    contents->instances.items->name[0] || contents->instances.items->is_compressed)
		return -1;
	LIST_EACH(data, contents->instances.items->cpus) {
		if (data->offset < data_start)
			data_start = data->offset;
		if (data->offset + data->bytes > data_end)
			data_end = data->offset + data->bytes;
	}
	copy = memfd_create("headers", MFD_CLOEXEC);
	if (copy < 0 || ftruncate(copy, (off_t)contents->size) ||
	    !copy_range(recording->fd, copy, 0, contents->symbols_start) ||
	    !copy_range(recording->fd, copy, contents->symbols_end, data_start) ||
	    !copy_range(recording->fd, copy, data_end, contents->size))
		return -1;
	return copy;
}

/* The process ends right after, and so frees nothing but the instances' temporary files. */
static bool try_opening(const struct recording *recording)
{
	char path[sizeof("/proc/self/fd/-2147483648")];
	struct tracecmd_input *top;

	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", open_lean_copy(recording));
	top = tracecmd_open_head(access(path, R_OK) ? recording->path : path,
				 TRACECMD_FL_LOAD_NO_PLUGINS);
	LIST_EACH(instance, recording->contents.instances)
		if (top && instance->name[0] && instance->cpus.count)
			tracecmd_close(named_instance(top, instance->name));
	return top;
}

static rlim_t trial_seconds(const struct recording *recording)
{
	rlim_t seconds = TRIAL_CPU_SECONDS;

	LIST_EACH(instance, recording->contents.instances)
		LIST_EACH(data, instance->cpus)
			seconds += data->bytes >> 20;
	return seconds;
}

static _Noreturn void run_trial(const struct recording *recording, int verdict)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT };
	const struct rlimit time = { trial_seconds(recording), trial_seconds(recording) };
	const struct rlimit no_core = { 0, 0 };
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		(void)signal(faults[i], SIG_DFL);
	setrlimit(RLIMIT_CPU, &time);
	setrlimit(RLIMIT_CORE, &no_core);
	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);
	_exit(!try_opening(recording) || write(verdict, "", 1) != 1);
}

/* The child answers through a pipe, since our caller may reap children or ignore them. */
bool trial_passes(const struct recording *recording, struct diag *diag)
{
	int verdict[2];
	ssize_t got;
	pid_t child;
	char byte;

	if (pipe2(verdict, O_CLOEXEC))
		return diag_system(diag, "cannot make a pipe: %s", strerror(errno));
	child = fork();
	if (!child)
		run_trial(recording, verdict[1]);
	if (child < 0)
		diag_system(diag, "cannot start a process: %s", strerror(errno));
	close(verdict[1]);
	got = TEMP_FAILURE_RETRY(read(verdict[0], &byte, 1));
	close(verdict[0]);
	if (child < 0)
		return false;
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return got == 1 || contents_damaged(recording->path, "its headers cannot be read", diag);
}
