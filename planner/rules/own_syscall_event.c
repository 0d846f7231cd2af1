/* planner/rules/own_syscall_event.c - own-syscall-event: sys_enter_NAME for raw_syscalls. */
#include <string.h>

#include "planner/rules/match.h"
#include "planner/rules/rewrite.h"

/* The column as the call's own event has it. False if it does not. */
static bool own_column(const struct event *own, struct scan_column *column)
{
	size_t first_argument = 0;

	if (!column->field)
		return column->reading != READ_STACK;
	if (column->field->fetches)
		return column->field->fetches->origin != FETCH_FIELD;
	if (column->reading == READ_FIELD) {
		const char *name = column->field->name;

		column->field = event_field(own, strcmp(name, "id") ? name : "__syscall_nr");
		return column->field != NULL;
	}
	while (first_argument < own->fields.count &&
	       strcmp(own->fields.items[first_argument++]->name, "__syscall_nr") != 0)
		;
	if (column->reading != READ_ELEMENT || column->index >= own->fields.count - first_argument)
		return false;
	column->field = own->fields.items[first_argument + column->index];
	column->reading = READ_STORED;
	return true;
}

/*
 * sys_enter_NAME costs other calls next to nothing. It stands in if:
 *  (1) a term fixes the id of raw_syscalls to a call that returns as itself;
 *  (2) the kernel has that call's event, and it has every column that is used;
 *  (3) the events are live: a recording may describe an event that it did not record, or
 *      recorded behind another filter.
 */
static bool use_own_event(struct rewriter *rewriter, struct node *scan, const struct expr *term)
{
	const struct event *raw = scan->scan.event, *own;
	const struct expr *column;
	const struct value *id = match_equality(term, &column);
	struct diag *ignored;
	struct node *copy;
	const char *call;

	if (!id || rewriter->catalog->is_recording ||
	    (!match_field_of(scan, column, TRAIT_SYSCALL_ENTRY, "id") &&
	     !match_field_of(scan, column, TRAIT_SYSCALL_EXIT, "id")) ||
	    !returns_as_itself(rewriter->catalog, id))
		return false;
	call = catalog_syscall_event(rewriter->catalog, id->integer);
	if (!call)
		return false;
	ignored = NEW(rewriter->arena, struct diag);
	own = rewriter->catalog->ops->find_event(
		rewriter->catalog, "syscalls",
		arena_printf(rewriter->arena, "%s_%s", raw->name, call), ignored);
	if (!own)
		return false;
	copy = tree_copy(rewriter->arena, scan);
	copy->scan.event = own;
	LIST_EACH(each, copy->scan.columns)
		if (!own_column(own, each))
			return false;
	if (!rule_apply(rewriter->rules, RULE_OWN_SYSCALL_EVENT))
		return false;
	*scan = *copy;
	return true;
}

struct exprs rule_own_syscall_event(struct rewriter *rewriter, struct node *node,
				    struct exprs terms)
{
	struct exprs kept = { 0 };

	LIST_EACH(term, terms)
		if (node->kind != NODE_SCAN || !use_own_event(rewriter, node, *term))
			LIST_PUSH(rewriter->arena, kept, *term);
	return kept;
}
