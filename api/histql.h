/*
 * histql.h - compiles SQL to Linux hist triggers, and runs it. See libhistql(3).
 *
 *	histql_open, histql_set_*, histql_load, and then for each statement:
 *	histql_prepare, histql_start, histql_step until HISTQL_DONE, histql_finalize.
 *
 * The library never prints, exits or handles a signal. A session and its statements belong to
 * one thread at a time; only histql_stop() and histql_cancel() may be called from another, or
 * from a signal handler.
 * It turns off the logging of libtraceevent for the whole process.
 * What a function returns belongs to the library. Enums may gain values in later versions.
 */
#ifndef HISTQL_H
#define HISTQL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct histql;
struct histql_statement;

enum histql_status {
	HISTQL_OK = 0,
	HISTQL_SYSTEM_ERROR = 1, /* no permission, no memory, a bad recording */
	HISTQL_QUERY_ERROR = 2,	 /* the SQL, an option or the order of calls is wrong */

	/* From histql_step() only. */
	HISTQL_ROW = 100,	 /* the histql_value_*() functions read it */
	HISTQL_IDLE = 101,	 /* no row for now: a time to flush output and to read notes */
	HISTQL_RESULT_END = 102, /* all rows of the result, or of one interval, were given */
	HISTQL_DONE = 103,	 /* the run is over, and the losses are final */
};

const char *histql_version(void);

/* Sessions */

/* Touches nothing yet. NULL if there is no memory. */
struct histql *histql_open(void);

/* Finalize the session's statement first. `session` may be NULL. */
void histql_close(struct histql *session);

/*
 * The last error as lines that are safe for a terminal: the place, the message, the SQL with an
 * underline, and a hint. Valid until the next call that fails.
 */
const char *histql_error(const struct histql *session);

/* Takes the oldest unread note or warning, or NULL. One safe line, valid until the next call. */
const char *histql_next_note(struct histql *session);

/* Options apply to what is loaded or prepared after them. 0 or NULL is the default. */
enum histql_number_option {
	HISTQL_ENGINE = 0,	   /* an enum histql_engine */
	HISTQL_DURATION = 1,	   /* stop after so many ns */
	HISTQL_INTERVAL = 2,	   /* give a result of its own for each so many ns */
	HISTQL_RUNNING_TOTALS = 3, /* 1: each interval's aggregates count from the run's start */
	HISTQL_TABLE_SIZE = 4,	   /* entries of a kernel table */
	HISTQL_BUFFER_SIZE = 5,	   /* bytes of ring buffer for each CPU */
	HISTQL_TARGET = 6,	   /* the process that $target names, by the caller's pid for it */
	HISTQL_ONLY_TARGET = 7,	   /* 1: keep only rows that begin in it, or in what it starts */
	HISTQL_MEMORY = 8,	   /* bytes by which the process may grow during a query */
	HISTQL_HISTOGRAM_SUMS = 9, /* 1: also add up each histogram, for histql_value_sum() */
	HISTQL_EXPLAIN = 10,	   /* 1: load each query as if EXPLAIN stood before it */
	HISTQL_AT_ONCE = 11,	   /* 1: all queries are one statement; set it before loading */
	HISTQL_UNWIND = 12,	   /* an enum histql_unwind */
};

/* How user stacks are walked. */
enum histql_unwind {
	HISTQL_UNWIND_FP = 0, /* by frame pointers */
	HISTQL_UNWIND_DWARF = 1,
};

enum histql_engine {
	HISTQL_ENGINE_AUTO = 0,
	HISTQL_ENGINE_KERNEL = 1,
	HISTQL_ENGINE_USER = 2,
};

/* Set the first two before anything is loaded. */
enum histql_path_option {
	HISTQL_RECORDING = 0, /* run on this file; - is the standard input */
	HISTQL_SCHEMA = 1,  /* compile against this copy of tracefs; only a trace in text can run */
	HISTQL_CAPTURE = 2, /* where CAPTURE writes; histql.trace by default */
	HISTQL_CGROUP = 3,  /* keep only rows that begin in this version 2 cgroup, or below it */
	HISTQL_RECORD = 4,  /* a trace.dat that each live query also saves its events in */
};

