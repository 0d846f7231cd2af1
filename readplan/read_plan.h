/*
 * readplan/read_plan.h - how an installed program's tables become rows, as data that can be stored
 * and read back with no binder, code generator or catalog.
 */
#ifndef READPLAN_READ_PLAN_H
#define READPLAN_READ_PLAN_H

#include "base/buffer.h"
#include "codegen/program.h"
#include "planner/view_columns.h"

struct read_plan {
	struct view_columns columns;
	/* A chain of operators on the aggregate that the tables fill. NULL for a view of rows. */
	const struct node *root;
	struct program program; /* its commands, tables, audits and kprobes */
	struct programs inputs; /* the row views that it is made from, at any depth */
};

enum decoding {
	DECODED,
	DECODING_INVALID, /* damaged, or it holds what this histql does not know */
	DECODING_NO_MEMORY,
};

/*
 * Both add one line of JSON, with no newline, or set `out->failed`. The commands stand apart from
 * the rest, so that a view whose plan cannot be read can still be removed.
 */
void commands_encode(const struct program *program, struct buffer *out);
void read_plan_encode(const struct read_plan *plan, struct buffer *out);

/* Fills the prefix, the instances, `install` and `open`. */
enum decoding commands_decode(struct arena *arena, struct text json, struct program *program);

/* `plan->program` has its commands already. What is accepted is safe to execute. */
enum decoding read_plan_decode(struct arena *arena, struct text json, struct read_plan *plan);

#endif
