/* One query's part of the page: what was asked and when, what was lost, and the result. */
#include "output/html/charts.h"
#include "output/html/flame.h"
#include "output/html/markup.h"
#include "output/html/page.h"
#include "output/html/rows.h"
#include "output/human/readable.h"

struct section {
	struct rows rows;
	struct charts charts;
	struct heat heat;
	struct flame flame;
	struct buffer plan; /* the lines of EXPLAIN */
	struct buffer result;
	bool has_histograms, has_table;
};

static void html_begin(struct output *output)
{
	struct section *section = output_allocate(output, 1, sizeof(*section));

	if (!section)
		return;
	output->section = section;
	section->rows.tree = call_tree_of(output);
	section->flame.weight = flame_weight(output);
	LIST_EACH(column, output->columns) {
		section->has_histograms |= column->type == HISTQL_HISTOGRAM;
		section->has_table |= column->type != HISTQL_HISTOGRAM;
	}
}

static void html_row(struct output *output)
{
	struct section *section = output->section;

	if (output->flags & HISTQL_IS_EXPLAIN) {
		html_wrap(&section->plan, "", text_in(output, output->columns.items), "\n");
		return;
	}
	rows_add(&section->rows, output);
	if (section->has_histograms && has_intervals(output))
		heat_add_row(&section->heat, output);
	else if (section->has_histograms)
		charts_add_row(&section->charts, output);
	if (section->flame.weight)
		flame_add_row(&section->flame, output);
}

static void html_end(struct output *output)
{
	if (output->section->has_histograms && has_intervals(output))
		heat_end_interval(&output->section->heat, output);
}

static void put_result(struct output *output, struct buffer *out)
{
	struct section *section = output->section;
	bool has_picture = section->has_histograms;

	if (output->flags & HISTQL_IS_EXPLAIN) {
		buffer_puts(out, "<pre class=plan>");
		html_include(out, &section->plan);
		buffer_puts(out, "</pre>\n");
		return;
	}
	if (!section->rows.count) {
		buffer_puts(out, "<p class=empty>No rows.\n");
		return;
	}
	if (section->flame.weight)
		has_picture |= flame_write(&section->flame, output, out);
	if (section->has_histograms && has_intervals(output))
		charts_write_heat(&section->heat, output, out);
	else if (section->has_histograms)
		charts_write(&section->charts, output, out);
	/* A lone chart has shown all of its row. */
	if (!section->has_table || section->charts.count == 1)
		return;
	buffer_puts(out, has_picture ? "<details class=more><summary>Table</summary>\n" : "");
	rows_write(&section->rows, output, out);
	buffer_puts(out, has_picture ? "</details>\n" : "");
}

/* The first sentence of a comment, which `rest` then follows. */
static struct text first_sentence(const char *comment, struct text *rest)
{
	const char *stop = strstr(comment, ". ");
	struct text sentence = { comment, stop ? (size_t)(stop - comment) : strlen(comment) };

	*rest = text_of(stop ? stop + 2 : "");
	sentence.length -= !stop && sentence.length && comment[sentence.length - 1] == '.';
	return sentence;
}

/* A script's first comment is the page's title, and any other that of its query. */
static void put_heading(struct output *output, struct document *document, struct buffer *out)
{
	const char *comment = histql_statement_comment(output->statement);
	struct text title = { 0 }, rest = { 0 };

	if (comment)
		title = first_sentence(comment, &rest);
	if (document->results == 1 && document->comment.length) {
		struct text ignored,
			first = first_sentence(buffer_text(&document->comment), &ignored);

		buffer_add(&document->page->title, first.bytes, first.length);
	}
	if (document->results == 1)
		buffer_add(&document->page->first_title, title.bytes, title.length);
	if (title.length)
		html_wrap(out, "<h2>", title, "</h2>");
	else
		buffer_printf(out, "<h2 class=number>Query %zu</h2>", document->results);
	if (rest.length)
		html_wrap(out, "<p class=about>", rest, "</p>");
}

