#include "runtime/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "planner/scalar.h"
#include "runtime/perf/user_code.h"
#include "runtime/ring/page.h"
#include "runtime/tasks/tasks.h"
#include "source/perf/samples.h"

bool row_reader_init(struct row_reader *reader, struct inlet *inlet, struct diag *diag)
{
	const struct scan *scan = &inlet_node(inlet)->scan;

	*reader = (struct row_reader){ .inlet = inlet, .diag = diag };
	reader->columns = calloc(scan->columns.count + 1, sizeof(*reader->columns));
	reader->row = calloc(scan->columns.count + 1, sizeof(*reader->row));
	reader->loads = calloc(scan->columns.count + 1, sizeof(*reader->loads));
	if (!reader->columns || !reader->row || !reader->loads)
		return diag_no_memory(diag);
	LIST_EACH(column, scan->columns) {
		struct column_reader *to = &reader->columns[reader->width++];

		to->reading = column->reading;
		to->type = column->type;
		to->index = column->index;
		to->task = column->task;
		if (column->field)
			to->field = *column->field;
	}
	return true;
}

void row_reader_free(struct row_reader *reader)
{
	for (size_t i = 0; i < reader->width; i++)
		buffer_free(&reader->columns[i].text);
	free(reader->columns);
	free(reader->row);
	free(reader->loads);
}

void row_reader_relocate(struct row_reader *reader, size_t column, const struct field *field,
			 bool in_eprobe)
{
	struct column_reader *to = &reader->columns[column];
	struct field planned = to->field;

	to->field = *field;
	to->field.fetches = planned.fetches;
	to->in_eprobe = in_eprobe;
	if (in_eprobe || to->reading == READ_KERNEL_TEXT || to->reading == READ_USER_TEXT) {
		to->reading = READ_FIELD;
		return;
	}
	/* The plan knows the declared type, which a probe's format does not keep. */
	to->field.kind = planned.kind;
	if (planned.layout == field->layout && planned.value_size &&
	    planned.value_size <=
		    (field->layout == LAYOUT_INTEGER ? field->size : field->element_size)) {
		to->field.value_size = planned.value_size;
		to->field.is_signed = planned.is_signed;
	}
}

static uint64_t *spare_of(const struct row_reader *reader)
{
	return &reader->row[reader->width].bits;
}

static bool add_direct_load(struct row_reader *reader, const struct column_reader *column,
			    struct value *value)
{
	const struct field *field = &column->field;
	bool as_stored = column->reading == READ_STORED;
	bool is_signed = as_stored ? field->stored_signed : field->is_signed;
	unsigned size = as_stored ? field->size : field->value_size;
	size_t end = (size_t)field->offset + field->size, word = sizeof(uint64_t);
	struct direct_load load = { .shift = 64 - 8 * size, .bits = &value->bits };

	if ((column->reading != READ_FIELD && !as_stored) || column->in_eprobe ||
	    field->layout != LAYOUT_INTEGER || !type_is_integer(column->type) || field->presence ||
	    !size || size > field->size || size > word || field->offset + size < word)
		return false;
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) {
		load.offset = (unsigned)end - size;
		end = load.offset + word;
	} else {
		load.offset = field->offset + size - (unsigned)word;
	}
	load.mask = is_signed ? UINT64_MAX : UINT64_MAX >> load.shift;
	if (size == word && reader->word == spare_of(reader)) {
		reader->word = load.bits;
		reader->word_offset = load.offset;
	} else if (field->offset == RECORD_PID_AT && size == 4 && field->size == 4 && is_signed &&
		   reader->pid == spare_of(reader)) {
		reader->pid = load.bits;
	} else {
		*reader->loads_end++ = load;
	}
	if (reader->min_size < end)
		reader->min_size = end;
	return true;
}

