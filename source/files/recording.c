#include "source/files/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	HEAD_BYTES = 4096
};

/* The first that matches reads the file. */
static const struct recording_format *const formats[] = {
	&trace_dat_format,
};

static const struct recording_format *find_format(const struct recording_input *input,
						  struct diag *diag)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (formats[i]->matches(input->head))
			return formats[i];
	diag_system(diag, "%s is not a trace-cmd recording", input->path);
	diag_hint(diag, "`trace-cmd record` makes one. Unpack a .gz or .xz first.");
	return NULL;
}

static bool read_head(struct recording_input *input, char head[HEAD_BYTES], struct diag *diag)
{
	struct stat status;
	ssize_t length;

	/* None of the formats can be read from a pipe. */
	if (fstat(input->fd, &status) || !S_ISREG(status.st_mode))
		return diag_system(diag, "cannot read %s: a recording must be a regular file",
				   input->path);
	length = read(input->fd, head, HEAD_BYTES);
	if (length < 0)
		return diag_system(diag, "cannot read %s: %s", input->path, strerror(errno));
	input->head = (struct text){ head, (size_t)length };
	return true;
}

struct recording *recording_open(const char *path, struct diag *diag)
{
	struct recording_input input = { .path = path,
					 .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) };
	const struct recording_format *format;
	struct recording *recording;
	char head[HEAD_BYTES];

	if (input.fd < 0) {
		diag_system(diag, "cannot open %s: %s", path, strerror(errno));
		return NULL;
	}
	format = read_head(&input, head, diag) ? find_format(&input, diag) : NULL;
	recording = format ? format->open(&input, diag) : NULL;
	if (!recording) {
		close(input.fd);
		return NULL;
	}
	recording->format = format;
	recording->catalog.is_recording = true;
	return recording;
}

void recording_close(struct recording *recording)
{
	int fd = recording->fd;

	recording->format->close(recording);
	close(fd);
}

enum truth recording_holds(struct recording *recording, const struct event *event,
			   struct diag *diag)
{
	const struct subscription subscription = { .event = event };
	struct recorded_batch batch = { 0 };
	struct notes *notes = diag->notes;
	struct losses losses = { 0 };
	uint64_t first_time;
	bool ok;

	/* The query will meet the same notes and losses. */
	diag->notes = NULL;
	ok = recording->format->start(recording, &subscription, 1, &losses, &first_time, diag);
	while (ok && !batch.count && !batch.is_end)
		ok = recording->format->next_batch(recording, &batch, diag);
	diag->notes = notes;
	return ok ? truth_of(batch.count) : TRUTH_UNKNOWN;
}
