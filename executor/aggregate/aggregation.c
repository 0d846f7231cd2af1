/* GROUP BY, over rows or over the entries of kernel tables. */
#include <stdlib.h>
#include <string.h>

#include "executor/aggregate/accumulator.h"
#include "executor/exec_node.h"

struct aggregation;

struct group {
	struct map_entry entry;
	const struct aggregation *owner;
	struct accumulator accumulators[];
};

/* A key that is a column, and an argument that is one or a difference of two. All are integers. */
struct plain_columns {
	size_t key, minuend, subtrahend; /* their offsets in the row, in bytes */
	uint64_t subtracted;		 /* all bits, or none */
	enum type key_type, type;
};

struct aggregation {
	struct exec_node base;
	struct formula *argument; /* by the rule one-argument; NULL if all are count(*) */
	struct plain_columns plain;
	struct formulas keys;
	struct aggregate_call *calls;
	size_t call_count;
	bool cuts_text;
	struct map groups;
	struct group *only;   /* where there are no keys */
	struct group *recent; /* of the last row, where the key is one short text */
	struct value *row;    /* starts with the key that is being looked up */
};

/* Stands for the argument of count(*). */
static const struct value any_row = { .type = TYPE_SIGNED };

static struct group *add_group(struct aggregation *aggregation, uint64_t hash)
{
	struct group *group = (struct group *)map_add(&aggregation->groups, hash, aggregation->row);

	if (!group) {
		context_no_memory(aggregation->base.context);
		return NULL;
	}
	group->owner = aggregation;
	if (!aggregation->keys.count)
		aggregation->only = group;
	return group;
}

static inline struct group *group_of_key(struct aggregation *aggregation, uint64_t hash)
{
	struct map_entry *entry = map_find(&aggregation->groups, hash, aggregation->row);

	return entry ? (struct group *)entry : add_group(aggregation, hash);
}

static struct group *find_group(struct aggregation *aggregation, struct formulas keys,
				const struct value *row)
{
	return group_of_key(aggregation,
			    formulas_key(keys, row, aggregation->row, aggregation->cuts_text));
}

/* A task's events come in runs, so its name or its cgroup is most often the last row's. */
static inline struct group *find_text_group(struct aggregation *aggregation,
					    const struct value *row)
{
	const struct value *key = &row[aggregation->keys.items->column];
	struct group *group = aggregation->recent;
	bool is_short = key->type == TYPE_TEXT && key->text.length - 1 < TEXT_KEY_BYTES;

	if (is_short && group && group->entry.key.values->text.length == key->text.length &&
	    !memcmp(group->entry.key.values->text.bytes, key->text.bytes, key->text.length))
		return group;
	group = find_group(aggregation, aggregation->keys, row);
	if (is_short)
		aggregation->recent = group;
	return group;
}

static inline struct group *group_of_row(struct aggregation *aggregation, const struct value *row)
{
	const struct value *key = formula_lone_integer(aggregation->keys, row);
	struct group *group = aggregation->only;

	if (key)
		group = (struct group *)map_find_integer(&aggregation->groups,
							 hash_mix(0, key->bits), key);
	return group ? group : find_group(aggregation, aggregation->keys, row);
}

static ALWAYS_INLINE void add_row(struct aggregation *aggregation, struct group *group,
				  const struct value *row)
{
	struct aggregate_call *call = aggregation->calls, *end = call + aggregation->call_count;

	if (!group)
		return;
	for (struct accumulator *into = group->accumulators; call < end; call++, into++)
		aggregate_call_add(call, into, row, aggregation->base.context);
}

static ALWAYS_INLINE void add_integer(struct aggregation *aggregation, struct group *group,
				      enum type type, uint64_t bits)
{
	const struct aggregate_call *call = aggregation->calls;
	struct accumulator *into = group->accumulators;

	for (size_t left = aggregation->call_count; left; left--, call++, into++)
		if (!accumulate_integer(&call->aggregate, into, type, bits, 1))
			context_no_memory(aggregation->base.context);
}

static ALWAYS_INLINE void add_argument(struct aggregation *aggregation, struct group *group,
				       const struct value *row)
{
	const struct value *value;

	if (!group)
		return;
	value = aggregation->argument ? formula_value(aggregation->argument, row) : &any_row;
	if (value->type != TYPE_NULL) {
		add_integer(aggregation, group, value->type, value->bits);
		return;
	}
	for (size_t i = 0; i < aggregation->call_count; i++)
		group->accumulators[i].count += !aggregation->calls[i].argument;
}

