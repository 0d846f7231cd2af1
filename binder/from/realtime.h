/* binder/from/realtime.h - timerlat(), the callers of irqs_off and preempt_off, and stack_used. */
#ifndef BINDER_FROM_REALTIME_H
#define BINDER_FROM_REALTIME_H

#include "binder/binder.h"

struct relation *bind_timerlat(struct binder *b, const struct syntax_table *node);

/* Makes addresses of the view's `caller` and `parent`, which the events hold as offsets. */
void relation_place_callers(struct binder *b, struct relation *table);

/* `scan` is of a kprobe or a kretprobe. */
void relation_add_stack_used(struct binder *b, struct relation *table, struct bound_node *scan);

#endif