enum histql_status histql_set_number(struct histql *session, enum histql_number_option option,
				     uint64_t value);
enum histql_status histql_set_path(struct histql *session, enum histql_path_option option,
				   const char *path);

/* An option as it stands, which the statement SET may have changed. 0 if there is no such one. */
uint64_t histql_get_number(const struct histql *session, enum histql_number_option option);

/*
 * Gives $name a value, which wins over that of SET and is never taken for SQL. It is a number or
 * a duration if it reads as one, unless SET gives text; and else text. NULL takes it back.
 */
enum histql_status histql_set_parameter(struct histql *session, const char *name,
					const char *value);

/* The same for a value that is text, whatever it reads as. */
enum histql_status histql_set_text_parameter(struct histql *session, const char *name,
					     const char *text);

/*
 * Ends the running query, which then gives its result. If none is running, the next one that
 * starts from the loaded text ends at once. Safe in a signal handler.
 */
void histql_stop(struct histql *session);

/* The same, and a join that is still making the result gives up, with an error. */
void histql_cancel(struct histql *session);

/* Scripts */

/*
 * Copies and checks any number of statements, in place of those loaded before, and runs none.
 * `name` stands for the text in errors, and may be NULL.
 */
enum histql_status histql_load(struct histql *session, const char *sql, size_t length,
			       const char *name);

/*
 * What loaded statement number `index`, from 0, will be like: ask it only for its columns, and
 * for the flags HISTQL_IS_STREAM and HISTQL_IS_EXPLAIN. Valid until the next call or load. NULL
 * past the last, and from the creation of a materialized row view on.
 */
struct histql_statement *histql_outline(struct histql *session, size_t index);

/* The parameters that the loaded text uses, from 0 and without the $. NULL past the last. */
const char *histql_parameter_name(const struct histql *session, size_t index);

enum histql_emit_form {
	HISTQL_EMIT_SCRIPT = 0, /* for a POSIX shell; its argument `remove` takes all back */
	HISTQL_EMIT_JSON = 1,	/* {"install": [...], "remove": [...]} */
};

/* The commands that install the loaded queries. Changes nothing. Valid until the next load. */
enum histql_status histql_emit(struct histql *session, enum histql_emit_form form,
			       const char **text);

/* Statements. A session has one at a time. */

/* Compiles the next loaded statement. After the last, succeeds with `*statement` NULL. */
enum histql_status histql_prepare(struct histql *session, struct histql_statement **statement);

enum histql_statement_flag {
	HISTQL_IS_LIVE = 1 << 0,       /* watches the kernel until something stops it */
	HISTQL_IS_STREAM = 1 << 1,     /* gives rows as they happen, and not at the end */
	HISTQL_HAS_INTERVALS = 1 << 2, /* gives a result for each interval */
	HISTQL_IS_EXPLAIN = 1 << 3,    /* each row is one line of text for people */
	HISTQL_IS_AT_ONCE = 1 << 4,    /* runs under HISTQL_AT_ONCE, alone or with others */
};

unsigned histql_statement_flags(const struct histql_statement *statement);

/* The comment before the statement, on one line and without its marks; or NULL. */
const char *histql_statement_comment(const struct histql_statement *statement);

/* The statement as it was written, without its semicolon and with no NUL after it; or NULL. */
const char *histql_statement_text(const struct histql_statement *statement, size_t *length);

/* Whose events it reads, as `uname -snrm` prints it; NULL if that is not known. */
const char *histql_statement_machine(const struct histql_statement *statement);

/* Does the statement's work, or puts a query in place: all that happens after it is seen. */
enum histql_status histql_start(struct histql_statement *statement);

/*
 * Starts the statement if need be, and waits for a quarter of a second at most. A statement with
 * columns gives one HISTQL_RESULT_END, or one for each interval, before HISTQL_DONE.
 */
