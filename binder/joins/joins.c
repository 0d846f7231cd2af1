/* binder/joins/joins.c - joins of event streams: who pairs with whom. */
#include "binder/joins/spans.h"

/* An ON clause, split between the waiting starts and the table after them. */
struct on_clause {
	struct exprs start_keys, other_keys;
	struct bound_exprs start_conditions, other_conditions;
};

static bool within(const struct bound_expr *x, uint64_t scans)
{
	return x->scans && !(x->scans & ~scans);
}

static void add_key(struct binder *b, struct on_clause *clause, const struct bound_expr *start,
		    const struct bound_expr *other)
{
	const struct bound_expr *both[] = { start, other };

	for (size_t i = 0; i < ARRAY_SIZE(both); i++)
		if (both[i]->expr.type == TYPE_STACK || both[i]->expr.type == TYPE_REAL)
			bind_fail(b, both[i]->expr.span, NULL, "%s cannot be the key of a join",
				  type_phrase(both[i]->expr.type));
	LIST_PUSH(b->arena, clause->start_keys, &start->expr);
	LIST_PUSH(b->arena, clause->other_keys, &other->expr);
	bind_limit_count(b, other->expr.span, clause->other_keys.count, "keys");
}

static bool take_key(struct binder *b, struct on_clause *clause, const struct bound_expr *x,
		     uint64_t starts, uint64_t others)
{
	for (size_t i = 0; x->expr.op == OP_EQUAL && i < 2; i++) {
		if (within(bound_arg(x, i), starts) && within(bound_arg(x, 1 - i), others)) {
			add_key(b, clause, bound_arg(x, i), bound_arg(x, 1 - i));
			return true;
		}
	}
	return false;
}

static bool on_one_table(const struct selection *s, const struct bound_expr *x)
{
	LIST_EACH(table, s->tables)
		if (within(x, (*table)->tree->scans))
			return true;
	return false;
}

static struct bound_exprs terms_of(struct binder *b, struct selection *s, const struct syntax *on)
{
	const struct bound_expr *whole = bind_expr(b, s, on);
	struct bound_exprs conjuncts = { 0 };

	bound_need_condition(b, whole);
	bound_need_row(b, whole, "ON");
	bound_split(b, whole, &conjuncts);
	return conjuncts;
}

static bool reads_time(const struct bound_expr *x)
{
	for (size_t i = 0; i < x->expr.args.count; i++)
		if (reads_time(bound_arg(x, i)))
			return true;
	return x->expr.kind == KIND_TIME;
}

static noreturn void refuse_term(struct binder *b, const struct bound_expr *x)
{
	if (reads_time(x))
		bind_fail(b, x->expr.span,
			  "For every s inside r, write s.ts BETWEEN r.ts AND r.ts + r.duration; "
			  "for the "
			  "latest s before r, ASOF JOIN. WHERE tests only the pairs.",
			  "a span needs a lower and an upper bound, each the time of an event or a "
			  "constant away from it");
	bind_fail(b, x->expr.span, "Move this term to WHERE, which tests the pairs.",
		  "ON takes only equalities between the two sides, and conditions on one table");
}

/* The other table is the last of `s`. */
static struct on_clause bind_on(struct binder *b, struct selection *s, const struct syntax *on,
				struct bound_exprs conjuncts, uint64_t starts)
{
	uint64_t others = s->tables.items[s->tables.count - 1]->tree->scans;
	struct on_clause clause = { 0 };

	LIST_EACH(each, conjuncts) {
		const struct bound_expr *x = *each;

		if (!(x->scans & starts))
			LIST_PUSH(b->arena, clause.other_conditions, x);
		else if (on_one_table(s, x))
			LIST_PUSH(b->arena, clause.start_conditions, x);
		else if (!take_key(b, &clause, x, starts, others))
			refuse_term(b, x);
	}
	if (!clause.start_keys.count)
		bind_fail(b, on->span,
			  "The equalities are the key, as in a.common_pid = b.common_pid.",
			  "ON needs an equality between the two sides");
	return clause;
}

