/* tests/readers/written.c - what the writer of trace.dat is given, the reader gives back. */
#include <unistd.h>

#include "runtime/save/capture_marks.h"
#include "source/files/trace_dat/writer.h"
#include "tests/tap.h"

#define PATH "written.dat"
#define FORMAT                                                                                     \
	"name: tick\nID: 7\nformat:\n"                                                             \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"                     \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"                     \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"             \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"                               \
	"\tfield:u32 n;\toffset:8;\tsize:4;\tsigned:0;\n\nprint fmt: \"%u\", REC->n\n"

enum {
	RECORDS = 5000,
	CPUS = 4, /* the first has none */
	START = 50,
};

struct tick {
	uint16_t type, flags;
	uint32_t pid, n;
};

static struct diag diag;
static char name[300];

/* Now and then too far apart for a record's own header. */
static uint64_t time_of(unsigned n)
{
	return 100 + 1000 * (uint64_t)n + ((uint64_t)(n / 100) << 28);
}

/* Of all lengths, so that records have both kinds of header. */
static struct value name_of(unsigned n)
{
	return n % 7 ? value_text(name, n % sizeof(name)) : VALUE_NULL;
}

static bool write_file(void)
{
	const struct own_run run = { .start = START, .end = time_of(RECORDS), .has_tails = true };
	struct dat_writer *writer = dat_writer_open(PATH, CPUS, sizeof(long), &diag);
	struct dat_text_option option = { .id = DAT_VERSION };
	const struct dat_headers headers = { .formats = &(struct format_text){ "test", FORMAT },
					     .format_count = 1,
					     .header_event = text_of("#\n"),
					     .clock = "mono",
					     .options = &option,
					     .option_count = 1 };
	struct buffer text = { 0 };
	bool ok = writer;

	for (unsigned n = 0; ok && n < RECORDS; n++) {
		const struct tick tick = { .type = 7, .pid = 77, .n = n };
		const struct record record = { (const unsigned char *)&tick, sizeof(tick), false };
		const struct value comm = name_of(n);

		text.length = 0;
		tail_add(&text, TAIL_COMM, &comm);
		tail_end(&text, record.size);
		ok = dat_writer_add(writer, 1 + n % (CPUS - 1), time_of(n), &record,
				    buffer_contents(&text));
	}
	text.length = 0;
	own_run_write(&run, &text);
	option.text = buffer_text(&text);
	ok = ok && dat_writer_finish(writer, &headers);
	dat_writer_free(writer);
	buffer_free(&text);
	return ok;
}

static bool is_record(struct recording *recording, const struct recorded_event *event, unsigned n)
{
	const struct value got = recording->format->comm(recording, event, 77), wanted = name_of(n);
	struct tick tick;

	memcpy(&tick, event->record.bytes, sizeof(tick));
	return tick.n == n && event->time == time_of(n) && event->cpu == 1 + n % (CPUS - 1) &&
	       !value_compare(&got, &wanted);
}

static void read_file(struct recording *recording)
{
	struct catalog *catalog = &recording->catalog;
	const struct subscription tick = { .event = catalog->ops->find_event(catalog, NULL, "tick",
									     &diag) };
	struct recorded_batch batch = { 0 };
	struct losses losses = { 0 };
	unsigned read = 0, right = 0;
	uint64_t first = 0;
	bool ok =
		tick.event && recording->format->start(recording, &tick, 1, &losses, &first, &diag);

	while (ok && !batch.is_end && recording->format->next_batch(recording, &batch, &diag))
		for (size_t i = 0; i < batch.count; i++)
			right += is_record(recording, &batch.events[i], read++);
	tap_is_int(right, RECORDS, "each record comes back, with its time, CPU and name");
	tap_ok(first == START && batch.time + 1 == time_of(RECORDS), "so does the run's span");
}

#define LINE(cpu, time, event)                                                                     \
	"     a task-name-1       [00" #cpu "] d..2.    1." time ": " event "\n"
#define EARLIER LINE(0, "000001", "begin: n=1") LINE(1, "000002", "begin: n=2")
#define START_LINE LINE(0, "000003", "begin: n=3")
#define BETWEEN LINE(1, "000003", "begin: n=4") LINE(0, "000004", "beginning: n=5")
#define LATER LINE(0, "000009", "begin: n=6")

static void test_marks(void)
{
	const struct event begin = { .name = "begin" }, end = { .name = "end" };
	struct capture_mark marks[] = { { &begin, 1000004100, 0 }, { &end, 1000007000, 1 } };
	struct buffer out = { 0 };

	capture_marks_insert(marks, text_of(EARLIER START_LINE BETWEEN LATER), &out);
	tap_is_str(buffer_text(&out),
		   EARLIER
		   "# histql: the pair starts with the next line\n" START_LINE BETWEEN
		   "# histql: the pair ends here, with an event that was not captured\n" LATER,
		   "a mark goes by its event, CPU and time");
	tap_is_int((int64_t)marks[0].time, 1000003000, "and takes its line's time");
	buffer_free(&out);
}

int main(void)
{
	struct recording *recording = NULL;

	memset(name, '=', sizeof(name));
	if (write_file())
		recording = recording_open(&(struct recording_request){ .path = PATH }, &diag);
	if (recording) {
		read_file(recording);
		recording_close(recording);
	}
	tap_is_str(diag.message, "", "nothing fails");
	(void)unlink(PATH);
	test_marks();
	return tap_done();
}
