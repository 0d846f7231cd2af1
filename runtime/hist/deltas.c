#include "runtime/hist/deltas.h"

#include <uthash.h>

struct counter {
	uint64_t reading, taken;
};

struct tally {
	UT_hash_handle hh;
	bool is_open; /* the reading at hand has added to it */
	struct counter counters[];
};

static struct tally *find(const struct deltas *deltas, struct text key)
{
	struct tally *tally;

	HASH_FIND(hh, deltas->tallies, key.bytes, key.length, tally);
	return tally;
}

bool deltas_add(struct deltas *deltas, const struct hist_entry *entry, size_t first, size_t count)
{
	struct tally *tally = find(deltas, entry->key);

	if (!tally) {
		const char *key = arena_text(&deltas->arena, entry->key.bytes, entry->key.length);

		tally = arena_array(&deltas->arena, 1,
				    sizeof(*tally) + count * sizeof(struct counter));
		if (!key || !tally)
			return false;
		HASH_ADD_KEYPTR(hh, deltas->tallies, key, entry->key.length, tally);
		if (!tally->hh.tbl)
			return false;
	}
	for (size_t i = 0; i < count; i++)
		tally->counters[i].reading = (tally->is_open ? tally->counters[i].reading : 0) +
					     entry->cells[first + i].bits;
	tally->is_open = true;
	return true;
}

bool deltas_take(struct deltas *deltas, struct hist_entry *entry, size_t first, size_t count)
{
	struct tally *tally = find(deltas, entry->key);

	if (!tally || !tally->is_open)
		return false;
	tally->is_open = false;
	/* A reading can fall between a hit and its sums, which then wait for the next hit. */
	if (tally->counters[0].reading <= tally->counters[0].taken) {
		bool has_grown = false;

		for (size_t i = 1; i < count; i++)
			has_grown |= tally->counters[i].reading != tally->counters[i].taken;
		deltas->stragglers += has_grown;
		return false;
	}
	for (size_t i = 0; i < count; i++) {
		entry->cells[first + i].bits =
			tally->counters[i].reading - tally->counters[i].taken;
		tally->counters[i].taken = tally->counters[i].reading;
	}
	return true;
}

void deltas_free(struct deltas *deltas)
{
	HASH_CLEAR(hh, deltas->tallies);
	arena_free(&deltas->arena);
}