void share_using_column(struct binder *b, struct selection *s, struct relation *table,
			const char *name, const struct bound_expr *earlier)
{
	const struct table_column *named = columns_find(b, &table->columns, name);

	if (!columns_find(b, &s->using, name))
		LIST_PUSH(b->arena, s->using,
			  (struct table_column){ .name = earlier->name, .value = earlier });
	if (named->stands_for)
		named = columns_find(b, &table->columns, named->stands_for);
	LIST_EACH(column, table->columns)
		column->repeats_using |= column == named;
}

/* `table` is not yet among those of `s`. */
static struct on_clause bind_using(struct binder *b, struct selection *s, struct syntaxes names,
				   struct relation *table)
{
	struct on_clause clause = { 0 };

	LIST_EACH(each, names) {
		const struct syntax *name = *each;
		const struct bound_expr *start = bind_name(b, s, name);
		const struct bound_expr *other = bind_column_of(b, table, name);

		if (!start->scans)
			bind_fail(b, name->span, NULL, "USING needs a column of an earlier table");
		add_key(b, &clause, start, bound_comparable(b, other, start));
		share_using_column(b, s, table, name->name, start);
	}
	return clause;
}

static void need_time_order(struct binder *b, struct span span, bool has_unpaired)
{
	if (has_unpaired)
		bind_fail(b, span,
			  "Such rows are known only later. Pair first, in a subquery if need be.",
			  "a join pairs events in time, and the rows of a LEFT JOIN, or of an ASOF "
			  "JOIN that must wait, are not in time order");
}

void relation_need_events(struct binder *b, const struct relation *table)
{
	if (!relation_is_events(table) || table->members)
		bind_fail(b, table->span, "A plain JOIN takes a finished table.",
			  "ASOF JOIN and UNLESS go by time, and this is not an event stream");
}

static bool may_be_long(const struct binder *b, const struct bound_expr *x)
{
	const struct scan_column *source = bound_source(b, x);

	if (x->expr.type != TYPE_TEXT)
		return false;
	if (source)
		return source->reading != READ_COMM && (source->field->layout != LAYOUT_CHARS ||
							source->field->size > TEXT_KEY_BYTES);
	for (size_t i = 0; i < x->expr.args.count; i++)
		if (may_be_long(b, bound_arg(x, i)))
			return true;
	return x->expr.op == OP_COLUMN;
}

static bool is_short_constant(const struct bound_expr *x)
{
	return x->expr.op == OP_CONSTANT &&
	       (x->expr.type != TYPE_TEXT || x->expr.constant.text.length < TEXT_KEY_BYTES);
}

/* Whether its value can depend on the part of a text that a join cuts off. */
static bool reads_whole_text(const struct binder *b, const struct bound_expr *x)
{
	enum op op = x->expr.op;
	bool compares = op == OP_IN || op_function(op)->orders;
	size_t long_texts = 0, open_args = 0;

	for (size_t i = 0; i < x->expr.args.count; i++) {
		const struct bound_expr *arg = bound_arg(x, i);

		if (reads_whole_text(b, arg))
			return true;
		long_texts += x->expr.type != TYPE_TEXT && may_be_long(b, arg);
		open_args += !is_short_constant(arg);
	}
	return long_texts && op != OP_IS_NULL && (!compares || open_args > 1);
}

/*
 * A subquery's expressions are worked out where they are used, which is after the join. By then
 * text is cut; and in a LEFT JOIN's unpaired rows, an expression might not be NULL.
 */
