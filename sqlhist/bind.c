#include "sqlhist/bind.h"

#include <string.h>
#include <strings.h>

#include "base/escape.h"
#include "base/nearest.h"
#include "binder/bind.h"

enum {
	MOST_SQLHIST_COLUMNS = 64 /* the fields of a synthetic event */
};

struct resolver {
	struct arena *arena;
	struct diag *diag;
	const struct syntax_select *select;
	struct sqlhist_query *query;
};

static const struct field time_field = {
	.name = "common_timestamp", .declared = "u64", .size = 8, .kind = KIND_TIME
};
static const struct field cpu_field = { .name = "common_cpu", .declared = "u32", .size = 4 };
static const struct field stack_field = { .name = "common_stacktrace",
					  .declared = "",
					  .layout = LAYOUT_DYNAMIC_ARRAY,
					  .kind = KIND_STACK };
static const struct field comm_field = {
	.name = "COMM", .declared = "", .layout = LAYOUT_CHARS, .size = 16, .kind = KIND_TEXT
};

static bool is_text(const struct field *field)
{
	return field->layout == LAYOUT_CHARS || field->layout == LAYOUT_DYNAMIC_TEXT ||
	       field->layout == LAYOUT_TRAILING_TEXT;
}

static const struct field *own_field(const struct event *event, const char *name)
{
	LIST_EACH(field, event->fields)
		if (!strcasecmp((*field)->name, name))
			return *field;
	return NULL;
}

static bool find_field(struct resolver *r, const char *name, struct sqlhist_field *found)
{
	static const struct {
		const char *name;
		const struct field *field;
	} special[] = {
		{ "TIMESTAMP", &time_field },
		{ "TIMESTAMP_USECS", &time_field },
		{ "common_timestamp", &time_field },
		{ "STACKTRACE", &stack_field },
		{ "common_stacktrace", &stack_field },
		{ "COMM", &comm_field },
		{ "common_comm", &comm_field },
		{ "common_cpu", &cpu_field },
		{ "CPU", &cpu_field },
		{ "common_timestamp.usecs", &time_field },
		{ "TIMESTAMP.usecs", &time_field },
	};
	const struct event *event = r->query->events[found->side].event;
	struct nearest nearest = { .wanted = name };

	found->field = event_field(event, name);
	for (size_t i = 0; !found->field && i < ARRAY_SIZE(special); i++) {
		if (strcasecmp(special[i].name, name) != 0)
			continue;
		found->field = special[i].field;
		found->in_microseconds = strcasestr(name, "USECS") != NULL;
	}
	if (!found->field ||
	    ((found->field == &comm_field || found->field == &cpu_field) && own_field(event, name)))
		found->field = own_field(event, name);
	if (found->field)
		return true;
	LIST_EACH(field, event->fields)
		nearest_offer(&nearest, (*field)->name);
	for (size_t i = 0; i < ARRAY_SIZE(special); i++)
		nearest_offer(&nearest, special[i].name);
	diag_query(r->diag, found->span, "event \"%s\" has no field \"%s\"", event->name, name);
	if (nearest.count)
		diag_hint(r->diag, "Did you mean \"%s\"?", nearest.names[0]);
	return false;
}

/* Sets a bit for each side that the qualifier can mean. An alias wins over an event's name. */
static unsigned sides_named(const struct sqlhist_query *query, const struct syntax *node)
{
	unsigned by_alias = 0, by_event = 0;

	for (unsigned side = 0; side <= query->is_join; side++) {
		const struct sqlhist_event *each = &query->events[side];

		if (!node->system && !strcmp(each->alias, node->table))
			by_alias |= 1U << side;
		if (!strcasecmp(each->event->name, node->table) &&
		    (!node->system || !strcasecmp(each->event->system, node->system)))
			by_event |= 1U << side;
	}
	return by_alias ? by_alias : by_event;
}

/* The parser takes the field of `x.common_timestamp.usecs` for an event, and x for its system. */
static struct syntax with_usecs_in_name(struct resolver *r, const struct syntax *node)
{
	struct syntax joined = *node;

