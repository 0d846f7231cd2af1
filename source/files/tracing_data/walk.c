#include "source/files/tracing_data/walk.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

void walk_input_free(struct walk_input *input)
{
	ZSTD_freeDCtx(input->zstd);
	buffer_free(&input->packed);
}

static uint64_t place(const struct walk *walk)
{
	return walk->memory ? walk->origin : walk->at;
}

bool walk_damaged(const struct walk_input *input, uint64_t offset, const char *damage)
{
	return diag_system(input->diag, "the recording %s is damaged at byte %" PRIu64 ": %s",
			   input->path, offset, damage);
}

bool walk_expect(const struct walk *walk, bool holds, const char *damage)
{
	return holds ? walking(walk) : walk_damaged(walk->input, place(walk), damage);
}

static bool has_room(const struct walk *walk, uint64_t size)
{
	if (walk->at <= walk->end && size <= walk->end - walk->at)
		return walking(walk);
	return diag_system(walk->input->diag,
			   "the recording %s is cut short, or damaged: what should be at byte "
			   "%" PRIu64 " runs past the end",
			   walk->input->path, place(walk));
}

struct walk walk_part(struct walk *walk, uint64_t size)
{
	struct walk part = *walk;

	if (has_room(walk, size))
		walk->at += size;
	part.end = walk->at;
	return part;
}

struct walk walk_from(const struct walk *walk, uint64_t offset)
{
	struct walk moved = *walk;

	moved.at = offset;
	return moved;
}

static bool take(struct walk *walk, void *bytes, size_t size)
{
	if (!has_room(walk, size))
		return false;
	errno = EIO;
	if (walk->memory)
		memcpy(bytes, walk->memory + walk->at, size);
	else if (pread(walk->input->fd, bytes, size, (off_t)walk->at) != (ssize_t)size)
		return diag_system(walk->input->diag, "cannot read %s at byte %" PRIu64 ": %s",
				   walk->input->path, walk->at, strerror(errno));
	walk->at += size;
	return true;
}

uint64_t walk_number(struct walk *walk, size_t size)
{
	bool big_endian = walk->input->swapped == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
	unsigned char bytes[sizeof(uint64_t)];
	uint64_t value = 0;

	if (!take(walk, bytes, size))
		return 0;
	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[big_endian ? i : size - 1 - i];
	return value;
}

char *walk_string(struct walk *walk, char out[WALK_STRING_BYTES])
{
	uint64_t start = walk->at, left = has_room(walk, 1) ? walk->end - start : 0;
	size_t size = left < WALK_STRING_BYTES ? (size_t)left : WALK_STRING_BYTES - 1;

	out[take(walk, out, size) ? size : 0] = '\0';
	if (strlen(out) < size)
		walk->at = start + strlen(out) + 1;
	return out;
}

static bool make_room(const struct walk *walk, uint64_t size, uint64_t most, struct buffer *out)
{
	out->length = 0;
	return walk_expect(walk, size <= most, "a part of it is impossibly large") &&
	       (buffer_reserve(out, (size_t)size) || diag_no_memory(walk->input->diag));
}

bool walk_bytes(struct walk *walk, uint64_t size, struct buffer *out)
{
	bool ok = has_room(walk, size) && make_room(walk, size, WALK_BLOCK_BYTES, out) &&
		  take(walk, out->bytes, (size_t)size);

	out->length = ok ? (size_t)size : 0;
	(void)buffer_text(out);
	return ok;
}

static bool unpacks_to(struct walk_input *input, char *out, size_t size)
{
	const struct buffer *packed = &input->packed;
	uLongf length = size;
	int status;

	switch (input->compression) {
	case COMPRESSION_ZLIB:
		status = uncompress((Bytef *)out, &length, (Bytef *)packed->bytes, packed->length);
		return status == Z_MEM_ERROR ? diag_no_memory(input->diag)
					     : status == Z_OK && length == size;
	case COMPRESSION_ZSTD:
		if (!input->zstd)
			input->zstd = ZSTD_createDCtx();
		return input->zstd ? ZSTD_decompressDCtx(input->zstd, out, size, packed->bytes,
							 packed->length) == size
				   : diag_no_memory(input->diag);
	case COMPRESSION_NONE:
		break;
	}
	return false;
}

bool walk_unpack(struct walk *walk, uint64_t most, struct buffer *out)
{
	const struct walk start = *walk;
	uint64_t stored = walk_number(walk, 4), size = walk_number(walk, 4);
	bool ok = make_room(&start, size, most, out) &&
		  walk_bytes(walk, stored, &walk->input->packed) &&
		  walk_expect(&start, unpacks_to(walk->input, out->bytes, (size_t)size),
			      "a compressed block cannot be unpacked");

	out->length = ok ? (size_t)size : 0;
	(void)buffer_text(out);
	return ok;
}

struct walk walk_unpacked(struct walk walk, struct buffer *out)
{
	uint64_t origin = place(&walk);

	(void)walk_unpack(&walk, WALK_BLOCK_BYTES, out);
	return (struct walk){ walk.input, 0, out->length, buffer_text(out), origin };
}
