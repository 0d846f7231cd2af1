#include "output/machine/counter.h"

const struct counter *counters_add(struct counter **counters, struct text text, uint64_t amount)
{
	struct counter *counter;

	HASH_FIND(hh, *counters, text.bytes, text.length, counter);
	if (!counter) {
		counter = calloc(1, sizeof(*counter) + text.length + 1);
		if (!counter)
			return NULL;
		memcpy(counter->text, text.bytes, text.length);
		HASH_ADD_KEYPTR(hh, *counters, counter->text, text.length, counter);
		if (!counter->hh.tbl) {
			free(counter);
			return NULL;
		}
	}
	counter->sum += amount;
	return counter;
}

void counters_free(struct counter **counters)
{
	struct counter *counter = *counters;

	HASH_CLEAR(hh, *counters);
	for (struct counter *next; counter; counter = next) {
		next = counter->hh.next;
		free(counter);
	}
}
