/* Pages made by hand go through the rings, the merge and an executor, with no kernel. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/escape.h"
#include "runtime/ring/merge.h"
#include "runtime/ring/page.h"
#include "runtime/tasks/tasks.h"
#include "tests/tap.h"

enum {
	PAGE = 4096,
	CPUS = 3,
	IN_INTERRUPT = 0x08,
	OWN = 77 /* a record with this number comes from the task with this id, the reader */
};

/* Each record is its head and one number. */
enum record_kind {
	PLAIN = 1,
	CARRIER, /* the number is its time */
	PROBED,
	PROBE,
	STRANGER,
	KINDS,
};

static const struct field number = { .name = "n", .offset = 8, .size = 8, .value_size = 8 };
static const struct event event = { .name = "test" };

struct rig {
	struct diag diag;
	struct losses losses;
	struct scan_column columns[3];
	struct node scan;
	struct executor *executor;
	struct ring_subscriber subscribers[PROBE];
	struct event_type event_types[PROBE];
	struct record_role table[KINDS];
	struct dispatcher dispatcher;
	struct own_threads own;
	struct ring_pool pool;
	struct ring rings[CPUS], *entrants[CPUS];
	struct contender nodes[4 * CPUS + 2];
	int writers[CPUS];
	struct merge merge;
	uint32_t page[PAGE / 4];
	size_t words;
	struct buffer rows;
};

static void add_event_type(struct rig *rig, enum record_kind kind)
{
	struct ring_subscriber *subscriber = &rig->subscribers[kind];

	row_reader_init(&subscriber->reader, executor_inlet(rig->executor, 0), &rig->diag);
	rig->event_types[kind] = (struct event_type){ .event = &event,
						      .index = kind,
						      .subscribers = subscriber,
						      .time_offset = kind == CARRIER ? 8 : 0,
						      .hides_own = true,
						      .parts = 1U << PART_EVENT };
	rig->table[kind] =
		(struct record_role){ &rig->event_types[kind], PART_EVENT, true,
				      .is_whole = kind == PLAIN,
				      .reader = kind == PLAIN ? &subscriber->reader : NULL };
	if (kind == PROBED) {
		row_reader_relocate(&subscriber->reader, 2, &number, true);
		subscriber->probe_part = PART_PROBES;
		rig->event_types[kind].parts |= 1U << PART_PROBES;
		rig->table[PROBE] = (struct record_role){ &rig->event_types[kind], PART_PROBES,
							  .is_known = true };
	}
	row_reader_prepare(&subscriber->reader);
}

static void set_up(struct rig *rig)
{
	*rig = (struct rig){
		.columns = { { .reading = READ_TIME, .type = TYPE_UNSIGNED },
			     { .reading = READ_CPU, .type = TYPE_UNSIGNED },
			     { .reading = READ_FIELD, .field = &number, .type = TYPE_UNSIGNED } },
		.scan = { .kind = NODE_SCAN,
			  .width = 3,
			  .scan = { .event = &event, .columns = { rig->columns, 3, 3 } } },
		.dispatcher = { .instances[INSTANCE_MAIN] = { rig->table, .count = KINDS },
				.own = &rig->own,
				.event_type_count = PROBE,
				.long_size = 8,
				.losses = &rig->losses,
				.diag = &rig->diag },
		.pool = { PTHREAD_MUTEX_INITIALIZER, .page_size = PAGE, .most_pages = 10 },
		.merge = { &rig->dispatcher,
			   rig->rings,
			   CPUS,
			   rig->entrants,
			   { .nodes = rig->nodes } },
	};
	own_threads_add(&rig->own, OWN, 0);
	rig->executor = executor_new(&rig->scan, &(struct executor_options){ 0 }, &rig->diag);
	for (enum record_kind kind = PLAIN; kind < PROBE; kind++)
		add_event_type(rig, kind);
	for (unsigned cpu = 0; cpu < CPUS; cpu++) {
		int ends[2];

		if (pipe2(ends, O_NONBLOCK))
			abort();
		rig->rings[cpu] = (struct ring){ .fd = ends[0],
						 .cpu = cpu,
						 .instance_id = INSTANCE_MAIN,
						 .dispatcher = &rig->dispatcher,
						 .pool = &rig->pool };
		rig->writers[cpu] = ends[1];
	}
}

static void tear_down(struct rig *rig)
{
	for (unsigned cpu = 0; cpu < CPUS; cpu++) {
		ring_free(&rig->rings[cpu]);
		close(rig->writers[cpu]);
	}
	for (enum record_kind kind = PLAIN; kind < PROBE; kind++)
		row_reader_free(&rig->subscribers[kind].reader);
	ring_pool_free(&rig->pool);
	executor_free(rig->executor);
	buffer_free(&rig->rows);
}

static void put_word(struct rig *rig, uint32_t word)
{
	rig->page[4 + rig->words++] = word;
}

