/*
 * source/plain_format.c - reads just the fields of a format, for use while triggers are installed.
 *
 * libtraceevent's parser does not survive a lack of memory, and a crash would leave the triggers
 * behind. Failing each of the 870 allocations of tep_parse_event() in turn (release 1.7.1, Linux
 * 6.12's sched_switch), 143 crash it, and after 305 it reports success with wrong or missing
 * fields. Emptying the print format does not help: of 327, 98 crash and 195 give wrong fields.
 */
#include <stdlib.h>

#include "source/file.h"
#include "source/format.h"

static int number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? (int)strtol(at + strlen(label), NULL, 10) : -1;
}

/* TYPE NAME[LENGTH];<tab>offset:N;<tab>size:N;<tab>signed:N; */
static void parse_field(struct arena *arena, char *line, struct tep_format_field *field)
{
	char *declaration = strsep(&line, ";"), *bracket = NULL, *blank;

	if (ends_with(declaration, "]"))
		bracket = strrchr(declaration, '[');
	if (bracket) {
		*bracket = '\0';
		field->arraylen = (unsigned)strtoul(bracket + 1, NULL, 10);
		field->flags |= TEP_FIELD_IS_ARRAY;
	}
	blank = strrchr(declaration, ' ');
	if (!line || !blank)
		return;
	*blank = '\0';
	field->name = blank + 1;
	field->type =
		bracket ? arena_printf(arena, "%s[%s", declaration, bracket + 1) : declaration;
	field->offset = number_after(line, "offset:");
	field->size = number_after(line, "size:");
	if (number_after(line, "signed:") > 0)
		field->flags |= TEP_FIELD_IS_SIGNED;
	if (starts_with(declaration, "__rel_loc "))
		field->flags |= TEP_FIELD_IS_DYNAMIC | TEP_FIELD_IS_RELATIVE;
	if (starts_with(declaration, "__data_loc "))
		field->flags |= TEP_FIELD_IS_DYNAMIC;
}

struct tep_event *plain_format_parse(struct arena *arena, const char *system, const char *text)
{
	struct tep_event *format = NEW(arena, struct tep_event);
	struct tep_format_field **link = &format->format.common_fields;
	int *count = &format->format.nr_common;
	char *rest = arena_printf(arena, "%s", text), *line;

	format->system = arena_printf(arena, "%s", system);
	format->id = number_after(text, "\nID: ");
	while ((line = next_line(&rest)) && !starts_with(line, "print fmt:")) {
		if (starts_with(line, "name: ")) {
			format->name = line + strlen("name: ");
		} else if (starts_with(line, "\tfield:")) {
			*link = NEW(arena, struct tep_format_field);
			(*link)->event = format;
			parse_field(arena, line + strlen("\tfield:"), *link);
			link = &(*link)->next;
			++*count;
		} else if (!line[0] && !format->format.fields) {
			link = &format->format.fields;
			count = &format->format.nr_fields;
		}
	}
	return format;
}
