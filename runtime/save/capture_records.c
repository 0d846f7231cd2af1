#include "runtime/save/capture_records.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/ring/page.h"
#include "runtime/save/headers.h"
#include "source/machine/source.h"

struct kept_record {
	uint64_t time;
	size_t offset, size; /* in its CPU's `bytes` */
};

struct kept_cpu {
	struct buffer index, bytes; /* in the order in which they were read */
};

struct capture_records {
	struct dat_writer *file;
	unsigned long_size, cpu_count;
	size_t page_size, most_bytes; /* more than both rings of one CPU hold */
	uint64_t latest;	      /* of the records that the last reading took */
	struct buffer gaps;	      /* the times before which some CPU lacks events */
	struct kept_cpu cpus[];
};

static struct kept_record *records_of(const struct kept_cpu *cpu, size_t *count)
{
	*count = cpu->index.length / sizeof(struct kept_record);
	return (void *)cpu->index.bytes;
}

bool capture_records_open(struct capture_writer *writer)
{
	unsigned cpus = writer->catalog->cpus;
	struct capture_records *records = writer->records =
		calloc(1, sizeof(*records) + cpus * sizeof(*records->cpus));

	if (!records)
		return diag_no_memory(writer->diag);
	records->page_size = (size_t)sysconf(_SC_PAGESIZE);
	records->most_bytes = (size_t)(writer->program->ring_bytes / cpus) + 8 * records->page_size;
	records->cpu_count = cpus;
	records->long_size = kernel_long_size(writer->control, writer->diag);
	if (records->long_size)
		records->file =
			dat_writer_open(writer->path, cpus, records->long_size, writer->diag);
	return records->file;
}

void capture_records_free(struct capture_records *records)
{
	if (!records)
		return;
	for (unsigned cpu = 0; cpu < records->cpu_count; cpu++) {
		buffer_free(&records->cpus[cpu].index);
		buffer_free(&records->cpus[cpu].bytes);
	}
	buffer_free(&records->gaps);
	dat_writer_free(records->file);
	free(records);
}

static void add_gap(struct capture_records *records, uint64_t end)
{
	buffer_add(&records->gaps, &end, sizeof(end));
}

/* Keeps the last `most_bytes`, once there are twice as many. */
static void forget_oldest(struct capture_records *records, struct kept_cpu *cpu)
{
	size_t count, first = 0, dropped;
	struct kept_record *kept = records_of(cpu, &count);
	uint64_t latest = 0;

	if (cpu->bytes.length < 2 * records->most_bytes)
		return;
	for (; cpu->bytes.length - kept[first].offset > records->most_bytes; first++)
		latest = kept[first].time > latest ? kept[first].time : latest;
	add_gap(records, latest + 1);
	dropped = kept[first].offset;
	for (size_t i = first; i < count; i++) {
		kept[i - first] = kept[i];
		kept[i - first].offset -= dropped;
	}
	cpu->index.length -= first * sizeof(*kept);
	cpu->bytes.length -= dropped;
	memmove(cpu->bytes.bytes, cpu->bytes.bytes + dropped, cpu->bytes.length);
}

/* Returns 0 or an errno. `time` becomes that of the page's last record. */
static int keep_page(struct capture_records *records, struct kept_cpu *cpu, struct text page,
		     uint64_t *time)
{
	const unsigned char *record;
	struct page_cursor cursor;
	size_t size;

	if (!page_open(&cursor, (const unsigned char *)page.bytes, page.length, records->long_size))
		return EBADMSG;
	if (cursor.follows_gap)
		add_gap(records, cursor.time);
	while ((record = page_next(&cursor, &size))) {
		const struct kept_record kept = { cursor.time, cpu->bytes.length, size };

		buffer_add(&cpu->index, &kept, sizeof(kept));
		buffer_add(&cpu->bytes, record, size);
		*time = cursor.time;
	}
	if (cpu->index.failed || cpu->bytes.failed || records->gaps.failed)
		return ENOMEM;
	forget_oldest(records, cpu);
	return cursor.at == cursor.end ? 0 : EBADMSG;
}

/* Reading may make events, so it ends with the first page that reaches `now`. */
static bool take_ring(struct capture_writer *writer, unsigned cpu, const char *file, uint64_t now)
{
	struct capture_records *records = writer->records;
	struct path path = path_of_cpu(writer->instance, cpu, file);
	int fd = control_open_file(writer->control, &path, O_RDONLY | O_NONBLOCK);
	int error = fd < 0 ? errno : 0;
	struct buffer *page = &writer->scratch;
	uint64_t time = 0;

	page->length = 0;
	if (!error && !buffer_reserve(page, records->page_size))
		error = ENOMEM;
	for (size_t read_bytes = 0; !error && time < now && read_bytes < records->most_bytes;) {
		ssize_t got = read(fd, page->bytes, records->page_size);

		if (got > 0)
			error = keep_page(records, &records->cpus[cpu],
					  (struct text){ page->bytes, (size_t)got }, &time);
		else if (!got || errno != EINTR)
			error = got ? errno : EAGAIN;
		read_bytes += records->page_size;
	}
	file_close(&fd);
	records->latest = time > records->latest ? time : records->latest;
	/* A CPU that has never been online has no ring. */
	return !error || error == EAGAIN || error == ENOENT || error == ENODEV ||
	       control_failed(writer->control, "read", &path, error, writer->diag);
}

