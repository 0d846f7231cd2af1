/* source/files/text/doubts.c - what a text with no formats cannot prove about a column. */
#include <fnmatch.h>
#include <inttypes.h>

#include "source/files/text/text.h"

enum {
	ALL_DIGITS = (1 << 10) - 1
};

/* Hexadecimal numbers that end in each of ten digits, and never in a letter, do not happen. */
static bool may_be_hexadecimal(const struct table *table, const struct column *column)
{
	const char *key = column->key.bytes;

	if (column->longest < 2 || column->last_digits == ALL_DIGITS ||
	    (column->shapes & ~(SHAPE_PADDED | SHAPE_EMPTY)) != SHAPE_DIGITS)
		return false;
	if (!fnmatch("?(*_)@(pid|tgid|tid|uid|gid|cpu|cpu_id|prio|irq)", key, FNM_EXTMATCH))
		return false;
	/* known_as_hexadecimal() has those of the systems that are known. */
	return !strcmp(table->known->system, "unknown") || (column->shapes & SHAPE_PADDED) ||
	       !fnmatch("*@(flags|flag|mask|addr|address|reg)", key, FNM_EXTMATCH);
}

/* A format prints the same keys on each line, so one that only some have may be from a text. */
static const struct column *find_intruder(const struct columns *columns, size_t index)
{
	const struct column *own = &columns->list.items[index];
	uint64_t texts = 0, suspects = UINT64_C(1) << index;

	for (size_t i = 0; i < columns->list.count; i++)
		texts |= (uint64_t) !!(columns->list.items[i].shapes & SHAPE_TEXT) << i;
	LIST_EACH(other, columns->list) {
		if (other->values == columns->lines)
			continue;
		if (other->follows & suspects & texts)
			return other;
		/* The first of two equal keys has taken the column. */
		LIST_EACH(first, columns->list)
			if (first < other && texts_equal(first->key, other->key) &&
			    (first->follows & texts) &&
			    (first == own || (first->follows & suspects & texts)))
				return other;
	}
	return NULL;
}

void table_note_doubts(const struct text_trace *file, struct table *table, uint64_t unread_fields,
		       struct diag *diag)
{
	const struct columns *columns = table_columns(table);

	for (size_t i = 0; i < columns->list.count; i++) {
		const struct column *column = &columns->list.items[i], *intruder;

		if (!column_is_read(unread_fields, i))
			continue;
		if (may_be_hexadecimal(table, column))
			diag_note(diag,
				  "%s.%s is read as decimal, but may be hexadecimal; the machine's "
				  "schema (-t) would tell",
				  table->name, column->key.bytes);
		intruder =
			column->known_key == column->key.bytes ? find_intruder(columns, i) : NULL;
		if (intruder)
			diag_note(
				diag,
				"warning: %s.%s may be cut wrongly: only some lines have that %s=, "
				"such as line %" PRIu64 " of %s, so it may be part of a text; the "
				"machine's schema (-t) would tell",
				table->name, column->key.bytes, intruder->key.bytes,
				intruder->first_line, file->path);
	}
}
