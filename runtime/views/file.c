/*
 * Format 2 is one JSON object, on three lines:
 *
 *	{"format":2,"name":"seeks","prefix":"histql_...","sql":"...","commands_checksum":...,
 *	"commands":{...},
 *	"plan":{...}}
 *
 * Each line is parsed by itself. Listing needs only the first, and damage to the others leaves a
 * view that can be dropped.
 */
#include "runtime/views/file.h"

#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "base/hash.h"
#include "base/scan.h"
#include "readplan/json.h"
#include "runtime/tracefs/owner.h"

#define FORMAT_1_START "histql materialized view, format "
#define JSON_START "{\"format\":"
#define COMMANDS_START "\"commands\":"
#define PLAN_START "\"plan\":"

static struct json_object *head_document(const struct stored_view *view)
{
	struct json_object *head = document_begin();

	put_number(head, "format", VIEW_FORMAT);
	put_string(head, "name", view->definition.name);
	put_string(head, "prefix", view->definition.prefix);
	put_member(head, "sql", encode_text(view->definition.sql));
	put_flag(head, "yields_rows", view->definition.yields_rows);
	put_number(head, "commands_checksum", view->commands.checksum);
	put_number(head, "plan_checksum", view->plan.checksum);
	return head;
}

static struct json_object *decode_head(struct decoder *decoder, const struct json_object *head)
{
	struct stored_view *view = decoder->into.view;

	view->definition = (struct view_definition){
		.name = need_string(decoder, head, "name"),
		.prefix = need_string(decoder, head, "prefix"),
		.sql = decode_text(decoder, get_member(head, "sql")),
		.yields_rows = get_flag(head, "yields_rows"),
	};
	view->commands.checksum = get_number(decoder, head, "commands_checksum", UINT64_MAX);
	view->plan.checksum = get_number(decoder, head, "plan_checksum", UINT64_MAX);
	return head_document(view);
}

/* The value on the next line, less the comma or brace after it. Empty if it is not there. */
static struct text take_section(struct text *rest, const char *start)
{
	struct text line;

	if (!text_next_line(rest, &line) || !text_skip(&line, start) || !line.length)
		return text_of("");
	return (struct text){ line.bytes, line.length - 1 };
}

static enum decoding parse_json(struct text text, struct stored_view *view)
{
	struct decoder decoder = { .arena = &view->arena, .into.view = view };
	char *copy = arena_text(&view->arena, text.bytes, text.length);
	struct text rest = { copy, text.length }, head;

	if (!copy)
		return DECODING_NO_MEMORY;
	if (!text_next_line(&rest, &head) || copy[head.length - 1] != ',')
		return DECODING_INVALID;
	copy[head.length - 1] = '}';
	view->commands.json = take_section(&rest, COMMANDS_START);
	view->plan.json = take_section(&rest, PLAN_START);
	return document_decode(&decoder, head, decode_head);
}

/* Both go into paths and commands. */
static bool has_safe_names(const struct view_definition *definition)
{
	struct text prefix = text_of(definition->prefix);

	return is_identifier(definition->name) && strlen(definition->name) < VIEW_NAME_BYTES &&
	       prefix.length == PREFIX_LENGTH && owner_is_prefixed(prefix);
}

enum view_outcome view_file_parse(struct text text, const char *file, struct stored_view *view,
				  struct diag *diag)
{
	struct text rest = text;
	bool is_json = text_skip(&rest, JSON_START);
	enum decoding decoding = DECODING_INVALID;
	uint64_t format = 0;

	if ((is_json || text_skip(&rest, FORMAT_1_START)) && text_take_number(&rest, &format) &&
	    format > VIEW_FORMAT) {
		diag_system(diag,
			    STORE_DIRECTORY "/%s is in format %" PRIu64
					    ", and this histql reads formats 1 to %d",
			    file, format, VIEW_FORMAT);
		diag_hint(diag, "Drop the view with the histql that made it.");
		return VIEW_BAD_FILE;
	}
	if (is_json)
		decoding = parse_json(text, view);
	else if (format == 1 && text_skip(&rest, "\n"))
		decoding = format_1_parse(rest, view);
	if (decoding == DECODING_NO_MEMORY) {
		diag_no_memory(diag);
		return VIEW_FAILED;
	}
	if (decoding == DECODED && has_safe_names(&view->definition))
		return VIEW_OK;
	diag_system(diag, STORE_DIRECTORY "/%s is damaged", file);
	return VIEW_BAD_FILE;
}

