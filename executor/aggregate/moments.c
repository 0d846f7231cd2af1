#include "executor/aggregate/moments.h"

#include <stdlib.h>

enum {
	LIMBS = 8 /* enough for a count times a sum of squares */
};

/* Unsigned, with the lowest limb first. A 32-bit machine has no wider product than 64 bits. */
struct wide {
	uint32_t limbs[LIMBS];
};

struct moments {
	struct wide sum, squares;
};

static struct wide wide_of(uint64_t bits)
{
	return (struct wide){ { (uint32_t)bits, (uint32_t)(bits >> 32) } };
}

static void add_product(struct wide *total, const struct wide *a, const struct wide *b)
{
	for (size_t i = 0; i < LIMBS; i++) {
		uint64_t carry = 0;

		for (size_t j = 0; a->limbs[i] && i + j < LIMBS; j++) {
			carry += (uint64_t)a->limbs[i] * b->limbs[j] + total->limbs[i + j];
			total->limbs[i + j] = (uint32_t)carry;
			carry >>= 32;
		}
	}
}

bool moments_add(struct moments **moments, const struct value *integer, uint64_t times)
{
	/* Moving all the values by 2^63 takes their signs away, and leaves their spread. */
	struct wide x =
		wide_of(integer->bits + (integer->type == TYPE_SIGNED ? (uint64_t)INT64_MIN : 0));
	struct wide count = wide_of(times), square = { 0 };

	if (!*moments)
		*moments = calloc(1, sizeof(**moments));
	if (!*moments)
		return false;
	add_product(&square, &x, &x);
	add_product(&(*moments)->sum, &count, &x);
	add_product(&(*moments)->squares, &count, &square);
	return true;
}

double moments_spread(const struct moments *moments, uint64_t count)
{
	struct wide n = wide_of(count), greater = { 0 }, less = { 0 };
	double difference = 0, scale = 1;
	bool borrows = false;

	add_product(&greater, &n, &moments->squares);
	add_product(&less, &moments->sum, &moments->sum);
	for (size_t i = 0; i < LIMBS; i++) {
		uint64_t limb = (uint64_t)greater.limbs[i] - less.limbs[i] - borrows;

		borrows = limb >> 32;
		difference += scale * (uint32_t)limb;
		scale *= 0x1p32;
	}
	return difference / (double)count;
}
