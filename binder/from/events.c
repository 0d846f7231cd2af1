/* binder/from/events.c - an event as a table. */
#include <string.h>

#include "binder/binder.h"
#include "binder/from/profile.h"
#include "binder/from/tasks.h"

struct bound_node *scan_new(struct binder *b, struct span span, const struct event *event)
{
	struct bound_node *scan = bound_node_new(b, span, NODE_SCAN, NULL);

	scan->node.scan.event = event;
	scan->node.scan.alias = event->name;
	return scan;
}

static void describe(struct expr *expr, const struct scan_column *column)
{
	const struct field *field = column->field;

	if (column->reading == READ_TIME)
		expr->kind = KIND_TIME;
	if (column->reading == READ_STORED)
		expr->kind = KIND_POINTER;
	if (column->reading == READ_ARRAY && field->kind == KIND_IP_ADDRESS)
		expr->kind = KIND_IP_ADDRESS;
	if (column->reading == READ_FIELD && column->type != TYPE_TEXT) {
		expr->kind = field->kind;
		expr->symbols = field->symbols;
		expr->is_task = field->is_task;
	}
}

static bool is_same_task(struct binder *b, const struct expr *x, const struct expr *y)
{
	return x == y || (x && y && bound_same(b, bound_of(x), bound_of(y)));
}

struct bound_expr *scan_read(struct binder *b, struct bound_node *scan, struct scan_column column)
{
	struct bound_expr *result;

	for (size_t i = 0; i < scan->node.scan.columns.count; i++) {
		const struct scan_column *known = &scan->node.scan.columns.items[i];

		if (known->reading == column.reading && known->field == column.field &&
		    known->index == column.index && is_same_task(b, known->task, column.task))
			return bound_copy(b, scan->node.span,
					  b->slots.items[scan->slots.items[i]].value);
	}
	bind_limit_count(b, scan->node.span, scan->slots.count + 1, "columns of one event");
	LIST_PUSH(b->arena, scan->node.scan.columns, column);
	result = bound_node_column(b, scan, column.type, NULL);
	describe(&result->expr, &column);
	return bound_copy(b, scan->node.span, result);
}

struct bound_expr *scan_field(struct binder *b, struct bound_node *scan, const struct field *field)
{
	struct scan_column column = { .reading = READ_FIELD, .field = field, .type = TYPE_TEXT };

	if (field->layout == LAYOUT_ARRAY || field->layout == LAYOUT_DYNAMIC_ARRAY)
		column.reading = READ_ARRAY;
	else if (field->layout == LAYOUT_INTEGER && field->pointee)
		column.reading =
			field->pointee == POINTEE_USER_TEXT ? READ_USER_TEXT : READ_KERNEL_TEXT;
	else if (field->is_real)
		column.type = TYPE_REAL;
	else if (field->layout == LAYOUT_INTEGER)
		column.type = field->is_signed ? TYPE_SIGNED : TYPE_UNSIGNED;
	return scan_read(b, scan, column);
}

const struct scan_column *bound_source(const struct binder *b, const struct bound_expr *x)
{
	const struct slot *slot = x->expr.op == OP_COLUMN ? &b->slots.items[x->expr.column] : NULL;

	if (!slot || slot->maker->node.kind != NODE_SCAN)
		return NULL;
	return &slot->maker->node.scan.columns.items[slot->index];
}

/* Another reading of the field that `x` is. */
struct bound_expr *bound_reread(struct binder *b, struct span span, const struct bound_expr *x,
				struct scan_column column)
{
	struct bound_expr *other = scan_read(b, b->slots.items[x->expr.column].maker, column);

	other->expr.span = bind_place(b, span);
	other->scans = x->scans;
	return other;
}

void relation_add(struct binder *b, struct relation *table, struct table_column column)
{
	LIST_PUSH(b->arena, table->columns, column);
}

static bool has_exactly(const struct table_columns *columns, const char *name)
{
	LIST_EACH(column, *columns)
		if (!strcmp(column->name, name))
			return true;
	return false;
}

static void add_other_name(struct binder *b, struct relation *table, const char *name,
			   const char *stands_for, const struct bound_expr *x)
{
	if (!has_exactly(&table->columns, name))
		relation_add(b, table,
			     (struct table_column){
				     .name = name, .value = x, .stands_for = stands_for });
}

