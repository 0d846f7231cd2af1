/* binder/from/call_frames.c - tells the calls of one function apart by their place on the stack. */
#include <string.h>

#include "binder/from/call_tables.h"

static const struct expr *frame_of(struct binder *b, struct node *scan, unsigned offset)
{
	size_t sites = scan->scan.event->sites.count;
	struct fetch *fetches = NEW_ARRAY(b->arena, struct fetch, sites);
	struct field *field = NEW(b->arena, struct field);
	unsigned size = b->catalog->facts.is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t);
	const struct bound_expr *frame;

	for (size_t site = 0; site < sites; site++)
		fetches[site].origin = FETCH_STACK_POINTER;
	*field = (struct field){ .name = "frame",
				 .declared = "unsigned long",
				 .size = size,
				 .value_size = size,
				 .fetches = fetches };
	frame = scan_field(b, bound_node_of(scan), field);
	if (offset)
		frame = bound_arithmetic(b, scan->span, OP_ADD, frame,
					 bound_integer(b, scan->span, offset));
	return &frame->expr;
}

/* A program whose arguments cannot be found has a convention of its own. */
static bool has_arguments(const struct probe *probe)
{
	LIST_EACH(column, probe->columns)
		if (!strcmp((*column)->name, "arg1"))
			return true;
	return false;
}

void let_calls_nest(struct binder *b, struct pair *pair, const struct probe *probe)
{
	bool in_program = probe->event->class == EVENT_UPROBE;
	unsigned popped;
	bool has_frames;

	/* The views of release 0.1.0 are bound as they were then. */
	if (b->options->builtins.count)
		return;
	has_frames = has_arguments(probe) &&
		     b->catalog->traceable_ops->find_return_step(b->catalog, in_program, &popped);
	pair->nests = has_frames || !in_program;
	pair->skips_deep_returns = in_program;
	if (!has_frames)
		return;
	pair->start.frame = frame_of(b, pair->start.input, popped);
	pair->end.frame = frame_of(b, pair->end.input, 0);
}