static void put_head(struct rig *rig, unsigned kind, uint32_t delta)
{
	put_word(rig, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? delta << 5 | kind
								: kind << 27 | delta);
}

static void put_body(struct rig *rig, enum record_kind kind, uint8_t flags, uint64_t value)
{
	struct {
		uint16_t type;
		uint8_t flags, preemption;
		uint32_t pid;
		uint64_t value;
	} body = { kind, flags, 0, value == OWN ? OWN : 1, value };

	memcpy(&rig->page[4 + rig->words], &body, sizeof(body));
	rig->words += 4;
}

static void put(struct rig *rig, uint32_t delta, enum record_kind kind, uint8_t flags,
		uint64_t value)
{
	put_head(rig, 4, delta);
	put_body(rig, kind, flags, value);
}

/* Returns what the ring makes of the page. */
static int send_page(struct rig *rig, unsigned cpu, uint64_t time, uint64_t flags)
{
	uint64_t head[2] = { time, 4 * rig->words | flags };
	struct ring *ring = &rig->rings[cpu];

	memcpy(rig->page, head, sizeof(head));
	rig->words = 0;
	if (write(rig->writers[cpu], rig->page, PAGE) != PAGE)
		abort();
	ring_begin_draining(ring, 10);
	ring_drain(ring, UINT64_MAX, SIZE_MAX);
	return ring->error;
}

/* The rows before `limit`, as TIME/CPU=NUMBER. */
static const char *rows(struct rig *rig, uint64_t limit)
{
	const struct value *row;

	rig->rows.length = 0;
	while (merge_next_time(&rig->merge) < limit)
		merge_deliver(&rig->merge, limit, 2);
	while ((row = executor_next_row(rig->executor))) {
		buffer_printf(&rig->rows, "%" PRIu64 "/%" PRIu64 "=", row[0].bits, row[1].bits);
		if (row[2].type == TYPE_NULL)
			buffer_puts(&rig->rows, "NULL ");
		else
			buffer_printf(&rig->rows, "%" PRIu64 " ", row[2].bits);
	}
	return buffer_text(&rig->rows);
}

static void test_page(struct rig *rig)
{
	put(rig, 1, PLAIN, 0, 1);
	put(rig, 1, STRANGER, 0, 9);
	put_head(rig, ITEM_PADDING, 10);
	put_word(rig, 4);
	put_head(rig, ITEM_LONG_RECORD, 3);
	put_word(rig, 20);
	put_body(rig, PLAIN, 0, 2);
	put_head(rig, ITEM_TIME_EXTEND, 5);
	put_word(rig, 1);
	put(rig, 0, PLAIN, 0, 3);
	put_head(rig, ITEM_TIME_STAMP, 7);
	put_word(rig, 2);
	put(rig, 0, PLAIN, 0, 4);
	send_page(rig, 0, 100, 0);
	tap_is_str(rows(rig, UINT64_MAX), "101/0=1 115/0=2 134217848/0=3 268435463/0=4 ",
		   "every kind of item in a page moves the time as it should");
	put(rig, 1, PLAIN, 0, 1);
	rig->words--;
	tap_is_int(send_page(rig, 0, 0, 0), EBADMSG,
		   "a record that runs past its page is an error");
}

static void test_order(struct rig *rig)
{
	for (unsigned cpu = CPUS; cpu--;) {
		put(rig, 0, PLAIN, 0, 1);
		put(rig, 30 - 10 * cpu, PLAIN, 0, 2);
		send_page(rig, cpu, 100, 0);
	}
	tap_is_str(rows(rig, 120), "100/0=1 100/1=1 100/2=1 110/2=2 ",
		   "CPUs merge by time, then by number, and only up to the limit");
	put(rig, 0, CARRIER, IN_INTERRUPT, 128);
	send_page(rig, 2, 500, 0);
	put(rig, 0, CARRIER, 0, 125);
	put(rig, 0, CARRIER, 0, 105);
	send_page(rig, 2, 600, 0);
	tap_is_str(rows(rig, UINT64_MAX), "120/1=2 125/2=125 128/2=128 130/0=2 ",
		   "carried times are put in order, across pages too");
	tap_is_int((int64_t)rig->losses.events[LOSS_LATE_EVENT], 1,
		   "an event that is too late is lost");
	tap_is_int((int64_t)rig->pool.pages_in_use, 0, "used pages are given back");
}

/* Only a page with many records takes the loop for whole events. */
static void test_full_page(struct rig *rig)
{
	struct buffer wanted = { 0 };

	for (unsigned time = 1; time <= 150; time++) {
		bool is_own = time % 40 == 0, is_stranger = time % 33 == 0;
		unsigned value = is_own ? OWN : 1000 + time;

		put(rig, 1, is_stranger ? STRANGER : PLAIN, time == 80 ? IN_INTERRUPT : 0, value);
		if (time == 80 || !(is_own || is_stranger))
			buffer_printf(&wanted, "%u/0=%u ", time, value);
	}
	send_page(rig, 0, 0, 0);
	tap_is_str(rows(rig, UINT64_MAX), buffer_text(&wanted),
		   "the reader's own calls are left out, but not an interrupt's while it runs");
	tap_is_int((int64_t)rig->rings[0].records, 150, "and all the records are counted");
	buffer_free(&wanted);
}

