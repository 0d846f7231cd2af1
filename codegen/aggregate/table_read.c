/* codegen/aggregate/table_read.c - turns a table's entries back into parts of aggregates. */
#include "codegen/aggregate/table_build.h"
#include "codegen/join/halves.h"

static const struct expr *sum_column(const struct table_build *build, const struct kexpr *kexpr)
{
	return entry_column(build, build->hitcount + 1 + kexprs_find(build->agg_table->sums, kexpr),
			    NULL);
}

static const struct expr *decoded_sum(const struct table_build *build, const struct kexpr *kexpr)
{
	if (kexprs_find(build->agg_table->sums, kexpr) < build->agg_table->sums.count)
		return sum_column(build, kexpr);
	return expr_new(build->arena, kexpr->op == KEXPR_ADD ? OP_ADD : OP_SUBTRACT, TYPE_UNSIGNED,
			sum_column(build, kexpr->left), sum_column(build, kexpr->right));
}

static const struct expr *decoded_maximum(const struct table_build *build,
					  const struct partial_agg *partial_agg)
{
	const struct agg_table *agg_table = build->agg_table;
	size_t index =
		kexprs_find(agg_table->maxima, encoded_maximum(build->aggregation, partial_agg));
	const struct expr *most =
		entry_column(build, build->hitcount + 1 + agg_table->sums.count + index, NULL);

	if (!partial_agg->reversed)
		return decode_with(build->arena, OP_ADD, most, partial_agg->base);
	return expr_new(build->arena, OP_SUBTRACT, TYPE_UNSIGNED,
			decode_number(build->arena, partial_agg->base), most);
}

static const struct expr *times_count(struct arena *arena, const struct expr *value,
				      const struct contribution *part)
{
	return expr_new(arena, OP_MULTIPLY, value->type, value, part->count);
}

static const struct expr *upper_total(const struct table_build *build,
				      const struct partial_agg *partial_agg,
				      const struct contribution *part)
{
	struct arena *arena = build->arena;
	uint64_t bias = can_be_negative(partial_agg->kexpr, partial_agg->type) ? SIGN_BIT >> 32 : 0;

	if (partial_agg->upper_key)
		return times_count(arena,
				   expr_substitute(arena, partial_agg->upper_key, build->columns),
				   part);
	if (!partial_agg->upper_sum)
		return NULL;
	return expr_new(arena, OP_SUBTRACT, TYPE_SIGNED, sum_column(build, partial_agg->upper_sum),
			times_count(arena, decode_number(arena, bias), part));
}

static struct contribution contribution_of(const struct table_build *build,
					   const struct partial_agg *partial_agg)
{
	struct arena *arena = build->arena;
	struct contribution part = { .aggregate = partial_agg->aggregate,
				     .count = entry_column(build, build->hitcount, NULL) };

	if (partial_agg->kind == PARTIAL_COUNT) {
		part.value = expr_substitute(arena, partial_agg->value, build->columns);
		if (partial_agg->multiplies) {
			part.high = times_count(arena,
						expr_new(arena, OP_SHIFT_RIGHT, part.value->type,
							 part.value, decode_number(arena, 32)),
						&part);
			part.value = times_count(arena, part.value, &part);
		}
	} else if (partial_agg->kind == PARTIAL_SUM) {
		const struct kexpr *kexpr = partial_agg->kexpr;

		part.high = upper_total(build, partial_agg, &part);
		if (partial_agg->sums_halves)
			part.value = decode_halves(
				arena, sum_column(build, kexpr_low_half(arena, kexpr)), part.high);
		else
			part.value = decoded_sum(build, kexpr);
		part.value = decode_as(arena, part.value, partial_agg->type);
	} else {
		part.value =
			decode_as(arena, decoded_maximum(build, partial_agg), partial_agg->type);
	}
	if (partial_agg->kind == PARTIAL_ARG_MAXIMUM) {
		part.by = part.value;
		part.value = expr_substitute(arena, partial_agg->value, build->saved);
		part.time = build->saved_time;
	}
	return part;
}

const struct partial *table_read_plan(const struct table_build *build)
{
	struct arena *arena = build->arena;
	const struct node *target = build->aggregation->target;
	const struct expr *group = expr_substitute(arena, build->agg_table->group, build->columns);
	struct partial *partial = NEW(arena, struct partial);
	struct exprs conditions = { 0 };

	partial->target = target;
	for (size_t i = 0; i < group->args.count; i++) {
		if (i < target->grouping.keys.count)
			LIST_PUSH(arena, partial->keys, group->args.items[i]);
		else
			LIST_PUSH(arena, conditions, group->args.items[i]);
	}
	partial->condition = expr_all(arena, conditions);
	LIST_EACH(partial_agg, build->agg_table->partial_aggs)
		LIST_PUSH(arena, partial->contributions, contribution_of(build, *partial_agg));
	return partial;
}
