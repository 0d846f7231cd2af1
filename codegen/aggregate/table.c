/*
 * codegen/aggregate/table.c - gives one aggregate table its sums and maxima.
 *
 *     SELECT sum(bytes_alloc - bytes_req), max(bytes_req) FROM kmalloc
 *
 *     kmalloc  hist:keys=CONTEXT:vals=bytes_alloc,bytes_req
 *              :most_1=bytes_req:onmax($most_1).save(common_pid)
 *
 * vals takes no arithmetic, so the reader subtracts the two sums. onmax must have an action, so it
 * saves a field that nobody reads. It is not atomic either, so the key is the CPU and the interrupt
 * level, and the reader takes the greatest of the entries.
 */
#include "codegen/aggregate/table.h"

#include <string.h>

#include "codegen/aggregate/table_build.h"
#include "codegen/join/halves.h"
#include "codegen/rules/rules.h"

enum {
	MOST_MAXIMA = 4,
	MOST_CONTEXT_CPUS = 16,
};

size_t kexprs_find(struct kexprs kexprs, const struct kexpr *kexpr)
{
	size_t index = 0;

	while (index < kexprs.count && !kexpr_equal(kexprs.items[index], kexpr))
		index++;
	return index;
}

void kexprs_include(struct arena *arena, struct kexprs *kexprs, const struct kexpr *kexpr)
{
	if (kexprs_find(*kexprs, kexpr) == kexprs->count)
		LIST_PUSH(arena, *kexprs, kexpr);
}

/* On a synthetic event one field serves the sum, minimum and maximum, unless it is cut. */
const struct kexpr *encoded_maximum(const struct aggregation *aggregation,
				    const struct partial_agg *partial_agg)
{
	struct arena *arena = aggregation->join->builder->arena;
	const struct kexpr *kexpr = partial_agg->kexpr,
			   *base = kexpr_constant(arena, partial_agg->base);

	if (aggregation->join->triggers->from.producer && !aggregation->at_join &&
	    kexpr->op != KEXPR_CONSTANT && !triggers_cut_field(aggregation->join->triggers, kexpr))
		kexpr = kexpr_node(arena, KEXPR_FIELD, kexpr, NULL, 0);
	return partial_agg->reversed ? kexpr_subtract(arena, base, kexpr)
				     : kexpr_subtract(arena, kexpr, base);
}

static const struct partial_agg *in_halves(struct arena *arena, const struct partial_agg *whole)
{
	struct partial_agg *halves = arena_copy(arena, whole, sizeof(*whole));

	halves->sums_halves = true;
	if (!whole->upper_key)
		halves->upper_sum = partial_agg_upper_half(arena, whole);
	return halves;
}

bool agg_table_add(struct aggregation *aggregation, struct agg_table *agg_table,
		   const struct partial_agg *partial_agg)
{
	struct arena *arena = aggregation->join->builder->arena;
	const struct kexpr *kexpr = partial_agg->kexpr;

	if (partial_agg->kind == PARTIAL_SUM &&
	    triggers_cut_field(aggregation->join->triggers, kexpr)) {
		partial_agg = in_halves(arena, partial_agg);
		kexpr = kexpr_low_half(arena, kexpr);
	}
	if (partial_agg->kind == PARTIAL_SUM) {
		bool split = !partial_agg->upper_sum &&
			     rule_two_sums(aggregation->join->triggers, kexpr);
		const struct kexpr *first = split ? kexpr->left : kexpr;
		const struct kexpr *second = split ? kexpr->right : partial_agg->upper_sum;
		size_t count = agg_table->sums.count;

		if (count + (kexprs_find(agg_table->sums, first) == count) +
			    (second && kexprs_find(agg_table->sums, second) == count) >
		    TRIGGER_SUMS)
			return false;
		kexprs_include(arena, &agg_table->sums, first);
		if (second)
			kexprs_include(arena, &agg_table->sums, second);
	} else if (partial_agg->kind != PARTIAL_COUNT) {
		/* A trigger can save once, and does it for its first maximum. */
		if (partial_agg->kind == PARTIAL_ARG_MAXIMUM
			    ? agg_table->arg_maximum != NULL
			    : agg_table->maxima.count == MOST_MAXIMA)
			return false;
		if (partial_agg->kind == PARTIAL_ARG_MAXIMUM)
			agg_table->arg_maximum = partial_agg;
		kexprs_include(arena, &agg_table->maxima,
			       encoded_maximum(aggregation, partial_agg));
	}
	LIST_PUSH(arena, agg_table->partial_aggs, partial_agg);
	return true;
}

