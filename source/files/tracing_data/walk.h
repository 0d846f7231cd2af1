/*
 * source/files/tracing_data/walk.h - reads numbers and text out of a file that may be damaged.
 *
 * The first fault goes into the input's `diag`, with its place. From then on every read gives
 * zeros, so a caller needs to check only in its loops and at its end.
 */
#ifndef SOURCE_FILES_TRACING_DATA_WALK_H
#define SOURCE_FILES_TRACING_DATA_WALK_H

#include "base/diag.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZLIB,
	COMPRESSION_ZSTD,
};

enum {
	WALK_STRING_BYTES = 1024,
	WALK_BLOCK_BYTES = 64 << 20, /* the most that is read or unpacked at once */
};

/* What all the walks over one file share. Set the first three, and zero the rest. */
struct walk_input {
	const char *path;
	int fd;
	struct diag *diag; /* each entry point sets it anew; it must hold no error then */
	bool swapped;	   /* the file's byte order is not this machine's */
	enum compression compression;
	struct ZSTD_DCtx_s *zstd;
	struct buffer packed;
};

/* May be copied. */
struct walk {
	struct walk_input *input;
	uint64_t at, end;
	const char *memory; /* if set, `at` and `end` count in this, and not in the file */
	uint64_t origin;    /* and this is where in the file it came from */
};

void walk_input_free(struct walk_input *input);

static inline bool walking(const struct walk *walk)
{
	return !walk->input->diag->failure;
}

/* Reports `damage` at the walk's place, unless `holds`. Returns whether all is well. */
bool walk_expect(const struct walk *walk, bool holds, const char *damage);

/* The same for the byte at `offset` of the file. Returns false. */
bool walk_damaged(const struct walk_input *input, uint64_t offset, const char *damage);

/* A walk over the next `size` bytes, which this one skips. */
struct walk walk_part(struct walk *walk, uint64_t size);

/* The same walk, from `offset` on. */
struct walk walk_from(const struct walk *walk, uint64_t offset);

uint64_t walk_number(struct walk *walk, size_t size);

/* Up to a NUL or the walk's end. What does not fit is cut off. */
char *walk_string(struct walk *walk, char out[WALK_STRING_BYTES]);

/* Both replace the contents of `out`, and put a NUL after them. */
bool walk_bytes(struct walk *walk, uint64_t size, struct buffer *out);

/* A compressed block: its two sizes, and its bytes. It may hold at most `most`. */
bool walk_unpack(struct walk *walk, uint64_t most, struct buffer *out);

/* A walk over all that the compressed block at `walk` holds, which is put into `out`. */
struct walk walk_unpacked(struct walk walk, struct buffer *out);

#endif
