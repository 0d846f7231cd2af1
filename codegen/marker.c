/*
 * codegen/marker.c - brings the top-level trace_marker into a private instance.
 *
 * No trigger can copy a marker's text; a filter can only test it. So each condition on the text
 * gets a bit, and one trigger for each combination forwards those bits in place of the text:
 *
 *     SELECT count(*) FROM ftrace.print WHERE buf LIKE 'start%'
 *
 *     print     hist:keys=common_cpu:P_outcome_1=0,...trace(P_marker,...) if !(buf ~ "start*")
 *     print     hist:keys=common_cpu:P_outcome_3=1,...trace(P_marker,...) if buf ~ "start*"
 *     P_marker  hist:keys=common_cpu if outcome & 1
 */
#include "codegen/output_rows.h"
#include "planner/tree.h"

#define FORWARDED "marker"

enum {
	MOST_CONDITIONS = 4
};

struct marker {
	struct arena *arena;
	const char *prefix;
	struct lowering lowering; /* for its refusal */
	const struct event *original;
	struct event *forwarded;
	const struct field *text, *outcome;
	struct span first_use;	 /* of the text */
	struct exprs conditions; /* of column 0, the text */
};

static void refuse_use(struct marker *marker, struct span span)
{
	refuse(&marker->lowering, span,
	       "triggers can test a marker's text, with =, IN, LIKE or GLOB and a constant; "
	       "reading "
	       "it takes the process, kprobes and BTF");
}

static void define_forwarded(struct marker *marker, const struct event *original)
{
	static const struct field outcome = {
		.name = "outcome", .declared = "u64", .size = 8, .value_size = 8
	};

	marker->original = original;
	marker->outcome = &outcome;
	marker->forwarded = NEW(marker->arena, struct event);
	*marker->forwarded = (struct event){ .system = "synthetic",
					     .name = arena_printf(marker->arena, "%s_" FORWARDED,
								  marker->prefix),
					     .class = EVENT_MARKER };
	LIST_EACH(field, original->fields) {
		if ((*field)->layout == LAYOUT_INTEGER)
			LIST_PUSH(marker->arena, marker->forwarded->fields, *field);
		else
			marker->text = *field;
	}
}

static bool is_text(const struct expr *expr, const bool *texts)
{
	return expr->op == OP_COLUMN && texts[expr->column];
}

static const struct expr *as_bit(struct marker *marker, const struct expr *condition,
				 size_t text_arg)
{
	struct arena *arena = marker->arena;
	size_t column = condition->args.items[text_arg]->column, bit = 0;
	struct expr *general = arena_copy(arena, condition, sizeof(*general)), *outcome;
	bool has_null = false;

	general->args = (struct exprs){ 0 };
	for (size_t i = 0; i < condition->args.count; i++) {
		if (i != text_arg && condition->args.items[i]->op != OP_CONSTANT)
			refuse_use(marker, condition->span);
		has_null |= condition->args.items[i]->op == OP_CONSTANT &&
			    condition->args.items[i]->constant.type == TYPE_NULL;
		LIST_PUSH(arena, general->args,
			  i == text_arg ? expr_column(arena, 0, TYPE_TEXT)
					: condition->args.items[i]);
	}
	while (bit < marker->conditions.count &&
	       !expr_equal(marker->conditions.items[bit], general))
		bit++;
	if (bit == MOST_CONDITIONS)
		refuse(&marker->lowering, condition->span,
		       "a live query can make %d different tests of a marker's text",
		       MOST_CONDITIONS);
	else if (bit == marker->conditions.count)
		LIST_PUSH(arena, marker->conditions, general);
	outcome = expr_new(arena, OP_NOT_EQUAL, TYPE_SIGNED,
			   expr_new(arena, OP_BIT_AND, TYPE_UNSIGNED,
				    expr_column(arena, column, TYPE_UNSIGNED),
				    expr_constant(arena, value_integer(TYPE_SIGNED, 1U << bit))),
			   expr_constant(arena, value_integer(TYPE_SIGNED, 0)));
	if (!has_null)
		return outcome;
	/* Beside a NULL, what is not true is unknown. */
	outcome = expr_new(arena, OP_CASE, TYPE_SIGNED, outcome,
			   expr_constant(arena, value_integer(TYPE_SIGNED, 1)));
	LIST_PUSH(arena, outcome->args, expr_constant(arena, VALUE_NULL));
	return outcome;
}

