#include "source/files/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

#include "base/descriptor.h"
#include "source/file.h"

enum {
	CHUNK_BYTES = 1 << 16,
	MOST_LAYERS = 4,
	PATIENCE_MS = 100,
	GZIP_OR_ZLIB = MAX_WBITS + 32,
};

/* One pass from the input to a temporary file. */
struct copy {
	struct unpacking *file;
	struct diag *diag;
	const char *directory;
	int out;
	uint64_t taken, room;
	char from[CHUNK_BYTES], to[CHUNK_BYTES];
	size_t length; /* of what waits in `from` */
	bool is_at_end;
};

/* Fills `bytes` unless the input ends. A pipe may be silent for ever, so it looks for a stop. */
static bool read_fully(const struct recording_input *input, char *bytes, size_t wanted, size_t *got,
		       struct diag *diag)
{
	for (*got = 0; *got < wanted;) {
		struct pollfd waiting = { .fd = input->fd, .events = POLLIN };
		ssize_t length;

		if (!recording_goes_on(input->stop, diag))
			return false;
		if (poll(&waiting, 1, PATIENCE_MS) <= 0)
			continue;
		length = read(input->fd, bytes + *got, wanted - *got);
		if (!length)
			break;
		if (length > 0)
			*got += (size_t)length;
		else if (errno != EINTR && errno != EAGAIN)
			return diag_system(diag, "cannot read %s: %s", input->path,
					   strerror(errno));
	}
	return true;
}

/* Keeps the last `kept` bytes of `from`, and reads on after them. */
static bool refill(struct copy *copy, size_t kept)
{
	size_t got;

	memmove(copy->from, copy->from + copy->length - kept, kept);
	if (!read_fully(&copy->file->input, copy->from + kept, CHUNK_BYTES - kept, &got,
			copy->diag))
		return false;
	copy->length = kept + got;
	copy->taken += got;
	copy->is_at_end = !got;
	return true;
}

static bool cannot_keep(const struct copy *copy, const char *reason)
{
	diag_system(copy->diag, "cannot keep a plain copy of %s in %s: %s", copy->file->input.path,
		    copy->directory, reason);
	return diag_hint(copy->diag, "Set TMPDIR to a directory with room for it.");
}

static bool put(struct copy *copy, const char *bytes, size_t length)
{
	int error;

	if (length > copy->room)
		return cannot_keep(copy, "it would take more than half of the free space");
	copy->room -= length;
	error = file_write_all(copy->out, bytes, length);
	return !error || cannot_keep(copy, strerror(error));
}

static bool copy_plain(struct copy *copy)
{
	while (!copy->is_at_end)
		if (!put(copy, copy->from, copy->length) || !refill(copy, 0))
			return false;
	return true;
}

static bool is_gzip(struct text head)
{
	return text_skip(&head, "\x1f\x8b");
}

/* Where the zlib stream of `atrace -z` begins, or 0. */
static size_t atrace_start(struct text head)
{
	struct text rest = head;

	if (!text_skip_past(&rest, "TRACE:") || head.length - rest.length > 256)
		return 0;
	while (text_skip(&rest, "\r"))
		;
	if (!text_skip(&rest, "\n") || rest.length < 2 || rest.bytes[0] != 0x78 ||
	    (0x7800 + (unsigned char)rest.bytes[1]) % 31)
		return 0;
	return head.length - rest.length;
}

/* The terminal of an old `adb shell` puts `returns` CRs before each LF, in binary data too. */
static size_t drop_returns(char *bytes, size_t length, size_t returns)
{
	size_t kept = 0, run = 0;

	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '\n' && run >= returns)
			kept -= returns;
		run = bytes[i] == '\r' ? run + 1 : 0;
		bytes[kept++] = bytes[i];
	}
	return kept;
}

