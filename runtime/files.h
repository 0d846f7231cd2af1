/* runtime/files.h - reads and writes open files, and takes their text apart. */
#ifndef RUNTIME_FILES_H
#define RUNTIME_FILES_H

#include "base/value.h"
#include "source/file.h"

/* Each returns 0 or an errno. */

/* Replaces the contents of `out` with what is left to read, and a NUL. */
int file_read_rest(int fd, struct buffer *out);
int file_write_all(int fd, const char *bytes, size_t length);

/* Closes `*fd` unless it is -1, and makes it so. */
void file_close(int *fd);

static inline struct text buffer_contents(struct buffer *buffer)
{
	return (struct text){ buffer_text(buffer), buffer->length };
}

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
