/*
 * A client of libhistql: runs a query for a second, or prints its triggers.
 *
 *	cc client.c $(pkg-config --cflags --libs histql) -o client
 *	sudo ./client "SELECT comm, count(*) FROM wakeups GROUP BY comm"
 *	./client "SELECT comm, count(*) FROM wakeups GROUP BY comm" SCHEMA_DIRECTORY
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <histql.h>

enum {
	SECOND = 1000000000,
	EVENTS_WERE_LOST = 3,
};

static void print_value(const struct histql_statement *statement, size_t column)
{
	size_t length;
	const char *text = histql_value_text(statement, column, &length);
	struct histql_bucket bucket;

	switch (histql_value_type(statement, column)) {
	case HISTQL_SIGNED:
		printf("%" PRId64, histql_value_signed(statement, column));
		break;
	case HISTQL_UNSIGNED:
		printf("%" PRIu64, histql_value_unsigned(statement, column));
		break;
	case HISTQL_REAL:
		printf("%g", histql_value_real(statement, column));
		break;
	case HISTQL_HISTOGRAM:
		for (size_t i = 0; histql_value_bucket(statement, column, i, &bucket); i++)
			printf(bucket.is_signed ? "%" PRId64 ":%" PRIu64 " "
						: "%" PRIu64 ":%" PRIu64 " ",
			       bucket.low, bucket.count);
		break;
	case HISTQL_NULL:
	case HISTQL_TEXT:
	case HISTQL_STACK:
		/* Any user can name a task, so its name must not reach the terminal raw. */
		for (size_t i = 0; i < length; i++)
			putchar(isprint((unsigned char)text[i]) ? text[i] : '?');
	}
}

static int print_rows(struct histql_statement *statement)
{
	size_t columns = histql_column_count(statement);
	enum histql_status status;
	struct histql_loss loss;

	while ((status = histql_step(statement)) != HISTQL_DONE) {
		if (status == HISTQL_SYSTEM_ERROR || status == HISTQL_QUERY_ERROR)
			return (int)status;
		for (size_t i = 0; status == HISTQL_ROW && i < columns; i++) {
			print_value(statement, i);
			putchar(i + 1 < columns ? '\t' : '\n');
		}
	}
	for (size_t i = 0; histql_loss(statement, i, &loss); i++)
		(void)fprintf(stderr, "lost %" PRIu64 ": %s. %s\n", loss.events, loss.description,
			      loss.remedy);
	return histql_measure(statement, HISTQL_LOST) ? EVENTS_WERE_LOST : 0;
}

static int run(struct histql *session, const char *sql)
{
	struct histql_statement *statement = NULL;
	int status = (int)histql_set_number(session, HISTQL_DURATION, SECOND);

	if (!status)
		status = (int)histql_load(session, sql, strlen(sql), NULL);
	while (!status && !(status = (int)histql_prepare(session, &statement)) && statement) {
		status = print_rows(statement);
		if (histql_finalize(statement))
			status = HISTQL_SYSTEM_ERROR;
	}
	return status;
}

static int compile(struct histql *session, const char *sql, const char *schema)
{
	const char *script;
	enum histql_status status = histql_set_path(session, HISTQL_SCHEMA, schema);

	if (!status)
		status = histql_load(session, sql, strlen(sql), NULL);
	if (!status)
		status = histql_emit(session, HISTQL_EMIT_SCRIPT, &script);
	if (!status)
		printf("%s", script);
	return (int)status;
}

int main(int argc, char **argv)
{
	if (argc != 2 && argc != 3) {
		(void)fputs("usage: client SQL [SCHEMA_DIRECTORY]\n", stderr);
		return HISTQL_QUERY_ERROR;
	}

	struct histql *session = histql_open();
	int status = HISTQL_SYSTEM_ERROR;

	if (session)
		status = argc == 3 ? compile(session, argv[1], argv[2]) : run(session, argv[1]);
	for (const char *note; session && (note = histql_next_note(session));)
		(void)fprintf(stderr, "%s\n", note);
	if (status && status != EVENTS_WERE_LOST)
		(void)fprintf(stderr, "%s\n", histql_error(session));
	histql_close(session);
	return status;
}
