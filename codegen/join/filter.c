/*
 * codegen/join/filter.c - keeps every literal within what the kernel's filters compare rightly.
 *
 *     SELECT count(*) FROM sched_waking WHERE prio BETWEEN 0 AND 99 AND target_cpu < 5000000000
 *
 *     sched_waking  hist:keys=common_cpu if prio > -1 && prio < 100
 *
 * The kernel would cut 5000000000 to the 32 bits of target_cpu. Every value of that field is below
 * it, so the comparison is left out.
 */
#include "codegen/join/filter.h"

#include <string.h>

#include "codegen/fetched_text.h"

enum {
	PROBE_COMPARISONS = 12 /* a definition takes only so many words */
};

struct kpreds kpred_conjuncts(struct arena *arena, const struct kpred *kpred)
{
	struct kpreds terms = { 0 };

	if (kpred->kind == KPRED_ALL)
		return kpred->parts;
	if (kpred->kind != KPRED_TRUE)
		LIST_PUSH(arena, terms, kpred);
	return terms;
}

/* The fields that a filter can test. */
enum reach {
	WITH_PROBE,  /* also the text that an event probe fetches */
	OWN_EVENT,   /* the event's own */
	OWN_NUMBERS, /* those that are numbers, as in an event probe's definition */
};

static bool can_test(const struct kpred *kpred, size_t table, enum reach reach)
{
	const struct leaf *leaf;

	LIST_EACH(part, kpred->parts)
		if (!can_test(*part, table, reach))
			return false;
	if (!kpred->kexpr)
		return true;
	leaf = kpred->kexpr->leaf;
	if (!leaf || leaf->table != table || leaf->reading == READ_TIME)
		return false;
	/* The kernel accepts a bit test of the CPU, and never finds it true. */
	if (leaf->reading == READ_CPU)
		return kpred->kind != KPRED_BITS;
	if (field_needs_probe(leaf->event, leaf->field))
		return reach == WITH_PROBE;
	if (leaf->type == TYPE_TEXT)
		return reach == WITH_PROBE || (reach == OWN_EVENT && !leaf_is_fetched(leaf));
	/* The kernel treats a char pointer as a string, and not as a number. */
	return leaf->field->fetches || !strstr(leaf->field->declared, "char *");
}

bool table_can_test(const struct kpred *kpred, size_t table)
{
	return can_test(kpred, table, WITH_PROBE);
}

const struct kpred *kpred_relaxed(struct arena *arena, const struct kpred *kpred, size_t table,
				  bool for_probe)
{
	struct kpreds terms = kpred_conjuncts(arena, kpred), kept = { 0 };
	size_t room = for_probe ? PROBE_COMPARISONS : MOST_COMPARISONS;

	LIST_EACH(term, terms) {
		if ((*term)->weight > room ||
		    !can_test(*term, table, for_probe ? OWN_NUMBERS : OWN_EVENT))
			continue;
		room -= (*term)->weight;
		LIST_PUSH(arena, kept, *term);
	}
	return kpred_all(arena, kept);
}

static struct filter *comparison(struct arena *arena, const char *field, const char *relation,
				 struct value literal)
{
	struct filter *filter = NEW(arena, struct filter);

	*filter = (struct filter){
		.kind = FILTER_COMPARE, .field = field, .relation = relation, .literal = literal
	};
	return filter;
}

static const struct filter *joined(struct arena *arena, enum filter_kind kind,
				   const struct filter *a, const struct filter *b)
{
	struct filter *filter = NEW(arena, struct filter);

	if (kind != FILTER_NOT && (!a || !b))
		return a ? a : b;
	filter->kind = kind;
	LIST_PUSH(arena, filter->parts, a);
	if (b)
		LIST_PUSH(arena, filter->parts, b);
	return filter;
}

static const struct filter *negated(struct arena *arena, const struct filter *filter)
{
	static const char *const opposites[][2] = { { "==", "!=" }, { "<", ">=" }, { ">", "<=" } };

	if (filter->kind == FILTER_NOT)
		return filter->parts.items[0];
	for (size_t i = 0; filter->kind == FILTER_COMPARE && i < 2 * ARRAY_SIZE(opposites); i++)
		if (!strcmp(filter->relation, opposites[i / 2][i % 2]))
			return comparison(arena, filter->field, opposites[i / 2][1 - i % 2],
					  filter->literal);
	return joined(arena, FILTER_NOT, filter, NULL);
}

