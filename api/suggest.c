/* api/suggest.c - helps a shell with text that is still being typed, and so does not parse. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/translate.h"
#include "base/escape.h"
#include "catalog/probe.h"

/* A table as the text names it, with any arguments. Without an alias, that is its last name. */
struct mention {
	struct text table, alias;
};

static const char *const probes[] = { "calls", "kprobe", "kretprobe", "uprobe", "uretprobe" };

static bool is_letter(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

static bool is_in_table_name(char byte)
{
	return is_letter(byte) || byte == '.' || byte == ':';
}

static struct text part(struct text sql, size_t start, size_t end)
{
	return (struct text){ sql.bytes + start, end - start };
}

static bool spells(struct text text, struct text word)
{
	return text.length == word.length && strncasecmp(text.bytes, word.bytes, text.length) == 0;
}

static bool opens_table(struct text word)
{
	static const char *const openers[] = { "FROM", "JOIN", "UNLESS", "DESCRIBE", "VIEW" };

	for (size_t i = 0; i < ARRAY_SIZE(openers); i++)
		if (spells(word, text_of(openers[i])))
			return true;
	return false;
}

static size_t run_back(struct text sql, size_t at, bool (*belongs)(char))
{
	while (at && belongs(sql.bytes[at - 1]))
		at--;
	return at;
}

static bool is_blank(char byte)
{
	return isspace((unsigned char)byte);
}

static struct text word_before(struct text sql, size_t at)
{
	size_t end = run_back(sql, at, is_blank);

	return part(sql, run_back(sql, end, is_letter), end);
}

static struct text take_word(struct text sql, size_t *at)
{
	while (*at < sql.length && is_blank(sql.bytes[*at]))
		++*at;

	size_t start = *at;

	while (*at < sql.length && is_in_table_name(sql.bytes[*at]))
		++*at;
	return part(sql, start, *at);
}

static struct mention read_mention(struct text sql, size_t at)
{
	struct mention mention = { .table = take_word(sql, &at) };
	struct text last_name = word_before(sql, at);

	if (mention.table.length && at < sql.length && sql.bytes[at] == '(') {
		const char *close = memchr(sql.bytes + at, ')', sql.length - at);

		at = close ? (size_t)(close + 1 - sql.bytes) : sql.length;
		mention.table.length = (size_t)(sql.bytes + at - mention.table.bytes);
	}
	mention.alias = take_word(sql, &at);
	if (spells(mention.alias, text_of("AS")))
		mention.alias = take_word(sql, &at);
	for (size_t i = 0; sql_keyword(i); i++)
		if (!mention.alias.length || spells(mention.alias, text_of(sql_keyword(i))))
			mention.alias = last_name;
	return mention;
}

static void offer(struct suggestions *suggestions, const char *word)
{
	struct text typed = part(suggestions->sql, suggestions->start, suggestions->cursor);

	for (const char *byte = word; *byte; byte++)
		if (!is_in_table_name(*byte))
			return;
	if (strncasecmp(word, typed.bytes, typed.length) == 0)
		LIST_PUSH(&suggestions->arena, suggestions->words,
			  arena_text(&suggestions->arena, word, strlen(word)));
}

static void offer_keywords(struct suggestions *suggestions)
{
	bool is_lower = suggestions->start < suggestions->cursor &&
			islower((unsigned char)suggestions->sql.bytes[suggestions->start]);

	for (size_t i = 0; sql_keyword(i); i++) {
		char *keyword = arena_printf(&suggestions->arena, "%s", sql_keyword(i));

		for (char *letter = keyword; is_lower && *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		offer(suggestions, keyword);
	}
	for (size_t i = 0; bind_function_name(i); i++)
		offer(suggestions, bind_function_name(i));
}

static void offer_tables(const struct translator *translator)
{
	struct histql *session = translator->session;
	struct suggestions *suggestions = &session->suggestions;
	struct text typed = part(suggestions->sql, suggestions->start, suggestions->cursor);
	char separator = memchr(typed.bytes, ':', typed.length) ? ':' : '.';
	bool has_system = memchr(typed.bytes, separator, typed.length);
	struct event_names events = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		offer(suggestions, probes[i]);
	for (size_t i = 0; bind_builtin_view_name(i); i++)
		offer(suggestions, bind_builtin_view_name(i));
	LIST_EACH(view, translator->views)
		offer(suggestions, view->name);
	LIST_EACH(view, translator->materialized)
		offer(suggestions, view->name);
	if (!session->catalog->ops->list_events(session->catalog, &events, &session->diag))
		return;
	LIST_EACH(event, events) {
		offer(suggestions, arena_printf(translator->arena, "%s%c%s", event->system,
						separator, has_system ? event->name : ""));
		offer(suggestions, event->name);
	}
}

static void offer_fields_of(const struct translator *translator, struct text table)
{
	struct histql *session = translator->session;
	const char *sql =
		arena_printf(translator->arena, "DESCRIBE %.*s", (int)table.length, table.bytes);
	struct statements statements = { 0 };
	struct bound_statement bound;

	if (sql_parse(translator->arena, text_of(sql), &statements, &session->diag) &&
	    translate_bind(translator, statements.items, &bound)) {
		LIST_EACH(row, bound.listing.rows)
			offer(&session->suggestions,
			      arena_text(translator->arena, (*row)->text.bytes,
					 (*row)->text.length));
	}
	diag_clear(&session->diag);
}

/* Of the table that `qualifier` names, or of all the statement's if it is empty. */
static void offer_fields(const struct translator *translator, struct text qualifier)
{
	const struct suggestions *suggestions = &translator->session->suggestions;
	struct text sql = suggestions->sql;
	const char *first = memrchr(sql.bytes, ';', suggestions->cursor);

	for (size_t at = first ? (size_t)(first + 1 - sql.bytes) : 0;
	     at < sql.length && sql.bytes[at] != ';';) {
		size_t before = at;

		if (opens_table(take_word(sql, &at))) {
			struct mention mention = read_mention(sql, at);

			if (!qualifier.length || spells(qualifier, mention.alias) ||
			    spells(qualifier, mention.table))
				offer_fields_of(translator, mention.table);
		}
		at += at == before;
	}
}

static bool is_quote(char byte)
{
	return byte == '\'' || byte == '"';
}

static bool is_no_quote(char byte)
{
	return !is_quote(byte);
}

/* Moves `*at` back over blanks and one byte, if that is among `wanted`. */
static bool step_back(struct text sql, size_t *at, const char *wanted)
{
	size_t end = run_back(sql, *at, is_blank);

	if (!end || !sql.bytes[end - 1] || !strchr(wanted, sql.bytes[end - 1]))
		return false;
	*at = end - 1;
	return true;
}

/* Whether a probe table's function is named at `at`, as in calls('HERE or calls('FILE', 'HERE. */
static bool names_function(struct text sql, size_t at, struct text *file)
{
	if (!step_back(sql, &at, "'\""))
		return false;
	if (step_back(sql, &at, ",")) {
		if (!step_back(sql, &at, "'\""))
			return false;
		*file = part(sql, run_back(sql, at, is_no_quote), at);
		at -= file->length;
		if (!step_back(sql, &at, "'\""))
			return false;
	}
	if (!step_back(sql, &at, "("))
		return false;
	/* Both of its arguments name the kernel's functions. */
	if (spells(word_before(sql, at), text_of("graph"))) {
		*file = (struct text){ 0 };
		return true;
	}
	if (spells(word_before(sql, at), text_of("functions")))
		return !file->bytes;
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		if (spells(word_before(sql, at), text_of(probes[i])))
			return probes[i][0] != (file->bytes ? 'k' : 'u');
	return false;
}

static void offer_functions(struct histql *session, struct text file)
{
	struct suggestions *suggestions = &session->suggestions;
	struct arena *arena = &suggestions->arena;
	struct text typed = part(suggestions->sql, suggestions->start, suggestions->cursor);
	const char *colon = memchr(typed.bytes, ':', typed.length);
	int module_length = colon ? (int)(colon + 1 - typed.bytes) : 0;
	const struct probe_request request = {
		.file = file.bytes ? arena_text(arena, file.bytes, file.length) : NULL,
		.functions = arena_printf(arena, "%.*s*", (int)typed.length, typed.bytes),
	};
	struct probe_functions functions;

	if (!catalog_list_functions(session->catalog, &request, false, &functions, &session->diag))
		return;
	LIST_EACH(function, functions)
		offer(suggestions,
		      arena_printf(arena, "%.*s%s", module_length, typed.bytes, function->name));
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_and_end(struct suggestions *suggestions)
{
	const char **words = suggestions->words.items;
	size_t kept = 0;

	if (words)
		qsort((void *)words, suggestions->words.count, sizeof(*words), compare_words);
	for (size_t i = 0; words && i < suggestions->words.count; i++)
		if (!kept || strcmp(words[kept - 1], words[i]) != 0)
			words[kept++] = words[i];
	suggestions->words.count = kept;
	LIST_PUSH(&suggestions->arena, suggestions->words, NULL);
}

static bool suggest(struct histql *session)
{
	struct suggestions *suggestions = &session->suggestions;
	struct text sql = suggestions->sql;
	size_t name_start = run_back(sql, suggestions->cursor, is_in_table_name);
	size_t word_start = run_back(sql, suggestions->cursor, is_letter);
	struct text file = { 0 };
	struct translator translator;

	/* Without a catalog, the keywords are still worth having. */
	bool has_tables = session_open_catalog(session) && !session->catalog->is_bare &&
			  translator_init(&translator, session, &suggestions->arena);

	if (names_function(sql, name_start, &file)) {
		suggestions->start = name_start;
		if (has_tables)
			offer_functions(session, file);
	} else if (opens_table(word_before(sql, name_start))) {
		suggestions->start = name_start;
		if (has_tables)
			offer_tables(&translator);
	} else {
		bool is_qualified = name_start < word_start;

		suggestions->start = word_start;
		if (has_tables)
			offer_fields(&translator, part(sql, name_start, word_start - is_qualified));
		if (!is_qualified)
			offer_keywords(suggestions);
	}
	sort_and_end(suggestions);
	return true;
}

enum histql_status histql_suggest(struct histql *session, const char *sql, size_t length,
				  size_t cursor, size_t *start, const char *const **words)
{
	struct suggestions *suggestions = &session->suggestions;
	size_t notes = session->notes.text.length;

	session_begin(session);
	arena_free(&suggestions->arena);
	*suggestions = (struct suggestions){
		.sql = { sql, length },
		.cursor = cursor < length ? cursor : length,
	};

	bool succeeded =
		session_is_free(session) && session_guard(session, &suggestions->arena, suggest);

	session->notes.text.length = notes;
	*start = suggestions->start;
	*words = succeeded ? suggestions->words.items : NULL;
	return session_status(session, succeeded);
}

static bool is_complete(struct arena *arena, struct text sql)
{
	jmp_buf exhausted;

	if (setjmp(exhausted))
		return true; /* loading it will say what is wrong */
	arena->exhausted = &exhausted;

	bool complete = sql_is_complete(arena, sql);

	arena->exhausted = NULL;
	return complete;
}

bool histql_is_complete(const char *sql, size_t length)
{
	struct arena arena = { 0 };
	bool complete = is_complete(&arena, (struct text){ sql, length });

	arena_free(&arena);
	return complete;
}
