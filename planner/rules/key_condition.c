/*
 * planner/rules/key_condition.c - key-condition: tests a WHERE term before the pairing.
 *
 * In `a JOIN b ON a.pid = b.pid WHERE a.pid = 7`, only events with pid 7 can make a row, on either
 * side. So the term moves to both scans, and no other start is ever stored.
 */
#include "planner/rules/match.h"
#include "planner/rules/rewrite.h"

/* For each column of a pair's row, the key that it equals on each side, or NULL. */
struct equal_keys {
	const struct expr **starts, **ends;
};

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
	filter = node_filtered(arena, scan, terms);
	hide->input = filter;
	side->input = hide;
}

/*
 * A task's next exit is that of the call that it entered, so the number is as good as a key if:
 *  (1) all entries are paired with all exits, on common_pid alone;
 *  (2) the term fixes either side's number;
 *  (3) that call returns as itself;
 *  (4) the events are live: a recording may have been filtered, and lack the exit.
 */
static bool push_syscall(struct rewriter *rewriter, struct pair *pair, const struct expr *term)
{
	struct side *start = &pair->start, *end = &pair->end;
	const struct expr *column;
	const struct value *id = match_equality(term, &column);
	size_t width = start->input->width;

	if (!id || column->op != OP_COLUMN || start->keys.count != 1 || pair->unless.input ||
	    pair->is_asof || start->condition || end->condition ||
	    start->input->kind != NODE_SCAN || end->input->kind != NODE_SCAN ||
	    !match_field_of(start->input, start->keys.items[0], TRAIT_SYSCALL_ENTRY,
			    "common_pid") ||
	    !match_field_of(end->input, end->keys.items[0], TRAIT_SYSCALL_EXIT, "common_pid"))
		return false;
	if (column->column < width
		    ? !match_field(start->input, column, "id")
		    : column->column == width + end->input->width ||
			      !match_field(end->input,
					   expr_column(rewriter->arena, column->column - width,
						       column->type),
					   "id"))
		return false;
	if (rewriter->catalog->is_recording || !returns_as_itself(rewriter->catalog, id) ||
	    !rule_apply(rewriter->rules, RULE_KEY_CONDITION))
		return false;
	fix_syscall(rewriter, start, id);
	fix_syscall(rewriter, end, id);
	return true;
}

static struct equal_keys equal_keys_of(struct arena *arena, const struct node *node)
{
	const struct pair *pair = &node->pair;
	struct equal_keys equal_keys = { NEW_ARRAY(arena, const struct expr *, node->width),
					 NEW_ARRAY(arena, const struct expr *, node->width) };

	for (size_t i = 0; i < pair->start.keys.count; i++) {
		const struct expr *a = pair->start.keys.items[i], *b = pair->end.keys.items[i];
		size_t end_column = pair->start.input->width + b->column;

		if (a->op != OP_COLUMN || b->op != OP_COLUMN || a->type != b->type ||
		    !type_is_integer(a->type))
			continue;
		equal_keys.starts[a->column] = equal_keys.starts[end_column] = a;
		equal_keys.ends[a->column] = equal_keys.ends[end_column] = b;
	}
	return equal_keys;
}

/* Adds the terms that it has seen to `size`. */
static bool reads_only_keys(struct equal_keys equal_keys, const struct expr *expr, size_t *size)
{
	++*size;
	LIST_EACH(arg, expr->args)
		if (!reads_only_keys(equal_keys, *arg, size))
			return false;
	return expr->op != OP_COLUMN || equal_keys.starts[expr->column];
}

/*
 * A term holds for both events of a pair or for neither, and may hide them, if:
 *  (1) the join is an inner one;
 *  (2) each of its columns is a key that is an integer column of one type on both sides;
 *  (3) it does not ask for the scope, which changes with time;
 *  (4) the copies, which a chain of joins multiplies, stay within a statement's size.
 */
static bool push_key_condition(struct rewriter *rewriter, struct equal_keys equal_keys,
			       const struct expr *term, struct exprs pushed[2])
{
	struct arena *arena = rewriter->arena;
	size_t size = 0;

	if (term->op == OP_IN_SCOPE || !reads_only_keys(equal_keys, term, &size) ||
	    2 * size > rewriter->spare_terms || !rule_apply(rewriter->rules, RULE_KEY_CONDITION))
		return false;
	rewriter->spare_terms -= 2 * size;
	LIST_PUSH(arena, pushed[0], expr_substitute(arena, term, equal_keys.starts));
	LIST_PUSH(arena, pushed[1], expr_substitute(arena, term, equal_keys.ends));
	return true;
}

static void add_condition(struct arena *arena, struct side *side, struct exprs terms)
{
	expr_split(arena, side->condition, &terms);
	side->condition = expr_all(arena, terms);
}

struct exprs rule_key_condition(struct rewriter *rewriter, struct node *node, struct exprs terms)
{
	struct exprs rest = { 0 }, kept = { 0 }, pushed[2] = { 0 };
	struct equal_keys equal_keys;

	if (node->kind != NODE_PAIR || node->pair.keeps_unpaired)
		return terms;
	LIST_EACH(term, terms)
		if (!push_syscall(rewriter, &node->pair, *term))
			LIST_PUSH(rewriter->arena, rest, *term);
	equal_keys = equal_keys_of(rewriter->arena, node);
	LIST_EACH(term, rest)
		if (!push_key_condition(rewriter, equal_keys, *term, pushed))
			LIST_PUSH(rewriter->arena, kept, *term);
	add_condition(rewriter->arena, &node->pair.start, pushed[0]);
	add_condition(rewriter->arena, &node->pair.end, pushed[1]);
	return kept;
}
