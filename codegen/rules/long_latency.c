/*
 * codegen/rules/long_latency.c - a percentile keeps all latencies beyond a minute in one table.
 *
 * Every row is tested against each range's filter. The ranges that begin after hours get so few
 * rows that the finer buckets of the one before them do. It applies if:
 *  (1) the value is a latency;
 *  (2) the table does not have to last for days.
 */
#include "codegen/rules/rules.h"

bool rule_long_latency(struct builder *builder, const struct kexpr *kexpr)
{
	return kexpr->is_latency && builder->options->mode == MODE_ONCE &&
	       rule_apply(&builder->rules, RULE_LONG_LATENCY);
}
