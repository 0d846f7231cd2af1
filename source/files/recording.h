/*
 * source/files/recording.h - a file of events, in any format: a catalog, and records in time order.
 *
 * The format's catalog says where each field lies in a record. So a format that has no binary
 * records, such as text, lays out its own, and nothing above it needs to know.
 */
#ifndef SOURCE_FILES_RECORDING_H
#define SOURCE_FILES_RECORDING_H

#include <stdatomic.h>

#include "base/losses.h"
#include "base/scan.h"
#include "catalog/catalog.h"
#include "source/record.h"

/* The first member of each format's own structure. Its open() fills in the catalog and `fd`. */
struct recording {
	struct catalog catalog;
	const struct recording_format *format; /* recording_open() sets it */
	int fd;				       /* the input's, which recording_close() closes */
};

struct recording_request {
	const char *path;	 /* - is the standard input */
	const char *schema;	 /* a directory of event formats; or NULL */
	const atomic_bool *stop; /* once set, opening gives up; or NULL */
};

/* Only `fd` and `stop` outlive the call of open(). */
struct recording_input {
	const char *path; /* for messages only: `fd` may be a temporary copy */
	int fd;		  /* a regular file, unpacked, which may be read at any offset */
	uint64_t size;
	struct text head; /* its first bytes */
	const char *schema;
	const char *tracefs; /* the directory, if it is the file `trace` of this machine */
	const atomic_bool *stop;
};

/* An event that a query reads. */
struct subscription {
	const struct event *event; /* of the recording's catalog */
	bool wants_stack, wants_user_stack;
	bool wants_text; /* the field that is the rest of its record, which may take work to make */
	uint64_t unread_fields; /* a bit for each of its first 64 that a record may leave out */
};

struct recorded_event {
	size_t subscription; /* the first that names its event */
	struct record record;
	uint64_t time;
	unsigned cpu;
	bool has_bare_stack; /* as its format's `has_bare_stacks` */
	struct value stack; /* TYPE_STACK, a frame to a line; NULL if not wanted, or not recorded */
};

/* Valid until the next one is read. It may be empty, so that no call takes long. */
struct recorded_batch {
	const struct recorded_event *events;
	size_t count;
	/* These two are for an empty batch. */
	uint64_t time; /* of the latest record read, subscribed to or not */
	bool is_end;
};

enum pointed_text {
	POINTED_TEXT_FOUND,
	POINTED_TEXT_NULL, /* as it would be in a live run */
	POINTED_TEXT_MISSING,
};

/* Every call that returns false or NULL has filled `diag`. */
struct recording_format {
	bool has_bare_stacks; /* they start at the event, with no frames of tracing to leave out */
	bool (*matches)(struct text head);
	bool takes_schema;
	struct recording *(*open)(const struct recording_input *input, struct diag *diag);
	void (*close)(struct recording *recording);

	/*
	 * Goes to the first record, also after an earlier query, and gives its time, or 0 for none.
	 * Copies the subscriptions. What the file says is missing goes into `losses`, as
	 * LOSS_RECORDING, no sooner than with the batch that follows the gap.
	 */
	bool (*start)(struct recording *recording, const struct subscription *subscriptions,
		      size_t count, struct losses *losses, uint64_t *first_time, struct diag *diag);

	/*
	 * Merges all CPUs. At the end it notes each subscribed event that never came. It is not
	 * called after the end or a failure.
	 */
	bool (*next_batch)(struct recording *recording, struct recorded_batch *batch,
			   struct diag *diag);

	/* The name of the task `pid`, which made `event` of the current batch; or NULL. */
	struct value (*comm)(struct recording *recording, const struct recorded_event *event,
			     int64_t pid);

	/*
	 * Adds the text that `field` of `event` points to. It is asked only for what the catalog
	 * says that the file holds. Fills `diag` if the file cannot be read.
	 */
	enum pointed_text (*pointed_text)(struct recording *recording,
					  const struct recorded_event *event,
					  const struct field *field, bool from_user,
					  struct buffer *out, struct diag *diag);

	/* The user stack of `event` of the current batch, until the next call. May be NULL. */
	bool (*user_stack)(struct recording *recording, const struct recorded_event *event,
			   struct value *stack, struct diag *diag);

	/* How much has been read, from 0 to 1; 0 if that is not known. */
	double (*progress)(const struct recording *recording);

	/* Into how many parts its CPUs can be divided, for threads. These three may be NULL. */
	size_t (*count_parts)(const struct recording *recording);

	/*
	 * One of them, as a recording that close() frees; NULL without memory. It shares the
	 * whole's tables, so only its records and `comm` may be read.
	 */
	struct recording *(*open_part)(struct recording *whole, size_t index, size_t count);

	/*
	 * The part was read to its end, with the same events subscribed. The whole, which has given
	 * no batch, takes each part in turn, and then gives only their losses and notes.
	 */
	void (*take_part)(struct recording *whole, const struct recording *part);
};

extern const struct recording_format perf_data_format;
extern const struct recording_format trace_dat_format;
extern const struct recording_format text_format;

/* Tells the format from the content. */
struct recording *recording_open(const struct recording_request *request, struct diag *diag);
void recording_close(struct recording *recording);

/* For an open() that takes long. Fills `diag` if it should give up. */
bool recording_goes_on(const atomic_bool *stop, struct diag *diag);

/* Reads up to the first record of `event`. Unknown after a failure. */
enum truth recording_holds(struct recording *recording, const struct event *event,
			   struct diag *diag);

static inline struct recording *recording_of(struct catalog *catalog)
{
	return (struct recording *)catalog;
}

#endif
