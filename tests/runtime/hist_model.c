#include "tests/runtime/hist_model.h"

#include <inttypes.h>
#include <string.h>

#include "base/scan.h"

enum {
	MOST_ENTRIES = 6,
	MOST_CELLS = 12
};

struct model {
	const uint8_t *bytes;
	size_t size;
	struct cell keys[3], sums[2], saved[2];
	struct table table;
	struct value entries[MOST_ENTRIES][MOST_CELLS];
	size_t entry_count, width;
	bool imitates; /* some text has a newline, or is followed by more cells that it could hold
			*/
	struct buffer file;
	struct arena arena;
};

static unsigned choose(struct model *model, unsigned choices)
{
	if (!model->size)
		return 0;
	model->size--;
	return *model->bytes++ % choices;
}

static void choose_layout(struct model *model)
{
	static const struct cell keys[] = {
		{ CELL_NUMBER, "k", 0 },  { CELL_TEXT, "k", 255 }, { CELL_TEXT, "k", 15 },
		{ CELL_NUMBER, NULL, 0 }, { CELL_LOG2, "k", 0 },   { CELL_BUCKET, "k", 0 },
		{ CELL_STACK, NULL, 0 },  { CELL_TEXT, "k", 255 },
	};
	struct table *table = &model->table;

	table->keys = (struct cells){ .items = model->keys, .count = 1 + choose(model, 3) };
	table->sums = (struct cells){ .items = model->sums, .count = choose(model, 3) };
	table->maxima = choose(model, 3);
	table->saved = (struct cells){ .items = model->saved,
				       .count = table->maxima ? choose(model, 3) : 0 };
	LIST_EACH(key, table->keys)
		*key = keys[choose(model, ARRAY_SIZE(keys))];
	LIST_EACH(sum, table->sums)
		*sum = keys[0];
	LIST_EACH(saved, table->saved)
		*saved = keys[choose(model, 3)];
	model->width =
		table->keys.count + 1 + table->sums.count + table->maxima + table->saved.count;
}

static struct value choose_text(struct model *model, size_t longest)
{
	static const char *const pieces[] = {
		"a",
		"/usr/lib/x86_64-linux-gnu/",
		" ",
		"                         ",
		"}",
		"\xff\"",
		"} hitcount: 9",
		/* From here on they imitate the table. */
		"\n",
		"{ k: ",
		" } hitcount:          9\n",
		" } hitcount:          9\n{ k: ",
		", k: ",
		", k:          1",
		"  k: ",
		"  k:          1",
		"\n\tmax:          1",
		" } hitcount:          9",
		", ",
		"\nTotals:\n    Hits: 1\n    Entries: 1\n    Dropped: 0\n\n\n",
		"# event histogram\n#\n# trigger info: ",
		" [active]\n#\n\n",
	};
	struct buffer text = { .arena = &model->arena };
	unsigned choices = choose(model, 3) ? 7 : ARRAY_SIZE(pieces);

	for (unsigned count = choose(model, 9); count; count--) {
		unsigned piece = choose(model, choices);

		model->imitates |= piece >= 7;
		buffer_puts(&text, pieces[piece]);
	}
	return value_text(buffer_text(&text), text.length < longest ? text.length : longest);
}

static struct value choose_value(struct model *model, const struct cell *cell)
{
	static const uint64_t numbers[] = {
		0, 1, 9, 63, 1234567890, UINT64_C(1) << 63, UINT64_MAX
	};
	static const char *const stacks[] = { "", "vfs_read+0x1/0x2", "a+0x1/0x2 [m]\n0xffff0000" };
	const char *stack;

	if (cell->format == CELL_TEXT)
		return choose_text(model, cell->longest);
	if (cell->format != CELL_STACK)
		return value_integer(TYPE_UNSIGNED,
				     numbers[choose(model, cell->format == CELL_LOG2 ? 4 : 7)]);
	stack = stacks[choose(model, ARRAY_SIZE(stacks))];
	return (struct value){ .type = TYPE_STACK, .text = { stack, strlen(stack) } };
}

static void print_cell(struct model *model, const struct cell *cell, struct value value, int width)
{
	const char *label = cell->label ? cell->label : "x*2+y";
	struct buffer *out = &model->file;
	struct text line;

	if (cell->format == CELL_STACK) {
		buffer_puts(out, "common_stacktrace:\n");
		while (text_next_line(&value.text, &line))
			buffer_printf(out, "%9s%.*s\n", "", (int)line.length, line.bytes);
	} else if (cell->format == CELL_TEXT) {
		buffer_printf(out, "%s: %-*.*s", label, width, (int)value.text.length,
			      value.text.bytes);
	} else if (cell->format == CELL_LOG2) {
		buffer_printf(out, "%s: ~ 2^%-2" PRIu64, label, value.bits);
	} else if (cell->format == CELL_BUCKET) {
		buffer_printf(out, "%s: ~ %" PRIu64 "-%" PRIu64, label, value.bits, value.bits | 7);
	} else if (choose(model, 2)) {
		buffer_printf(out, "%s: %10" PRId64, label, value.integer);
	} else {
		buffer_printf(out, "%s: %10" PRIu64, label, value.bits);
	}
}

