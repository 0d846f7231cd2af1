/*
 * codegen/marker_text.c - reads a live marker's text from the write() that made it.
 *
 * No trigger can copy that text, and no probe can be set in the tracer's own code. So a scan of
 * markers becomes, in the process:
 *
 *     SELECT ..., buf FROM (SELECT ..., lag(text) OVER (PARTITION BY pid) AS buf
 *                           FROM (kprobe('vfs_write') WHERE file is in tracefs
 *                                 UNION ALL ftrace.print))
 *     WHERE the row is a marker
 *
 * Each marker is still one row, with its own time. One that came in another way has a NULL text,
 * and a note.
 */
#include <string.h>

#include "catalog/probe.h"
#include "codegen/marker_text.h"
#include "codegen/output_rows.h"
#include "planner/functions.h"
#include "planner/rules/rewrite.h"

enum {
	TRACEFS_MAGIC = 0x74726163
};

static const char write_alias[] = "write";

/* A kernel function that writes to files. */
struct writer {
	const struct event *event;
	const struct field *magic;	  /* of the file system */
	const struct field *text, *count; /* NULL if it has no single buffer */
};

struct marker_text {
	struct arena *arena;
	struct writer writers[2];
	size_t writer_count;
	bool is_recorded; /* the file gets the text, even if the query does not read it */
};

static const struct probe_column *argument(const struct probe *probe, const char *name)
{
	LIST_EACH(column, probe->columns)
		if (!strcmp((*column)->name, name))
			return *column;
	return NULL;
}

static bool add_writer(struct marker_text *reading, struct catalog *catalog, const char *function,
		       bool has_text)
{
	static const char *const way_to_magic[] = { "f_inode", "i_sb", "s_magic" };
	const struct probe_request request = { .class = EVENT_KPROBE, .functions = function };
	struct diag *ignored = NEW(reading->arena, struct diag);
	const struct probe *probe = catalog_find_probe(catalog, &request, ignored);
	const struct probe_column *magic = probe ? argument(probe, "file") : NULL, *text;
	struct writer writer;

	for (size_t i = 0; magic && i < ARRAY_SIZE(way_to_magic); i++)
		magic = catalog_probe_step(
			catalog, magic,
			&(struct probe_step){ STEP_MEMBER, .member = way_to_magic[i] }, ignored);
	if (!magic)
		return false;
	writer = (struct writer){ .event = probe->event, .magic = magic->parts[0] };
	if (has_text) {
		text = catalog_probe_text(catalog, argument(probe, "arg2"), true, ignored);
		if (!text)
			return false;
		writer.text = text->parts[0];
		writer.count = argument(probe, "arg3")->parts[0];
	}
	reading->writers[reading->writer_count++] = writer;
	return true;
}

static const struct expr *scanned(struct arena *arena, struct node *scan, const struct field *field,
				  enum type type)
{
	LIST_PUSH(arena, scan->scan.columns, (struct scan_column){ .field = field, .type = type });
	return expr_column(arena, scan->width++, type);
}

static const struct expr *task_of(struct arena *arena, struct node *scan)
{
	return scanned(arena, scan, event_field(scan->scan.event, "common_pid"), TYPE_SIGNED);
}

/* Both kinds of rows are the marker's `width` columns, and then these. */
enum {
	AT_TASK,
	AT_IS_MARKER,
	AT_WRITTEN,
	AT_PREVIOUS
};

static struct node *writes(struct arena *arena, const struct writer *writer,
			   const struct node *markers)
{
	const struct expr *null = expr_constant(arena, VALUE_NULL), *text = null;
	struct node *scan = NEW(arena, struct node);
	struct exprs row = { 0 }, terms = { 0 };

	*scan = (struct node){ .kind = NODE_SCAN,
			       .span = markers->span,
			       .scan = { .event = writer->event, .alias = write_alias } };
	while (row.count < markers->width)
		LIST_PUSH(arena, row, null);
	LIST_PUSH(arena, row, task_of(arena, scan));
	LIST_PUSH(arena, row, expr_constant(arena, value_integer(TYPE_SIGNED, 0)));
	if (writer->text) {
		text = scanned(arena, scan, writer->text, TYPE_TEXT);
		text = expr_new(arena, OP_MARKER_TEXT, TYPE_TEXT, text,
				scanned(arena, scan, writer->count, TYPE_UNSIGNED));
	}
	LIST_PUSH(arena, row, text);
	LIST_PUSH(arena, terms,
		  expr_new(arena, OP_EQUAL, TYPE_SIGNED,
			   scanned(arena, scan, writer->magic, TYPE_UNSIGNED),
			   expr_constant(arena, value_integer(TYPE_SIGNED, TRACEFS_MAGIC))));
	return node_projected(arena, node_filtered(arena, scan, terms), row);
}

