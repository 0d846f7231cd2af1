#include "runtime/views/reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "executor/inlet.h"
#include "runtime/rows.h"
#include "runtime/views/view_watch.h"
#include "runtime/views/views.h"

struct view_reader {
	const struct scanned_view *view;
	struct inlet *inlet;
	struct losses *losses;
	struct diag *diag;
	struct control control;
	int lock;
	struct view_watch watch;
	struct tables *tables;	   /* the watch's */
	struct executor *executor; /* runs the view's own operators */
	enum table_reading reading;
	uint64_t earlier_events, earlier_unreadable; /* before the first interval */
};

static const struct scanned_view *view_of(const struct run_options *options,
					  const struct inlet *inlet)
{
	const struct scanned_view *view = options->aggregate_views.items;

	while (strcmp(view->name, inlet_node(inlet)->view) != 0)
		view++;
	return view;
}

struct view_reader *view_reader_open(const struct run_options *options, struct inlet *inlet,
				     struct diag *diag)
{
	const struct executor_options own = { .catalog = options->catalog,
					      .losses = options->losses };
	const struct scanned_view *view = view_of(options, inlet);
	const struct read_plan *plan = view->plan;
	struct view_reader *reader = calloc(1, sizeof(*reader));

	if (!reader) {
		diag_no_memory(diag);
		return NULL;
	}
	*reader = (struct view_reader){ .view = view,
					.inlet = inlet,
					.losses = options->losses,
					.diag = diag,
					.lock = -1,
					.reading = READING_ONLY };
	if (control_open(&reader->control, options->tracefs, diag) &&
	    view_lock(&reader->control, view->stored, LOCK_SH, &reader->lock, diag) &&
	    view_watch_open(&reader->watch, &reader->control, &plan->inputs, &plan->program,
			    options->losses, diag))
		reader->tables = view_watch_add_reader(&reader->watch, &plan->program);
	if (reader->tables)
		reader->executor = executor_new(plan->root, &own, diag);
	if (reader->executor)
		return reader;
	view_reader_close(reader);
	return NULL;
}

void view_reader_close(struct view_reader *reader)
{
	if (!reader)
		return;
	executor_free(reader->executor);
	view_watch_close(&reader->watch);
	file_close(&reader->lock);
	control_close(&reader->control);
	free(reader);
}

static bool read_rows(const struct view_reader *reader)
{
	return tables_read(reader->tables, reader->executor, reader->reading) &&
	       executor_flush(reader->executor, false);
}

bool view_reader_start_intervals(struct view_reader *reader)
{
	reader->reading = READING_INTERVAL;
	if (!view_watch_start(&reader->watch) || !read_rows(reader))
		return false;
	while (executor_next_row(reader->executor))
		;
	reader->earlier_events = tables_hits(reader->tables);
	reader->earlier_unreadable = tables_unreadable(reader->tables);
	return true;
}

/* Release 0.1.0 took a row view's latency for unsigned, so one below zero beats all others. */
static void check_signs(const struct view_reader *reader, const struct value *row)
{
	const struct view_columns *columns = &reader->view->plan->columns;

	for (size_t i = 0; reader->view->stored->format_1 && i < columns->count; i++)
		if (columns->items[i].type == TYPE_SIGNED && !columns->items[i].is_total &&
		    row[i].type == TYPE_UNSIGNED && row[i].bits > INT64_MAX)
			loss_suspect(reader->losses, LOSS_OLD_VIEW,
				     "a negative value passed for a large one in view ",
				     reader->view->stored->definition.name);
}

bool view_reader_read(struct view_reader *reader, bool is_last)
{
	bool ok = read_rows(reader) && view_watch_look(&reader->watch, is_last);

	for (const struct value *row; ok && (row = executor_next_row(reader->executor));) {
		check_signs(reader, row);
		ok = inlet_push(reader->inlet, 0, 0, row);
	}
	if (ok && is_last)
		rows_note_unreadable(tables_unreadable(reader->tables) - reader->earlier_unreadable,
				     reader->diag);
	return ok;
}

uint64_t view_reader_events(const struct view_reader *reader)
{
	return tables_hits(reader->tables) - reader->earlier_events;
}

bool view_has_intervals(const struct read_plan *plan)
{
	LIST_EACH(table, plan->program.tables)
		if (table->partial && table->maxima)
			return false;
	return true;
}
