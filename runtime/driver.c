#include "runtime/driver.h"

#include <inttypes.h>

#include "runtime/clock.h"

/*
 * A live run stops a moment after its deadline. That moment joins the last interval, except in a
 * stream, whose rows are labelled before anyone knows where the run will end.
 */
static void set_boundary(struct driver *driver, uint64_t from)
{
	driver->boundary = time_after(from, driver->run->interval);
	if (driver->boundary >= driver->deadline && !driver->options.is_stream)
		driver->boundary = NEVER;
}

bool driver_open(struct driver *driver, const struct event_source *source,
		 const struct program *program, struct run_options *options, struct diag *diag)
{
	options->memory = &driver->memory;
	*driver = (struct driver){ .source = source,
				   .run = options,
				   .diag = diag,
				   .cursor = source->open_cursor(program, options, diag) };
	return driver->cursor;
}

bool driver_start(struct driver *driver, struct executor *executor,
		  const struct driver_options *options)
{
	if (!memory_bound_open(&driver->memory, options->memory, driver->diag) ||
	    !driver->source->start(driver->cursor, executor))
		return false;
	driver->executor = executor;
	driver->options = *options;
	driver->started = driver->cursor->started;
	driver->deadline = time_after(driver->cursor->started, driver->run->duration);
	set_boundary(driver, driver->cursor->started);
	return true;
}

void driver_next_interval(struct driver *driver)
{
	set_boundary(driver, driver->boundary);
}

static bool read_aggregates(const struct driver *driver)
{
	return !driver->source->read_aggregates || driver->source->read_aggregates(driver->cursor);
}

static bool next_batch(const struct driver *driver, bool *reached)
{
	struct source_cursor *cursor = driver->cursor;

	return driver->source->next_batch(cursor, time_earlier(driver->boundary, cursor->end),
					  driver->deadline, reached);
}

/* Totals are read when they are due, though the rows beside them may take a while to come. */
static bool read_if_due(struct driver *driver, bool *reached)
{
	const struct source_cursor *cursor = driver->cursor;
	uint64_t interval = driver->run->interval, time;

	if (!cursor->has_aggregates || driver->has_read || driver->boundary >= cursor->end)
		return true;
	time = driver->source->time(cursor);
	if (time < driver->boundary)
		return true;
	/* They cannot be split by time, so the intervals that were missed become one. */
	driver->boundary += (time - driver->boundary) / interval * interval;
	driver->has_read = true;
	return read_aggregates(driver) && next_batch(driver, reached);
}

static bool end_interval(struct driver *driver)
{
	bool has_read = driver->has_read;

	driver->has_read = false;
	driver->interval_end = driver->boundary;
	return executor_reach(driver->executor, driver->boundary) &&
	       (has_read || read_aggregates(driver)) && executor_flush(driver->executor, false);
}

static void report_cut_off(struct driver *driver)
{
	struct losses *losses = driver->run->losses;
	uint64_t end = driver->cursor->end, span = end - driver->cursor->started;
	bool is_complete = true;

	for (size_t cause = 0; cause < LOSS_CAUSES; cause++)
		is_complete &= !losses->events[cause];
	losses->events[LOSS_MEMORY_BOUND] = 1;
	driver->cut_off = end;
	notes_add(losses->warnings,
		  "stopped to stay within %.1f MiB of memory: the result %s ts %" PRIu64
		  ".%09" PRIu64 "s, %.3f s after the start",
		  (double)driver->memory.bytes / (1 << 20),
		  is_complete ? "is complete up to" : "ends at", end / SECOND, end % SECOND,
		  (double)span / SECOND);
}

static bool end_run(struct driver *driver)
{
	if (!driver->options.is_stream)
		driver->interval_end = driver->cursor->end;
	if (!read_aggregates(driver) || !executor_flush(driver->executor, true) ||
	    !driver->source->finish(driver->cursor))
		return false;
	if (driver->is_out_of_memory && !executor_is_satisfied(driver->executor))
		report_cut_off(driver);
	return true;
}

/* Only events make the executor grow, so a step without any costs no system call. */
static bool runs_out_of_memory(struct driver *driver)
{
	bool had_events = driver->events_at_check != driver->cursor->events;

	driver->events_at_check = driver->cursor->events;
	return driver->cursor->is_out_of_memory ||
	       (had_events && memory_bound_is_reached(&driver->memory));
}

static bool stop_if_due(struct driver *driver, bool is_satisfied)
{
	enum stop_cause cause = STOP_DUE;

	if (!is_satisfied) {
		if (!driver->is_out_of_memory && runs_out_of_memory(driver))
			cause = STOP_OUT_OF_MEMORY;
		else if (*driver->options.stop_requested)
			cause = STOP_INTERRUPTED;
		else if (driver->source->time(driver->cursor) < driver->deadline)
			return true;
	}
	driver->is_out_of_memory |= cause == STOP_OUT_OF_MEMORY;
	if (driver->cursor->has_aggregates)
		driver->boundary = NEVER;
	return driver->source->stop(driver->cursor, cause);
}

static enum driver_step advance(struct driver *driver)
{
	struct source_cursor *cursor = driver->cursor;
	bool is_satisfied = executor_is_satisfied(driver->executor), reached = false;

	driver->interval_end = time_earlier(driver->boundary, driver->deadline);
	if (!stop_if_due(driver, is_satisfied))
		return DRIVER_FAILED;
	if (!is_satisfied) {
		if (!next_batch(driver, &reached) || !read_if_due(driver, &reached))
			return DRIVER_FAILED;
		if (!reached || executor_is_satisfied(driver->executor))
			return DRIVER_MORE;
		if (driver->boundary < cursor->end)
			return end_interval(driver) ? DRIVER_INTERVAL_END : DRIVER_FAILED;
	}
	return end_run(driver) ? DRIVER_END : DRIVER_FAILED;
}

enum driver_step driver_step(struct driver *driver)
{
	enum driver_step step = advance(driver);

	driver->events = driver->cursor->events;
	driver->progress = driver->cursor->progress;
	return step;
}

uint64_t driver_elapsed(const struct driver *driver)
{
	const struct source_cursor *cursor = driver->cursor;
	uint64_t time;

	if (!cursor || !driver->executor)
		return driver->elapsed;
	time = time_earlier(driver->source->time(cursor), cursor->end);
	return time > cursor->started ? time - cursor->started : 0;
}

bool driver_close(struct driver *driver)
{
	struct source_cursor *cursor = driver->cursor;

	driver->elapsed = driver_elapsed(driver);
	driver->cursor = NULL;
	memory_bound_close(&driver->memory);
	return !cursor || driver->source->close_cursor(cursor);
}
