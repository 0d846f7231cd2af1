/* codegen/count.c - shares an aggregate's measures out among triggers. */
#include <string.h>

#include "codegen/sheet.h"

enum {
	MOST_SHEETS = 64
};

struct sharer {
	struct counting *counting;
	struct arena *arena;
	LIST(struct sheet) sheets;
};

static bool *atoms_of(const struct sharer *sharer, const struct expr *a, const struct expr *b)
{
	bool *used = NEW_ARRAY(sharer->arena, bool, sharer->counting->shaper.atoms.count + 1);

	expr_mark_columns(a, used);
	expr_mark_columns(b, used);
	return used;
}

static struct sheet *add_sheet(struct sharer *sharer, const struct expr *group,
			       const struct test *when, const bool *keyed)
{
	struct sheet sheet = { .when = when, .group = group, .keyed = keyed };

	if (sharer->sheets.count == MOST_SHEETS)
		refuse(&sharer->counting->rows->builder->lowering, sharer->counting->target->span,
		       "it would take more than %d tables", MOST_SHEETS);
	LIST_PUSH(sharer->arena, sharer->sheets, sheet);
	return &sharer->sheets.items[sharer->sheets.count - 1];
}

static const struct expr *own_keys(const struct measure *measure)
{
	return measure->kind == MEASURE_COUNT ? measure->value : measure->upper_key;
}

static void place(struct sharer *sharer, const struct shape *group, const struct measure *measure)
{
	struct counting *counting = sharer->counting;
	const struct test *when = test_and(sharer->arena, group->when, measure->when);
	const bool *keyed = atoms_of(sharer, group->value, own_keys(measure));
	/* Counts and sums add up over further keys. A maximum there would cost many entries. */
	bool any_keys = measure->kind <= MEASURE_SUM && !own_keys(measure);

	if (when->kind == TEST_FALSE)
		return;
	LIST_EACH(sheet, sharer->sheets)
		if (sheet->group == group->value && test_equal(sheet->when, when) &&
		    (any_keys || !memcmp(sheet->keyed, keyed, counting->shaper.atoms.count)) &&
		    sheet_take(counting, sheet, measure))
			return;
	sheet_take(counting, add_sheet(sharer, group->value, when, keyed), measure);
}

static int turn_of(const struct measure *measure)
{
	if (own_keys(measure))
		return 0;
	if (measure->kind == MEASURE_WITNESS || measure->kind == MEASURE_MAXIMUM)
		return measure->reversed ? 2 : 1;
	return 3;
}

static void share_out(struct sharer *sharer, const struct shape *group, struct measures measures)
{
	const struct lowering *lowering = &sharer->counting->rows->builder->lowering;
	bool has_whole = false;

	for (int turn = 0; turn <= 3; turn++)
		LIST_EACH(measure, measures)
			if (turn_of(measure) == turn && !lowering->refusal)
				place(sharer, group, measure);
	LIST_EACH(measure, measures)
		has_whole |= measure->is_whole;
	/* A group exists as soon as it has a row, even if no aggregate takes that row. */
	if (!has_whole && (sharer->counting->target->grouping.keys.count || !measures.count))
		add_sheet(sharer, group->value, group->when, atoms_of(sharer, group->value, NULL));
}

/* A condition that the kernel cannot test is put to the entries, with what it needs as keys. */
static void check_left_over(struct sharer *sharer, const struct expr *group, size_t keys)
{
	const struct rows *rows = sharer->counting->rows;
	struct builder *builder = rows->builder;
	bool *grouped = atoms_of(sharer, NULL, NULL);

	for (size_t i = 0; i < keys; i++) {
		expr_mark_columns(group->args.items[i], grouped);
		if (builder->options->intervals && !builder->insists &&
		    !shape_is_bounded(&sharer->counting->shaper, group->args.items[i], NULL))
			refuse(&builder->lowering, sharer->counting->target->span,
			       "over many intervals the groups could fill a kernel table");
	}
	for (size_t i = keys; i < group->args.count; i++)
		if (!shape_is_bounded(&sharer->counting->shaper, group->args.items[i], grouped))
			refuse(&builder->lowering, rows->left_over_span, "%s", rows->why_left_over);
}

static struct shapes group_shapes(struct counting *counting)
{
	const struct rows *rows = counting->rows;
	struct builder *builder = rows->builder;
	const struct exprs *keys = &counting->target->grouping.keys;
	size_t count = keys->count + rows->left_over.count;
	struct shapes *lists = NEW_ARRAY(builder->arena, struct shapes, count + 1);
	bool insists = builder->insists, sound;

	for (size_t i = 0; i < keys->count; i++)
		lists[i] = shapes_of(&counting->shaper,
				     pipeline_expr(builder->lowering.pipeline, keys->items[i]));
	sound = !builder->lowering.refusal;
	builder->insists = true;
	for (size_t i = 0; i < rows->left_over.count; i++)
		lists[keys->count + i] = shapes_of(&counting->shaper, rows->left_over.items[i]);
	builder->insists = insists;
	if (sound && builder->lowering.refusal) {
		builder->lowering.refusal = NULL;
		refuse(&builder->lowering, rows->left_over_span, "%s", rows->why_left_over);
	}
	return shapes_product(&counting->shaper, lists, count,
			      expr_new(builder->arena, OP_AND, TYPE_SIGNED, NULL, NULL));
}

/*
 * count-at-end: the end's trigger counts by itself, and no synthetic event is fired, if:
 *  (1) no condition is left that needs one;
 *  (2) one trigger can hold all the aggregates, and takes every pair;
 *  (3) the groups' keys are the join's, or fields of the end with few values that fit beside them.
 */
void count_rows(struct rows *rows, const struct node *target, bool direct)
{
	struct builder *builder = rows->builder;
	struct counting counting = { .shaper = { .builder = builder },
				     .rows = rows,
				     .target = target };
	struct sharer sharer = { .counting = &counting, .arena = builder->arena };
	struct shapes groups = group_shapes(&counting);
	struct measures measures = measures_of(&counting.shaper, &target->grouping);

	counting.at_join = direct && rows->chain->start;
	if (direct && (rows->pending->kind != TEST_TRUE ||
		       (counting.at_join && !rule_apply(&builder->rules, RULE_COUNT_AT_END))))
		refuse(&builder->lowering, NO_SPAN, "the rows need a synthetic event");
	if (!direct)
		rows_relay(rows, rows_sink_place(rows), "row");
	LIST_EACH(group, groups) {
		check_left_over(&sharer, group->value, target->grouping.keys.count);
		share_out(&sharer, group, measures);
	}
	if (counting.at_join &&
	    (sharer.sheets.count != 1 || sharer.sheets.items[0].when->kind != TEST_TRUE))
		refuse(&builder->lowering, NO_SPAN, "the rows need a synthetic event");
	LIST_EACH(sheet, sharer.sheets)
		if (!builder->lowering.refusal)
			sheet_build(&counting, sheet);
}
