/* planner/rule_rewrite.c - the rules that change the tree, for either engine. */
#include <string.h>

#include "parser/limits.h"
#include "planner/rules.h"

struct rewriter {
	struct arena *arena;
	struct catalog *catalog;
	struct rules *rules;
	size_t spare_terms; /* that key-condition may still copy */
};

/* For each column of a pair's row, the key that it equals on each side, or NULL. */
struct twins {
	const struct expr **starts, **ends;
};

static struct node *filtered(struct arena *arena, struct node *input, struct exprs terms)
{
	struct node *filter;

	if (!terms.count)
		return input;
	filter = NEW(arena, struct node);
	*filter = (struct node){ .kind = NODE_FILTER, .input = input, .width = input->width };
	filter->condition = expr_all(arena, terms);
	filter->span = filter->condition->span;
	return filter;
}

/* `term` is `other = constant`, either way round. */
static const struct value *equated(const struct expr *term, const struct expr **other)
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

static bool is_raw_syscall(const struct event *event, const char *name)
{
	return event->class == EVENT_SYSCALL && !strcmp(event->system, "raw_syscalls") &&
	       !strcmp(event->name, name);
}

/* Whether `expr` is `field` of the raw_syscalls event `name`, or with no name, of any event. */
static bool is_field(const struct node *node, const struct expr *expr, const char *name,
		     const char *field)
{
	const struct event *event;
	const struct scan_column *column = origin(node, expr, &event);

	return column && column->reading == READ_FIELD && !strcmp(column->field->name, field) &&
	       (!name || is_raw_syscall(event, name));
}

/* Some calls end in another task, under another number, or never. */
static bool returns_as_itself(const struct catalog *catalog, const struct value *id)
{
	static const char *const odd[] = { "clone", "exec", "exit", "fork", "sigreturn" };
	const char *name =
		type_is_integer(id->type) ? catalog_syscall_name(catalog, id->integer) : NULL;

	for (size_t i = 0; name && i < ARRAY_SIZE(odd); i++)
		if (strstr(name, odd[i]))
			return false;
	return name != NULL;
}

/* Adds a filter `id = constant` on a bare scan of raw_syscalls, which may lack the column. */
static void fix_syscall(struct rewriter *rewriter, struct side *side, const struct value *id)
{
	struct arena *arena = rewriter->arena;
	struct node *scan = side->input, *filter, *hide = NEW(arena, struct node);
	struct scan_column column = { .field = event_field(scan->scan.event, "id"),
				      .type = TYPE_SIGNED };
	struct exprs terms = { 0 };

	*hide = (struct node){ .kind = NODE_PROJECT, .width = scan->width };
	for (size_t i = 0; i < scan->width; i++)
		LIST_PUSH(arena, hide->projections,
			  expr_column(arena, i, scan->scan.columns.items[i].type));
	LIST_PUSH(arena, scan->scan.columns, column);
	LIST_PUSH(arena, terms,
		  expr_new(arena, OP_EQUAL, TYPE_SIGNED,
			   expr_column(arena, scan->width++, TYPE_SIGNED),
			   expr_constant(arena, *id)));
	filter = filtered(arena, scan, terms);
	hide->input = filter;
	side->input = hide;
}

/*
 * A task's next exit is that of the call that it entered, so the number is as good as a key if:
 *  (1) all entries are joined to all exits, on common_pid alone;
 *  (2) the term fixes either side's number;
 *  (3) that call returns as itself.
 */
