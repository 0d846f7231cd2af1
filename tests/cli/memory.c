/* tests/cli/memory.c - fails each allocation in turn: the answer is the same, or an error. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/histql.h"
#include "base/arena.h"
#include "tests/tap.h"

static unsigned long allocations, doomed;

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's --wrap chooses these names. */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
	return ++allocations == doomed ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return ++allocations == doomed ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
	return ++allocations == doomed ? NULL : __real_realloc(old, size);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static void digest_text(uint64_t *digest, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		*digest = *digest * 31 + (unsigned char)text[i];
}

static enum histql_status digest_rows(struct histql_statement *statement, uint64_t *digest)
{
	enum histql_status status;

	while ((status = histql_step(statement)) == HISTQL_ROW || status == HISTQL_IDLE ||
	       status == HISTQL_RESULT_END) {
		for (size_t i = 0; i < histql_column_count(statement); i++) {
			size_t length;
			const char *text = histql_value_text(statement, i, &length);

			digest_text(digest, text, length);
			*digest = *digest * 31 + histql_value_unsigned(statement, i);
		}
	}
	return status == HISTQL_DONE ? HISTQL_OK : status;
}

static enum histql_status run(struct histql *session, uint64_t *digest)
{
	struct histql_statement *statement;
	enum histql_status status = histql_set_number(session, HISTQL_DURATION, 20000000);

	while (!status && !(status = histql_prepare(session, &statement)) && statement) {
		status = digest_rows(statement, digest);
		histql_finalize(statement);
	}
	return status;
}

static enum histql_status emit(struct histql *session, uint64_t *digest)
{
	const char *script;
	enum histql_status status = histql_emit(session, HISTQL_EMIT_SCRIPT, &script);

	if (!status)
		digest_text(digest, script, strlen(script));
	return status;
}

struct scenario {
	const char *name;
	enum histql_path_option option;
	const char *path, *sql;
	enum histql_status (*use)(struct histql *session, uint64_t *digest);
};

static enum histql_status play(const struct scenario *scenario, uint64_t *digest)
{
	struct histql *session = histql_open();
	enum histql_status status = HISTQL_SYSTEM_ERROR;
	char path[4096];

	(void)snprintf(path, sizeof(path), "%s/%s", getenv("HISTQL_SOURCE"), scenario->path);
	if (session)
		status = histql_set_path(session, scenario->option, path);
	if (!status)
		status = histql_load(session, scenario->sql, strlen(scenario->sql), NULL);
	if (!status)
		status = scenario->use(session, digest);
	if (status && !strstr(histql_error(session), "memory")) {
		tap_note("error", histql_error(session));
		status = HISTQL_QUERY_ERROR;
	}
	histql_close(session);
	return status;
}

static void test(const struct scenario *scenario)
{
	uint64_t wanted = 0;

	allocations = doomed = 0;

	bool holds = play(scenario, &wanted) == HISTQL_OK && wanted;
	unsigned long count = allocations, errors = 0;

	while (holds && doomed++ < count) {
		uint64_t digest = 0;

		allocations = 0;

		enum histql_status status = play(scenario, &digest);

		errors += status == HISTQL_SYSTEM_ERROR;
		holds = status == HISTQL_SYSTEM_ERROR || (status == HISTQL_OK && digest == wanted);
	}
	tap_ok(holds && errors, "%s: %lu errors from failing %lu of %lu allocations",
	       scenario->name, errors, doomed - holds, count);
}

#define VIEW "CREATE VIEW v AS SELECT comm, latency FROM wakeups;"
#define QUERY "SELECT comm, count(*), max(latency) FROM v GROUP BY 1 ORDER BY 2"

int main(void)
{
	static const struct scenario scenarios[] = {
		{ "emitting", HISTQL_SCHEMA, "tests/schema/6.12", VIEW QUERY, emit },
		{ "listing", HISTQL_SCHEMA, "tests/schema/6.12",
		  VIEW "EXPLAIN " QUERY "; SHOW VIEWS; DESCRIBE v; DROP VIEW v", run },
#ifdef HAVE_BPF
		{ "listing functions and members", HISTQL_SCHEMA, "tests/schema/6.12",
		  "SHOW PROBES LIKE '*write_iter'; DESCRIBE struct file", run },
#endif
		{ "running", HISTQL_RECORDING, "examples/wakeups.dat", VIEW QUERY, run },
	};

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		test(&scenarios[i]);
	return tap_done();
}
