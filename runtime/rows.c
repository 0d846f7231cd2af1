#include "runtime/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool row_reader_init(struct row_reader *reader, struct inlet *inlet, struct diag *diag)
{
	const struct scan *scan = &inlet_node(inlet)->scan;

	*reader = (struct row_reader){ .inlet = inlet, .diag = diag };
	reader->columns = calloc(scan->columns.count + 1, sizeof(*reader->columns));
	reader->row = calloc(scan->columns.count + 1, sizeof(*reader->row));
	if (!reader->columns || !reader->row)
		return diag_no_memory(diag);
	LIST_EACH(column, scan->columns) {
		struct column_reader *to = &reader->columns[reader->width++];

		to->reading = column->reading;
		to->type = column->type;
		to->index = column->index;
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
}

void row_reader_relocate(struct row_reader *reader, size_t column, const struct field *field,
			 bool in_supplement)
{
	struct column_reader *to = &reader->columns[column];
	struct field planned = to->field;

	to->field = *field;
	to->in_supplement = in_supplement;
	if (in_supplement || to->reading == READ_KERNEL_TEXT || to->reading == READ_USER_TEXT) {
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

static void choose_integer_access(struct row_reader *reader, struct column_reader *column)
{
	const struct field *field = &column->field;
	bool as_stored = column->reading == READ_STORED;
	bool is_signed = as_stored ? field->stored_signed : field->is_signed;
	unsigned size = as_stored ? field->size : field->value_size;

	if (size > field->size)
		return;
	if (size == 1)
		column->access = is_signed ? ACCESS_S8 : ACCESS_U8;
	else if (size == 2)
		column->access = is_signed ? ACCESS_S16 : ACCESS_U16;
	else if (size == 4)
		column->access = is_signed ? ACCESS_S32 : ACCESS_U32;
	else if (size == 8)
		column->access = ACCESS_64;
	column->offset = field->offset;
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		column->offset += field->size - size;
	if (reader->least_size < (size_t)field->offset + field->size)
		reader->least_size = (size_t)field->offset + field->size;
}

void row_reader_prepare(struct row_reader *reader)
{
	for (size_t i = 0; i < reader->width; i++) {
		struct column_reader *column = &reader->columns[i];

		reader->wants_comm |= column->reading == READ_COMM;
		reader->wants_stack |= column->reading == READ_STACK;
		reader->row[i].type = column->type;
		if (column->reading == READ_TIME)
			column->access = ACCESS_TIME;
		else if (column->reading == READ_CPU)
			column->access = ACCESS_CPU;
		else if ((column->reading == READ_FIELD || column->reading == READ_STORED) &&
			 !column->in_supplement && column->field.layout == LAYOUT_INTEGER &&
			 type_is_integer(column->type))
			choose_integer_access(reader, column);
	}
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
	if (!type_is_integer(column->type))
		return field->layout != LAYOUT_INTEGER && record_text(record, field, value);
	value->type = column->type;
	return record_integer(record, field, column->reading == READ_STORED, &value->bits);
}

static bool read_column(struct row_reader *reader, struct column_reader *column,
			const struct occurrence *occurrence, struct value *value)
{
	const struct record *record =
		column->in_supplement ? &occurrence->supplement : &occurrence->record;

	if (column->reading == READ_TIME)
		*value = value_integer(column->type, occurrence->time);
	else if (column->reading == READ_CPU)
		*value = value_integer(column->type, occurrence->cpu);
	else if (column->reading == READ_COMM)
		*value = occurrence->comm;
	else if (column->reading == READ_STACK)
		*value = occurrence->stack;
	else if (column->in_supplement && !record->size)
		*value = VALUE_NULL;
	else if (!read_field(column, record, value))
		return column->text.failed
			       ? diag_no_memory(reader->diag)
			       : diag_system(reader->diag,
					     "a record of %s does not hold its field %s",
					     inlet_node(reader->inlet)->scan.event->name,
					     column->field.name);
	if (value->type == TYPE_NULL && column->reading != READ_ELEMENT)
		reader->unreadable++;
	else if (reader->reports_cut_text && value->type == TYPE_TEXT &&
		 value->text.length >= TEXT_KEY_BYTES)
		reader->diag->lost[LOSS_CUT_TEXT]++;
	return true;
}

#define LOAD(type, at) ((uint64_t) * (type *)memcpy(&(type){ 0 }, at, sizeof(type)))

bool row_reader_push(struct row_reader *reader, const struct occurrence *occurrence)
{
	const struct record *record = &occurrence->record;
	bool is_plain = !record->swapped && record->size >= reader->least_size;
	struct column_reader *column = reader->columns, *end = column + reader->width;

	for (struct value *value = reader->row; column < end; column++, value++) {
		switch (is_plain ? column->access : ACCESS_GENERAL) {
		case ACCESS_U8:
			value->bits = record->bytes[column->offset];
			break;
		case ACCESS_S8:
			value->bits = bits_narrow(record->bytes[column->offset], 1, true);
			break;
		case ACCESS_U16:
			value->bits = LOAD(uint16_t, record->bytes + column->offset);
			break;
		case ACCESS_S16:
			value->bits = LOAD(int16_t, record->bytes + column->offset);
			break;
		case ACCESS_U32:
			value->bits = LOAD(uint32_t, record->bytes + column->offset);
			break;
		case ACCESS_S32:
			value->bits = LOAD(int32_t, record->bytes + column->offset);
			break;
		case ACCESS_64:
			value->bits = LOAD(uint64_t, record->bytes + column->offset);
			break;
		case ACCESS_TIME:
			value->bits = occurrence->time;
			break;
		case ACCESS_CPU:
			value->bits = occurrence->cpu;
			break;
		case ACCESS_GENERAL:
			if (!read_column(reader, column, occurrence, value))
				return false;
		}
	}
	return inlet_push(reader->inlet, occurrence->time, occurrence->cpu, reader->row);
}

void rows_note_unreadable(uint64_t count, struct diag *diag)
{
	if (count)
		diag_note(diag, "%" PRIu64 " %s could not be read, and %s NULL", count,
			  count == 1 ? "text or stack" : "texts or stacks",
			  count == 1 ? "is" : "are");
}