/* Streams of every count up to a few powers of two, whose times often tie. */
static void test_tournament(struct rig *rig)
{
	enum {
		MOST = 35,
		LAST = 40
	};
	struct contender nodes[4 * MOST + 2];
	struct tournament order = { .nodes = nodes };
	unsigned wrong = 0;

	(void)rig;
	for (size_t count = 0; count <= MOST; count++) {
		uint64_t times[MOST];

		tournament_clear(&order, count);
		for (size_t i = 0; i < count; i++)
			tournament_enter(&order, i, times[i] = i * 7 % 5);
		for (size_t left = count; left;) {
			uint64_t second = TOURNAMENT_OUT;
			size_t first = 0;

			for (size_t i = 0; i < count; i++)
				first = times[i] < times[first] ? i : first;
			for (size_t i = 0; i < count; i++)
				second = i != first && times[i] < second ? times[i] : second;
			wrong += tournament_is_over(&order) || tournament_winner(&order) != first ||
				 tournament_runner_up(&order) != second;
			times[first] =
				times[first] < LAST ? times[first] + 1 + first % 3 : TOURNAMENT_OUT;
			left -= times[first] == TOURNAMENT_OUT;
			tournament_enter(&order, first, times[first]);
		}
		wrong += !tournament_is_over(&order);
	}
	tap_is_int(wrong, 0, "a tournament finds the two earliest streams, the lower on a tie");
}

static void test_event_probes(struct rig *rig)
{
	put(rig, 1, PROBED, 0, 0);
	put(rig, 1, PROBE, IN_INTERRUPT, 20);
	put(rig, 1, PROBED, IN_INTERRUPT, 0);
	send_page(rig, 0, 0, 0);
	put(rig, 1, PROBE, 0, 10);
	send_page(rig, 0, 3, 0);
	tap_is_str(rows(rig, UINT64_MAX), "1/0=10 3/0=20 ",
		   "a probe's record finds its event, before or after it and past an interrupt");
	put(rig, 1, PROBED, 0, 0);
	send_page(rig, 0, 10, 0);
	put(rig, 1, PROBE, 0, 30);
	send_page(rig, 0, 20, PAGE_MISSED_EVENTS);
	tap_is_str(rows(rig, UINT64_MAX), "11/0=NULL ", "but not across lost events");
	tap_is_int((int64_t)rig->subscribers[PROBED].reader.unreadable, 1,
		   "and that NULL is counted");
}

static bool is_named(struct scope *tasks, uint64_t pid, unsigned cpu, const char *wanted)
{
	struct value name = tasks_name(tasks, pid, cpu), text = value_text(wanted, strlen(wanted));

	return name.type == TYPE_TEXT && !value_compare(&name, &text);
}

/* The first two kinds of change are a task's birth and its freeing. */
static void change(struct scope *tasks, size_t kind, uint32_t pid, const char *name)
{
	static const struct field id = { .offset = 8, .size = 4, .value_size = 4 };
	static const struct field flags = { .offset = 12, .size = 4, .value_size = 4 };
	static const struct field comm = { .layout = LAYOUT_CHARS, .offset = 16, .size = 16 };
	const struct task_change how = { &change_kinds[kind], .fields = { &id, &comm, &flags } };
	unsigned char bytes[32] = { 0 };

	memcpy(bytes + id.offset, &pid, sizeof(pid));
	memcpy(bytes + comm.offset, name, strlen(name) + 1);
	(void)change_apply(tasks, &how, &(struct record){ .bytes = bytes, .size = sizeof(bytes) },
			   1, &(struct diag){ 0 });
}

static void test_tasks(struct rig *rig)
{
	struct scope *tasks = tasks_new(0, NULL, &(struct diag){ 0 });

	(void)rig;
	tap_ok(is_named(tasks, 0, 0, "swapper/0") && is_named(tasks, 0, 12, "swapper/12"),
	       "each CPU's idle task has its name");
	change(tasks, 0, 7, "old");
	change(tasks, 0, 7, "new");
	change(tasks, 1, 7, "");
	tap_ok(is_named(tasks, 7, 0, "new"), "an id that is used again outlives its first task");
	change(tasks, 1, 7, "");
	tap_ok(tasks_name(tasks, 7, 0).type == TYPE_NULL, "a freed task is forgotten");
	tasks_free(tasks);
}

int main(void)
{
	static void (*const tests[])(struct rig *) = { test_page,	  test_order,
						       test_full_page,	  test_tournament,
						       test_event_probes, test_tasks };
	static struct rig rig;

	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		set_up(&rig);
		tests[i](&rig);
		tear_down(&rig);
	}
	return tap_done();
}