void relation_add_times(struct binder *b, struct relation *table)
{
	struct bound_expr *microseconds = bound_arithmetic(b, table->span, OP_DIVIDE, table->start,
							   bound_integer(b, table->span, 1000));

	microseconds->unit = UNIT_MICROSECONDS;
	add_other_name(b, table, "TIMESTAMP", "ts", table->start);
	add_other_name(b, table, "TIMESTAMP_USECS", "ts / 1000", microseconds);
	add_other_name(b, table, "$time", "ts / 1000", microseconds);
}

static const struct bound_expr *read_common(struct binder *b, struct bound_node *scan,
					    enum reading reading, enum type type)
{
	const struct event *event = scan->node.scan.event;
	const struct field *pid = event_field(event, "common_pid");

	if (reading != READ_FIELD)
		return scan_read(b, scan, (struct scan_column){ .reading = reading, .type = type });
	if (!pid)
		bind_fail(b, scan->node.span, NULL, "event %s has no common_pid",
			  bind_shown(b, event->name));
	return scan_field(b, scan, pid);
}

void relation_add_common(struct binder *b, struct relation *table, struct bound_node *scan)
{
	static const struct {
		const char *name, *short_name, *declared;
		enum reading reading;
		enum type type;
		bool in_star;
	} common[] = {
		{ "common_timestamp", "ts", "u64", READ_TIME, TYPE_UNSIGNED, true },
		{ "common_cpu", "cpu", "u32", READ_CPU, TYPE_UNSIGNED, true },
		{ "common_pid", "pid", "int", READ_FIELD, TYPE_SIGNED, true },
		{ "common_comm", "comm", "char[16]", READ_COMM, TYPE_TEXT, false },
		{ "common_stacktrace", "stack", "stack", READ_STACK, TYPE_STACK, false },
	};
	struct table_columns own = table->columns;
	const struct bound_expr *values[ARRAY_SIZE(common)], *task = NULL;

	table->columns = (struct table_columns){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(common); i++) {
		bool is_short =
			common[i].reading != READ_FIELD && !has_exactly(&own, common[i].short_name);

		values[i] = read_common(b, scan, common[i].reading, common[i].type);
		relation_add(b, table,
			     (struct table_column){
				     .name = is_short ? common[i].short_name : common[i].name,
				     .value = values[i],
				     .declared = common[i].declared,
				     .in_star = common[i].in_star,
			     });
	}
	LIST_EACH(column, own)
		relation_add(b, table, *column);
	for (size_t i = 0; i < ARRAY_SIZE(common); i++) {
		const char *listed = table->columns.items[i].name;

		add_other_name(b, table, common[i].name, listed, values[i]);
		add_other_name(b, table, common[i].short_name, listed, values[i]);
		if (common[i].reading == READ_STACK)
			add_other_name(b, table, "stacktrace", listed, values[i]);
		if (common[i].reading == READ_FIELD)
			task = values[i];
	}
	if (b->scoping)
		table->task = bound_scoped_task(b, task);
	relation_add_task(b, table, task);
	relation_add_user_stack(b, table, scan, NULL);
	table->start = table->end = values[0];
	relation_add_times(b, table);
}

static void withhold_unrecorded(struct binder *b, struct relation *table)
{
	LIST_EACH(column, table->columns) {
		const struct scan_column *source = bound_source(b, column->value);
		bool is_time = !source || source->reading == READ_TIME;

		if (is_time ? table->event->lacks_time
			    : source->reading == READ_CPU && table->event->lacks_cpu)
			column->lacked = "the file was recorded without it";
	}
}

struct relation *bind_event(struct binder *b, struct span span, const struct event *event)
{
	struct relation *table = NEW(b->arena, struct relation);
	struct bound_node *scan = scan_new(b, span, event);

	*table = (struct relation){
		.alias = event->name, .span = span, .tree = scan, .event = event
	};
	LIST_EACH(each, event->fields) {
		const struct field *field = *each;
		bool is_common = !strncmp(field->name, "common_", strlen("common_"));

		if (strcmp(field->name, "common_pid") != 0)
			relation_add(
				b, table,
				(struct table_column){ .name = field->name,
						       .value = scan_field(b, scan, field),
						       .declared = field->declared,
						       .in_star = !is_common && !field->is_extra,
						       .is_split = field->is_split });
	}
	relation_add_common(b, table, scan);
	withhold_unrecorded(b, table);
	return table;
}
