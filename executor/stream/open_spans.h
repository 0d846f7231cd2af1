/*
 * executor/stream/open_spans.h - what is known of the rows that one side of a span join has yet to
 * get.
 *
 * Such a row's `from` is the time of an event. Either that event is still to come, or a join
 * further down holds it, as a pairing holds a waiting start. So those joins' rows are all the spans
 * that are open, and each tells its time and perhaps some of its keys.
 */
#ifndef EXECUTOR_STREAM_OPEN_SPANS_H
#define EXECUTOR_STREAM_OPEN_SPANS_H

#include "executor/exec_node.h"

struct open_spans;

/* Of input number `input` of a span join. Left rows that wait in an ASOF JOIN count too. */
struct open_spans *open_spans_new(struct context *context, const struct node *join, size_t input);

/* Looks at the joins, which must be between two events. Returns how much work that was. */
size_t open_spans_gather(struct open_spans *spans);

/* For an operator's `list_held`. */
void held_input_add(struct held_input *holder, const struct value *row);

/* Whether one of those gathered may have this key, a `from` up to `high` and a `to` from `low`. */
bool open_spans_meet(const struct open_spans *spans, const struct value *key, int64_t low,
		     int64_t high);

void open_spans_clear(struct open_spans *spans);

/* Signed, so that a constant can be subtracted from any time. */
static inline int64_t span_time(uint64_t time)
{
	return time > INT64_MAX ? INT64_MAX : (int64_t)time;
}

#endif
