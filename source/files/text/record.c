/* source/files/text/record.c - gives a table's columns their types, and lays its lines out as
 * records. */
#include <stddef.h>

#include "catalog/traits.h"
#include "source/file.h"
#include "source/files/text/text.h"

/* Then come 8 bytes for each column, a byte for each that says if it is there, and the texts. */
struct record_head {
	uint32_t comm, text; /* as those of __data_loc */
	int32_t pid, tgid;
	uint8_t flags, preempt_count;
	bool has_pid, has_tgid, has_flags, has_preempt_count;
	uint8_t padding[2];
};

enum {
	FLAG_FIELDS = 3, /* the bits of the first two */
};

enum storage {
	STORED_TEXT,
	STORED_INTEGER,
	STORED_REAL,
	STORED_LIST,
};

static enum storage storage_of(unsigned shapes)
{
	const unsigned numbers = SHAPE_NUMBER | SHAPE_DIGITS | SHAPE_REAL;

	if (shapes & SHAPE_TEXT)
		return STORED_TEXT;
	if (shapes & SHAPE_LIST)
		return shapes & numbers ? STORED_TEXT : STORED_LIST;
	if (shapes & SHAPE_LONG_HEX)
		return shapes & SHAPE_NOT_HEX ? STORED_TEXT : STORED_INTEGER;
	if ((shapes & SHAPE_SHORT_HEX) || !(shapes & numbers))
		return STORED_TEXT;
	if (shapes & SHAPE_REAL)
		return STORED_REAL;
	return (shapes & SHAPE_NEGATIVE) && (shapes & SHAPE_HUGE) ? STORED_TEXT : STORED_INTEGER;
}

static size_t value_offset(size_t column)
{
	return sizeof(struct record_head) + column * sizeof(uint64_t);
}

static struct field *add_field(struct arena *arena, struct event *event, const char *name,
			       size_t offset)
{
	struct field *field = NEW(arena, struct field);

	*field = (struct field){ .name = name, .offset = (unsigned)offset };
	for (unsigned copy = 2; event_field(event, field->name); copy++)
		field->name = arena_printf(arena, "%s_%u", name, copy);
	LIST_PUSH(arena, event->fields, field);
	return field;
}

static struct field *as_integer(struct field *field, const char *declared, unsigned size,
				bool is_signed)
{
	field->declared = declared;
	field->size = field->value_size = size;
	field->is_signed = field->stored_signed = is_signed;
	return field;
}

static struct field *as_text(struct field *field)
{
	field->layout = LAYOUT_DYNAMIC_TEXT;
	field->kind = KIND_TEXT;
	field->element_size = 1;
	as_integer(field, "text", 1, false)->size = sizeof(uint32_t);
	return field;
}

static void infer_integer(const struct event *event, unsigned shapes, struct field *field)
{
	bool is_signed = (shapes & SHAPE_NEGATIVE) || !(shapes & (SHAPE_UNSIGNED | SHAPE_HUGE));

	as_integer(field, is_signed ? "s64" : "u64", sizeof(uint64_t), is_signed);
	field->symbols = known_symbols(event->name, field->name);
	field->is_task = event->class != EVENT_SYSCALL &&
			 (!strcmp(field->name, "pid") || ends_with(field->name, "_pid"));
	if (field->symbols)
		field->kind = KIND_ENUM;
	else if ((shapes & SHAPE_DEVICE) ||
		 (!strcmp(event->system, "block") && !strcmp(field->name, "dev")))
		field->kind = KIND_DEVICE;
	else if (shapes & SHAPE_DURATION)
		field->kind = KIND_DURATION;
	else if (!field_kind_by_name(event, field, &field->kind) && !is_signed &&
		 (shapes & (SHAPE_POINTER | SHAPE_LONG_HEX)))
		field->kind = KIND_POINTER;
}

static void declare_integer(const struct field *declared, unsigned shapes, struct field *field)
{
	field->declared = declared->declared;
	field->value_size = declared->value_size;
	field->is_signed = declared->is_signed;
	field->is_task = declared->is_task;
	/* The letters were read as today's numbers, whatever kernel the schema is of. */
	if (shapes & SHAPE_STATE)
		return;
	field->kind = declared->pointee ? KIND_POINTER : declared->kind;
	field->symbols = declared->symbols;
}

