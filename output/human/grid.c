#include "output/human/grid.h"

#include "output/number.h"

enum {
	GAP = 2,
	NARROWEST_TEXT = 8,
};

void grid_end_cell(struct grid *grid)
{
	struct grid_column *column = &grid->columns[grid->cell_count++ % grid->column_count];
	struct text rest = { buffer_text(&grid->cells) + grid->cell_start,
			     grid->cells.length - grid->cell_start };

	while (rest.length && !grid->is_settled) {
		size_t width = screen_width(grid->screen, take_line(&rest));

		if (width > column->needed)
			column->needed = width;
	}
	put_byte(&grid->cells, '\0');
	grid->cell_start = grid->cells.length;
}

/* Gives no text column more than `most`, and returns the width of a whole row. */
static size_t limit_text(struct grid *grid, size_t most)
{
	size_t total = GAP * (grid->column_count - 1);

	for (size_t i = 0; i < grid->column_count; i++) {
		struct grid_column *column = &grid->columns[i];

		column->width = !column->on_right && column->needed > most ? most : column->needed;
		total += column->width;
	}
	return total;
}

/* Where even the narrowest text would not fit, the terminal may as well wrap whole rows. */
static void fit(struct grid *grid)
{
	size_t room = grid->screen->options.width;

	for (size_t most = room; most >= NARROWEST_TEXT; most--)
		if (limit_text(grid, most) <= room)
			return;
	limit_text(grid, SIZE_MAX);
}

/* Draws the next line of each cell of the row, and says whether there are more. */
static bool draw_line(struct grid *grid, enum style style)
{
	struct screen *screen = grid->screen;
	size_t edge = 0, drawn = 0; /* where the column starts, and where the last text ended */
	bool more = false;

	for (size_t i = 0; i < grid->column_count; i++) {
		struct grid_column *column = &grid->columns[i];
		size_t used = column->width < column->needed ? column->width : SIZE_MAX;
		struct text line = screen_wrap(screen, &column->rest, &used);
		size_t least = i ? drawn + GAP : 0, end = edge + column->width;
		size_t start = !column->on_right ? edge : end > used ? end - used : 0;

		start = start < least ? least : start;
		screen->blanks += start - drawn;
		screen_put(screen, line, style);
		drawn = start + used;
		edge = end + GAP;
		more |= column->rest.length != 0;
	}
	screen_end_line(screen);
	return more;
}

static void draw_rule(struct grid *grid)
{
	for (size_t i = 0; i < grid->column_count; i++) {
		screen_repeat(grid->screen, "\u2500", "-", grid->columns[i].width, STYLE_FAINT);
		grid->screen->blanks += GAP;
	}
	screen_end_line(grid->screen);
}

void grid_draw(struct grid *grid, bool has_heading)
{
	const char *cell = buffer_text(&grid->cells);
	size_t rows = grid->cells.failed ? 0 : grid->cell_count / grid->column_count;

	grid->screen->out->failed |= grid->cells.failed;
	if (!grid->is_settled)
		fit(grid);
	grid->is_settled = grid->is_steady;
	for (size_t row = 0; row < rows; row++) {
		bool is_heading = has_heading && !row;

		if (grid->owes_gap && !is_heading)
			screen_end_line(grid->screen);
		grid->owes_gap = grid->parts_rows && !is_heading;
		for (size_t i = 0; i < grid->column_count; i++) {
			grid->columns[i].rest = text_of(cell);
			cell += grid->columns[i].rest.length + 1;
		}
		while (draw_line(grid, is_heading ? STYLE_HEADING : STYLE_NONE))
			;
		if (is_heading)
			draw_rule(grid);
	}
	grid_forget(grid);
}

void grid_forget(struct grid *grid)
{
	grid->cells.length = grid->cell_count = grid->cell_start = 0;
}
