/* codegen/stream.c - rows as the records of a synthetic event. */
#include <ctype.h>
#include <string.h>

#include "codegen/output_rows.h"
#include "codegen/rules/rules.h"

struct streamer {
	struct builder *builder;
	struct event_triggers *triggers;
	struct node *scan;
	struct ring_scan ring_scan;
};

/* The one kernel expression that gives `expr` for every row, or NULL. */
static const struct kexpr *sole_kexpr(struct lowering *lowering, const struct expr *expr)
{
	struct lowering attempt = *lowering;
	struct variants variants = lower_value(&attempt, expr);

	lowering->effort = attempt.effort;
	return variants.count == 1 ? variants.items[0].kexpr : NULL;
}

/* Makes `kexpr` a field of the synthetic event, and returns the column that reads it. */
static const struct expr *read_back(struct streamer *streamer, const struct kexpr *kexpr,
				    const struct expr *like)
{
	struct builder *builder = streamer->builder;
	struct scan *scan = &streamer->scan->scan;
	struct scan_column column = { .reading = kexpr_is_number(kexpr) ? READ_STORED : READ_FIELD,
				      .field = triggers_field(streamer->triggers, kexpr),
				      .type = like->type,
				      .span = like->span };
	struct expr *value = arena_copy(builder->arena, like, sizeof(*value));

	if (kexpr->leaf && kexpr->leaf->reading == READ_CPU &&
	    kexpr->leaf->table == streamer->triggers->table)
		column = (struct scan_column){ .reading = READ_CPU, .type = TYPE_UNSIGNED };
	/* A join cuts text by definition. Elsewhere that would be the kernel's doing. */
	if (like->type == TYPE_TEXT && kexpr_longest_text(kexpr) == TEXT_KEY_BYTES &&
	    !builder->lowering.pipeline->links.count) {
		streamer->ring_scan.reports_cut_text = true;
		if (builder->engine != ENGINE_KERNEL)
			refuse(&builder->lowering, like->span,
			       "a synthetic event cuts text at %d bytes", TEXT_KEY_BYTES);
	}
	value->op = OP_COLUMN;
	value->args = (struct exprs){ 0 };
	value->column = scan->columns.count;
	LIST_PUSH(builder->arena, scan->columns, column);
	return value;
}

/* Arithmetic that would take more triggers is cheaper when the row is printed. */
static bool is_cheap(const struct streamer *streamer, const struct kexpr *kexpr)
{
	return kexpr->weight <= 2 * TRIGGER_OPERATORS + 1 ||
	       mode_is_unattended(streamer->builder->options->mode);
}

/* `expr` over the event's record: the kernel computes what is cheap, and the process the rest. */
static const struct expr *streamed(struct streamer *streamer, const struct expr *expr)
{
	struct builder *builder = streamer->builder;
	const struct kexpr *kexpr;
	struct expr *copy;

	if (expr->op == OP_CONSTANT || builder->lowering.refusal)
		return expr;
	kexpr = sole_kexpr(&builder->lowering, expr);
	if (kexpr && kexpr->op != KEXPR_CONSTANT && is_cheap(streamer, kexpr) &&
	    (expr->op != OP_CAST || mode_is_unattended(builder->options->mode)))
		return read_back(streamer, kexpr, expr);
	if (expr->op == OP_COLUMN) {
		lower_value(&builder->lowering, expr);
		refuse(&builder->lowering, expr->span,
		       "past its own event, a string that could not be read looks like an empty "
		       "one");
	}
	if (expr->op == OP_IN_SCOPE)
		builder->program.follows_scope = true;
	copy = arena_copy(builder->arena, expr, sizeof(*copy));
	copy->args = (struct exprs){ 0 };
	LIST_EACH(arg, expr->args)
		LIST_PUSH(builder->arena, copy->args, streamed(streamer, *arg));
	return copy;
}

static struct node *node_over(struct arena *arena, enum operator_kind kind, struct node *input)
{
	struct node *node = NEW(arena, struct node);

	node->kind = kind;
	node->input = input;
	return node;
}

struct node *stream_rows(struct join_builder *join, const bool *needed)
{
	struct builder *builder = join->builder;
	struct arena *arena = builder->arena;
	const struct pipeline *pipeline = builder->lowering.pipeline;
	struct streamer streamer = { builder, NULL, node_over(arena, NODE_SCAN, NULL), { 0 } };
	struct node *filter = node_over(arena, NODE_FILTER, streamer.scan);
	struct node *project = node_over(arena, NODE_PROJECT, streamer.scan);
	struct event *event = NEW(arena, struct event);
	struct exprs conditions = { 0 };
	const struct field *time;

