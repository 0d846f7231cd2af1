/* base/nearest.h - finds the names that a misspelt one was most likely meant to be. */
#ifndef BASE_NEAREST_H
#define BASE_NEAREST_H

#include <stddef.h>

enum {
	NEAREST_NAMES = 3,
	NEAREST_BYTES = 128
};

/* Set `wanted`, zero the rest, and offer every candidate. */
struct nearest {
	const char *wanted;
	size_t count; /* of names that are near enough to suggest, the nearest first */
	char names[NEAREST_NAMES][NEAREST_BYTES];
	size_t distances[NEAREST_NAMES];
};

void nearest_offer(struct nearest *nearest, const char *candidate);

#endif