void row_reader_prepare(struct row_reader *reader)
{
	uint64_t *spare = spare_of(reader);

	reader->time = reader->cpu = reader->pid = reader->word = spare;
	reader->min_size = RECORD_HEAD_BYTES;
	reader->loads_end = reader->loads;
	reader->is_all_direct = reader->is_direct_but_tasks = true;
	for (size_t i = 0; i < reader->width; i++) {
		struct column_reader *column = &reader->columns[i];
		struct value *value = &reader->row[i];

		reader->wants_comm |= column->reading == READ_COMM;
		reader->wants_stack |= column->reading == READ_STACK;
		reader->wants_user_stack |= column->reading == READ_USER_STACK;
		value->type = column->type;
		column->is_direct = true;
		if (column->reading == READ_TIME && reader->time == spare)
			reader->time = &value->bits;
		else if (column->reading == READ_CPU && reader->cpu == spare)
			reader->cpu = &value->bits;
		else
			column->is_direct = add_direct_load(reader, column, value);
		reader->is_all_direct &= column->is_direct;
		reader->is_direct_but_tasks &= column->is_direct || column->reading == READ_TASK ||
					       (column->reading == READ_COMM && reader->tasks);
	}
	reader->is_direct_but_tasks &= !reader->is_all_direct;
}

static bool read_field(struct column_reader *column, const struct record *record,
		       struct value *value)
{
	const struct field *field = &column->field;

	if (column->reading == READ_ELEMENT) {
		if (!record_element(record, field, column->index, value))
			return false;
		if (value->type != TYPE_NULL)
			value->type = column->type;
		return true;
	}
	if (column->reading == READ_ARRAY) {
		column->text.length = 0;
		if (!record_array(record, field, &column->text))
			return false;
		*value = value_text(buffer_text(&column->text), column->text.length);
		return !column->text.failed;
	}
	if (!type_is_integer(column->type) && !field->is_real)
		return field->layout != LAYOUT_INTEGER && record_text(record, field, value);
	value->type = column->type;
	return record_integer(record, field, column->reading == READ_STORED, &value->bits);
}

static bool read_user_code(struct column_reader *column, const struct raw_event *raw,
			   struct value *value)
{
	const struct perf_record *sample = raw->sample;
	struct processes *processes;
	uint64_t operand = 0;

	*value = raw->user_stack;
	if (!raw->code)
		return true;
	if (column->field.size && !record_integer(&raw->record, &column->field, false, &operand))
		return false;
	processes = &raw->code->processes;
	column->text.length = 0;
	if (column->reading == READ_USER_SYMBOL) {
		frames_add_name(
			processes,
			processes_find(processes, load_32(raw->record.bytes + RECORD_PID_AT)),
			operand, column->index, &column->text);
	} else {
		if (column->field.size)
			sample = user_code_latest(raw->code, raw->sampler, (uint32_t)operand);
		if (!sample)
			return true;
		sample_add_user_stack(processes, sample, &column->text);
	}
	*value = (struct value){ .type = column->type, .text = buffer_contents(&column->text) };
	return !column->text.failed;
}

/* A live run has a probe fetch it, and reads it as a field. */
static bool read_pointed_text(struct column_reader *column, const struct raw_event *raw,
			      struct value *value, struct diag *diag)
{
	enum pointed_text found;
	uint64_t address;

	if (!record_integer(&raw->record, &column->field, true, &address))
		return false;
	column->text.length = 0;
	found = raw->recording->format->pointed_text(raw->recording, raw->recorded, &column->field,
						     column->reading == READ_USER_TEXT,
						     &column->text, diag);
	if (found == POINTED_TEXT_MISSING && column->index == TEXT_OR_POINTER) {
		column->text.length = 0;
		buffer_printf(&column->text, "0x%" PRIx64, address);
		found = POINTED_TEXT_FOUND;
	}
	raw->losses->events[LOSS_UNRECORDED_TEXT] += found == POINTED_TEXT_MISSING;
	*value = found == POINTED_TEXT_FOUND
			 ? value_text(buffer_text(&column->text), column->text.length)
			 : VALUE_NULL;
	return !column->text.failed && !diag->failure;
}

static bool read_recorded(struct column_reader *column, const struct raw_event *raw,
			  struct value *value, struct diag *diag)
{
	if (column->reading == READ_KERNEL_TEXT || column->reading == READ_USER_TEXT)
		return read_pointed_text(column, raw, value, diag);
	if (column->reading == READ_USER_STACK || column->reading == READ_USER_SYMBOL)
		return read_user_code(column, raw, value);
	return read_field(column, column->in_eprobe ? &raw->eprobe_record : &raw->record, value);
}