static bool push_syscall(struct rewriter *rewriter, struct pair *pair, const struct expr *term)
{
	struct side *start = &pair->start, *end = &pair->end;
	const struct expr *column;
	const struct value *id = equated(term, &column);
	size_t width = start->input->width;

	if (!id || column->op != OP_COLUMN || start->keys.count != 1 || pair->unless.input ||
	    start->condition || end->condition || start->input->kind != NODE_SCAN ||
	    end->input->kind != NODE_SCAN ||
	    !is_field(start->input, start->keys.items[0], "sys_enter", "common_pid") ||
	    !is_field(end->input, end->keys.items[0], "sys_exit", "common_pid"))
		return false;
	if (column->column < width
		    ? !is_field(start->input, column, NULL, "id")
		    : column->column == width + end->input->width ||
			      !is_field(end->input,
					expr_column(rewriter->arena, column->column - width,
						    column->type),
					NULL, "id"))
		return false;
	if (!returns_as_itself(rewriter->catalog, id) ||
	    !rule_apply(rewriter->rules, RULE_KEY_CONDITION))
		return false;
	fix_syscall(rewriter, start, id);
	fix_syscall(rewriter, end, id);
	return true;
}

static struct twins twins_of(struct arena *arena, const struct node *node)
{
	const struct pair *pair = &node->pair;
	struct twins twins = { NEW_ARRAY(arena, const struct expr *, node->width),
			       NEW_ARRAY(arena, const struct expr *, node->width) };

	for (size_t i = 0; i < pair->start.keys.count; i++) {
		const struct expr *a = pair->start.keys.items[i], *b = pair->end.keys.items[i];
		size_t twin = pair->start.input->width + b->column;

		if (a->op != OP_COLUMN || b->op != OP_COLUMN || a->type != b->type ||
		    !type_is_integer(a->type))
			continue;
		twins.starts[a->column] = twins.starts[twin] = a;
		twins.ends[a->column] = twins.ends[twin] = b;
	}
	return twins;
}

/* Adds the terms that it has seen to `size`. */
static bool reads_only_twins(struct twins twins, const struct expr *expr, size_t *size)
{
	++*size;
	LIST_EACH(arg, expr->args)
		if (!reads_only_twins(twins, *arg, size))
			return false;
	return expr->op != OP_COLUMN || twins.starts[expr->column];
}

/*
 * key-condition: a term holds for both events of a pair or for neither, and may hide them, if:
 *  (1) the join is an inner one;
 *  (2) each of its columns is a key that is an integer column of one type on both sides;
 *  (3) it does not ask for the scope, which changes with time;
 *  (4) the copies, which a chain of joins multiplies, stay within a statement's size.
 */
static bool push_key_condition(struct rewriter *rewriter, struct twins twins,
			       const struct expr *term, struct exprs pushed[2])
{
	struct arena *arena = rewriter->arena;
	size_t size = 0;

	if (term->op == OP_IN_SCOPE || !reads_only_twins(twins, term, &size) ||
	    2 * size > rewriter->spare_terms || !rule_apply(rewriter->rules, RULE_KEY_CONDITION))
		return false;
	rewriter->spare_terms -= 2 * size;
	LIST_PUSH(arena, pushed[0], expr_substitute(arena, term, twins.starts));
	LIST_PUSH(arena, pushed[1], expr_substitute(arena, term, twins.ends));
	return true;
}

