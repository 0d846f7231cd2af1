/*
 * output/human/heat.h - the histograms of all intervals, kept for heat maps.
 *
 * A series is one histogram column of one group. Its map has time across and the buckets upwards.
 * Where either has more steps than there is room for, neighbours are added up: no count is dropped.
 */
#ifndef OUTPUT_HUMAN_HEAT_H
#define OUTPUT_HUMAN_HEAT_H

#include <uthash.h>

#include "output/writer.h"

enum {
	HEAT_ROWS = 66, /* all powers of two, zero, and what is negative */
	HEAT_COLUMNS = 180,
};

struct heat_series {
	UT_hash_handle hh;
	const struct column *column;
	uint64_t total;
	struct buffer cells;
	char title[]; /* safe for a terminal */
};

/* A zeroed one is empty. */
struct heat {
	struct heat_series *series;
	struct buffer ends; /* of the intervals, as uint64_t */
	size_t intervals, cells;
	bool is_full; /* and takes no more intervals */
};

struct heat_map {
	size_t rows, columns;
	size_t step;			       /* intervals in a column */
	uint64_t edges[HEAT_COLUMNS + 1];      /* of the columns, on the clock of `ts` */
	struct histql_bucket bands[HEAT_ROWS]; /* the lowest first, with the whole row's count */
	uint64_t counts[HEAT_ROWS][HEAT_COLUMNS];
	uint64_t hottest, tallest; /* cell and band */
};

/* Whether the column tells groups apart, and so is part of a series' title. */
bool heat_is_label(const struct column *column);

void heat_add_row(struct heat *heat, struct output *output);
void heat_end_interval(struct heat *heat, struct output *output);

/* Puts the series with the most values first. */
void heat_sort(struct heat *heat);

/* Powers of two get a row each, whatever `most_rows` is. Some interval has ended. */
void heat_lay_out(const struct heat *heat, const struct heat_series *series,
		  const struct output *output, size_t most_rows, size_t most_columns,
		  struct heat_map *map);

/* 0 for no count, and else 1 to `shades`, by its logarithm. */
unsigned heat_shade(const struct heat_map *map, uint64_t count, unsigned shades);

/* Says what is missing if only the first `shown` series are drawn. */
void heat_note_omissions(const struct heat *heat, struct output *output, size_t shown);
void heat_free(struct heat *heat);

#endif
