/*
 * codegen/rules/packed_key.c - lays a join's two narrow keys side by side in one.
 *
 *     SELECT count(*) FROM syscalls
 *
 *     sys_enter  hist:keys=id*8388608+common_pid
 *
 * The kernel then copies no key, and hashes and compares half as much. It applies if:
 *  (1) the pipeline has one join, which is no ASOF JOIN, and that has two keys;
 *  (2) on every side the first is the event's task or CPU, and the second a number of 32 bits;
 *  (3) triggers read those whole;
 *  (4) it is not for a script, whose tables a person reads.
 */
#include "codegen/rules/rules.h"

static bool can_pack(struct kexprs keys)
{
	const struct leaf *second = keys.count == 2 ? keys.items[1]->leaf : NULL;

	if (!second || !keys.items[0]->leaf || !kexpr_is_number(keys.items[1]) ||
	    !kexpr_fits(keys.items[0], 0, (1 << PACKED_LOW_BITS) - 1))
		return false;
	/* A call's number is an int, which its events store as a long. */
	return kexpr_fits(keys.items[1], INT32_MIN, UINT32_MAX) ||
	       (second->field && second->field->kind == KIND_SYSCALL &&
		second->event->class == EVENT_SYSCALL);
}

bool rule_packed_key(const struct join_keys *keys)
{
	struct builder *builder = keys->builder;

	if (builder->lowering.pipeline->links.count != 1 || keys->link->is_asof ||
	    builder->options->mode == MODE_SCRIPT)
		return false;
	for (size_t side = 0; side < (keys->link->unless ? SIDES : SIDE_UNLESS); side++)
		if (!can_pack(keys->sides[side].kexprs))
			return false;
	return builder->rules.allowed[RULE_PACKED_KEY] &&
	       fact_holds(&builder->catalog->facts, FACT_WIDE_FIELDS) &&
	       rule_apply(&builder->rules, RULE_PACKED_KEY);
}
