/*
 * tests/sql/peer.c - the other side of sqlhist.guest.sh. It runs only in a guest.
 *
 *	peer NAME SQL	prints the commands that tracefs_sql() makes
 *	peer		makes the system calls that they watch
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <tracefs.h>
#include <unistd.h>

#define TRACEFS "/sys/kernel/tracing"

static int work(void)
{
	/* lseek(fd, x, y) or pread(fd, NULL, y, x), on descriptors that are not open. */
	static const struct {
		long call, fd, x, y;
	} steps[] = {
		{ SYS_pread64, 900, 1, 0 },  { SYS_lseek, 900, 10, 0 },
		{ SYS_lseek, 900, 20, 1 },   { SYS_lseek, 901, 30, 2 },
		{ SYS_pread64, 900, 27, 1 }, { SYS_pread64, 900, 28, 2 },
		{ SYS_pread64, 902, 5, 1 },  { SYS_pread64, 901, 39, 0 },
		{ SYS_lseek, 900, 40, 2 },   { SYS_pread64, 900, 43, 2 },
		{ SYS_lseek, 902, 50, 1 },   { SYS_lseek, 900, 60, 0 },
		{ SYS_pread64, 902, 58, 1 }, { SYS_pread64, 900, 72, 0 },
		{ SYS_lseek, 901, 80, 0 },   { SYS_pread64, 901, 89, 2 },
	};
	int pids = open(TRACEFS "/set_event_pid", O_WRONLY | O_APPEND | O_CLOEXEC);

	if (pids < 0 || dprintf(pids, "%d\n", getpid()) < 0 || close(pids))
		return 1;
	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		if (steps[i].call == SYS_lseek)
			syscall(SYS_lseek, steps[i].fd, steps[i].x, steps[i].y);
		else
			syscall(SYS_pread64, steps[i].fd, 0L, steps[i].y, steps[i].x);
		usleep(100);
	}
	execl("/bin/true", "true", (char *)NULL);
	return 1;
}

static struct tep_handle *read_formats(void)
{
	static const char *const events[][2] = {
		{ "syscalls", "sys_enter_lseek" },
		{ "syscalls", "sys_enter_pread64" },
		{ "sched", "sched_waking" },
		{ "sched", "sched_switch" },
	};
	struct tep_handle *tep = tep_alloc();

	for (size_t i = 0; tep && i < sizeof(events) / sizeof(events[0]); i++) {
		int size;
		char *format =
			tracefs_event_file_read(NULL, events[i][0], events[i][1], "format", &size);

		if (format)
			tep_parse_event(tep, format, (unsigned long)size, events[i][0]);
		free(format);
	}
	return tep;
}

static int print_commands(const char *name, const char *sql)
{
	struct tep_handle *tep = read_formats();
	char *error = NULL;
	struct tracefs_synth *synth = tep ? tracefs_sql(tep, name, sql, &error) : NULL;
	struct trace_seq commands;

	if (!synth) {
		(void)fprintf(stderr, "%s\n", error ? error : "tracefs_sql() failed");
		return 1;
	}
	trace_seq_init(&commands);
	if (tracefs_synth_complete(synth))
		tracefs_synth_echo_cmd(&commands, synth);
	else
		tracefs_hist_echo_cmd(&commands, NULL, tracefs_synth_get_start_hist(synth),
				      TRACEFS_HIST_CMD_START);
	return trace_seq_do_printf(&commands) <= 0;
}

int main(int argc, char **argv)
{
	if (!getenv("HISTQL_GUEST") || tracefs_set_tracing_dir(TRACEFS))
		return 1;
	return argc < 3 ? work() : print_commands(argv[1], argv[2]);
}
