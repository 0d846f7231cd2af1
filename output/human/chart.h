/* output/human/chart.h - a row that holds histograms, drawn as bars. */
#ifndef OUTPUT_HUMAN_CHART_H
#define OUTPUT_HUMAN_CHART_H

#include "output/human/screen.h"

/* The row's other columns are the title, and a chart for each histogram follows it. */
void chart_draw_row(struct output *output, struct screen *screen);

/* Draws the scratch buffer's text, on as many lines as it takes. */
void draw_title(struct output *output, struct screen *screen, enum style style);

#endif