	if (!node->table || strcasecmp(node->name, "usecs") != 0 || sides_named(r->query, node) ||
	    (strcasecmp(node->table, time_field.name) != 0 &&
	     strcasecmp(node->table, "TIMESTAMP") != 0))
		return joined;
	joined.name = arena_printf(r->arena, "%s.%s", node->table, node->name);
	joined.table = node->system;
	joined.system = NULL;
	return joined;
}

/* `if_both` is the side to take where an event is joined to itself and has no aliases. */
static bool resolve(struct resolver *r, const struct syntax *written, enum sqlhist_side if_both,
		    struct sqlhist_field *found)
{
	const struct syntax name = with_usecs_in_name(r, written), *node = &name;
	const struct sqlhist_query *query = r->query;
	unsigned sides = node->table ? sides_named(query, node) : 1U << SQLHIST_START;

	*found = (struct sqlhist_field){ .span = node->span };
	if (!sides && !query->is_join && !node->system &&
	    event_field(query->events[0].event, node->table)) {
		diag_note(r->diag, "warning: .%s after %s has no effect; use CAST(%s AS %s)",
			  node->name, node->table, node->table, node->name);
		return find_field(r, node->table, found);
	}
	found->side = sides & (sides - 1) ? if_both : sides >> 1;
	if (!node->table && query->is_join) {
		diag_query(r->diag, node->span,
			   "in a join, a field needs its event's name or alias before it");
	} else if (!sides) {
		diag_query(r->diag, node->span, "no event here is called \"%s\"", node->table);
	} else if (found->side == SQLHIST_SIDES) {
		diag_query(r->diag, node->span, "both events are called \"%s\"", node->table);
		diag_hint(r->diag, "Give each an alias of its own.");
	} else {
		return find_field(r, node->name, found);
	}
	return false;
}

/* In ON and WHERE, a column's label stands for its field. */
static bool resolve_or_label(struct resolver *r, const struct syntax *node,
			     enum sqlhist_side if_both, struct sqlhist_field *found)
{
	for (size_t i = 0; !node->table && i < r->query->columns.count; i++) {
		const char *label = r->select->items.items[i].alias;
		const struct sqlhist_column *column = &r->query->columns.items[i];

		if (!label || strcmp(label, node->name) != 0)
			continue;
		*found = column->left;
		found->span = node->span;
		return !column->sign ||
		       diag_query(r->diag, node->span, "sqlhist cannot test a computed column") ||
		       diag_hint(r->diag, "histql's own SQL can: see histql(7).");
	}
	return resolve(r, node, if_both, found);
}

static bool check_value(struct resolver *r, const struct sqlhist_field *value)
{
	return value->field->layout != LAYOUT_TRAILING_TEXT ||
	       diag_query(r->diag, value->span, "\"%s\" can be used only in WHERE",
			  value->field->name);
}

static bool need_number(struct resolver *r, const struct sqlhist_field *value)
{
	const struct field *field = value->field;

	return (!is_text(field) && field != &stack_field && field->size <= sizeof(uint64_t)) ||
	       diag_query(r->diag, value->span, "\"%s\" is not a number", field->name);
}

