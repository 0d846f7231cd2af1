/* source/format.h - turns an event format that libtraceevent has parsed into a catalog's event. */
#ifndef SOURCE_FORMAT_H
#define SOURCE_FORMAT_H

#include <event-parse.h>

#include "catalog/event.h"

/* `arena` jumps when it is exhausted. NULL if the format lacks what every event has. */
const struct event *format_convert(struct arena *arena, const struct tep_event *format,
				   unsigned long_size);

/* What libtraceevent would make of `text`, less the print format. It lies in `arena`. */
struct tep_event *plain_format_parse(struct arena *arena, const char *system, const char *text);

/* The same with the print format, from text that may be anything. NULL if it is far too long. */
struct tep_event *foreign_format_parse(struct arena *arena, const char *system, const char *text);

/* Gives `field` the kind, the pointee and the symbols that the print format shows it to have. */
void print_format_apply(struct arena *arena, const struct tep_event *format, struct field *field);

/* The size of one of C's or the kernel's common integer types, or 0. */
unsigned integer_type_size(const char *name, unsigned long_size, bool *is_signed);

/* Whether a `char *` argument of this name is a string, and not a buffer. */
bool argument_names_text(const char *name);

#endif