const struct expr *entry_column(const struct table_build *build, size_t column,
				const struct kexpr *kexpr)
{
	return expr_column(build->arena, column,
			   !kexpr || kexpr_is_number(kexpr) ? TYPE_UNSIGNED : kexpr->leaf->type);
}

static void add_sums(struct table_build *build)
{
	LIST_EACH(kexpr, build->agg_table->sums) {
		struct operand operand = hist_operand(build->triggers, build->hist, *kexpr).operand;
		struct cell cell = { CELL_NUMBER,
				     operand.kind == OPERAND_FIELD ? operand.name : NULL, 0 };

		if (operand.modifier)
			refuse(&build->builder->lowering, NO_SPAN, "a trigger cannot sum buckets");
		LIST_PUSH(build->arena, build->hist->trigger.sums, operand);
		LIST_PUSH(build->arena, build->hist->table.sums, cell);
	}
}

static const struct expr *save(struct table_build *build, struct action *action,
			       const struct kexpr *kexpr)
{
	const struct field *field = triggers_field(build->triggers, kexpr);
	struct table *table = &build->hist->table;
	size_t column = build->hitcount + 1 + table->sums.count + table->maxima, index = 0;
	struct cell cell = { CELL_NUMBER, NULL, 0 };

	if (!field || !field->name || field->layout == LAYOUT_ARRAY || strlen(field->name) < 2) {
		refuse(&build->builder->lowering, NO_SPAN,
		       "a maximum can only save fields beside it");
		return entry_column(build, column, kexpr);
	}
	while (index < table->saved.count &&
	       strcmp(table->saved.items[index].label, field->name) != 0)
		index++;
	if (index == table->saved.count) {
		if (!kexpr_is_number(kexpr))
			cell = (struct cell){ CELL_TEXT, NULL, kexpr_longest_text(kexpr) };
		cell.label = field->name;
		LIST_PUSH(build->arena, table->saved, cell);
		LIST_PUSH(build->arena, action->parameters,
			  (struct operand){ .kind = OPERAND_FIELD, .name = field->name });
	}
	return entry_column(build, column + index, kexpr);
}

static const struct expr *save_whole(struct table_build *build, struct action *action,
				     const struct kexpr *kexpr)
{
	struct arena *arena = build->arena;
	const struct expr *low;

	if (!triggers_cut_field(build->triggers, kexpr))
		return save(build, action, kexpr);
	low = save(build, action, kexpr_low_half(arena, kexpr));
	return decode_halves(arena, low, save(build, action, kexpr_high_half(arena, kexpr)));
}

static void add_saving(struct table_build *build, struct action *action)
{
	const struct kexprs *raw_kexprs = &build->aggregation->raw.kexprs;
	struct lowering *lowering = &build->builder->lowering;
	bool *used = NEW_ARRAY(build->arena, bool, raw_kexprs->count + 1);

	action->kind = ACTION_SAVE;
	if (!build->agg_table->arg_maximum) {
		save(build, action,
		     lower_common(lowering, build->triggers->table, READ_FIELD, "common_pid"));
		return;
	}
	build->saved_time = save_whole(
		build, action, lower_common(lowering, build->triggers->table, READ_TIME, NULL));
	expr_mark_columns(build->agg_table->arg_maximum->value, used);
	for (int numbers = 1; numbers >= 0; numbers--)
		for (size_t i = 0; i < raw_kexprs->count; i++)
			if (used[i] && kexpr_is_number(raw_kexprs->items[i]) == numbers)
				build->saved[i] = save_whole(build, action, raw_kexprs->items[i]);
}

/* onmax needs an action and only one can save, so the others fire an event that is never enabled.
 */
static void add_dummy_action(struct table_build *build, struct action *action,
			     struct typed_operand typed)
{
	static const struct field value = { .name = "value", .size = 8 };
	struct builder *builder = build->builder;

	if (!builder->dummy_event) {
		builder->dummy_event = builder_synthetic(builder, "nothing");
		LIST_PUSH(build->arena, builder->dummy_event->fields, &value);
	}
	action->kind = ACTION_TRACE;
	action->synthetic = builder->dummy_event->name;
	LIST_PUSH(build->arena, action->parameters, typed.operand);
}

