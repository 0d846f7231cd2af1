#include "output/human/chart.h"

#include <string.h>

#include "output/human/readable.h"
#include "output/number.h"

enum {
	GAP = 2,
	LONGEST_BAR = 50,
	SHORTEST_BAR = 4,
	EIGHTHS = 8,
	MOST_EMPTY_BUCKETS = 8, /* that are drawn one by one */
};

struct chart {
	struct output *output;
	struct screen *screen;
	const struct column *column;
	size_t low_width, high_width, count_width, bar_width;
	uint64_t tallest;
};

/* `bucket` is NULL for a long run of empty ones. */
typedef void bucket_visitor(struct chart *chart, const struct histql_bucket *bucket);

/* The empty bucket that follows `bucket`; `next` is the following one that is not empty. */
static struct histql_bucket after(const struct chart *chart, struct histql_bucket bucket,
				  const struct histql_bucket *next)
{
	uint64_t width = bucket.last - bucket.low;

	/* A bucket at either end of the type's range may be cut short. */
	if (next->last - next->low > width)
		width = next->last - next->low;
	bucket.count = 0;
	bucket.low = bucket.last + 1;
	if (chart->column->flags & HISTQL_HAS_LOG2_BUCKETS)
		width = bucket.low ? bucket.low - 1 : 0;
	bucket.last = bucket.low + width;
	return bucket;
}

static void visit_gap(struct chart *chart, struct histql_bucket from,
		      const struct histql_bucket *to, bucket_visitor *visit)
{
	struct histql_bucket empty[MOST_EMPTY_BUCKETS];
	size_t count = 0;

	while (from.last + 1 != to->low) {
		if (count == MOST_EMPTY_BUCKETS) {
			visit(chart, NULL);
			return;
		}
		from = empty[count++] = after(chart, from, to);
	}
	for (size_t i = 0; i < count; i++)
		visit(chart, &empty[i]);
}

static void visit_buckets(struct chart *chart, bucket_visitor *visit)
{
	struct histql_bucket bucket, before = { 0 };

	for (size_t i = 0;
	     histql_value_bucket(chart->output->statement, chart->column->index, i, &bucket); i++) {
		if (i)
			visit_gap(chart, before, &bucket, visit);
		visit(chart, &bucket);
		before = bucket;
	}
}

static void widen(size_t *width, const struct buffer *text)
{
	if (text->length > *width)
		*width = text->length;
}

static void measure_bucket(struct chart *chart, const struct histql_bucket *bucket)
{
	struct output *output = chart->output;

	if (!bucket)
		return;
	readable_bucket_low(chart->column, bucket, fresh_scratch(output));
	widen(&chart->low_width, &output->scratch);
	readable_bucket_high(chart->column, bucket, fresh_scratch(output));
	widen(&chart->high_width, &output->scratch);
	put_unsigned(fresh_scratch(output), bucket->count);
	widen(&chart->count_width, &output->scratch);
	if (bucket->count > chart->tallest)
		chart->tallest = bucket->count;
}

static void put_scratch_on_right(struct chart *chart, size_t width)
{
	struct text text = buffer_contents(&chart->output->scratch);

	chart->screen->blanks += width > text.length ? width - text.length : 0;
	screen_put(chart->screen, text, STYLE_NONE);
}

static void draw_bar(struct chart *chart, uint64_t count)
{
	static const char *const parts[EIGHTHS] = { "",	      "\u258f", "\u258e", "\u258d",
						    "\u258c", "\u258b", "\u258a", "\u2589" };
	double share = (double)count / (double)chart->tallest;
	size_t length = (size_t)(share * (double)(chart->bar_width * EIGHTHS) + 0.5);

	if (count && !length)
		length = 1;
	screen_repeat(chart->screen, "\u2588", "#", length / EIGHTHS, STYLE_BAR);
	screen_repeat(chart->screen, parts[length % EIGHTHS], "#", length % EIGHTHS != 0,
		      STYLE_BAR);
}

static void draw_bucket(struct chart *chart, const struct histql_bucket *bucket)
{
	struct screen *screen = chart->screen;

	if (!bucket) {
		screen_put(screen, text_of("..."), STYLE_FAINT);
		screen_end_line(screen);
		return;
	}
	screen_put(screen, text_of("["), STYLE_FAINT);
	readable_bucket_low(chart->column, bucket, fresh_scratch(chart->output));
	put_scratch_on_right(chart, chart->low_width);
	screen_put(screen, text_of(", "), STYLE_FAINT);
	readable_bucket_high(chart->column, bucket, fresh_scratch(chart->output));
	put_scratch_on_right(chart, chart->high_width);
	screen_put(screen, text_of(")"), STYLE_FAINT);
	put_unsigned(fresh_scratch(chart->output), bucket->count);
	put_scratch_on_right(chart, GAP + chart->count_width);
	screen->blanks += GAP;
	draw_bar(chart, bucket->count);
	screen_end_line(screen);
}

/* Draws the scratch buffer's text, on as many lines as it takes. */
static void draw_title(struct output *output, struct screen *screen, enum style style)
{
	struct text rest = buffer_contents(&output->scratch);

	while (rest.length) {
		size_t width = screen->options.width ? screen->options.width : SIZE_MAX;

		screen_put(screen, screen_wrap(screen, &rest, &width), style);
		screen_end_line(screen);
	}
}

static void draw_chart(struct output *output, struct screen *screen, const struct column *column)
{
	struct chart chart = { output, screen, column, .bar_width = LONGEST_BAR };
	size_t labels, room = screen->options.width;

	escape_terminal(fresh_scratch(output), text_of(column->name));
	buffer_puts(&output->scratch, is_null(output, column) ? ": no values" : ":");
	draw_title(output, screen, STYLE_NONE);
	visit_buckets(&chart, measure_bucket);
	labels =
		strlen("[, )") + chart.low_width + chart.high_width + GAP + chart.count_width + GAP;
	if (room && labels + LONGEST_BAR > room)
		chart.bar_width = labels + SHORTEST_BAR < room ? room - labels : SHORTEST_BAR;
	visit_buckets(&chart, draw_bucket);
}

void chart_draw_row(struct output *output, struct screen *screen)
{
	struct buffer *title = fresh_scratch(output);
	const char *separator = "";

	LIST_EACH(column, output->columns) {
		bool is_stack = column->type == HISTQL_STACK;

		if (column->type == HISTQL_HISTOGRAM)
			continue;
		buffer_puts(title, separator);
		escape_terminal(title, text_of(column->name));
		buffer_puts(title, is_stack ? " =\n" : " = ");
		readable_value(output, column, title);
		separator = is_stack ? "\n" : ", ";
	}
	draw_title(output, screen, STYLE_HEADING);
	LIST_EACH(column, output->columns)
		if (column->type == HISTQL_HISTOGRAM)
			draw_chart(output, screen, column);
}
