/* The format for people: aligned columns, or charts where there is a histogram. */
#include <string.h>

#include "output/human/call_tree.h"
#include "output/human/chart.h"
#include "output/human/grid.h"
#include "output/human/readable.h"

enum {
	STREAM_BATCH_BYTES = 16 * 1024,
	TREE_WIDTH = 48,
};

struct table {
	struct screen screen;
	struct grid grid;
	struct call_tree tree;
	bool has_charts;
	bool in_result, heading_waits;
	size_t results, charts;
};

static bool is_stream(const struct output *output)
{
	return output->flags & HISTQL_IS_STREAM;
}

/* A stream's columns stay as they are first drawn, so they start wide enough for most values. */
static size_t usual_width(enum histql_kind kind)
{
	switch (kind) {
	case HISTQL_KIND_NUMBER:
	case HISTQL_KIND_BYTES:
	case HISTQL_KIND_DURATION:
	case HISTQL_KIND_DEVICE:
		return strlen("4194304");
	case HISTQL_KIND_TIME:
		return strlen("99999.999999");
	case HISTQL_KIND_POINTER:
		return strlen("0xffff888003a1c000");
	case HISTQL_KIND_KERNEL_ADDRESS:
	case HISTQL_KIND_STACK:
		return strlen("entry_SYSCALL_64_after_hwframe+0x76/0x7e");
	case HISTQL_KIND_SYSCALL:
	case HISTQL_KIND_ENUM:
	case HISTQL_KIND_IP_ADDRESS:
	case HISTQL_KIND_TEXT:
		break;
	}
	return strlen("255.255.255.255"); /* and the longest name of a task */
}

static void table_begin(struct output *output)
{
	struct table *table = output_allocate(output, 1, sizeof(*table));
	struct grid_column *columns =
		output_allocate(output, output->columns.count, sizeof(*columns));

	if (!table || !columns)
		return;
	output->table = table;
	screen_open(&table->screen, &output->pending, &output->options);
	table->grid = (struct grid){ .screen = &table->screen,
				     .columns = columns,
				     .column_count = output->columns.count,
				     .is_steady = is_stream(output) };
	LIST_EACH(column, output->columns) {
		bool is_amount = readable_is_amount(column);

		columns[column->index].on_right = is_amount;
		if (is_stream(output) && (is_amount || column->index + 1 < output->columns.count))
			columns[column->index].needed = usual_width(column->kind);
		table->grid.parts_rows |= column->type == HISTQL_STACK;
		table->has_charts |= column->type == HISTQL_HISTOGRAM;
	}
	table->tree = call_tree_of(output);
	if (table->tree.function && columns[table->tree.function->index].needed)
		columns[table->tree.function->index].needed = TREE_WIDTH;
}

static void announce_interval(struct output *output)
{
	struct screen *screen = &output->table->screen;
	struct buffer *line = fresh_scratch(output);

	if (output->options.redraw)
		screen_begin_page(screen, !output->table->results);
	else if (output->table->results)
		screen_end_line(screen);
	buffer_puts(line, "interval ending at ");
	readable_time(line, histql_measure(output->statement, HISTQL_INTERVAL_END));
	screen_put(screen, buffer_contents(line), STYLE_FAINT);
	screen_end_line(screen);
}

static void begin_result(struct output *output)
{
	struct table *table = output->table;

	if (table->in_result)
		return;
	table->in_result = true;
	table->charts = 0;
	if (has_intervals(output) && !is_stream(output))
		announce_interval(output);
	LIST_EACH(column, output->columns) {
		escape_terminal(&table->grid.cells, text_of(column->name));
		grid_end_cell(&table->grid);
	}
	table->heading_waits = true;
}

static void draw_grid(struct table *table)
{
	grid_draw(&table->grid, table->heading_waits);
	table->heading_waits = false;
}

static void table_row(struct output *output)
{
	struct table *table = output->table;

	if (output->flags & HISTQL_IS_EXPLAIN) {
		readable_value(output, output->columns.items, &output->pending);
		buffer_putc(&output->pending, '\n');
		return;
	}
	begin_result(output);
	if (table->has_charts) {
		grid_forget(&table->grid); /* the heading is for a result with no rows */
		if (table->charts++)
			screen_end_line(&table->screen);
		chart_draw_row(output, &table->screen);
		return;
	}
	LIST_EACH(column, output->columns) {
		call_tree_value(&table->tree, output, column, &table->grid.cells);
		grid_end_cell(&table->grid);
	}
	if (is_stream(output) && table->grid.cells.length >= STREAM_BATCH_BYTES)
		draw_grid(table);
}

static void table_idle(struct output *output)
{
	if (is_stream(output))
		draw_grid(output->table);
}

static void table_end(struct output *output)
{
	struct table *table = output->table;

	if (output->flags & HISTQL_IS_EXPLAIN)
		return;
	begin_result(output);
	draw_grid(table);
	if (table->screen.is_page)
		screen_end_page(&table->screen);
	/* A stream runs on from one interval into the next. */
	table->in_result = is_stream(output);
	table->results++;
}

static void table_release(struct output *output)
{
	if (!output->table)
		return;
	buffer_free(&output->table->grid.cells);
	screen_close(&output->table->screen);
}

const struct writer table_writer = { .name = "table",
				     .begin = table_begin,
				     .row = table_row,
				     .idle = table_idle,
				     .end = table_end,
				     .release = table_release };
