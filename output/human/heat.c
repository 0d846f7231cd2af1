#include "output/human/heat.h"

#include <math.h>

#include "output/human/readable.h"

enum {
	MOST_CELLS = 1 << 20,
	SERIES_COST = 16, /* in cells, for the memory that one takes */
};

struct cell {
	struct histql_bucket bucket;
	size_t interval;
};

/* How buckets become rows. */
struct scale {
	bool is_log2;
	struct histql_bucket lowest, highest;
	uint64_t width, per_row; /* of even buckets */
};

bool heat_is_label(const struct column *column)
{
	return column->type != HISTQL_HISTOGRAM &&
	       (column->flags & HISTQL_IS_KEY || !is_number(column->type));
}

static void put_title(const struct output *output, const struct column *histogram,
		      struct buffer *title)
{
	escape_terminal(title, text_of(histogram->name));
	LIST_EACH(column, output->columns) {
		if (!heat_is_label(column))
			continue;
		buffer_puts(title, ", ");
		escape_terminal(title, text_of(column->name));
		buffer_puts(title, " = ");
		readable_value(output, column, title);
	}
}

/* Groups that only look alike, as durations do after rounding, are told apart by their bits. */
static struct heat_series *find_series(struct heat *heat, struct output *output,
				       const struct column *histogram)
{
	struct buffer *key = fresh_scratch(output);
	struct heat_series *series;

	put_title(output, histogram, key);
	buffer_putc(key, '\0');
	LIST_EACH(column, output->columns)
		if (heat_is_label(column))
			buffer_printf(key, "%d %llx %a,", is_null(output, column),
				      (unsigned long long)histql_value_unsigned(output->statement,
										column->index),
				      histql_value_real(output->statement, column->index));
	if (key->failed)
		return NULL;
	HASH_FIND(hh, heat->series, key->bytes, key->length, series);
	if (series)
		return series;
	series = calloc(1, sizeof(*series) + key->length);
	if (!series)
		return NULL;
	series->column = histogram;
	memcpy(series->title, key->bytes, key->length);
	HASH_ADD_KEYPTR(hh, heat->series, series->title, key->length, series);
	heat->cells += SERIES_COST;
	if (series->hh.tbl)
		return series;
	free(series);
	return NULL;
}

void heat_add_row(struct heat *heat, struct output *output)
{
	LIST_EACH(column, output->columns) {
		struct cell cell = { .interval = heat->intervals };
		struct heat_series *series;

		if (heat->is_full ||
		    !histql_value_bucket(output->statement, column->index, 0, &cell.bucket))
			continue;
		series = find_series(heat, output, column);
		for (size_t i = 0; series && histql_value_bucket(output->statement, column->index,
								 i, &cell.bucket);
		     i++) {
			buffer_add(&series->cells, &cell, sizeof(cell));
			series->total += cell.bucket.count;
			heat->cells++;
		}
		output->pending.failed |= !series || series->cells.failed;
	}
}

void heat_end_interval(struct heat *heat, struct output *output)
{
	uint64_t end = histql_measure(output->statement, HISTQL_INTERVAL_END);

	if (heat->is_full)
		return;
	buffer_add(&heat->ends, &end, sizeof(end));
	output->pending.failed |= heat->ends.failed;
	heat->intervals++;
	heat->is_full = heat->cells + heat->intervals >= MOST_CELLS;
}

static int by_total(const struct heat_series *a, const struct heat_series *b)
{
	return (a->total < b->total) - (a->total > b->total);
}

void heat_sort(struct heat *heat)
{
	HASH_SORT(heat->series, by_total);
}

static uint64_t end_of(const struct heat *heat, size_t interval)
{
	return ((const uint64_t *)heat->ends.bytes)[interval];
}

static uint64_t ordered(const struct histql_bucket *bucket)
{
	return bucket->last ^ (uint64_t)bucket->is_signed << 63;
}

static uint64_t power_rank(const struct histql_bucket *bucket)
{
	if (bucket->is_signed && (int64_t)bucket->low < 0)
		return 0;
	return bucket->low ? 65 - (unsigned)__builtin_clzll(bucket->low) : 1;
}

/* Counted from the lowest bucket. That and the highest may be cut short by their type's range. */
static uint64_t rank_of(const struct scale *scale, const struct histql_bucket *bucket)
{
	uint64_t distance = bucket->last - scale->lowest.last;

	if (scale->is_log2)
		return power_rank(bucket) - power_rank(&scale->lowest);
	return distance / scale->width + (distance % scale->width != 0);
}