void compute_before_join(struct binder *b, struct relation *table, bool optional)
{
	bool has_whole_text = __builtin_popcountll(table->tree->scans) == 1;
	const struct bound_expr *start = table->start;
	struct bound_node *project;

	if (table->event || table->probe)
		return;
	project = bound_node_new(b, table->span, NODE_PROJECT, table->tree);
	project->keeps_input = true;
	LIST_EACH(column, table->columns) {
		const struct bound_expr *source = column->value;

		bind_spend(b, table->span, source->size / 16);
		if (source->expr.op == OP_COLUMN ||
		    !(optional || (has_whole_text && reads_whole_text(b, source))))
			continue;
		LIST_PUSH(b->arena, project->node.projections, &source->expr);
		column->value = bound_node_column(b, project, source->expr.type, source);
		if (source == start)
			table->start = column->value;
	}
	table->tree = project;
}

static void bind_unless(struct binder *b, struct selection *s, const struct syntax_join *join,
			struct pair *pair)
{
	struct relation **last = &s->tables.items[s->tables.count - 1], *end = *last;
	struct table_columns using = s->using;
	struct on_clause clause;

	/* No end has come when a start is discarded, so UNLESS's table takes that one's place. */
	b->scoping = false;
	*last = bind_table(b, join->unless);
	relation_need_events(b, *last);
	need_time_order(b, (*last)->span, (*last)->has_unpaired);
	s->using = (struct table_columns){ 0 };
	clause = bind_on(b, s, join->unless_on, terms_of(b, s, join->unless_on),
			 bound_node_of(pair->start.input)->scans);
	if (clause.start_conditions.count)
		bind_fail(b, clause.start_conditions.items[0]->expr.span, NULL,
			  "UNLESS takes only equalities with the start, and conditions on its own "
			  "table");
	pair->unless = (struct side){ &(*last)->tree->node,
				      bound_expr(bound_all(b, clause.other_conditions)),
				      clause.other_keys, NULL };
	pair->unless_keys = clause.start_keys;
	separate_idle_keys(b, pair, &pair->unless_keys, &pair->unless);
	s->using = using;
	*last = end;
}

static struct bound_node *bind_pairing(struct binder *b, struct selection *s,
				       const struct stream_join *both, struct on_clause clause)
{
	const struct syntax_join *join = both->syntax;
	struct bound_node *tree = bound_node_new(b, join->span, NODE_PAIR, NULL);
	struct bound_node *starts = both->left;
	struct relation *table = both->table;
	struct pair *pair = &tree->node.pair;
	const struct bound_expr *replaced;

	need_time_order(b, s->tables.items[0]->span, s->tables.items[0]->has_unpaired);
	need_time_order(b, table->span, table->has_unpaired);
	need_time_order(b, join->span, s->has_unpaired);
	s->has_unpaired = join->left;
	if (join->on)
		clause = bind_on(b, s, join->on, both->terms, starts->scans);
	compute_before_join(b, table, join->left);
	pair->start =
		(struct side){ &starts->node, bound_expr(bound_all(b, clause.start_conditions)),
			       clause.start_keys, NULL };
	pair->end = (struct side){ &table->tree->node,
				   bound_expr(bound_all(b, clause.other_conditions)),
				   clause.other_keys, NULL };
	separate_idle_keys(b, pair, &pair->start.keys, &pair->end);
	pair->keeps_unpaired = join->left;
	if (join->unless)
		bind_unless(b, s, join, pair);
	tree->scans = starts->scans | table->tree->scans;
	replaced = bound_node_column(b, tree, TYPE_SIGNED, NULL);
	LIST_EACH(earlier, s->tables)
		if (join->left && *earlier != table)
			(*earlier)->replaced = replaced;
	return tree;
}

/* After ASOF, the last column of USING is the time. */
static struct bound_exprs asof_terms(struct binder *b, struct span span, struct on_clause using)
{
	struct bound_exprs terms = { 0 };

	for (size_t i = 0; i < using.start_keys.count; i++)
		LIST_PUSH(
			b->arena, terms,
			bound_compare(b, span,
				      i + 1 < using.start_keys.count ? OP_EQUAL : OP_GREATER_EQUAL,
				      bound_of(using.start_keys.items[i]),
				      bound_of(using.other_keys.items[i])));
	return terms;
}

