#include "binder/joins/spans.h"

#include "binder/joins/times.h"

/* The terms of ON that are no keys. */
struct other_terms {
	struct bound_exprs own[2]; /* on one side alone */
	struct bound_exprs joint;
};

static bool is_key_pair(const struct bound_expr *x, const struct bound_expr *y)
{
	return (type_is_integer(x->expr.type) && type_is_integer(y->expr.type)) ||
	       (x->expr.type == TYPE_TEXT && y->expr.type == TYPE_TEXT);
}

static bool take_key(struct binder *b, struct span_join *planned, const struct bound_expr *term,
		     uint64_t left)
{
	for (size_t i = 0; term->expr.op == OP_EQUAL && i < 2; i++) {
		const struct bound_expr *x = bound_arg(term, i), *y = bound_arg(term, 1 - i);

		if ((x->scans & ~left) || (y->scans & left) || !is_key_pair(x, y))
			continue;
		LIST_PUSH(b->arena, planned->keys[0], &x->expr);
		LIST_PUSH(b->arena, planned->keys[1], &y->expr);
		bind_limit_count(b, term->expr.span, planned->keys[0].count, "keys");
		return true;
	}
	return false;
}

static struct bound_node *node_of(struct binder *b, const struct stream_join *join,
				  struct other_terms *rest)
{
	struct bound_node *tree = bound_node_new(b, join->syntax->span, NODE_SPAN_JOIN, join->left);
	uint64_t left = join->left->scans;

	if (join->syntax->unless)
		bind_fail(b, join->syntax->unless->span, NULL,
			  "UNLESS discards the starts of a pairing, and %s has none",
			  join->syntax->asof ? "an ASOF JOIN" : "a span join");
	LIST_EACH(term, join->terms) {
		if (!((*term)->scans & left))
			LIST_PUSH(b->arena, rest->own[1], *term);
		else if (!((*term)->scans & ~left))
			LIST_PUSH(b->arena, rest->own[0], *term);
		else if (!take_key(b, &tree->node.span_join, *term, left))
			LIST_PUSH(b->arena, rest->joint, *term);
	}
	compute_before_join(b, join->table, join->syntax->left);
	tree->node.second = &bound_node_filter(b, join->table->tree, rest->own[1])->node;
	tree->node.span_join.keeps_empty = join->syntax->left;
	tree->scans |= join->table->tree->scans;
	return tree;
}

static void take_bound(struct binder *b, struct node *node, const struct time_bound *bound)
{
	struct span_side *sides = node->span_join.sides;

	sides[bound->side].from = &bound->earlier->expr;
	sides[bound->side].slack = bound->slack;
	sides[bound->side].starts_earlier =
		!comes_at(b, bound->side ? node->second : node->input, bound->earlier);
	sides[!bound->side].to = &bound->later->expr;
}

struct bound_node *bind_span_join(struct binder *b, struct selection *s,
				  const struct stream_join *join)
{
	struct time_bound bounds[2] = { 0 }, bound;
	struct other_terms rest = { 0 };
	struct bound_node *tree;

	LIST_EACH(term, join->terms)
		if (time_bound_of(b, *term, join->left->scans, &bound) &&
		    (!bounds[bound.side].earlier || bound.slack < bounds[bound.side].slack))
			bounds[bound.side] = bound;
	if (!bounds[0].earlier || !bounds[1].earlier)
		return NULL;
	tree = node_of(b, join, &rest);
	take_bound(b, &tree->node, &bounds[0]);
	take_bound(b, &tree->node, &bounds[1]);
	LIST_EACH(term, rest.own[0])
		LIST_PUSH(b->arena, rest.joint, *term);
	tree->node.span_join.condition = bound_expr(bound_all(b, rest.joint));
	s->has_unpaired |= join->syntax->left || join->table->has_unpaired;
	join->table->end = NULL;
	return tree;
}

static struct time_bound asof_bound(struct binder *b, const struct stream_join *join,
				    struct bound_exprs joint)
{
	static const char form[] = "Write FROM e ASOF JOIN s ON e.k = s.k AND e.ts >= s.ts.";
	struct time_bound bound = { 0 };

	LIST_EACH(term, joint) {
		if (bound.earlier || !time_bound_of(b, *term, join->left->scans, &bound))
			bind_fail(b, (*term)->expr.span,
				  "Move this term to WHERE, which tests the row that was found.",
				  "an ASOF JOIN takes only equalities, one comparison of the two "
				  "sides' times, and conditions on one side");
		if (bound.side == 0)
			bind_fail(b, (*term)->expr.span, form,
				  "an ASOF JOIN looks back in time, and this looks forward");
	}
	if (!bound.earlier)
		bind_fail(b, join->syntax->span, form,
			  "an ASOF JOIN needs a comparison of the two sides' times");
	return bound;
}

/* A pairing that uses nothing up is a lookup, and is what triggers can run. */
static struct bound_node *as_pairing(struct binder *b, const struct bound_node *lookup)
{
	struct bound_node *tree = bound_node_new(b, lookup->node.span, NODE_PAIR, NULL);
	const struct span_join *planned = &lookup->node.span_join;
	struct pair *pair = &tree->node.pair;

	*pair = (struct pair){ .start = { lookup->node.second, NULL, planned->keys[1] },
			       .end = { lookup->node.input, planned->condition, planned->keys[0] },
			       .is_asof = true };
	separate_idle_keys(b, pair, &pair->start.keys, &pair->end);
	tree->scans = lookup->scans;
	(void)bound_node_column(b, tree, TYPE_SIGNED, NULL);
	return tree;
}

struct bound_node *bind_asof_join(struct binder *b, struct selection *s,
				  const struct stream_join *join)
{
	struct other_terms rest = { 0 };
	struct bound_node *tree = node_of(b, join, &rest);
	struct span_join *planned = &tree->node.span_join;
	struct time_bound bound = asof_bound(b, join, rest.joint);

	take_bound(b, &tree->node, &bound);
	/* Each side is one moment. */
	bound = (struct time_bound){ .earlier = bound.later, .later = bound.earlier };
	take_bound(b, &tree->node, &bound);
	planned->condition = bound_expr(bound_all(b, rest.own[0]));
	planned->is_asof = true;
	planned->is_prompt =
		!s->has_unpaired && !join->table->has_unpaired && lookup_is_prompt(b, &tree->node);
	if (planned->is_prompt && comes_promptly(tree->node.second))
		planned->sides[1].starts_earlier = false;
	s->has_unpaired = !planned->is_prompt;
	join->table->end = s->tables.items[s->tables.count - 2]->end;
	/* A recording's clock may be coarse, so there a state of the same time may yet come. */
	if (planned->is_prompt && !planned->keeps_empty && planned->keys[0].count &&
	    !b->catalog->is_recording)
		return as_pairing(b, tree);
	separate_idle_lookups(b, &tree->node);
	return tree;
}
