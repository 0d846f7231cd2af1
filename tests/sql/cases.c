/*
 * tests/sql/cases.c - runs the *.cases files.
 *
 * A case is one line of SQL, and then its outcome on lines that start with a tab. The words
 * [only], [target] and [recording] before the SQL set the scene. `cases FILE` prints FILE with
 * the present outcomes, for review.
 */
#include <glob.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "source/machine/source.h"
#include "tests/sql/outcome.h"
#include "tests/tap.h"

static bool take(const char **line, const char *word)
{
	bool found = !strncmp(*line, word, strlen(word));

	*line += found ? strlen(word) : 0;
	return found;
}

static void run(struct catalog *catalog, const char *sql, struct buffer *indented)
{
	struct bind_options options = { .catalog = catalog, .target = 4242 };
	struct buffer outcome = { 0 };

	options.scoped = take(&sql, "[only] ");
	options.has_target = take(&sql, "[target] ");
	catalog->is_recording = take(&sql, "[recording] ");
	(void)describe_script(text_of(sql), options, &outcome);
	for (size_t i = 0; i < outcome.length; i++)
		buffer_printf(indented, "%s%c", !i || outcome.bytes[i - 1] == '\n' ? "\t" : "",
			      outcome.bytes[i]);
	buffer_free(&outcome);
}

static void run_file(struct catalog *catalog, const char *path, bool rewrites)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t room = 0;
	bool more = file && getline(&line, &room, file) > 0;

	if (!more)
		tap_ok(false, "%s can be read", path);
	while (more) {
		struct buffer sql = { 0 }, wanted = { 0 }, got = { 0 };

		buffer_add(&sql, line, strcspn(line, "\n"));
		while ((more = getline(&line, &room, file) > 0) && line[0] == '\t')
			buffer_puts(&wanted, line);
		if (sql.length && sql.bytes[0] != '#')
			run(catalog, buffer_text(&sql), &got);
		if (rewrites)
			printf("%s\n%s", buffer_text(&sql), buffer_text(&got));
		else if (sql.length && sql.bytes[0] != '#')
			tap_is_str(buffer_text(&got), buffer_text(&wanted), buffer_text(&sql));
		buffer_free(&sql);
		buffer_free(&wanted);
		buffer_free(&got);
	}
	free(line);
	if (file)
		(void)fclose(file);
}

int main(int argc, char **argv)
{
	struct catalog *catalog = open_test_schema();
	const char *source = getenv("HISTQL_SOURCE");
	char pattern[4096];
	glob_t found;

	if (argc > 1) {
		run_file(catalog, argv[1], true);
		source_close(catalog);
		return 0;
	}
	(void)snprintf(pattern, sizeof(pattern), "%s/tests/sql/*.cases", source ? source : ".");
	if (tap_ok(!glob(pattern, 0, NULL, &found), "there are cases")) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			run_file(catalog, found.gl_pathv[i], false);
		globfree(&found);
	}
	source_close(catalog);
	return tap_done();
}
