/*
 * Opens every view of a fixture, and damages their files.
 *
 *   plans SCHEMA DIRECTORY           NAME.view, of format 1, must give the plan in NAME.json
 *   plans SCHEMA DIRECTORY --write   writes each NAME.json
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/statement.h"
#include "api/views/plan.h"
#include "base/descriptor.h"
#include "base/hash.h"
#include "readplan/check.h"
#include "runtime/hist/text.h"
#include "tests/tap.h"

enum {
	FEWEST_VIEWS = 100,
	MUTANTS = 40, /* of each view, for each way to make them */
};

static struct histql *session;
static struct arena arena;
static struct translator translator;
static const char *directory;
static struct buffer failures;

static size_t below(size_t bound)
{
	static uint64_t state;

	state = state * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(state >> 33) % bound;
}

static struct text read_file(const char *name, const char *suffix)
{
	const char *path = arena_printf(&arena, "%s/%s%s", directory, name, suffix);
	struct buffer text = { .arena = &arena };
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || file_read_rest(fd, &text))
		err(1, "%s", path);
	close(fd);
	return buffer_contents(&text);
}

static void fail(const struct stored_view *view, const char *why)
{
	buffer_printf(&failures, "%s: %s\n", view->definition.name, why);
	diag_clear(&session->diag);
}

static void report(const char *name)
{
	if (!tap_ok(!failures.length, "%s", name))
		tap_note("failed", buffer_text(&failures));
	failures.length = 0;
}

static size_t load_views(void)
{
	glob_t files;
	size_t count;

	if (glob(arena_printf(&arena, "%s/*.view", directory), 0, NULL, &files))
		errx(1, "no views in %s", directory);
	for (count = 0; count < files.gl_pathc; count++) {
		const char *file = strrchr(files.gl_pathv[count], '/') + 1;
		struct stored_view *view = calloc(1, sizeof(*view));

		if (!view || view_file_parse(read_file(file, ""), file, view, &session->diag))
			errx(1, "%s", session->diag.message);
		view->next = session->stored_views;
		session->stored_views = view;
	}
	globfree(&files);
	translator_see_stored_views(&translator);
	return count;
}

static bool migrate(struct stored_view *view, struct buffer *file)
{
	struct read_plan plan;

	return view_load_plan(&translator, view, &plan) &&
	       view_file_print(&view->definition, &plan, file, &session->diag);
}

static int write_plans(void)
{
	for (struct stored_view *view = session->stored_views; view; view = view->next) {
		const char *path =
			arena_printf(&arena, "%s/%s.json", directory, view->definition.name);
		struct buffer file = { .arena = &arena };
		int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

		if (!migrate(view, &file) || file_write_all(fd, file.bytes, file.length) ||
		    close(fd))
			errx(1, "%s: %s", path, session->diag.message);
	}
	return 0;
}

static void check_migration(void)
{
	for (struct stored_view *view = session->stored_views; view; view = view->next) {
		struct buffer file = { .arena = &arena };

		if (!migrate(view, &file))
			fail(view, session->diag.message);
		else if (strcmp(buffer_text(&file),
				read_file(view->definition.name, ".json").bytes) != 0)
			fail(view, arena_printf(&arena, "has another plan:\n%s", file.bytes));
	}
	report("each view of format 1 gives its read plan");
}

/* Call it before the view is first migrated. */
static bool warns_of(const char *name, const char *words)
{
	struct buffer *notes = &session->diag.notes->text;
	struct stored_view *view = session->stored_views;
	struct histql_statement reading = { 0 };
	struct read_plan plan;
	bool loads;

	while (view && strcmp(view->definition.name, name) != 0)
		view = view->next;
	notes->length = 0;
	session->statement = &reading;
	loads = view && view_load_plan(&translator, view, &plan);
	if (loads)
		view_check_assumptions(session, view);
	session->statement = NULL;
	return loads && (words ? text_contains(buffer_contents(notes), words) : !notes->length);
}