enum histql_status histql_step(struct histql_statement *statement);

/* Removes whatever the run still has in the kernel, and frees `statement`, which may be NULL. */
enum histql_status histql_finalize(struct histql_statement *statement);

/*
 * With HISTQL_AT_ONCE, a script's queries are one statement, in the place of the last of them, and
 * see the same events. Each result or interval has one HISTQL_RESULT_END for each query, in their
 * order. Any other statement is its own only query.
 */
size_t histql_query_count(const struct histql_statement *statement);

/*
 * A query, from 0, for the calls that only read a statement; NULL past the last. It lasts as long
 * as `statement`, whose measures and losses it has. The columns of `statement` are the current
 * one's.
 */
struct histql_statement *histql_query(struct histql_statement *statement, size_t index);

/* The one that the last HISTQL_ROW or HISTQL_RESULT_END was of. */
size_t histql_current_query(const struct histql_statement *statement);

/* Columns, from 0. They are known once the statement is prepared. */

enum histql_type {
	HISTQL_NULL = 0,
	HISTQL_SIGNED = 1,
	HISTQL_UNSIGNED = 2,
	HISTQL_REAL = 3,
	HISTQL_TEXT = 4,
	HISTQL_STACK = 5, /* text: the frames, innermost first, with '\n' between them */
	HISTQL_HISTOGRAM = 6,
};

/* What a value stands for; for a histogram, its bounds. Times and durations are in ns. */
enum histql_kind {
	HISTQL_KIND_NUMBER = 0,
	HISTQL_KIND_TIME = 1,
	HISTQL_KIND_DURATION = 2,
	HISTQL_KIND_POINTER = 3,
	HISTQL_KIND_KERNEL_ADDRESS = 4,
	HISTQL_KIND_SYSCALL = 5,
	HISTQL_KIND_ENUM = 6,
	HISTQL_KIND_DEVICE = 7,
	HISTQL_KIND_IP_ADDRESS = 8,
	HISTQL_KIND_BYTES = 9,
	HISTQL_KIND_TEXT = 10,
	HISTQL_KIND_STACK = 11,
};

enum histql_column_flag {
	HISTQL_IS_KEY = 1 << 0,		  /* depends on the GROUP BY keys alone */
	HISTQL_ONLY_GROWS = 1 << 1,	  /* a count or histogram of events, or a sum of amounts */
	HISTQL_HAS_LOG2_BUCKETS = 1 << 2, /* a histogram in powers of two */
};

/* 0 for a statement with no result, such as CREATE VIEW. */
size_t histql_column_count(const struct histql_statement *statement);
const char *histql_column_name(const struct histql_statement *statement, size_t column);
enum histql_type histql_column_type(const struct histql_statement *statement, size_t column);
enum histql_kind histql_column_kind(const struct histql_statement *statement, size_t column);
unsigned histql_column_flags(const struct histql_statement *statement, size_t column);

/*
 * The current row's values, valid until the next step. Each has its column's type or is NULL.
 * Asking for another type, or for a column or row that is not there, gives 0 or NULL.
 */
enum histql_type histql_value_type(const struct histql_statement *statement, size_t column);

/* Both read either type of integer, by its bits. */
int64_t histql_value_signed(const struct histql_statement *statement, size_t column);
uint64_t histql_value_unsigned(const struct histql_statement *statement, size_t column);

/* Converts an integer too. */
double histql_value_real(const struct histql_statement *statement, size_t column);

/* Text or a stack: any bytes, chosen by any user of the machine, with no NUL after them. */
const char *histql_value_text(const struct histql_statement *statement, size_t column,
			      size_t *length);

/*
 * What people call an integer that is a system call, a kernel address, an enum, a device or an
 * IP address; NULL if it has no name. Ends with a NUL, and is valid until the next call.
 */
const char *histql_value_name(struct histql_statement *statement, size_t column);

