/* base/hash.h - FNV-1a. Emitted scripts and stored views hold its results, so it never changes. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/value.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)

static inline uint64_t fnv_add(uint64_t hash, struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		hash = (hash ^ (unsigned char)text.bytes[i]) * UINT64_C(0x100000001b3);
	return hash;
}

#endif
