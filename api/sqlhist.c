/* api/sqlhist.c - compiles the dialect of trace-cmd sqlhist, and may install the result. */
#include <unistd.h>

#include "api/session.h"
#include "codegen/emit/script.h"
#include "runtime/run.h"
#include "source/machine/source.h"
#include "sqlhist/compile.h"

/* A copy of the formats can be compiled against with no tracefs at hand. */
static const char *find_tracefs(struct histql *session, bool is_needed)
{
	const char *tracefs =
		session->tracefs ? session->tracefs : source_find_tracefs(&session->diag);

	if (tracefs || is_needed)
		return tracefs;
	diag_clear(&session->diag);
	return "/sys/kernel/tracing";
}

static bool compile_and_apply(struct histql *session)
{
	const struct histql_sqlhist *given = session->sqlhist;
	bool applies = given->flags & HISTQL_SQLHIST_APPLY;
	struct sqlhist_options options = {
		.name = given->event,
		.tracked = given->tracked,
		.saved = given->saved,
		.instance = given->instance,
		.on_change = given->flags & HISTQL_SQLHIST_ON_CHANGE,
		.snapshots = given->flags & HISTQL_SQLHIST_SNAPSHOT,
		.also_traces = given->flags & HISTQL_SQLHIST_TRACE,
	};
	struct script *script = &session->script;
	struct arena *arena = &script->arena;
	struct buffer out = { .arena = arena };
	struct commands commands = { 0 };
	struct sqlhist_query query;
	struct program program;
	const char *tracefs;

	if (!sql_normalise(arena, script->text, &script->text, &session->diag) ||
	    !session_open_catalog(session) ||
	    !sqlhist_bind(arena, session->catalog, script->text, &query, &session->diag))
		return false;
	tracefs = find_tracefs(session, applies);
	if (!tracefs)
		return false;
	options.makes_instance =
		given->instance &&
		access(arena_printf(arena, "%s/instances/%s", tracefs, given->instance), F_OK) != 0;
	if (!sqlhist_compile(arena, &query, &options, &program, &session->diag))
		return false;
	script_install(arena, &program, arena_printf(arena, "%s/", tracefs), &commands);
	LIST_EACH(command, commands)
		buffer_printf(&out, "%s\n", *command);
	script->emitted = buffer_text(&out);
	return !applies || run_apply(tracefs, &program, &session->diag);
}

enum histql_status histql_sqlhist(struct histql *session, const char *sql, size_t length,
				  const struct histql_sqlhist *options, const char **commands)
{
	static const struct histql_sqlhist defaults;
	enum histql_status status;

	session->sqlhist = options ? options : &defaults;
	status = session_load(session, sql, length, NULL, compile_and_apply);
	session->sqlhist = NULL;
	*commands = status ? NULL : session->script.emitted;
	return status;
}
