/* binder/aggregates.c - the functions of more than one row. */
#include "binder/binder.h"

enum form {
	FORM_PLAIN,	 /* f(x) */
	FORM_BY,	 /* f(x, by) */
	FORM_PERCENT,	 /* f(x, 0..100) */
	FORM_WITHIN,	 /* f(0..1) WITHIN GROUP (ORDER BY x) */
	FORM_WITH_WIDTH, /* f(x [, width]) */
};

static const struct aggregate_function {
	const char *name;
	enum aggregator aggregator;
	enum form form;
} functions[] = {
	{ "arg_max", AGG_ARG_MAX, FORM_BY },
	{ "arg_min", AGG_ARG_MIN, FORM_BY },
	{ "avg", AGG_AVG, FORM_PLAIN },
	{ "count", AGG_COUNT, FORM_PLAIN },
	{ "histogram", AGG_HISTOGRAM, FORM_WITH_WIDTH },
	{ "max", AGG_MAX, FORM_PLAIN },
	{ "median", AGG_PERCENTILE, FORM_PLAIN },
	{ "min", AGG_MIN, FORM_PLAIN },
	{ "percentile", AGG_PERCENTILE, FORM_PERCENT },
	{ "percentile_cont", AGG_PERCENTILE_CONT, FORM_WITHIN },
	{ "percentile_disc", AGG_PERCENTILE, FORM_WITHIN },
	{ "sum", AGG_SUM, FORM_PLAIN },
};

const char *aggregate_name(size_t index)
{
	return index < ARRAY_SIZE(functions) ? functions[index].name : NULL;
}

/* Inside an aggregate, a name is a field before it is an alias, in whatever clause. */
static const struct bound_expr *operand(struct binder *b, struct selection *s,
					const struct syntax *node)
{
	__typeof__(s->aliases) aliases = s->aliases;
	const struct bound_expr *bound;

	if (aliases == ALIASES_BEFORE_FIELDS)
		s->aliases = ALIASES_AFTER_FIELDS;
	bound = bind_expr(b, s, node);
	s->aliases = aliases;
	bound_need_row(b, bound, "an aggregate");
	bound_need_key(b, bound, "an aggregate");
	return bound;
}

static double fraction(struct binder *b, struct selection *s, const struct syntax *node, int whole)
{
	const struct bound_expr *bound = operand(b, s, node);
	struct value value;

	bound_need_number(b, bound, "a percentile");
	if (!bound_evaluate(b, bound, &value) || value.type == TYPE_NULL ||
	    value_as_real(&value) < 0 || value_as_real(&value) > whole)
		bind_fail(b, node->span, NULL, "this must be a constant from 0 to %d", whole);
	return value_as_real(&value) / whole;
}

static uint64_t width(struct binder *b, struct selection *s, const struct syntax *node,
		      const struct bound_expr *argument)
{
	const struct bound_expr *bound = operand(b, s, node);
	struct value value;

	(void)common_unit(b, argument, bound);
	if (!bound_evaluate(b, bound, &value) || !type_is_integer(value.type) || value.integer <= 0)
		bind_fail(b, node->span, NULL,
			  "a bucket's width must be a positive whole constant");
	return value.bits;
}

static void take_arguments(struct binder *b, struct selection *s, const struct syntax *node,
			   const struct aggregate_function *function, struct aggregate *aggregate)
{
	struct syntax *const *args = node->args.items;
	const struct syntax *within = node->call->within;
	enum form form = function->form;
	size_t least = form == FORM_BY || form == FORM_PERCENT ? 2 : 1;

	if ((form == FORM_WITHIN) != (within != NULL) || (within && within->descending))
		bind_fail(b, node->span,
			  "Write percentile(x, 99), or percentile_disc(0.99) WITHIN GROUP (ORDER "
			  "BY x).",
			  "%s() %s WITHIN GROUP", function->name,
			  form == FORM_WITHIN ? "needs an ascending" : "takes no");
	if (function->aggregator == AGG_COUNT && !node->call->distinct &&
	    (!node->args.count || (node->args.count == 1 && args[0]->kind == SYNTAX_STAR)))
		return;
	call_need_args(b, node, least, form == FORM_WITH_WIDTH ? 2 : least);
	aggregate->argument = &operand(b, s, within ? within : args[0])->expr;
	if (form == FORM_BY)
		aggregate->by = &operand(b, s, args[1])->expr;
	else if (form == FORM_PERCENT)
		aggregate->fraction = fraction(b, s, args[1], 100);
	else if (form == FORM_WITHIN)
		aggregate->fraction = fraction(b, s, args[0], 1);
	else if (node->args.count == 2)
		aggregate->width = width(b, s, args[1], bound_of(aggregate->argument));
	else if (function->aggregator == AGG_PERCENTILE)
		aggregate->fraction = 0.5;
}

static enum type result_type(struct binder *b, const struct aggregate *aggregate, const char *name)
{
	const struct bound_expr *argument = bound_of(aggregate->argument);
	enum aggregator aggregator = aggregate->aggregator;
	const char *user = arena_printf(b->arena, "%s()", name);

	if (!argument || aggregator == AGG_COUNT || aggregator == AGG_COUNT_DISTINCT)
		return TYPE_SIGNED;
	if (aggregator == AGG_SUM || aggregator == AGG_AVG)
		bound_need_number(b, argument, user);
	if (aggregator >= AGG_PERCENTILE)
		bound_need_integer(b, argument, user);
	if (aggregator == AGG_AVG || aggregator == AGG_PERCENTILE_CONT)
		return TYPE_REAL;
	return aggregator == AGG_HISTOGRAM ? TYPE_HISTOGRAM : argument->expr.type;
}

