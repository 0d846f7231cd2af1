/* A histogram's intervals side by side on a terminal, with the count as a shade. */
#include <inttypes.h>

#include "output/human/chart.h"
#include "output/human/heat.h"
#include "output/human/readable.h"
#include "output/number.h"

enum {
	USUAL_WIDTH = 100,
	USUAL_ROWS = 24,
	FEWEST_COLUMNS = 8,
	FEWEST_ROWS = 4,
	OTHER_LINES = 6, /* of a page, beside the rows */
	WIDEST_CELL = 4,
	MOST_MAPS = 50,
	GAP = 2,
};

struct heatmap {
	struct screen screen;
	struct heat heat;
	struct heat_map map;
	size_t label_width, cell_width; /* of the map that is being drawn */
	size_t drawn;			/* maps, the last time */
	bool has_drawn;
};

static const char *heatmap_objection(const struct histql_statement *statement)
{
	for (size_t i = 0; i < histql_column_count(statement); i++)
		if (histql_column_type(statement, i) == HISTQL_HISTOGRAM)
			return NULL;
	return "the heatmap format needs a histogram, as in SELECT histogram(latency)";
}

static void heatmap_begin(struct output *output)
{
	output->heatmap = output_allocate(output, 1, sizeof(*output->heatmap));
	if (output->heatmap)
		screen_open(&output->heatmap->screen, &output->pending, &output->options);
}

static void heatmap_row(struct output *output)
{
	heat_add_row(&output->heatmap->heat, output);
}

static struct text label_of(struct output *output, const struct heat_series *series, size_t row)
{
	readable_bucket_low(series->column, &output->heatmap->map.bands[row],
			    fresh_scratch(output));
	return buffer_contents(&output->scratch);
}

static size_t clamp(size_t number, size_t least, size_t most)
{
	return number < least ? least : number > most ? most : number;
}

static size_t less(size_t number, size_t taken)
{
	return number > taken ? number - taken : 0;
}

/* The rows settle the labels, and those the room for columns. */
static void fit(struct output *output, const struct heat_series *series)
{
	struct heatmap *heatmap = output->heatmap;
	const struct output_options *options = &output->options;
	size_t rows = options->height ? less(options->height, OTHER_LINES) : USUAL_ROWS, room;

	rows = clamp(rows, FEWEST_ROWS, HEAT_ROWS);
	heat_lay_out(&heatmap->heat, series, output, rows, 1, &heatmap->map);
	heatmap->label_width = 0;
	for (size_t row = 0; row < heatmap->map.rows; row++)
		heatmap->label_width =
			clamp(label_of(output, series, row).length, heatmap->label_width, SIZE_MAX);
	put_unsigned(fresh_scratch(output), heatmap->map.tallest);
	room = less(options->width ? options->width : USUAL_WIDTH,
		    heatmap->label_width + GAP + GAP + output->scratch.length);
	room = clamp(room, FEWEST_COLUMNS, HEAT_COLUMNS);
	heat_lay_out(&heatmap->heat, series, output, rows, room, &heatmap->map);
	heatmap->cell_width = clamp(room / heatmap->map.columns, 1, WIDEST_CELL);
}

static void draw_row(struct output *output, const struct heat_series *series, size_t row)
{
	struct heatmap *heatmap = output->heatmap;
	struct screen *screen = &heatmap->screen;
	const struct heat_map *map = &heatmap->map;
	struct text label = label_of(output, series, row);

	screen->blanks += less(heatmap->label_width, label.length);
	screen_put(screen, label, STYLE_NONE);
	screen->blanks++;
	screen_repeat(screen, "\u2502", "|", 1, STYLE_FAINT);
	for (size_t column = 0; column < map->columns; column++)
		screen_shade(screen, heat_shade(map, map->counts[row][column], SCREEN_SHADES),
			     heatmap->cell_width);
	screen_repeat(screen, "\u2502", "|", 1, STYLE_FAINT);
	screen->blanks++;
	put_unsigned(fresh_scratch(output), map->bands[row].count);
	screen_put(screen, buffer_contents(&output->scratch), STYLE_NONE);
	screen_end_line(screen);
}

/* The first and the last moment under the map's two ends, and what the shades mean. */
static void draw_foot(struct output *output)
{
	struct heatmap *heatmap = output->heatmap;
	struct screen *screen = &heatmap->screen;
	const struct heat_map *map = &heatmap->map;
	struct buffer *text = fresh_scratch(output);
	size_t room = map->columns * heatmap->cell_width;

	screen->blanks += heatmap->label_width + GAP;
	readable_time(text, map->edges[0]);
	screen_put(screen, buffer_contents(text), STYLE_FAINT);
	room = less(room, text->length);
	readable_time(fresh_scratch(output), map->edges[map->columns]);
	screen->blanks += clamp(less(room, text->length), GAP, SIZE_MAX);
	screen_put(screen, buffer_contents(text), STYLE_FAINT);
	screen_end_line(screen);

	screen->blanks += heatmap->label_width + GAP;
	screen_put(screen, text_of("1 "), STYLE_FAINT);
	for (unsigned shade = 1; shade <= SCREEN_SHADES; shade++)
		screen_shade(screen, shade, 1);
	buffer_printf(fresh_scratch(output), " %" PRIu64 " in ", map->hottest);
	readable_duration(text, (double)(map->edges[1] - map->edges[0]));
	screen_put(screen, buffer_contents(text), STYLE_FAINT);
	screen_end_line(screen);
}

static void draw(struct output *output)
{
	struct heatmap *heatmap = output->heatmap;
	struct screen *screen = &heatmap->screen;

	heatmap->drawn = 0;
	heat_sort(&heatmap->heat);
	for (const struct heat_series *series = heatmap->heat.series;
	     series && heatmap->drawn < MOST_MAPS; series = series->hh.next) {
		if (heatmap->drawn++)
			screen_end_line(screen);
		buffer_printf(fresh_scratch(output), "%s:", series->title);
		draw_title(output, screen, STYLE_HEADING);
		fit(output, series);
		for (size_t row = heatmap->map.rows; row--;)
			draw_row(output, series, row);
		draw_foot(output);
	}
	if (!heatmap->drawn) {
		screen_put(screen, text_of("no values"), STYLE_FAINT);
		screen_end_line(screen);
	}
}

static void heatmap_end(struct output *output)
{
	struct heatmap *heatmap = output->heatmap;

	heat_end_interval(&heatmap->heat, output);
	/* A recording is read too fast to be watched. */
	if (!output->options.redraw || !(output->flags & HISTQL_IS_LIVE) || output->pending.failed)
		return;
	screen_begin_page(&heatmap->screen, !heatmap->has_drawn);
	draw(output);
	screen_end_page(&heatmap->screen);
	heatmap->has_drawn = true;
}

static void heatmap_end_run(struct output *output)
{
	struct heatmap *heatmap = output->heatmap;

	if (!heatmap->heat.intervals)
		return;
	if (output->earlier)
		screen_end_line(&heatmap->screen);
	if (!heatmap->has_drawn)
		draw(output);
	heat_note_omissions(&heatmap->heat, output, heatmap->drawn);
}

static void heatmap_release(struct output *output)
{
	if (!output->heatmap)
		return;
	heat_free(&output->heatmap->heat);
	screen_close(&output->heatmap->screen);
}

const struct writer heatmap_writer = { .name = "heatmap",
				       .objection = heatmap_objection,
				       .begin = heatmap_begin,
				       .row = heatmap_row,
				       .end = heatmap_end,
				       .end_run = heatmap_end_run,
				       .release = heatmap_release };
