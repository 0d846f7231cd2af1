/* binder/layout.c - makes the planner's tree: drops what is unused, and gives slots places. */
#include "binder/finished/finished.h"
#include "binder/from/call_tables.h"

struct usage {
	bool used;
	struct span span; /* of the earliest use in the text */
	size_t place;	  /* in the row that expressions are being laid out over */
};

struct layout_state {
	struct binder *b;
	struct usage *slots;
	size_t size;	       /* of all the expressions so far, for MOST_TERMS */
	size_t text_groupings; /* how many nodes above this one group or keep text */
};

/* The slots of a node's columns, in order. */
struct row {
	size_t *items;
	size_t count, capacity;
};

static struct node *build(struct layout_state *p, struct node *from, struct row *row);

static void mark_slots(struct layout_state *p, const struct expr *expr)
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

static void mark(struct layout_state *p, const struct expr *expr)
{
	if (!expr)
		return;
	p->size += bound_of(expr)->size;
	if (p->size > MOST_TERMS)
		bind_too_large(p->b, expr->span);
	mark_slots(p, expr);
}

static void mark_all(struct layout_state *p, struct exprs exprs)
{
	LIST_EACH(expr, exprs)
		mark(p, *expr);
}

static void set_places(struct layout_state *p, struct row row)
{
	for (size_t i = 0; i < row.count; i++)
		p->slots[row.items[i]].place = i;
}

static const struct expr *placed(struct layout_state *p, const struct expr *expr)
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

static struct exprs all_placed(struct layout_state *p, struct exprs exprs)
{
	struct exprs copies = { 0 };

	LIST_EACH(expr, exprs)
		LIST_PUSH(p->b->arena, copies, placed(p, *expr));
	return copies;
}

static size_t slot_of(struct node *from, size_t index)
{
	return bound_node_of(from)->slots.items[index];
}

static bool is_used(const struct layout_state *p, struct node *from, size_t index)
{
	return p->slots[slot_of(from, index)].used;
}

/* All that the node needs must be marked by now. Its expressions can be placed next. */
static struct row build_input(struct layout_state *p, struct node *from, struct node **input)
{
	struct row row = { 0 };

	*input = build(p, from, &row);
	set_places(p, row);
	return row;
}

static void build_scan(struct layout_state *p, struct node *from, struct node *node,
		       struct row *row)
{
	struct binder *b = p->b;

	node->scan = (struct scan){ .event = from->scan.event, .alias = from->scan.alias };
	for (size_t i = from->scan.columns.count; i-- > 0;)
		if (is_used(p, from, i))
			mark(p, from->scan.columns.items[i].task);
	for (size_t i = 0; i < from->scan.columns.count; i++) {
		struct scan_column column = from->scan.columns.items[i];

		if (!is_used(p, from, i))
			continue;
		column.span = p->slots[slot_of(from, i)].span;
		if (is_pointed_text(&column) && lacks_pointed_text(b, &column))
			bind_fail(b, column.span, "hex() gives the pointer.",
				  "a recording does not hold the text that %s points to",
				  bind_shown(b, column.field->name));
		column.task = placed(p, column.task);
		p->slots[slot_of(from, i)].place = node->scan.columns.count;
		LIST_PUSH(b->arena, node->scan.columns, column);
		LIST_PUSH(b->arena, *row, slot_of(from, i));
	}
}

static void build_project(struct layout_state *p, struct node *from, struct node *node,
			  struct row *row)
{
	struct exprs kept = { 0 };
	struct row input;

	for (size_t i = 0; i < from->projections.count; i++) {
		if (is_used(p, from, i)) {
			LIST_PUSH(p->b->arena, kept, from->projections.items[i]);
			LIST_PUSH(p->b->arena, *row, slot_of(from, i));
		}
	}
	mark_all(p, kept);
	input = build_input(p, from->input, &node->input);
	for (size_t i = 0; bound_node_of(from)->keeps_input && i < input.count; i++) {
		LIST_PUSH(p->b->arena, kept, &p->b->slots.items[input.items[i]].value->expr);
		LIST_PUSH(p->b->arena, *row, input.items[i]);
	}
	node->projections = all_placed(p, kept);
}

static struct row build_side(struct layout_state *p, const struct side *from, struct side *side)
{
	struct row row;

	mark(p, from->condition);
	mark_all(p, from->keys);
	mark(p, from->frame);
	row = build_input(p, from->input, &side->input);
	side->condition = placed(p, from->condition);
	side->keys = all_placed(p, from->keys);
	side->frame = placed(p, from->frame);
	return row;
}

