#include "cli/run/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/descriptor.h"

enum {
	SECOND = 1000000000,
	TICK = SECOND / 50,
};

enum {
	OUTPUT,
	MESSAGES,
	CHANNELS
};

static struct channel {
	int fd, flags; /* the descriptor's own, for dup3() */
	int original, spool;
	volatile sig_atomic_t is_diverted;
} channels[CHANNELS];

static bool is_started;
static bool share_reader; /* as with 2>&1: one spool keeps their order */
static timer_t timer;
static struct sigaction inherited;

static void divert(struct channel *channel, int spool)
{
	if (dup3(spool, channel->fd, channel->flags) >= 0)
		channel->is_diverted = true;
}

static void divert_blocked(int number)
{
	int saved_errno = errno;

	(void)number;
	for (struct channel *channel = channels; channel < channels + CHANNELS; channel++) {
		struct pollfd room = { .fd = channel->fd, .events = POLLOUT };

		if (poll(&room, 1, 0) != 0)
			continue;
		if (share_reader) {
			divert(&channels[OUTPUT], channels[OUTPUT].spool);
			divert(&channels[MESSAGES], channels[OUTPUT].spool);
		} else {
			divert(channel, channel->spool);
		}
	}
	errno = saved_errno;
}

static bool open_channel(struct channel *channel)
{
	channel->flags = fcntl(channel->fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0;
	channel->original = fcntl(channel->fd, F_DUPFD_CLOEXEC, 0);
	channel->spool = memfd_create("histql-spool", MFD_CLOEXEC);
	return channel->original >= 0 && channel->spool >= 0;
}

static void close_channels(void)
{
	for (size_t i = 0; i < CHANNELS; i++) {
		file_close(&channels[i].original);
		file_close(&channels[i].spool);
	}
}

static bool is_same_file(int a, int b)
{
	struct stat first, second;

	return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

int spool_start(int output, uint64_t delay)
{
	const struct sigaction action = { .sa_handler = divert_blocked, .sa_flags = SA_RESTART };
	struct sigevent tick = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN };
	uint64_t seconds = delay / SECOND < INT32_MAX ? delay / SECOND : INT32_MAX;
	/* A time of 0 would turn the timer off. */
	const struct itimerspec times = {
		.it_value = { .tv_sec = (time_t)seconds, .tv_nsec = (long)(delay % SECOND) | 1 },
		.it_interval.tv_nsec = TICK,
	};
	sigset_t set;

	channels[OUTPUT] = channels[MESSAGES] =
		(struct channel){ .fd = STDERR_FILENO, .original = -1, .spool = -1 };
	/* A result that is gathered in memory has no descriptor. */
	if (output >= 0)
		channels[OUTPUT].fd = output;
	share_reader = is_same_file(channels[OUTPUT].fd, STDERR_FILENO);
	if (!open_channel(&channels[OUTPUT]) || !open_channel(&channels[MESSAGES]) ||
	    timer_create(CLOCK_MONOTONIC, &tick, &timer) < 0) {
		int error = errno;

		close_channels();
		return error;
	}
	is_started = true;
	sigaction(SIGRTMIN, &action, &inherited);
	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	timer_settime(timer, 0, &times, NULL);
	return 0;
}

static int deliver(const struct channel *channel)
{
	char bytes[1 << 16];
	ssize_t length = 0;
	int error = 0;

	for (off_t at = 0; !error && (length = pread(channel->spool, bytes, sizeof(bytes), at)) > 0;
	     at += length)
		error = file_write_all(channel->fd, bytes, (size_t)length);
	return length < 0 ? errno : error;
}

int spool_finish(void)
{
	int error;

	if (!is_started)
		return 0;
	is_started = false;
	timer_delete(timer);
	sigaction(SIGRTMIN, &inherited, NULL);
	for (size_t i = 0; i < CHANNELS; i++)
		if (channels[i].is_diverted)
			dup3(channels[i].original, channels[i].fd, channels[i].flags);
	error = deliver(&channels[OUTPUT]);
	(void)deliver(&channels[MESSAGES]);
	close_channels();
	return error;
}
