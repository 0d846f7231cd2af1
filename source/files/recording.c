#include "source/files/recording.h"

#include <unistd.h>

#include "base/descriptor.h"
#include "source/files/foreign.h"
#include "source/files/unpack.h"

/* The first that matches reads the file. */
static const struct recording_format *const formats[] = {
	&trace_dat_format, &perf_data_format, &text_format, /* takes any text */
};

static const struct recording_format *find_format(const struct recording_input *input,
						  struct diag *diag)
{
	if (foreign_by_magic(input, diag))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!formats[i]->matches(input->head))
			continue;
		if (!input->schema || formats[i]->takes_schema)
			return formats[i];
		diag_query(diag, NO_SPAN, "%s describes its own events, so it takes no schema",
			   input->path);
		return NULL;
	}
	foreign_refuse(input, diag);
	return NULL;
}

struct recording *recording_open(const struct recording_request *request, struct diag *diag)
{
	const struct recording_format *format;
	struct recording *recording = NULL;
	struct unpacking file;

	if (foreign_directory(request->path, diag))
		return NULL;
	format = unpack_open(&file, request, diag) ? find_format(&file.input, diag) : NULL;
	if (format && unpack_finish(&file, diag))
		recording = format->open(&file.input, diag);
	if (!recording) {
		file_close(&file.input.fd);
		return NULL;
	}
	recording->format = format;
	recording->catalog.is_recording = true;
	return recording;
}

bool recording_goes_on(const atomic_bool *stop, struct diag *diag)
{
	return !stop || !*stop || diag_system(diag, "stopped before the end of the recording");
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
