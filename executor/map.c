#include "executor/map.h"

#include <stdlib.h>
#include <string.h>

enum {
	FIRST_SLOT_BITS = 4
};

static uint64_t hash_text(uint64_t hash, struct text text)
{
	uint64_t word = text.length;
	size_t at = 0;

	if (text.length < sizeof(word)) {
		for (; at < text.length; at++)
			word = word << 8 | (unsigned char)text.bytes[at];
		return hash_mix(hash, word);
	}
	for (hash = hash_mix(hash, word); at + sizeof(word) < text.length; at += sizeof(word)) {
		memcpy(&word, text.bytes + at, sizeof(word));
		hash = hash_mix(hash, word);
	}
	memcpy(&word, text.bytes + text.length - sizeof(word), sizeof(word));
	return hash_mix(hash, word);
}

/* A whole number must hash as the integer that it equals. */
static uint64_t real_bits(const struct value *value)
{
	double real = value->real;

	if (real >= 0 && real < 0x1p64 && (double)(uint64_t)real == real)
		return (uint64_t)real;
	if (real < 0 && real >= -0x1p63 && (double)(int64_t)real == real)
		return (uint64_t)(int64_t)real;
	return value->bits;
}

static struct text body_of(const struct value *value)
{
	if (value->type != TYPE_HISTOGRAM)
		return value->text;
	return (struct text){ (const char *)value->histogram->buckets,
			      value->histogram->count * sizeof(struct bucket) };
}

uint64_t hash_non_integer(uint64_t hash, const struct value *value)
{
	if (value_has_body(value))
		return hash_text(hash, body_of(value));
	return hash_mix(hash, value->type == TYPE_REAL ? real_bits(value) : 0);
}

bool values_are_same(const struct value *a, const struct value *b)
{
	struct text x, y;

	if (!value_has_body(a) || !value_has_body(b))
		return value_compare(a, b) == 0;
	x = body_of(a);
	y = body_of(b);
	return x.length == y.length && (!x.length || memcmp(x.bytes, y.bytes, x.length) == 0);
}

static size_t slot_count(const struct map *map)
{
	return map->slots ? (size_t)1 << map->slot_bits : 0;
}

static bool grow(struct map *map)
{
	unsigned bits = map->slots ? map->slot_bits + 1 : FIRST_SLOT_BITS;
	struct map_entry **slots = calloc((size_t)1 << bits, sizeof(struct map_entry *));
	struct map_entry **old = map->slots;
	size_t old_count = slot_count(map);

	if (!slots)
		return false;
	map->slots = slots;
	map->slot_bits = bits;
	for (size_t i = 0; i < old_count; i++) {
		for (struct map_entry *entry = old[i], *next; entry; entry = next) {
			next = entry->chain;
			map_link(map, entry);
		}
	}
	free(old);
	return true;
}

bool map_make_spare(struct map *map)
{
	if (2 * map->count >= slot_count(map) && !grow(map))
		return false;
	map->spares = calloc(1, map->entry_size);
	return map->spares != NULL;
}

struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
	struct map_entry *next = entry ? entry->chain : NULL;
	size_t slot = entry ? (size_t)(map_slot(map, entry->hash) - map->slots) + 1 : 0;

	while (!next && map->count && slot < slot_count(map))
		next = map->slots[slot++];
	return next;
}

static int compare_entries(const void *a, const void *b, void *width)
{
	const struct value *x = (*(struct map_entry *const *)a)->key.values;
	const struct value *y = (*(struct map_entry *const *)b)->key.values;
	int order = 0;

	for (size_t i = 0; !order && i < *(size_t *)width; i++)
		order = value_compare(&x[i], &y[i]);
	return order;
}

struct map_entry **map_sorted(const struct map *map)
{
	struct map_entry **entries = calloc(map->count + 1, sizeof(struct map_entry *));
	size_t count = 0, width = map->key_width;

	if (!entries)
		return NULL;
	for (size_t i = 0; i < slot_count(map); i++)
		for (struct map_entry *entry = map->slots[i]; entry; entry = entry->chain)
			entries[count++] = entry;
	qsort_r(entries, count, sizeof(struct map_entry *), compare_entries, &width);
	return entries;
}

static void free_chain(const struct map *map, struct map_entry *entry)
{
	for (struct map_entry *next; entry; entry = next) {
		next = entry->chain;
		if (map->release)
			map->release(entry);
		kept_row_free(&entry->key);
		free(entry);
	}
}

void map_clear(struct map *map)
{
	for (size_t i = 0; i < slot_count(map); i++)
		free_chain(map, map->slots[i]);
	free_chain(map, map->spares);
	free(map->slots);
	map->slots = NULL;
	map->spares = NULL;
	map->count = 0;
}