/* The binder has made sure that it needs nothing but the row. */
static struct value evaluate(const struct expr *expr, const struct value *row)
{
	struct value args[TASK_ID_ARGUMENTS], result = VALUE_NULL;

	if (expr->op == OP_COLUMN)
		return row[expr->column];
	for (size_t i = 0; i < expr->args.count; i++)
		args[i] = evaluate(expr->args.items[i], row);
	(void)scalar_apply(expr, args, &result);
	return result;
}

static inline void read_task(const struct row_reader *reader, const struct column_reader *column,
			     const unsigned char *record, struct value *value)
{
	uint64_t pid = load_32(record + RECORD_PID_AT);

	if (column->task) {
		*value = evaluate(column->task, reader->row);
		if (value->type == TYPE_NULL)
			return;
		pid = value->bits;
	}
	tasks_attribute(reader->tasks, pid, column->index, value);
}

void row_reader_load_tasks(struct row_reader *reader, const unsigned char *record, unsigned cpu)
{
	const struct column_reader *column = reader->columns;

	for (struct value *value = reader->row, *end = value + reader->width; value != end;
	     value++, column++) {
		if (column->reading == READ_COMM) {
			*value = tasks_name(reader->tasks, load_32(record + RECORD_PID_AT), cpu);
			reader->unreadable += value->type == TYPE_NULL;
		} else if (!column->is_direct) {
			read_task(reader, column, record, value);
		}
	}
}

static bool read_column(struct row_reader *reader, struct column_reader *column,
			const struct raw_event *raw, struct value *value)
{
	if (column->field.presence && !raw->record.bytes[column->field.presence]) {
		*value = VALUE_NULL;
		return true;
	}
	if (column->reading == READ_TASK) {
		read_task(reader, column, raw->record.bytes, value);
		return true;
	}
	if (column->reading == READ_TIME)
		*value = value_integer(column->type, raw->time);
	else if (column->reading == READ_CPU)
		*value = value_integer(column->type, raw->cpu);
	else if (column->reading == READ_COMM)
		*value = raw->comm;
	else if (column->reading == READ_STACK)
		*value = raw->stack;
	else if (column->in_eprobe && !raw->eprobe_record.size)
		*value = VALUE_NULL;
	else if (!read_recorded(column, raw, value, reader->diag))
		return column->text.failed
			       ? diag_no_memory(reader->diag)
			       : diag_system(reader->diag,
					     "a record of %s does not hold its field %s",
					     inlet_node(reader->inlet)->scan.event->name,
					     column->field.name);
	if (value->type == TYPE_NULL && column->reading != READ_ELEMENT)
		reader->unreadable++;
	else if (reader->cut_texts && value->type == TYPE_TEXT &&
		 value->text.length >= TEXT_KEY_BYTES)
		++*reader->cut_texts;
	return true;
}

/* Out of line, so that a row of plain integers saves no registers for it. */
__attribute__((noinline)) static bool read_and_push(struct row_reader *reader,
						    const struct raw_event *raw, bool has_loaded)
{
	for (size_t i = 0; i < reader->width; i++)
		if (!(has_loaded && reader->columns[i].is_direct) &&
		    !read_column(reader, &reader->columns[i], raw, &reader->row[i]))
			return false;
	return inlet_push(reader->inlet, raw->time, raw->cpu, reader->row);
}

bool row_reader_push(struct row_reader *reader, const struct raw_event *raw)
{
	const struct record *record = &raw->record;

	if (record->swapped || record->size < reader->min_size)
		return read_and_push(reader, raw, false);
	row_reader_load_direct(reader, record->bytes, raw->time, raw->cpu);
	if (!reader->is_all_direct)
		return read_and_push(reader, raw, true);
	return inlet_push(reader->inlet, raw->time, raw->cpu, reader->row);
}

void rows_note_unreadable(uint64_t count, struct diag *diag)
{
	if (count)
		diag_note(diag, "%" PRIu64 " %s could not be read, and %s NULL", count,
			  count == 1 ? "text or stack" : "texts or stacks",
			  count == 1 ? "is" : "are");
}
