/* executor/inlet.h - where rows enter the executor. Inlined: it runs for each event. */
#ifndef EXECUTOR_INLET_H
#define EXECUTOR_INLET_H

#include "executor/context.h"

struct inlet {
	struct exec_node *first;
	void (*const *push)(struct exec_node *self, const struct value *row); /* in `first` */
	struct context *context;
	const struct node *node;
};

void inlet_sweep(const struct inlet *inlet, uint64_t time);

/* Events come in time order. `row` has the leaf's columns, and is copied if it is needed later. */
static inline bool inlet_push(const struct inlet *inlet, uint64_t time, unsigned cpu,
			      const struct value *row)
{
	struct context *context = inlet->context;

	if (context->wants_sweep && time > context->time)
		inlet_sweep(inlet, time);
	context->time = time;
	context->cpu = cpu;
	(*inlet->push)(inlet->first, row);
	return !context->failed;
}

#endif
