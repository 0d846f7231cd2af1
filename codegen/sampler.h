/* codegen/sampler.h - what a program takes from perf_event_open(2): samples and user stacks. */
#ifndef CODEGEN_SAMPLER_H
#define CODEGEN_SAMPLER_H

#include "codegen/builder.h"

/* Whether the two scans read the same records. Each profile() is an event of its own. */
bool events_are_same(const struct event *a, const struct event *b);

/* Adds what `scan` needs to the sampler of its event, which starts as zeros. */
void sampler_note_scan(struct builder *builder, const struct scan *scan, struct sampler *sampler);

/*
 * Adds the sampler to the program if it has a use, and points `ring_scan` at it. `filter` is that
 * of the event's records, or NULL.
 */
void sampler_add(struct builder *builder, const struct event *event, struct sampler sampler,
		 const struct filter *filter, struct ring_scan *ring_scan);

#endif