static bool is_reversed(const struct kexpr *kexpr)
{
	while (kexpr->right && kexpr->left->right)
		kexpr = kexpr->left;
	return kexpr->op == KEXPR_SUBTRACT && kexpr->left->op == KEXPR_CONSTANT;
}

static void add_maxima(struct table_build *build)
{
	const struct agg_table *agg_table = build->agg_table;
	size_t saver =
		agg_table->arg_maximum
			? kexprs_find(agg_table->maxima,
				      encoded_maximum(build->aggregation, agg_table->arg_maximum))
			: 0;

	build->hist->table.maxima = agg_table->maxima.count;
	for (size_t i = 0; i < agg_table->maxima.count; i++) {
		const struct kexpr *kexpr = agg_table->maxima.items[i];
		struct action *action = NEW(build->arena, struct action);

		struct typed_operand typed =
			hist_define(build->triggers, build->hist,
				    i == saver ? kexpr : kexpr_unsigned(build->arena, kexpr),
				    is_reversed(kexpr) ? "least" : "most");

		action->handler = ON_MAX;
		action->subject = typed.operand.name;
		if (i == saver)
			add_saving(build, action);
		else
			add_dummy_action(build, action, typed);
		LIST_PUSH(build->arena, build->hist->trigger.actions, action);
	}
}

/* Where the keys leave no room for the context, a small machine can have a trigger for each. */
static void build_each_context(struct aggregation *aggregation, const struct agg_table *agg_table)
{
	const struct event_triggers *triggers = aggregation->join->triggers;
	struct lowering *lowering = &triggers->builder->lowering;
	struct arena *arena = lowering->arena;
	const struct kexpr *cpu = lower_common(lowering, triggers->table, READ_CPU, NULL);
	const struct kexpr *flags =
		lower_common(lowering, triggers->table, READ_FIELD, "common_flags");
	const struct kpred *hard = kpred_bits(arena, flags, HARD_INTERRUPT_FLAGS);
	const struct kpred *any = kpred_bits(arena, flags, INTERRUPT_FLAGS);
	const struct kpred *levels[] = { kpred_not(arena, any),
					 kpred_and(arena, any, kpred_not(arena, hard)), hard };
	bool task_only = event_is_task_only(triggers->event);
	struct agg_table context = *agg_table;

	context.is_one_context = true;
	for (unsigned number = 0; number < lowering->cpus; number++) {
		for (size_t i = 0; i < (task_only ? 1 : ARRAY_SIZE(levels)); i++) {
			context.when = kpred_and(arena, agg_table->when,
						 kpred_between(arena, cpu, number, number));
			context.when =
				kpred_and(arena, context.when, task_only ? &kpred_true : levels[i]);
			agg_table_build(aggregation, &context);
		}
	}
}

void agg_table_build(struct aggregation *aggregation, const struct agg_table *agg_table)
{
	struct join_builder *join = aggregation->join;
	struct arena *arena = join->builder->arena;
	size_t raw_kexprs = aggregation->raw.kexprs.count + 1;
	struct table_build build = { .aggregation = aggregation,
				     .builder = join->builder,
				     .arena = arena,
				     .triggers = join->triggers,
				     .agg_table = agg_table,
				     .columns = NEW_ARRAY(arena, const struct expr *, raw_kexprs),
				     .saved = NEW_ARRAY(arena, const struct expr *, raw_kexprs) };

	if (!aggregation->at_join && agg_table->maxima.count && !agg_table->is_one_context &&
	    join->builder->engine == ENGINE_KERNEL && join->builder->lowering.cpus &&
	    join->builder->lowering.cpus <= MOST_CONTEXT_CPUS && !table_keys_fit(&build)) {
		build_each_context(aggregation, agg_table);
		return;
	}
	if (aggregation->at_join) {
		build.hist = triggers_main(build.triggers);
	} else {
		build.hist = triggers_add_hist(
			build.triggers,
			kpred_and(arena, kpred_and(arena, build.triggers->condition, join->pending),
				  agg_table->when),
			NULL);
	}
	table_add_keys(&build);
	build.hist->table.purpose = "groups";
	build.hitcount = build.hist->trigger.keys.count;
	add_sums(&build);
	add_maxima(&build);
	if (!join->builder->lowering.refusal)
		build.hist->table.partial = table_read_plan(&build);
}
