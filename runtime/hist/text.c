#include "runtime/hist/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/scan.h"
#include "runtime/stacks.h"

#define BLOCK_HEAD "# event histogram\n#\n# trigger info: "
#define FRAME_INDENT "         "
#define NO_CELL SIZE_MAX

enum {
	KEY_TEXT_WIDTH = 50,
	SAVED_TEXT_WIDTH = 32,
	MOST_STATES = 4096, /* for one entry; only text made to confuse needs more */
	MANY_WAYS = 2,
};

enum token_kind {
	TOKEN_LITERAL,
	TOKEN_ANY_LABEL, /* up to its colon */
	TOKEN_STACK_LABEL,
	TOKEN_CELL,
};

/* An entry is a fixed row of tokens. A literal follows every text. */
struct token {
	enum token_kind kind;
	const char *literal;
	enum cell_format format;
	size_t shortest, longest; /* of text, with its padding */
	size_t frames;		  /* that a stack has room for, or 0 */
	size_t cell;		  /* where its value goes, or NO_CELL */
};

/* The tokens of an entry so far can end at `end`. */
struct state {
	size_t end, parent;
	unsigned ways;
};

/* Whole entries can end at `end`: at most `entries` of them, and that many in `ways` ways. */
struct boundary {
	size_t end, link; /* the boundary before it; once the reading is chosen, the one after */
	uint64_t entries;
	unsigned ways;
};

struct hist_reader {
	struct token *tokens;
	size_t token_count, key_tokens;
	bool has_free_text; /* some text can be longer than its padding */
	struct value *cells;
	struct buffer stacks;
	struct text body;
	struct boundary *boundaries; /* ascending */
	size_t boundary_count, boundary_capacity, next;
	size_t state_count;
	struct state states[MOST_STATES];
};

static bool take_totals(struct text *rest, struct hist_block *block)
{
	struct text after;

	if (!text_skip(rest, "    Hits:") || !text_take_number(rest, &block->hits) ||
	    !text_skip(rest, "\n    Entries:") || !text_take_number(rest, &block->entries) ||
	    !text_skip(rest, "\n    Dropped:") || !text_take_number(rest, &block->dropped) ||
	    !text_skip(rest, "\n"))
		return false;
	if (!rest->length)
		return true;
	if (!text_skip(rest, "\n\n"))
		return false;
	after = *rest;
	return text_skip(&after, BLOCK_HEAD);
}

bool hist_next_block(struct text *rest, struct hist_block *block)
{
	static const char totals[] = "\nTotals:\n", info_end[] = " [active]\n#\n\n";
	struct text search, after;

	if (!text_skip(rest, BLOCK_HEAD))
		return false;
	search = *rest;
	do {
		if (!text_skip_past(&search, totals))
			return false;
		after = search;
	} while (!take_totals(&after, block));
	block->info =
		(struct text){ rest->bytes, (size_t)(search.bytes - rest->bytes) - strlen(totals) };
	block->body = block->info;
	block->is_active = text_skip_past(&block->body, info_end);
	if (block->is_active)
		block->info.length -= block->body.length + strlen(info_end);
	*rest = after;
	return true;
}

static void add_literal(struct hist_reader *reader, const char *literal)
{
	reader->tokens[reader->token_count++] =
		(struct token){ .kind = TOKEN_LITERAL, .literal = literal, .cell = NO_CELL };
}

/* Adds at most three tokens. */
static void add_cell(struct hist_reader *reader, const struct cell *cell, size_t width,
		     size_t index)
{
	size_t longest = cell->longest ? cell->longest : TEXT_KEY_BYTES;

	if (cell->format == CELL_STACK || !cell->label)
		reader->tokens[reader->token_count++] =
			(struct token){ .kind = cell->format == CELL_STACK ? TOKEN_STACK_LABEL
									   : TOKEN_ANY_LABEL,
					.cell = NO_CELL };
	else
		add_literal(reader, cell->label);
	if (cell->format != CELL_STACK)
		add_literal(reader, ": ");
	if (cell->format == CELL_TEXT && longest > width)
		reader->has_free_text = true;
	reader->tokens[reader->token_count++] =
		(struct token){ .kind = TOKEN_CELL,
				.format = cell->format,
				.shortest = width,
				.longest = longest > width ? longest : width,
				.frames = cell->longest,
				.cell = index };
}

