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

struct join_keys {
	struct builder *builder;
	struct detours *detours;
	const struct link *link;
	size_t start_table; /* whose event completes a start */
	struct {
		const struct kpred
			*kpreds; /* the side's conditions, to which the keys add theirs */
		struct kexprs kexprs;
	} sides[SIDES];
	bool are_private; /* no two CPUs end one key at the same time */
};

void join_keys_lower(struct join_keys *keys);

/* Whether the values that `term` takes in a run are likely to fit a table that never frees any. */
bool kexpr_is_bounded(const struct builder *builder, const struct kexpr *kexpr);

#endif