static struct scale scale_of(const struct heat_series *series, const struct cell *cells,
			     size_t count, size_t most_rows)
{
	struct scale scale = { .is_log2 = series->column->flags & HISTQL_HAS_LOG2_BUCKETS,
			       .lowest = cells->bucket,
			       .highest = cells->bucket,
			       .width = 1,
			       .per_row = 1 };

	for (size_t i = 0; i < count; i++) {
		const struct histql_bucket *bucket = &cells[i].bucket;

		if (ordered(bucket) < ordered(&scale.lowest))
			scale.lowest = *bucket;
		if (ordered(bucket) > ordered(&scale.highest))
			scale.highest = *bucket;
		if (bucket->last - bucket->low >= scale.width)
			scale.width = bucket->last - bucket->low + 1;
	}
	if (!scale.is_log2)
		scale.per_row += rank_of(&scale, &scale.highest) / most_rows;
	return scale;
}

static void set_bands(const struct scale *scale, struct heat_map *map)
{
	struct histql_bucket band = scale->lowest;

	map->rows = (size_t)(rank_of(scale, &scale->highest) / scale->per_row) + 1;
	band.count = 0;
	band.last += (scale->per_row - 1) * scale->width;
	for (size_t row = 0; row < map->rows; row++) {
		map->bands[row] = band;
		band.low = band.last + 1;
		if (scale->is_log2)
			band.last = band.low ? 2 * band.low - 1 : 0;
		else
			band.last += scale->per_row * scale->width;
	}
	map->bands[map->rows - 1].last = scale->highest.last;
}

static void set_edges(const struct heat *heat, const struct output *output, size_t most_columns,
		      struct heat_map *map)
{
	map->step = (heat->intervals - 1) / most_columns + 1;
	map->columns = (heat->intervals - 1) / map->step + 1;
	map->edges[0] = histql_measure(output->statement, HISTQL_START);
	for (size_t column = 1; column < map->columns; column++)
		map->edges[column] = end_of(heat, column * map->step - 1);
	map->edges[map->columns] = end_of(heat, heat->intervals - 1);
}

void heat_lay_out(const struct heat *heat, const struct heat_series *series,
		  const struct output *output, size_t most_rows, size_t most_columns,
		  struct heat_map *map)
{
	const struct cell *cells = (const struct cell *)series->cells.bytes;
	size_t count = series->cells.length / sizeof(*cells);
	struct scale scale = scale_of(series, cells, count, most_rows);

	memset(map, 0, sizeof(*map));
	set_edges(heat, output, most_columns, map);
	set_bands(&scale, map);
	/* A run that failed may have left an interval unfinished. */
	for (size_t i = 0; i < count && cells[i].interval < heat->intervals; i++) {
		size_t row = (size_t)(rank_of(&scale, &cells[i].bucket) / scale.per_row);
		uint64_t *cell = &map->counts[row][cells[i].interval / map->step];

		*cell += cells[i].bucket.count;
		map->bands[row].count += cells[i].bucket.count;
		if (*cell > map->hottest)
			map->hottest = *cell;
		if (map->bands[row].count > map->tallest)
			map->tallest = map->bands[row].count;
	}
}

unsigned heat_shade(const struct heat_map *map, uint64_t count, unsigned shades)
{
	if (!count || count == map->hottest)
		return count ? shades : 0;
	return 1 + (unsigned)((shades - 1) * log((double)count) / log((double)map->hottest));
}

void heat_note_omissions(const struct heat *heat, struct output *output, size_t shown)
{
	size_t count = HASH_COUNT(heat->series);

	if (shown < count)
		buffer_printf(output_omit(output),
			      "only the %zu heat maps with the most values are drawn, of %zu",
			      shown, count);
	if (heat->is_full && end_of(heat, heat->intervals - 1) !=
				     histql_measure(output->statement, HISTQL_INTERVAL_END))
		buffer_printf(output_omit(output),
			      "the heat maps hold only the first %zu intervals, so use a longer -I",
			      heat->intervals);
}

void heat_free(struct heat *heat)
{
	struct heat_series *series = heat->series;

	HASH_CLEAR(hh, heat->series);
	for (struct heat_series *next; series; series = next) {
		next = series->hh.next;
		buffer_free(&series->cells);
		free(series);
	}
	buffer_free(&heat->ends);
}
