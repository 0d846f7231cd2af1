/* Folded stacks, which flame graph tools read: "root;...;leaf weight" on each line. */
#include <math.h>

#include "output/frames.h"
#include "output/human/readable.h"
#include "output/machine/counter.h"
#include "output/plain.h"

static const char *folded_objection(const struct histql_statement *statement)
{
	size_t count = histql_column_count(statement);

	for (size_t i = 0; i < count; i++)
		if (histql_column_type(statement, i) == HISTQL_HISTOGRAM)
			return "the folded format cannot hold a histogram";
	if (count < 2 || !is_number(histql_column_type(statement, count - 1)))
		return "the folded format needs frames and then a number, as in "
		       "SELECT comm, stack, count(*)";
	return NULL;
}

/* The format has no way to escape a ';' inside a frame. */
static void end_frame(struct buffer *path, size_t start)
{
	for (size_t i = start; i < path->length; i++)
		if (path->bytes[i] == ';')
			path->bytes[i] = ':';
	put_byte(path, ';');
}

static void put_stack(struct buffer *path, struct text stack)
{
	while (stack.length) {
		size_t start = path->length;

		put_frame(path, take_outermost(&stack));
		end_frame(path, start);
	}
}

static uint64_t weight_of(const struct output *output, const struct column *column)
{
	if (column->type == HISTQL_REAL)
		return (uint64_t)llround(histql_value_real(output->statement, column->index));
	return histql_value_unsigned(output->statement, column->index);
}

static void folded_row(struct output *output)
{
	const struct column *weight = &output->columns.items[output->columns.count - 1];
	struct buffer *path = fresh_scratch(output);

	if (is_null(output, weight))
		return;
	if (has_intervals(output)) {
		put_unsigned(path, histql_measure(output->statement, HISTQL_INTERVAL_END));
		put_byte(path, ';');
	}
	for (const struct column *column = output->columns.items; column < weight; column++) {
		size_t start = path->length;

		if (column->type == HISTQL_STACK && !is_null(output, column)) {
			put_stack(path, text_in(output, column));
		} else {
			readable_value(output, column, path);
			end_frame(path, start);
		}
	}
	if (!path->length)
		buffer_puts(path, NO_STACK ";");
	if (path->failed ||
	    !counters_add(&output->stacks, (struct text){ path->bytes, path->length - 1 },
			  weight_of(output, weight)))
		output->pending.failed = true;
}

static void folded_release(struct output *output)
{
	counters_free(&output->stacks);
}

static void folded_end(struct output *output)
{
	bool is_signed = output->columns.items[output->columns.count - 1].type != HISTQL_UNSIGNED;

	for (const struct counter *stack = output->stacks; stack; stack = stack->hh.next) {
		buffer_printf(&output->pending, "%s ", stack->text);
		put_integer(&output->pending, stack->sum, is_signed);
		put_byte(&output->pending, '\n');
	}
	folded_release(output);
}

const struct writer folded_writer = { .name = "folded",
				      .objection = folded_objection,
				      .row = folded_row,
				      .end = folded_end,
				      .release = folded_release };
