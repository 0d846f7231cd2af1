/* planner/calls.h - the operator that makes calls out of functions' entries and exits. */
#ifndef PLANNER_CALLS_H
#define PLANNER_CALLS_H

#include "catalog/traceable.h"
#include "planner/expr.h"

enum call_rows {
	ROWS_OF_ENTRIES, /* functions(): there are no exits */
	ROWS_OF_CALLS,	 /* calls(): each as it returns */
	ROWS_OF_TREES, /* graph(): a root and the calls beneath it, in call order, as it returns */
};

enum {
	CALL_ENTRIES,
	CALL_EXITS,
	CALL_SIDES
};

/* What an entry or an exit may tell. Only the first three are always there. */
enum call_detail {
	DETAIL_TIME,
	DETAIL_TASK,
	DETAIL_FUNCTION, /* an address or a name. An exit's name may be NULL */
	DETAIL_FLAGS,
	DETAIL_DEPTH,
	DETAIL_CALLER,
	DETAIL_ARGUMENTS, /* as text */
	DETAIL_RESULT,
	DETAIL_DURATION,
	DETAIL_CALL_TIME,
	DETAIL_RETURN_TIME,
	DETAIL_OVERRUN, /* how many calls of the task were too deep for the graph tracer */
	NAMED_DETAILS,
};

/* The arguments follow them. */
#define DETAIL_WORD(i) ((size_t)NAMED_DETAILS + (i))
#define CALL_DETAILS DETAIL_WORD(PROBE_ARGUMENTS)

enum call_column {
	CALL_NUMBER,
	CALL_DEPTH,
	CALL_FUNCTION,
	CALL_CALLER,
	CALL_DURATION,
	CALL_SELF,
	CALL_PATH,
	CALL_ARGUMENTS,
	CALL_RESULT,
	CALL_ROOT_DURATION,
	CALL_ROOT_RESULT,
	CALL_COLUMNS,
};

struct call_side {
	size_t passed;		     /* so many of its first columns are columns of the result */
	size_t places[CALL_DETAILS]; /* the column of each, counted from 1; or 0 */
};

struct call_spec {
	const char *shown; /* graph('vfs_read') */
	enum call_rows rows;
	struct function_set roots, members; /* only trees have members */
	size_t function_count;		    /* 0 in a recording */
	struct call_side sides[CALL_SIDES];
	bool wanted[CALL_COLUMNS];
};

/*
 * `input` has the entries and `second` the exits. A row is the passed columns of an entry, those of
 * the exit that completed the row, and all the call columns, which are NULL unless wanted.
 */
struct calls {
	const struct call_spec *spec;
	const struct expr *condition; /* over a root's entry; may be NULL */
	uint64_t own_pid;	      /* whose calls are left out; or 0 */
};

static inline const char *call_column_name(enum call_column column)
{
	static const char *const names[CALL_COLUMNS] = {
		"call", "depth", "func",   "caller",	    "duration",	   "self",
		"path", "args",	 "retval", "root_duration", "root_retval",
	};

	return names[column];
}

#endif
