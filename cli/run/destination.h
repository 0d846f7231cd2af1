/* cli/run/destination.h - where results go: standard output, a file, or a file replaced whole. */
#ifndef CLI_RUN_DESTINATION_H
#define CLI_RUN_DESTINATION_H

#include <stdio.h>

#include "cli/message.h"

/* Set `path` (NULL for standard output) and `replaces`, and zero the rest. */
struct destination {
	const char *path;
	bool replaces; /* readers of the file see one whole result or the next, and never a part */
	FILE *stream;
	char *final_path, *temporary_path; /* NULL unless the file is being replaced */
	char *pending;
	size_t pending_size;
	bool is_regular, is_open, has_failed;
};

/* Makes sure that it can be written. A file keeps its contents, in case the query cannot start. */
enum outcome destination_reserve(struct destination *destination);

/* Reserves it, and empties a file the first time. */
enum outcome destination_open(struct destination *destination);

/* Call after each whole result. */
enum outcome destination_publish(struct destination *destination);

/* Whether it is a pipe that nobody reads any more. */
bool destination_is_abandoned(const struct destination *destination);

/* Reports the first failed write. */
enum outcome destination_failed(struct destination *destination, int error);

enum outcome destination_close(struct destination *destination);

#endif
