/* binder/aggregates.c - the functions of more than one row. */
#include "binder/calls.h"
#include "binder/finished/finished.h"

/* Inside an aggregate, a name is a field before it is an alias, in whatever clause. */
static const struct bound_expr *operand(struct binder *b, struct selection *s,
					const struct syntax *node)
{
	__typeof__(s->aliases) aliases = s->aliases;
	const struct bound_expr *x;

	if (aliases == ALIASES_BEFORE_FIELDS)
		s->aliases = ALIASES_AFTER_FIELDS;
	x = bind_expr(b, s, node);
	s->aliases = aliases;
	bound_need_key(b, x, "an aggregate");
	return x;
}

static double fraction(struct binder *b, struct selection *s, const struct syntax *node, int whole)
{
	const struct bound_expr *x = operand(b, s, node);
	struct value value;

	bound_need_number(b, x, "a percentile");
	if (!bound_evaluate(b, x, &value) || value.type == TYPE_NULL || value_as_real(&value) < 0 ||
	    value_as_real(&value) > whole)
		bind_fail(b, node->span, NULL, "this must be a constant from 0 to %d", whole);
	return value_as_real(&value) / whole;
}

/* A separator that is NULL is '', which concat() sees to. */
static const struct bound_expr *separator(struct binder *b, struct selection *s,
					  const struct syntax *node)
{
	const struct bound_expr *given;

	if (node->args.count < 2)
		return bound_literal(b, node->span, value_text(",", 1));
	given = operand(b, s, node->args.items[1]);
	return bind_function(b, node->span, op_function(OP_CONCAT),
			     (struct bound_exprs){ &given, 1, 1 });
}

static void take_arguments(struct binder *b, struct selection *s, const struct syntax *node,
			   const struct function *function, struct aggregate *aggregate)
{
	struct syntax *const *args = node->args.items;
	const struct syntax *within = node->call->within;
	enum aggregate_form form = function->form;

	if ((form == FORM_WITHIN) != (within != NULL) || (within && within->descending))
		bind_fail(b, node->span,
			  "Write percentile(x, 99), or percentile_disc(0.99) WITHIN GROUP (ORDER "
			  "BY x).",
			  "%s() %s WITHIN GROUP", function->name,
			  form == FORM_WITHIN ? "needs an ascending" : "takes no");
	if (form == FORM_COUNT && !node->call->distinct &&
	    (!node->args.count || (node->args.count == 1 && args[0]->kind == SYNTAX_STAR)))
		return;
	call_need_args(b, node, function);
	aggregate->argument = &operand(b, s, within ? within : args[0])->expr;
	switch (form) {
	case FORM_PLAIN:
	case FORM_COUNT:
		break;
	case FORM_SEPARATED:
		aggregate->by = &separator(b, s, node)->expr;
		break;
	case FORM_BY:
		aggregate->by = &operand(b, s, args[1])->expr;
		break;
	case FORM_MEDIAN:
		aggregate->fraction = 0.5;
		break;
	case FORM_PERCENT:
		aggregate->fraction = fraction(b, s, args[1], 100);
		break;
	case FORM_WITHIN:
		aggregate->fraction = fraction(b, s, args[0], 1);
		break;
	case FORM_WITH_WIDTH:
		if (node->args.count == 2)
			aggregate->width = bound_bucket_width(b, operand(b, s, args[1]),
							      bound_of(aggregate->argument));
		break;
	}
}

/* Whether the result never falls. Events only add up, but groups and sorted rows come and go. */
static bool only_grows(const struct selection *s, const struct function *function,
		       const struct expr *result)
{
	LIST_EACH(table, s->tables)
		if (!relation_is_events(*table))
			return false;
	return function->counts_rows || (function->is_total && (result->type == TYPE_UNSIGNED ||
								result->kind == KIND_DURATION ||
								result->kind == KIND_BYTES));
}

void bound_describe_aggregate(struct bound_expr *result, const struct aggregate *aggregate)
{
	call_set_kind(aggregator_function(aggregate->aggregator), result,
		      bound_of(aggregate->argument));
	result->expr.is_task = false;
	result->log2_buckets = aggregate->aggregator == AGG_HISTOGRAM && !aggregate->width;
}

