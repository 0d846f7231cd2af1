/* output/writer.h - what each format implements, and the state that all of them share. */
#ifndef OUTPUT_WRITER_H
#define OUTPUT_WRITER_H

#include "base/escape.h"
#include "output/output.h"

#define INTERVAL_COLUMN "interval"
#define QUERY_COLUMN "query"

struct column {
	size_t index;
	const char *name;
	enum histql_type type;
	enum histql_kind kind;
	unsigned flags;
	bool is_plain_integer; /* machine formats show it in decimal */
	struct text prefix;    /* what a format puts before each of its values */
};

/* Each function adds to the output's `pending`, and may be NULL. */
struct writer {
	const char *name;
	const char *(*objection)(const struct histql_statement *statement);
	void (*begin)(struct output *output); /* before the first row, or the first end */
	void (*row)(struct output *output);
	void (*idle)(struct output *output);
	void (*end)(struct output *output);
	void (*end_run)(struct output *output);
	void (*release)(struct output *output);
	/* These two are for a format with a document. */
	void (*end_document)(struct document *document, const struct circumstances *run,
			     struct buffer *out);
	void (*release_document)(struct document *document);
};

extern const struct writer table_writer, csv_writer, tsv_writer, json_writer, markdown_writer,
	folded_writer, prometheus_writer, heatmap_writer, html_writer, trace_writer;

struct document {
	const struct writer *writer;
	size_t results;
	struct buffer statements; /* those with no result since the last that had one */
	struct buffer comment;	  /* before the first of them */
	union {
		struct page *page;
		struct timeline *timeline;
	};
};

struct output {
	struct histql_statement *statement;
	const struct writer *writer;
	FILE *stream;
	struct output_options options;
	struct {
		struct column *items;
		size_t count;
	} columns;
	unsigned flags;		      /* the statement's */
	const struct output *earlier; /* see output_follow() */
	bool begun, is_followed, has_failed;
	struct arena arena;    /* lasts as long as the output; returns NULL when exhausted */
	struct buffer pending; /* not yet written. Its `failed` stands for any lack of memory */
	struct buffer scratch;
	struct buffer omission; /* see output_omission() */
	union {
		struct table *table;
		struct counter *stacks;
		struct exposition *exposition;
		struct heatmap *heatmap;
		struct section *section;
		struct trace *trace;
	};
};

static inline bool has_intervals(const struct output *output)
{
	return output->flags & HISTQL_HAS_INTERVALS;
}

static inline bool is_null(const struct output *output, const struct column *column)
{
	return histql_value_type(output->statement, column->index) == HISTQL_NULL;
}

static inline bool shows_name(const struct output *output, const struct column *column)
{
	return output->options.names &&
	       (column->kind == HISTQL_KIND_SYSCALL || column->kind == HISTQL_KIND_ENUM ||
		column->kind == HISTQL_KIND_DEVICE || column->kind == HISTQL_KIND_KERNEL_ADDRESS);
}

static inline bool is_number(enum histql_type type)
{
	return type == HISTQL_SIGNED || type == HISTQL_UNSIGNED || type == HISTQL_REAL;
}

static inline struct text text_in(const struct output *output, const struct column *column)
{
	struct text text = { 0 };

	text.bytes = histql_value_text(output->statement, column->index, &text.length);
	return text;
}

/* Empties the scratch buffer for a new use, and passes on the failure of the last. */
static inline struct buffer *fresh_scratch(struct output *output)
{
	output->pending.failed |= output->scratch.failed;
	output->scratch.length = 0;
	return &output->scratch;
}

/* Takes what comes before the next '\n' off the front of `rest`. */
struct text take_line(struct text *rest);

/* Where to add a sentence on what is left out of the result. */
struct buffer *output_omit(struct output *output);

/* Memory from the arena, or NULL with the failure noted. */
void *output_allocate(struct output *output, size_t count, size_t size);

/* Moves the scratch buffer's contents into the arena, with a NUL after them. */
struct text output_keep_scratch(struct output *output);

#endif
