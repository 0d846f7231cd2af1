/* binder/layout.c - from a draft to a tree: only what is used, and places for slots. */
#include "binder/binder.h"

struct usage {
	bool used;
	struct span span; /* of the earliest use in the text */
	size_t place;	  /* in the row that expressions are being laid out over */
};

struct placing {
	struct binder *b;
	struct usage *slots;
	size_t bound_list;
};

/* The slots of a node's columns, in order. */
struct row {
	size_t *items;
	size_t count, capacity;
};

static struct node *build(struct placing *p, struct node *draft, struct row *row);

static void mark_slots(struct placing *p, const struct expr *expr)
{
	if (expr->op == OP_COLUMN) {
		struct usage *usage = &p->slots[expr->column];

		if (!usage->used || expr->span.start < usage->span.start)
			usage->span = expr->span;
		usage->used = true;
	}
	LIST_EACH(arg, expr->args)
		mark_slots(p, *arg);
}

static void mark(struct placing *p, const struct expr *expr)
{
	if (!expr)
		return;
	p->bound_list += bound_of(expr)->size;
	if (p->bound_list > MOST_TERMS)
		bind_too_large(p->b, expr->span);
	mark_slots(p, expr);
}

static void mark_all(struct placing *p, struct exprs exprs)
{
	LIST_EACH(expr, exprs)
		mark(p, *expr);
}

static void look_at(struct placing *p, struct row row)
{
	for (size_t i = 0; i < row.count; i++)
		p->slots[row.items[i]].place = i;
}

static const struct expr *placed(struct placing *p, const struct expr *expr)
{
	struct expr *copy;

	if (!expr)
		return NULL;
	copy = arena_copy(p->b->arena, expr, sizeof(*expr));
	copy->args = (struct exprs){ 0 };
	if (expr->op == OP_COLUMN)
		copy->column = p->slots[expr->column].place;
	LIST_EACH(arg, expr->args)
		LIST_PUSH(p->b->arena, copy->args, placed(p, *arg));
	return copy;
}

static struct exprs all_placed(struct placing *p, struct exprs exprs)
{
	struct exprs copies = { 0 };

	LIST_EACH(expr, exprs)
		LIST_PUSH(p->b->arena, copies, placed(p, *expr));
	return copies;
}

static size_t slot_of(struct node *draft, size_t index)
{
	return draft_of(draft)->slots.items[index];
}

static bool is_used(const struct placing *p, struct node *draft, size_t index)
{
	return p->slots[slot_of(draft, index)].used;
}

/* All that the node needs must be marked by now. Its expressions can be placed next. */
static struct row build_input(struct placing *p, struct node *draft, struct node **input)
{
	struct row row = { 0 };

	*input = build(p, draft, &row);
	look_at(p, row);
	return row;
}

static void build_scan(struct placing *p, struct node *draft, struct node *node, struct row *row)
{
	struct binder *b = p->b;

	node->scan = (struct scan){ .event = draft->scan.event, .alias = draft->scan.alias };
	for (size_t i = 0; i < draft->scan.columns.count; i++) {
		struct scan_column column = draft->scan.columns.items[i];

		if (!is_used(p, draft, i))
			continue;
		column.span = p->slots[slot_of(draft, i)].span;
		if (b->catalog->is_recording && is_pointed_text(&column))
			bind_fail(b, column.span, "hex() gives the pointer.",
				  "a recording does not hold the text that %s points to",
				  bind_shown(b, column.field->name));
		LIST_PUSH(b->arena, node->scan.columns, column);
		LIST_PUSH(b->arena, *row, slot_of(draft, i));
	}
}

static void build_project(struct placing *p, struct node *draft, struct node *node, struct row *row)
{
	struct exprs kept = { 0 };
	struct row input;

	for (size_t i = 0; i < draft->projections.count; i++) {
		if (is_used(p, draft, i)) {
			LIST_PUSH(p->b->arena, kept, draft->projections.items[i]);
			LIST_PUSH(p->b->arena, *row, slot_of(draft, i));
		}
	}
	mark_all(p, kept);
	input = build_input(p, draft->input, &node->input);
	for (size_t i = 0; draft_of(draft)->keeps_input && i < input.count; i++) {
		LIST_PUSH(p->b->arena, kept, &p->b->slots.items[input.items[i]].bound->expr);
		LIST_PUSH(p->b->arena, *row, input.items[i]);
	}
	node->projections = all_placed(p, kept);
}

static struct row build_side(struct placing *p, const struct side *draft, struct side *side)
{
	struct row row;

	mark(p, draft->condition);
	mark_all(p, draft->keys);
	row = build_input(p, draft->input, &side->input);
	side->condition = placed(p, draft->condition);
	side->keys = all_placed(p, draft->keys);
	return row;
}