static bool bind_cast(struct resolver *r, const struct syntax *node, struct sqlhist_column *column)
{
	static const struct {
		const char *name;
		enum sqlhist_cast cast;
	} casts[] = {
		{ "HEX", SQLHIST_HEX },
		{ "SYM", SQLHIST_SYM },
		{ "SYM-OFFSET", SQLHIST_SYM_OFFSET },
		{ "SYSCALL", SQLHIST_SYSCALL },
		{ "EXECNAME", SQLHIST_EXECNAME },
		{ "COMM", SQLHIST_EXECNAME },
		{ "LOG", SQLHIST_LOG2 },
		{ "LOG2", SQLHIST_LOG2 },
		{ "BUCKETS", SQLHIST_BUCKETS },
		{ "_COUNTER_", SQLHIST_COUNTER },
		{ "__COUNTER__", SQLHIST_COUNTER },
	};

	if (r->query->is_join) {
		diag_note(r->diag, "warning: a cast has no effect in a join");
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(casts); i++)
		if (!strcasecmp(casts[i].name, node->name))
			column->cast = casts[i].cast;
	column->width = node->args.count > 1 ? node->args.items[1]->literal.bits : 0;
	if (!column->cast ||
	    (column->cast == SQLHIST_BUCKETS ? !column->width : node->args.count > 1))
		return diag_query(r->diag, node->span, "unknown cast") ||
		       diag_hint(r->diag, "There are HEX, SYM, SYM-OFFSET, SYSCALL, EXECNAME, "
					  "LOG2, BUCKETS=n and _COUNTER_.");
	if (column->cast == SQLHIST_EXECNAME && strcmp(column->left.field->name, "common_pid") != 0)
		return diag_query(r->diag, node->span, "only common_pid can be cast to %s",
				  node->name);
	return need_number(r, &column->left);
}

static bool bind_sum(struct resolver *r, const struct syntax *node, struct sqlhist_column *column)
{
	column->sign = node->kind == SYNTAX_ADD ? '+' : '-';
	return resolve(r, node->args.items[0], SQLHIST_SIDES, &column->left) &&
	       resolve(r, node->args.items[1], SQLHIST_SIDES, &column->right) &&
	       need_number(r, &column->left) && need_number(r, &column->right) &&
	       (column->left.in_microseconds == column->right.in_microseconds ||
		diag_query(r->diag, node->span, "TIMESTAMP_USECS goes only with TIMESTAMP_USECS"));
}

static bool bind_value(struct resolver *r, const struct syntax *node, struct sqlhist_column *column)
{
	const struct syntax *name = node->kind == SYNTAX_CAST ? node->args.items[0] : node;
	bool in_microseconds;

	if (name->kind != SYNTAX_NAME)
		return bind_sum(r, node, column);
	in_microseconds = !strcasecmp(name->name, "TIMESTAMP_DELTA_USECS");
	if (!name->table && (in_microseconds || !strcasecmp(name->name, "TIMESTAMP_DELTA"))) {
		column->sign = '-';
		column->left = (struct sqlhist_field){ .side = SQLHIST_END,
						       .field = &time_field,
						       .in_microseconds = in_microseconds,
						       .span = node->span };
		column->right = column->left;
		column->right.side = SQLHIST_START;
		return true;
	}
	if (!resolve(r, name, SQLHIST_SIDES, &column->left) || !check_value(r, &column->left))
		return false;
	column->left.is_task_name = column->left.field == &comm_field;
	return node == name || bind_cast(r, node, column);
}

static bool bind_column(struct resolver *r, const struct syntax_item *item)
{
	struct sqlhist_column column = { .name = item->alias, .span = item->span };

	if (r->query->columns.count == MOST_SQLHIST_COLUMNS)
		return diag_query(r->diag, item->span, "there are more than %d columns",
				  MOST_SQLHIST_COLUMNS);
	if (!bind_value(r, item->value, &column))
		return false;
	if (column.sign && !r->query->is_join)
		return diag_query(r->diag, item->span, "sqlhist has arithmetic only in a join");
	if (r->query->is_join && !column.name && (column.sign || column.left.in_microseconds))
		return diag_query(r->diag, item->span, "this column needs a label") ||
		       diag_hint(r->diag, "Add AS and a name.");
	if (!column.name)
		column.name = column.left.is_task_name ? "comm" : column.left.field->name;
	if (r->query->is_join && !is_identifier(column.name))
		return diag_query(r->diag, item->span,
				  "a label takes only letters, digits and underscores");
	LIST_PUSH(r->arena, r->query->columns, column);
	return true;
}

