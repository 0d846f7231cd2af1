/* runtime/views/file.h - what the file of a materialized view holds, in each format. */
#ifndef RUNTIME_VIEWS_FILE_H
#define RUNTIME_VIEWS_FILE_H

#include "catalog/facts.h"
#include "readplan/read_plan.h"

#define STORE_DIRECTORY "/run/histql"

enum {
	VIEW_NAME_BYTES = 64,
	VIEW_FORMAT = 2,
};

struct view_definition {
	/* Letters, digits and underscores; case is ignored when it is looked up. */
	const char *name;
	struct text sql;    /* for SHOW VIEWS */
	const char *prefix; /* from run_new_prefix() */
	bool yields_rows;   /* it is the event synthetic/NAME, and has no result to read */
};

/* Every statement lists the views, so these are decoded only when they are needed. */
struct view_section {
	struct text json;
	uint64_t checksum; /* as the file states it */
};

struct stored_view {
	struct view_definition definition;
	struct view_section commands, plan; /* of format 1, empty until view_file_upgrade() */
	struct format_1 *format_1;	    /* NULL for a later format */
	struct stored_view *next;
	struct arena arena;
};

/* All that format 1 has in place of a read plan. */
struct format_1 {
	struct program commands;
	uint32_t table_size;
	bool is_being_migrated;
	bool misreads_address; /* its inet() is of where an address lies */
	bool assumes[FACTS];   /* the facts that its commands depend on, once it is migrated */
};

enum view_outcome {
	VIEW_OK,
	VIEW_BAD_FILE, /* this file is to blame, and others may be fine */
	VIEW_FAILED,   /* the process lacks memory or descriptors */
};

/* Every call that fails has filled `diag`. `file` is a name for messages. */

/* Fills a zeroed `view`. Either way, its arena is the caller's to free. */
enum view_outcome view_file_parse(struct text text, const char *file, struct stored_view *view,
				  struct diag *diag);

/* Refuses a plan that could not be read back. */
bool view_file_print(const struct view_definition *definition, const struct read_plan *plan,
		     struct buffer *out, struct diag *diag);

/* Gives a view of format 1 the sections that a later one would have. Its file stays as it is. */
bool view_file_upgrade(struct stored_view *view, const struct read_plan *plan, struct diag *diag);

/* The result lives in `arena` alone. */
bool view_file_plan(const struct stored_view *view, struct arena *arena, struct read_plan *plan,
		    struct diag *diag);

/* The result lives as long as `view`. */
enum decoding view_file_commands(struct stored_view *view, struct program *commands);

/* runtime/views/format_1.c: `text` is what follows the file's first line. */
enum decoding format_1_parse(struct text text, struct stored_view *view);

#endif