static void put_times(struct output *output, struct buffer *out)
{
	uint64_t start = histql_measure(output->statement, HISTQL_START);
	uint64_t date = histql_measure(output->statement, HISTQL_START_DATE);
	uint64_t elapsed = histql_measure(output->statement, HISTQL_ELAPSED);

	if (!start && !elapsed)
		return;
	buffer_puts(out, "<span>");
	readable_duration(out, (double)elapsed);
	if (date) {
		buffer_puts(out, " from ");
		html_date(out, date);
	}
	buffer_puts(out, "</span><span>ts ");
	readable_time(out, start);
	buffer_puts(out, " to ");
	readable_time(out, start + elapsed);
	buffer_puts(out, "</span>");
}

static void put_run(struct output *output, struct buffer *out)
{
	uint64_t rows = output->section->rows.count;

	buffer_puts(out, "<p class=run>");
	put_times(output, out);
	if (!(output->flags & HISTQL_IS_EXPLAIN)) {
		buffer_puts(out, "<span>");
		html_count(out, rows);
		buffer_puts(out, rows == 1 ? " row</span>" : " rows</span>");
	}
	buffer_puts(out, "</p>\n");
}

static void put_alerts(struct output *output, struct page *page, struct buffer *out)
{
	struct histql_loss loss;

	if (output->has_failed)
		buffer_puts(out, "<p class=\"alert bad\"><b>The query failed.</b> These are its "
				 "rows until then.\n");
	for (size_t i = 0; histql_loss(output->statement, i, &loss); i++) {
		output_describe_loss(fresh_scratch(output), &loss);
		html_wrap(out, "<p class=\"alert bad\"><b>Not exact: ",
			  buffer_contents(&output->scratch), ".</b> ");
		html_wrap(out, "", text_of(loss.remedy), "\n");
		page->has_losses = true;
	}
	if (output->omission.length)
		html_wrap(out, "<p class=alert><b>Not all is shown:</b> ",
			  buffer_contents(&output->omission), ".\n");
}

static void put_sql(struct output *output, struct document *document, struct buffer *out)
{
	struct text sql;

	sql.bytes = histql_statement_text(output->statement, &sql.length);
	if (!sql.length)
		return;
	html_wrap(out, "<pre class=sql>", buffer_contents(&document->statements), "");
	html_wrap(out, "", sql, "</pre>\n");
	out->failed |= document->statements.failed || document->comment.failed;
	document->statements.length = 0;
}

static void html_end_run(struct output *output)
{
	struct document *document = output->options.document;
	const char *machine = histql_statement_machine(output->statement);
	struct page *page = document->page ? document->page : calloc(1, sizeof(*page));
	struct buffer *result = &output->section->result;

	output->pending.failed |= !page;
	if (!page)
		return;
	document->page = page;
	document->results++;
	if (machine && !page->machine.length)
		buffer_puts(&page->machine, machine);
	/* It is made first, because what it leaves out is said above it. */
	put_result(output, result);
	buffer_puts(&page->sections, "<section>\n");
	put_heading(output, document, &page->sections);
	put_run(output, &page->sections);
	put_alerts(output, page, &page->sections);
	put_sql(output, document, &page->sections);
	html_include(&page->sections, result);
	buffer_puts(&page->sections, "</section>\n");
	output->pending.failed |= page->sections.failed;
}

static void html_release(struct output *output)
{
	struct section *section = output->section;

	if (!section)
		return;
	buffer_free(&section->rows.markup);
	buffer_free(&section->charts.markup);
	buffer_free(&section->plan);
	buffer_free(&section->result);
	heat_free(&section->heat);
	flame_free(&section->flame);
}

const struct writer html_writer = { .name = "html",
				    .begin = html_begin,
				    .row = html_row,
				    .end = html_end,
				    .end_run = html_end_run,
				    .release = html_release,
				    .end_document = page_write,
				    .release_document = page_release };
