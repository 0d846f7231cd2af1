/*
 * A sample is the row of profile(), and of a probe whose user stack is read. A tracepoint is
 * recorded as ever, and sampled as well: its event probe has no samples, and another tool's BPF
 * program can keep it from perf.
 */
#include "codegen/sampler.h"

#include <string.h>

#include "codegen/probe.h"

bool events_are_same(const struct event *a, const struct event *b)
{
	return a == b || (a->class == EVENT_SAMPLE && b->class == EVENT_SAMPLE && a->hz == b->hz);
}

void sampler_note_scan(struct builder *builder, const struct scan *scan, struct sampler *sampler)
{
	bool is_profile = scan->event->class == EVENT_SAMPLE;

	LIST_EACH(column, scan->columns) {
		sampler->wants_stack |= column->reading == READ_STACK;
		sampler->wants_user_stack |= column->reading == READ_USER_STACK;
		sampler->keeps_latest |= column->reading == READ_USER_STACK && column->field;
		sampler->names_function |=
			is_profile && column->field && !strcmp(column->field->name, "func");
		builder->program.names_user_code |= column->reading == READ_USER_SYMBOL;
	}
	builder->program.names_user_code |= sampler->wants_user_stack || sampler->names_function;
}

void sampler_add(struct builder *builder, const struct event *event, struct sampler sampler,
		 const struct filter *filter, struct ring_scan *ring_scan)
{
	struct buffer text = { .arena = builder->arena };

	if (event->class != EVENT_SAMPLE && !sampler.wants_user_stack)
		return;
	/* The kernel's perf has no code for these, and warns if it is asked. */
	if (!strcmp(ring_scan->system, "synthetic") || !strcmp(ring_scan->system, "ftrace"))
		refuse(&builder->lowering, NO_SPAN,
		       "the kernel takes no user stack at a marker or a synthetic event");
	sampler.system = ring_scan->system;
	sampler.event = ring_scan->event;
	sampler.hz = event->hz;
	sampler.gives_rows = event->hz || event_is_probe(event) || !event_takes_probe(event);
	sampler.wants_stack &= sampler.gives_rows;
	if (filter && !event->hz && !sampler.keeps_latest) {
		filter_write(filter, &text);
		sampler.filter = buffer_text(&text);
	}
	LIST_PUSH(builder->arena, builder->program.samplers, sampler);
	ring_scan->sampler = builder->program.samplers.count;
	ring_scan->reads_samples = sampler.gives_rows;
	ring_scan->wants_stack &= !sampler.gives_rows;
}
