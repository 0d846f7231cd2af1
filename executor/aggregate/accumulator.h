/* executor/aggregate/accumulator.h - what each aggregate function keeps for a group, and makes of
 * it. */
#ifndef EXECUTOR_AGGREGATE_ACCUMULATOR_H
#define EXECUTOR_AGGREGATE_ACCUMULATOR_H

#include "executor/aggregate/buckets.h"
#include "executor/aggregate/moments.h"
#include "executor/formula.h"

/* One aggregate of one group. A zeroed one has seen nothing. */
struct accumulator {
	uint64_t count;
	union {
		struct {
			uint64_t bits;	/* a sum, minimum or maximum of integers */
			uint64_t upper; /* a mean's sum has 128 bits, so that it never wraps */
		};
		struct aggregate_state state;
		struct kept_row best; /* of the best row so far: `value`, `by` and `time` */
		struct bucket_counts *counts;
		struct moments *moments;
		struct buffer *list; /* on the heap */
	};
};

/* One aggregate, for all groups. */
struct exec_aggregate {
	enum accumulation method; /* the function's, or the one that it names for `type` */
	enum type type;		  /* of the values that it takes */
	uint64_t flip; /* XORed into a value, makes any minimum or maximum an unsigned maximum */
	bool is_distinct;
	bool cuts_text;	      /* as a kernel table would */
	bool checks_overflow; /* of a sum, which else wraps */
	const struct aggregate *planned;
	const struct function *function;
	struct map seen;       /* for DISTINCT: an accumulator's address and a value */
	struct buffer scratch; /* holds the last result's buckets */
};

/* `times` rows with this value; for a sum or a mean, with this total. No value is NULL. */
struct sample {
	const struct value *value;
	const struct value *by; /* the value itself, unless the aggregate has a `by` */
	uint64_t times;
	uint64_t upper; /* bits 64 to 127 of a total, less the sign extension of `value` */
	uint64_t time;	/* breaks ties between kernel entries, which come in any order */
};

/* An aggregate, and the expressions that it takes from a row, each of which may be NULL. */
struct aggregate_call {
	struct exec_aggregate aggregate;
	struct formula *argument, *by, *filter;
};

/* `node` is the grouping or the window that it is part of. */
struct aggregate_call aggregate_call_new(struct context *context, const struct aggregate *planned,
					 const struct node *node);

/* Call it when the accumulators are released. */
void exec_aggregate_clear(struct exec_aggregate *aggregate);

bool accumulate_slowly(struct exec_aggregate *aggregate, struct accumulator *accumulator,
		       struct sample sample);

/* For a count, a sum, an extreme or buckets. False if there is no memory. */
static ALWAYS_INLINE bool accumulate_integer(const struct exec_aggregate *aggregate,
					     struct accumulator *accumulator, enum type type,
					     uint64_t bits, uint64_t times)
{
	if (aggregate->method == ACCUMULATE_COUNT) {
		/* The value does not matter. */
	} else if (aggregate->method == ACCUMULATE_SUM) {
		accumulator->bits += bits;
		accumulator->upper += (uint64_t)(accumulator->bits < bits) -
				      (type == TYPE_SIGNED ? bits >> 63 : 0);
	} else if (aggregate->method == ACCUMULATE_EXTREME) {
		if ((bits ^ aggregate->flip) > accumulator->bits)
			accumulator->bits = bits ^ aggregate->flip;
	} else if (!buckets_add(&accumulator->counts, aggregate->planned, type, bits, times)) {
		return false;
	}
	accumulator->count += times;
	return true;
}

/* False if there is no memory. It pays no heed to DISTINCT. */
static inline bool accumulate_all(struct exec_aggregate *aggregate, struct accumulator *accumulator,
				  struct sample sample)
{
	if (!accumulation_is_integral(aggregate->method))
		return accumulate_slowly(aggregate, accumulator, sample);
	if (aggregate->method == ACCUMULATE_SUM)
		accumulator->upper += sample.upper;
	return accumulate_integer(aggregate, accumulator, sample.value->type, sample.value->bits,
				  sample.times);
}

bool accumulate_once(struct exec_aggregate *aggregate, struct accumulator *accumulator,
		     struct sample sample);

static inline bool accumulate(struct exec_aggregate *aggregate, struct accumulator *accumulator,
			      struct sample sample)
{
	return aggregate->is_distinct ? accumulate_once(aggregate, accumulator, sample)
				      : accumulate_all(aggregate, accumulator, sample);
}

static ALWAYS_INLINE void aggregate_call_add(struct aggregate_call *call, struct accumulator *into,
					     const struct value *row, struct context *context)
{
	struct sample sample = { .times = 1 };

	if (!formula_holds(call->filter, row))
		return;
	if (!call->argument) {
		into->count++;
		return;
	}
	sample.value = formula_value(call->argument, row);
	sample.by = sample.value;
	if (call->by) {
		sample.by = formula_value(call->by, row);
		/* It may tie with an entry of a kernel table. */
		sample.time = context->time;
	}
	if (sample.value->type != TYPE_NULL && sample.by->type != TYPE_NULL &&
	    !accumulate(&call->aggregate, into, sample))
		context_no_memory(context);
}

/* For a count, a sum, an extreme or buckets. False if there is no memory. */
bool accumulator_absorb(const struct exec_aggregate *aggregate, struct accumulator *into,
			const struct accumulator *from);

/* `result` is valid until this aggregate's next result or sample. False fails `context`. */
bool accumulator_result(struct exec_aggregate *aggregate, const struct accumulator *accumulator,
			struct value *result, struct context *context);
void accumulator_release(const struct exec_aggregate *aggregate, struct accumulator *accumulator);

#endif
