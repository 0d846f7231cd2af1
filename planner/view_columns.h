/* planner/view_columns.h - all that a query needs to know of a materialized view's columns. */
#ifndef PLANNER_VIEW_COLUMNS_H
#define PLANNER_VIEW_COLUMNS_H

#include "catalog/event.h"

enum time_unit {
	UNIT_UNKNOWN,
	UNIT_MICROSECONDS,
	UNIT_LITERAL, /* nanoseconds, from a literal such as 10us */
};

struct view_column {
	const char *name;
	const char *declared; /* the C type that DESCRIBE shows, or NULL */
	enum type type;
	enum kind kind;
	enum time_unit unit;
	const struct symbols *symbols;
	bool is_task;			       /* as a field's */
	bool is_alias;			       /* it was named with AS */
	bool is_total;			       /* a plain count or sum */
	bool is_key, only_grows, log2_buckets; /* as a result column's */
};

struct view_columns {
	struct view_column *items;
	size_t count, capacity;
};

#endif