static void aggregation_push(struct exec_node *self, const struct value *row)
{
	struct aggregation *aggregation = (struct aggregation *)self;

	add_row(aggregation, group_of_row(aggregation, row), row);
}

static void aggregation_push_text(struct exec_node *self, const struct value *row)
{
	struct aggregation *aggregation = (struct aggregation *)self;

	add_row(aggregation, find_text_group(aggregation, row), row);
}

__attribute__((noinline)) static void aggregation_push_argument(struct exec_node *self,
								const struct value *row)
{
	struct aggregation *aggregation = (struct aggregation *)self;

	add_argument(aggregation, group_of_row(aggregation, row), row);
}

static void aggregation_push_text_argument(struct exec_node *self, const struct value *row)
{
	struct aggregation *aggregation = (struct aggregation *)self;

	add_argument(aggregation, find_text_group(aggregation, row), row);
}

static inline const struct value *value_at(const struct value *row, size_t offset)
{
	return (const void *)((const char *)row + offset);
}

/* Two integers of one type never share a hash. */
static void aggregation_push_plain(struct exec_node *self, const struct value *row)
{
	struct aggregation *aggregation = (struct aggregation *)self;
	const struct plain_columns *plain = &aggregation->plain;
	const struct value *key = value_at(row, plain->key);
	const struct value *a = value_at(row, plain->minuend),
			   *b = value_at(row, plain->subtrahend);
	struct map_entry *entry = NULL;

	if (aggregation->groups.count && key->type == plain->key_type && a->type != TYPE_NULL &&
	    b->type != TYPE_NULL)
		entry = map_find_hash(&aggregation->groups, hash_mix(0, key->bits));
	if (entry && entry->key.values->type == key->type)
		add_integer(aggregation, (struct group *)entry, plain->type,
			    a->bits - (b->bits & plain->subtracted));
	else
		aggregation_push_argument(self, row);
}

static bool yield_group(struct aggregation *aggregation, const struct group *group)
{
	size_t keys = aggregation->keys.count;

	for (size_t i = 0; i < keys; i++)
		aggregation->row[i] = group->entry.key.values[i];
	for (size_t i = 0; i < aggregation->call_count; i++)
		if (!accumulator_result(&aggregation->calls[i].aggregate, &group->accumulators[i],
					&aggregation->row[keys + i], aggregation->base.context))
			return false;
	exec_node_yield(&aggregation->base, aggregation->row);
	return true;
}

/* `groups` are in order. */
static bool has_split_group(const struct aggregation *aggregation, struct map_entry **groups)
{
	const struct node *node = aggregation->base.node;
	size_t declared = aggregation->keys.count - node->grouping.implied_keys;
	struct context *context = aggregation->base.context;

	for (size_t i = 1; node->grouping.implied_keys && i < aggregation->groups.count; i++) {
		if (!keys_are_same(groups[i - 1]->key.values, groups[i]->key.values, declared))
			continue;
		context->failed = true;
		diag_query(
			context->diag, node->grouping.keys.items[declared]->span,
			"a column that is neither in GROUP BY nor inside an aggregate has several "
			"values in one group");
		diag_hint(context->diag,
			  "Add it to GROUP BY, or use an aggregate such as max() or arg_max().");
		return true;
	}
	return false;
}

/* With no GROUP BY, no rows make one group too. */
static bool add_empty_group(struct aggregation *aggregation)
{
	if (aggregation->groups.count ||
	    aggregation->keys.count > aggregation->base.node->grouping.implied_keys)
		return true;
	for (size_t i = 0; i < aggregation->keys.count; i++)
		aggregation->row[i] = VALUE_NULL;
	return add_group(aggregation, 0) != NULL;
}

static void aggregation_flush(struct exec_node *self, bool last)
{
	struct aggregation *aggregation = (struct aggregation *)self;
	struct map_entry **groups;
	bool ok;

	(void)last;
	if (!add_empty_group(aggregation))
		return;
	groups = map_sorted(&aggregation->groups);
	ok = groups && !has_split_group(aggregation, groups);
	for (size_t i = 0; ok && i < aggregation->groups.count; i++)
		ok = yield_group(aggregation, (struct group *)groups[i]);
	if (!groups)
		context_no_memory(self->context);
	free(groups);
}

