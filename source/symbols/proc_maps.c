/* source/symbols/proc_maps.c - the processes that were there before their changes were followed. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/scan.h"
#include "source/file.h"
#include "source/symbols/processes.h"

enum {
	FIELDS_BEFORE_START = 19 /* in /proc/PID/stat, after the name */
};

/* START-END r-xp OFFSET MAJOR:MINOR INODE PATH. False for memory that holds no code. */
static bool parse_mapping(char *line, struct mapping_report *report)
{
	report->start = strtoull(line, &line, 16);
	report->end = strtoull(line + (*line == '-'), &line, 16);
	if (strnlen(line, 6) < 6 || line[3] != 'x')
		return false;
	report->offset = strtoull(line + 5, &line, 16);
	report->major = (uint32_t)strtoul(line, &line, 16);
	report->minor = (uint32_t)strtoul(line + (*line == ':'), &line, 16);
	report->inode = strtoull(line, &line, 10);
	report->path = text_of(line + strspn(line, " "));
	return true;
}

static bool add_mappings(struct processes *processes, uint32_t process, uint32_t task, char *lines,
			 bool holds)
{
	struct mapping_report report = { .task = task };
	uint64_t now = wall_clock_now();
	bool ok = true;

	for (char *line; ok && (line = next_line(&lines));) {
		struct mapped_file *file;

		if (!parse_mapping(line, &report))
			continue;
		file = mapped_file_new(&report, now);
		ok = file && (!holds || mapped_file_hold(&processes->images, file)) &&
		     processes_map(processes, process, file);
		mapped_file_release(&processes->images, file);
	}
	return ok;
}

/* On CLOCK_REALTIME; 0 if it is not known. */
static uint64_t birth_of(uint32_t process, struct buffer *scratch)
{
	struct timespec uptime;
	struct text rest;
	uint64_t ticks;
	char path[32];

	(void)snprintf(path, sizeof(path), "/proc/%" PRIu32 "/stat", process);
	if (file_read(AT_FDCWD, path, scratch) || !strrchr(scratch->bytes, ')'))
		return 0;
	rest = text_of(strrchr(scratch->bytes, ')'));
	for (int i = 0; i <= FIELDS_BEFORE_START; i++)
		(void)text_skip_past(&rest, " ");
	if (!text_take_number(&rest, &ticks) || clock_gettime(CLOCK_BOOTTIME, &uptime))
		return 0;
	return wall_clock_now() -
	       ((uint64_t)uptime.tv_sec + 1 - ticks / (uint64_t)sysconf(_SC_CLK_TCK)) * 1000000000;
}

/* A main thread that has exited shows no mappings, though the other threads do. */
static bool read_threads(struct processes *processes, uint32_t process, char *threads, bool holds)
{
	struct buffer *maps = &processes->scratch;
	bool has_mappings = false;
	char path[32];

	for (const char *name; (name = next_line(&threads));) {
		uint32_t thread = (uint32_t)strtoul(name, NULL, 10);

		if (!has_mappings) {
			(void)snprintf(path, sizeof(path), "/proc/%" PRIu32 "/maps", thread);
			has_mappings = !file_read(AT_FDCWD, path, maps) && maps->length;
			if (maps->failed ||
			    (has_mappings &&
			     !add_mappings(processes, process, thread, maps->bytes, holds)))
				return false;
		}
		if (thread != process && !processes_fork(processes, process, thread, process))
			return false;
	}
	return true;
}

bool processes_read(struct processes *processes, uint32_t process, bool holds)
{
	struct buffer threads = { 0 };
	struct process *found;
	char path[32];
	int error;
	bool ok;

	(void)snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", process);
	error = file_list(AT_FDCWD, path, true, &threads);
	ok = error ? error != ENOMEM : read_threads(processes, process, threads.bytes, holds);
	buffer_free(&threads);
	found = processes_find(processes, process);
	if (found)
		found->born_at = birth_of(process, &processes->scratch);
	return ok && !processes->scratch.failed;
}
