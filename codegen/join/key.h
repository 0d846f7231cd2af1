/* codegen/join/key.h - a join's keys, so that equal bytes in the kernel mean equal values. */
#ifndef CODEGEN_JOIN_KEY_H
#define CODEGEN_JOIN_KEY_H

#include "codegen/join/join.h"

enum {
	SIDE_START,
	SIDE_END,
	SIDE_UNLESS,
	SIDES,
};

/* One equality of the join, on each side. */
struct join_key {
	const struct expr *exprs[SIDES];
	const struct kexpr *kexprs[SIDES];
	size_t sides;
	bool is_task;
};

struct join_keys {
	struct builder *builder;
	struct fallbacks *fallbacks;
	const struct link *link;
	size_t start_table; /* whose event completes a start */
	struct {
		const struct kpred *condition; /* the side's own, and what its keys add */
		struct kexprs kexprs;
	} sides[SIDES];
	bool are_private; /* no two CPUs end one key at the same time */
};

static inline bool kexpr_is_task(const struct kexpr *kexpr)
{
	return kexpr->leaf && kexpr->leaf->is_task;
}

void join_keys_lower(struct join_keys *keys);

/* Whether the values that `kexpr` takes in a run are likely to fit a table that never frees any. */
bool kexpr_is_bounded(const struct builder *builder, const struct kexpr *kexpr);

#endif