static const struct expr *rewrite_expr(struct marker *marker, const struct expr *expr,
				       const bool *texts)
{
	struct expr *copy;

	if (is_text(expr, texts))
		refuse_use(marker, expr->span);
	if (!expr->args.count)
		return expr;
	copy = arena_copy(marker->arena, expr, sizeof(*copy));
	copy->args = (struct exprs){ 0 };
	for (size_t i = 0; i < expr->args.count; i++) {
		const struct expr *arg = expr->args.items[i];

		if (is_text(arg, texts) && expr->op == OP_IS_NULL)
			arg = expr_column(marker->arena, arg->column, TYPE_UNSIGNED);
		else if (is_text(arg, texts) && op_is_condition(expr->op))
			return as_bit(marker, expr, i);
		else
			arg = rewrite_expr(marker, arg, texts);
		LIST_PUSH(marker->arena, copy->args, arg);
	}
	return copy;
}

static bool reads_text(const struct expr *expr, const bool *texts, size_t width)
{
	LIST_EACH(arg, expr->args)
		if (reads_text(*arg, texts, width))
			return true;
	return expr->op == OP_COLUMN && expr->column < width && texts[expr->column];
}

static void rewrite_scan(struct marker *marker, struct scan *scan, bool *texts)
{
	if (!marker->forwarded)
		define_forwarded(marker, scan->event);
	scan->event = marker->forwarded;
	for (size_t i = 0; i < scan->columns.count; i++) {
		struct scan_column *column = &scan->columns.items[i];

		if (column->task && reads_text(column->task, texts, i))
			refuse(&marker->lowering, column->span,
			       "a live marker's text cannot be the id of a task to look up");
		texts[i] = column->field && column->field == marker->text;
		if (texts[i] && !marker->first_use.end)
			marker->first_use = column->span;
		if (texts[i])
			*column = (struct scan_column){ .field = marker->outcome,
							.type = TYPE_UNSIGNED,
							.span = column->span };
	}
}

/* Whether a column of input number `input` comes out as it is, and is compared with no other. */
static bool passes_text(const struct node *node, size_t input)
{
	if (node->kind == NODE_JOIN)
		return !input || node->join.type == JOIN_INNER || node->join.type == JOIN_LEFT;
	return node->kind != NODE_DISTINCT && node->kind != NODE_UNION &&
	       node->kind != NODE_INTERSECT && node->kind != NODE_EXCEPT;
}

/* Returns which of the node's columns are a marker's text. */
static const bool *rewrite(struct marker *marker, struct node *node)
{
	bool *texts = NEW_ARRAY(marker->arena, bool, node->width + 1);
	struct node *inputs[3];
	size_t count = node_inputs(node, inputs), filled = 0;

	if (node->kind == NODE_SCAN && node->scan.event->class == EVENT_MARKER)
		rewrite_scan(marker, &node->scan, texts);
	for (size_t i = 0; i < count; i++) {
		const bool *below = rewrite(marker, inputs[i]);
		struct expr_slots slots = node_exprs(marker->arena, node, i);

		for (size_t slot = 0; marker->forwarded && slot < slots.count; slot++) {
			const struct expr *expr = *slots.items[slot];
			bool passes = node->kind == NODE_PROJECT && is_text(expr, below);

			*slots.items[slot] =
				passes ? expr_column(marker->arena, expr->column, TYPE_UNSIGNED)
				       : rewrite_expr(marker, expr, below);
			if (passes)
				texts[slot] = true;
		}
		if (node->kind == NODE_PROJECT || node->kind == NODE_AGGREGATE || i == 2)
			continue;
		for (size_t column = 0; column < inputs[i]->width; column++, filled++) {
			if (below[column] && !passes_text(node, i))
				refuse_use(marker, node->kind == NODE_DISTINCT ? node->span
									       : marker->first_use);
			else if (below[column])
				texts[filled] = true;
		}
	}
	if (marker->forwarded && node_joint_condition(node) &&
	    reads_text(node_joint_condition(node), texts, node->width))
		refuse_use(marker, marker->first_use);
	return texts;
}

