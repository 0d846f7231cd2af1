/*
 * runtime/save/saved_columns.h - the columns that no event's own fields hold, such as a probe's or
 * a task's. --record keeps their values in each record's tail, as the live query had them.
 */
#ifndef RUNTIME_SAVE_SAVED_COLUMNS_H
#define RUNTIME_SAVE_SAVED_COLUMNS_H

#include "runtime/rows.h"
#include "source/files/trace_dat/own_run.h"

bool column_is_saved(const struct event *event, const struct scan_column *column);

/* The same for any query that reads this column. Its `task` is over `columns`. */
struct tail_key saved_column_key(const struct scan_column *column,
				 const struct scan_column *columns);

struct tail_column {
	size_t index; /* in its scan */
	struct tail_key key;
};

/* Gives a row reader those of its columns that are saved. A zeroed one has none. */
struct saved_reader {
	struct tail_column *columns;
	size_t count;
};

/*
 * For a file with answers, before row_reader_prepare(). Sets `*event`, which is the scan's, to the
 * file's own event of those records.
 */
bool saved_reader_init(struct saved_reader *saved, struct row_reader *reader,
		       struct catalog *catalog, const struct event **event);
void saved_reader_free(struct saved_reader *saved);

/* Before row_reader_push(). */
bool saved_reader_load(const struct saved_reader *saved, struct row_reader *reader,
		       const struct record *record);

#endif