static bool inflate_all(struct copy *copy, z_stream *stream)
{
	size_t start = is_gzip(copy->file->input.head) ? 0 : atrace_start(copy->file->input.head);
	size_t returns = 0, held = 0;
	bool is_whole = false;

	while (start && copy->from[start - 2 - returns] == '\r')
		returns++;
	for (size_t at = start;; at = 0) {
		/* Their LF may come with the next chunk. */
		for (held = 0; !copy->is_at_end && held < returns && at + held < copy->length &&
			       copy->from[copy->length - 1 - held] == '\r';)
			held++;
		stream->next_in = (Bytef *)copy->from + at;
		stream->avail_in =
			(uInt)drop_returns(copy->from + at, copy->length - held - at, returns);
		while (stream->avail_in || (!is_whole && !stream->avail_out)) {
			int status;

			/* A gzip file may have several members. Padding may follow any stream. */
			if (is_whole && (start || *stream->next_in != 0x1f))
				return true;
			if (is_whole)
				(void)inflateReset(stream);
			stream->next_out = (Bytef *)copy->to;
			stream->avail_out = CHUNK_BYTES;
			status = inflate(stream, Z_NO_FLUSH);
			is_whole = status == Z_STREAM_END;
			if (status == Z_MEM_ERROR)
				return diag_no_memory(copy->diag);
			if (status != Z_OK && status != Z_BUF_ERROR && !is_whole)
				return diag_system(copy->diag,
						   "the compressed file %s is damaged at byte "
						   "%" PRIu64 ": %s",
						   copy->file->input.path,
						   copy->taken - stream->avail_in,
						   stream->msg ? stream->msg : zError(status));
			if (!put(copy, copy->to, CHUNK_BYTES - stream->avail_out))
				return false;
		}
		if (copy->is_at_end)
			break;
		if (!refill(copy, held))
			return false;
	}
	if (is_whole)
		return true;
	diag_system(copy->diag, "the compressed file %s is cut short at byte %" PRIu64,
		    copy->file->input.path, copy->taken);
	return !start &&
	       diag_hint(copy->diag, "`zcat FILE | histql -i - SQL` reads what is there.");
}

static bool copy_inflated(struct copy *copy)
{
	z_stream stream = { 0 };
	bool ok;

	if (inflateInit2(&stream, GZIP_OR_ZLIB) != Z_OK)
		return diag_no_memory(copy->diag);
	ok = inflate_all(copy, &stream);
	(void)inflateEnd(&stream);
	return ok;
}

/* As PowerShell saves what `adb shell` prints. */
static bool is_utf16(struct text head)
{
	return text_skip(&head, "\xff\xfe") || text_skip(&head, "\xfe\xff");
}

static bool copy_decoded(struct copy *copy)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	const char *path = copy->file->input.path;
	bool ok = true;

	if ((intptr_t)converter == -1) {
		diag_system(copy->diag, "cannot convert %s from UTF-16: %s", path, strerror(errno));
		return diag_hint(copy->diag, "Save it as UTF-8.");
	}
	while (ok && !copy->is_at_end) {
		char *from = copy->from, *to = copy->to;
		size_t left = copy->length, room = CHUNK_BYTES;
		int error = iconv(converter, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;

		if (error == EILSEQ)
			ok = diag_system(copy->diag, "%s is not valid UTF-16 at byte %" PRIu64,
					 path, copy->taken - left);
		ok = ok && put(copy, copy->to, CHUNK_BYTES - room) && refill(copy, left);
		copy->is_at_end &= error != E2BIG;
	}
	(void)iconv_close(converter);
	return ok;
}

static bool create_temporary(struct copy *copy)
{
	const char *chosen = secure_getenv("TMPDIR");
	char path[PATH_MAX];
	struct statfs space;

	copy->directory = chosen && *chosen ? chosen : P_tmpdir;
	(void)snprintf(path, sizeof(path), "%s/histql-XXXXXX", copy->directory);
	copy->out = mkostemp(path, O_CLOEXEC);
	if (copy->out < 0 || unlink(path) || fstatfs(copy->out, &space))
		return cannot_keep(copy, strerror(errno));
	/* A ramfs has no size. */
	copy->room = space.f_blocks ? (uint64_t)space.f_bavail * space.f_bsize / 2 : UINT64_MAX;
	return true;
}

