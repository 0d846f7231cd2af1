/* output/human/grid.h - rows of cells, drawn in columns that fit the terminal. */
#ifndef OUTPUT_HUMAN_GRID_H
#define OUTPUT_HUMAN_GRID_H

#include "output/human/screen.h"

struct grid_column {
	bool on_right;	  /* amounts are, and they are never wrapped */
	size_t needed;	  /* by the widest cell so far */
	size_t width;	  /* what it gets */
	struct text rest; /* of the cell that is being drawn */
};

/* Set the first five members and zero the rest. */
struct grid {
	struct screen *screen;
	struct grid_column *columns;
	size_t column_count;
	bool is_steady; /* the first rows settle the widths, and a wider cell moves only its own row
			 */
	bool parts_rows; /* with an empty line */
	bool is_settled, owes_gap;
	struct buffer cells; /* each ends with a NUL */
	size_t cell_count, cell_start;
};

/* Ends the cell whose text, safe for a terminal, was just added to `cells`. */
void grid_end_cell(struct grid *grid);

/* Draws the cells and forgets them, but not their widths. A heading is the first row. */
void grid_draw(struct grid *grid, bool has_heading);
void grid_forget(struct grid *grid);

#endif
