/*
 * source/answers/coding.c - an answer is a line of numbers, and of strings after their lengths.
 *
 * Writing works on copies, and changes nothing in them. Reading checks all that the binder takes
 * for granted, as the file may be a stranger's. A change here needs a new version in own_run.c.
 */
#include "source/answers/coding.h"

#include <inttypes.h>
#include <string.h>

#include "base/scan.h"

_Static_assert(LAYOUT_DYNAMIC_ARRAY == 5 && TYPE_TEXT == 4 && KIND_TEXT == 10 &&
		       EVENT_URETPROBE == 7 && STEP_ADD_ELEMENTS == 4,
	       "files hold these numbers");

#define CODE(member, most) ((member) = (__typeof__(member))code_number(a, member, most))

static void require(struct answers *a, bool holds)
{
	a->is_damaged |= a->is_reading && !holds;
}

/* After damage, all numbers are 0. */
static uint64_t code_number(struct answers *a, uint64_t number, uint64_t most)
{
	if (!a->is_reading) {
		buffer_printf(&a->text, " %" PRIu64, number);
		return number;
	}
	require(a, text_take_number(&a->rest, &number) && number <= most);
	return a->is_damaged ? 0 : number;
}

/* Each item takes some bytes of the text, which bounds what is allocated for them. */
static size_t code_count(struct answers *a, size_t count)
{
	return (size_t)code_number(a, count, a->rest.length / 2);
}

static void code_optional(struct answers *a, const char **string)
{
	size_t size = (size_t)code_number(a, *string ? strlen(*string) + 1 : 0, SIZE_MAX);

	if (size && !a->is_reading)
		buffer_printf(&a->text, ":%s", *string);
	if (!size || !a->is_reading)
		return;
	require(a, size <= a->rest.length && text_skip(&a->rest, ":"));
	if (a->is_damaged)
		return;
	*string = arena_text(&a->arena, a->rest.bytes, size - 1);
	a->rest = (struct text){ a->rest.bytes + size - 1, a->rest.length - (size - 1) };
}

static void code_string(struct answers *a, const char **string)
{
	code_optional(a, string);
	*string = *string ? *string : "";
}