static bool take_rings(struct capture_writer *writer, const char *file)
{
	uint64_t now = trace_clock_now(writer->clock);

	writer->records->latest = 0;
	for (unsigned cpu = 0; cpu < writer->records->cpu_count; cpu++)
		if (!take_ring(writer, cpu, file, now))
			return false;
	return true;
}

bool capture_records_fetch(struct capture_writer *writer)
{
	return take_rings(writer, "trace_pipe_raw");
}

static int compare_records(const void *a, const void *b)
{
	const struct kept_record *first = a, *second = b;

	if (first->time != second->time)
		return first->time < second->time ? -1 : 1;
	return (first->offset > second->offset) - (first->offset < second->offset);
}

/* The capture's copy of an event is made just before the triggers see it. */
static void move_mark(const struct capture_records *records, struct capture_mark *mark)
{
	const struct kept_cpu *cpu;
	const struct kept_record *kept;
	size_t count;

	if (!mark->event || event_is_probe(mark->event) || mark->cpu >= records->cpu_count)
		return;
	cpu = &records->cpus[mark->cpu];
	for (kept = records_of(cpu, &count); count--;) {
		if (kept[count].time <= mark->time &&
		    record_type((unsigned char *)cpu->bytes.bytes + kept[count].offset) ==
			    mark->event->id) {
			if (mark->time - kept[count].time < MARK_REACH)
				mark->time = kept[count].time;
			return;
		}
	}
}

/*
 * The file begins where no CPU lacks anything, so that counts in it are exact; or earlier, where
 * the pair does. A gap that ends after the freeze was in the live ring, and may lie anywhere.
 */
static uint64_t choose_start(const struct capture_writer *writer, uint64_t end,
			     struct saved_capture *saved)
{
	const struct buffer *gaps = &writer->records->gaps;
	uint64_t start = 0, gap;

	for (size_t at = 0; at < gaps->length; at += sizeof(gap)) {
		memcpy(&gap, gaps->bytes + at, sizeof(gap));
		if (gap > end)
			saved->may_lack_events = true;
		else if (gap > start)
			start = gap;
	}
	if (!writer->marks[0].time || start <= writer->marks[0].time)
		return start;
	saved->may_lack_events = true;
	return writer->marks[0].time;
}

static bool write_records(const struct capture_records *records, struct own_run *run)
{
	uint64_t start = run->start;

	run->start = run->end - 1;
	for (unsigned number = 0; number < records->cpu_count; number++) {
		const struct kept_cpu *cpu = &records->cpus[number];
		size_t count;

		for (const struct kept_record *kept = records_of(cpu, &count); count--; kept++) {
			const struct record record = {
				(unsigned char *)cpu->bytes.bytes + kept->offset, kept->size, false
			};

			if (kept->time < start || kept->time >= run->end)
				continue;
			run->start = kept->time < run->start ? kept->time : run->start;
			if (!dat_writer_add(records->file, number, kept->time, &record,
					    text_of("")))
				return false;
		}
	}
	return true;
}

bool capture_records_save(struct capture_writer *writer, struct saved_capture *saved)
{
	struct capture_records *records = writer->records;
	struct own_run run = { .wall_clock_offset = writer->catalog->wall_clock_offset };
	uint64_t end;

	if (!take_rings(writer, "snapshot_raw"))
		return false;
	for (unsigned cpu = 0; cpu < records->cpu_count; cpu++) {
		size_t count;
		struct kept_record *kept = records_of(&records->cpus[cpu], &count);

		if (count)
			qsort(kept, count, sizeof(*kept), compare_records);
	}
	end = writer->marks[1].time > records->latest ? writer->marks[1].time : records->latest;
	if (writer->row.end)
		end = writer->row.end;
	saved->is_written = end;
	if (!end)
		return true;
	move_mark(records, &writer->marks[0]);
	move_mark(records, &writer->marks[1]);
	run.start = choose_start(writer, end, saved);
	run.end = end + 1;
	return (!writer->program->captures_functions ||
		source_read_event(writer->catalog, "ftrace", "function", writer->diag)) &&
	       write_records(records, &run) &&
	       save_headers(records->file, writer->control, writer->catalog, text_of(""), &run,
			    saved->may_lack_events, writer->diag);
}