static void lay_out(struct hist_reader *reader, const struct table *table)
{
	static const struct cell hitcount = { CELL_NUMBER, "hitcount", 0 };
	static const struct cell maximum = { CELL_NUMBER, "max", 0 };
	bool has_stack = false;
	size_t index = 0, first_saved;

	LIST_EACH(key, table->keys) {
		add_literal(reader, index ? ", " : "{ ");
		add_cell(reader, key, KEY_TEXT_WIDTH, index++);
		has_stack |= key->format == CELL_STACK;
	}
	reader->key_tokens = reader->token_count;
	add_literal(reader, has_stack ? "} " : " } ");
	add_cell(reader, &hitcount, 0, index++);
	LIST_EACH(sum, table->sums) {
		add_literal(reader, "  ");
		add_cell(reader, sum, 0, index++);
	}
	first_saved = index + table->maxima;
	for (size_t i = 0; i < table->maxima; i++) {
		add_literal(reader, "\n\t");
		add_cell(reader, &maximum, 0, index++);
		for (size_t j = 0; j < table->saved.count; j++) {
			add_literal(reader, "  ");
			add_cell(reader, &table->saved.items[j], SAVED_TEXT_WIDTH,
				 i ? NO_CELL : first_saved + j);
		}
	}
	add_literal(reader, "\n");
}

struct hist_reader *hist_reader_new(const struct table *table)
{
	size_t plain = table->keys.count + 1 + table->sums.count + table->maxima;
	struct hist_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->tokens =
		calloc(4 * (plain + table->maxima * table->saved.count) + 1, sizeof(struct token));
	reader->cells = calloc(plain + table->saved.count, sizeof(struct value));
	if (!reader->tokens || !reader->cells) {
		hist_reader_free(reader);
		return NULL;
	}
	lay_out(reader, table);
	return reader;
}

void hist_reader_free(struct hist_reader *reader)
{
	if (!reader)
		return;
	buffer_free(&reader->stacks);
	free(reader->boundaries);
	free(reader->tokens);
	free(reader->cells);
	free(reader);
}

static bool take_integer(struct text *rest, uint64_t *bits)
{
	bool is_negative;

	while (rest->length && rest->bytes[0] == ' ')
		*rest = (struct text){ rest->bytes + 1, rest->length - 1 };
	is_negative = text_skip(rest, "-");
	if (!text_take_number(rest, bits))
		return false;
	if (is_negative)
		*bits = -*bits;
	return true;
}

static bool take_numeric_cell(struct text *rest, enum cell_format format, uint64_t *bits)
{
	uint64_t high;

	if (format == CELL_LOG2)
		return text_skip(rest, "~ 2^") && text_take_number(rest, bits) &&
		       (*bits > 9 || text_skip(rest, " "));
	if (format == CELL_BUCKET)
		return text_skip(rest, "~ ") && take_integer(rest, bits) && text_skip(rest, "-") &&
		       take_integer(rest, &high);
	return take_integer(rest, bits);
}

static void skip_label(struct text *rest)
{
	while (rest->length && isgraph((unsigned char)rest->bytes[0]) &&
	       !strchr(":,}", rest->bytes[0]))
		*rest = (struct text){ rest->bytes + 1, rest->length - 1 };
}