static bool is_size(unsigned size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* Something to code in place of `item`, which is NULL when it is read. */
static void *copy_of(struct answers *a, const void *item, size_t size)
{
	return item ? arena_copy(&a->arena, item, size) : arena_array(&a->arena, 1, size);
}

size_t shared_number(const struct shared *shared, const void *item)
{
	for (size_t i = 0; i < shared->count; i++)
		if (shared->items[i] == item)
			return i + 1;
	return 0;
}

/* Returns the item. The first time, it sets `*fresh`, whose members are to be coded next. */
static const void *code_shared(struct answers *a, struct shared *shared, const void *item,
			       size_t size, void **fresh)
{
	size_t number = item ? shared_number(shared, item) : 0;

	number = (size_t)code_number(a, item && !number ? shared->count + 1 : number,
				     shared->count + 1);
	*fresh = number > shared->count ? copy_of(a, item, size) : NULL;
	if (*fresh)
		LIST_PUSH(&a->arena, *shared, item ? item : *fresh);
	return number ? shared->items[number - 1] : NULL;
}

static void code_field(struct answers *a, const struct field **place)
{
	/* How it was fetched no longer matters. */
	static const struct fetch unknown[PROBE_SITES];
	struct field *field;
	void *fresh;

	*place = code_shared(a, &a->fields, *place, sizeof(*field), &fresh);
	if (!(field = fresh))
		return;
	code_string(a, &field->name);
	code_string(a, &field->declared);
	CODE(field->layout, LAYOUT_DYNAMIC_ARRAY);
	CODE(field->size, UINT16_MAX);
	CODE(field->value_size, sizeof(uint64_t));
	CODE(field->is_signed, true);
	CODE(field->is_task, true);
	field->fetches = unknown;
	require(a, field->layout != LAYOUT_INTEGER ||
			   (is_size(field->size) && is_size(field->value_size)));
}

static bool is_integer(const struct field *field)
{
	return field && field->layout == LAYOUT_INTEGER;
}

static bool is_text(const struct field *field)
{
	return field && !is_integer(field) && !field_is_array(field);
}

static void code_symbols(struct answers *a, const struct symbols **place)
{
	size_t count = code_count(a, *place ? (*place)->count : 0);
	struct symbols *symbols;
	struct symbol *items;

	if (!count)
		return;
	symbols = copy_of(a, *place, sizeof(*symbols));
	items = copy_of(a, symbols->items, count * sizeof(*items));
	for (size_t i = 0; i < count; i++) {
		CODE(items[i].value, UINT64_MAX);
		code_string(a, &items[i].name);
	}
	code_optional(a, &symbols->separator);
	symbols->items = items;
	symbols->count = count;
	*place = symbols;
}

static void code_column(struct answers *a, const struct probe_column **place)
{
	struct probe_column *column;
	void *fresh;

	*place = code_shared(a, &a->columns, *place, sizeof(*column), &fresh);
	if (!(column = fresh))
		return;
	code_string(a, &column->name);
	code_string(a, &column->declared);
	CODE(column->type, TYPE_TEXT);
	CODE(column->kind, KIND_TEXT);
	code_symbols(a, &column->symbols);
	CODE(column->in_star, true);
	CODE(column->is_weak, true);
	CODE(column->is_split, true);
	CODE(column->signed_size, sizeof(uint64_t));
	CODE(column->stride, UINT32_MAX);
	/* Only whether it has one matters. */
	column->path = code_number(a, column->path != NULL, true) ? fresh : NULL;
	CODE(column->part_count, column->type == TYPE_TEXT ? 1 : PROBE_PARTS);
	for (size_t i = 0; i < column->part_count; i++) {
		code_field(a, &column->parts[i]);
		require(a, (column->type == TYPE_TEXT ? is_text : is_integer)(column->parts[i]));
	}
	CODE(column->guard_count, FETCH_DEPTH);
	for (size_t i = 0; i < column->guard_count; i++) {
		code_field(a, &column->guards[i]);
		require(a, is_integer(column->guards[i]));
	}
	code_field(a, &column->read_test);
	require(a, column->type == TYPE_TEXT
			   ? !column->signed_size && !column->symbols && !column->stride &&
				     column->kind == KIND_TEXT
			   : type_is_integer(column->type) && column->kind != KIND_TEXT &&
				     (!column->signed_size || is_size(column->signed_size)));
}

/* Of its fields, only the common ones. */
static void code_event(struct answers *a, struct probe *probe)
{
	static const char *const commons[] = { "common_type", "common_flags",
					       "common_preempt_count", "common_pid" };
	struct event *event = copy_of(a, probe->event, sizeof(*event));
	const struct field **fields =
		copy_of(a, event->fields.items, ARRAY_SIZE(commons) * sizeof(const struct field *));
	size_t count = CODE(event->sites.count, PROBE_SITES);
	struct probe_site *sites = copy_of(a, event->sites.items, count * sizeof(*sites));
	const char **signatures = copy_of(a, probe->signatures, count * sizeof(*signatures));

	code_string(a, &event->name);
	CODE(event->class, EVENT_URETPROBE);
	require(a, count && event_is_probe(event));
	for (size_t i = 0; i < ARRAY_SIZE(commons); i++) {
		code_field(a, &fields[i]);
		require(a, is_integer(fields[i]) && !strcmp(fields[i]->name, commons[i]));
	}
	for (size_t i = 0; i < count; i++) {
		code_string(a, &sites[i].function);
		code_string(a, &sites[i].location);
		code_optional(a, &signatures[i]);
	}
	event->fields.items = fields;
	event->fields.count = ARRAY_SIZE(commons);
	event->sites.items = sites;
	probe->signatures = signatures;
	probe->event = event;
}

static void code_probe(struct answers *a, const struct probe **place)
{
	const struct probe_column **columns;
	struct probe *probe;
	void *fresh;

	*place = code_shared(a, &a->probes, *place, sizeof(*probe), &fresh);
	if (!(probe = fresh))
		return;
	code_event(a, probe);
	code_field(a, &probe->site);
	require(a, !probe->site || is_integer(probe->site));
	code_optional(a, &probe->note);
	probe->columns.count = code_count(a, probe->columns.count);
	probe->columns.items = columns = copy_of(
		a, probe->columns.items, probe->columns.count * sizeof(struct probe_column *));
	for (size_t i = 0; i < probe->columns.count; i++) {
		code_column(a, &columns[i]);
		require(a, columns[i]);
	}
}

static void code_word(struct answers *a, struct word_type *word)
{
	code_string(a, &word->name);
	CODE(word->size, sizeof(uint64_t));
	CODE(word->is_signed, true);
	CODE(word->is_pointer, true);
}

static void code_signature(struct answers *a, const struct signature **place)
{
	struct signature *signature;

	if (!code_number(a, *place != NULL, true))
		return;
	*place = signature = copy_of(a, *place, sizeof(*signature));
	signature->is_known = true;
	code_word(a, &signature->result);
	CODE(signature->argument_count, PROBE_ARGUMENTS);
	for (size_t i = 0; i < signature->argument_count; i++)
		code_word(a, &signature->arguments[i]);
}

void code_answer(struct answers *a, const char **question, struct answer *answer)
{
	code_string(a, question);
	code_probe(a, &answer->probe);
	code_column(a, &answer->column);
	code_signature(a, &answer->signature);
	code_optional(a, &answer->name);
	code_optional(a, &answer->alias);
	CODE(answer->number, UINT64_MAX);
	if (a->is_reading)
		require(a, text_skip(&a->rest, "\n"));
	else
		buffer_putc(&a->text, '\n');
}