static const struct filter *never(struct arena *arena)
{
	return comparison(arena, "common_pid", "<", value_integer(TYPE_SIGNED, 0));
}

/* A field's values by rank, in the order in which the kernel compares them. */
struct scale {
	const struct field *field;
	uint64_t bias, least, greatest;
};

static struct scale scale_of(const struct field *field, const struct kexpr *kexpr)
{
	struct scale scale = { field, field->stored_signed ? SIGN_BIT : 0, 0, UINT64_MAX };

	if (field->size < 8) {
		uint64_t span = UINT64_C(1) << 8 * field->size;

		scale.least = field->stored_signed ? SIGN_BIT - span / 2 : 0;
		scale.greatest = scale.least + span - 1;
	} else if (kexpr->low >= 0) {
		scale.least = scale.bias;
		scale.greatest = scale.bias + (uint64_t)kexpr->high;
	}
	return scale;
}

static const struct filter *rank_comparison(struct arena *arena, const struct scale *scale,
					    const char *relation, uint64_t rank)
{
	return comparison(
		arena, scale->field->name, relation,
		value_integer(scale->bias ? TYPE_SIGNED : TYPE_UNSIGNED, rank ^ scale->bias));
}

/* The kernel would cut a literal to the field's size, so none may lie outside it. */
static const struct filter *ranks_filter(struct arena *arena, const struct scale *scale,
					 uint64_t low, uint64_t high)
{
	const struct filter *above = NULL, *below = NULL;

	if (high < scale->least || low > scale->greatest)
		return never(arena);
	if (low == high)
		return rank_comparison(arena, scale, "==", low);
	if (low > scale->least)
		above = rank_comparison(arena, scale, ">", low - 1);
	if (high < scale->greatest)
		below = rank_comparison(arena, scale, "<", high + 1);
	return above || below ? joined(arena, FILTER_ALL, above, below)
			      : negated(arena, never(arena));
}

static const struct filter *between_filter(struct arena *arena, const struct field *field,
					   const struct kpred *kpred)
{
	struct scale scale = scale_of(field, kpred->kexpr);
	uint64_t low = kpred->low ^ scale.bias, high = kpred->high ^ scale.bias;

	if (low <= high)
		return ranks_filter(arena, &scale, low, high);
	return negated(arena, ranks_filter(arena, &scale, high + 1, low - 1));
}

/* A signed field takes no literal with the top bit, and all its bits from there up are its sign. */
static const struct filter *bits_filter(struct arena *arena, const struct field *field,
					uint64_t mask)
{
	uint64_t value_bits = UINT64_MAX >> (64 - 8 * field->size + field->stored_signed);
	const struct filter *any = NULL, *sign = NULL;

	if (mask & value_bits)
		any = comparison(arena, field->name, "&",
				 value_integer(TYPE_UNSIGNED, mask & value_bits));
	if (field->stored_signed && mask & ~value_bits)
		sign = comparison(arena, field->name, "<", value_integer(TYPE_SIGNED, 0));
	return any || sign ? joined(arena, FILTER_ANY, any, sign) : never(arena);
}

static const struct field *tested_field(struct event_triggers *triggers, const struct kpred *kpred)
{
	const struct leaf *leaf = kpred->kexpr->leaf;

	if (leaf && leaf->reading == READ_COMM && leaf->table == triggers->table) {
		struct field *task_name = NEW(triggers->builder->arena, struct field);

		task_name->name =
			triggers->probe.use || triggers->from.producer
				? "COMM"
				: task_name_on(triggers->builder, triggers->event, "COMM");
		return task_name;
	}
	if (kpred->kind == KPRED_READABLE && triggers->from.producer) {
		refuse(&triggers->builder->lowering, NO_SPAN,
		       "past its own event, a string that could not be read looks like an empty "
		       "one");
		return NULL;
	}
	if (leaf && leaf->reading == READ_CPU && kpred->kind == KPRED_BITS &&
	    triggers->from.producer)
		return triggers_field(triggers,
				      kexpr_node(triggers->builder->arena, KEXPR_ADD, kpred->kexpr,
						 kexpr_constant(triggers->builder->arena, 0), 0));
	return triggers->from.producer || table_can_test(kpred, triggers->table)
		       ? triggers_field(triggers, kpred->kexpr)
		       : NULL;
}

