/* codegen/test.h - conditions of the shapes that a kernel filter has. They are never NULL. */
#ifndef CODEGEN_TEST_H
#define CODEGEN_TEST_H

#include "codegen/term.h"

enum test_kind {
	TEST_TRUE,
	TEST_FALSE,
	TEST_ALL,
	TEST_ANY,
	TEST_NOT,
	TEST_BETWEEN,  /* counting up from `low`, through the wrap if need be, to `high` */
	TEST_BITS,     /* has any bit of `low` */
	TEST_EQUALS,   /* `text` */
	TEST_MATCHES,  /* `text`, in the kernel's glob language */
	TEST_READABLE, /* a probe could fetch the string */
};

struct tests {
	const struct test **items;
	size_t count, capacity;
};

struct test {
	enum test_kind kind;
	struct tests parts;
	const struct term *term;
	uint64_t low, high;
	const char *text;
	size_t weight; /* comparisons */
};

extern const struct test test_true, test_false;

/* All of these simplify. */
const struct test *test_all(struct arena *arena, struct tests parts);
const struct test *test_any(struct arena *arena, struct tests parts);
const struct test *test_and(struct arena *arena, const struct test *a, const struct test *b);
const struct test *test_or(struct arena *arena, const struct test *a, const struct test *b);
const struct test *test_not(struct arena *arena, const struct test *test);
const struct test *test_between(struct arena *arena, const struct term *term, uint64_t low,
				uint64_t high);
const struct test *test_bits(struct arena *arena, const struct term *term, uint64_t mask);
const struct test *test_top_bit(struct arena *arena, const struct term *term);
const struct test *test_text(struct arena *arena, enum test_kind kind, const struct term *term,
			     const char *text);

bool test_equal(const struct test *a, const struct test *b);

#endif