/* Takes a token that can end in only one place. */
static bool take_token(struct text *rest, const struct token *token)
{
	struct text line;
	uint64_t bits;

	if (token->kind == TOKEN_LITERAL)
		return text_skip(rest, token->literal);
	if (token->kind != TOKEN_CELL) {
		skip_label(rest);
		if (token->kind == TOKEN_STACK_LABEL)
			(void)text_skip(rest, ":\n");
		return true;
	}
	if (token->format != CELL_STACK)
		return take_numeric_cell(rest, token->format, &bits);
	while (text_skip(rest, FRAME_INDENT))
		(void)text_next_line(rest, &line);
	return true;
}

static unsigned capped(unsigned ways)
{
	return ways < MANY_WAYS ? ways : MANY_WAYS;
}

/* The states of the token at hand start at `level`. False if there are too many. */
static bool reach(struct hist_reader *reader, size_t level, size_t parent, size_t end)
{
	unsigned ways = reader->states[parent].ways;

	for (size_t i = level; i < reader->state_count; i++) {
		if (reader->states[i].end == end) {
			reader->states[i].ways = capped(reader->states[i].ways + ways);
			return true;
		}
	}
	if (reader->state_count == MOST_STATES)
		return false;
	reader->states[reader->state_count++] = (struct state){ end, parent, ways };
	return true;
}

static bool extend(struct hist_reader *reader, const struct token *token, size_t level,
		   size_t parent, size_t limit)
{
	size_t start = reader->states[parent].end;
	struct text rest = { reader->body.bytes + start, limit - start };

	if (token->kind != TOKEN_CELL || token->format != CELL_TEXT)
		return !take_token(&rest, token) ||
		       reach(reader, level, parent, limit - rest.length);
	for (size_t length = token->shortest; length <= token->longest && length < rest.length;
	     length++) {
		struct text after = { rest.bytes + length, rest.length - length };

		if (after.bytes[0] == token[1].literal[0] && text_skip(&after, token[1].literal) &&
		    !reach(reader, level, parent, start + length))
			return false;
	}
	return true;
}

/*
 * Finds every place before `limit` where an entry that begins at `start` can end: the states from
 * `*ends` on. False if there are too many ways to follow.
 */
static bool match_entry(struct hist_reader *reader, size_t start, size_t limit, size_t *ends)
{
	reader->states[0] = (struct state){ .end = start, .ways = 1 };
	reader->state_count = 1;
	*ends = 0;
	for (size_t i = 0; i < reader->token_count && *ends < reader->state_count; i++) {
		size_t level = reader->state_count;

		for (size_t parent = *ends; parent < level; parent++)
			if (!extend(reader, &reader->tokens[i], level, parent, limit))
				return false;
		*ends = level;
	}
	return true;
}

static bool add_boundary(struct hist_reader *reader, struct boundary added)
{
	size_t at = reader->boundary_count;

	while (at && reader->boundaries[at - 1].end > added.end)
		at--;
	if (at && reader->boundaries[at - 1].end == added.end) {
		struct boundary *known = &reader->boundaries[at - 1];

		if (added.entries == known->entries)
			known->ways = capped(known->ways + added.ways);
		else if (added.entries > known->entries)
			*known = added;
		return true;
	}
	if (reader->boundary_count == reader->boundary_capacity) {
		size_t capacity = 2 * reader->boundary_capacity + 64;
		struct boundary *grown = reallocarray(reader->boundaries, capacity, sizeof(*grown));

		if (!grown)
			return false;
		reader->boundaries = grown;
		reader->boundary_capacity = capacity;
	}
	memmove(&reader->boundaries[at + 1], &reader->boundaries[at],
		(reader->boundary_count++ - at) * sizeof(added));
	reader->boundaries[at] = added;
	return true;
}

/* Makes the links of the chosen reading point forward. */
static void reverse_links(struct hist_reader *reader)
{
	size_t after = SIZE_MAX;

	for (size_t at = reader->boundary_count - 1; at != SIZE_MAX;) {
		size_t before = reader->boundaries[at].link;

		reader->boundaries[at].link = after;
		after = at;
		at = before;
	}
	reader->next = 0;
}

