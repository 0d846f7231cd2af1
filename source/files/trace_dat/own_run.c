#include "source/files/trace_dat/own_run.h"

#include <inttypes.h>
#include <stdio.h>

#include "source/ring_page.h"

#define OPENING "histql recording "
#define ANSWERS "answers\n"
#define TAIL_MARK "tail"

enum {
	OWN_VERSION = 1,
	TAIL_END_BYTES = 8,
};

void own_run_write(const struct own_run *run, struct buffer *out)
{
	buffer_printf(out,
		      OPENING "%d\nstart %" PRIu64 "\nend %" PRIu64 "\nwall clock %" PRIu64
			      "\ntarget %" PRIu64 "\ntails %d\n",
		      OWN_VERSION, run->start, run->end, run->wall_clock_offset, run->target,
		      run->has_tails);
	if (run->in_cgroup)
		buffer_puts(out, "in cgroup\n");
	if (run->scope) {
		buffer_puts(out, "scope");
		for (unsigned id = 0; id < TASK_IDS; id++)
			if (task_set_has(run->scope, id))
				buffer_printf(out, " %u", id);
		buffer_putc(out, '\n');
	}
	if (run->answers.length) {
		buffer_puts(out, ANSWERS);
		buffer_add(out, run->answers.bytes, run->answers.length);
	}
}

bool own_run_read(struct own_run *run, struct text text, struct arena *arena)
{
	struct text answers = text;
	struct task_set *scope;
	uint64_t number = 0;

	if (run->end || !text_skip(&text, OPENING))
		return true;
	if (!text_take_number(&text, &number) || number != OWN_VERSION)
		return false;
	if (text_skip_past(&answers, "\n" ANSWERS)) {
		run->answers = (struct text){ arena_text(arena, answers.bytes, answers.length),
					      answers.length };
		text.length -= answers.length;
	}
	run->in_cgroup = run->answers.length && text_contains(text, "\nin cgroup\n");
	(void)text_number_after(text, "\nstart", &run->start);
	(void)text_number_after(text, "\nend", &run->end);
	(void)text_number_after(text, "\nwall clock", &run->wall_clock_offset);
	(void)text_number_after(text, "\ntarget", &run->target);
	if (run->end <= run->start)
		return false;
	run->has_tails = text_number_after(text, "\ntails", &number) && number;
	if (!text_skip_past(&text, "\nscope"))
		return true;
	run->scope = scope = NEW(arena, struct task_set);
	while (text_take_number(&text, &number))
		task_set_add(scope, number);
	return true;
}

struct tail_key tail_pointer_key(const struct field *field, bool from_user)
{
	struct tail_key key;

	(void)snprintf(key.text, sizeof(key.text), "%c%u", from_user ? 'u' : 'k', field->offset);
	return key;
}

struct tail_key tail_column_key(uint64_t hash)
{
	struct tail_key key;

	(void)snprintf(key.text, sizeof(key.text), "c%010" PRIx64, (hash ^ hash << 32) >> 24);
	return key;
}

void tail_add(struct buffer *tail, struct tail_key key, const struct value *value)
{
	buffer_puts(tail, key.text);
	if (type_is_integer(value->type)) {
		buffer_printf(tail, "=%" PRIu64, value->bits);
	} else if (value->type != TYPE_NULL) {
		buffer_putc(tail, '=');
		buffer_add(tail, value->text.bytes, value->text.length);
	}
	buffer_putc(tail, '\0');
}

void tail_end(struct buffer *tail, size_t record_size)
{
	uint32_t start = (uint32_t)record_size;

	buffer_add(tail, "\0\0\0", -(record_size + tail->length) % 4);
	buffer_add(tail, &start, sizeof(start));
	buffer_puts(tail, TAIL_MARK);
}

bool tail_find(const struct record *record, struct tail_key key, struct value *value)
{
	size_t end = record->size - TAIL_END_BYTES, length;
	const char *bytes = (const char *)record->bytes;

	if (memcmp(bytes + end + sizeof(uint32_t), TAIL_MARK, strlen(TAIL_MARK)) != 0)
		return false;
	for (size_t at = page_load_32(record->bytes + end, record->swapped); at < end;
	     at += length + 1) {
		struct text entry = { bytes + at, length = strnlen(bytes + at, end - at) };

		if (!text_skip(&entry, key.text) || (entry.length && *entry.bytes != '='))
			continue;
		*value = entry.length ? value_text(entry.bytes + 1, entry.length - 1) : VALUE_NULL;
		return true;
	}
	return false;
}
