/* base/scan.h - takes text apart from its front. */
#ifndef BASE_SCAN_H
#define BASE_SCAN_H

#include "base/value.h"

/* Takes the next line, without its newline, off the front of `rest`. */
bool text_next_line(struct text *rest, struct text *line);

/* Takes `literal` off the front of `rest`, if it is there. */
bool text_skip(struct text *rest, const char *literal);

/* Takes spaces and then a decimal number off the front of `rest`. */
bool text_take_number(struct text *rest, uint64_t *number);

/* Takes everything up to and including the first `literal` off the front of `rest`. */
bool text_skip_past(struct text *rest, const char *literal);
bool text_contains(struct text text, const char *literal);

/* The number after the first `label`. */
bool text_number_after(struct text text, const char *label, uint64_t *number);

#endif
