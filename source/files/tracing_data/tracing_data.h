/*
 * source/files/tracing_data/tracing_data.h - what a trace.dat or a perf.data says of its kernel:
 * the events' formats, symbols, constant strings and task names. It is such a recording's catalog.
 *
 * Opening only lists the formats. Each is parsed, and the symbols are read, when a query needs it.
 */
#ifndef SOURCE_FILES_TRACING_DATA_TRACING_DATA_H
#define SOURCE_FILES_TRACING_DATA_TRACING_DATA_H

#include "source/files/recording.h"
#include "source/files/tracing_data/text_table.h"
#include "source/files/tracing_data/walk.h"
#include "source/kallsyms.h"

#define TRACING_DATA_MAGIC "\027\010\104tracing"

/* In the order of a file of version 6. */
enum tracing_part {
	TRACING_PAGE_LAYOUT,
	TRACING_FTRACE_FORMATS,
	TRACING_EVENT_FORMATS,
	TRACING_SYMBOLS,
	TRACING_STRINGS,
	TRACING_TASK_NAMES,
	TRACING_PARTS,
};

struct described_event {
	struct event_name name;
	unsigned id;
	const char *format;
	uint64_t offset;	   /* of the format, for messages */
	const struct event *event; /* NULL until it is asked for */
	enum truth is_recorded;
};

/* The first member of a format's own structure. */
struct tracing_data {
	struct recording recording;
	struct walk_input input;
	unsigned long_size, page_size; /* the kernel's */

	jmp_buf exhausted; /* each entry point that uses the arena sets it */
	struct arena arena;
	struct buffer scratch, unpacked;
	LIST(struct described_event) events; /* sorted as `names` is */
	struct event_names names;
	struct text_table strings, task_names;

	struct walk symbols_part; /* zeroed once it has been read, or if there is none */
	bool symbols_are_compressed;
	struct kallsyms symbols;

	struct syscall_table no_syscalls;
	bool has_noted_calls; /* that they have no names */
	char idle_name[sizeof("swapper/4294967295")];
};

/* Every call that returns false or NULL has filled a `diag`: its own, or else that of init. */

/* For a zeroed one, which may be freed from then on. Gives a walk over the whole file. */
bool tracing_data_init(struct tracing_data *data, const struct recording_input *input,
		       struct walk *file, struct diag *diag);
void tracing_data_free(struct tracing_data *data);

/* From the magic to the page size. Sets the input's byte order. `version` is "6", or perf's "0.6".
 */
bool tracing_data_read_start(struct tracing_data *data, struct walk *walk,
			     char version[WALK_STRING_BYTES]);

/* Moves `walk` past the part, unless it is compressed. The symbols are read from there later. */
bool tracing_data_read_part(struct tracing_data *data, enum tracing_part part, struct walk *walk,
			    bool is_compressed);

/* After the last part. `architecture` is as `uname -m`, or "". */
bool tracing_data_finish(struct tracing_data *data, const char *architecture);

/* The catalog's, from init on. */
extern const struct catalog_ops tracing_data_ops;

/* The first with this system and name; NULL if there is none. */
struct described_event *tracing_data_find(const struct tracing_data *data, const char *system,
					  const char *name);
const struct event *tracing_data_event(struct tracing_data *data, struct described_event *described,
				       struct diag *diag);

/* As `comm` of a format. The file knows only each task's last name. */
struct value tracing_data_comm(struct recording *recording, const struct recorded_event *event,
			       int64_t pid);

/* printk.c: `pointed_text` of a format, whose open() then sets the catalog's `holds_kernel_text`.
 */
enum pointed_text tracing_data_pointed_text(struct recording *recording,
					    const struct recorded_event *event,
					    const struct field *field, bool from_user,
					    struct buffer *out, struct diag *diag);

/* The event itself; or for those of trace_printk(), a copy with the whole message as `text`. */
const struct event *printk_with_message(struct arena *arena, const struct event *event);

static inline struct tracing_data *tracing_data_of(struct recording *recording)
{
	return (struct tracing_data *)recording;
}

#endif
