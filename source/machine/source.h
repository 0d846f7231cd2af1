/* source/machine/source.h - catalogs that fill themselves on demand. */
#ifndef SOURCE_MACHINE_SOURCE_H
#define SOURCE_MACHINE_SOURCE_H

#include "catalog/catalog.h"

/* Where tracefs is mounted, or NULL with what is missing and what to do. Never mounts it. */
const char *source_find_tracefs(struct diag *diag);

/* `directory` is this machine's tracefs. Reads only what is asked for. */
struct catalog *source_open_live(const char *directory, struct diag *diag);

/* `directory` is a saved schema, or a plain copy of some machine's tracefs. */
struct catalog *source_open_schema(const char *directory, struct diag *diag);

/* This machine without its tracefs: it has names for addresses, and must not be asked for events.
 */
struct catalog *source_open_bare(struct diag *diag);

/* For a catalog of any of the three above. */
void source_close(struct catalog *catalog);
bool source_save_schema(struct catalog *live, const char *directory, struct diag *diag);

/*
 * Reads the format anew and by its exact name, for an event that a run has just defined. What only
 * the print format tells may be missing, unless find_event has given that event before.
 */
const struct event *source_read_event(struct catalog *live, const char *system, const char *name,
				      struct diag *diag);

/* Adds a struct format_text for each event that has been read, but for those of histql's own. */
void source_list_formats(struct catalog *live, struct buffer *out);

#endif