static void build_pair(struct layout_state *p, struct node *from, struct node *node,
		       struct row *row)
{
	struct row end;

	node->pair.keeps_unpaired = from->pair.keeps_unpaired;
	node->pair.is_asof = from->pair.is_asof;
	node->pair.replacing_loses = from->pair.replacing_loses;
	node->pair.replaced_cause = from->pair.replaced_cause;
	node->pair.nests = from->pair.nests;
	node->pair.skips_deep_returns = from->pair.skips_deep_returns;
	node->pair.keys_hold_cpus = from->pair.keys_hold_cpus;
	/* The keys are not marked yet, so only what lies above the join has a say. */
	node->pair.names_calls =
		from->pair.names_calls && p->slots[from->pair.end.keys.items[1]->column].used;
	mark_all(p, from->pair.unless_keys);
	*row = build_side(p, &from->pair.start, &node->pair.start);
	node->pair.unless_keys = all_placed(p, from->pair.unless_keys);
	end = build_side(p, &from->pair.end, &node->pair.end);
	if (from->pair.unless.input)
		(void)build_side(p, &from->pair.unless, &node->pair.unless);
	LIST_EACH(slot, end)
		LIST_PUSH(p->b->arena, *row, *slot);
	LIST_PUSH(p->b->arena, *row, slot_of(from, 0));
}

static void build_span_join(struct layout_state *p, struct node *from, struct node *node,
			    struct row *row)
{
	struct node *sources[] = { from->input, from->second };
	struct node **inputs[] = { &node->input, &node->second };
	struct span_join *join = &node->span_join;

	*join = from->span_join;
	mark(p, join->condition);
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		struct span_side *side = &join->sides[i];
		struct row own;

		mark_all(p, join->keys[i]);
		mark(p, side->from);
		mark(p, side->to);
		own = build_input(p, sources[i], inputs[i]);
		join->keys[i] = all_placed(p, join->keys[i]);
		side->from = placed(p, side->from);
		side->to = placed(p, side->to);
		LIST_EACH(slot, own)
			LIST_PUSH(p->b->arena, *row, *slot);
	}
	set_places(p, *row);
	join->condition = placed(p, join->condition);
}

static void build_calls(struct layout_state *p, struct node *from, struct node *node,
			struct row *row)
{
	const struct call_table *table = bound_node_of(from)->calls;
	struct call_spec *spec = arena_copy(p->b->arena, &table->spec, sizeof(*spec));
	struct row exits = { 0 };

	mark(p, from->calls.condition);
	*row = build_input(p, from->input, &node->input);
	node->calls = (struct calls){ .spec = spec, .condition = placed(p, from->calls.condition) };
	if (from->second)
		exits = build_input(p, from->second, &node->second);
	spec->sides[CALL_ENTRIES].passed = row->count;
	spec->sides[CALL_EXITS].passed = exits.count;
	LIST_EACH(slot, exits)
		LIST_PUSH(p->b->arena, *row, *slot);
	for (size_t i = 0; i < CALL_COLUMNS; i++) {
		spec->wanted[i] = is_used(p, from, i);
		LIST_PUSH(p->b->arena, *row, slot_of(from, i));
	}
	call_table_choose_events(p->b, table, spec, node);
}

/* The cells are shared, so a projection drops the columns that nothing uses. */
static void build_values(struct layout_state *p, struct node *from, struct node *node,
			 struct row *row)
{
	struct node *all = arena_copy(p->b->arena, from, sizeof(*from));
	struct exprs kept = { 0 };

	all->width = bound_node_of(from)->slots.count;
	for (size_t i = 0; i < all->width; i++) {
		size_t slot = slot_of(from, i);

		if (!is_used(p, from, i))
			continue;
		LIST_PUSH(p->b->arena, kept,
			  expr_column(p->b->arena, i, p->b->slots.items[slot].value->expr.type));
		LIST_PUSH(p->b->arena, *row, slot);
	}
	*node = *all;
	if (kept.count < all->width)
		*node = (struct node){
			.kind = NODE_PROJECT, .input = all, .span = from->span, .projections = kept
		};
}

static void build_join(struct layout_state *p, struct node *from, struct node *node,
		       struct row *row)
{
	const struct join *join = &from->join;
	struct row second;

