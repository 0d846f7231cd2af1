/* A catalog's answers come back from their text, and damaged text is refused or is safe to use. */
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "source/answers/answers.h"
#include "source/machine/source.h"
#include "tests/tap.h"

static void describe(const struct probe_column *column, struct buffer *out)
{
	buffer_printf(out, "%s %s %d %d %d:", column->name, column->declared, column->type,
		      column->kind, column->in_star);
	for (size_t i = 0; i < column->part_count; i++)
		buffer_printf(out, " %s/%u", column->parts[i]->name, column->parts[i]->value_size);
	for (size_t i = 0; i < column->guard_count; i++)
		buffer_printf(out, " if %s", column->guards[i]->name);
}

/* All that the catalog says of two functions' probe, and of the text at its second column. */
static bool ask(struct catalog *catalog, struct buffer *out)
{
	const struct probe_request request = { EVENT_KPROBE, .functions = "vfs_read,vfs_write" };
	struct diag diag = { 0 };
	const struct probe *probe = catalog_find_probe(catalog, &request, &diag);
	const struct probe_column *text =
		probe && probe->columns.count > 1
			? catalog_probe_text(catalog, probe->columns.items[1], true, &diag)
			: NULL;

	out->length = 0;
	if (!text)
		return false;
	LIST_EACH(site, probe->event->sites)
		buffer_printf(out, "%s ", site->function);
	LIST_EACH(column, probe->columns)
		describe(*column, out);
	describe(text, out);
	answers_name_event(catalog->answers, probe->event, out);
	return true;
}

static bool ask_text(struct text text, struct buffer *out)
{
	static const struct catalog_ops no_events;
	struct catalog file = { .ops = &no_events, .is_recording = true };
	struct diag diag = { 0 };
	bool ok = answers_read(&file, text, &diag) && ask(&file, out);

	answers_free(file.answers);
	return ok;
}

int main(void)
{
	struct buffer path = { 0 }, live = { 0 }, again = { 0 }, copy = { 0 };
	size_t whole_prefixes = 0, refused = 0;
	struct diag diag = { 0 };
	struct catalog *catalog;
	struct text text;

	buffer_printf(&path, "%s/tests/schema/6.12", getenv("HISTQL_SOURCE"));
	catalog = source_open_schema(buffer_text(&path), &diag);
	if (!catalog || !answers_listen(catalog, &diag) || !ask(catalog, &live) ||
	    !answers_text(catalog->answers, &text, &diag))
		return 1;
	tap_ok(ask_text(text, &again) && !strcmp(buffer_text(&live), buffer_text(&again)),
	       "the text gives the same answers");
	for (size_t length = 0; length < text.length; length++) {
		whole_prefixes += ask_text((struct text){ text.bytes, length }, &again);
		copy.length = 0;
		buffer_add(&copy, text.bytes, text.length);
		if (copy.failed)
			return 1;
		copy.bytes[length] = "0179 "[length % 5];
		refused += !ask_text(buffer_contents(&copy), &again);
	}
	tap_ok(!whole_prefixes, "no part of it does");
	tap_ok(refused > text.length / 4, "a changed byte is refused, or does no harm");
	source_close(catalog);
	buffer_free(&path);
	buffer_free(&live);
	buffer_free(&again);
	buffer_free(&copy);
	return tap_done();
}
