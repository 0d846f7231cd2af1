/*
 * codegen/rules/shared_count.c - adds up count(*) from tables that part the rows among them.
 *
 * A percentile has a table for each range of values, and each row is a hit in just one. So a count
 * needs no table of its own. It applies if:
 *  (1) an aggregate counts all rows, in more than one part;
 *  (2) no other aggregate has a table for all rows, where the count would be free;
 *  (3) it is not for a script, whose tables a person reads.
 */
#include "codegen/rules/rules.h"

static bool is_plain_count(const struct partial_agg *part)
{
	return part->kind == PARTIAL_COUNT && !part->value && part->when->kind == KPRED_TRUE;
}

/* The parts of the first aggregate that meets (1). */
static struct partial_aggs find_partition(struct arena *arena, struct partial_aggs all)
{
	LIST_EACH(first, all) {
		struct partial_aggs parts = { 0 };
		bool counts_all = first->covers_all_rows;

		if (first > all.items && first[-1].aggregate == first->aggregate)
			continue;
		for (const struct partial_agg *part = first;
		     part < all.items + all.count && part->aggregate == first->aggregate; part++) {
			counts_all &= part->kind == PARTIAL_COUNT;
			LIST_PUSH(arena, parts, *part);
		}
		if (counts_all && parts.count > 1)
			return parts;
	}
	return (struct partial_aggs){ 0 };
}

struct partial_aggs rule_shared_count(struct builder *builder, struct partial_aggs all)
{
	struct partial_aggs partition, shared = { 0 };
	bool has_count = false;

	LIST_EACH(part, all) {
		if (part->when->kind == KPRED_TRUE && !is_plain_count(part))
			return all;
		has_count |= is_plain_count(part);
	}
	partition = find_partition(builder->arena, all);
	if (!has_count || !partition.count || builder->options->mode == MODE_SCRIPT ||
	    !rule_apply(&builder->rules, RULE_SHARED_COUNT))
		return all;
	LIST_EACH(part, all) {
		struct partial_agg piece = *part;

		if (!is_plain_count(part)) {
			LIST_PUSH(builder->arena, shared, piece);
			continue;
		}
		LIST_EACH(range, partition) {
			piece.when = range->when;
			LIST_PUSH(builder->arena, shared, piece);
		}
	}
	return shared;
}
