#include "runtime/gains.h"

#include <uthash.h>

struct counter {
	uint64_t reading, taken;
};

struct tally {
	UT_hash_handle hh;
	bool is_open; /* the reading at hand has added to it */
	struct counter counters[];
};

static struct tally *find(const struct gains *gains, struct text key)
{
	struct tally *tally;

	HASH_FIND(hh, gains->tallies, key.bytes, key.length, tally);
	return tally;
}

bool gains_add(struct gains *gains, const struct hist_entry *entry, size_t first, size_t count)
{
	struct tally *tally = find(gains, entry->key);

	if (!tally) {
		const char *key = arena_text(&gains->arena, entry->key.bytes, entry->key.length);

		tally = arena_array(&gains->arena, 1,
				    sizeof(*tally) + count * sizeof(struct counter));
		if (!key || !tally)
			return false;
		HASH_ADD_KEYPTR(hh, gains->tallies, key, entry->key.length, tally);
		if (!tally->hh.tbl)
			return false;
	}
	for (size_t i = 0; i < count; i++)
		tally->counters[i].reading = (tally->is_open ? tally->counters[i].reading : 0) +
					     entry->cells[first + i].bits;
	tally->is_open = true;
	return true;
}

bool gains_take(struct gains *gains, struct hist_entry *entry, size_t first, size_t count)
{
	struct tally *tally = find(gains, entry->key);

	if (!tally || !tally->is_open)
		return false;
	tally->is_open = false;
	/* A reading can fall between a hit and its sums, which then wait for the next hit. */
	if (tally->counters[0].reading <= tally->counters[0].taken) {
		bool has_gained = false;

		for (size_t i = 1; i < count; i++)
			has_gained |= tally->counters[i].reading != tally->counters[i].taken;
		gains->stragglers += has_gained;
		return false;
	}
	for (size_t i = 0; i < count; i++) {
		entry->cells[first + i].bits =
			tally->counters[i].reading - tally->counters[i].taken;
		tally->counters[i].taken = tally->counters[i].reading;
	}
	return true;
}

void gains_free(struct gains *gains)
{
	HASH_CLEAR(hh, gains->tallies);
	arena_free(&gains->arena);
}
