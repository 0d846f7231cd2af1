#include "output/html/page.h"

#include <stdlib.h>
#include <time.h>

#include "output/html/markup.h"

/* The policy forbids every request, so the page is the same with no network. */
static const char head[] = "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
			   "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
			   "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
			   "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n";

static void put_fact(struct buffer *out, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	buffer_printf(out, "<div><dt>%s", name);
	html_wrap(out, "<dd>", text_of(value), "</div>\n");
}

static const char *verdict(const struct page *page, const struct circumstances *run)
{
	if (run->has_failed)
		return "<span class=\"verdict bad\">Failed</span>";
	if (page->has_losses)
		return "<span class=\"verdict bad\">Incomplete: events were lost</span>";
	return "<span class=\"verdict good\">No events lost</span>";
}

void page_write(struct document *document, const struct circumstances *run, struct buffer *out)
{
	struct page *page = document->page;
	bool is_lone = !page->title.length && document->results == 1;
	struct text title = buffer_contents(is_lone ? &page->first_title : &page->title);

	if (!title.length)
		title = text_of("Kernel trace report");
	buffer_puts(out, head);
	html_wrap(out, "<title>", title, "</title>\n");
	buffer_printf(out, "<style>\n%s</style>\n<body>\n<header>\n<div class=heading>", page_css);
	html_wrap(out, "<h1>", title, "</h1>");
	buffer_printf(out, "%s</div>\n<dl class=facts>\n", verdict(page, run));
	put_fact(out, "Machine", buffer_text(&page->machine));
	put_fact(out, "Recording", run->recording);
	put_fact(out, "Command", run->command);
	buffer_puts(out, "</dl>\n");
	if (run->messages && *run->messages)
		html_wrap(out,
			  run->has_failed ? "<pre class=\"messages bad\">" : "<pre class=messages>",
			  text_of(run->messages), "</pre>\n");
	buffer_puts(out, is_lone ? "</header>\n<main class=titled>\n" : "</header>\n<main>\n");
	html_include(out, &page->sections);
	buffer_printf(out, "</main>\n<footer>Made by histql %s on ", histql_version());
	html_date(out, (uint64_t)time(NULL) * 1000000000);
	buffer_printf(out, "</footer>\n<script>\n%s</script>\n</html>\n", page_js);
	out->failed |= page->title.failed || page->first_title.failed || page->machine.failed;
}

void page_release(struct document *document)
{
	struct page *page = document->page;

	if (!page)
		return;
	buffer_free(&page->sections);
	buffer_free(&page->machine);
	buffer_free(&page->title);
	buffer_free(&page->first_title);
	free(page);
}
