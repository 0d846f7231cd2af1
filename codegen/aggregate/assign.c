/*
 * codegen/aggregate/assign.c - assigns the partial aggregates to tables, one trigger each.
 *
 * Partial aggregates share a table if they have the same filter and keys, and it has room:
 *
 *     SELECT sum(bytes_alloc), sum(bytes_req), sum(node), count(*) FILTER (WHERE node = 0)
 *     FROM kmalloc
 *
 *     kmalloc  hist:keys=common_cpu:vals=bytes_alloc,bytes_req:table_1=0
 *     kmalloc  hist:keys=common_cpu:vals=node:table_2=0
 *     kmalloc  hist:keys=common_cpu:table_3=0 if node == 0
 *
 * A trigger holds two sums, and has one filter. The process adds up the entries of all CPUs. The
 * variables are there only so that the kernel takes the triggers for different ones.
 */
#include <string.h>

#include "codegen/aggregate/table.h"
#include "codegen/rules/rules.h"

enum {
	MOST_AGG_TABLES = 64,
	MOST_ASSIGNMENTS = 30000, /* of a partial aggregate, for one decoder of the group */
};

struct assigner {
	struct aggregation *aggregation;
	struct arena *arena;
	LIST(struct agg_table) agg_tables;
	const bool *grouped; /* the raw columns of the group at hand */
};

static bool *raw_columns_of(const struct assigner *assigner, const struct expr *expr)
{
	bool *used = NEW_ARRAY(assigner->arena, bool, assigner->aggregation->raw.kexprs.count + 1);

	expr_mark_columns(expr, used);
	return used;
}

static struct agg_table *add_agg_table(struct assigner *assigner, const struct expr *group,
				       const struct kpred *when, const bool *keyed)
{
	struct agg_table agg_table = { .when = when, .group = group, .keyed = keyed };

	if (assigner->agg_tables.count == MOST_AGG_TABLES)
		refuse(&assigner->aggregation->join->builder->lowering,
		       assigner->aggregation->target->span, "it would take more than %d tables",
		       MOST_AGG_TABLES);
	LIST_PUSH(assigner->arena, assigner->agg_tables, agg_table);
	return &assigner->agg_tables.items[assigner->agg_tables.count - 1];
}

static const struct expr *extra_keys(const struct partial_agg *partial_agg)
{
	return partial_agg->kind == PARTIAL_COUNT ? partial_agg->value : partial_agg->upper_key;
}

static void assign_partial(struct assigner *assigner, const struct decoder *group,
			   const struct partial_agg *partial_agg)
{
	struct aggregation *aggregation = assigner->aggregation;
	const struct kpred *when = kpred_and(assigner->arena, group->when, partial_agg->when);
	bool *keyed;
	/* Counts and sums add up over further keys. A maximum there would cost many entries. */
	bool any_keys = !partial_agg_is_maximum(partial_agg) && !extra_keys(partial_agg);

	if (when->kind == KPRED_FALSE)
		return;
	keyed = arena_copy(assigner->arena, assigner->grouped, aggregation->raw.kexprs.count + 1);
	expr_mark_columns(extra_keys(partial_agg), keyed);
	LIST_EACH(agg_table, assigner->agg_tables)
		if (agg_table->group == group->value && kpred_equal(agg_table->when, when) &&
		    (any_keys || !memcmp(agg_table->keyed, keyed, aggregation->raw.kexprs.count)) &&
		    agg_table_add(aggregation, agg_table, partial_agg))
			return;
	agg_table_add(aggregation, add_agg_table(assigner, group->value, when, keyed), partial_agg);
}

/* Those that dictate a table's keys go first, then maxima; counts and sums fill what room is left.
 */
static int assignment_pass(const struct partial_agg *partial_agg)
{
	if (extra_keys(partial_agg))
		return 0;
	if (partial_agg->kind == PARTIAL_ARG_MAXIMUM || partial_agg->kind == PARTIAL_MAXIMUM)
		return partial_agg->reversed ? 2 : 1;
	return 3;
}

static void assign_group(struct assigner *assigner, const struct decoder *group,
			 struct partial_aggs partial_aggs)
{
	const struct lowering *lowering = &assigner->aggregation->join->builder->lowering;
	bool rows_are_covered = false;

