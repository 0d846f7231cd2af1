/* source/files/unpack.h - makes a plain file, which can be read twice, of whatever -i names. */
#ifndef SOURCE_FILES_UNPACK_H
#define SOURCE_FILES_UNPACK_H

#include <limits.h>

#include "source/files/recording.h"

enum {
	HEAD_BYTES = 4096
};

/* An input on its way to a reader. */
struct unpacking {
	struct recording_input input; /* its `fd` is the caller's to close, unless it is -1 */
	bool is_stream;		      /* it has no size, and `head` has been taken from it */
	char head[HEAD_BYTES], directory[PATH_MAX];
};

/* Opens the file, takes off gzip, atrace's compression and UTF-16, and reads what is then its head.
 */
bool unpack_open(struct unpacking *file, const struct recording_request *request,
		 struct diag *diag);

/* Copies a stream to a temporary file, and sets the input's `size`. */
bool unpack_finish(struct unpacking *file, struct diag *diag);

#endif
