/* planner/rules/rewrite.c - pushes filters down the tree, and runs the tree rules on them. */
#include "planner/rules/rewrite.h"

#include "parser/limits.h"

static tree_rule *const tree_rules[] = {
#define TREE_RULE(id, name, help, rewrite) rewrite,
#define TRIGGER_RULE(id, name, help)
#include "planner/rules/table.h"
};

struct node *node_projected(struct arena *arena, struct node *input, struct exprs projections)
{
	struct node *project = NEW(arena, struct node);

	*project = (struct node){ .kind = NODE_PROJECT,
				  .input = input,
				  .span = input->span,
				  .width = projections.count,
				  .projections = projections };
	return project;
}

struct node *node_filtered(struct arena *arena, struct node *input, struct exprs terms)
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

static struct node *rewrite(struct rewriter *rewriter, struct node *node, struct exprs terms);

/* A side's condition becomes a filter below it. */
static void rewrite_side(struct rewriter *rewriter, struct side *side)
{
	struct exprs terms = { 0 };

	expr_split(rewriter->arena, side->condition, &terms);
	side->condition = NULL;
	if (side->input)
		side->input = rewrite(rewriter, side->input, terms);
}

static struct node *rewrite_bottom(struct rewriter *rewriter, struct node *node, struct exprs terms)
{
	for (size_t i = 0; rewriter->rules && i < ARRAY_SIZE(tree_rules); i++)
		terms = tree_rules[i](rewriter, node, terms);
	if (node->kind == NODE_PAIR) {
		rewrite_side(rewriter, &node->pair.start);
		rewrite_side(rewriter, &node->pair.end);
		rewrite_side(rewriter, &node->pair.unless);
	}
	return node_filtered(rewriter->arena, node, terms);
}

/* Adds the nodes that it has seen to `size`. */
static bool reads_only(const struct expr *expr, size_t first, size_t end, size_t *size)
{
	++*size;
	LIST_EACH(arg, expr->args)
		if (!reads_only(*arg, first, end, size))
			return false;
	return expr->op != OP_COLUMN || (expr->column >= first && expr->column < end);
}

/* `expr`, which reads only column numbers from `first` on, with those counted from `to`. */
static const struct expr *renumbered(struct arena *arena, const struct expr *expr, size_t first,
				     size_t to)
{
	struct expr *copy = arena_copy(arena, expr, sizeof(*copy));

	copy->args = (struct exprs){ 0 };
	if (expr->op == OP_COLUMN)
		copy->column = expr->column - first + to;
	LIST_EACH(arg, expr->args)
		LIST_PUSH(arena, copy->args, renumbered(arena, *arg, first, to));
	return copy;
}

/* A term on one integer key of the first input holds for the rows that it can meet, too. */
static void copy_across_keys(struct rewriter *rewriter, const struct exprs keys[2],
			     const struct expr *term, struct exprs *others)
{
	for (size_t i = 0; term->op != OP_IN_SCOPE && i < keys[0].count; i++) {
		const struct expr *own = keys[0].items[i], *other = keys[1].items[i];
		size_t size = 0;

		if (own->op != OP_COLUMN || other->op != OP_COLUMN || own->type != other->type ||
		    !type_is_integer(own->type) ||
		    !reads_only(term, own->column, own->column + 1, &size) ||
		    size > rewriter->spare_terms)
			continue;
		rewriter->spare_terms -= size;
		LIST_PUSH(rewriter->arena, *others,
			  renumbered(rewriter->arena, term, own->column, other->column));
		return;
	}
}

/*
 * A term on the first input's columns goes down to it. One on the second's does so only if hiding
 * a row there puts nothing in its place, as LEFT and ASOF would.
 */
static struct node *rewrite_span_join(struct rewriter *rewriter, struct node *node,
				      struct exprs terms)
{
	struct span_join *join = &node->span_join;
	struct exprs below[2] = { 0 }, kept = { 0 };
	struct arena *arena = rewriter->arena;
	size_t width = node->input->width, size = 0;

	if (!join->keeps_empty)
		expr_split(arena, join->condition, &terms);
	LIST_EACH(term, terms) {
		if (reads_only(*term, 0, width, &size)) {
			LIST_PUSH(arena, below[0], *term);
			copy_across_keys(rewriter, join->keys, *term, &below[1]);
		} else if (!join->keeps_empty && !join->is_asof &&
			   reads_only(*term, width, node->width, &size)) {
			LIST_PUSH(arena, below[1], renumbered(arena, *term, width, 0));
		} else {
			LIST_PUSH(arena, kept, *term);
		}
	}
	node->input = rewrite(rewriter, node->input, below[0]);
	node->second = rewrite(rewriter, node->second, below[1]);
	if (join->keeps_empty)
		return node_filtered(arena, node, kept);
	join->condition = expr_all(arena, kept);
	return node;
}

/* Returns `node` with the filter `terms` on it, or somewhere in it. */
static struct node *rewrite(struct rewriter *rewriter, struct node *node, struct exprs terms)
{
	struct exprs below = { 0 };

	if (node->kind == NODE_SCAN || node->kind == NODE_PAIR)
		return rewrite_bottom(rewriter, node, terms);
	if (node->kind == NODE_SPAN_JOIN)
		return rewrite_span_join(rewriter, node, terms);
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
	if (node->second)
		node->second = rewrite(rewriter, node->second, (struct exprs){ 0 });
	return node_filtered(rewriter->arena, node, terms);
}

struct node *rules_rewrite(struct arena *arena, struct catalog *catalog, struct rules *rules,
			   struct node *root)
{
	struct rewriter rewriter = { arena, catalog, rules, MOST_TERMS };

	return rewrite(&rewriter, root, (struct exprs){ 0 });
}

struct node *filters_push_down(struct arena *arena, struct node *root)
{
	struct rewriter rewriter = { .arena = arena };

	return rewrite(&rewriter, root, (struct exprs){ 0 });
}
