#include "output/html/rows.h"

#include <inttypes.h>

#include "output/html/markup.h"
#include "output/human/readable.h"
#include "output/number.h"

/* A browser takes seconds over more. */
enum {
	MOST_ROWS = 5000,
	MOST_BYTES = 4 << 20,
};

/* The innermost frame, which opens to show the others. */
static void put_stack(struct output *output, const struct column *column, struct buffer *out)
{
	struct text frames, first;

	readable_value(output, column, fresh_scratch(output));
	frames = buffer_contents(&output->scratch);
	first = take_line(&frames);
	html_wrap(out, frames.length ? "<td class=stack><details><summary>" : "<td class=stack>",
		  first, "");
	if (frames.length)
		html_wrap(out, "</summary>", frames, "</details>");
}

/* An amount is rounded for the reader, so it carries its exact value to be sorted by. */
static void put_cell(const struct call_tree *tree, struct output *output,
		     const struct column *column, struct buffer *out)
{
	if (is_null(output, column)) {
		buffer_puts(out, readable_is_amount(column) ? "<td class=\"n null\">NULL"
							    : "<td class=null>NULL");
		return;
	}
	if (column->type == HISTQL_STACK) {
		put_stack(output, column, out);
		return;
	}
	if (readable_is_amount(column)) {
		buffer_puts(out, "<td class=n data-v=");
		if (column->type == HISTQL_REAL)
			put_real(out, histql_value_real(output->statement, column->index));
		else
			put_integer(out, histql_value_unsigned(output->statement, column->index),
				    column->type == HISTQL_SIGNED);
		put_byte(out, '>');
	} else {
		buffer_puts(out, column == tree->function ? "<td class=call>" : "<td>");
	}
	call_tree_value(tree, output, column, fresh_scratch(output));
	html_text(out, buffer_contents(&output->scratch));
}

void rows_add(struct rows *rows, struct output *output)
{
	struct buffer *out = &rows->markup;

	rows->count++;
	if (rows->shown == MOST_ROWS || out->length >= MOST_BYTES)
		return;
	rows->shown++;
	buffer_puts(out, "<tr>");
	if (has_intervals(output)) {
		uint64_t end = histql_measure(output->statement, HISTQL_INTERVAL_END);

		buffer_printf(out, "<td class=n data-v=%" PRIu64 ">", end);
		readable_time(out, end);
	}
	LIST_EACH(column, output->columns)
		if (column->type != HISTQL_HISTOGRAM)
			put_cell(&rows->tree, output, column, out);
	put_byte(out, '\n');
}

static void put_heading(const struct column *column, struct buffer *out)
{
	bool is_duration = column->kind == HISTQL_KIND_DURATION;

	buffer_puts(out, readable_is_amount(column) ? "<th class=n" : "<th");
	if (is_duration || column->kind == HISTQL_KIND_TIME)
		buffer_puts(out, " data-unit=ns");
	/* Bars are for sizes. Any other number may be an id. */
	if (readable_is_amount(column) &&
	    (is_duration || column->kind == HISTQL_KIND_BYTES || column->flags & HISTQL_ONLY_GROWS))
		buffer_puts(out, " data-bars");
	html_wrap(out, ">", text_of(column->name), "");
}

void rows_write(const struct rows *rows, struct output *output, struct buffer *out)
{
	buffer_puts(out, "<div class=scroll><table class=rows>\n<thead><tr>");
	if (has_intervals(output))
		buffer_puts(out, "<th class=n data-unit=ns>" INTERVAL_COLUMN);
	LIST_EACH(column, output->columns)
		if (column->type != HISTQL_HISTOGRAM)
			put_heading(column, out);
	buffer_puts(out, "\n<tbody>\n");
	html_include(out, &rows->markup);
	buffer_puts(out, "</table></div>\n");
	if (rows->shown < rows->count)
		buffer_printf(output_omit(output),
			      "the table has only the first %" PRIu64 " of %" PRIu64
			      " rows, which -F csv gives in full",
			      rows->shown, rows->count);
}
