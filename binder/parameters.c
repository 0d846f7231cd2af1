/* binder/parameters.c - which value a $name has, and what SET says. */
#include <strings.h>

#include "base/nearest.h"
#include "binder/binder.h"

static noreturn void no_value(struct binder *b, const struct syntax *node)
{
	struct nearest nearest = { .wanted = node->name };
	const char *name = node->name;

	nearest_offer(&nearest, "$target");
	LIST_EACH(each, b->options->defaults)
		nearest_offer(&nearest, each->name);
	LIST_EACH(each, b->options->given)
		nearest_offer(&nearest, each->name);
	bind_fail(b, node->span,
		  nearest.count
			  ? arena_printf(b->arena, "Did you mean %s?", nearest.names[0])
			  : arena_printf(b->arena, "Write SET %s = VALUE, or give --set %s=VALUE.",
					 name, name + 1),
		  "%s has no value", name);
}

/* What the caller gave wins over SET, and is text where the default is. */
static struct sql_parameter current(struct binder *b, const struct syntax *node)
{
	const struct sql_parameter *usual = parameter_named(b->options->defaults, node->name);
	const struct sql_parameter *given = parameter_named(b->options->given, node->name);

	if (!usual && !given)
		no_value(b, node);
	if (given && usual && usual->value.type == TYPE_TEXT)
		return parameter_of_text(given->name, given->spelling);
	return given ? *given : *usual;
}

bool bind_parameter(struct binder *b, const struct syntax *node, struct sql_parameter *parameter)
{
	const struct parameters *fixed = b->around->fixed;

	if (node->kind != SYNTAX_NAME || node->table || node->name[0] != '$' ||
	    !is_parameter_name(b->arena, node->name))
		return false;
	bind_spend(b, node->span, (b->options->defaults.count + b->options->given.count) / 64);
	if (fixed && parameter_named(*fixed, node->name)) {
		*parameter = *parameter_named(*fixed, node->name);
		return true;
	}
	*parameter = current(b, node);
	if (!parameter_named(b->used_parameters, parameter->name))
		LIST_PUSH(b->arena, b->used_parameters, *parameter);
	return true;
}

const char *bind_used_parameters(struct binder *b)
{
	struct buffer sql = { .arena = b->arena };

	LIST_EACH(parameter, b->used_parameters)
		parameter_write(&sql, parameter);
	return buffer_text(&sql);
}

struct sql_parameter bind_set(struct binder *b, const struct statement *statement)
{
	const struct syntax *value = statement->value;
	const char *name = statement->name;
	bool is_option = name[0] != '$';
	struct sql_parameter result;

	if (!is_option && !is_parameter_name(b->arena, name))
		bind_fail(b, statement->name_span, NULL, "%s cannot be set", bind_shown(b, name));
	if (!is_option && b->options->defaults.count >= MOST_PARAMETERS &&
	    !parameter_named(b->options->defaults, name))
		bind_fail(b, statement->name_span, NULL,
			  "a session cannot have more than %d parameters", MOST_PARAMETERS);
	if (parameter_of_statement(b->arena, statement, &result))
		return result;
	if (bind_parameter(b, value, &result)) {
		result.name = name;
		return result;
	}
	if (!is_option || value->kind != SYNTAX_NAME || value->table)
		bind_fail(b, value->span, NULL, "SET takes a number, a duration, a string or NULL");
	return parameter_of_text(name, value->name);
}
