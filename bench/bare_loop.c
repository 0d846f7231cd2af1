/*
 * bare_loop FILE: the count and total latency of each system call in a recording, by the least
 * code that libtracecmd allows.
 */
#include <err.h>
#include <stdio.h>
#include <trace-cmd.h>

enum {
	PIDS = 1 << 22,
	CALLS = 1024
};

static struct tep_handle *formats;
static struct tep_event *enter, *leave;
static struct tep_format_field *id_field;
static unsigned long long entered[PIDS], counts[CALLS], totals[CALLS];

static int take(struct tracecmd_input *input, struct tep_record *record, int cpu, void *unused)
{
	int type = tep_data_type(formats, record), pid = tep_data_pid(formats, record) & (PIDS - 1);
	unsigned long long id;

	(void)input, (void)cpu, (void)unused;
	if (type == enter->id)
		entered[pid] = record->ts;
	if (type != leave->id || !entered[pid])
		return 0;
	if (!tep_read_number_field(id_field, record->data, &id) && id < CALLS) {
		counts[id]++;
		totals[id] += record->ts - entered[pid];
	}
	entered[pid] = 0;
	return 0;
}

int main(int argc, char **argv)
{
	struct tracecmd_input *input =
		argc == 2 ? tracecmd_open(argv[1], TRACECMD_FL_LOAD_NO_PLUGINS) : NULL;

	if (!input)
		errx(2, "usage: bare_loop FILE");
	formats = tracecmd_get_tep(input);
	enter = tep_find_event_by_name(formats, "raw_syscalls", "sys_enter");
	leave = tep_find_event_by_name(formats, "raw_syscalls", "sys_exit");
	if (!enter || !leave)
		errx(1, "the recording has no system calls");
	id_field = tep_find_field(leave, "id");
	tracecmd_iterate_events(input, NULL, 0, take, NULL);
	for (int id = 0; id < CALLS; id++)
		if (counts[id])
			printf("%d,%llu,%llu\n", id, counts[id], totals[id]);
	return 0;
}
