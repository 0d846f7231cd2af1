/* base/arena.h - memory that is freed all at once, and typed lists that live in it. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <setjmp.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

struct arena_block;

/*
 * A zeroed arena is empty. When memory runs out, an allocation jumps to `exhausted`, or returns
 * NULL if that is not set. The compiler runs with it set and holds nothing but arena memory,
 * so it never checks an allocation.
 */
struct arena {
	struct arena_block *blocks;
	jmp_buf *exhausted;
};

/* All memory comes zeroed. */
void *arena_array(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_text(struct arena *arena, const char *bytes, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_free(struct arena *arena);

/* All that it has given out. */
size_t arena_bytes(const struct arena *arena);

#define NEW(arena, type) ((type *)arena_array(arena, 1, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_array(arena, count, sizeof(type)))

/* A zeroed list is empty. Pushing moves the items, and needs an arena with `exhausted` set. */
#define LIST(type)                                                                                 \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

#define LIST_PUSH(arena, list, ...)                                                                \
	do {                                                                                       \
		__typeof__(*(list).items) pushed_item = (__VA_ARGS__);                             \
		(list).items = arena_grow(arena, (list).items, (list).count, &(list).capacity,     \
					  sizeof(__typeof__(pushed_item)));                        \
		(list).items[(list).count++] = pushed_item;                                        \
	} while (0)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* `item` points at each element in turn. */
#define LIST_EACH(item, list)                                                                      \
	for (__typeof__(&*(list).items) item = (list).items;                                       \
	     (item) && (item) < (list).items + (list).count; (item)++)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Returns `items`, or a copy of it, with room for one more. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size);

#endif
