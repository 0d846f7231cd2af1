/* api/machine.c - the calls that are about this machine, and not about a query. */
#include "api/statement.h"
#include "base/escape.h"
#include "runtime/facts/check.h"
#include "source/machine/source.h"

static void list_finding(struct histql_statement *statement, const struct finding *finding)
{
	static const char *const verdicts[] = {
		[TRUTH_YES] = "yes",
		[TRUTH_NO] = "no",
		[TRUTH_UNKNOWN] = "unknown",
	};
	const char *const cells[] = {
		finding->name,
		verdicts[finding->truth],
		finding->purpose,
		finding->truth == TRUTH_NO ? finding->remedy : "",
	};
	struct value *row = NEW_ARRAY(&statement->arena, struct value, ARRAY_SIZE(cells));

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		row[i] = (struct value){ .type = TYPE_TEXT, .text = text_of(cells[i]) };
	LIST_PUSH(&statement->arena, statement->bound.listing.rows, row);
}

static bool prepare_check(struct histql *session)
{
	static const char *const columns[] = { "feature", "available", "needed_for", "remedy" };
	struct histql_statement *statement = session->statement;
	const char *tracefs = source_find_tracefs(&statement->deferred_error);
	struct findings findings = { 0 };
	struct facts facts = { 0 };

	if (!session_force_facts(session, &facts) ||
	    !check_kernel(tracefs, &facts, &findings, &session->diag))
		return false;
	statement_list_columns(statement, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < findings.count; i++) {
		const struct finding *finding = &findings.items[i];

		list_finding(statement, finding);
		if (finding->is_essential && finding->truth == TRUTH_NO) {
			diag_system(&statement->deferred_error, "no live query can run without %s",
				    finding->name);
			diag_hint(&statement->deferred_error, "%s", finding->remedy);
		}
	}
	return true;
}

enum histql_status histql_prepare_check(struct histql *session, struct histql_statement **statement)
{
	*statement = NULL;
	session_begin(session);
	if (!session_is_free(session))
		return session_status(session, false);
	return statement_new(session, prepare_check, statement);
}

enum histql_status histql_cleanup(struct histql *session, unsigned *runs)
{
	session_begin(session);
	*runs = 0;

	const char *tracefs = source_find_tracefs(&session->diag);

	return session_status(session, tracefs && run_cleanup(tracefs, runs, &session->diag));
}

enum histql_status histql_save_schema(struct histql *session, const char *directory)
{
	session_begin(session);

	const char *tracefs = source_find_tracefs(&session->diag);
	struct catalog *live = tracefs ? source_open_live(tracefs, &session->diag) : NULL;
	struct live_finder finder;
	bool saved = false;

	if (live) {
		live->facts.finder = live_finder_init(&finder, tracefs);
		saved = session_force_facts(session, &live->facts) &&
			source_save_schema(live, directory, &session->diag);
		source_close(live);
	}
	return session_status(session, saved);
}