/* The kernel compares the bytes of keys, and widens every number to 64 bits first. */
static bool bind_key(struct resolver *r, const struct syntax *equality)
{
	struct sqlhist_field x, y;

	if (!resolve_or_label(r, equality->args.items[0], SQLHIST_START, &x) ||
	    !resolve_or_label(r, equality->args.items[1], SQLHIST_END, &y) || !check_value(r, &x) ||
	    !check_value(r, &y))
		return false;
	if (x.field == &comm_field || y.field == &comm_field)
		return diag_query(r->diag, equality->span, "ON cannot compare the task's name") ||
		       diag_hint(r->diag, "Compare common_pid.");
	if (x.side == y.side)
		return diag_query(r->diag, equality->span, "ON compares a field of each event");
	if ((is_text(x.field) || is_text(y.field)) &&
	    (x.field->layout != y.field->layout || x.field->size != y.field->size))
		return diag_query(r->diag, equality->span, "the types %s and %s do not match",
				  x.field->declared, y.field->declared);
	if (!is_text(x.field) && (!need_number(r, &x) || !need_number(r, &y)))
		return false;
	LIST_PUSH(r->arena, r->query->events[x.side].keys, x);
	LIST_PUSH(r->arena, r->query->events[y.side].keys, y);
	return true;
}

static bool check_test(struct resolver *r, const struct syntax *node, const struct field *field,
		       const struct value *literal)
{
	bool with_text = literal->type == TYPE_TEXT;
	bool is_equality = node->kind == SYNTAX_EQUAL || node->kind == SYNTAX_NOT_EQUAL;
	bool points_to_text = field->declared && strstr(field->declared, "char *");

	if (field == &time_field || field == &stack_field)
		return diag_query(r->diag, node->span,
				  "a filter cannot test the time or the stack");
	/* The kernel takes this filter, and never passes it. */
	if (field == &cpu_field && node->kind == SYNTAX_BIT_AND)
		return diag_query(r->diag, node->span, "a filter cannot test the bits of the CPU");
	if (with_text != (is_text(field) || points_to_text))
		return diag_query(r->diag, node->span, "\"%s\" must be compared with a %s",
				  field->name, with_text ? "number" : "string");
	if (!is_equality && with_text != (node->kind == SYNTAX_GLOB))
		return diag_query(r->diag, node->span,
				  "strings take =, != and ~, and only strings take ~");
	return true;
}

/* Sets a bit of `sides` for each side that it tests. NULL after an error. */
static struct expr *bind_condition(struct resolver *r, const struct syntax *node, unsigned *sides)
{
	struct expr *expr = expr_new(r->arena, bind_operator(node->kind), TYPE_SIGNED, NULL, NULL);
	const struct syntax *constant;
	struct sqlhist_field field;
	struct value literal;

	expr->span = node->span;
	if (expr->op == OP_AND || expr->op == OP_OR || expr->op == OP_NOT) {
		LIST_EACH(arg, node->args) {
			const struct expr *part = bind_condition(r, *arg, sides);

			if (!part)
				return NULL;
			LIST_PUSH(r->arena, expr->args, part);
		}
		return expr;
	}
	constant = node->args.items[1];
	literal = constant->literal;
	if (constant->kind == SYNTAX_NEGATE)
		literal = value_integer(TYPE_SIGNED, -constant->args.items[0]->literal.bits);
	if (!resolve_or_label(r, node->args.items[0], SQLHIST_SIDES, &field) ||
	    !check_test(r, node, field.field, &literal))
		return NULL;
	*sides |= 1U << field.side;
	LIST_PUSH(r->arena, expr->args,
		  expr_column(r->arena, r->query->tested.count, literal.type));
	LIST_PUSH(r->arena, expr->args, expr_constant(r->arena, literal));
	LIST_PUSH(r->arena, r->query->tested, field);
	return expr;
}

/*
 * sqlhist puts each piece but an event's first in brackets and strings them together with &&.
 * So after a first piece A || B, the kernel reads a second one as part of B.
 */
static const struct expr *combine_pieces(struct resolver *r, struct exprs pieces,
					 bool first_is_bare_or)
{
	struct expr *all = expr_new(r->arena, OP_AND, TYPE_SIGNED, NULL, NULL), *any;

	if (pieces.count < 2)
		return pieces.count ? pieces.items[0] : NULL;
	all->args = pieces;
	if (!first_is_bare_or)
		return all;
	any = arena_copy(r->arena, pieces.items[0], sizeof(*any));
	pieces.items[0] = any->args.items[any->args.count - 1];
	any->args.items[any->args.count - 1] = all;
	return any;
}

