/* source/file.h - whole files and directories, relative to an open directory. */
#ifndef SOURCE_FILE_H
#define SOURCE_FILE_H

#include <string.h>

#include "base/buffer.h"

/* Each returns 0 or an errno. `out` is a buffer on the heap. */

/* Replaces the contents of `out`, and puts a NUL after them. Refuses all but a regular file. */
int file_read(int directory, const char *path, struct buffer *out);

/* Creates the directories on the way too. */
int file_write(int directory, const char *path, const struct buffer *contents);

/* Replaces the contents of `out` with the names of the subdirectories or the files, as lines. */
int file_list(int directory, const char *path, bool subdirectories, struct buffer *out);

bool file_exists(int directory, const char *path);

/* Cuts the next line out of the text at `rest`, which may be NULL. NULL at the end. */
static inline char *next_line(char **rest)
{
	return *rest && **rest ? strsep(rest, "\n") : NULL;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && !strcmp(text + length - wanted, suffix);
}

#endif