	join_forward(join, rule_plain_instance(builder), "row");
	streamer.triggers = join->triggers;
	for (size_t i = 0; i < pipeline->width; i++)
		LIST_PUSH(arena, project->projections,
			  needed[i] ? streamed(&streamer, pipeline->row[i])
				    : expr_constant(arena, VALUE_NULL));
	LIST_EACH(condition, join->left_over)
		LIST_PUSH(arena, conditions, streamed(&streamer, *condition));
	filter->condition = expr_all(arena, conditions);
	if (filter->condition)
		project->input = filter;
	/* The synthetic event has a later time of its own. */
	time = triggers_field(join->triggers, lower_common(&builder->lowering,
							   join->triggers->table, READ_TIME, NULL));
	builder_enable(builder, join->triggers->instance_id, "synthetic", join->triggers->name,
		       triggers_filter(join->triggers, join->pending));
	*event = (struct event){ .system = "synthetic",
				 .name = join->triggers->name,
				 .class = EVENT_SYNTHETIC };
	streamer.scan->scan.event = event;
	streamer.scan->width = filter->width = streamer.scan->scan.columns.count;
	project->width = pipeline->width;
	streamer.ring_scan.scan = streamer.scan;
	streamer.ring_scan.instance_id = join->triggers->instance_id;
	streamer.ring_scan.system = event->system;
	streamer.ring_scan.event = event->name;
	streamer.ring_scan.time_field = time->name;
	LIST_PUSH(arena, builder->program.ring_scans, streamer.ring_scan);
	return project;
}

static bool is_field_name(const char *name)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < length; i++)
		if (!isascii(name[i]) ||
		    (!isalpha(name[i]) && name[i] != '_' && (!i || !isdigit(name[i]))))
			return false;
	return length && length <= LONGEST_NAME;
}

static const struct kexpr *signed_leaf(const struct kexpr *kexpr)
{
	const struct kexpr *found;

	if (kexpr->leaf)
		return kexpr->leaf->type == TYPE_SIGNED && kexpr->leaf->field->size == 8 ? kexpr
											 : NULL;
	found = kexpr->left ? signed_leaf(kexpr->left) : NULL;
	return found || !kexpr->right ? found : signed_leaf(kexpr->right);
}

/* A field's sign is that of its formula's first operand, and other tools will read this one. */
static const struct kexpr *with_sign(struct event_triggers *triggers, const struct kexpr *kexpr,
				     const struct expr *expr)
{
	struct lowering *lowering = &triggers->builder->lowering;
	struct arena *arena = lowering->arena;
	const struct kexpr *first = signed_leaf(kexpr);
	struct kexpr *typed;

	if (!kexpr_is_number(kexpr) || kexpr->low >= 0 ||
	    (kexpr->leaf && kexpr->leaf->type == expr->type))
		return kexpr;
	if (expr->type == TYPE_UNSIGNED)
		return kexpr_unsigned(arena, kexpr);
	if (kexpr->low >= INT32_MIN && kexpr->high <= INT32_MAX)
		first = lower_common(lowering, triggers->table, READ_FIELD, "common_pid");
	if (!first) {
		refuse(lowering, expr->span,
		       "the kernel would give this column no sign; CAST it to int or to u64");
		return kexpr;
	}
	typed = kexpr_node(arena, KEXPR_ADD,
			   kexpr_node(arena, KEXPR_MULTIPLY, first, kexpr_constant(arena, 0), 0),
			   kexpr, 0);
	typed->keeps_type = true;
	return typed;
}

void publish_rows(struct join_builder *join, const struct query *query)
{
	struct builder *builder = join->builder;
	struct lowering *lowering = &builder->lowering;
	struct event_triggers *view;

	if (join->pending->kind != KPRED_TRUE) {
		join_forward(join, INSTANCE_MAIN, "row");
		join->triggers->condition = join->pending;
	}
	join_forward(join, INSTANCE_MAIN, "view");
	/* A field has one formula, so there is none for the rare latency below zero. */
	lowering->trusts_order = true;
	view = join->triggers;
	view->name = view->from.synthetic->name = view->from.action->synthetic =
		builder->options->view_name;
	for (size_t i = 0; i < query->columns.count; i++) {
		const struct expr *expr = lowering->pipeline->row[i];
		const char *name = query->columns.items[i].name;
		const struct kexpr *kexpr = sole_kexpr(lowering, expr);

		/* Every event has these, and this one has its last event's. */
		if (kexpr && !strcmp(name, "common_pid") && leaf_is_common(kexpr->leaf, name) &&
		    kexpr->leaf->table == view->table)
			continue;
		if (!is_field_name(name) || !strncmp(name, "common_", 7))
			refuse(lowering, expr->span,
			       "an event's field cannot be called \"%s\"; name it with AS", name);
		if (!kexpr) {
			lower_value(lowering, expr);
			refuse(lowering, expr->span,
			       "an event's field must be a number or text that is never NULL and "
			       "has "
			       "one formula");
			return;
		}
		triggers_carry(view, with_sign(view, kexpr, expr), name);
	}
}