static bool bind_where(struct resolver *r, const struct syntax *where)
{
	struct exprs pieces[SQLHIST_SIDES] = { { 0 } };
	bool first_is_bare_or[SQLHIST_SIDES] = { false }, has_bare_or = false;

	LIST_EACH(each, where->args) {
		const struct syntax *piece = *each;
		bool is_bare_or = piece->kind == SYNTAX_OR && !piece->bracketed;
		unsigned sides = 0, side;
		const struct expr *condition = bind_condition(r, piece, &sides);

		if (!condition)
			return false;
		if (sides & (sides - 1))
			return diag_query(r->diag, piece->span,
					  "this condition tests both events") ||
			       diag_hint(
				       r->diag,
				       "Only an outermost && or comma may stand between the two.");
		side = sides >> 1;
		first_is_bare_or[side] |= is_bare_or && !pieces[side].count;
		has_bare_or |= is_bare_or;
		LIST_PUSH(r->arena, pieces[side], condition);
	}
	if (has_bare_or && where->args.count > 1)
		diag_note(r->diag,
			  "warning: WHERE mixes && and || with no brackets; check the filter, "
			  "as sqlhist reads A && B || C as A && (B || C)");
	for (size_t side = 0; side < SQLHIST_SIDES; side++)
		r->query->events[side].condition =
			combine_pieces(r, pieces[side], first_is_bare_or[side]);
	return true;
}

static bool is_keyed_by_task(const struct sqlhist_event *event)
{
	LIST_EACH(key, event->keys)
		if (!strcmp(key->field->name, "common_pid"))
			return true;
	return false;
}

/* A trigger has no field for the name. It keeps that of the task that first hit each entry. */
static bool check_task_names(struct resolver *r)
{
	const struct sqlhist_query *query = r->query;
	bool has_any = false;

	LIST_EACH(column, query->columns) {
		if (!column->left.is_task_name)
			continue;
		if (query->is_join && !is_keyed_by_task(&query->events[column->left.side]))
			return diag_query(r->diag, column->span,
					  "comm would name the wrong task unless ON has its "
					  "event's common_pid") ||
			       diag_hint(r->diag, "Select a field such as next_comm, or use "
						  "histql's own SQL.");
		has_any = true;
	}
	if (has_any)
		diag_note(r->diag,
			  "warning: comm is the name that each pid had when it was first seen%s",
			  query->is_join ? "" : ", and each pid has a row of its own");
	return true;
}

static bool find_event_of(struct catalog *catalog, const struct syntax_table *table,
			  struct sqlhist_event *bound, struct diag *diag)
{
	bound->event = catalog->ops->find_event(catalog, table->system, table->name, diag);
	bound->alias = table->alias ? table->alias : table->name;
	diag_locate(diag, table->span);
	return bound->event;
}

bool sqlhist_bind(struct arena *arena, struct catalog *catalog, struct text sql,
		  struct sqlhist_query *query, struct diag *diag)
{
	const struct syntax_select *select = sql_parse_sqlhist(arena, sql, diag);
	struct resolver r = { arena, diag, select, query };
	const struct syntax_join *join;

	if (!select)
		return false;
	join = select->joins.count ? select->joins.items : NULL;
	*query = (struct sqlhist_query){ .is_join = join != NULL };
	if (!find_event_of(catalog, select->from, &query->events[SQLHIST_START], diag) ||
	    (join && !find_event_of(catalog, join->table, &query->events[SQLHIST_END], diag)))
		return false;
	LIST_EACH(item, select->items)
		if (!bind_column(&r, item))
			return false;
	for (size_t i = 0; join && i < join->on->args.count; i++)
		if (!bind_key(&r, join->on->args.items[i]))
			return false;
	return check_task_names(&r) && (!select->where || bind_where(&r, select->where));
}
