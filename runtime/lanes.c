#include "runtime/lanes.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "source/files/recording.h"

enum {
	MOST_LANES = 8,
	BATCHES = 128, /* in one call, which takes some hundredths of a second */
	/* Each lane may hold every group, and `--memory` can stop only a reading in order. */
	MOST_GROUPS = 4096,
	LEAST_MEMORY = 512 << 20,
};

struct lane {
	struct recording *part;
	struct executor *executor;
	struct source_cursor *cursor;
	struct run_options options;
	struct losses losses; /* go unread, like the notes: the whole recording tells them */
	struct diag diag;
	enum lanes_state state;
	pthread_t thread;
	bool has_thread;
};

struct lanes {
	struct executor *executor;
	struct recording *whole;
	size_t count;
	struct lane items[MOST_LANES];
};

/* The other readings load tables that the parts share, or follow one record to the next. */
static bool is_in_record(const struct scan_column *column)
{
	enum reading reading = column->reading;

	return reading == READ_FIELD || reading == READ_STORED || reading == READ_ELEMENT ||
	       reading == READ_ARRAY || reading == READ_TIME || reading == READ_CPU ||
	       reading == READ_COMM;
}

static bool suits_lanes(struct executor *executor, const struct run_options *options)
{
	if (options->duration || options->interval || options->catalog->answers ||
	    options->memory->bytes < LEAST_MEMORY || !executor_takes_any_order(executor))
		return false;
	for (size_t i = 0; i < executor_inlet_count(executor); i++)
		LIST_EACH(column, inlet_node(executor_inlet(executor, i))->scan.columns)
			if (!is_in_record(column))
				return false;
	return true;
}

static size_t lane_count(const struct recording *whole)
{
	size_t most = whole->format->count_parts ? whole->format->count_parts(whole) : 1;
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return 1;
	most = most < MOST_LANES ? most : MOST_LANES;
	return most < (size_t)CPU_COUNT(&allowed) ? most : (size_t)CPU_COUNT(&allowed);
}

static bool open_lane(struct lanes *lanes, size_t index, const struct run_options *options)
{
	struct lane *lane = &lanes->items[index];

	lane->part = lanes->whole->format->open_part(lanes->whole, index, lanes->count);
	lane->executor = executor_twin(lanes->executor, &lane->diag);
	if (!lane->part || !lane->executor)
		return false;
	lane->options = *options;
	lane->options.catalog = &lane->part->catalog;
	lane->options.losses = &lane->losses;
	lane->cursor = file_source.open_cursor(NULL, &lane->options, &lane->diag);
	return lane->cursor && file_source.start(lane->cursor, lane->executor);
}

struct lanes *lanes_open(struct executor *executor, const struct run_options *options)
{
	struct recording *whole = recording_of(options->catalog);
	size_t count = lane_count(whole);
	struct lanes *lanes =
		count > 1 && suits_lanes(executor, options) ? calloc(1, sizeof(*lanes)) : NULL;

	if (!lanes)
		return NULL;
	lanes->executor = executor;
	lanes->whole = whole;
	lanes->count = count;
	for (size_t i = 0; i < count; i++) {
		if (!open_lane(lanes, i, options)) {
			lanes_close(lanes);
			return NULL;
		}
	}
	return lanes;
}

void lanes_close(struct lanes *lanes)
{
	for (size_t i = 0; lanes && i < lanes->count; i++) {
		struct lane *lane = &lanes->items[i];

		if (lane->cursor)
			(void)file_source.close_cursor(lane->cursor);
		executor_free(lane->executor);
		if (lane->part)
			lanes->whole->format->close(lane->part);
	}
	free(lanes);
}

static void *read_lane(void *argument)
{
	struct lane *lane = argument;

	for (unsigned i = 0; i < BATCHES && lane->state == LANES_READING; i++) {
		bool is_at_end;

		if (!file_source.next_batch(lane->cursor, NEVER, NEVER, &is_at_end) ||
		    executor_group_count(lane->executor) > MOST_GROUPS)
			lane->state = LANES_GIVEN_UP;
		else if (is_at_end)
			lane->state = LANES_DONE;
	}
	return NULL;
}

/* The first lane is the caller's. Signals stay with it too. */
static void start_threads(struct lanes *lanes)
{
	sigset_t all, before;

	(void)sigfillset(&all);
	(void)pthread_sigmask(SIG_SETMASK, &all, &before);
	for (struct lane *lane = lanes->items + 1; lane < lanes->items + lanes->count; lane++)
		lane->has_thread = lane->state == LANES_READING &&
				   !pthread_create(&lane->thread, NULL, read_lane, lane);
	(void)pthread_sigmask(SIG_SETMASK, &before, NULL);
}

enum lanes_state lanes_read(struct lanes *lanes, double *progress)
{
	enum lanes_state state = LANES_DONE;

	start_threads(lanes);
	*progress = 0;
	for (struct lane *lane = lanes->items; lane < lanes->items + lanes->count; lane++) {
		if (lane->has_thread)
			(void)pthread_join(lane->thread, NULL);
		else
			(void)read_lane(lane);
		if (state != LANES_GIVEN_UP && lane->state != LANES_DONE)
			state = lane->state;
		*progress += lane->cursor->progress / (double)lanes->count;
	}
	return state;
}

bool lanes_hand_over(struct lanes *lanes, struct source_cursor *cursor)
{
	for (struct lane *lane = lanes->items; lane < lanes->items + lanes->count; lane++) {
		if (!executor_absorb(lanes->executor, lane->executor))
			return false;
		(void)file_source.finish(lane->cursor);
		lanes->whole->format->take_part(lanes->whole, lane->part);
		cursor->events += lane->cursor->events;
		cursor->unreadable += lane->cursor->unreadable;
	}
	return true;
}
