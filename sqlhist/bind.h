/* sqlhist/bind.h - a statement of the sqlhist dialect, with its names resolved. */
#ifndef SQLHIST_BIND_H
#define SQLHIST_BIND_H

#include "catalog/catalog.h"
#include "planner/expr.h"

enum sqlhist_side {
	SQLHIST_START,
	SQLHIST_END,
	SQLHIST_SIDES,
};

/* The time, the CPU, the stack and the task's name are fields too, under the kernel's names for
 * them. */
struct sqlhist_field {
	enum sqlhist_side side;
	const struct field *field;
	bool in_microseconds;
	struct span span;
	bool is_task_name; /* as a column, which the kernel looks up by common_pid */
};

enum sqlhist_cast {
	SQLHIST_PLAIN,
	SQLHIST_HEX,
	SQLHIST_SYM,
	SQLHIST_SYM_OFFSET,
	SQLHIST_SYSCALL,
	SQLHIST_EXECNAME,
	SQLHIST_LOG2,
	SQLHIST_BUCKETS,
	SQLHIST_COUNTER,
};

struct sqlhist_column {
	const char *name;
	struct span span;
	struct sqlhist_field left, right;
	char sign; /* + or -; 0 where there is no `right` */
	enum sqlhist_cast cast;
	uint64_t width; /* of SQLHIST_BUCKETS */
};

struct sqlhist_event {
	const struct event *event;
	const char *alias;
	LIST(struct sqlhist_field) keys;
	/* AND, OR, NOT, and `tested`[column] against a constant, on its right. NULL for none. */
	const struct expr *condition;
};

struct sqlhist_query {
	bool is_join; /* else there is only the start */
	struct sqlhist_event events[SQLHIST_SIDES];
	LIST(struct sqlhist_column) columns;
	LIST(struct sqlhist_field) tested;
};

/* Needs an arena with `exhausted` set. */
bool sqlhist_bind(struct arena *arena, struct catalog *catalog, struct text sql,
		  struct sqlhist_query *query, struct diag *diag);

#endif