struct marker *markers_new(struct arena *arena, const char *prefix)
{
	struct marker *marker = NEW(arena, struct marker);

	*marker = (struct marker){ .arena = arena, .prefix = prefix, .lowering.arena = arena };
	return marker;
}

void markers_rewrite(struct marker *marker, struct node *root)
{
	const bool *texts = rewrite(marker, root);

	for (size_t i = 0; i < root->width; i++)
		if (texts[i])
			refuse_use(marker, marker->first_use);
}

bool markers_need_text(struct arena *arena, const struct node *root)
{
	struct marker *trial = markers_new(arena, "");

	markers_rewrite(trial, tree_copy(arena, root));
	return trial->lowering.refusal;
}

/* The variables lie in the top instance, where other runs have theirs. */
static void add_forward(struct builder *builder, const struct marker *marker,
			const struct filter *filter, unsigned outcome)
{
	struct operand values[] = { { .constant = outcome },
				    { .kind = OPERAND_FIELD, .name = "ip" } };
	struct action action = { .subject = "ftrace.print", .synthetic = marker->forwarded->name };
	struct trigger trigger = { .filter = filter, .size = TRIGGER_SMALLEST };
	struct buffer text = { .arena = marker->arena };

	while (trigger.size < builder->most_cpus)
		trigger.size *= 2;
	LIST_PUSH(marker->arena, trigger.keys,
		  formula_of((struct operand){ .kind = OPERAND_FIELD, .name = "common_cpu" }));
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		const char *name = arena_printf(marker->arena, "%s_%s", builder->options->prefix,
						builder_name(builder, i ? "ip" : "outcome"));

		LIST_PUSH(marker->arena, trigger.variables,
			  (struct variable){ name, formula_of(values[i]) });
		LIST_PUSH(marker->arena, action.parameters,
			  (struct operand){ .kind = OPERAND_VARIABLE, .name = name });
	}
	LIST_PUSH(marker->arena, trigger.actions, &action);
	trigger_write(&trigger, &text);
	builder_trigger_step(builder, &builder->after, INSTANCE_TOP, "ftrace", "print",
			     buffer_text(&text));
}

static void add_forwards(struct builder *builder, const struct marker *marker)
{
	struct node scan = { .kind = NODE_SCAN, .width = 1, .scan = { .event = marker->original } };
	struct kpreds kpreds = { 0 };

	builder_require(builder, FACT_HIST_TRIGGERS);
	LIST_PUSH(marker->arena, scan.scan.columns,
		  (struct scan_column){ .field = marker->text, .type = TYPE_TEXT });
	builder->lowering.pipeline = pipeline_flatten(marker->arena, &scan, false);
	builder->lowering.trusts_newline =
		marker->conditions.count &&
		fact_holds(&builder->catalog->facts, FACT_MARKERS_END_IN_NEWLINE);
	LIST_EACH(condition, marker->conditions)
		LIST_PUSH(marker->arena, kpreds,
			  lower_condition(&builder->lowering, *condition, true));
	for (unsigned outcome = 0; outcome < 1U << kpreds.count; outcome++) {
		const struct kpred *when = &kpred_true;

		for (size_t i = 0; i < kpreds.count; i++)
			when = kpred_and(marker->arena, when,
					 outcome >> i & 1
						 ? kpreds.items[i]
						 : kpred_not(marker->arena, kpreds.items[i]));
		if (when->kind != KPRED_FALSE)
			add_forward(builder, marker,
				    triggers_filter(triggers_new(builder, 0, false), when),
				    outcome);
	}
}

void markers_forward(struct builder *builder, const struct marker *marker)
{
	struct synthetic *synthetic;

	if (!marker->forwarded)
		return;
	synthetic = builder_synthetic(builder, FORWARDED);
	LIST_PUSH(builder->arena, synthetic->fields, marker->outcome);
	LIST_PUSH(builder->arena, synthetic->fields, event_field(marker->original, "ip"));
	if (marker->lowering.refusal)
		refuse(&builder->lowering, marker->lowering.refusal_span, "%s",
		       marker->lowering.refusal);
	if (!builder->lowering.refusal)
		add_forwards(builder, marker);
}
