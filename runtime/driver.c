#include "runtime/driver.h"

/*
 * A live run stops a moment after its deadline. That moment joins the last interval, except in a
 * stream, whose rows are labelled before anyone knows where the run will end.
 */
static void set_boundary(struct driver *driver, uint64_t from)
{
	driver->boundary = time_after(from, driver->options.interval);
	if (driver->boundary >= driver->deadline && !driver->options.is_stream)
		driver->boundary = NEVER;
}

bool driver_open(struct driver *driver, const struct event_source *source,
		 const struct program *program, const struct run_options *options,
		 struct diag *diag)
{
	*driver = (struct driver){ .source = source,
				   .cursor = source->open_cursor(program, options, diag) };
	return driver->cursor;
}

bool driver_start(struct driver *driver, struct executor *executor,
		  const struct driver_options *options)
{
	if (!driver->source->start(driver->cursor, executor))
		return false;
	driver->executor = executor;
	driver->options = *options;
	driver->deadline = time_after(driver->cursor->started, options->duration);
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

static bool end_interval(struct driver *driver)
{
	uint64_t interval = driver->options.interval, time = driver->source->time(driver->cursor);

	/* Totals cannot be split by time, so the intervals that were missed become one. */
	if (driver->cursor->has_aggregates && time > driver->boundary)
		driver->boundary += (time - driver->boundary) / interval * interval;
	driver->interval_end = driver->boundary;
	return read_aggregates(driver) && executor_flush(driver->executor, false);
}

static bool end_run(struct driver *driver)
{
	if (!driver->options.is_stream)
		driver->interval_end = driver->cursor->end;
	return read_aggregates(driver) && executor_flush(driver->executor, true) &&
	       driver->source->finish(driver->cursor);
}

static bool stop_if_due(struct driver *driver, bool is_satisfied)
{
	bool is_interrupted = !is_satisfied && *driver->options.stop_requested;

	if (!is_satisfied && !is_interrupted &&
	    driver->source->time(driver->cursor) < driver->deadline)
		return true;
	if (driver->cursor->has_aggregates)
		driver->boundary = NEVER;
	return driver->source->stop(driver->cursor, is_interrupted);
}

static enum driver_step advance(struct driver *driver)
{
	struct source_cursor *cursor = driver->cursor;
	bool is_satisfied = executor_is_satisfied(driver->executor), reached = false;

	driver->interval_end = time_earlier(driver->boundary, driver->deadline);
	if (!stop_if_due(driver, is_satisfied))
		return DRIVER_FAILED;
	if (!is_satisfied) {
		if (!driver->source->next_batch(cursor, time_earlier(driver->boundary, cursor->end),
						driver->deadline, &reached))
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
	return !cursor || driver->source->close_cursor(cursor);
}
