/*
 * codegen/rules/size_by_key.c - no table is larger than the number of values of its key.
 *
 * It applies if that at least halves the table.
 */
#include "codegen/rules/rules.h"

uint32_t rule_size_by_key(struct builder *builder, const struct hist_trigger *hist, uint32_t wanted)
{
	if (hist->entries <= wanted / 2 && rule_apply(&builder->rules, RULE_SIZE_BY_KEY))
		return (uint32_t)hist->entries;
	return wanted;
}
