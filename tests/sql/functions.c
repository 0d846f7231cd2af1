/* Each entry of the table of functions is complete, and no stored name has gone. */
#include "planner/functions.h"
#include "tests/tap.h"

#define VALUE(value, name) value,

static const enum op ops[] = { SCALAR_FUNCTIONS(VALUE) };
static const enum aggregator aggregators[] = { AGGREGATE_FUNCTIONS(VALUE) };

/* Stored views hold these. */
static const char *const stored_ops[] = {
	"abs",	      "add",	    "and",	"bit_and",     "bit_or",	"case",
	"cast",	      "coalesce",   "column",	"constant",    "dev_name",	"divide",
	"equal",      "errno_name", "glob",	"greater",     "greater_equal", "hex",
	"in",	      "in_scope",   "inet",	"inet6",       "is_null",	"less",
	"less_equal", "like",	    "log2",	"multiply",    "negate",	"not",
	"not_equal",  "or",	    "pick",	"remainder",   "shift_left",	"shift_right",
	"subtract",   "sym",	    "symbolic", "syscall_name"
};
static const char *const stored_aggregators[] = {
	"arg_max",	  "arg_min",	     "avg", "count",
	"count_distinct", "histogram",	     "max", "min",
	"percentile",	  "percentile_cont", "sum"
};

static void check_scalar(enum op op)
{
	const struct function *function = op_function(op);
	enum op found;

	tap_ok(function->op == op && op_named(op_name(op), &found) && found == op &&
		       (function->evaluate || op == OP_COLUMN || op == OP_IN_SCOPE ||
			op == OP_SUBQUERY) &&
		       (function->lowering == LOWER_REWRITTEN) == (function->rewrite != NULL),
	       "scalar %s is complete, and its name is its own", function->name);
}

static void check_aggregate(enum aggregator aggregator)
{
	const struct function *function = aggregator_function(aggregator);
	bool has_state = function->accumulation == ACCUMULATE_STATE;
	enum aggregator found;

	/* A state takes one row at a time, so it cannot take a kernel table's entries. */
	tap_ok(function->aggregator == aggregator && function->binding == BIND_AGGREGATE &&
		       aggregator_named(aggregator_name(aggregator), &found) &&
		       found == aggregator &&
		       (has_state || function->accumulation == ACCUMULATE_SUM ||
			function->accumulation == ACCUMULATE_MOMENTS) ==
			       (function->step && function->finish) &&
		       (!has_state || function->table_keeps == TABLE_KEEPS_NOTHING),
	       "aggregate %s is complete, and its name is its own", function->name);
}

int main(void)
{
	enum aggregator aggregator;
	enum op op;

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		check_scalar(ops[i]);
	for (size_t i = 0; i < ARRAY_SIZE(aggregators); i++)
		check_aggregate(aggregators[i]);
	for (size_t i = 0; function_at(i); i++) {
		const struct function *function = function_at(i);

		tap_ok(function->usage &&
			       !strncmp(function->usage, function->name, strlen(function->name)) &&
			       function->least_args <= function->most_args &&
			       function_named(function->name, function->least_args) == function,
		       "%s() can be called as its usage says", function->name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(stored_ops); i++)
		tap_ok(op_named(stored_ops[i], &op), "a stored %s can be read", stored_ops[i]);
	for (size_t i = 0; i < ARRAY_SIZE(stored_aggregators); i++)
		tap_ok(aggregator_named(stored_aggregators[i], &aggregator),
		       "a stored %s can be read", stored_aggregators[i]);
	tap_ok(!op_named("sum", &op) && !aggregator_named("add", &aggregator) &&
		       !function_named("add", 2),
	       "scalars, aggregates and SQL's names are looked up apart");
	return tap_done();
}
