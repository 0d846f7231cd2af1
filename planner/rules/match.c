#include "planner/rules/match.h"

#include <string.h>

const struct value *match_equality(const struct expr *term, const struct expr **other)
{
	bool equality = term->op == OP_EQUAL || (term->op == OP_IN && term->args.count == 2);

	for (size_t i = 0; equality && i < 2; i++) {
		*other = term->args.items[1 - i];
		if (term->args.items[i]->op == OP_CONSTANT)
			return &term->args.items[i]->constant;
	}
	return NULL;
}

/* Follows a column down to the scan that it comes from unchanged, or returns NULL. */
static const struct scan_column *origin(const struct node *node, const struct expr *expr,
					const struct event **event)
{
	for (; expr->op == OP_COLUMN; node = node->input) {
		if (node->kind == NODE_SCAN) {
			*event = node->scan.event;
			return &node->scan.columns.items[expr->column];
		}
		if (node->kind == NODE_PROJECT)
			expr = node->projections.items[expr->column];
		else if (node->kind != NODE_FILTER)
			break;
	}
	return NULL;
}

const struct event *match_field(const struct node *node, const struct expr *expr, const char *field)
{
	const struct event *event;
	const struct scan_column *column = origin(node, expr, &event);

	if (!column || column->reading != READ_FIELD || strcmp(column->field->name, field) != 0)
		return NULL;
	return event;
}

bool match_field_of(const struct node *node, const struct expr *expr, enum event_trait trait,
		    const char *field)
{
	const struct event *event = match_field(node, expr, field);

	return event && event_has_trait(event, trait);
}

bool returns_as_itself(const struct catalog *catalog, const struct value *id)
{
	const char *name =
		type_is_integer(id->type) ? catalog_syscall_name(catalog, id->integer) : NULL;

	return name && syscall_returns_as_itself(name);
}