/* Counts `low` <= x <= `last`. With `is_signed`, the bounds are the bits of an int64_t. */
struct histql_bucket {
	uint64_t low, last, count;
	bool is_signed;
};

/* A histogram's buckets that are not empty, ascending from 0. False past the last. */
bool histql_value_bucket(const struct histql_statement *statement, size_t column, size_t index,
			 struct histql_bucket *bucket);

/*
 * The sum of a histogram's values, which does not wrap. False without HISTQL_HISTOGRAM_SUMS, and
 * where the values are gone, as in a materialized view.
 */
bool histql_value_sum(const struct histql_statement *statement, size_t column, double *sum);

/* Progress and losses */

enum histql_measure {
	HISTQL_ELAPSED = 0,	 /* ns since the start; of recorded time for a recording */
	HISTQL_EVENTS = 1,	 /* seen so far, as far as that is cheap to know */
	HISTQL_PERMILLE = 2,	 /* how much of a recording was read, 0 to 1000 */
	HISTQL_INTERVAL_END = 3, /* of the current row or result, on the clock of `ts` */
	HISTQL_LOST = 4,	 /* events, of all causes. The result is exact only if this is 0 */
	HISTQL_CUT_OFF = 5,	 /* the `ts` at which HISTQL_MEMORY ended the query, or 0 */
	HISTQL_START = 6,	 /* the `ts` from which HISTQL_ELAPSED counts */
	HISTQL_START_DATE = 7,	 /* the same in ns since 1970, or 0 if that is not known */
};

uint64_t histql_measure(const struct histql_statement *statement, enum histql_measure measure);

/* The texts are constants. */
struct histql_loss {
	const char *cause; /* a lasting name for programs, such as "table_full" */
	const char *description, *remedy;
	uint64_t events; /* at least 1, also where the number is not known */
};

/* The causes that have lost events so far, from 0. False past the last. */
bool histql_loss(const struct histql_statement *statement, size_t index, struct histql_loss *loss);

/* The machine */

/* A statement whose rows say what this kernel supports, and how to get what is missing. */
enum histql_status histql_prepare_check(struct histql *session,
					struct histql_statement **statement);

/* Removes what killed runs left in the kernel, and counts those runs. */
enum histql_status histql_cleanup(struct histql *session, unsigned *runs);

/* Copies this machine's event formats, for HISTQL_SCHEMA. */
enum histql_status histql_save_schema(struct histql *session, const char *directory);

/* The dialect of trace-cmd sqlhist */

enum histql_sqlhist_flag {
	HISTQL_SQLHIST_APPLY = 1 << 0,	   /* -e: install it, for good */
	HISTQL_SQLHIST_ON_CHANGE = 1 << 1, /* `tracked` is that of -c, and not of -m */
	HISTQL_SQLHIST_SNAPSHOT = 1 << 2,  /* -s */
	HISTQL_SQLHIST_TRACE = 1 << 3,	   /* -T: a snapshot, and the event too */
};

/* Each text may be NULL. */
struct histql_sqlhist {
	const char *event;    /* -n */
	const char *tracked;  /* -m or -c */
	const char *saved;    /* -S */
	const char *instance; /* -B */
	unsigned flags;
};

/*
 * Compiles one statement to shell commands, in place of what was loaded. They are valid until the
 * next load. After a failure they are NULL, and nothing is installed.
 */
enum histql_status histql_sqlhist(struct histql *session, const char *sql, size_t length,
				  const struct histql_sqlhist *options, const char **commands);

/* For shells */

/* Whether the text needs no more lines: it is blank, or its last statement ends with ';'. */
bool histql_is_complete(const char *sql, size_t length);

/*
 * The keywords, tables, fields and functions that can finish the word from byte `*start` to
 * `cursor`. They are sorted, end with NULL, and are valid until the next call.
 */
enum histql_status histql_suggest(struct histql *session, const char *sql, size_t length,
				  size_t cursor, size_t *start, const char *const **words);

#ifdef __cplusplus
}
#endif

#endif
