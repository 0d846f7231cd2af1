#include "source/files/trace_dat/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CPU_SECONDS = 10 /* and one more for each MiB of data */
};

static void limit_resources(const struct contents *contents)
{
	struct rlimit time = { CPU_SECONDS, 0 };

	LIST_EACH(instance, contents->instances)
		LIST_EACH(data, instance->cpus)
			time.rlim_cur += data->bytes >> 20;
	time.rlim_max = time.rlim_cur;
	setrlimit(RLIMIT_CPU, &time);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
}

/* The caller's pipes and locks must not be held open. The library has the file open on its own. */
static void close_others(int file, int socket)
{
	DIR *listing = opendir("/proc/self/fd");
	struct stat kept, other;

	if (!listing)
		return;
	for (const struct dirent *entry; !fstat(file, &kept) && (entry = readdir(listing));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fd != socket && fd != dirfd(listing) &&
		    !fstat(fd, &other) &&
		    (other.st_dev != kept.st_dev || other.st_ino != kept.st_ino))
			close(fd);
	}
	closedir(listing);
}

/* A stop is for the parent to act on. The child ends when the parent hangs up. */
static void isolate(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT };
	static const int stops[] = { SIGINT, SIGTERM, SIGHUP };
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		(void)signal(faults[i], SIG_DFL);
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++)
		(void)signal(stops[i], SIG_IGN);
	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);
}

bool child_start(struct child *child, struct trace_dat *file,
		 void (*work)(struct trace_dat *file, int socket), struct diag *diag)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return diag_system(diag, "cannot make a socket pair: %s", strerror(errno));
	pid = fork();
	if (!pid) {
		close(ends[0]);
		close_others(file->recording.fd, ends[1]);
		limit_resources(&file->contents);
		isolate();
		work(file, ends[1]);
		_exit(0);
	}
	if (pid < 0) {
		diag_system(diag, "cannot start a process: %s", strerror(errno));
		close(ends[0]);
	} else {
		*child = (struct child){ pid, ends[0] };
	}
	close(ends[1]);
	return pid > 0;
}

void child_end(struct child *child)
{
	if (!child->pid)
		return;
	shutdown(child->socket, SHUT_RDWR);
	close(child->socket);
	/* The status says nothing: our caller may reap children itself, or ignore them. */
	TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
	child->pid = 0;
}

bool child_notify(int socket)
{
	return TEMP_FAILURE_RETRY(send(socket, "", 1, MSG_NOSIGNAL)) == 1;
}

bool child_wait(int socket)
{
	char byte;

	return TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0)) == 1;
}
