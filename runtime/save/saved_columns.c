#include "runtime/save/saved_columns.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "planner/functions.h"
#include "source/answers/answers.h"
#include "source/file.h"

_Static_assert(READ_TASK == 12 && TASK_IN_CGROUP == 7,
	       "the keys in files are made of these numbers");

bool column_is_saved(const struct event *event, const struct scan_column *column)
{
	const struct field *field = column->field;

	if (column->reading == READ_TASK || column->reading == READ_USER_STACK ||
	    column->reading == READ_USER_SYMBOL)
		return true;
	if (!field)
		return false;
	if (event_is_probe(event) && !event->stands_for)
		return !starts_with(field->name, "common_");
	/* A marker's text can be NULL, and a sample has its function only if that was asked for. */
	if (event->class == EVENT_MARKER || event->class == EVENT_SAMPLE)
		return column->type == TYPE_TEXT;
	return field->fetches && event_field(event, field->name) != field;
}

/* The same on machines of either byte order. */
static uint64_t add_number(uint64_t hash, uint64_t number)
{
	char digits[sizeof(" 18446744073709551615")];

	(void)snprintf(digits, sizeof(digits), " %" PRIu64, number);
	return fnv_add(hash, text_of(digits));
}

static uint64_t add_column(uint64_t hash, const struct scan_column *column,
			   const struct scan_column *columns);

static uint64_t add_expr(uint64_t hash, const struct expr *expr, const struct scan_column *columns)
{
	const char *name = op_function(expr->op)->name;

	if (expr->op == OP_COLUMN)
		return add_column(hash, &columns[expr->column], columns);
	hash = add_number(fnv_add(hash, text_of(name ? name : "")), expr->size);
	if (expr->op == OP_CONSTANT && expr->constant.type != TYPE_NULL)
		hash = expr->constant.type == TYPE_TEXT ? fnv_add(hash, expr->constant.text)
							: add_number(hash, expr->constant.bits);
	LIST_EACH(arg, expr->args)
		hash = add_expr(hash, *arg, columns);
	return add_number(hash, expr->args.count);
}

static uint64_t add_column(uint64_t hash, const struct scan_column *column,
			   const struct scan_column *columns)
{
	hash = add_number(add_number(hash, column->reading), column->index);
	hash = add_number(hash, column->type);
	if (column->field)
		hash = add_number(fnv_add(hash, text_of(column->field->name)),
				  column->type == TYPE_TEXT ? 0 : column->field->value_size);
	return column->task ? add_expr(hash, column->task, columns) : hash;
}

struct tail_key saved_column_key(const struct scan_column *column,
				 const struct scan_column *columns)
{
	return tail_column_key(add_column(FNV_BASIS, column, columns));
}

static const struct event *recorded_event(struct catalog *catalog, const struct node *node,
					  struct diag *diag)
{
	const struct event *event = node->scan.event, *found = NULL;
	struct buffer name = { 0 };
	struct diag refusal = { 0 };

	if (event->tracer)
		buffer_puts(&name, event->name);
	else if (event_is_probe(event) || event->class == EVENT_SAMPLE)
		answers_name_event(catalog->answers, event, &name);
	else
		return event;
	if (!name.failed)
		found = catalog->ops->find_event(catalog,
						 event->tracer ? event->system : OWN_SYSTEM,
						 buffer_text(&name), &refusal);
	if (name.failed)
		diag_no_memory(diag);
	else if (refusal.failure == FAILURE_QUERY)
		diag_query(diag, node->span,
			   "the query that made the file did not read this table");
	else if (!found)
		diag_system(diag, "%s", refusal.message);
	buffer_free(&name);
	return found;
}

bool saved_reader_init(struct saved_reader *saved, struct row_reader *reader,
		       struct catalog *catalog, const struct event **event)
{
	const struct scan *scan = &inlet_node(reader->inlet)->scan;

	*event = recorded_event(catalog, inlet_node(reader->inlet), reader->diag);
	saved->columns = *event ? calloc(scan->columns.count + 1, sizeof(*saved->columns)) : NULL;
	if (!saved->columns)
		return diag_no_memory(reader->diag);
	for (size_t i = 0; i < scan->columns.count; i++) {
		const struct scan_column *column = &scan->columns.items[i];
		const struct field *field;

		if (column_is_saved(scan->event, column)) {
			saved->columns[saved->count++] =
				(struct tail_column){ i, saved_column_key(column,
									  scan->columns.items) };
			reader->columns[i] = (struct column_reader){ .reading = READ_FIELD,
								     .type = column->type };
		} else if (column->field && *event != scan->event) {
			field = event_field(*event, column->field->name);
			if (!field)
				return diag_system(reader->diag, "the event %s has no field %s",
						   (*event)->name, column->field->name);
			row_reader_relocate(reader, i, field, false);
		}
	}
	return !saved->count || !catalog->is_swapped ||
	       diag_system(reader->diag, "a file's probes and tasks can be read only on a machine "
					 "of its own byte order");
}

void saved_reader_free(struct saved_reader *saved)
{
	free(saved->columns);
}

bool saved_reader_load(const struct saved_reader *saved, struct row_reader *reader,
		       const struct record *record)
{
	for (const struct tail_column *each = saved->columns; each < saved->columns + saved->count;
	     each++) {
		const struct scan_column *column =
			&inlet_node(reader->inlet)->scan.columns.items[each->index];
		struct value *value = &reader->row[each->index];
		struct text digits;

		reader->columns[each->index].is_direct = true;
		if (!tail_find(record, each->key, value))
			return diag_query(reader->diag, column->span,
					  "the query that made the file did not read this column");
		if (value->type == TYPE_NULL) {
			if (column->reading == READ_FIELD &&
			    inlet_node(reader->inlet)->scan.event->class == EVENT_MARKER)
				marker_warn_of_no_text(reader->diag);
			continue;
		}
		digits = value->text;
		value->type = column->type;
		if (type_is_integer(column->type) &&
		    (!text_take_number(&digits, &value->bits) || digits.length))
			return diag_system(reader->diag, "a record of %s is damaged",
					   inlet_node(reader->inlet)->scan.event->name);
	}
	return true;
}
