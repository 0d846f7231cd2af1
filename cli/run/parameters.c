#include "cli/run/parameters.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/nearest.h"

enum {
	NAME_BYTES = 300 /* more than any name has, so one that is cut is refused */
};

/* Returns the value of NAME=VALUE. */
static const char *split(const char *setting, char name[static NAME_BYTES])
{
	size_t length;

	setting += *setting == '$';
	length = strcspn(setting, "=");
	(void)snprintf(name, NAME_BYTES, "%.*s", (int)length, setting);
	return setting + length + 1;
}

enum outcome parameters_give(const struct options *options, struct histql *session)
{
	enum histql_status status = HISTQL_OK;

	for (size_t i = 0; !status && i < options->parameter_count; i++) {
		char name[NAME_BYTES];
		const char *value = split(options->parameters[i], name);

		status = histql_set_parameter(session, name, value);
	}
	return say_status(session, status);
}

static bool is_used(const struct histql *session, const char *name)
{
	for (size_t i = 0; histql_parameter_name(session, i); i++)
		if (!strcasecmp(histql_parameter_name(session, i), name))
			return true;
	return false;
}

static enum outcome refuse(const struct histql *session, const char *name)
{
	struct nearest nearest = { .wanted = name };
	struct buffer known = { 0 };

	for (size_t i = 0; histql_parameter_name(session, i); i++) {
		nearest_offer(&nearest, histql_parameter_name(session, i));
		buffer_printf(&known, "%s%s",
			      i ? ", " : "The parameters are: ", histql_parameter_name(session, i));
	}
	buffer_puts(&known, known.length ? "." : "The SQL has no parameters.");
	if (nearest.count)
		buffer_printf(&known, " Did you mean %s?", nearest.names[0]);
	say(OUTCOME_WRONG, "error: no statement uses $%s. %s", name, buffer_text(&known));
	buffer_free(&known);
	return OUTCOME_WRONG;
}

enum outcome parameters_check(const struct options *options, const struct histql *session)
{
	for (size_t i = 0; i < options->parameter_count; i++) {
		char name[NAME_BYTES];

		(void)split(options->parameters[i], name);
		if (!is_used(session, name))
			return refuse(session, name);
	}
	return OUTCOME_COMPLETE;
}
