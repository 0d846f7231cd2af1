/*
 * runtime/views/format_1.c - parses the files that release 0.1.0 wrote.
 *
 * After the heading comes a fixed row of items. A number is a line. A text is a line with its
 * length, its bytes and a newline; a missing text is the line "-".
 */
#include "base/scan.h"
#include "readplan/check.h"
#include "runtime/views/file.h"

/* By their numbers in a file. */
static const enum step_kind step_kinds[] = { STEP_INSTANCE, STEP_APPEND, STEP_REPLACE };
static const enum instance_id instances[] = { INSTANCE_TOP, INSTANCE_MAIN, INSTANCE_ROWS,
					      INSTANCE_CAPTURE };

/* Once it has failed, it gives zeros. */
struct parser {
	struct text rest;
	struct arena *arena;
	bool is_damaged, lacks_memory;
};

static uint64_t take_number(struct parser *parser, uint64_t most)
{
	uint64_t number;

	if (!parser->is_damaged && text_take_number(&parser->rest, &number) &&
	    text_skip(&parser->rest, "\n") && number <= most)
		return number;
	parser->is_damaged = true;
	return 0;
}

static struct text take_text(struct parser *parser)
{
	struct text text = { NULL, 0 };

	if (text_skip(&parser->rest, "-\n"))
		return text;
	text.length = take_number(parser, SIZE_MAX);
	if (parser->is_damaged || text.length >= parser->rest.length) {
		parser->is_damaged = true;
		return (struct text){ NULL, 0 };
	}
	text.bytes = arena_text(parser->arena, parser->rest.bytes, text.length);
	parser->lacks_memory |= !text.bytes;
	parser->rest.bytes += text.length;
	parser->rest.length -= text.length;
	parser->is_damaged = !text_skip(&parser->rest, "\n");
	return text;
}

static void take_steps(struct parser *parser, const struct program *program, struct steps *steps)
{
	size_t count = take_number(parser, parser->rest.length);

	steps->items = NEW_ARRAY(parser->arena, struct step, count + 1);
	parser->lacks_memory |= !steps->items;
	while (steps->items && steps->count < count) {
		struct step *step = &steps->items[steps->count++];

		step->kind = step_kinds[take_number(parser, ARRAY_SIZE(step_kinds) - 1)];
		step->instance_id = instances[take_number(parser, ARRAY_SIZE(instances) - 1)];
		step->file = take_text(parser).bytes;
		step->text = take_text(parser).bytes;
		step->undo = take_text(parser).bytes;
		parser->is_damaged |= !step_is_sound(step, program);
	}
}

enum decoding format_1_parse(struct text text, struct stored_view *view)
{
	struct parser parser = { .rest = text, .arena = &view->arena };
	struct view_definition *definition = &view->definition;
	struct format_1 *old = view->format_1 = NEW(&view->arena, struct format_1);

	if (!old)
		return DECODING_NO_MEMORY;
	definition->name = take_text(&parser).bytes;
	definition->prefix = old->commands.prefix = take_text(&parser).bytes;
	definition->sql = take_text(&parser);
	old->table_size = (uint32_t)take_number(&parser, UINT32_MAX);
	definition->yields_rows = take_number(&parser, 1);
	for (size_t i = 0; i < ARRAY_SIZE(instances); i++)
		old->commands.instances[instances[i]] = take_text(&parser).bytes;
	take_steps(&parser, &old->commands, &old->commands.install);
	take_steps(&parser, &old->commands, &old->commands.open);
	if (parser.lacks_memory)
		return DECODING_NO_MEMORY;
	return parser.is_damaged || parser.rest.length || !definition->name ||
			       !definition->sql.bytes || !definition->prefix
		       ? DECODING_INVALID
		       : DECODED;
}
