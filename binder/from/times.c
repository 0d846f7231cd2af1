#include "binder/from/times.h"

#include <string.h>

#include "catalog/traits.h"

enum {
	MOST_ADDENDS = 16
};

/* Far enough from the limits that no sum with a time wraps. */
#define LONGEST_SLACK (INT64_C(1) << 60)

/* A sum of columns, each taken so many times, and of a constant. */
struct sum {
	struct addend {
		const struct bound_expr *column;
		int times;
	} addends[MOST_ADDENDS];
	size_t count;
	int64_t constant;
};

static const struct slot *slot_of(const struct binder *b, const struct expr *column)
{
	return &b->slots.items[column->column];
}

static bool add_constant(struct binder *b, struct sum *sum, const struct bound_expr *x, int sign)
{
	struct value value;

	if (!bound_evaluate(b, x, &value) || !type_is_integer(value.type) ||
	    (value_is_negative(&value) ? value.integer < -LONGEST_SLACK
				       : value.bits > LONGEST_SLACK))
		return false;
	sum->constant += sign * value.integer;
	return sum->constant >= -LONGEST_SLACK && sum->constant <= LONGEST_SLACK;
}

static bool add_column(struct sum *sum, const struct bound_expr *column, int sign)
{
	size_t i = 0;

	while (i < sum->count && sum->addends[i].column->expr.column != column->expr.column)
		i++;
	if (i == MOST_ADDENDS)
		return false;
	if (i == sum->count)
		sum->addends[sum->count++] = (struct addend){ column, 0 };
	sum->addends[i].times += sign;
	return true;
}

static bool add(struct binder *b, struct sum *sum, const struct bound_expr *x, int sign)
{
	enum op op = x->expr.op;
	const struct slot *slot = op == OP_COLUMN ? slot_of(b, &x->expr) : NULL;

	bind_spend(b, x->expr.span, 1);
	if (!type_is_integer(x->expr.type))
		return false;
	if (slot && slot->maker->node.kind == NODE_PROJECT && slot->maker->keeps_input)
		return add(b, sum, slot->source, sign);
	if (slot)
		return add_column(sum, slot->value, sign);
	if (op == OP_ADD || op == OP_SUBTRACT)
		return add(b, sum, bound_arg(x, 0), sign) &&
		       add(b, sum, bound_arg(x, 1), op == OP_ADD ? sign : -sign);
	return add_constant(b, sum, x, sign);
}

/* The result of lag() is a time too, but of an event that no join holds. */
static bool is_event_time(const struct binder *b, const struct bound_expr *column)
{
	const struct scan_column *source = bound_source(b, column);
	enum operator_kind maker = slot_of(b, &column->expr)->maker->node.kind;

	if (source)
		return source->reading == READ_TIME;
	return column->expr.kind == KIND_TIME && (maker == NODE_PROJECT || maker == NODE_UNION);
}

static size_t side_of(const struct binder *b, const struct bound_expr *column, uint64_t left)
{
	return !(slot_of(b, &column->expr)->maker->scans & left);
}

bool time_bound_of(struct binder *b, const struct bound_expr *term, uint64_t left,
		   struct time_bound *bound)
{
	enum op op = term->expr.op;
	int sign = op == OP_LESS || op == OP_LESS_EQUAL ? 1 : -1;
	struct sum sum = { .constant = op == OP_LESS || op == OP_GREATER };

	/* The term becomes sum <= 0. */
	if ((sign < 0 && op != OP_GREATER && op != OP_GREATER_EQUAL) ||
	    !add(b, &sum, bound_arg(term, 0), sign) || !add(b, &sum, bound_arg(term, 1), -sign))
		return false;
	*bound = (struct time_bound){ .slack = -sum.constant };
	for (const struct addend *addend = sum.addends; addend < sum.addends + sum.count;
	     addend++) {
		const struct bound_expr **place =
			addend->times > 0 ? &bound->earlier : &bound->later;

		if (!addend->times)
			continue;
		if (addend->times > 1 || addend->times < -1 || *place ||
		    !is_event_time(b, addend->column))
			return false;
		*place = addend->column;
	}
	if (!bound->earlier || !bound->later)
		return false;
	bound->side = side_of(b, bound->earlier, left);
	return bound->side != side_of(b, bound->later, left);
}

static struct node *below_filters(struct node *rows)
{
	while (rows->kind == NODE_FILTER || rows->kind == NODE_PROJECT)
		rows = rows->input;
	return rows;
}

/* The scan whose event makes each row come, or NULL. */
static const struct node *last_scan(struct node *rows, bool through_lookups)
{
	rows = below_filters(rows);
	if (rows->kind == NODE_PAIR && !rows->pair.keeps_unpaired)
		return last_scan(rows->pair.end.input, through_lookups);
	if (rows->kind == NODE_SPAN_JOIN && rows->span_join.is_prompt && through_lookups)
		return last_scan(rows->input, through_lookups);
	return rows->kind == NODE_SCAN ? rows : NULL;
}