struct bound_node *bind_stream_join(struct binder *b, struct selection *s,
				    const struct syntax_join *join, struct bound_node *left,
				    struct relation *table)
{
	struct stream_join both = { join, left, table, { 0 } };
	struct on_clause using = { 0 };
	struct bound_node *tree;

	if (!join->on)
		using = bind_using(b, s, join->using, both.table);
	LIST_PUSH(b->arena, s->tables, both.table);
	if (join->on)
		both.terms = terms_of(b, s, join->on);
	else if (join->asof)
		both.terms = asof_terms(b, join->span, using);
	tree = join->asof ? bind_asof_join(b, s, &both) : bind_span_join(b, s, &both);
	return tree ? tree : bind_pairing(b, s, &both, using);
}

/* Whether the two expressions are the same but for the scans that they read. */
static bool same_but_for_scans(const struct binder *b, const struct bound_expr *x,
			       const struct bound_expr *y)
{
	const struct scan_column *from_x = bound_source(b, x), *from_y = bound_source(b, y);

	if (from_x && from_y)
		return from_x->reading == from_y->reading && from_x->field == from_y->field &&
		       from_x->index == from_y->index;
	if (!x->expr.args.count || x->expr.op != y->expr.op || x->expr.size != y->expr.size ||
	    x->expr.args.count != y->expr.args.count)
		return expr_equal(&x->expr, &y->expr);
	for (size_t i = 0; i < x->expr.args.count; i++)
		if (!same_but_for_scans(b, bound_arg(x, i), bound_arg(y, i)))
			return false;
	return true;
}

static bool joins_itself(struct binder *b, const struct pair *pair, const struct relation *start,
			 const struct relation *end)
{
	if (pair->keeps_unpaired || !end->event || start->event != end->event)
		return false;
	for (size_t i = 0; i < pair->start.keys.count; i++) {
		const struct bound_expr *key = bound_of(pair->start.keys.items[i]);

		bind_spend(b, key->expr.span, key->size);
		if (!within(key, start->tree->scans) ||
		    !same_but_for_scans(b, key, bound_of(pair->end.keys.items[i])))
			return false;
	}
	return true;
}

static void move_conjuncts(struct binder *b, struct bound_exprs *conditions,
			   const struct relation *table, struct side *side)
{
	struct bound_exprs kept = { 0 }, moved = { 0 };

	bound_split(b, bound_of(side->condition), &moved);
	LIST_EACH(condition, *conditions) {
		if (within(*condition, table->tree->scans) &&
		    !((*condition)->traits & TRAIT_FINISHED))
			LIST_PUSH(b->arena, moved, *condition);
		else
			LIST_PUSH(b->arena, kept, *condition);
	}
	side->condition = bound_expr(bound_all(b, moved));
	*conditions = kept;
}

static void move_into_join(struct binder *b, struct selection *s, struct node *node, size_t last,
			   struct bound_exprs *conditions)
{
	const struct relation *end = s->tables.items[last];

	if (!last)
		return;
	if (node->kind != NODE_PAIR || node->pair.is_asof) {
		move_into_join(b, s, node->input ? node->input : node->pair.end.input, last - 1,
			       conditions);
		return;
	}
	move_into_join(b, s, node->pair.start.input, last - 1, conditions);
	for (size_t i = 0; i < last; i++) {
		if (joins_itself(b, &node->pair, s->tables.items[i], end)) {
			move_conjuncts(b, conditions, s->tables.items[i], &node->pair.start);
			move_conjuncts(b, conditions, end, &node->pair.end);
		}
	}
}

/* Where an event is joined to itself on the same columns, only conditions tell start from end. */
void move_self_join_conjuncts(struct binder *b, struct selection *s, struct bound_exprs *conditions)
{
	if (s->by_time)
		move_into_join(b, s, &s->by_time->node, s->tables_by_time - 1, conditions);
}
