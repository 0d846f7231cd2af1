#include "codegen/test.h"

#include <string.h>

enum {
	/* Looking for repeats takes time by the square, and only short lists gain by it. */
	FEW_PARTS = 16
};

const struct test test_true = { .kind = TEST_TRUE }, test_false = { .kind = TEST_FALSE };

static struct test *test_new(struct arena *arena, enum test_kind kind, const struct term *term)
{
	struct test *test = NEW(arena, struct test);

	test->kind = kind;
	test->term = term;
	test->weight = term != NULL;
	return test;
}

static bool opposed(const struct test *a, const struct test *b)
{
	return (a->kind == TEST_NOT && test_equal(a->parts.items[0], b)) ||
	       (b->kind == TEST_NOT && test_equal(a, b->parts.items[0]));
}

/* Returns false if `part` decides the whole. */
static bool add_part(struct arena *arena, struct test *whole, const struct test *part)
{
	if (part->kind == TEST_TRUE || part->kind == TEST_FALSE)
		return (part->kind == TEST_TRUE) == (whole->kind == TEST_ALL);
	if (part->kind == whole->kind) {
		LIST_EACH(inner, part->parts)
			if (!add_part(arena, whole, *inner))
				return false;
		return true;
	}
	for (size_t i = 0; i < whole->parts.count && i < FEW_PARTS; i++) {
		if (test_equal(whole->parts.items[i], part))
			return true;
		if (opposed(whole->parts.items[i], part))
			return false;
	}
	LIST_PUSH(arena, whole->parts, part);
	whole->weight += part->weight;
	return true;
}

static const struct test *combine(struct arena *arena, enum test_kind kind, struct tests parts)
{
	struct test *whole = test_new(arena, kind, NULL);

	LIST_EACH(part, parts)
		if (!add_part(arena, whole, *part))
			return kind == TEST_ALL ? &test_false : &test_true;
	if (!whole->parts.count)
		return kind == TEST_ALL ? &test_true : &test_false;
	return whole->parts.count == 1 ? whole->parts.items[0] : whole;
}

const struct test *test_all(struct arena *arena, struct tests parts)
{
	return combine(arena, TEST_ALL, parts);
}

const struct test *test_any(struct arena *arena, struct tests parts)
{
	return combine(arena, TEST_ANY, parts);
}

const struct test *test_and(struct arena *arena, const struct test *a, const struct test *b)
{
	const struct test *both[] = { a, b };

	return test_all(arena, (struct tests){ both, 2, 2 });
}

const struct test *test_or(struct arena *arena, const struct test *a, const struct test *b)
{
	const struct test *both[] = { a, b };

	return test_any(arena, (struct tests){ both, 2, 2 });
}

const struct test *test_not(struct arena *arena, const struct test *test)
{
	struct test *negation;

	if (test->kind == TEST_TRUE || test->kind == TEST_FALSE)
		return test->kind == TEST_TRUE ? &test_false : &test_true;
	if (test->kind == TEST_NOT)
		return test->parts.items[0];
	negation = test_new(arena, TEST_NOT, NULL);
	LIST_PUSH(arena, negation->parts, test);
	negation->weight = test->weight;
	return negation;
}

const struct test *test_between(struct arena *arena, const struct term *term, uint64_t low,
				uint64_t high)
{
	uint64_t width = high - low;
	uint64_t first = (uint64_t)term->low - low, last = (uint64_t)term->high - low;
	struct test *test;

	if (width == UINT64_MAX || (first <= last && last <= width))
		return &test_true;
	if (first <= last && first > width)
		return &test_false;
	/* Adding a constant only turns the circle. */
	if ((term->op == TERM_ADD || term->op == TERM_SUBTRACT) &&
	    term->right->op == TERM_CONSTANT) {
		uint64_t turn =
			term->op == TERM_ADD ? -term->right->constant : term->right->constant;

		return test_between(arena, term->left, low + turn, high + turn);
	}
	test = test_new(arena, TEST_BETWEEN, term);
	test->low = low;
	test->high = high;
	return test;
}

const struct test *test_top_bit(struct arena *arena, const struct term *term)
{
	return test_between(arena, term, SIGN_BIT, UINT64_MAX);
}

const struct test *test_bits(struct arena *arena, const struct term *term, uint64_t mask)
{
	struct test *test;

	if (term->op == TERM_CONSTANT)
		return term->constant & mask ? &test_true : &test_false;
	if (term->low >= 0)
		mask &= term->high ? UINT64_MAX >> __builtin_clzll((uint64_t)term->high) : 0;
	if (!mask)
		return &test_false;
	test = test_new(arena, TEST_BITS, term);
	test->low = mask;
	return test;
}

const struct test *test_text(struct arena *arena, enum test_kind kind, const struct term *term,
			     const char *text)
{
	struct test *test = test_new(arena, kind, term);

	test->text = text;
	return test;
}

bool test_equal(const struct test *a, const struct test *b)
{
	if (a == b)
		return true;
	if (a->kind != b->kind || a->weight != b->weight || a->parts.count != b->parts.count ||
	    a->low != b->low || a->high != b->high || !term_equal(a->term, b->term) ||
	    (a->text && strcmp(a->text, b->text) != 0))
		return false;
	for (size_t i = 0; i < a->parts.count; i++)
		if (!test_equal(a->parts.items[i], b->parts.items[i]))
			return false;
	return true;
}
