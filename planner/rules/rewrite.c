/* planner/rules/rewrite.c - pushes filters down the tree, and runs the tree rules on them. */
#include "planner/rules/rewrite.h"

#include "parser/limits.h"

static tree_rule *const tree_rules[] = {
#define TREE_RULE(id, name, help, rewrite) rewrite,
#define TRIGGER_RULE(id, name, help)
#include "planner/rules/table.h"
};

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
