#include "binder/joins/times.h"

#include <stdlib.h>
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

const struct bound_expr *union_source(const struct node *both, size_t arm, size_t index)
{
	return bound_of((arm ? both->second : both->input)->projections.items[index]);
}

const struct bound_expr *union_extend(struct binder *b, struct bound_node *both,
				      const struct bound_expr *const sources[2])
{
	struct node *arms[] = { both->node.input, both->node.second };
	enum type type = sources[0]->expr.type;

	for (size_t i = 0; i < ARRAY_SIZE(arms); i++) {
		LIST_PUSH(b->arena, arms[i]->projections, &sources[i]->expr);
		(void)bound_node_column(b, bound_node_of(arms[i]), type, NULL);
	}
	return bound_node_column(b, both, type, sources[0]);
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

static bool add_column(struct sum *sum, const struct bound_expr *column, int times)
{
	size_t i = 0;

	while (i < sum->count && sum->addends[i].column->expr.column != column->expr.column)
		i++;
	if (i == MOST_ADDENDS)
		return false;
	if (i == sum->count)
		sum->addends[sum->count++] = (struct addend){ column, 0 };
	sum->addends[i].times += times;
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
	if (op == OP_CAST && x->expr.size == sizeof(uint64_t))
		return add(b, sum, bound_arg(x, 0), sign);
	if (op == OP_ADD || op == OP_SUBTRACT)
		return add(b, sum, bound_arg(x, 0), sign) &&
		       add(b, sum, bound_arg(x, 1), op == OP_ADD ? sign : -sign);
	return add_constant(b, sum, x, sign);
}

/* The result of lag() is a time too, but of an event that no join holds. */
static bool is_event_time(const struct binder *b, const struct bound_expr *column)
{
	const struct scan_column *source = bound_source(b, column);
	const struct slot *slot = slot_of(b, &column->expr);

	if (source)
		return source->reading == READ_TIME;
	return slot->maker->node.kind == NODE_PROJECT && slot->source &&
	       slot->source->expr.op == OP_COLUMN && is_event_time(b, slot->source);
}

static const struct bound_expr *sole_time(struct binder *b, const struct sum *sum, int sign);

/* A union's `ts + latency` is another event's time in each arm, so it becomes a new column. */
static const struct bound_expr *time_of_union(struct binder *b, struct bound_node *both,
					      const struct sum *sum, int sign)
{
	const struct bound_expr *times[2];

	for (size_t arm = 0; arm < ARRAY_SIZE(times); arm++) {
		struct sum own = { 0 };

		for (const struct addend *each = sum->addends; each < sum->addends + sum->count;
		     each++) {
			const struct slot *slot = slot_of(b, &each->column->expr);

			if (each->times &&
			    (slot->maker != both || abs(each->times) > 1 ||
			     !add(b, &own, union_source(&both->node, arm, slot->index),
				  each->times)))
				return NULL;
		}
		times[arm] = own.constant ? NULL : sole_time(b, &own, sign);
		if (!times[arm])
			return NULL;
	}
	return union_extend(b, both, times);
}

/* The event's time that the columns add up to, if it is just one and has that sign; else NULL. */
static const struct bound_expr *sole_time(struct binder *b, const struct sum *sum, int sign)
{
	const struct bound_expr *time = NULL;

	for (const struct addend *each = sum->addends; each < sum->addends + sum->count; each++) {
		struct bound_node *maker = slot_of(b, &each->column->expr)->maker;

		if (!each->times)
			continue;
		if (maker->node.kind == NODE_UNION)
			return time_of_union(b, maker, sum, sign);
		if (time || each->times != sign || !is_event_time(b, each->column))
			return NULL;
		time = each->column;
	}
	return time;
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
	struct sum sum = { .constant = op == OP_LESS || op == OP_GREATER }, sides[2] = { 0 };

	/* The term becomes sum <= 0. */
	if ((sign < 0 && op != OP_GREATER && op != OP_GREATER_EQUAL) ||
	    !add(b, &sum, bound_arg(term, 0), sign) || !add(b, &sum, bound_arg(term, 1), -sign))
		return false;
	for (const struct addend *each = sum.addends; each < sum.addends + sum.count; each++)
		(void)add_column(&sides[side_of(b, each->column, left)], each->column, each->times);
	*bound = (struct time_bound){ .slack = -sum.constant };
	for (; bound->side < ARRAY_SIZE(sides); bound->side++) {
		bound->earlier = sole_time(b, &sides[bound->side], 1);
		if (bound->earlier) {
			bound->later = sole_time(b, &sides[!bound->side], -1);
			break;
		}
	}
	return bound->later != NULL;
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

static bool is_pattern(const struct node *scan)
{
	return ((const struct bound_node *)scan)->matches.count != 0;
}

static bool may_be_own_state(const struct binder *b, const struct node *join,
			     const struct node *event, const struct node *state)
{
	const struct exprs *keys = join->span_join.keys;
	const struct event *both = event->scan.event;

	if (is_pattern(event) || is_pattern(state))
		return true;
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
