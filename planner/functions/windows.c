/* planner/functions/windows.c - the functions that need OVER. The executor works them out. */
#include "planner/functions.h"

const struct function function_row_number = {
	.name = "row_number",
	.usage = "row_number() OVER (...)",
	.help = "the row's place in its partition, from 1",
	.binding = BIND_WINDOW,
	.windowing = WINDOW_ROW_NUMBER,
};

const struct function function_rank = {
	.name = "rank",
	.usage = "rank() OVER (...)",
	.help = "row_number() of the first row that ties with this one",
	.binding = BIND_WINDOW,
	.windowing = WINDOW_RANK,
};

const struct function function_dense_rank = {
	.name = "dense_rank",
	.usage = "dense_rank() OVER (...)",
	.help = "rank(), with no gaps after ties",
	.binding = BIND_WINDOW,
	.windowing = WINDOW_DENSE_RANK,
};

const struct function function_lag = {
	.name = "lag",
	.usage = "lag(x [, offset [, default]]) OVER (...)",
	.help = "x of the previous row, or of the one offset rows back",
	.least_args = 1,
	.most_args = 3,
	.binding = BIND_WINDOW,
	.windowing = WINDOW_LAG,
};

const struct function function_lead = {
	.name = "lead",
	.usage = "lead(x [, offset [, default]]) OVER (...)",
	.help = "x of the next row, or of the one offset rows on",
	.least_args = 1,
	.most_args = 3,
	.binding = BIND_WINDOW,
	.windowing = WINDOW_LEAD,
};
