/* runtime/views/reader.h - turns the tables of a materialized aggregate into rows. */
#ifndef RUNTIME_VIEWS_READER_H
#define RUNTIME_VIEWS_READER_H

#include "runtime/run.h"

struct view_reader;

/* Every call that returns false or NULL has filled `diag`. */

/*
 * `inlet` is that of one of the `aggregate_views`, which cannot be dropped until the reader is
 * closed. The arguments outlive it.
 */
struct view_reader *view_reader_open(const struct run_options *options, struct inlet *inlet,
				     struct diag *diag);
void view_reader_close(struct view_reader *reader);

/* From here on, each reading gives only what the view has counted, and lost, since the last. */
bool view_reader_start_intervals(struct view_reader *reader);

/* Pushes the view's rows in. The losses include those of the row views that it is made from. */
bool view_reader_read(struct view_reader *reader, bool is_last);

/* As of the last reading. */
uint64_t view_reader_events(const struct view_reader *reader);

/* Whether the difference of two readings is what the view's query gives for that time. */
bool view_has_intervals(const struct read_plan *plan);

#endif