	node->join.type = join->type;
	mark(p, join->condition);
	mark_all(p, join->keys[0]);
	*row = build_input(p, from->input, &node->input);
	node->join.keys[0] = all_placed(p, join->keys[0]);
	mark_all(p, join->keys[1]);
	second = build_input(p, from->second, &node->second);
	node->join.keys[1] = all_placed(p, join->keys[1]);
	if (join->type == JOIN_FIRST || join->type == JOIN_IN) {
		LIST_PUSH(p->b->arena, *row, slot_of(from, 0));
		return;
	}
	LIST_EACH(slot, second)
		LIST_PUSH(p->b->arena, *row, *slot);
	set_places(p, *row);
	node->join.condition = placed(p, join->condition);
}

/* Each input is a projection with a slot for each of the node's own. */
static void build_set_operation(struct layout_state *p, struct node *from, struct node *node,
				struct row *row)
{
	for (size_t i = 0; i < bound_node_of(from)->slots.count; i++) {
		if (from->kind == NODE_UNION && !is_used(p, from, i))
			continue;
		p->slots[slot_of(from->input, i)].used = true;
		p->slots[slot_of(from->second, i)].used = true;
		LIST_PUSH(p->b->arena, *row, slot_of(from, i));
	}
	(void)build_input(p, from->input, &node->input);
	(void)build_input(p, from->second, &node->second);
}

/* In a bound node, the aggregates have their slots before the keys. */
static void build_grouping(struct layout_state *p, struct node *from, struct node *node,
			   struct row *row)
{
	const struct grouping *whole = &from->grouping;
	struct arena *arena = p->b->arena;

	mark_all(p, whole->keys);
	for (size_t i = 0; i < whole->keys.count; i++)
		LIST_PUSH(arena, *row, slot_of(from, whole->aggregates.count + i));
	for (size_t i = 0; i < whole->aggregates.count; i++) {
		const struct aggregate *aggregate = &whole->aggregates.items[i];

		/* A row needs a column, so with no key the last aggregate always stays. */
		if (!is_used(p, from, i) && (row->count || i + 1 < whole->aggregates.count))
			continue;
		mark(p, aggregate->argument);
		mark(p, aggregate->by);
		mark(p, aggregate->filter);
		LIST_PUSH(arena, node->grouping.aggregates, *aggregate);
		LIST_PUSH(arena, *row, slot_of(from, i));
	}
	(void)build_input(p, from->input, &node->input);
	node->grouping.keys = all_placed(p, whole->keys);
	node->grouping.implied_keys = whole->implied_keys;
	LIST_EACH(aggregate, node->grouping.aggregates) {
		aggregate->argument = placed(p, aggregate->argument);
		aggregate->by = placed(p, aggregate->by);
		aggregate->filter = placed(p, aggregate->filter);
	}
}

static void build_lag(struct layout_state *p, struct node *from, struct node *node, struct row *row)
{
	mark(p, from->lag.value);
	mark_all(p, from->lag.partition);
	*row = build_input(p, from->input, &node->input);
	node->lag.value = placed(p, from->lag.value);
	node->lag.partition = all_placed(p, from->lag.partition);
	LIST_PUSH(p->b->arena, *row, slot_of(from, 0));
}

static void build_window(struct layout_state *p, struct node *from, struct node *node,
			 struct row *row)
{
	const struct window *whole = &from->window;
	struct arena *arena = p->b->arena;
	struct expr_slots slots;

	LIST_EACH(key, whole->partition)
		LIST_PUSH(arena, node->window.partition, *key);
	LIST_EACH(key, whole->order)
		LIST_PUSH(arena, node->window.order, *key);
	for (size_t i = 0; i < whole->calls.count; i++)
		if (is_used(p, from, i))
			LIST_PUSH(arena, node->window.calls, whole->calls.items[i]);
	slots = node_exprs(arena, node, 0);
	LIST_EACH(slot, slots)
		mark(p, **slot);
	*row = build_input(p, from->input, &node->input);
	LIST_EACH(slot, slots)
		**slot = placed(p, **slot);
	for (size_t i = 0; i < whole->calls.count; i++)
		if (is_used(p, from, i))
			LIST_PUSH(arena, *row, slot_of(from, i));
}

static void build_sort(struct layout_state *p, struct node *from, struct node *node,
		       struct row *row)
{
	LIST_EACH(key, from->order)
		mark(p, key->expr);
	*row = build_input(p, from->input, &node->input);
	LIST_EACH(key, from->order)
		LIST_PUSH(p->b->arena, node->order,
			  (struct sort_key){ placed(p, key->expr), key->descending,
					     key->nulls_high });
}