static void add_cell(struct model *model, const char *before, const struct cell *cell,
		     struct value *value)
{
	*value = choose_value(model, cell);
	buffer_puts(&model->file, before);
	print_cell(model, cell, *value, 50);
}

static void add_entry(struct model *model, struct value *row)
{
	const struct table *table = &model->table;
	struct value *saved = row + model->width - table->saved.count;
	bool has_stack = false;

	LIST_EACH(key, table->keys) {
		add_cell(model, key == table->keys.items ? "{ " : ", ", key, row++);
		has_stack |= key->format == CELL_STACK;
	}
	add_cell(model, has_stack ? "} " : " } ", &(struct cell){ CELL_NUMBER, "hitcount", 0 },
		 row++);
	LIST_EACH(sum, table->sums)
		add_cell(model, "  ", sum, row++);
	for (size_t i = 0; i < table->saved.count; i++)
		saved[i] = choose_value(model, &table->saved.items[i]);
	for (size_t i = 0; i < table->maxima; i++) {
		add_cell(model, "\n\t", &(struct cell){ CELL_NUMBER, "max", 0 }, row++);
		for (size_t j = 0; j < table->saved.count; j++) {
			buffer_puts(&model->file, "  ");
			print_cell(model, &table->saved.items[j], saved[j], 32);
		}
	}
	buffer_putc(&model->file, '\n');
}

static bool reads_the_same(const struct model *model, struct hist_reader *reader)
{
	struct hist_entry entry;

	for (size_t i = 0; i < model->entry_count; i++) {
		if (!hist_reader_next(reader, &entry))
			return false;
		for (size_t j = 0; j < model->width; j++) {
			struct value wanted = model->entries[i][j];

			if (wanted.type == TYPE_TEXT)
				wanted.text = text_as_key(wanted.text);
			if (entry.cells[j].type != wanted.type ||
			    value_compare(&entry.cells[j], &wanted))
				return false;
		}
	}
	return !hist_reader_next(reader, &entry);
}

enum model_outcome model_round_trip(const uint8_t *bytes, size_t size)
{
	struct model model = { .bytes = bytes, .size = size };
	enum model_outcome outcome;
	struct hist_reader *reader;
	struct hist_block block;
	struct text rest;

	model.file.arena = &model.arena;
	choose_layout(&model);
	model.entry_count = choose(&model, MOST_ENTRIES + 1);
	buffer_puts(&model.file,
		    "# event histogram\n#\n# trigger info: hist:keys=k [active]\n#\n\n");
	for (size_t i = 0; i < model.entry_count; i++)
		add_entry(&model, model.entries[i]);
	buffer_printf(&model.file, "\nTotals:\n    Hits: 7\n    Entries: %zu\n    Dropped: 0\n",
		      model.entry_count);
	rest = buffer_contents(&model.file);
	reader = hist_reader_new(&model.table);
	if (!reader || !hist_next_block(&rest, &block))
		outcome = MODEL_WRONG;
	else if (rest.length || hist_reader_start(reader, &block) == HIST_AMBIGUOUS)
		outcome = model.imitates ? MODEL_REFUSED : MODEL_WRONG;
	else
		outcome = reads_the_same(&model, reader) ? MODEL_READ : MODEL_WRONG;
	hist_reader_free(reader);
	arena_free(&model.arena);
	return outcome;
}

void model_read_anything(const uint8_t *bytes, size_t size)
{
	struct model model = { .bytes = bytes, .size = size };
	struct hist_reader *reader;
	struct hist_block block;
	struct hist_entry entry;
	struct text rest;

	choose_layout(&model);
	reader = hist_reader_new(&model.table);
	if (!reader)
		return;
	block = (struct hist_block){ .entries = choose(&model, MOST_ENTRIES) };
	rest = block.body = (struct text){ (const char *)model.bytes, model.size };
	do {
		if (hist_reader_start(reader, &block) == HIST_CERTAIN)
			while (hist_reader_next(reader, &entry))
				;
	} while (hist_next_block(&rest, &block));
	hist_reader_free(reader);
}
