/*
 * codegen/lower/lower.h - turns a pipeline's expressions into kernel expressions (kexpr.h) and
 * kernel predicates (kpred.h), and keeps SQL's exact meaning.
 */
#ifndef CODEGEN_LOWER_LOWER_H
#define CODEGEN_LOWER_LOWER_H

#include "codegen/lower/kpred.h"
#include "planner/functions.h"

enum {
	MOST_VARIANTS = 32,
	MOST_COMPARISONS = 1000, /* more would not fit a command */
	MOST_EFFORT = 20000,	 /* nested conditions are lowered twice over at each level */
};

/*
 * After a refusal, every function here still returns something usable, and it means nothing.
 * To try whether something can be lowered, use a copy of this structure.
 */
struct lowering {
	struct arena *arena;
	struct pipeline *pipeline;
	unsigned cpus;		  /* 0 for any number */
	bool trusts_order;	  /* take it that an end's time is never before its start's */
	bool trusts_newline;	  /* take it that every marker ends in one */
	bool trusts_foreign_text; /* take it that another tool's probe could read its strings */
	size_t effort;		  /* values lowered */
	const char *refusal;	  /* the first */
	struct span refusal_span;
};

/*
 * The kernel has no NULL, no sign and no branch, but it has filters. So an expression becomes
 * variants, of which exactly one applies to each row.
 */
struct variant {
	const struct kpred *when;
	const struct kexpr *kexpr; /* NULL for a constant that is not an integer, and for NULL */
	struct value constant;
};

struct variants {
	struct variant *items;
	size_t count, capacity;
};

void refuse(struct lowering *lowering, struct span span, const char *format, ...) PRINTF_LIKE(3, 4);

struct variants lower_value(struct lowering *lowering, const struct expr *expr);

/* The rows where `expr` is true; or with `wanted` false, where it is false. NULL is neither. */
const struct kpred *lower_condition(struct lowering *lowering, const struct expr *expr,
				    bool wanted);

/* The time, CPU, task name or stack of `table`'s event; or with `field`, that common field. */
const struct kexpr *lower_common(struct lowering *lowering, size_t table, enum reading reading,
				 const char *field);

/* Whether `kexpr`, which is text, equals `text`, or matches it if `op` is OP_LIKE or OP_GLOB. */
const struct kpred *lower_text_kpred(struct lowering *lowering, const struct expr *where,
				     enum op op, const struct kexpr *kexpr, struct text text);

/* Whether the kernel matches it without its glob matcher: TEXT* or *TEXT*. */
bool glob_is_plain(const char *glob);

/* The rows where a value with these variants is not NULL. */
const struct kpred *variants_defined(struct arena *arena, struct variants variants);

/* Text that a probe fetches from memory, which can fail. */
bool leaf_is_fetched(const struct leaf *leaf);

/* A cast of an integer through fewer than eight bytes. */
static inline bool is_narrowing(const struct expr *expr)
{
	return expr->op == OP_CAST && type_is_integer(expr->type) && expr->size && expr->size < 8 &&
	       type_is_integer(expr->args.items[0]->type);
}

static inline bool variant_is_null(const struct variant *variant)
{
	return !variant->kexpr && variant->constant.type == TYPE_NULL;
}

static inline bool can_be_negative(const struct kexpr *kexpr, enum type type)
{
	return type == TYPE_SIGNED && kexpr->low < 0;
}

/* Counts `effort`, and refuses past the limit. False after any refusal. */
bool lower_spend(struct lowering *lowering, const struct expr *expr, size_t effort);

#endif