/*
 * Even harmless text could swallow the entries after it, but every such reading has fewer entries
 * than the true one. So the block is certain if the reading with the most entries is the only one
 * with so many, and they are as many as the kernel says.
 */
enum hist_verdict hist_reader_start(struct hist_reader *reader, const struct hist_block *block)
{
	const struct boundary *last;
	size_t longest = 0;

	reader->body = block->body;
	reader->boundary_count = 0;
	reader->next = SIZE_MAX;
	if (!add_boundary(reader, (struct boundary){ .link = SIZE_MAX, .ways = 1 }))
		return HIST_NO_MEMORY;
	for (size_t i = 0; i < reader->boundary_count; i++) {
		struct boundary from = reader->boundaries[i];
		size_t ends;

		if (!match_entry(reader, from.end, block->body.length, &ends))
			return HIST_AMBIGUOUS;
		for (; ends < reader->state_count; ends++) {
			const struct state *state = &reader->states[ends];

			if (state->end - from.end > longest)
				longest = state->end - from.end;
			if (!add_boundary(reader,
					  (struct boundary){ state->end, i, from.entries + 1,
							     capped(from.ways * state->ways) }))
				return HIST_NO_MEMORY;
		}
	}
	last = &reader->boundaries[reader->boundary_count - 1];
	if (last->end != block->body.length || last->entries < block->entries)
		return HIST_MALFORMED;
	if (last->entries > block->entries || last->ways > 1)
		return reader->has_free_text ? HIST_AMBIGUOUS : HIST_MALFORMED;
	/* With room for any entry's stacks, taking entries cannot fail or move them. */
	reader->stacks.length = 0;
	if (!buffer_reserve(&reader->stacks, 2 * longest))
		return HIST_NO_MEMORY;
	reverse_links(reader);
	return HIST_CERTAIN;
}

static struct value cell_value(struct hist_reader *reader, const struct token *token,
			       struct text text)
{
	enum cell_format format = token->format;
	size_t start = reader->stacks.length;
	uint64_t bits = 0;

	if (format == CELL_TEXT) {
		while (text.length && text.bytes[text.length - 1] == ' ')
			text.length--;
		return value_text(text.bytes, text.length);
	}
	if (format == CELL_STACK) {
		stack_from_table(text, token->frames, &reader->stacks);
		return (struct value){ .type = TYPE_STACK,
				       .text = { reader->stacks.bytes + start,
						 reader->stacks.length - start } };
	}
	(void)take_numeric_cell(&text, format, &bits);
	return value_integer(TYPE_UNSIGNED, bits);
}

bool hist_reader_next(struct hist_reader *reader, struct hist_entry *entry)
{
	const struct state *state;
	size_t start, end, ends;

	if (reader->next == SIZE_MAX || reader->boundaries[reader->next].link == SIZE_MAX)
		return false;
	start = reader->boundaries[reader->next].end;
	reader->next = reader->boundaries[reader->next].link;
	end = reader->boundaries[reader->next].end;
	(void)match_entry(reader, start, end, &ends);
	while (ends < reader->state_count && reader->states[ends].end != end)
		ends++;
	if (ends == reader->state_count)
		return false;
	reader->stacks.length = 0;
	entry->cells = reader->cells;
	state = &reader->states[ends];
	for (size_t i = reader->token_count; i--; state = &reader->states[state->parent]) {
		const struct token *token = &reader->tokens[i];
		size_t begin = reader->states[state->parent].end;

		if (i == reader->key_tokens)
			entry->key = (struct text){ reader->body.bytes + start, begin - start };
		if (token->cell != NO_CELL)
			reader->cells[token->cell] = cell_value(
				reader, token,
				(struct text){ reader->body.bytes + begin, state->end - begin });
	}
	return true;
}
