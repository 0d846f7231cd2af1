/*
 * executor/map.h - a hash table whose keys are rows of values.
 *
 * It is not uthash, which frees its buckets with the last entry and so would allocate twice for
 * each pair of a join, and whose keys would have to be packed into bytes first.
 */
#ifndef EXECUTOR_MAP_H
#define EXECUTOR_MAP_H

#include "executor/row.h"

/* The first member of whatever a map holds. */
struct map_entry {
	struct map_entry *chain;
	uint64_t hash;
	struct kept_row key;
};

/* Set the first three members and zero the rest. Keys are equal as in GROUP BY. */
struct map {
	size_t key_width, entry_size;
	void (*release)(struct map_entry *entry); /* frees what an entry owns; may be NULL */
	struct map_entry **slots;
	unsigned slot_bits;
	size_t count;
	struct map_entry *spares;
};

#define HASH_FACTOR 0x9e3779b97f4a7c15 /* 2^64 over the golden ratio; odd, so it loses nothing */

/* The high bits of the result are the good ones. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t bits)
{
	return ((hash << 29 | hash >> 35) ^ bits) * HASH_FACTOR;
}

uint64_t hash_non_integer(uint64_t hash, const struct value *value);

/* A key's hash is 0 with each of its values added in turn. */
static inline uint64_t hash_add(uint64_t hash, const struct value *value)
{
	return type_is_integer(value->type) ? hash_mix(hash, value->bits)
					    : hash_non_integer(hash, value);
}

bool values_are_same(const struct value *a, const struct value *b);

static inline bool keys_are_same(const struct value *a, const struct value *b, size_t width)
{
	for (size_t i = 0; i < width; i++) {
		bool plain = a[i].type == b[i].type && type_is_integer(a[i].type);

		if (plain ? a[i].bits != b[i].bits : !values_are_same(&a[i], &b[i]))
			return false;
	}
	return true;
}

static inline struct map_entry **map_slot(const struct map *map, uint64_t hash)
{
	return &map->slots[hash >> (64 - map->slot_bits)];
}

static inline struct map_entry *map_find(const struct map *map, uint64_t hash,
					 const struct value *key)
{
	struct map_entry *entry = map->count ? *map_slot(map, hash) : NULL;

	while (entry &&
	       (entry->hash != hash || !keys_are_same(entry->key.values, key, map->key_width)))
		entry = entry->chain;
	return entry;
}

/* The same, for a key of one integer. */
static inline struct map_entry *map_find_integer(const struct map *map, uint64_t hash,
						 const struct value *key)
{
	struct map_entry *entry = map->count ? *map_slot(map, hash) : NULL;

	while (entry && (entry->hash != hash || !keys_are_same(entry->key.values, key, 1)))
		entry = entry->chain;
	return entry;
}

static inline void map_link(struct map *map, struct map_entry *entry)
{
	struct map_entry **slot = map_slot(map, entry->hash);

	entry->chain = *slot;
	*slot = entry;
}

/* Makes room for one more entry, and a spare one to take it. */
bool map_make_spare(struct map *map);

/* The first entry with that hash, whatever its key; or NULL. The map has had an entry before. */
static inline struct map_entry *map_find_hash(const struct map *map, uint64_t hash)
{
	struct map_entry *entry = *map_slot(map, hash);

	while (entry && entry->hash != hash)
		entry = entry->chain;
	return entry;
}

/* Adds the first of `spares`, whose key is set. */
static inline void map_add_spare(struct map *map, uint64_t hash)
{
	struct map_entry *entry = map->spares;

	map->spares = entry->chain;
	entry->hash = hash;
	map_link(map, entry);
	map->count++;
}

/* The rest of the entry is zero, or as it was when it was removed. NULL if there is no memory. */
static inline struct map_entry *map_add(struct map *map, uint64_t hash, const struct value *key)
{
	struct map_entry *entry;

	if (!map->spares && !map_make_spare(map))
		return NULL;
	entry = map->spares;
	if (!kept_row_set(&entry->key, key, map->key_width))
		return NULL;
	map_add_spare(map, hash);
	return entry;
}

/* Removes the entry that `link`, a slot or a chain, points to. */
static inline void map_remove_at(struct map *map, struct map_entry **link)
{
	struct map_entry *entry = *link;

	*link = entry->chain;
	entry->chain = map->spares;
	map->spares = entry;
	map->count--;
}

/* Keeps the entry, with all that it owns, for a later map_add(). */
static inline void map_remove(struct map *map, struct map_entry *entry)
{
	struct map_entry **link = map_slot(map, entry->hash);

	while (*link != entry)
		link = &(*link)->chain;
	map_remove_at(map, link);
}

/* The entry after `entry`, or for NULL the first; in no order. NULL at the end. */
struct map_entry *map_next(const struct map *map, const struct map_entry *entry);

/* All entries, ascending by their keys, for the caller to free. NULL if there is no memory. */
struct map_entry **map_sorted(const struct map *map);

/* Frees everything, and leaves the map ready for use. */
void map_clear(struct map *map);

#endif