static void group_release(struct map_entry *entry)
{
	struct group *group = (struct group *)entry;

	for (size_t i = 0; group->owner && i < group->owner->call_count; i++)
		accumulator_release(&group->owner->calls[i].aggregate, &group->accumulators[i]);
}

static void aggregation_clear(struct exec_node *self)
{
	struct aggregation *aggregation = (struct aggregation *)self;

	map_clear(&aggregation->groups);
	aggregation->only = aggregation->recent = NULL;
	for (size_t i = 0; i < aggregation->call_count; i++)
		exec_aggregate_clear(&aggregation->calls[i].aggregate);
}

static bool is_integer_column(const struct formula *formula)
{
	return formula->is_column && type_is_integer(formula->type);
}

static bool find_plain_columns(struct aggregation *aggregation)
{
	const struct formula *key = aggregation->keys.items, *argument, *a, *b;

	if (aggregation->keys.count != 1 || !is_integer_column(key))
		return false;
	/* A count takes any value. */
	a = b = argument = aggregation->argument ? aggregation->argument : key;
	if (argument->expr->op == OP_SUBTRACT) {
		a = &argument->args.items[0];
		b = &argument->args.items[1];
	}
	aggregation->plain = (struct plain_columns){ .key = key->column * sizeof(struct value),
						     .minuend = a->column * sizeof(struct value),
						     .subtrahend = b->column * sizeof(struct value),
						     .subtracted = a == b ? 0 : UINT64_MAX,
						     .key_type = key->type,
						     .type = argument->type };
	return is_integer_column(a) && is_integer_column(b);
}

static void specialise(struct aggregation *aggregation)
{
	struct exec_node *base = &aggregation->base;

	for (size_t i = 0; !aggregation->argument && i < aggregation->call_count; i++)
		aggregation->argument = aggregation->calls[i].argument;
	if (base->push == aggregation_push_text)
		base->push = aggregation_push_text_argument;
	else if (find_plain_columns(aggregation))
		base->push = aggregation_push_plain;
	else
		base->push = aggregation_push_argument;
}

struct exec_node *aggregation_new(struct context *context, const struct node *node)
{
	struct aggregation *aggregation = NEW(&context->arena, struct aggregation);
	size_t count = node->grouping.aggregates.count;

	aggregation->base = (struct exec_node){ .push = aggregation_push,
						.flush = aggregation_flush,
						.clear = aggregation_clear };
	aggregation->keys = formulas_new(context, node->grouping.keys);
	if (aggregation->keys.count == 1 && aggregation->keys.items->is_column &&
	    aggregation->keys.items->type == TYPE_TEXT)
		aggregation->base.push = aggregation_push_text;
	aggregation->calls = NEW_ARRAY(&context->arena, struct aggregate_call, count);
	aggregation->call_count = count;
	aggregation->cuts_text = node_cuts_text(node);
	for (size_t i = 0; i < count; i++)
		aggregation->calls[i] =
			aggregate_call_new(context, &node->grouping.aggregates.items[i], node);
	if (node->is_specialised)
		specialise(aggregation);
	aggregation->groups = (struct map){
		.key_width = aggregation->keys.count,
		.entry_size = sizeof(struct group) + count * sizeof(struct accumulator),
		.release = group_release,
	};
	aggregation->row =
		NEW_ARRAY(&context->arena, struct value, aggregation->keys.count + count);
	return &aggregation->base;
}

bool aggregation_can_absorb(const struct exec_node *self)
{
	const struct aggregation *aggregation = (const struct aggregation *)self;

	/* A group keeps its first key, and reals can be equal and yet differ. */
	LIST_EACH(key, aggregation->keys)
		if (!type_is_integer(key->type) && key->type != TYPE_TEXT)
			return false;
	for (size_t i = 0; i < aggregation->call_count; i++)
		if (!accumulation_is_integral(aggregation->calls[i].aggregate.method) ||
		    aggregation->calls[i].aggregate.is_distinct)
			return false;
	return true;
}

