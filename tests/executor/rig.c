#include "tests/executor/rig.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "binder/bind.h"
#include "executor/inlet.h"

#define NUMBER(label, ...)                                                                         \
	&(const struct field)                                                                      \
	{                                                                                          \
		.name = (label), .declared = "long", .size = 8, .value_size = 8, __VA_ARGS__       \
	}

enum {
	MOST_COLUMNS = 16
};

static const struct field *fields[] = {
	NUMBER("common_type", .is_signed = false),
	NUMBER("common_flags", .is_signed = false),
	NUMBER("common_preempt_count", .is_signed = false),
	NUMBER("common_pid", .is_signed = true, .is_task = true),
	NUMBER("k", .is_signed = true),
	NUMBER("v", .is_signed = true),
	NUMBER("u", .is_signed = false),
	NUMBER("task", .is_signed = true, .is_task = true),
	&(const struct field){ .name = "t",
			       .declared = "char[]",
			       .layout = LAYOUT_DYNAMIC_TEXT,
			       .kind = KIND_TEXT },
};

static const struct event events[] = {
	{ .system = "test", .name = "a", .fields = { fields, ARRAY_SIZE(fields), 0 } },
	{ .system = "test", .name = "b", .fields = { fields, ARRAY_SIZE(fields), 0 } },
	{ .system = "test", .name = "c", .fields = { fields, ARRAY_SIZE(fields), 0 } },
};

static const struct event *find_event(struct catalog *catalog, const char *system, const char *name,
				      struct diag *diag)
{
	(void)catalog;
	(void)system;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (strcmp(events[i].name, name) == 0)
			return &events[i];
	diag_query(diag, NO_SPAN, "no event %s", name);
	return NULL;
}

static const char *find_symbol(struct catalog *catalog, uint64_t address, uint64_t *offset,
			       struct diag *diag)
{
	(void)catalog;
	(void)diag;
	*offset = address & 0xff;
	return address >> 8 == 1 ? "function" : NULL;
}

static const struct catalog_ops ops = { .find_event = find_event, .find_symbol = find_symbol };
static struct catalog catalog = { .ops = &ops, .cpus = 4 };

static const struct query *bind(struct rig *rig, const char *sql)
{
	struct bind_options options = { .catalog = &catalog };
	struct statements statements = { 0 };
	struct bound_statement bound = { 0 };

	if (sql_parse(&rig->arena, text_of(sql), &statements, &rig->diag) &&
	    bind_statement(&rig->arena, statements.items, &options, &bound, &rig->diag))
		return bound.query;
	return NULL;
}

bool rig_compile(struct rig *rig, const char *sql)
{
	jmp_buf exhausted;

	if (setjmp(exhausted))
		abort();
	rig->arena.exhausted = &exhausted;
	rig->query = bind(rig, sql);
	rig->arena.exhausted = NULL;
	return rig->query != NULL;
}

bool rig_start(struct rig *rig, bool running_totals)
{
	struct executor_options options = { .catalog = &catalog,
					    .losses = &rig->losses,
					    .running_totals = running_totals };

	rig->executor = executor_new(rig->query->root, &options, &rig->diag);
	return rig->executor != NULL;
}

static struct value read_column(const struct rig *rig, const struct scan_column *column,
				const struct sample_event *event)
{
	const char *name = column->field ? column->field->name : "";
	uint64_t bits = (uint64_t)event->task;

	if (column->type == TYPE_TEXT)
		return event->t.bytes ? value_text(event->t.bytes, event->t.length) : VALUE_NULL;
	if (column->reading == READ_TIME)
		bits = rig->time;
	else if (column->reading == READ_CPU)
		bits = event->cpu;
	else if (strcmp(name, "k") == 0)
		bits = (uint64_t)event->k;
	else if (strcmp(name, "v") == 0)
		bits = (uint64_t)event->v;
	else if (strcmp(name, "u") == 0)
		bits = event->u;
	return value_integer(column->type, bits);
}

bool rig_push(struct rig *rig, const struct sample_event *event)
{
	rig->time++;
	for (size_t i = 0; i < executor_inlet_count(rig->executor); i++) {
		struct inlet *inlet = executor_inlet(rig->executor, i);
		const struct scan *scan = &inlet_node(inlet)->scan;
		struct value row[MOST_COLUMNS];

		if (scan->event->name[0] != event->name)
			continue;
		for (size_t j = 0; j < scan->columns.count; j++)
			row[j] = read_column(rig, &scan->columns.items[j], event);
		if (!inlet_push(inlet, rig->time, event->cpu, row))
			return false;
	}
	return true;
}

static void print_integer(struct buffer *out, uint64_t bits, bool is_signed)
{
	buffer_printf(out, is_signed ? "%" PRId64 : "%" PRIu64, bits);
}

static void print_value(struct buffer *out, const struct value *value)
{
	if (value->type == TYPE_NULL) {
		buffer_puts(out, "NULL");
	} else if (value->type == TYPE_REAL) {
		buffer_printf(out, "%.10gr", value->real);
	} else if (value->type == TYPE_TEXT && value->text.length > 32) {
		buffer_printf(out, "<%zu bytes>", value->text.length);
	} else if (value->type == TYPE_TEXT) {
		buffer_printf(out, "'%.*s'", (int)value->text.length, value->text.bytes);
	} else if (value->type != TYPE_HISTOGRAM) {
		print_integer(out, value->bits, value->type == TYPE_SIGNED);
	} else {
		for (size_t i = 0; i < value->histogram->count; i++) {
			const struct bucket *bucket = &value->histogram->buckets[i];

			buffer_putc(out, '[');
			print_integer(out, bucket->low, value->histogram->is_signed);
			buffer_putc(out, ',');
			print_integer(out, bucket->last, value->histogram->is_signed);
			buffer_printf(out, "]=%" PRIu64, bucket->count);
		}
	}
}

size_t rig_take_rows(struct rig *rig, struct buffer *out)
{
	size_t count = 0, width = rig->query->columns.count;

	for (const struct value *row; (row = executor_next_row(rig->executor)); count++) {
		for (size_t i = 0; out && i < width; i++) {
			print_value(out, &row[i]);
			buffer_putc(out, i + 1 < width ? ' ' : '\n');
		}
	}
	return count;
}

void rig_close(struct rig *rig)
{
	executor_free(rig->executor);
	arena_free(&rig->arena);
	*rig = (struct rig){ 0 };
}
