/* output/html/markup.h - text on a page. Whatever it holds, it never becomes markup. */
#ifndef OUTPUT_HTML_MARKUP_H
#define OUTPUT_HTML_MARKUP_H

#include "output/writer.h"

/* For an element or a quoted attribute. Lines and tabs stay; other controls are as on a terminal.
 */
void html_text(struct buffer *out, struct text text);

/* The same between two pieces of markup. */
void html_wrap(struct buffer *out, const char *before, struct text text, const char *after);

/* These use the scratch buffer. A value is readable, and is not a histogram. */
void html_value(struct output *output, const struct column *column, struct buffer *out);
void html_bucket(struct output *output, const struct column *column,
		 const struct histql_bucket *bucket, struct buffer *out);

/* The cells of a bucket's count, its share of `total`, and its bar. */
void html_bar(struct buffer *out, uint64_t count, uint64_t tallest, uint64_t total);

/* With commas between the thousands. */
void html_count(struct buffer *out, uint64_t count);

/* Nanoseconds since 1970, in UTC. */
void html_date(struct buffer *out, uint64_t date);

/* Adds markup that was made earlier, with its failure. */
void html_include(struct buffer *out, const struct buffer *part);

#endif
