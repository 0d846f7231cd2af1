/*
 * codegen/rules/trim_keys.c - some kernels key a char array by all its bytes, so a name takes an
 * entry for each leftover that follows it. The reader adds those up, but they fill the table. A
 * string of unknown length has no leftovers.
 *
 * It applies if:
 *  (1) the array is the aggregate's only text, since a trigger holds one such string;
 *  (2) it may have leftovers where it is counted;
 *  (3) the kernel is known to key by them.
 */
#include "codegen/rules/rules.h"

void rule_trim_keys(struct event_triggers *triggers, const struct kexpr *key, struct kexprs all)
{
	struct builder *builder = triggers->builder;
	const struct leaf *leaf = key->leaf;

	if (kexpr_is_number(key) || leaf->reading != READ_FIELD ||
	    leaf->field->layout != LAYOUT_CHARS || !builder->rules.allowed[RULE_TRIM_KEYS])
		return;
	LIST_EACH(other, all)
		if (*other != key && !kexpr_is_number(*other))
			return;
	if (!triggers->from.producer &&
	    (leaf->table != triggers->table || leaf_has_trait(leaf, TRAIT_PADDED)))
		return;
	if (fact_find(&builder->catalog->facts, FACT_TEXT_KEYS_END) != TRUTH_NO ||
	    !rule_apply(&builder->rules, RULE_TRIM_KEYS))
		return;
	if (triggers->from.producer)
		triggers->from.trimmed = key;
	else if (!triggers->probe.use)
		triggers_retry(triggers, triggers->fallback.probe,
			       "an event probe must trim the key's text");
}