static bool read_head(struct unpacking *file, struct diag *diag)
{
	struct recording_input *input = &file->input;
	struct stat status;

	if (fstat(input->fd, &status))
		return diag_system(diag, "cannot read %s: %s", input->path, strerror(errno));
	if (S_ISDIR(status.st_mode)) {
		diag_system(diag, "cannot read %s: it is a directory", input->path);
		return diag_hint(diag, "Name the file in it that holds the trace.");
	}
	/* The kernel's own files claim to be empty. */
	file->is_stream =
		!S_ISREG(status.st_mode) || !status.st_size || lseek(input->fd, 0, SEEK_CUR) != 0;
	input->size = (uint64_t)status.st_size;
	input->head.bytes = file->head;
	return read_fully(input, file->head, HEAD_BYTES, &input->head.length, diag);
}

/* Puts what `convert` makes of the input in its place. */
static bool replace(struct unpacking *file, bool (*convert)(struct copy *), struct diag *diag)
{
	struct copy *copy = calloc(1, sizeof(*copy));
	bool ok;

	if (!copy)
		return diag_no_memory(diag);
	copy->file = file;
	copy->diag = diag;
	copy->taken = copy->length = file->input.head.length;
	memcpy(copy->from, file->head, copy->length);
	ok = create_temporary(copy) && convert(copy);
	file_close(&file->input.fd);
	file->input.fd = copy->out;
	free(copy);
	return ok && lseek(file->input.fd, 0, SEEK_SET) == 0 && read_head(file, diag);
}

static bool check_tracefs(struct unpacking *file, struct diag *diag)
{
	struct recording_input *input = &file->input;
	char *real = file->directory;
	struct statfs system;

	if (statfs(input->path, &system) || system.f_type != TRACEFS_MAGIC ||
	    !realpath(input->path, real))
		return true;
	/* These would take the events from whoever is tracing, and never end. */
	if (ends_with(real, "/trace_pipe") || ends_with(real, "_raw")) {
		diag_system(diag, "reading %s would consume its events", input->path);
		return diag_hint(diag, "Name the file `trace` beside it, or mean it: "
				       "`timeout 5 cat trace_pipe | histql -i - SQL`.");
	}
	*(strstr(real, "/per_cpu/") ?: strrchr(real, '/')) = '\0';
	input->tracefs = real;
	return true;
}

bool unpack_open(struct unpacking *file, const struct recording_request *request, struct diag *diag)
{
	bool is_standard = !strcmp(request->path, "-");
	struct recording_input *input = &file->input;

	*input = (struct recording_input){ .path = is_standard ? "<stdin>" : request->path,
					   .fd = -1,
					   .schema = request->schema,
					   .stop = request->stop };
	if (!is_standard && !check_tracefs(file, diag))
		return false;
	input->fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				: open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (input->fd < 0)
		return diag_system(diag, "cannot open %s: %s", input->path, strerror(errno));
	if (!read_head(file, diag))
		return false;
	for (unsigned layers = 0;; layers++) {
		bool is_deflated = is_gzip(input->head) || atrace_start(input->head);

		if (!is_deflated && !is_utf16(input->head))
			return true;
		if (layers == MOST_LAYERS)
			return diag_system(diag, "%s is packed more than %d times over",
					   input->path, MOST_LAYERS);
		if (!replace(file, is_deflated ? copy_inflated : copy_decoded, diag))
			return false;
	}
}

bool unpack_finish(struct unpacking *file, struct diag *diag)
{
	return !file->is_stream || replace(file, copy_plain, diag);
}