static void check_warnings(void)
{
	tap_ok(warns_of("other_16", "that release's wakeups"), "the old wakeups draws a warning");
	tap_ok(warns_of("other_18", "that release's block_io"), "so does the old block_io");
	tap_ok(warns_of("other_33", "that release's syscalls") ||
		       warns_of("other_49", "that release's syscalls"),
	       "and the old syscalls");
	tap_ok(warns_of("exact_wide", NULL), "a view of an event draws none");
}

static void add_cells(struct value **entry, struct cells cells)
{
	LIST_EACH(cell, cells) {
		**entry = value_integer(TYPE_UNSIGNED, below(2) ? below(9) : UINT64_MAX - below(9));
		if (cell->format == CELL_TEXT || cell->format == CELL_STACK)
			**entry = value_text("text", below(5));
		if (cell->format == CELL_STACK)
			(*entry)->type = TYPE_STACK;
		++*entry;
	}
}

/* Merges made-up entries, and requires that the rows have the columns' types. */
static bool executes(const struct read_plan *plan, struct arena *scratch)
{
	struct losses losses = { 0 };
	struct diag diag = { 0 };
	const struct executor_options options = { .catalog = session->catalog, .losses = &losses };
	struct executor *executor = executor_new(plan->root, &options, &diag);
	bool ok = executor != NULL;

	LIST_EACH(table, plan->program.tables) {
		size_t width = table->keys.count + 1 + table->sums.count + table->maxima +
			       table->saved.count;
		struct value *entry = NEW_ARRAY(scratch, struct value, width);

		hist_reader_free(hist_reader_new(table));
		for (int round = 0; ok && table->partial && round < 4; round++) {
			struct value *next = entry;

			add_cells(&next, table->keys);
			*next++ = value_integer(TYPE_UNSIGNED, 1 + below(9));
			add_cells(&next, table->sums);
			for (size_t i = 0; i < table->maxima; i++)
				*next++ = value_integer(TYPE_UNSIGNED, below(9));
			add_cells(&next, table->saved);
			ok = executor_merge(executor, table->partial, entry);
		}
	}
	ok = ok && executor_flush(executor, true);
	for (const struct value *row; ok && (row = executor_next_row(executor));)
		for (size_t i = 0; i < plan->columns.count; i++)
			ok = ok && type_fits(row[i].type, plan->columns.items[i].type);
	executor_free(executor);
	return ok;
}

enum verdict {
	REFUSED,
	RUNS,
	MISBEHAVES,
	VERDICTS,
};

/* With `mends_checksums`, damage gets past them, to the checks behind. */
static enum verdict try_file(struct text text, bool mends_checksums)
{
	struct stored_view view = { 0 };
	struct diag diag = { 0 };
	struct read_plan plan;
	enum verdict verdict = REFUSED;

	if (view_file_parse(text, "mutant", &view, &diag) == VIEW_OK) {
		if (mends_checksums) {
			view.commands.checksum = fnv_add(FNV_BASIS, view.commands.json);
			view.plan.checksum = fnv_add(FNV_BASIS, view.plan.json);
		}
		if (view.format_1 || view_file_plan(&view, &view.arena, &plan, &diag))
			verdict = view.format_1 || !plan.root || executes(&plan, &view.arena)
					  ? RUNS
					  : MISBEHAVES;
	}
	arena_free(&view.arena);
	return verdict == REFUSED && (!diag.failure || strstr(diag.message, "memory")) ? MISBEHAVES
										       : verdict;
}

static struct text spliced(struct buffer *out, struct text text, size_t at, size_t length,
			   struct text with)
{
	out->length = 0;
	buffer_add(out, text.bytes, at);
	buffer_add(out, with.bytes, with.length);
	buffer_add(out, text.bytes + at + length, text.length - at - length);
	return buffer_contents(out);
}

/* Changes, removes or adds a byte from `first` on, or cuts the text short. */
static struct text damage_bytes(struct buffer *out, struct text text, size_t first)
{
	size_t at = first + below(text.length - first - 2);
	const char byte = (char)((unsigned char)text.bytes[at] ^ 1U << below(8));

	if (!below(4))
		return (struct text){ text.bytes, at };
	return below(3) ? spliced(out, text, at, below(2), (struct text){ &byte, 1 })
			: spliced(out, text, at, 1, text_of(""));
}

