#include "runtime/hist/deltas.h"

#include <uthash.h>

struct counter {
	uint64_t reading; /* the total in the latest reading */
	uint64_t taken;	  /* the part of it that has been given out */
};

struct key_totals {
	UT_hash_handle hh;
	bool is_pending; /* the reading at hand has added to it */
	struct counter counters[];
};

static struct key_totals *find(const struct deltas *deltas, struct text key)
{
	struct key_totals *totals;

	HASH_FIND(hh, deltas->keys, key.bytes, key.length, totals);
	return totals;
}

bool deltas_add(struct deltas *deltas, const struct hist_entry *entry, size_t first, size_t count)
{
	struct key_totals *totals = find(deltas, entry->key);

	if (!totals) {
		const char *key = arena_text(&deltas->arena, entry->key.bytes, entry->key.length);

		totals = arena_array(&deltas->arena, 1,
				     sizeof(*totals) + count * sizeof(struct counter));
		if (!key || !totals)
			return false;
		HASH_ADD_KEYPTR(hh, deltas->keys, key, entry->key.length, totals);
		if (!totals->hh.tbl)
			return false;
	}
	for (size_t i = 0; i < count; i++)
		totals->counters[i].reading =
			(totals->is_pending ? totals->counters[i].reading : 0) +
			entry->cells[first + i].bits;
	totals->is_pending = true;
	return true;
}

bool deltas_take(struct deltas *deltas, struct hist_entry *entry, size_t first, size_t count)
{
	struct key_totals *totals = find(deltas, entry->key);

	if (!totals || !totals->is_pending)
		return false;
	totals->is_pending = false;
	/* A reading can fall between a hit and its sums, which then wait for the next hit. */
	if (totals->counters[0].reading <= totals->counters[0].taken) {
		bool has_grown = false;

		for (size_t i = 1; i < count; i++)
			has_grown |= totals->counters[i].reading != totals->counters[i].taken;
		deltas->late_sums += has_grown;
		return false;
	}
	for (size_t i = 0; i < count; i++) {
		entry->cells[first + i].bits =
			totals->counters[i].reading - totals->counters[i].taken;
		totals->counters[i].taken = totals->counters[i].reading;
	}
	return true;
}

void deltas_free(struct deltas *deltas)
{
	HASH_CLEAR(hh, deltas->keys);
	arena_free(&deltas->arena);
}