static bool is_text(const struct scan_column *column)
{
	return column->reading == READ_FIELD && column->type == TYPE_TEXT;
}

static struct node *markers_without_text(struct arena *arena, const struct node *markers)
{
	const struct expr *null = expr_constant(arena, VALUE_NULL);
	struct node *scan = tree_copy(arena, markers);
	struct exprs row = { 0 };

	/* The text's column keeps its place, as a task's columns refer to others by theirs. */
	LIST_EACH(column, scan->scan.columns) {
		const struct expr *value =
			is_text(column) ? null : expr_column(arena, row.count, column->type);

		if (is_text(column))
			*column =
				(struct scan_column){ .reading = READ_CPU, .type = TYPE_UNSIGNED };
		LIST_PUSH(arena, row, value);
	}
	LIST_PUSH(arena, row, task_of(arena, scan));
	LIST_PUSH(arena, row, expr_constant(arena, value_integer(TYPE_SIGNED, 1)));
	LIST_PUSH(arena, row, null);
	return node_projected(arena, scan, row);
}

static struct node *markers_with_text(const struct marker_text *reading, const struct node *markers)
{
	struct arena *arena = reading->arena;
	struct node *lag = NEW(arena, struct node), *rows = NULL;
	struct exprs row = { 0 }, terms = { 0 };
	size_t width = markers->width;
	const struct expr *is_marker = expr_column(arena, width + AT_IS_MARKER, TYPE_SIGNED);
	const struct expr *text =
		expr_new(arena, OP_MARKER_FOUND, TYPE_TEXT,
			 expr_column(arena, width + AT_PREVIOUS, TYPE_TEXT), is_marker);

	for (size_t i = 0; i < reading->writer_count; i++)
		rows = node_union(arena, rows, writes(arena, &reading->writers[i], markers));
	*lag = (struct node){ .kind = NODE_LAG,
			      .input =
				      node_union(arena, rows, markers_without_text(arena, markers)),
			      .width = width + AT_PREVIOUS + 1,
			      .span = markers->span,
			      .lag.value = expr_column(arena, width + AT_WRITTEN, TYPE_TEXT) };
	LIST_PUSH(arena, lag->lag.partition, expr_column(arena, width + AT_TASK, TYPE_SIGNED));
	LIST_EACH(column, markers->scan.columns)
		LIST_PUSH(arena, row,
			  is_text(column) ? text : expr_column(arena, row.count, column->type));
	LIST_PUSH(arena, terms, is_marker);
	return node_projected(arena, node_filtered(arena, lag, terms), row);
}

/* A task's columns are filled as the marker is read, when it has no text yet. */
static bool takes_text(const struct marker_text *reading, const struct node *markers)
{
	bool *names_task = NEW_ARRAY(reading->arena, bool, markers->width + 1);

	LIST_EACH(column, markers->scan.columns)
		if (column->task)
			expr_mark_columns(column->task, names_task);
	for (size_t i = 0; i < markers->width; i++)
		if (is_text(&markers->scan.columns.items[i]))
			return !names_task[i];
	return reading->is_recorded;
}

static void substitute(const struct marker_text *reading, struct node *node)
{
	struct node *inputs[3];

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		substitute(reading, inputs[i - 1]);
	if (node->kind != NODE_SCAN || node->scan.event->class != EVENT_MARKER)
		return;
	if (takes_text(reading, node))
		*node = *markers_with_text(reading, node);
}

static bool has_markers(struct node *node)
{
	struct node *inputs[3];

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		if (has_markers(inputs[i - 1]))
			return true;
	return node->kind == NODE_SCAN && node->scan.event->class == EVENT_MARKER;
}

void markers_read_text(struct arena *arena, struct catalog *catalog, struct node *root)
{
	struct marker_text reading = { .arena = arena, .is_recorded = catalog->answers };

	if (!(reading.is_recorded ? has_markers(root) : markers_need_text(arena, root)) ||
	    !add_writer(&reading, catalog, "vfs_write", true))
		return;
	/* Else the marker of a writev() could take the text of an earlier write() to tracefs. */
	(void)add_writer(&reading, catalog, "vfs_writev", false);
	substitute(&reading, root);
}

bool scan_reads_marker_writes(const struct scan *scan)
{
	return scan->alias == write_alias;
}

/* The row is the task, then any text and its size, and last the file system. */
bool marker_write_text(const struct value *row, size_t width, struct value *text)
{
	if (row[width - 1].bits != TRACEFS_MAGIC)
		return false;
	*text = width > 2 && row[1].type == TYPE_TEXT ? marker_in_write(row[1].text, row[2].bits)
						      : VALUE_NULL;
	return true;
}
