#include "cli/tools/tools.h"

#include <string.h>

#include "base/nearest.h"

enum outcome tool_find(const char *name, const struct tool **tool)
{
	struct nearest nearest = { .wanted = name };
	const char *guess = NULL;

	for (*tool = tools; (*tool)->name; ++*tool) {
		if (strcmp((*tool)->name, name) == 0)
			return OUTCOME_COMPLETE;
		nearest_offer(&nearest, (*tool)->name);
		if (!guess && *name && (strstr((*tool)->name, name) || strstr(name, (*tool)->name)))
			guess = (*tool)->name;
	}
	if (nearest.count)
		guess = nearest.names[0];
	if (guess)
		return say(OUTCOME_WRONG, "error: unknown tool \"%s\"; did you mean %s?", name,
			   guess);
	return say(OUTCOME_WRONG, "error: unknown tool \"%s\"; --tools lists them", name);
}

bool tools_list(FILE *stream)
{
	size_t width = 0;

	for (const struct tool *tool = tools; tool->name; tool++)
		if (strlen(tool->name) > width)
			width = strlen(tool->name);
	for (const struct tool *tool = tools; tool->name; tool++) {
		const char *summary = tool->sql + strspn(tool->sql, "- ");
		size_t length = strcspn(summary, "\n");
		const char *stop = memmem(summary, length, ". ", 2);

		if (fprintf(stream, "%-*s  %.*s\n", (int)width, tool->name,
			    stop ? (int)(stop + 1 - summary) : (int)length, summary) < 0)
			return false;
	}
	return true;
}