static void add_column(struct arena *arena, struct table *table, const struct columns *columns,
		       size_t index)
{
	struct column *column = &columns->list.items[index];
	struct field *field =
		add_field(arena, &table->event, column->key.bytes, value_offset(index));
	const struct field *declared = table->described && columns == &table->fitting
					       ? event_field(table->described, field->name)
					       : NULL;
	enum storage storage;

	if ((column->shapes & (SHAPE_DIGITS | SHAPE_SHORT_HEX)) &&
	    known_as_hexadecimal(table->name, column->key.bytes))
		column->shapes |= SHAPE_LONG_HEX;
	storage = storage_of(column->shapes);
	if (column->values < columns->lines || (column->shapes & SHAPE_NULL) ||
	    (storage != STORED_TEXT && (column->shapes & SHAPE_EMPTY)))
		field->presence = (unsigned)(value_offset(columns->list.count) + index);
	switch (storage) {
	case STORED_TEXT:
		as_text(field);
		break;
	case STORED_REAL:
		as_integer(field, "real", sizeof(double), true)->is_real = true;
		break;
	case STORED_LIST:
		as_integer(field, "u64[]", sizeof(uint64_t), false)->size = sizeof(uint32_t);
		field->layout = LAYOUT_DYNAMIC_ARRAY;
		field->element_size = sizeof(uint64_t);
		break;
	case STORED_INTEGER:
		infer_integer(&table->event, column->shapes, field);
		if (declared && declared->layout == LAYOUT_INTEGER)
			declare_integer(declared, column->shapes, field);
	}
}

#define HEAD_INTEGER(name, member, declared, is_signed)                                            \
	as_integer(add_field(arena, event, name, offsetof(struct record_head, member)), declared,  \
		   sizeof(((struct record_head *)0)->member), is_signed)
#define PRESENCE(member) offsetof(struct record_head, has_##member)

void table_make_event(struct arena *arena, struct table *table, bool has_tasks)
{
	const struct columns *columns = table_columns(table);
	struct event *event = &table->event;
	struct field *field;

	event->system = table->system;
	event->name = table->name;
	event->class = event_class_by_name(event);
	HEAD_INTEGER("common_flags", flags, "u8", false)->presence = PRESENCE(flags);
	HEAD_INTEGER("common_preempt_count", preempt_count, "u8", false)->presence =
		PRESENCE(preempt_count);
	field = HEAD_INTEGER("common_pid", pid, "int", true);
	field->is_task = true;
	field->presence = has_tasks ? 0 : PRESENCE(pid);
	for (size_t i = 0; i < columns->list.count; i++)
		add_column(arena, table, columns, i);
	field = HEAD_INTEGER(event_field(event, "tgid") ? "common_tgid" : "tgid", tgid, "int",
			     true);
	field->presence = PRESENCE(tgid);
	field->is_extra = true;
	field = add_field(arena, event, event_field(event, "text") ? "common_text" : "text",
			  offsetof(struct record_head, text));
	as_text(field)->is_extra = columns->list.count;
}

static unsigned letter_bits(char letter, const char *letters, const uint8_t *bits)
{
	const char *found = letter ? strchr(letters, letter) : NULL;

	return found ? bits[found - letters] : 0;
}