static void build_pair(struct placing *p, struct node *draft, struct node *node, struct row *row)
{
	struct row end;

	node->pair.keeps_unpaired = draft->pair.keeps_unpaired;
	node->pair.replacing_loses = draft->pair.replacing_loses;
	node->pair.keys_hold_cpus = draft->pair.keys_hold_cpus;
	mark_all(p, draft->pair.unless_keys);
	*row = build_side(p, &draft->pair.start, &node->pair.start);
	node->pair.unless_keys = all_placed(p, draft->pair.unless_keys);
	end = build_side(p, &draft->pair.end, &node->pair.end);
	if (draft->pair.unless.input)
		(void)build_side(p, &draft->pair.unless, &node->pair.unless);
	LIST_EACH(slot, end)
		LIST_PUSH(p->b->arena, *row, *slot);
	LIST_PUSH(p->b->arena, *row, slot_of(draft, 0));
}

/* In a draft, the aggregates have their slots before the keys. */
static void build_grouping(struct placing *p, struct node *draft, struct node *node,
			   struct row *row)
{
	const struct grouping *whole = &draft->grouping;
	struct arena *arena = p->b->arena;

	mark_all(p, whole->keys);
	for (size_t i = 0; i < whole->keys.count; i++)
		LIST_PUSH(arena, *row, slot_of(draft, whole->aggregates.count + i));
	for (size_t i = 0; i < whole->aggregates.count; i++) {
		const struct aggregate *aggregate = &whole->aggregates.items[i];

		/* With no key, the last aggregate stays even if it is unused: a row needs a column.
		 */
		if (!is_used(p, draft, i) && (row->count || i + 1 < whole->aggregates.count))
			continue;
		mark(p, aggregate->argument);
		mark(p, aggregate->by);
		mark(p, aggregate->filter);
		LIST_PUSH(arena, node->grouping.aggregates, *aggregate);
		LIST_PUSH(arena, *row, slot_of(draft, i));
	}
	(void)build_input(p, draft->input, &node->input);
	node->grouping.keys = all_placed(p, whole->keys);
	LIST_EACH(aggregate, node->grouping.aggregates) {
		aggregate->argument = placed(p, aggregate->argument);
		aggregate->by = placed(p, aggregate->by);
		aggregate->filter = placed(p, aggregate->filter);
	}
}

static void build_lag(struct placing *p, struct node *draft, struct node *node, struct row *row)
{
	mark(p, draft->lag.value);
	mark_all(p, draft->lag.partition);
	*row = build_input(p, draft->input, &node->input);
	node->lag.value = placed(p, draft->lag.value);
	node->lag.partition = all_placed(p, draft->lag.partition);
	LIST_PUSH(p->b->arena, *row, slot_of(draft, 0));
}

static void build_sort(struct placing *p, struct node *draft, struct node *node, struct row *row)
{
	LIST_EACH(key, draft->order)
		mark(p, key->expr);
	*row = build_input(p, draft->input, &node->input);
	LIST_EACH(key, draft->order)
		LIST_PUSH(p->b->arena, node->order,
			  (struct sort_key){ placed(p, key->expr), key->descending });
}

/* Whether the node would only add columns that nothing uses. */
static bool is_needless(const struct placing *p, struct node *draft)
{
	if (draft->kind != NODE_LAG && !draft_of(draft)->keeps_input)
		return false;
	LIST_EACH(slot, draft_of(draft)->slots)
		if (p->slots[*slot].used)
			return false;
	return true;
}

static struct node *build(struct placing *p, struct node *draft, struct row *row)
{
	struct node *node = NEW(p->b->arena, struct node);

	while (is_needless(p, draft))
		draft = draft->input;
	node->kind = draft->kind;
	node->span = draft->span;
	switch (draft->kind) {
	case NODE_SCAN:
		build_scan(p, draft, node, row);
		break;
	case NODE_STORED:
		node->view = draft->view;
		LIST_EACH(slot, draft_of(draft)->slots)
			LIST_PUSH(p->b->arena, *row, *slot);
		break;
	case NODE_FILTER:
		mark(p, draft->condition);
		*row = build_input(p, draft->input, &node->input);
		node->condition = placed(p, draft->condition);
		break;
	case NODE_PROJECT:
		build_project(p, draft, node, row);
		break;
	case NODE_PAIR:
		build_pair(p, draft, node, row);
		break;
	case NODE_LAG:
		build_lag(p, draft, node, row);
		break;
	case NODE_AGGREGATE:
		build_grouping(p, draft, node, row);
		break;
	case NODE_DISTINCT:
		LIST_EACH(slot, draft_of(draft->input)->slots)
			p->slots[*slot].used = true;
		*row = build_input(p, draft->input, &node->input);
		break;
	case NODE_SORT:
		build_sort(p, draft, node, row);
		break;
	case NODE_LIMIT:
		node->limit = draft->limit;
		*row = build_input(p, draft->input, &node->input);
		break;
	}
	node->width = row->count;
	return node;
}

struct node *lay_out(struct binder *b, struct draft *draft, struct bound_exprs outputs)
{
	struct placing p = { .b = b, .slots = NEW_ARRAY(b->arena, struct usage, b->slots.count) };
	struct node *root = NEW(b->arena, struct node);

	*root = (struct node){ .kind = NODE_PROJECT,
			       .width = outputs.count,
			       .span = draft->node.span };
	LIST_EACH(output, outputs)
		mark(&p, &(*output)->expr);
	(void)build_input(&p, &draft->node, &root->input);
	LIST_EACH(output, outputs)
		LIST_PUSH(b->arena, root->projections, placed(&p, &(*output)->expr));
	return root;
}
