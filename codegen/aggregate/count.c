/* codegen/aggregate/count.c - shares an aggregate's measures out among triggers. */
#include <string.h>

#include "codegen/aggregate/table.h"
#include "codegen/rules/rules.h"

enum {
	MOST_AGG_TABLES = 64
};

struct sharer {
	struct counting *counting;
	struct arena *arena;
	LIST(struct agg_table) agg_tables;
};

static bool *stored_values_of(const struct sharer *sharer, const struct expr *a,
			      const struct expr *b)
{
	bool *used =
		NEW_ARRAY(sharer->arena, bool, sharer->counting->encoder.stored_values.count + 1);

	expr_mark_columns(a, used);
	expr_mark_columns(b, used);
	return used;
}

static struct agg_table *add_agg_table(struct sharer *sharer, const struct expr *group,
				       const struct kpred *when, const bool *keyed)
{
	struct agg_table agg_table = { .when = when, .group = group, .keyed = keyed };

	if (sharer->agg_tables.count == MOST_AGG_TABLES)
		refuse(&sharer->counting->rows->builder->lowering, sharer->counting->target->span,
		       "it would take more than %d tables", MOST_AGG_TABLES);
	LIST_PUSH(sharer->arena, sharer->agg_tables, agg_table);
	return &sharer->agg_tables.items[sharer->agg_tables.count - 1];
}

static const struct expr *own_keys(const struct partial_agg *partial_agg)
{
	return partial_agg->kind == PARTIAL_COUNT ? partial_agg->value : partial_agg->upper_key;
}

static void instance_id(struct sharer *sharer, const struct decoder *group,
			const struct partial_agg *partial_agg)
{
	struct counting *counting = sharer->counting;
	const struct kpred *when = kpred_and(sharer->arena, group->when, partial_agg->when);
	const bool *keyed = stored_values_of(sharer, group->value, own_keys(partial_agg));
	/* Counts and sums add up over further keys. A maximum there would cost many entries. */
	bool any_keys = !partial_agg_is_maximum(partial_agg) && !own_keys(partial_agg);

	if (when->kind == KPRED_FALSE)
		return;
	LIST_EACH(agg_table, sharer->agg_tables)
		if (agg_table->group == group->value && kpred_equal(agg_table->when, when) &&
		    (any_keys ||
		     !memcmp(agg_table->keyed, keyed, counting->encoder.stored_values.count)) &&
		    agg_table_take(counting, agg_table, partial_agg))
			return;
	agg_table_take(counting, add_agg_table(sharer, group->value, when, keyed), partial_agg);
}

static int turn_of(const struct partial_agg *partial_agg)
{
	if (own_keys(partial_agg))
		return 0;
	if (partial_agg->kind == PARTIAL_ARG_MAXIMUM || partial_agg->kind == PARTIAL_MAXIMUM)
		return partial_agg->reversed ? 2 : 1;
	return 3;
}

static void share_out(struct sharer *sharer, const struct decoder *group,
		      struct partial_aggs partial_aggs)
{
	const struct lowering *lowering = &sharer->counting->rows->builder->lowering;
	bool has_whole = false;

	for (int turn = 0; turn <= 3; turn++)
		LIST_EACH(partial_agg, partial_aggs)
			if (turn_of(partial_agg) == turn && !lowering->refusal)
				instance_id(sharer, group, partial_agg);
	LIST_EACH(partial_agg, partial_aggs)
		has_whole |= partial_agg->is_whole;
	/* A group exists as soon as it has a row, even if no aggregate takes that row. */
	if (!has_whole && (sharer->counting->target->grouping.keys.count || !partial_aggs.count))
		add_agg_table(sharer, group->value, group->when,
			      stored_values_of(sharer, group->value, NULL));
}

/* A condition that the kernel cannot test is put to the entries, with what it needs as keys. */
static void check_left_over(struct sharer *sharer, const struct expr *group, size_t keys)
{
	const struct rows *rows = sharer->counting->rows;
	struct builder *builder = rows->builder;
	bool *grouped = stored_values_of(sharer, NULL, NULL);

	for (size_t i = 0; i < keys; i++) {
		expr_mark_columns(group->args.items[i], grouped);
		if (builder->options->mode == MODE_INTERVALS && builder->engine != ENGINE_KERNEL &&
		    !decoder_is_bounded(&sharer->counting->encoder, group->args.items[i], NULL))
			refuse(&builder->lowering, sharer->counting->target->span,
			       "over many intervals the groups could fill a kernel table");
	}
	for (size_t i = keys; i < group->args.count; i++)
		if (!decoder_is_bounded(&sharer->counting->encoder, group->args.items[i], grouped))
			refuse(&builder->lowering, rows->left_over_span, "%s", rows->why_left_over);
}

static struct decoders group_decoders(struct counting *counting)
{
	const struct rows *rows = counting->rows;
	struct builder *builder = rows->builder;
	const struct exprs *keys = &counting->target->grouping.keys;
	size_t count = keys->count + rows->left_over.count;
	struct decoders *lists = NEW_ARRAY(builder->arena, struct decoders, count + 1);
	enum engine engine = builder->engine;
	bool sound;

	for (size_t i = 0; i < keys->count; i++)
		lists[i] = decoders_of(&counting->encoder,
				       pipeline_expr(builder->lowering.pipeline, keys->items[i]));
	sound = !builder->lowering.refusal;
	builder->engine = ENGINE_KERNEL;
	for (size_t i = 0; i < rows->left_over.count; i++)
		lists[keys->count + i] = decoders_of(&counting->encoder, rows->left_over.items[i]);
	builder->engine = engine;
	if (sound && builder->lowering.refusal) {
		builder->lowering.refusal = NULL;
		refuse(&builder->lowering, rows->left_over_span, "%s", rows->why_left_over);
	}
	return decoders_product(&counting->encoder, lists, count,
				expr_new(builder->arena, OP_AND, TYPE_SIGNED, NULL, NULL));
}

void count_rows(struct rows *rows, const struct node *target, bool direct)
{
	struct builder *builder = rows->builder;
	struct counting counting = { .encoder = { .builder = builder },
				     .rows = rows,
				     .target = target };
	struct sharer sharer = { .counting = &counting, .arena = builder->arena };
	struct decoders groups = group_decoders(&counting);
	struct partial_aggs partial_aggs = partial_aggs_of(&counting.encoder, &target->grouping);

	counting.at_join = direct && rows->triggers->start;
	if (counting.at_join ? !rule_count_at_end(rows)
			     : direct && rows->pending->kind != KPRED_TRUE)
		refuse(&builder->lowering, NO_SPAN, "the rows need a synthetic event");
	if (!direct)
		rows_forward(rows, rule_plain_instance(builder), "row");
	LIST_EACH(group, groups) {
		check_left_over(&sharer, group->value, target->grouping.keys.count);
		share_out(&sharer, group, partial_aggs);
	}
	if (counting.at_join &&
	    (sharer.agg_tables.count != 1 || sharer.agg_tables.items[0].when->kind != KPRED_TRUE))
		refuse(&builder->lowering, NO_SPAN, "the rows need a synthetic event");
	LIST_EACH(agg_table, sharer.agg_tables)
		if (!builder->lowering.refusal)
			agg_table_build(&counting, agg_table);
}