/* The column as the call's own event has it. False if it does not. */
static bool own_column(const struct event *own, struct scan_column *column)
{
	size_t first_argument = 0;

	if (!column->field)
		return column->reading != READ_STACK;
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
 * own-syscall-event: sys_enter_NAME costs other calls next to nothing. It stands in if:
 *  (1) a term fixes the id of raw_syscalls to a call that returns as itself;
 *  (2) the kernel has that call's event, and it has every column that is used.
 */
static bool use_own_event(struct rewriter *rewriter, struct node *scan, const struct expr *term)
{
	const struct event *raw = scan->scan.event, *own;
	const struct expr *column;
	const struct value *id = equated(term, &column);
	struct diag *ignored;
	struct node *copy;
	const char *call;

	if (!id || rewriter->catalog->is_recording ||
	    (!is_field(scan, column, "sys_enter", "id") &&
	     !is_field(scan, column, "sys_exit", "id")) ||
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

static struct node *rewrite(struct rewriter *rewriter, struct node *node, struct exprs terms);

/* A side's condition becomes a filter below it, with `terms`. */
static void rewrite_side(struct rewriter *rewriter, struct side *side, struct exprs terms)
{
	expr_split(rewriter->arena, side->condition, &terms);
	side->condition = NULL;
	if (side->input)
		side->input = rewrite(rewriter, side->input, terms);
}

static struct node *rewrite_bottom(struct rewriter *rewriter, struct node *node, struct exprs terms)
{
	struct exprs rest = { 0 }, kept = { 0 }, pushed[3] = { 0 };
	bool inner_join = node->kind == NODE_PAIR && !node->pair.keeps_unpaired;
	struct twins twins = { 0 };

	LIST_EACH(term, terms)
		if (node->kind == NODE_SCAN
			    ? !use_own_event(rewriter, node, *term)
			    : !inner_join || !push_syscall(rewriter, &node->pair, *term))
			LIST_PUSH(rewriter->arena, rest, *term);
	if (inner_join)
		twins = twins_of(rewriter->arena, node);
	LIST_EACH(term, rest)
		if (!inner_join || !push_key_condition(rewriter, twins, *term, pushed))
			LIST_PUSH(rewriter->arena, kept, *term);
	if (node->kind == NODE_PAIR) {
		rewrite_side(rewriter, &node->pair.start, pushed[0]);
		rewrite_side(rewriter, &node->pair.end, pushed[1]);
		rewrite_side(rewriter, &node->pair.unless, pushed[2]);
	}
	return filtered(rewriter->arena, node, kept);
}

/* Returns `node` with the filter `terms` on it, or somewhere in it. */
static struct node *rewrite(struct rewriter *rewriter, struct node *node, struct exprs terms)
{
	struct exprs below = { 0 };

	if (node->kind == NODE_SCAN || node->kind == NODE_PAIR)
		return rewrite_bottom(rewriter, node, terms);
	if (node->kind == NODE_FILTER) {
		expr_split(rewriter->arena, node->condition, &below);
		LIST_EACH(term, terms)
			LIST_PUSH(rewriter->arena, below, *term);
		return rewrite(rewriter, node->input, below);
	}
	if (node->kind == NODE_PROJECT) {
		LIST_EACH(term, terms)
			expr_split(rewriter->arena,
				   expr_substitute(rewriter->arena, *term, node->projections.items),
				   &below);
		terms.count = 0;
	}
	if (node->input)
		node->input = rewrite(rewriter, node->input, below);
	return filtered(rewriter->arena, node, terms);
}

struct node *rules_rewrite(struct arena *arena, struct catalog *catalog, struct rules *rules,
			   struct node *root)
{
	struct rewriter rewriter = { arena, catalog, rules, MOST_TERMS };

	return rewrite(&rewriter, root, (struct exprs){ 0 });
}

static bool filter_fixes_pid(struct arena *arena, const struct node *filter, uint64_t *pid)
{
	enum event_class class = filter->input->scan.event->class;
	struct exprs terms = { 0 };

	/* The kernel's pid filter lets other tasks' events through around a context switch. */
	if (class != EVENT_SYSCALL && class != EVENT_UPROBE && class != EVENT_URETPROBE)
		return false;
	expr_split(arena, filter->condition, &terms);
	LIST_EACH(term, terms) {
		const struct expr *column;
		const struct value *fixed = equated(*term, &column);

		if (fixed && type_is_integer(fixed->type) && fixed->bits &&
		    (!*pid || *pid == fixed->bits) &&
		    is_field(filter, column, NULL, "common_pid")) {
			*pid = fixed->bits;
			return true;
		}
	}
	return false;
}

bool tree_fixes_pid(struct arena *arena, const struct node *root, uint64_t *pid)
{
	struct node *inputs[3];
	size_t count = node_inputs(root, inputs);

	if (root->kind == NODE_FILTER && root->input->kind == NODE_SCAN)
		return filter_fixes_pid(arena, root, pid);
	for (size_t i = 0; i < count; i++)
		if (!tree_fixes_pid(arena, inputs[i], pid))
			return false;
	return count > 0;
}
