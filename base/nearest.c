#include "base/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][NEAREST_BYTES] = { { 0 } };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = least(least(above[j], row[j - 1]) + 1,
				       above[j - 1] + !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				row[j] = least(row[j], rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	size_t wanted = strlen(nearest->wanted), length = strlen(candidate);
	size_t allowed = 1 + wanted / 4, distance, place = 0;

	if (wanted >= NEAREST_BYTES || length >= NEAREST_BYTES)
		return;
	if (wanted > length + allowed || length > wanted + allowed)
		distance = allowed + 1;
	else
		distance = edits(nearest->wanted, wanted, candidate, length);
	if (distance > allowed) {
		/* A part of a name, as "switch" is of "sched_switch", ranks after every typo. */
		if (wanted < 3 || !strcasestr(candidate, nearest->wanted))
			return;
		distance = allowed + length - wanted;
	}
	for (; place < nearest->count && nearest->distances[place] <= distance; place++) {
		int order = strcmp(candidate, nearest->names[place]);

		if (!order)
			return;
		/* Ties go by name, so that the order of the offers does not matter. */
		if (nearest->distances[place] == distance && order < 0)
			break;
	}
	if (place == NEAREST_NAMES)
		return;
	nearest->count = least(nearest->count + 1, NEAREST_NAMES);
	for (size_t i = nearest->count - 1; i > place; i--) {
		memcpy(nearest->names[i], nearest->names[i - 1], NEAREST_BYTES);
		nearest->distances[i] = nearest->distances[i - 1];
	}
	memcpy(nearest->names[place], candidate, length + 1);
	nearest->distances[place] = distance;
}
