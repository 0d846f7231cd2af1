#include "tests/sql/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binder/bind.h"
#include "codegen/compile.h"
#include "sqlhist/compile.h"

enum {
	ENGINE_BITS = 3,
	UNATTENDED = 1 << 2,
	INTERVALS = 1 << 3,
	SCOPED = 1 << 4,
	RECORDING = 1 << 5,
	NO_RULES = 1 << 6,
	FOLLOWS_NAMES = 1 << 7,
	OLD_KERNEL = 1 << 8,
};

struct attempt {
	struct arena arena;
	struct diag diag;
	struct catalog *catalog;
	struct text sql;
	uint16_t setting;
	size_t plans;
	LIST(struct view) views[2]; /* of the session, and materialized */
};

static void require(const struct attempt *attempt, bool holds, const char *rule)
{
	if (holds)
		return;
	printf("Bail out! %s\n# setting %#x, error \"%s\", SQL: %.*s\n", rule, attempt->setting,
	       attempt->diag.message, (int)attempt->sql.length, attempt->sql.bytes);
	(void)fflush(stdout);
	abort();
}

static bool settled(struct attempt *attempt, bool succeeded)
{
	const struct diag *diag = &attempt->diag;

	require(attempt, succeeded == !diag->failure, "a failure, and nothing else, has a message");
	require(attempt,
		diag->span.start <= diag->span.end && diag->span.end <= attempt->sql.length,
		"an error lies in the text");
	diag_clear(&attempt->diag);
	return succeeded;
}

static void check_program(const struct attempt *attempt, const struct program *program)
{
	LIST_EACH(step, program->install) {
		require(attempt, !step->text || !strchr(step->text, '\n'), "a command is one line");
		require(attempt, !step->text || strlen(step->text) < 4096,
			"a command fits one write");
		require(attempt, !step->file || !strstr(step->file, ".."), "a file is in tracefs");
	}
}

/* The script that a plan is emitted as. */
static const char *compile_query(struct attempt *attempt, const struct query *query,
				 const struct compile_options *options)
{
	struct arena *arena = &attempt->arena;
	struct plan *plan = compile(arena, attempt->catalog, query, options, &attempt->diag);
	struct buffer out = { .arena = arena };

	if (!settled(attempt, plan))
		return "";
	attempt->plans++;
	check_program(attempt, &plan->program);
	plan_explain(arena, attempt->catalog, plan, &out);
	emit_script(arena, &(struct emitted){ attempt->sql, &plan->program }, 1, &out);
	emit_json(arena, &(struct emitted){ attempt->sql, &plan->program }, 1, &out);
	return buffer_text(&out);
}

static void try_statement(struct attempt *attempt, const struct statement *statement)
{
	uint16_t setting = attempt->setting;
	const struct bind_options binding = {
		.catalog = attempt->catalog,
		.session = { attempt->views[0].items, attempt->views[0].count },
		.materialized = { attempt->views[1].items, attempt->views[1].count },
		.has_target = true,
		.target = 4242,
		.scoped = setting & SCOPED,
	};
	enum run_mode attended = setting & INTERVALS ? MODE_INTERVALS : MODE_ONCE;
	struct compile_options options = {
		.engine = (enum engine)((setting & ENGINE_BITS) % ENGINE_BITS),
		.prefix = "histql_fuzz",
		.own_pid = setting & UNATTENDED ? 0 : 77,
		.mode = setting & UNATTENDED ? MODE_SCRIPT : attended,
		.can_follow_names = setting & FOLLOWS_NAMES,
		.disabled_rules = setting & NO_RULES ? "all" : NULL,
	};
	struct bound_statement bound;
	const char *first;

	if (!settled(attempt, bind_statement(&attempt->arena, statement, &binding, &bound,
					     &attempt->diag)) ||
	    !bound.query)
		return;
	if (statement->kind == STATEMENT_CREATE_VIEW)
		LIST_PUSH(&attempt->arena, attempt->views[statement->materialized], bound.view);
	if (statement->materialized) {
		options = (struct compile_options){
			.mode = bound.aggregates ? MODE_AGGREGATE_VIEW : MODE_ROW_VIEW,
			.prefix = options.prefix,
			.view_name = bound.view.name,
		};
	}
	first = compile_query(attempt, bound.query, &options);
	require(attempt, !strcmp(first, compile_query(attempt, bound.query, &options)),
		"the same query gives the same bytes");
}

static void try_sqlhist(struct attempt *attempt)
{
	struct sqlhist_options options = { .also_traces = attempt->setting & INTERVALS };
	struct sqlhist_query query;
	struct program program;

	if (!settled(attempt, sqlhist_bind(&attempt->arena, attempt->catalog, attempt->sql, &query,
					   &attempt->diag)))
		return;
	if (attempt->setting & UNATTENDED)
		options.tracked = query.columns.items[0].name;
	if (settled(attempt,
		    sqlhist_compile(&attempt->arena, &query, &options, &program, &attempt->diag)))
		check_program(attempt, &program);
}

static void try_text(struct attempt *attempt)
{
	struct statements statements = { 0 };

	if (!settled(attempt,
		     sql_normalise(&attempt->arena, attempt->sql, &attempt->sql, &attempt->diag)))
		return;
	(void)sql_is_complete(&attempt->arena, attempt->sql);
	try_sqlhist(attempt);
	if (!settled(attempt,
		     sql_parse(&attempt->arena, attempt->sql, &statements, &attempt->diag)))
		return;
	LIST_EACH(statement, statements)
		try_statement(attempt, statement);
}

size_t compile_anything(struct catalog *catalog, struct text sql, uint16_t setting)
{
	struct attempt attempt = { .catalog = catalog, .sql = sql, .setting = setting };
	jmp_buf exhausted;

	if (setjmp(exhausted))
		abort();
	attempt.arena.exhausted = &exhausted;
	catalog->is_recording = setting & RECORDING;
	catalog->facts.forced[FACT_TRIGGER_ARITHMETIC] = catalog->facts.forced[FACT_EVENT_PROBES] =
		truth_of(!(setting & OLD_KERNEL));
	try_text(&attempt);
	arena_free(&attempt.arena);
	return attempt.plans;
}