/* Takes `json` over. */
static bool set_section(struct view_section *section, struct arena *arena, struct buffer *json)
{
	const char *copy = json->failed ? NULL : arena_text(arena, json->bytes, json->length);

	if (copy) {
		section->json = (struct text){ copy, json->length };
		section->checksum = fnv_add(FNV_BASIS, section->json);
	}
	buffer_free(json);
	return copy != NULL;
}

bool view_file_upgrade(struct stored_view *view, const struct read_plan *plan, struct diag *diag)
{
	struct buffer commands = { 0 }, rest = { 0 };

	commands_encode(&plan->program, &commands);
	if (!set_section(&view->commands, &view->arena, &commands))
		return diag_no_memory(diag);
	read_plan_encode(plan, &rest);
	return set_section(&view->plan, &view->arena, &rest) || diag_no_memory(diag);
}

static bool is_intact(const struct view_section *section)
{
	return fnv_add(FNV_BASIS, section->json) == section->checksum;
}

static enum decoding decode_plan(const struct stored_view *view, struct arena *arena,
				 struct read_plan *plan)
{
	enum decoding decoding;

	*plan = (struct read_plan){ 0 };
	decoding = commands_decode(arena, view->commands.json, &plan->program);
	if (decoding == DECODED)
		decoding = read_plan_decode(arena, view->plan.json, plan);
	if (decoding == DECODED && (view->definition.yields_rows != !plan->root ||
				    strcmp(view->definition.prefix, plan->program.prefix) != 0))
		return DECODING_INVALID;
	return decoding;
}

bool view_file_print(const struct view_definition *definition, const struct read_plan *plan,
		     struct buffer *out, struct diag *diag)
{
	struct stored_view view = { .definition = *definition };
	enum decoding decoding = DECODING_NO_MEMORY;
	struct read_plan again;

	if (view_file_upgrade(&view, plan, diag))
		decoding = decode_plan(&view, &view.arena, &again);
	if (decoding == DECODED)
		document_end(head_document(&view), out);
	if (decoding == DECODED && !out->failed) {
		out->length--; /* the head's brace moves to the end */
		buffer_printf(out, ",\n" COMMANDS_START "%s,\n" PLAN_START "%s}\n",
			      view.commands.json.bytes, view.plan.json.bytes);
	}
	arena_free(&view.arena);
	if (decoding == DECODING_INVALID)
		return diag_system(diag, "internal error: the plan of view \"%s\" cannot be stored",
				   definition->name);
	return (decoding == DECODED && !out->failed) || diag_no_memory(diag);
}

bool view_file_plan(const struct stored_view *view, struct arena *arena, struct read_plan *plan,
		    struct diag *diag)
{
	const char *name = view->definition.name;

	if (!is_intact(&view->commands) || !is_intact(&view->plan)) {
		diag_system(diag, "the file of view \"%s\" is damaged", name);
		return diag_hint(diag, "Drop the view and create it again.");
	}
	switch (decode_plan(view, arena, plan)) {
	case DECODED:
		return true;
	case DECODING_INVALID:
		diag_system(diag,
			    "view \"%s\" has a read plan that this histql does not understand",
			    name);
		return diag_hint(diag, "Read it with the histql that made it, or drop it.");
	case DECODING_NO_MEMORY:
		break;
	}
	return diag_no_memory(diag);
}

enum decoding view_file_commands(struct stored_view *view, struct program *commands)
{
	enum decoding decoding = DECODING_INVALID;

	if (view->format_1) {
		*commands = view->format_1->commands;
		return DECODED;
	}
	if (is_intact(&view->commands))
		decoding = commands_decode(&view->arena, view->commands.json, commands);
	if (decoding == DECODED && strcmp(commands->prefix, view->definition.prefix) != 0)
		return DECODING_INVALID;
	return decoding;
}