static const struct filter *text_test(struct arena *arena, const struct field *field,
				      const char *relation, const char *text)
{
	return comparison(arena, field->name, relation, value_text(text, strlen(text)));
}

static const struct filter *readable_filter(struct event_triggers *triggers,
					    const struct field *field)
{
	struct builder *builder = triggers->builder;
	struct probe_use *probe = triggers->probe.use;
	struct arena *arena = builder->arena;
	const struct field *sentinel;

	/* Without a probe, this attempt is refused already. */
	if (builder->lowering.refusal)
		return never(arena);
	if (!text_takes_sentinel(builder, probe, field)) {
		/* Its length is 0, and even "*" wants a final NUL. */
		builder_require(builder, FACT_UNREADABLE_FAILS_FILTERS);
		return text_test(arena, field, "~", "*");
	}
	sentinel = probe_sentinel(builder, probe, field);
	if (probe_has_constants(probe))
		return text_test(arena, sentinel, "!=", text_filler(builder));
	/* The filler is the task's name, so the sentinel decides only for what looks empty. */
	return joined(arena, FILTER_ANY,
		      joined(arena, FILTER_ALL, text_test(arena, field, "~", "*"),
			     text_test(arena, field, "!=", "")),
		      text_test(arena, sentinel, "==", ""));
}

static const struct filter *field_filter(struct event_triggers *triggers, const struct kpred *kpred)
{
	struct arena *arena = triggers->builder->arena;
	const struct field *field = tested_field(triggers, kpred);

	if (!field) {
		refuse(&triggers->builder->lowering, NO_SPAN,
		       "a filter can only compare a field with a constant");
		return never(arena);
	}
	if (kpred->kind == KPRED_BETWEEN)
		return between_filter(arena, field, kpred);
	if (kpred->kind == KPRED_BITS)
		return bits_filter(arena, field, kpred->low);
	if (kpred->kind == KPRED_READABLE)
		return readable_filter(triggers, field);
	if (kpred->kind == KPRED_MATCHES && field->layout == LAYOUT_TRAILING_TEXT &&
	    !glob_is_plain(kpred->text))
		builder_require(triggers->builder, FACT_MARKER_GLOBS);
	return text_test(arena, field, kpred->kind == KPRED_EQUALS ? "==" : "~", kpred->text);
}

/*
 * An unreadable string either fails "*" or looks empty. So beside a test that empty text fails,
 * "*" does on every kernel.
 */
static const struct kpred *beside(struct event_triggers *triggers, const struct kpred *term,
				  const struct kpred *list)
{
	const struct field *field;

	if (term->kind != KPRED_READABLE || list->kind != KPRED_ALL || triggers->from.producer)
		return term;
	field = tested_field(triggers, term);
	if (!field || triggers->builder->lowering.refusal || text_is_indirect(field))
		return term;
	LIST_EACH(other, list->parts)
		if (((*other)->kind == KPRED_EQUALS || (*other)->kind == KPRED_MATCHES) &&
		    kexpr_equal((*other)->kexpr, term->kexpr) && *(*other)->text)
			return kpred_text(triggers->builder->arena, KPRED_MATCHES, term->kexpr,
					  "*");
	return term;
}

const struct filter *triggers_filter(struct event_triggers *triggers, const struct kpred *kpred)
{
	struct arena *arena = triggers->builder->arena;
	struct filter *list;

	if (kpred->kind == KPRED_TRUE)
		return NULL;
	if (kpred->kind == KPRED_FALSE || triggers->builder->lowering.refusal)
		return never(arena);
	if (kpred->kexpr)
		return field_filter(triggers, kpred);
	if (kpred->kind == KPRED_NOT)
		return negated(arena, triggers_filter(triggers, kpred->parts.items[0]));
	list = NEW(arena, struct filter);
	list->kind = kpred->kind == KPRED_ALL ? FILTER_ALL : FILTER_ANY;
	LIST_EACH(part, kpred->parts)
		LIST_PUSH(arena, list->parts,
			  triggers_filter(triggers, beside(triggers, *part, kpred)));
	return list;
}
