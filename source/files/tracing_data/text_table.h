/* source/files/tracing_data/text_table.h - texts by number: tasks' names, and constant strings. */
#ifndef SOURCE_FILES_TRACING_DATA_TEXT_TABLE_H
#define SOURCE_FILES_TRACING_DATA_TEXT_TABLE_H

#include "base/buffer.h"

struct numbered_text {
	uint64_t number;
	const char *text;
};

/* A zeroed one is empty. */
struct text_table {
	struct buffer text; /* the items point into it */
	struct numbered_text *items;
	size_t count;
};

/* Each parses `text`, which the caller has filled, and is false if memory runs out. */
bool text_table_parse_tasks(struct text_table *table);	 /* as tracefs's saved_cmdlines */
bool text_table_parse_strings(struct text_table *table); /* as its printk_formats */

/* The last that is listed for `number`, or NULL. */
const char *text_table_find(const struct text_table *table, uint64_t number);
void text_table_free(struct text_table *table);

#endif