static const struct node *maker_of(const struct binder *b, const struct expr *column)
{
	return &slot_of(b, column)->maker->node;
}

bool comes_at(const struct binder *b, struct node *rows, const struct bound_expr *time)
{
	return last_scan(rows, false) == maker_of(b, &time->expr);
}

bool comes_promptly(struct node *rows)
{
	return last_scan(rows, false) != NULL;
}

/* The field of `scan` that `key` is, or NULL. */
static const struct field *field_of(const struct binder *b, const struct expr *key,
				    const struct node *scan)
{
	const struct scan_column *source = bound_source(b, bound_of(key));

	return source && source->reading == READ_FIELD && maker_of(b, key) == scan ? source->field
										   : NULL;
}

static bool is_own_task(const struct binder *b, const struct expr *key, const struct node *scan)
{
	const struct field *field = field_of(b, key, scan);

	return field && !strcmp(field->name, "common_pid");
}

/* The name of the system call whose own event this is, after `prefix`; or NULL. */
static const char *call_of(const struct node *scan, const char *prefix)
{
	const struct event *event = scan->scan.event;

	return event->class == EVENT_SYSCALL && !strncmp(event->name, prefix, strlen(prefix))
		       ? event->name + strlen(prefix)
		       : NULL;
}

/* Whether each pair is one system call. With conditions on both sides it could be parts of two. */
static bool pairs_one_call(const struct binder *b, const struct pair *pair)
{
	const struct node *entry = pair->start.input, *exit = pair->end.input;

	return entry->kind == NODE_SCAN && exit->kind == NODE_SCAN && !pair->is_asof &&
	       !(pair->start.condition && pair->end.condition) && pair->start.keys.count == 1 &&
	       is_own_task(b, pair->start.keys.items[0], entry) &&
	       is_own_task(b, pair->end.keys.items[0], exit) && call_of(entry, "sys_enter_") &&
	       call_of(exit, "sys_exit_") &&
	       !strcmp(call_of(entry, "sys_enter_"), call_of(exit, "sys_exit_"));
}

/* A task that enters or leaves one system call is not inside another. */
static bool cannot_come_inside(const struct binder *b, const struct node *join,
			       const struct node *event)
{
	const struct node *state = below_filters(join->second);
	const struct exprs *keys = join->span_join.keys;
	const struct pair *pair = &state->pair;

	if (state->kind != NODE_PAIR || !pairs_one_call(b, pair) ||
	    !(call_of(event, "sys_enter_") || call_of(event, "sys_exit_")) ||
	    event->scan.event == pair->start.input->scan.event ||
	    event->scan.event == pair->end.input->scan.event)
		return false;
	for (size_t i = 0; i < keys[0].count; i++)
		if (is_own_task(b, keys[0].items[i], event) &&
		    (is_own_task(b, keys[1].items[i], pair->start.input) ||
		     is_own_task(b, keys[1].items[i], pair->end.input)))
			return true;
	return false;
}

/* The rule own-syscall-event may turn raw_syscalls into any call's own event. */
static bool may_be_one_event(const struct event *x, const struct event *y)
{
	return x == y ||
	       (x->class == EVENT_SYSCALL && y->class == EVENT_SYSCALL &&
		(event_has_trait(x, TRAIT_SYSCALL_ENTRY) ||
		 event_has_trait(y, TRAIT_SYSCALL_ENTRY) ||
		 event_has_trait(x, TRAIT_SYSCALL_EXIT) || event_has_trait(y, TRAIT_SYSCALL_EXIT)));
}

static bool may_be_own_state(const struct binder *b, const struct node *join,
			     const struct node *event, const struct node *state)
{
	const struct exprs *keys = join->span_join.keys;
	const struct event *both = event->scan.event;

	if (!may_be_one_event(both, state->scan.event))
		return false;
	for (size_t i = 0; i < keys[0].count; i++)
		if (field_has_trait(both, field_of(b, keys[0].items[i], event),
				    TRAIT_SWITCHED_OUT) &&
		    field_has_trait(both, field_of(b, keys[1].items[i], state), TRAIT_SWITCHED_IN))
			return false;
	return true;
}

bool lookup_is_prompt(struct binder *b, const struct node *join)
{
	const struct span_side *sides = join->span_join.sides;
	const struct node *event = last_scan(join->input, true);
	const struct node *state = last_scan(join->second, true);

	if (!state || event != maker_of(b, sides[0].from) || sides[1].slack > 0 ||
	    sides[1].slack < -1)
		return false;
	if (state != maker_of(b, sides[1].from))
		return cannot_come_inside(b, join, event);
	return sides[1].slack < 0 || !may_be_own_state(b, join, event, state);
}
