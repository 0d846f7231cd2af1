#include "output/html/charts.h"

#include <inttypes.h>

#include "output/html/markup.h"
#include "output/human/buckets.h"
#include "output/human/readable.h"

enum {
	MOST_FIGURES = 200,
	MOST_BARS = 1000,
	MOST_MAPS = 24,
	MOST_BYTES = 4 << 20,
	EVEN_ROWS = 32,
	SHADES = 9, /* as in page.css */
	TICKS = 6,
};

static void put_bars(struct charts *charts, struct output *output, const struct column *column)
{
	struct bucket_walk walk = { .output = output, .column = column };
	struct buffer *out = &charts->markup;
	uint64_t tallest = 0, total = 0, drawn = 0;
	struct histql_bucket bucket;

	for (size_t i = 0; histql_value_bucket(output->statement, column->index, i, &bucket); i++) {
		tallest = bucket.count > tallest ? bucket.count : tallest;
		total += bucket.count;
	}
	html_wrap(out, "<table class=bars><caption>", text_of(column->name),
		  total ? "</caption>\n" : ": no values</caption>\n");
	for (size_t bars = 0; bars < MOST_BARS && bucket_next(&walk); bars++) {
		if (walk.is_gap) {
			buffer_puts(out, "<tr class=gap><th colspan=2>&vellip;<td colspan=3>\n");
			continue;
		}
		buffer_puts(out, "<tr>");
		html_bucket(output, column, &walk.bucket, out);
		html_bar(out, walk.bucket.count, tallest, total);
		buffer_putc(out, '\n');
		drawn += walk.bucket.count;
	}
	if (drawn < total) {
		buffer_puts(out, "<tr><th colspan=2>higher");
		html_bar(out, total - drawn, total - drawn > tallest ? total - drawn : tallest,
			 total);
		charts->is_cut = true;
	}
	buffer_puts(out, "</table>\n");
}

void charts_add_row(struct charts *charts, struct output *output)
{
	struct buffer *out = &charts->markup;

	charts->count++;
	if (charts->shown == MOST_FIGURES || out->length >= MOST_BYTES)
		return;
	charts->shown++;
	buffer_puts(out, "<figure><dl class=figures>");
	LIST_EACH(column, output->columns) {
		if (column->type == HISTQL_HISTOGRAM)
			continue;
		html_wrap(out, column->type == HISTQL_STACK ? "<div class=stack><dt>" : "<div><dt>",
			  text_of(column->name), "<dd>");
		html_value(output, column, out);
		buffer_puts(out, "</div>");
	}
	buffer_puts(out, "</dl>\n");
	LIST_EACH(column, output->columns)
		if (column->type == HISTQL_HISTOGRAM)
			put_bars(charts, output, column);
	buffer_puts(out, "</figure>\n");
}

void charts_write(const struct charts *charts, struct output *output, struct buffer *out)
{
	buffer_puts(out, "<div class=charts>\n");
	html_include(out, &charts->markup);
	buffer_puts(out, "</div>\n");
	if (charts->shown < charts->count)
		buffer_printf(output_omit(output),
			      "only the first %" PRIu64 " of %" PRIu64 " rows are drawn",
			      charts->shown, charts->count);
	if (charts->is_cut)
		buffer_printf(output_omit(output),
			      "a histogram's buckets after the first %d are drawn as one",
			      MOST_BARS);
}

static void put_heat_row(struct output *output, const struct heat_series *series,
			 const struct heat_map *map, size_t row, struct buffer *out)
{
	buffer_puts(out, "<tr>");
	html_bucket(output, series->column, &map->bands[row], out);
	for (size_t column = 0; column < map->columns; column++) {
		uint64_t count = map->counts[row][column];

		if (count)
			buffer_printf(out, "<td class=s%u data-n=%" PRIu64 ">",
				      heat_shade(map, count, SHADES), count);
		else
			buffer_puts(out, "<td>");
	}
	html_bar(out, map->bands[row].count, map->tallest, series->total);
	buffer_putc(out, '\n');
}

/* 1, 2 or 5 times a power of ten, which leaves round times under the map. */
static size_t columns_per_tick(size_t columns)
{
	static const size_t steps[] = { 1, 2, 5, 10, 20 };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (columns <= steps[i] * TICKS)
			return steps[i];
	return 50;
}

static void put_time_axis(const struct heat_map *map, struct buffer *out)
{
	size_t step = columns_per_tick(map->columns);

	buffer_puts(out, "<tfoot><tr><th colspan=2>");
	for (size_t column = 0; column < map->columns; column += step) {
		buffer_printf(out, "<td colspan=%zu>",
			      step < map->columns - column ? step : map->columns - column);
		if (column) {
			buffer_putc(out, '+');
			readable_duration(out, (double)(map->edges[column] - map->edges[0]));
		} else {
			buffer_puts(out, "start");
		}
	}
	buffer_puts(out, "<th colspan=3>\n");
}

/* The map's columns are equal only in a table whose other columns have given widths. */
static void put_widths(struct output *output, const struct heat_series *series,
		       const struct heat_map *map, struct buffer *out)
{
	size_t label = 0;

	for (size_t row = 0; row < map->rows; row++) {
		readable_bucket_low(series->column, &map->bands[row], fresh_scratch(output));
		label = output->scratch.length > label ? output->scratch.length : label;
	}
	html_count(fresh_scratch(output), map->tallest);
	buffer_printf(out, " style=\"--label:%zu;--count:%zu\"", label, output->scratch.length);
}

static void put_heat_map(struct output *output, const struct heat_series *series,
			 const struct heat_map *map, struct buffer *out)
{
	html_wrap(out, "<figure><figcaption><b>", text_of(series->title),
		  "</b><span class=legend>1");
	for (unsigned shade = 1; shade <= SHADES; shade++)
		buffer_printf(out, "<i class=s%u></i>", shade);
	html_count(out, map->hottest);
	buffer_puts(out, " in ");
	readable_duration(out, (double)(map->edges[1] - map->edges[0]));
	buffer_puts(out, "</span></figcaption>\n<div class=scroll><table class=heat");
	put_widths(output, series, map, out);
	buffer_puts(out, " data-edges=\"");
	for (size_t column = 0; column <= map->columns; column++) {
		buffer_puts(out, column ? " " : "");
		readable_time(out, map->edges[column]);
	}
	buffer_printf(out,
		      "\"><col class=low><col class=high><col span=%zu><col class=count><col "
		      "class=share><col class=bar>\n<tbody>\n",
		      map->columns);
	for (size_t row = map->rows; row--;)
		put_heat_row(output, series, map, row, out);
	put_time_axis(map, out);
	buffer_puts(out, "</table></div></figure>\n");
}

void charts_write_heat(struct heat *heat, struct output *output, struct buffer *out)
{
	struct heat_map *map = output_allocate(output, 1, sizeof(*map));
	size_t shown = 0;

	if (!map || !heat->intervals)
		return;
	heat_sort(heat);
	for (const struct heat_series *series = heat->series; series && shown < MOST_MAPS;
	     series = series->hh.next, shown++) {
		heat_lay_out(heat, series, output, EVEN_ROWS, HEAT_COLUMNS, map);
		put_heat_map(output, series, map, out);
	}
	if (!shown)
		buffer_puts(out, "<p class=empty>No values.\n");
	heat_note_omissions(heat, output, shown);
}
