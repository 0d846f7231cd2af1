#include "runtime/lanes/file_lanes.h"

#include <stdlib.h>

#include "runtime/lanes/workers.h"
#include "source/files/recording.h"

enum {
	MOST_LANES = 8,
	BATCHES = 128,		  /* in one call, which takes some hundredths of a second */
	LEAST_MEMORY = 512 << 20, /* as `--memory` can stop only a reading in order */
};

struct lane {
	struct recording *part;
	struct executor *executor;
	struct source_cursor *cursor;
	struct run_options options;
	struct losses losses; /* go unread, like the notes: the whole recording tells them */
	struct diag diag;
	enum lanes_state state;
};

struct file_lanes {
	struct job job;
	struct workers *workers;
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

	return workers_possible(most < MOST_LANES ? most : MOST_LANES);
}

static bool open_lane(struct file_lanes *lanes, size_t index, const struct run_options *options)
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

static void read_lane(struct job *job, size_t worker, size_t task)
{
	struct lane *lane = &((struct file_lanes *)job)->items[task];

	(void)worker;
	for (unsigned i = 0; i < BATCHES && lane->state == LANES_READING; i++) {
		bool is_at_end;

		if (!file_source.next_batch(lane->cursor, NEVER, NEVER, &is_at_end) ||
		    executor_group_count(lane->executor) > LANE_GROUPS)
			lane->state = LANES_GIVEN_UP;
		else if (is_at_end)
			lane->state = LANES_DONE;
	}
}

struct file_lanes *file_lanes_open(struct executor *executor, const struct run_options *options)
{
	struct recording *whole = recording_of(options->catalog);
	size_t count = lane_count(whole);
	struct file_lanes *lanes =
		count > 1 && suits_lanes(executor, options) ? calloc(1, sizeof(*lanes)) : NULL;

	if (!lanes)
		return NULL;
	lanes->job.run = read_lane;
	lanes->workers = workers_new();
	lanes->executor = executor;
	lanes->whole = whole;
	lanes->count = count;
	for (size_t i = 0; i < count; i++) {
		if (!lanes->workers || !open_lane(lanes, i, options)) {
			file_lanes_close(lanes);
			return NULL;
		}
	}
	/* Fewer threads only take longer. */
	for (size_t i = 1; i < count; i++)
		(void)workers_add(lanes->workers);
	return lanes;
}

void file_lanes_close(struct file_lanes *lanes)
{
	if (!lanes)
		return;
	workers_free(lanes->workers);
	for (size_t i = 0; i < lanes->count; i++) {
		struct lane *lane = &lanes->items[i];

		if (lane->cursor)
			(void)file_source.close_cursor(lane->cursor);
		executor_free(lane->executor);
		if (lane->part)
			lanes->whole->format->close(lane->part);
	}
	free(lanes);
}

enum lanes_state file_lanes_read(struct file_lanes *lanes, double *progress)
{
	enum lanes_state state = LANES_DONE;

	workers_run(lanes->workers, &lanes->job, 0, lanes->count, lanes->count - 1);
	*progress = 0;
	for (struct lane *lane = lanes->items; lane < lanes->items + lanes->count; lane++) {
		if (state != LANES_GIVEN_UP && lane->state != LANES_DONE)
			state = lane->state;
		*progress += lane->cursor->progress / (double)lanes->count;
	}
	return state;
}

bool file_lanes_hand_over(struct file_lanes *lanes, struct source_cursor *cursor)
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