/* Puts another name or number in place of one of the plan's. */
static struct text damage_value(struct buffer *out, struct text text)
{
	static const struct {
		const char *key, *values[8];
	} members[] = {
		{ "\"type\":",
		  { "\"null\"", "\"s64\"", "\"u64\"", "\"real\"", "\"text\"", "\"stack\"",
		    "\"histogram\"", "7" } },
		{ "\"op\":",
		  { "\"like\"", "\"case\"", "\"cast\"", "\"hex\"", "\"abs\"", "\"in\"",
		    "\"symbolic\"", "\"in_scope\"" } },
		{ "\"function\":",
		  { "\"count\"", "\"count_distinct\"", "\"sum\"", "\"avg\"", "\"min\"",
		    "\"arg_max\"", "\"percentile\"", "\"histogram\"" } },
		{ "\"format\":",
		  { "\"number\"", "\"text\"", "\"stack\"", "\"log2\"", "\"bucket\"", "[]", "null",
		    "{}" } },
		{ "\"column\":", { "1", "2", "3", "5", "9", "-1", "1.5", "18446744073709551615" } },
		{ "\"aggregate\":", { "1", "2", "3", "4", "9", "-1", "\"1\"", "4294967296" } },
	};
	size_t chosen = below(ARRAY_SIZE(members));
	const char *key = members[chosen].key, *plan = strstr(text.bytes, "\n\"plan\":");
	const char *at = strstr(plan + below(strlen(plan)), key);

	at = at ? at : strstr(plan, key);
	if (!at)
		return text;
	at += strlen(key);
	return spliced(out, text, (size_t)(at - text.bytes), strcspn(at, ",}"),
		       text_of(members[chosen].values[below(8)]));
}

static void check_files(void)
{
	unsigned verdicts[VERDICTS] = { 0 };
	struct buffer mutant = { .arena = &arena };

	for (const struct stored_view *view = session->stored_views; view; view = view->next)
		if (try_file(read_file(view->definition.name, ".json"), false) != RUNS)
			fail(view, "does not run");
	report("each view of format 2 runs");
	for (const struct stored_view *view = session->stored_views; view; view = view->next) {
		struct text old = read_file(view->definition.name, ".view");
		struct text file = read_file(view->definition.name, ".json");
		size_t body = (size_t)(strstr(file.bytes, "\n\"plan\":") - file.bytes);

		/* A large plan is slow to decode, and only repeats itself. */
		for (size_t i = 0; i < MUTANTS && i * file.length < (size_t)MUTANTS * 2048; i++) {
			enum verdict verdict = try_file(damage_value(&mutant, file), true);

			verdicts[verdict]++;
			if (verdict == MISBEHAVES)
				fail(view, mutant.bytes);
			if (try_file(damage_bytes(&mutant, file, body + 1), false) != REFUSED)
				fail(view, "a damaged plan is accepted");
			if (try_file(damage_bytes(&mutant, file, 0), i % 4 == 0) == MISBEHAVES ||
			    try_file(damage_bytes(&mutant, old, 0), false) == MISBEHAVES)
				fail(view, "a damaged file misbehaves");
		}
	}
	report("a damaged file is refused with a message, or is safe to run");
	tap_ok(verdicts[REFUSED] > FEWEST_VIEWS && verdicts[RUNS] > FEWEST_VIEWS,
	       "of the plans with another value, %u are refused and %u run", verdicts[REFUSED],
	       verdicts[RUNS]);
}

int main(int count, char **arguments)
{
	int status;

	session = histql_open();
	if (count < 3 || histql_set_path(session, HISTQL_SCHEMA, arguments[1]) ||
	    !session_open_catalog(session) || !translator_init(&translator, session, &arena))
		errx(1, "usage: plans SCHEMA DIRECTORY [--write]");
	directory = arguments[2];
	if (load_views() < FEWEST_VIEWS)
		errx(1, "views are missing in %s", directory);
	if (count > 3) {
		status = write_plans();
	} else {
		check_warnings();
		check_migration();
		check_files();
		status = tap_done();
	}
	buffer_free(&failures);
	arena_free(&arena);
	histql_close(session);
	return status;
}
