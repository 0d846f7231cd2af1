/* codegen/lower/kpred.h - kernel predicates: what an event filter can test. None is ever NULL. */
#ifndef CODEGEN_LOWER_KPRED_H
#define CODEGEN_LOWER_KPRED_H

#include "codegen/lower/kexpr.h"

enum kpred_kind {
	KPRED_TRUE,
	KPRED_FALSE,
	KPRED_ALL,
	KPRED_ANY,
	KPRED_NOT,
	KPRED_BETWEEN,	/* counting up from `low`, through the wrap if need be, to `high` */
	KPRED_BITS,	/* has any bit of `low` */
	KPRED_EQUALS,	/* `text` */
	KPRED_MATCHES,	/* `text`, in the kernel's glob language */
	KPRED_READABLE, /* a probe could fetch the string */
};

struct kpreds {
	const struct kpred **items;
	size_t count, capacity;
};

struct kpred {
	enum kpred_kind kind;
	struct kpreds parts;
	const struct kexpr *kexpr;
	uint64_t low, high;
	const char *text;
	size_t weight; /* comparisons */
};

extern const struct kpred kpred_true, kpred_false;

/* All of these simplify. */
const struct kpred *kpred_all(struct arena *arena, struct kpreds parts);
const struct kpred *kpred_any(struct arena *arena, struct kpreds parts);
const struct kpred *kpred_and(struct arena *arena, const struct kpred *a, const struct kpred *b);
const struct kpred *kpred_or(struct arena *arena, const struct kpred *a, const struct kpred *b);
const struct kpred *kpred_not(struct arena *arena, const struct kpred *kpred);
const struct kpred *kpred_between(struct arena *arena, const struct kexpr *kexpr, uint64_t low,
				  uint64_t high);
const struct kpred *kpred_bits(struct arena *arena, const struct kexpr *kexpr, uint64_t mask);
const struct kpred *kpred_top_bit(struct arena *arena, const struct kexpr *kexpr);
const struct kpred *kpred_text(struct arena *arena, enum kpred_kind kind, const struct kexpr *kexpr,
			       const char *text);

bool kpred_equal(const struct kpred *a, const struct kpred *b);

#endif
