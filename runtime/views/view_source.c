/*
 * runtime/views/view_source.c - the event source for intervals of materialized aggregates. It
 * installs nothing, and its clock is the trace clock.
 */
#include <poll.h>
#include <stdlib.h>

#include "runtime/clock.h"
#include "runtime/event_source.h"
#include "runtime/views/reader.h"

enum {
	LONGEST_WAIT_MS = 100
};

struct view_cursor {
	struct source_cursor cursor;
	const struct run_options *options;
	struct diag *diag;
	struct trace_clock clock;
	struct view_reader **readers;
	size_t count;
};

static struct view_cursor *views_of(struct source_cursor *cursor)
{
	return (struct view_cursor *)cursor;
}

static struct source_cursor *open_cursor(const struct program *program,
					 const struct run_options *options, struct diag *diag)
{
	struct view_cursor *views = calloc(1, sizeof(*views));

	(void)program;
	if (!views) {
		diag_no_memory(diag);
		return NULL;
	}
	*views = (struct view_cursor){ .cursor = { .end = NEVER, .has_aggregates = true },
				       .options = options,
				       .diag = diag };
	return &views->cursor;
}

static bool add_reader(struct view_cursor *views, struct inlet *inlet)
{
	struct view_reader *reader = view_reader_open(views->options, inlet, views->diag);

	views->readers[views->count++] = reader;
	return reader && (views->options->running_totals || view_reader_start_intervals(reader));
}

static bool start(struct source_cursor *cursor, struct executor *executor)
{
	struct view_cursor *views = views_of(cursor);

	if (!trace_clock_find(&views->clock, views->diag))
		return false;
	views->readers = calloc(executor_inlet_count(executor), sizeof(struct view_reader *));
	if (!views->readers)
		return diag_no_memory(views->diag);
	for (size_t i = 0; i < executor_inlet_count(executor); i++) {
		struct inlet *inlet = executor_inlet(executor, i);

		if (inlet_node(inlet)->kind == NODE_STORED && !add_reader(views, inlet))
			return false;
	}
	cursor->started = trace_clock_now(views->clock);
	return true;
}

static bool next_batch(struct source_cursor *cursor, uint64_t until, uint64_t deadline,
		       bool *reached)
{
	const struct view_cursor *views = views_of(cursor);
	struct pollfd wake = { .fd = views->options->wake_fd, .events = POLLIN };

	if (cursor->end == NEVER)
		(void)poll(&wake, 1,
			   trace_clock_timeout(views->clock, time_earlier(until, deadline),
					       LONGEST_WAIT_MS));
	*reached = cursor->end != NEVER || trace_clock_now(views->clock) >= until;
	return true;
}

static bool read_aggregates(struct source_cursor *cursor)
{
	struct view_cursor *views = views_of(cursor);

	cursor->events = 0;
	for (size_t i = 0; i < views->count; i++) {
		if (!view_reader_read(views->readers[i], cursor->end != NEVER))
			return false;
		cursor->events += view_reader_events(views->readers[i]);
	}
	return true;
}

static uint64_t present(const struct source_cursor *cursor)
{
	return trace_clock_now(((const struct view_cursor *)cursor)->clock);
}

static bool stop(struct source_cursor *cursor, enum stop_cause cause)
{
	(void)cause;
	cursor->end = time_earlier(cursor->end, present(cursor));
	return true;
}

/* The last reading has counted the losses. */
static bool finish(struct source_cursor *cursor)
{
	(void)cursor;
	return true;
}

static bool close_cursor(struct source_cursor *cursor)
{
	struct view_cursor *views = views_of(cursor);

	for (size_t i = 0; i < views->count; i++)
		view_reader_close(views->readers[i]);
	free(views->readers);
	free(views);
	return true;
}

const struct event_source view_source = {
	.open_cursor = open_cursor,
	.start = start,
	.next_batch = next_batch,
	.read_aggregates = read_aggregates,
	.time = present,
	.stop = stop,
	.finish = finish,
	.close_cursor = close_cursor,
};