static bool is_text(const struct expr *expr)
{
	return expr && expr->type == TYPE_TEXT;
}

static bool groups_text(const struct layout_state *p, struct node *from)
{
	bool found = false;

	if (from->kind == NODE_DISTINCT) {
		LIST_EACH(slot, bound_node_of(from->input)->slots)
			found |= is_text(&p->b->slots.items[*slot].value->expr);
	} else if (from->kind == NODE_AGGREGATE) {
		LIST_EACH(key, from->grouping.keys)
			found |= is_text(*key);
		LIST_EACH(aggregate, from->grouping.aggregates)
			found |= is_text(aggregate->argument) || is_text(aggregate->by);
	}
	return found;
}

/*
 * Whether the node would only add columns that nothing uses. A window or a subquery also decides
 * that text is grouped whole; see node_cuts_text().
 */
static bool is_needless(const struct layout_state *p, struct node *from)
{
	bool is_subquery = from->kind == NODE_JOIN && bound_node_of(from)->slots.count;
	bool may_go = from->kind == NODE_WINDOW || is_subquery
			      ? !p->text_groupings
			      : from->kind == NODE_LAG || bound_node_of(from)->keeps_input;

	if (!may_go)
		return false;
	LIST_EACH(slot, bound_node_of(from)->slots)
		if (p->slots[*slot].used)
			return false;
	return true;
}

static struct node *build(struct layout_state *p, struct node *from, struct row *row)
{
	struct node *node = NEW(p->b->arena, struct node);

	while (is_needless(p, from))
		from = from->input;
	node->kind = from->kind;
	node->span = from->span;
	p->text_groupings += groups_text(p, from);
	switch (from->kind) {
	case NODE_SCAN:
		build_scan(p, from, node, row);
		if (bound_node_of(from)->matches.count)
			pattern_expand(p->b, node, bound_node_of(from)->matches, p->size);
		break;
	case NODE_STORED:
		node->view = from->view;
		LIST_EACH(slot, bound_node_of(from)->slots)
			LIST_PUSH(p->b->arena, *row, *slot);
		break;
	case NODE_FILTER:
		mark(p, from->condition);
		*row = build_input(p, from->input, &node->input);
		node->condition = placed(p, from->condition);
		break;
	case NODE_PROJECT:
		build_project(p, from, node, row);
		break;
	case NODE_PAIR:
		build_pair(p, from, node, row);
		break;
	case NODE_SPAN_JOIN:
		build_span_join(p, from, node, row);
		break;
	case NODE_CALLS:
		build_calls(p, from, node, row);
		break;
	case NODE_VALUES:
		build_values(p, from, node, row);
		break;
	case NODE_JOIN:
		build_join(p, from, node, row);
		break;
	case NODE_UNION:
	case NODE_INTERSECT:
	case NODE_EXCEPT:
		build_set_operation(p, from, node, row);
		break;
	case NODE_WINDOW:
		build_window(p, from, node, row);
		break;
	case NODE_LAG:
		build_lag(p, from, node, row);
		break;
	case NODE_AGGREGATE:
		build_grouping(p, from, node, row);
		break;
	case NODE_DISTINCT:
		LIST_EACH(slot, bound_node_of(from->input)->slots)
			p->slots[*slot].used = true;
		*row = build_input(p, from->input, &node->input);
		break;
	case NODE_SORT:
		build_sort(p, from, node, row);
		break;
	case NODE_LIMIT:
		node->limit = from->limit;
		node->offset = from->offset;
		*row = build_input(p, from->input, &node->input);
		break;
		break;
	}
	p->text_groupings -= groups_text(p, from);
	node->width = row->count;
	return node;
}

struct node *lay_out(struct binder *b, struct bound_node *tree, struct bound_exprs outputs)
{
	struct layout_state p = { .b = b };
	struct node *root = NEW(b->arena, struct node);

	tree = plan_joins(b, tree, &outputs);
	p.slots = NEW_ARRAY(b->arena, struct usage, b->slots.count);
	*root = (struct node){ .kind = NODE_PROJECT,
			       .width = outputs.count,
			       .span = tree->node.span };
	LIST_EACH(output, outputs)
		mark(&p, &(*output)->expr);
	(void)build_input(&p, &tree->node, &root->input);
	LIST_EACH(output, outputs)
		LIST_PUSH(b->arena, root->projections, placed(&p, &(*output)->expr));
	return root;
}
