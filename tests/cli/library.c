/* tests/cli/library.c - histql.h as a client sees it, on a saved schema. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "api/histql.h"
#include "base/buffer.h"
#include "tests/tap.h"

static enum histql_status load(struct histql *session, const char *sql)
{
	return histql_load(session, sql, strlen(sql), "test.sql");
}

/* In each text, | is the cursor. */
static void test_suggestions(struct histql *session)
{
	static const struct {
		const char *text, *words;
	} cases[] = {
		{ "SEL|", "SELECT " },
		{ "sel|", "select " },
		{ "SELECT histog|", "histogram " },
		{ "SELECT * FROM wakeu|", "wakeups " },
		{ "SELECT * FROM raw_|", "raw_syscalls. " },
		{ "SELECT * FROM raw_syscalls:|", "raw_syscalls:sys_enter raw_syscalls:sys_exit " },
		{ "SELECT next_p| FROM sched_switch", "next_pid next_prio " },
		{ "SELECT w.pr| FROM sched_waking AS w JOIN sched_switch s", "prio process " },
		{ "SELECT sched_waking.pr| FROM sched.sched_waking WHERE", "prio process " },
		{ "SELECT laten| FROM wakeups", "latency " },
		{ "DESCRIBE sched_switch; SELECT next_|; DESCRIBE sched_switch", "" },
		{ "SELECT x.| FROM calls('", "" },
		{ "SELECT x.| FROM", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		size_t cursor = strcspn(cases[i].text, "|"), start;
		struct buffer sql = { 0 }, got = { 0 };
		const char *const *words;

		buffer_add(&sql, cases[i].text, cursor);
		buffer_puts(&sql, cases[i].text + cursor + 1);
		if (histql_suggest(session, sql.bytes, sql.length, cursor, &start, &words))
			buffer_puts(&got, histql_error(session));
		for (; words && *words; words++)
			buffer_printf(&got, "%s ", *words);
		tap_is_str(buffer_text(&got), cases[i].words, cases[i].text);
		buffer_free(&sql);
		buffer_free(&got);
	}
}

static void test_steps(struct histql *session)
{
	struct histql_statement *statement = NULL, *second;
	size_t length = 1;

	if (load(session, "SHOW TABLES LIKE '%sched_switch'; SHOW VIEWS") ||
	    histql_prepare(session, &statement)) {
		tap_ok(false, "prepares: %s", histql_error(session));
		return;
	}
	tap_ok(!histql_value_text(statement, 0, &length) && !length, "no value before a step");
	tap_ok(histql_prepare(session, &second) == HISTQL_QUERY_ERROR && !second,
	       "a session has one statement");
	tap_ok(load(session, "") == HISTQL_QUERY_ERROR, "whose text cannot be replaced");
	tap_ok(histql_step(statement) == HISTQL_ROW, "a step starts it, and gives a row");
	tap_ok(histql_value_text(statement, 0, &length) && length, "which has text");
	tap_ok(!histql_value_unsigned(statement, 0), "that is no number");
	tap_ok(!histql_column_name(statement, 99) &&
		       histql_value_type(statement, 99) == HISTQL_NULL,
	       "a column that is not there");
	tap_ok(histql_step(statement) == HISTQL_RESULT_END, "the result ends");
	tap_ok(histql_step(statement) == HISTQL_DONE, "then the statement");
	tap_ok(histql_step(statement) == HISTQL_DONE, "and stays done");
	histql_finalize(statement);
	tap_ok(!histql_prepare(session, &statement) && statement, "the next statement");
	histql_finalize(statement);
	tap_ok(!histql_prepare(session, &statement) && !statement, "and no third");
}

static void test_errors(struct histql *session)
{
	struct histql_statement *statement;

	tap_ok(load(session, "SHOW VIEWS;\nDESCRIBE nothing_at_all") == HISTQL_QUERY_ERROR &&
		       strstr(histql_error(session), "test.sql:2:10: error: "),
	       "loading checks every statement");
	tap_ok(!histql_prepare(session, &statement) && !statement,
	       "and keeps none if one is wrong");
	tap_ok(histql_set_number(session, (enum histql_number_option)99, 1) == HISTQL_QUERY_ERROR,
	       "an option of a later version is refused");
	tap_ok(histql_set_path(session, HISTQL_RECORDING, "x") == HISTQL_QUERY_ERROR,
	       "so is a change of source");
}

static struct histql *cancelled;

static void cancel(int signal)
{
	(void)signal;
	histql_cancel(cancelled); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it is safe. */
}

static enum histql_status first_step(struct histql *session, const char *sql)
{
	struct histql_statement *statement = NULL;
	enum histql_status status = load(session, sql);

	if (!status)
		status = histql_prepare(session, &statement);
	if (!status)
		status = histql_step(statement);
	histql_finalize(statement);
	return status;
}

/* The join has 10^12 rows, so nothing else ends it. The timer repeats, as a load forgets a stop. */
static void test_cancel(struct histql *session)
{
	static const char endless[] =
		"WITH d(n) AS (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)), "
		"k AS (SELECT 1 FROM d a, d b, d c) SELECT count(*) FROM k a, k b, k c, k d";
	const struct itimerval often = { { .tv_usec = 20000 }, { .tv_usec = 20000 } };
	const struct sigaction action = { .sa_handler = cancel };
	enum histql_status status;

	cancelled = session;
	if (sigaction(SIGVTALRM, &action, NULL) || setitimer(ITIMER_VIRTUAL, &often, NULL))
		abort();
	status = first_step(session, endless);
	if (setitimer(ITIMER_VIRTUAL, &(struct itimerval){ 0 }, NULL))
		abort();
	tap_ok(status == HISTQL_SYSTEM_ERROR && strstr(histql_error(session), "stopped before"),
	       "a signal handler cancels a join, which gives no row");
	tap_ok(first_step(session, "SELECT 1 FROM (VALUES (1)), (VALUES (2))") == HISTQL_ROW,
	       "and the next text runs");
}

int main(void)
{
	struct histql *session = histql_open();
	struct buffer schema = { 0 };

	buffer_printf(&schema, "%s/tests/schema/6.12", getenv("HISTQL_SOURCE"));
	if (!session || histql_set_path(session, HISTQL_SCHEMA, buffer_text(&schema)))
		abort();
	test_suggestions(session);
	test_steps(session);
	test_errors(session);
	test_cancel(session);
	tap_ok(histql_is_complete("SHOW VIEWS; -- x", 16) && !histql_is_complete("SELECT ';", 9),
	       "only a real semicolon completes a statement");
	histql_close(session);
	buffer_free(&schema);
	return tap_done();
}
