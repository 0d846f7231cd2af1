/* output/output.h - writes one statement's rows to a stream, for people or for programs. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include <stdio.h>

#include "api/histql.h"

enum output_format {
	OUTPUT_TABLE,
	OUTPUT_CSV,
	OUTPUT_TSV,
	OUTPUT_JSON,
	OUTPUT_MARKDOWN,
	OUTPUT_FOLDED,
	OUTPUT_PROMETHEUS,
	OUTPUT_HEATMAP,
	OUTPUT_HTML,
	OUTPUT_TRACE,
};

struct document;

struct output_options {
	enum output_format format;
	struct document *document; /* for a format that has one */
	unsigned width, height;	   /* of the terminal; 0 where there is none */
	size_t query;		   /* among those that run at once, from 1; else 0 */
	bool colour;
	bool names;  /* machine formats show values by name where the table does */
	bool redraw; /* each interval's result replaces the one before on the screen */
};

struct buffer;
struct counter;
struct output;

bool output_format_by_name(const char *name, enum output_format *format);

/* Why `format` cannot show the prepared statement, as a constant text; or NULL if it can. */
const char *output_objection(const struct histql_statement *statement, enum output_format format);

/* How many events were lost, and why. */
void output_describe_loss(struct buffer *out, const struct histql_loss *loss);

/* The metrics of one Prometheus file. A zeroed one has none. */
struct metric_names {
	struct counter *taken;
	const char *clash; /* the first that was claimed twice, or NULL */
};

/* Adds those of a statement that suits the format. False if memory runs out. */
bool output_claim_metrics(struct histql_statement *statement, struct metric_names *names);
void output_forget_metrics(struct metric_names *names);

/*
 * A call that returns false or NULL has set errno: a write failed, or memory ran out. Nothing is
 * written before the first row or end of a result, and `stream` is never closed.
 */
struct output *output_open(struct histql_statement *statement, FILE *stream,
			   const struct output_options *options);

/* Each result of `output` will follow that of `earlier` in one file, and they close together. */
void output_follow(struct output *output, struct output *earlier);

/* At HISTQL_ROW. */
bool output_row(struct output *output);

/* At HISTQL_IDLE: writes and flushes all that need not wait for later rows. */
bool output_flush(struct output *output);

/* At HISTQL_RESULT_END: writes and flushes the rest. For Prometheus, that is a whole exposition. */
bool output_end_result(struct output *output);

/* Whether it draws all of a query's intervals together, so that one output must get them all. */
bool output_spans_intervals(enum output_format format);

/* After the last step of a statement that had started, which gave HISTQL_DONE or failed. */
bool output_end_run(struct output *output, bool has_failed);

/* Then: what the format had no room or no place for, as a sentence; or NULL. */
const char *output_omission(struct output *output);

/* Only frees. `output` may be NULL. */
void output_close(struct output *output);

/* Documents. A page or a trace holds the results of all statements, and has one end. */

bool output_has_document(enum output_format format);
struct document *output_document_open(enum output_format format);

/* A statement with no result, such as SET, which the results after it depend on. */
void output_document_add_statement(struct document *document,
				   const struct histql_statement *statement);

/* What only the program knows. Each text may be NULL. */
struct circumstances {
	const char *command, *recording;
	const char *messages; /* lines */
	bool has_failed;
};

/* Writes the rest; nothing if no statement had a result. */
bool output_document_end(struct document *document, FILE *stream, const struct circumstances *run);

/* Only frees. `document` may be NULL. */
void output_document_close(struct document *document);

#endif
