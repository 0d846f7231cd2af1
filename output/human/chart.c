#include "output/human/chart.h"

#include <string.h>

#include "output/human/buckets.h"
#include "output/human/readable.h"
#include "output/number.h"

enum {
	GAP = 2,
	LONGEST_BAR = 50,
	SHORTEST_BAR = 4,
	EIGHTHS = 8,
};

struct chart {
	struct output *output;
	struct screen *screen;
	const struct column *column;
	size_t low_width, high_width, count_width, bar_width;
	uint64_t tallest;
};

static void widen(size_t *width, const struct buffer *text)
{
	if (text->length > *width)
		*width = text->length;
}

static void measure_bucket(struct chart *chart, const struct histql_bucket *bucket)
{
	struct output *output = chart->output;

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

/* `bucket` is NULL for a long run of empty ones. */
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

void draw_title(struct output *output, struct screen *screen, enum style style)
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
	for (struct bucket_walk walk = { .output = output, .column = column }; bucket_next(&walk);)
		if (!walk.is_gap)
			measure_bucket(&chart, &walk.bucket);
	labels =
		strlen("[, )") + chart.low_width + chart.high_width + GAP + chart.count_width + GAP;
	if (room && labels + LONGEST_BAR > room)
		chart.bar_width = labels + SHORTEST_BAR < room ? room - labels : SHORTEST_BAR;
	for (struct bucket_walk walk = { .output = output, .column = column }; bucket_next(&walk);)
		draw_bucket(&chart, walk.is_gap ? NULL : &walk.bucket);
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
