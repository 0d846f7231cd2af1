/*
 * codegen/rules/two_sums.c - a trigger cannot sum a difference, but it can sum both operands.
 *
 * It applies if:
 *  (1) each operand is a field that triggers read whole, or a start's variable;
 *  (2) the table is read only once it has stopped, or the two sums could be of different rows.
 */
#include "codegen/join/halves.h"
#include "codegen/rules/rules.h"

bool rule_two_sums(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	struct builder *builder = triggers->builder;

	return (kexpr->op == KEXPR_ADD || kexpr->op == KEXPR_SUBTRACT) &&
	       !triggers_has_operand(triggers, kexpr) &&
	       triggers_has_operand(triggers, kexpr->left) &&
	       triggers_has_operand(triggers, kexpr->right) &&
	       builder->options->mode == MODE_ONCE && !triggers_cut_field(triggers, kexpr->left) &&
	       !triggers_cut_field(triggers, kexpr->right) &&
	       rule_apply(&builder->rules, RULE_TWO_SUMS);
}