static struct bound_expr *result_of(struct binder *b, struct selection *s,
				    const struct aggregate *aggregate)
{
	const struct function *function = aggregator_function(aggregate->aggregator);
	const struct bound_expr *source =
		function->keeps == KEEPS_NO_KIND ? NULL : bound_of(aggregate->argument);
	struct bound_expr *result = bound_node_column(b, s->grouping, aggregate->type, source);

	bound_describe_aggregate(result, aggregate);
	result->traits |= TRAIT_AGGREGATE;
	result->is_total = function->is_total;
	result->only_grows = only_grows(s, function, &result->expr) &&
			     !expr_waits(b, aggregate->argument) &&
			     !expr_waits(b, aggregate->filter);
	return result;
}

bool bound_same_aggregate(struct binder *b, const struct aggregate *x, const struct aggregate *y)
{
	return x->aggregator == y->aggregator && x->fraction == y->fraction &&
	       x->width == y->width && x->distinct == y->distinct &&
	       bound_same(b, bound_of(x->filter), bound_of(y->filter)) &&
	       bound_same(b, bound_of(x->by), bound_of(y->by)) &&
	       bound_same(b, bound_of(x->argument), bound_of(y->argument));
}

/* Equal aggregates share one result. */
static const struct bound_expr *add_aggregate(struct binder *b, struct selection *s,
					      struct span span, struct aggregate aggregate)
{
	struct bound_expr *result;

	aggregate.type = call_result_type(aggregator_function(aggregate.aggregator),
					  bound_of(aggregate.argument));
	LIST_EACH(earlier, s->aggregates)
		if (bound_same_aggregate(b, &earlier->aggregate, &aggregate))
			return earlier->result;
	bind_limit_count(b, span, s->aggregates.count + 1, "aggregates");
	result = result_of(b, s, &aggregate);
	LIST_PUSH(b->arena, s->aggregates, (struct bound_aggregate){ aggregate, result });
	/* The sum is exact until it wraps, and the mean tells when it has. */
	if (aggregate.aggregator == AGG_HISTOGRAM && b->options->sums_histograms) {
		aggregate.width = 0;
		aggregate.aggregator = AGG_SUM;
		result->sum = add_aggregate(b, s, span, aggregate);
		aggregate.aggregator = AGG_AVG;
		result->mean = add_aggregate(b, s, span, aggregate);
	}
	return result;
}

struct aggregate bind_aggregate_call(struct binder *b, struct selection *s,
				     const struct syntax *node, const struct function *function)
{
	struct aggregate made = { .aggregator = function->aggregator,
				  .span = bind_place(b, node->span) };
	struct aggregate *aggregate = &made;

	/* A repeated value changes no extreme. */
	if (node->call->distinct && function->form == FORM_COUNT)
		aggregate->aggregator = AGG_COUNT_DISTINCT;
	else if (function->accumulation != ACCUMULATE_EXTREME &&
		 function->accumulation != ACCUMULATE_BEST_ROW)
		aggregate->distinct = node->call->distinct;
	take_arguments(b, s, node, function, aggregate);
	if (node->call->filter) {
		const struct bound_expr *filter = operand(b, s, node->call->filter);
		struct bound_exprs conditions = { 0 };

		bound_need_condition(b, filter);
		bound_split(b, filter, &conditions);
		aggregate->filter = bound_expr(bound_all(b, conditions));
	}
	if (aggregate->argument)
		aggregate->argument =
			&call_argument(b, function, 0, bound_of(aggregate->argument))->expr;
	made.type = call_result_type(function, bound_of(made.argument));
	return made;
}

const struct bound_expr *bind_aggregate(struct binder *b, struct selection *s,
					const struct syntax *node, const struct function *function)
{
	struct aggregate made = bind_aggregate_call(b, s, node, function);

	bound_need_row(b, bound_of(made.argument), "an aggregate");
	bound_need_row(b, bound_of(made.by), "an aggregate");
	bound_need_row(b, bound_of(made.filter), "an aggregate");
	return bound_copy(b, node->span, add_aggregate(b, s, node->span, made));
}
