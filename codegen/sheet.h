/* codegen/sheet.h - one trigger that counts, and how its entries become parts of groups. */
#ifndef CODEGEN_SHEET_H
#define CODEGEN_SHEET_H

#include "codegen/join.h"
#include "codegen/measure.h"

struct counting {
	struct shaper shaper;
	struct rows *rows;
	const struct node *target;
	bool at_join; /* the join's end does the counting, under the join's key and the groups' */
	struct synthetic *nothing; /* for a maximum that has nothing to save */
};

struct sheet {
	const struct test *when;
	const struct expr *group; /* its arguments are the keys, and then conditions on them */
	const bool *keyed;	  /* by atom */
	LIST(const struct measure *) measures;
	struct terms sums, maxima;
	const struct measure *witness;
	bool is_one_lane; /* `when` lets only one CPU and interrupt level through */
};

/* Adds `measure` to `sheet` if one trigger has room for it. */
bool sheet_take(struct counting *counting, struct sheet *sheet, const struct measure *measure);

void sheet_build(struct counting *counting, const struct sheet *sheet);

/* Counts the rows for the aggregate `target`; `direct`ly, or on a synthetic event. */
void count_rows(struct rows *rows, const struct node *target, bool direct);

#endif