void aggregation_absorb(struct exec_node *self, const struct exec_node *other)
{
	struct aggregation *aggregation = (struct aggregation *)self;
	const struct map *groups = &((const struct aggregation *)other)->groups;

	for (const struct map_entry *entry = NULL; (entry = map_next(groups, entry));) {
		const struct group *from = (const struct group *)entry;
		struct group *into;

		for (size_t i = 0; i < aggregation->keys.count; i++)
			aggregation->row[i] = entry->key.values[i];
		into = group_of_key(aggregation, entry->hash);
		for (size_t i = 0; into && i < aggregation->call_count; i++)
			if (!accumulator_absorb(&aggregation->calls[i].aggregate,
						&into->accumulators[i], &from->accumulators[i]))
				context_no_memory(self->context);
	}
}

size_t aggregation_group_count(const struct exec_node *self)
{
	return ((const struct aggregation *)self)->groups.count;
}

/* A `struct contribution`, with its expressions prepared. */
struct prepared_contribution {
	size_t aggregate;
	struct formula *count, *value, *high, *by, *time;
};

struct merger {
	struct aggregation *aggregation;
	struct formula *condition;
	struct formulas keys;
	LIST(struct prepared_contribution) contributions;
};

/* `expr` as `model`'s type, which an integer takes by its bits. Either may be NULL. */
static const struct expr *typed_like(struct arena *arena, const struct expr *expr,
				     const struct expr *model)
{
	if (!expr || !model || expr->type == model->type)
		return expr;
	return expr_new(arena, OP_COALESCE, model->type, expr, NULL);
}

struct merger *merger_new(struct exec_node *aggregation, const struct partial *partial)
{
	const struct grouping *grouping = &aggregation->node->grouping;
	struct context *context = aggregation->context;
	struct arena *arena = &context->arena;
	struct merger *merger = NEW(arena, struct merger);
	struct exprs keys = { 0 };

	merger->aggregation = (struct aggregation *)aggregation;
	merger->condition = formula_new(context, partial->condition);
	for (size_t i = 0; i < partial->keys.count; i++)
		LIST_PUSH(arena, keys,
			  typed_like(arena, partial->keys.items[i], grouping->keys.items[i]));
	merger->keys = formulas_new(context, keys);
	LIST_EACH(contribution, partial->contributions) {
		const struct aggregate *aggregate =
			&grouping->aggregates.items[contribution->aggregate];
		struct prepared_contribution part = { .aggregate = contribution->aggregate };

		part.count = formula_new(context, contribution->count);
		part.value = formula_new(
			context, typed_like(arena, contribution->value, aggregate->argument));
		part.by = formula_new(context, typed_like(arena, contribution->by, aggregate->by));
		part.high = formula_new(context, contribution->high);
		part.time = formula_new(context, contribution->time);
		LIST_PUSH(arena, merger->contributions, part);
	}
	return merger;
}

static uint64_t number_or(struct formula *formula, const struct value *row, uint64_t absent)
{
	const struct value *value = formula ? formula_value(formula, row) : NULL;

	if (!value)
		return absent;
	return value->type == TYPE_NULL ? 0 : value->bits;
}

/* The total is `high` * 2^32 and a rest below 2^64, and `total` has its low 64 bits. */
static uint64_t upper_word(const struct value *total, uint64_t high)
{
	return (uint64_t)((int64_t)high >> 32) + (total->bits < high << 32) +
	       value_is_negative(total);
}

void merger_add(struct merger *merger, const struct value *entry)
{
	struct aggregation *aggregation = merger->aggregation;
	struct group *group;

	if (!formula_holds(merger->condition, entry))
		return;
	group = find_group(aggregation, merger->keys, entry);
	if (!group)
		return;
	LIST_EACH(part, merger->contributions) {
		struct sample sample = { .times = number_or(part->count, entry, 1),
					 .time = number_or(part->time, entry, 0) };

		sample.value = part->value ? formula_value(part->value, entry) : &any_row;
		sample.by = part->by ? formula_value(part->by, entry) : sample.value;
		if (part->high && sample.value->type != TYPE_NULL)
			sample.upper = upper_word(sample.value, number_or(part->high, entry, 0));
		if (sample.times && sample.value->type != TYPE_NULL &&
		    sample.by->type != TYPE_NULL &&
		    !accumulate(&aggregation->calls[part->aggregate].aggregate,
				&group->accumulators[part->aggregate], sample))
			context_no_memory(aggregation->base.context);
	}
}