	assigner->grouped = raw_columns_of(assigner, group->value);
	for (int pass = 0; pass <= 3; pass++)
		LIST_EACH(partial_agg, partial_aggs)
			if (assignment_pass(partial_agg) == pass && !lowering->refusal)
				assign_partial(assigner, group, partial_agg);
	LIST_EACH(partial_agg, partial_aggs)
		rows_are_covered |= partial_agg->covers_all_rows;
	/* A group exists as soon as it has a row, even if no aggregate takes that row. */
	if (!rows_are_covered &&
	    (assigner->aggregation->target->grouping.keys.count || !partial_aggs.count))
		add_agg_table(assigner, group->value, group->when, assigner->grouped);
}

/* The reader tests left-over conditions on the entries, so their columns become keys too. */
static void check_left_over(struct assigner *assigner, const struct expr *group, size_t keys)
{
	const struct join_builder *join = assigner->aggregation->join;
	struct builder *builder = join->builder;
	bool *grouped = raw_columns_of(assigner, NULL);

	for (size_t i = 0; i < keys; i++) {
		expr_mark_columns(group->args.items[i], grouped);
		if (builder->options->mode == MODE_INTERVALS && builder->engine != ENGINE_KERNEL &&
		    !decoder_is_bounded(&assigner->aggregation->raw, group->args.items[i], NULL))
			refuse(&builder->lowering, assigner->aggregation->target->span,
			       "over many intervals the groups could fill a kernel table");
	}
	for (size_t i = keys; i < group->args.count; i++)
		if (!decoder_is_bounded(&assigner->aggregation->raw, group->args.items[i], grouped))
			refuse(&builder->lowering, join->left_over_span, "%s", join->why_left_over);
}

static struct decoders group_decoders(struct aggregation *aggregation)
{
	const struct join_builder *join = aggregation->join;
	struct builder *builder = join->builder;
	const struct exprs *keys = &aggregation->target->grouping.keys;
	size_t count = keys->count + join->left_over.count;
	struct decoders *lists = NEW_ARRAY(builder->arena, struct decoders, count + 1);
	enum engine engine = builder->engine;
	bool keys_are_lowered;

	for (size_t i = 0; i < keys->count; i++)
		lists[i] = decoders_of(&aggregation->raw,
				       pipeline_expr(builder->lowering.pipeline, keys->items[i]));
	keys_are_lowered = !builder->lowering.refusal;
	builder->engine = ENGINE_KERNEL;
	for (size_t i = 0; i < join->left_over.count; i++)
		lists[keys->count + i] = decoders_of(&aggregation->raw, join->left_over.items[i]);
	builder->engine = engine;
	if (keys_are_lowered && builder->lowering.refusal) {
		builder->lowering.refusal = NULL;
		refuse(&builder->lowering, join->left_over_span, "%s", join->why_left_over);
	}
	return decoders_product(&aggregation->raw, lists, count,
				expr_new(builder->arena, OP_AND, TYPE_SIGNED, NULL, NULL));
}

void aggregate_rows(struct join_builder *join, const struct node *target, bool direct)
{
	struct builder *builder = join->builder;
	struct aggregation aggregation = { .raw = { .builder = builder },
					   .join = join,
					   .target = target };
	struct assigner assigner = { .aggregation = &aggregation, .arena = builder->arena };
	struct decoders groups = group_decoders(&aggregation);
	struct partial_aggs partial_aggs =
		rule_shared_count(builder, partial_aggs_of(&aggregation.raw, &target->grouping));

	aggregation.at_join = direct && join->triggers->join.start;
	if (aggregation.at_join ? !rule_count_at_end(join)
				: direct && join->pending->kind != KPRED_TRUE)
		refuse(&builder->lowering, NO_SPAN, "the rows need a synthetic event");
	if (groups.count * partial_aggs.count > MOST_ASSIGNMENTS)
		refuse(&builder->lowering, target->span, "it would take too many triggers");
	if (!direct)
		join_forward(join, rule_plain_instance(builder), "row");
	LIST_EACH(group, groups) {
		check_left_over(&assigner, group->value, target->grouping.keys.count);
		assign_group(&assigner, group, partial_aggs);
	}
	if (aggregation.at_join && (assigner.agg_tables.count != 1 ||
				    assigner.agg_tables.items[0].when->kind != KPRED_TRUE))
		refuse(&builder->lowering, NO_SPAN, "the rows need a synthetic event");
	LIST_EACH(agg_table, assigner.agg_tables)
		for (size_t i = 0; i < aggregation.raw.kexprs.count; i++)
			if (!builder->lowering.refusal && agg_table->keyed[i])
				rule_trim_keys(join->triggers, aggregation.raw.kexprs.items[i],
					       aggregation.raw.kexprs);
	LIST_EACH(agg_table, assigner.agg_tables)
		if (!builder->lowering.refusal)
			agg_table_build(&aggregation, agg_table);
}
