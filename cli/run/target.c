#include "cli/run/target.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run/signals.h"

enum {
	GRACE_MS = 2000, /* between SIGTERM and giving up on a command */
	GRACE_STEP_MS = 5,
	NOT_EXECUTED = 127,
};

static int refusal_to_execute(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return errno;
	return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

/* Searching here keeps the failed tries out of the trace. Returns 0 or an errno. */
static int find_program(const char *name, char **program)
{
	const char *directory = getenv("PATH");
	int error = ENOENT;

	if (strchr(name, '/')) {
		*program = strdup(name);
		return *program ? refusal_to_execute(name) : ENOMEM;
	}
	for (directory = directory ? directory : "/usr/bin:/bin"; *name; directory++) {
		int length = (int)strcspn(directory, ":");
		char *path;

		if (asprintf(&path, "%.*s/%s", length ? length : 1, length ? directory : ".",
			     name) < 0)
			return ENOMEM;

		int refusal = refusal_to_execute(path);

		if (!refusal) {
			*program = path;
			return 0;
		}
		if (refusal == EACCES && access(path, F_OK) == 0)
			error = EACCES;
		free(path);
		directory += length;
		if (!*directory)
			break;
	}
	return error;
}

static enum outcome cannot_run(const struct target *target, int error)
{
	return say(OUTCOME_FAILED, "error: cannot run \"%s\": %s", target->command[0],
		   strerror(error));
}

enum outcome target_open(struct target *target, const struct options *options)
{
	*target = (struct target){ .command = options->command, .channel = -1 };
	if (target->command) {
		int error = find_program(target->command[0], &target->program);

		return error ? cannot_run(target, error) : OUTCOME_COMPLETE;
	}
	/* With a schema, the process is another machine's. */
	if (!options->pid || options->schema)
		return OUTCOME_COMPLETE;
	target->pid = options->pid;
	target->channel = (int)syscall(SYS_pidfd_open, target->pid, 0);
	if (target_has_ended(target))
		return say(OUTCOME_FAILED, "error: there is no process %d", (int)target->pid);
	return OUTCOME_COMPLETE;
}

static _Noreturn void wait_and_execute(const struct target *target, int channel,
				       const sigset_t *mask)
{
	char go;

	signals_restore();
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (read(channel, &go, 1) == 1) {
		execvp(target->program, target->command);

		int error = errno;

		(void)send(channel, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(NOT_EXECUTED);
}

enum outcome target_hold(struct target *target, struct histql *session)
{
	int ends[2];
	sigset_t mask;

	if (!target->command || target->pid)
		return OUTCOME_COMPLETE;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return cannot_run(target, errno);
	signals_block(&mask);

	pid_t child = fork();
	int error = errno;

	if (child == 0) {
		close(ends[0]);
		wait_and_execute(target, ends[1], &mask);
	}
	sigprocmask(SIG_SETMASK, &mask, NULL);
	close(ends[1]);
	if (child < 0) {
		close(ends[0]);
		return cannot_run(target, error);
	}
	target->pid = child;
	target->channel = ends[0];
	return say_status(session, histql_set_number(session, HISTQL_TARGET, (uint64_t)child));
}

static void close_channel(struct target *target)
{
	if (target->channel >= 0)
		close(target->channel);
	target->channel = -1;
}

enum outcome target_release(struct target *target)
{
	int error = 0;

	if (!target->command)
		return OUTCOME_COMPLETE;
	/* Nothing comes back once the exec has closed the other end. */
	if (send(target->channel, "", 1, MSG_NOSIGNAL) < 0)
		error = ESRCH;
	else if (read(target->channel, &error, sizeof(error)) != sizeof(error))
		error = 0;
	if (error)
		return signals_interrupted() ? OUTCOME_COMPLETE : cannot_run(target, error);
	close_channel(target);
	target->is_released = target->has_ever_run = true;
	signals_watch_child(target->pid);
	return OUTCOME_COMPLETE;
}

bool target_has_ended(const struct target *target)
{
	struct pollfd process = { .fd = target->channel, .events = POLLIN };

	if (target->command || !target->pid)
		return false;
	if (process.fd >= 0)
		return poll(&process, 1, 0) > 0;
	return kill(target->pid, 0) < 0 && errno == ESRCH;
}

static void report_end(const struct target *target, int status)
{
	if (WIFEXITED(status) && WEXITSTATUS(status))
		say(OUTCOME_COMPLETE, "%s exited with status %d", target->command[0],
		    WEXITSTATUS(status));
	if (WIFSIGNALED(status) && !signals_interrupted())
		say(OUTCOME_COMPLETE, "%s was killed by signal %d (%s)", target->command[0],
		    WTERMSIG(status), strsignal(WTERMSIG(status)));
}

static void terminate(const struct target *target)
{
	kill(target->pid, SIGTERM);
	kill(target->pid, SIGCONT);
	for (int waited = 0; waited < GRACE_MS; waited += GRACE_STEP_MS) {
		if (waitpid(target->pid, NULL, WNOHANG) != 0)
			return;
		poll(NULL, 0, GRACE_STEP_MS);
	}
	say(OUTCOME_COMPLETE, "%s (pid %d) is still running after SIGTERM", target->command[0],
	    (int)target->pid);
}

void target_finish(struct target *target)
{
	int status;

	if (!target->is_released)
		return;
	signals_watch_child(0);

	pid_t ended = waitpid(target->pid, &status, WNOHANG);

	if (ended > 0)
		report_end(target, status);
	else if (ended == 0)
		terminate(target);
	target->is_released = false;
	target->pid = 0;
}

void target_close(struct target *target)
{
	target_finish(target);
	close_channel(target);
	if (target->command && target->pid)
		waitpid(target->pid, NULL, 0);
	free(target->program);
}