/* Interrupts off, a switch due, the context, and two counts. PREEMPT_RT once had more between. */
static void read_flags(struct text flags, struct record_head *head)
{
	static const char digits[] = "123456789abcdef";
	static const uint8_t off[] = { 0x01, 0x81, 0x80, 0x02 };
	static const uint8_t due[] = { 0x04, 0x20, 0x24, 0x02, 0x22, 0x06, 0x26 };
	static const uint8_t context[] = { 0x08, 0x10, 0x18, 0x40, 0x48 };
	static const uint8_t counts[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

	head->has_flags = flags.length;
	head->has_preempt_count = flags.length == 4 || flags.length == 5;
	if (!flags.length)
		return;
	head->flags = (uint8_t)(letter_bits(peek(flags, 0), "dDbX", off) |
				letter_bits(peek(flags, 1), "npNlLbB", due) |
				letter_bits(peek(flags, 2), "hsHzZ", context) |
				letter_bits(peek(flags, 3), "hsHzZ", context));
	head->preempt_count = (uint8_t)(letter_bits(peek(flags, 3), digits, counts) |
					letter_bits(peek(flags, 4), digits, counts) << 4);
}

/* A record that is being made, with room for all that it can need. */
struct making {
	char *bytes;
	size_t size;
};

static uint32_t add_bytes(struct making *record, const void *bytes, size_t length, size_t zeros)
{
	uint32_t locator = (uint32_t)((length + zeros) << 16 | record->size);

	memcpy(record->bytes + record->size, bytes, length);
	record->bytes[record->size + length] = '\0';
	record->size += length + zeros;
	return locator;
}

static uint32_t add_text(struct making *record, struct text text)
{
	return text.bytes ? add_bytes(record, text.bytes, text.length, 1) : 0;
}

static uint32_t add_list(struct making *record, struct text rest)
{
	uint64_t numbers[LONGEST_LIST];
	struct pair element;
	size_t count = 0;

	for (; count < LONGEST_LIST && value_take(NOTATION_HEX, &rest, &element);
	     (void)TAKE(&rest, ","))
		numbers[count++] = element.bits;
	return add_bytes(record, numbers, count * sizeof(*numbers), 0);
}

static bool add_value(struct making *record, size_t index, unsigned shapes, const struct pair *pair)
{
	enum storage storage = storage_of(shapes);
	uint32_t locator;
	uint64_t bits;

	if ((pair->shape & SHAPE_NULL) || (storage != STORED_TEXT && (pair->shape & SHAPE_EMPTY)))
		return false;
	if (storage == STORED_TEXT || storage == STORED_LIST) {
		locator = (storage == STORED_TEXT ? add_text : add_list)(record, pair->value);
		memcpy(record->bytes + value_offset(index), &locator, sizeof(locator));
	} else {
		bits = value_in_column(pair, shapes);
		memcpy(record->bytes + value_offset(index), &bits, sizeof(bits));
	}
	return true;
}

void record_add(struct table *table, const struct line *line, struct pairs *pairs,
		uint64_t unread_fields, struct buffer *out)
{
	struct columns *columns = table_columns(table);
	size_t count = columns->list.count, presences = value_offset(count);
	struct record_head head = { .pid = line->pid,
				    .tgid = line->tgid,
				    .has_pid = line->pid != NO_TASK,
				    .has_tgid = line->tgid != NO_TASK };
	struct making record = { .size = presences + count };
	bool is_in_order = true;
	uint64_t taken = 0;

	if (!buffer_reserve(out, record.size + line->comm.length + 2 * line->message.length +
					 count + 2 + LONGEST_LIST * sizeof(uint64_t)))
		return;
	record.bytes = memset(out->bytes + out->length, 0, record.size);
	if (~unread_fields & FLAG_FIELDS)
		read_flags(line->flags, &head);
	head.comm = add_text(&record, line->comm);
	for (struct pair *pair = pairs->items; pair < pairs->items + pairs->count; pair++) {
		size_t index = (size_t)(pair - pairs->items);
		const struct column *column;

		is_in_order = is_in_order && index < count &&
			      column_has_key(&columns->list.items[index], pair);
		if (is_in_order) {
			column = &columns->list.items[index];
			taken = taken << 1 | 1;
		} else {
			column = columns_match(columns, pair, &taken);
			index = column ? (size_t)(column - columns->list.items) : 0;
		}

		if (!column || !column_is_read(unread_fields, index))
			continue;
		if (pair->shape == SHAPE_UNREAD)
			value_infer(pair);
		record.bytes[presences + index] = add_value(&record, index, column->shapes, pair);
	}
	/* The tgid lies between the columns and it. */
	if (count >= MOST_COLUMNS - COMMON_FIELDS - 1 ||
	    !(unread_fields >> (COMMON_FIELDS + count + 1) & 1))
		head.text = add_text(&record, line->message);
	memcpy(record.bytes, &head, sizeof(head));
	out->length += record.size;
}

struct value record_comm(const struct record *record)
{
	static const struct field comm = { .layout = LAYOUT_DYNAMIC_TEXT,
					   .offset = offsetof(struct record_head, comm) };
	struct value text;

	return record_text(record, &comm, &text) ? text : VALUE_NULL;
}
