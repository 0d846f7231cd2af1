/* api/set.c - parameters and options, as SET and the caller give them. */
#include <string.h>
#include <strings.h>

#include "api/statement.h"
#include "base/nearest.h"
#include "base/quantity.h"
#include "parser/limits.h"

/* Each is named after its option of the program, and reads the same values. */
static const struct option {
	const char *name;
	enum histql_number_option number;
	const struct quantity *quantity; /* NULL for one that takes words */
	const char *words[4];		 /* by their values */
	const char *choice;
} options[] = {
	{ "duration", HISTQL_DURATION, .quantity = &quantity_time },
	{ "interval", HISTQL_INTERVAL, .quantity = &quantity_time },
	{ "engine", HISTQL_ENGINE, NULL, { "auto", "kernel", "user" }, "auto, kernel or user" },
	{ "unwind", HISTQL_UNWIND, NULL, { "fp", "dwarf" }, "fp or dwarf" },
	{ "size", HISTQL_TABLE_SIZE, .quantity = &quantity_entries },
	{ "buffer", HISTQL_BUFFER_SIZE, .quantity = &quantity_bytes },
	{ "memory", HISTQL_MEMORY, .quantity = &quantity_bytes },
};

static bool read_value(const struct option *option, const char *text, uint64_t *value)
{
	*value = 0;
	if (!strcasecmp(text, "DEFAULT") || !strcasecmp(text, "NULL") || !strcmp(text, "0"))
		return true;
	if (option->quantity) {
		*value = quantity_read(text, option->quantity);
		return *value;
	}
	while (option->words[*value] && strcasecmp(option->words[*value], text) != 0)
		++*value;
	return option->words[*value];
}

static bool refuse_option(struct diag *diag, const struct statement *statement)
{
	struct nearest nearest = { .wanted = statement->name };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		nearest_offer(&nearest, options[i].name);
	diag_query(diag, statement->name_span, "SET has no option \"%s\"", statement->name);
	if (nearest.count)
		return diag_hint(diag, "Did you mean %s?", nearest.names[0]);
	return diag_hint(diag,
			 "The options are duration, interval, engine, unwind, size, buffer and "
			 "memory. A parameter's name starts with $.");
}

static bool set_option(struct histql *session, const struct statement *statement, const char *text)
{
	const struct option *option = options;
	struct diag *diag = &session->diag;
	uint64_t value;

	while (strcasecmp(option->name, statement->name) != 0)
		if (++option == options + ARRAY_SIZE(options))
			return refuse_option(diag, statement);
	if (!read_value(option, text, &value))
		return diag_query(diag, statement->value->span, "%s takes %s", option->name,
				  option->quantity ? option->quantity->expected : option->choice);
	if (session_set_number(session, option->number, value) && session_check_interval(session))
		return true;
	diag_locate(diag, statement->value->span);
	return false;
}

bool set_apply(struct histql *session, const struct statement *statement,
	       const struct sql_parameter *value, struct arena *arena, struct parameters *defaults)
{
	const struct statements *all = &session->script.statements;

	if (value->name[0] != '$')
		return set_option(session, statement, value->spelling);
	parameters_set(arena, defaults, *value);
	/* In a shell, it would seem to have been changed. */
	if (defaults == &session->defaults && all->count == 1 &&
	    parameter_named(session->given, value->name))
		diag_note(&session->diag, "%s keeps the value that --set gave it", value->name);
	return true;
}

static bool apply_statement(struct histql *session)
{
	const struct histql_statement *statement = session->statement;

	return set_apply(session, statement->syntax, &statement->bound.set, &session->view_arena,
			 &session->defaults);
}

bool set_statement_start(struct histql *session)
{
	return session_guard(session, &session->view_arena, apply_statement);
}

/* The name and the value are in `session->giving`. */
static bool give(struct histql *session)
{
	struct arena *arena = &session->view_arena;
	const struct giving *giving = session->giving;
	const char *name = arena_printf(arena, "$%s", giving->name + (giving->name[0] == '$'));
	struct sql_parameter *earlier = parameter_named(session->given, name);

	if (!is_parameter_name(arena, name))
		return diag_query(&session->diag, NO_SPAN,
				  "\"%s\" cannot be the name of a parameter", giving->name);
	if (!giving->value) {
		if (earlier)
			*earlier = session->given.items[--session->given.count];
		return true;
	}
	if (!earlier && session->given.count == MOST_PARAMETERS)
		return diag_query(&session->diag, NO_SPAN,
				  "a session cannot have more than %d parameters", MOST_PARAMETERS);
	parameters_set(arena, &session->given,
		       giving->is_text ? parameter_of_text(name, giving->value)
				       : parameter_read(arena, name, giving->value));
	return true;
}

static enum histql_status give_under_guard(struct histql *session, struct giving giving)
{
	bool succeeded;

	session_begin(session);
	giving.name = giving.name ? giving.name : "";
	session->giving = &giving;
	succeeded = session_is_free(session) && session_guard(session, &session->view_arena, give);
	session->giving = NULL;
	return session_status(session, succeeded);
}

enum histql_status histql_set_parameter(struct histql *session, const char *name, const char *value)
{
	return give_under_guard(session, (struct giving){ name, value, false });
}

enum histql_status histql_set_text_parameter(struct histql *session, const char *name,
					     const char *text)
{
	return give_under_guard(session, (struct giving){ name, text, true });
}

const char *histql_parameter_name(const struct histql *session, size_t index)
{
	const struct parameters *used = &session->script.parameters;

	return index < used->count ? used->items[index].name + 1 : NULL;
}
