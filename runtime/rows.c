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
	reader->shortcuts = calloc(scan->columns.count + 1, sizeof(*reader->shortcuts));
	if (!reader->columns || !reader->row || !reader->shortcuts)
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
	free(reader->shortcuts);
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

static bool add_shortcut(struct row_reader *reader, const struct column_reader *column,
			 struct value *value)
{
	const struct field *field = &column->field;
	bool as_stored = column->reading == READ_STORED;
	bool is_signed = as_stored ? field->stored_signed : field->is_signed;
	unsigned size = as_stored ? field->size : field->value_size;
	size_t end = (size_t)field->offset + field->size, word = sizeof(uint64_t);
	struct shortcut shortcut = { .shift = 64 - 8 * size, .bits = &value->bits };

	if ((column->reading != READ_FIELD && !as_stored) || column->in_supplement ||
	    field->layout != LAYOUT_INTEGER || !type_is_integer(column->type) || !size ||
	    size > field->size || size > word || field->offset + size < word)
		return false;
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) {
		shortcut.offset = (unsigned)end - size;
		end = shortcut.offset + word;
	} else {
		shortcut.offset = field->offset + size - (unsigned)word;
	}
	shortcut.mask = is_signed ? UINT64_MAX : UINT64_MAX >> shortcut.shift;
	*reader->shortcuts_end++ = shortcut;
	if (reader->least_size < end)
		reader->least_size = end;
	return true;
}

void row_reader_prepare(struct row_reader *reader)
{
	uint64_t *spare = &reader->row[reader->width].bits;

	reader->time = reader->cpu = spare;
	reader->shortcuts_end = reader->shortcuts;
	reader->is_all_shortcuts = true;
	for (size_t i = 0; i < reader->width; i++) {
		struct column_reader *column = &reader->columns[i];
		struct value *value = &reader->row[i];

		reader->wants_comm |= column->reading == READ_COMM;
		reader->wants_stack |= column->reading == READ_STACK;
		value->type = column->type;
		column->has_shortcut = true;
		if (column->reading == READ_TIME && reader->time == spare)
			reader->time = &value->bits;
		else if (column->reading == READ_CPU && reader->cpu == spare)
			reader->cpu = &value->bits;
		else
			column->has_shortcut = add_shortcut(reader, column, value);
		reader->is_all_shortcuts &= column->has_shortcut;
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
	else if (reader->cut_texts && value->type == TYPE_TEXT &&
		 value->text.length >= TEXT_KEY_BYTES)
		++*reader->cut_texts;
	return true;
}

/* Out of line, so that a row of plain integers saves no registers for it. */
__attribute__((noinline)) static bool
read_and_push(struct row_reader *reader, const struct occurrence *occurrence, bool took_shortcuts)
{
	for (size_t i = 0; i < reader->width; i++)
		if (!(took_shortcuts && reader->columns[i].has_shortcut) &&
		    !read_column(reader, &reader->columns[i], occurrence, &reader->row[i]))
			return false;
	return inlet_push(reader->inlet, occurrence->cpu, reader->row);
}

bool row_reader_push(struct row_reader *reader, const struct occurrence *occurrence)
{
	const struct record *record = &occurrence->record;

	if (record->swapped || record->size < reader->least_size)
		return read_and_push(reader, occurrence, false);
	row_reader_take_shortcuts(reader, record->bytes, occurrence->time, occurrence->cpu);
	if (!reader->is_all_shortcuts)
		return read_and_push(reader, occurrence, true);
	return inlet_push(reader->inlet, occurrence->cpu, reader->row);
}

void rows_note_unreadable(uint64_t count, struct diag *diag)
{
	if (count)
		diag_note(diag, "%" PRIu64 " %s could not be read, and %s NULL", count,
			  count == 1 ? "text or stack" : "texts or stacks",
			  count == 1 ? "is" : "are");
}
