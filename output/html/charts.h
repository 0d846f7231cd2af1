/* output/html/charts.h - histograms as bars, and their intervals as heat maps. Both are tables. */
#ifndef OUTPUT_HTML_CHARTS_H
#define OUTPUT_HTML_CHARTS_H

#include "output/human/heat.h"

/* A zeroed one is empty. */
struct charts {
	struct buffer markup;
	uint64_t shown, count; /* rows */
	bool is_cut;	       /* a chart lacks its last buckets */
};

/* A figure with the row's other columns, and a chart for each histogram. */
void charts_add_row(struct charts *charts, struct output *output);

/* These also note what had no room. */
void charts_write(const struct charts *charts, struct output *output, struct buffer *out);
void charts_write_heat(struct heat *heat, struct output *output, struct buffer *out);

#endif