/* Events only ever add up. Groups and sorted rows come and go. */
static bool only_grows(const struct selection *s, const struct aggregate *aggregate, enum kind kind)
{
	enum aggregator aggregator = aggregate->aggregator;

	LIST_EACH(table, s->tables)
		if ((*table)->grouped || (*table)->sorted)
			return false;
	if (aggregator == AGG_SUM)
		return aggregate->type == TYPE_UNSIGNED || kind == KIND_DURATION ||
		       kind == KIND_BYTES;
	return aggregator == AGG_COUNT || aggregator == AGG_COUNT_DISTINCT ||
	       aggregator == AGG_HISTOGRAM;
}

static const struct bound_expr *result_of(struct binder *b, struct selection *s,
					  const struct aggregate *aggregate)
{
	enum aggregator aggregator = aggregate->aggregator;
	bool counts = aggregator == AGG_COUNT || aggregator == AGG_COUNT_DISTINCT;
	bool picks = aggregator >= AGG_MIN && aggregator <= AGG_ARG_MAX;
	struct bound_expr *result = draft_column(b, s->grouping, aggregate->type,
						 counts ? NULL : bound_of(aggregate->argument));
	enum kind kind = result->expr.kind;

	/* The sum of two pointers or of two system calls is neither. */
	if (!picks && kind != KIND_DURATION && kind != KIND_TIME && kind != KIND_BYTES)
		result->expr.kind = KIND_NUMBER;
	if (!picks)
		result->expr.symbols = NULL;
	result->expr.is_task = false;
	result->traits |= TRAIT_AGGREGATE;
	result->is_total = counts || aggregator == AGG_SUM;
	result->only_grows = only_grows(s, aggregate, kind);
	result->log2_buckets = aggregator == AGG_HISTOGRAM && !aggregate->width;
	return result;
}

static bool same_aggregate(struct binder *b, const struct aggregate *x, const struct aggregate *y)
{
	return x->aggregator == y->aggregator && x->fraction == y->fraction &&
	       x->width == y->width && bound_same(b, bound_of(x->filter), bound_of(y->filter)) &&
	       bound_same(b, bound_of(x->by), bound_of(y->by)) &&
	       bound_same(b, bound_of(x->argument), bound_of(y->argument));
}

const struct bound_expr *bind_aggregate(struct binder *b, struct selection *s,
					const struct syntax *node, size_t index)
{
	const struct aggregate_function *function = &functions[index];
	struct bound_aggregate bound = {
		.aggregate = { .aggregator = function->aggregator,
			       .span = bind_place(b, node->span) },
	};
	struct aggregate *aggregate = &bound.aggregate;

	if (node->call->distinct && function->aggregator != AGG_COUNT)
		bind_fail(b, node->span, NULL, "only count() takes DISTINCT");
	if (node->call->distinct)
		aggregate->aggregator = AGG_COUNT_DISTINCT;
	take_arguments(b, s, node, function, aggregate);
	if (node->call->filter) {
		const struct bound_expr *filter = operand(b, s, node->call->filter);
		struct bound_exprs conditions = { 0 };

		bound_need_condition(b, filter);
		bound_split(b, filter, &conditions);
		aggregate->filter = bound_expr(bound_all(b, conditions));
	}
	aggregate->type = result_type(b, aggregate, function->name);
	LIST_EACH(earlier, s->aggregates)
		if (same_aggregate(b, &earlier->aggregate, aggregate))
			return bound_copy(b, node->span, earlier->result);
	bind_limit_count(b, node->span, s->aggregates.count + 1, "aggregates");
	bound.result = result_of(b, s, aggregate);
	LIST_PUSH(b->arena, s->aggregates, bound);
	return bound_copy(b, node->span, bound.result);
}

static void check_window(struct binder *b, struct selection *s, const struct syntax *node)
{
	const struct relation *last = s->tables.items[s->tables.count - 1];
	const struct syntax *order = node->call->window_order;

	if (!node->call->has_window)
		bind_fail(b, node->span, "Write lag(x) OVER (PARTITION BY cpu), or lag(x) OVER ().",
			  "lag() needs OVER");
	if (!relation_is_events(last))
		bind_fail(b, node->span, NULL,
			  "lag() goes by time, and grouped or sorted rows have none");
	if (s->has_unpaired)
		bind_fail(b, node->span, "Use lag() in a subquery, before the LEFT JOIN.",
			  "lag() goes by time, and the rows of a LEFT JOIN are not in time order");
	if (order && (order->descending || !bound_same(b, bind_expr(b, s, order), last->end)))
		bind_fail(b, order->span, "Leave ORDER BY out.",
			  "lag() always goes by the time of a row's last event");
}

const struct bound_expr *bind_lag(struct binder *b, struct selection *s, const struct syntax *node)
{
	struct draft *draft = draft_new(b, node->span, NODE_LAG, NULL);
	const struct bound_expr *value;
	struct bound_expr *result;

	call_need_args(b, node, 1, 1);
	check_window(b, s, node);
	value = bind_expr(b, s, node->args.items[0]);
	draft->node.lag.value = &value->expr;
	LIST_EACH(key, node->call->partition)
		LIST_PUSH(b->arena, draft->node.lag.partition, &bind_expr(b, s, *key)->expr);
	bind_limit_count(b, node->span, draft->node.lag.partition.count, "keys");
	bind_limit_count(b, node->span, s->lags.count + 1, "calls of lag()");
	LIST_PUSH(b->arena, s->lags, draft);
	result = bound_copy(b, node->span, draft_column(b, draft, value->expr.type, value));
	result->traits |= TRAIT_LAG;
	return result;
}
