#include "cli/run/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"

enum {
	PATIENCE_SECONDS = 2
};

static const int caught[] = {
	SIGINT,	 SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1, SIGUSR2,
	SIGXCPU, SIGALRM, SIGCHLD, SIGPIPE, SIGXFSZ,
};

static struct sigaction inherited[ARRAY_SIZE(caught)];
static struct histql *_Atomic watched_session;
static volatile sig_atomic_t watched_child, watched_output = -1;
static volatile sig_atomic_t interrupted, terminated, insisted;

static bool child_has_ended(void)
{
	siginfo_t info = { 0 };

	return watched_child &&
	       waitid(P_PID, (id_t)watched_child, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       info.si_pid;
}

/* A reader that never reads would keep a stream's triggers in the kernel for good. */
static void abandon_stuck_output(void)
{
	struct pollfd output = { .fd = watched_output, .events = POLLOUT };

	if (output.fd < 0 || poll(&output, 1, 0) != 0) {
		alarm(PATIENCE_SECONDS);
		return;
	}

	int unwritable = open("/", O_RDONLY | O_CLOEXEC);

	if (unwritable >= 0) {
		dup2(unwritable, output.fd);
		close(unwritable);
	}
}

static void note_request(int number)
{
	if (!insisted && (interrupted || terminated)) {
		insisted = true;
		alarm(PATIENCE_SECONDS);
	}
	if (number == SIGINT)
		interrupted = true;
	else
		terminated = true;
	histql_stop(watched_session);
}

static void handle(int number)
{
	int saved_errno = errno;

	if (number == SIGCHLD) {
		if (child_has_ended())
			histql_stop(watched_session);
	} else if (number == SIGALRM && insisted) {
		histql_cancel(watched_session);
		abandon_stuck_output();
	} else if (number != SIGPIPE && number != SIGXFSZ) { /* these two fail a write instead */
		note_request(number);
	}
	errno = saved_errno;
}

static sigset_t caught_set(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&set, caught[i]);
	return set;
}

void signals_break_reads(bool breaks)
{
	const struct sigaction action = {
		.sa_handler = handle,
		.sa_mask = caught_set(),
		.sa_flags = SA_NOCLDSTOP | (breaks ? 0 : SA_RESTART),
	};

	/* nohup means it. A script's & ignores SIGINT too, but `kill -INT` should work. */
	for (size_t i = 0; watched_session && i < ARRAY_SIZE(caught); i++)
		if (caught[i] != SIGHUP || inherited[i].sa_handler != SIG_IGN)
			sigaction(caught[i], &action, NULL);
}

void signals_catch(struct histql *session)
{
	sigset_t set = caught_set();

	if (watched_session)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaction(caught[i], NULL, &inherited[i]);
	watched_session = session;
	signals_break_reads(false);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

void signals_restore(void)
{
	for (size_t i = 0; watched_session && i < ARRAY_SIZE(caught); i++)
		sigaction(caught[i], &inherited[i], NULL);
	watched_session = NULL;
}

void signals_block(sigset_t *previous)
{
	sigset_t set = caught_set();

	sigprocmask(SIG_BLOCK, &set, previous);
}

void signals_watch_child(pid_t child)
{
	watched_child = child;
	if (child_has_ended())
		histql_stop(watched_session);
}

void signals_watch_output(int fd)
{
	watched_output = fd;
}

bool signals_interrupted(void)
{
	return interrupted || terminated;
}

bool signals_terminated(void)
{
	return terminated;
}

void signals_forget_interrupt(void)
{
	interrupted = false;
	if (insisted && !terminated) {
		alarm(0);
		insisted = false;
	}
}
