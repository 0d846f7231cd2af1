/* output/html/page.h - the page: it waits in memory, as its head tells how all the queries went. */
#ifndef OUTPUT_HTML_PAGE_H
#define OUTPUT_HTML_PAGE_H

#include "output/writer.h"

struct page {
	struct buffer sections; /* markup */
	struct buffer machine, title;
	struct buffer first_title; /* of a query, which is the page's too if that is all it has */
	bool has_losses;
};

/* page.css and page.js, which end with a NUL. */
extern const char page_css[], page_js[];

void page_write(struct document *document, const struct circumstances *run, struct buffer *out);
void page_release(struct document *document);

#endif
