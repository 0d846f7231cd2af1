/*
 * codegen/fetched_text.c - tells a string that a probe could not read from one that it could.
 *
 * A probe stores its strings one after another. One that it cannot read takes no room, and filters
 * and keys may take it for empty. If it fails earlier, at a pointer that leads to the string, the
 * field is left covering all the strings that follow. A sentinel is made to fail in that way:
 *
 *     SELECT filename, count(*) FROM sys_enter_openat GROUP BY 1
 *
 *     define    e:P/P_fetch1 syscalls.sys_enter_openat sentinel_2=+0(+u0(\-1)):string
 *               filename_1=+0($filename):ustring filler_3=\"P?":string
 *     P_fetch1  hist:keys=filename_1 if sentinel_2 != "P?"
 *     P_fetch1  hist:keys=common_cpu if sentinel_2 == "P?"
 *
 * So it shows the file's name, or the filler if that is missing.
 */
#include "codegen/fetched_text.h"

bool text_is_indirect(const struct field *field)
{
	return field->layout == LAYOUT_DYNAMIC_TEXT && field->fetches[0].depth > 1;
}

bool probe_has_constants(const struct probe_use *probe)
{
	return probe->event.class != EVENT_UPROBE && probe->event.class != EVENT_URETPROBE;
}

bool text_takes_sentinel(struct builder *builder, const struct probe_use *probe,
			 const struct field *field)
{
	return (probe_has_constants(probe) || !text_is_indirect(field)) &&
	       fact_holds(&builder->catalog->facts, FACT_STRING_SENTINELS);
}

const char *text_filler(struct builder *builder)
{
	return arena_printf(builder->arena, "%s?", builder->options->prefix);
}

/* Its origin matches no leaf. */
static const struct field *insert_text(struct builder *builder, struct probe_use *probe, size_t at,
				       const char *hint, struct fetch fetch)
{
	struct fetch *fetches = NEW_ARRAY(builder->arena, struct fetch, probe->event.sites.count);
	struct field *field = NEW(builder->arena, struct field);
	const struct leaf origin = { .reading = READ_FIELD, .field = field };

	for (size_t site = 0; site < probe->event.sites.count; site++)
		fetches[site] = fetch;
	*field = (struct field){ .name = builder_name(builder, hint),
				 .declared = "",
				 .layout = LAYOUT_DYNAMIC_TEXT,
				 .size = 4,
				 .kind = KIND_TEXT,
				 .fetches = fetches };
	LIST_PUSH(builder->arena, probe->event.fields, field);
	LIST_PUSH(builder->arena, probe->origins, origin);
	for (size_t i = probe->origins.count - 1; i > at; i--) {
		probe->event.fields.items[i] = probe->event.fields.items[i - 1];
		probe->origins.items[i] = probe->origins.items[i - 1];
	}
	probe->event.fields.items[at] = field;
	probe->origins.items[at] = origin;
	return field;
}

const struct field *probe_sentinel(struct builder *builder, struct probe_use *probe,
				   const struct field *field)
{
	struct fetch filler = { .origin = FETCH_TASK_NAME };
	const struct field *sentinel;
	size_t at = 0;

	while (probe->event.fields.items[at] != field)
		at++;
	if (at && probe->event.fields.items[at - 1]->fetches[0].origin == FETCH_FAILURE)
		return probe->event.fields.items[at - 1];
	if (probe_has_constants(probe))
		filler = (struct fetch){ .origin = FETCH_TEXT, .name = text_filler(builder) };
	sentinel = insert_text(builder, probe, at, "sentinel",
			       (struct fetch){ .origin = FETCH_FAILURE, .depth = 1 });
	insert_text(builder, probe, at + 2, "filler", filler);
	return sentinel;
}

/*
 * A string with none beside it has nothing to cover. Any other covers at least these two, and
 * record_text() knows it by the terminator inside it.
 */
void probe_end_strings(struct builder *builder, struct probe_use *probe)
{
	bool may_fail = false, tests_read = false;
	size_t strings = 0;

	LIST_EACH(field, probe->event.fields) {
		strings += (*field)->layout == LAYOUT_DYNAMIC_TEXT;
		may_fail |= text_is_indirect(*field);
		tests_read |= (*field)->fetches->tests_read;
	}
	for (int i = 0; may_fail && (strings > 1 || tests_read) && i < 2; i++)
		insert_text(builder, probe, probe->origins.count, "filler",
			    (struct fetch){ .origin = FETCH_TASK_NAME });
}
