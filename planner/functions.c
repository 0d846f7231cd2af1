#include "planner/functions.h"

#include <string.h>
#include <strings.h>

#define ENTRY(value, name) &function_##name,
#define DERIVED_ENTRY(name) &function_##name,

static const struct function *const scalars[] = { SCALAR_FUNCTIONS(ENTRY) };
static const struct function *const aggregates[] = { AGGREGATE_FUNCTIONS(ENTRY) };
static const struct function *const all[] = { SCALAR_FUNCTIONS(ENTRY) DERIVED_FUNCTIONS(
	DERIVED_ENTRY) AGGREGATE_FUNCTIONS(ENTRY) };

const struct function *op_function(enum op op)
{
	return scalars[op];
}

const struct function *aggregator_function(enum aggregator aggregator)
{
	return aggregates[aggregator];
}

const struct function *function_at(size_t index)
{
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i]->help && !index--)
			return all[i];
	return NULL;
}

static bool is_called(const struct function *function, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(function->synonyms) && function->synonyms[i]; i++)
		if (!strcasecmp(function->synonyms[i], name))
			return true;
	return function->help && !strcasecmp(function->name, name);
}

const struct function *function_named(const char *name, size_t args)
{
	const struct function *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (is_called(all[i], name) && (!found || args < found->least_args))
			found = all[i];
	return found;
}

static bool find(const struct function *const *table, size_t count, const char *name, size_t *index)
{
	for (*index = 0; *index < count; ++*index)
		if (!strcmp(table[*index]->name, name))
			return true;
	return false;
}

const char *op_name(enum op op)
{
	return scalars[op]->name;
}

bool op_named(const char *name, enum op *op)
{
	size_t index;

	if (!find(scalars, ARRAY_SIZE(scalars), name, &index))
		return false;
	*op = (enum op)index;
	return true;
}

const char *aggregator_name(enum aggregator aggregator)
{
	return aggregates[aggregator]->name;
}

bool aggregator_named(const char *name, enum aggregator *aggregator)
{
	size_t index;

	if (!find(aggregates, ARRAY_SIZE(aggregates), name, &index))
		return false;
	*aggregator = (enum aggregator)index;
	return true;
}
