/* api/outline.c - what is known of loaded statements before any of them runs. */
#include <string.h>

#include "api/statement.h"

static struct outline outline_of(const struct statement *syntax,
				 const struct bound_statement *bound)
{
	static const struct result_column plan = { .name = "plan",
						   .type = TYPE_TEXT,
						   .kind = KIND_TEXT };
	const struct query *query = bound->query;

	if (syntax->explain)
		return (struct outline){ &plan, 1, HISTQL_IS_EXPLAIN };
	if (syntax->kind != STATEMENT_SELECT)
		return (struct outline){ bound->listing.columns.items, bound->listing.columns.count,
					 0 };
	return (struct outline){ query->columns.items, query->columns.count,
				 node_timing(query->root) == TIMING_STREAM ? HISTQL_IS_STREAM : 0 };
}

void outline_add(struct script *script, const struct statement *syntax,
		 const struct bound_statement *bound)
{
	struct arena *arena = &script->arena;
	struct outline outline = outline_of(syntax, bound);
	struct result_column *columns =
		NEW_ARRAY(arena, struct result_column, outline.column_count);

	for (size_t i = 0; i < outline.column_count; i++) {
		columns[i] = outline.columns[i];
		columns[i].name = arena_text(arena, columns[i].name, strlen(columns[i].name));
		columns[i].symbols = NULL;
	}
	outline.columns = columns;
	LIST_PUSH(arena, script->outlines, outline);
	if (!script->outlined)
		script->outlined = NEW(arena, struct histql_statement);
}

struct histql_statement *histql_outline(struct histql *session, size_t index)
{
	struct script *script = &session->script;

	if (index >= script->outlines.count)
		return NULL;

	const struct outline *outline = &script->outlines.items[index];

	*script->outlined = (struct histql_statement){
		.session = session,
		.phase = PHASE_FAILED,
		.syntax = &script->statements.items[index],
		.flags = outline->flags,
		.columns = outline->columns,
		.column_count = outline->column_count,
	};
	return script->outlined;
}

const char *histql_statement_comment(const struct histql_statement *statement)
{
	return statement->syntax ? statement->syntax->comment : NULL;
}

const char *histql_statement_text(const struct histql_statement *statement, size_t *length)
{
	const struct statement *syntax = statement->syntax;

	*length = syntax ? syntax->span.end - syntax->span.start : 0;
	return syntax ? syntax->source.bytes + syntax->span.start : NULL;
}

const char *histql_statement_machine(const struct histql_statement *statement)
{
	const struct catalog *catalog = statement->session->catalog;

	return catalog ? catalog->uname : NULL;
}
