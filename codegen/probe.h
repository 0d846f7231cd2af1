/* codegen/probe.h - the kprobes, uprobes and event probes that a program defines. */
#ifndef CODEGEN_PROBE_H
#define CODEGEN_PROBE_H

#include "codegen/builder.h"

/* A probe's definition, with only the fields that are asked for. */
struct probe_use {
	const struct event *source; /* the catalog's probe, or the event of an event probe */
	struct event event;
	LIST(struct leaf) origins;   /* of each field */
	const struct filter *filter; /* an event probe's */
};

/* The one definition of `event` if that is a probe, or else a new event probe on it. */
struct probe_use *builder_probe(struct builder *builder, const struct event *event);

/* The field of `probe` that fetches `leaf`. */
const struct field *probe_field(struct builder *builder, struct probe_use *probe,
				const struct leaf *leaf);

/* How many strings of any length it fetches. */
size_t probe_long_strings(const struct probe_use *probe);

/* Nothing attaches to somebody else's kprobe or uprobe. */
bool event_takes_probe(const struct event *event);

/* The kernel calls the task's name comm and COMM, but a field of `event` wins. Gives a free one. */
const char *task_name_on(struct builder *builder, const struct event *event, const char *usual);

/* Whether an event probe would get `field`, which may be NULL, by way of a `char *` of `event`. */
bool fetch_reads_char_pointer(const struct event *event, const struct field *field);

/* Whether only a probe can fetch `leaf`. */
bool leaf_needs_probe(const struct leaf *leaf);

#endif
