/*
 * tests/sql/mutants.c - a quick round of fuzzing that needs no libFuzzer: the queries of the
 * *.cases files, with words changed by a seeded generator. `mutants SEED ROUNDS` runs others.
 */
#include <ctype.h>
#include <glob.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "source/machine/source.h"
#include "tests/sql/compiler.h"
#include "tests/sql/outcome.h"
#include "tests/tap.h"

static struct arena arena;
static LIST(struct text) seeds;
static unsigned short state[3];

static size_t below(size_t bound)
{
	return (size_t)nrand48(state) % bound;
}

static void read_seeds(const char *path)
{
	FILE *file = fopen(path, "re");
	char line[4096];

	while (file && fgets(line, sizeof(line), file))
		if (isupper((unsigned char)line[0]))
			LIST_PUSH(&arena, seeds,
				  text_of(arena_text(&arena, line, strcspn(line, "\n"))));
	if (file)
		(void)fclose(file);
}

static bool is_in_word(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '.';
}

/* A word, or one other character, or now and then a longer stretch. */
static struct text piece_of(struct text text)
{
	size_t start = below(text.length), end = start + 1;

	if (!below(8))
		end += below(text.length - start);
	while (start && is_in_word(text.bytes[start]) && is_in_word(text.bytes[start - 1]))
		start--;
	while (end < text.length && is_in_word(text.bytes[end - 1]) && is_in_word(text.bytes[end]))
		end++;
	return (struct text){ text.bytes + start, end - start };
}

static void mutate(struct text seed, struct buffer *out)
{
	static const char *const wrappers[] = {
		"(%.*s + ts)",
		"(%.*s * -3)",
		"log2(%.*s)",
		"(%.*s / 7)",
		"(%.*s >> 63)",
		"(NOT %.*s)",
		"max(%.*s)",
		"CAST(%.*s AS s16)",
		"coalesce(%.*s, 1)",
		"(%.*s %% cpu)",
		"(NULL | %.*s)",
		"hex(%.*s)",
		"(%.*s < 0x8000000000000000)",
		"CASE WHEN comm LIKE '1%%' THEN %.*s END",
	};
	struct text old = piece_of(seed), rest = { old.bytes + old.length, 0 };
	struct text other = piece_of(below(2) ? seed : seeds.items[below(seeds.count)]);

	out->length = 0;
	buffer_add(out, seed.bytes, (size_t)(old.bytes - seed.bytes));
	if (!below(16))
		buffer_putc(out, (char)below(256));
	else if (below(2))
		buffer_add(out, other.bytes, other.length);
	else
		buffer_printf(out, wrappers[below(ARRAY_SIZE(wrappers))], (int)old.length,
			      old.bytes);
	buffer_add(out, rest.bytes, (size_t)(seed.bytes + seed.length - rest.bytes));
}

int main(int argc, char **argv)
{
	unsigned long seed = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
	size_t rounds = argc > 2 ? strtoul(argv[2], NULL, 10) : 30000, plans = 0;
	struct catalog *catalog = open_test_schema();
	struct buffer once = { 0 }, twice = { 0 };
	const char *source = getenv("HISTQL_SOURCE");
	glob_t found;

	if (glob(arena_printf(&arena, "%s/tests/sql/*.cases", source ? source : "."), 0, NULL,
		 &found))
		return 1;
	for (size_t i = 0; i < found.gl_pathc; i++)
		read_seeds(found.gl_pathv[i]);
	globfree(&found);
	memcpy(state, &seed, sizeof(unsigned));
	for (size_t i = 0; seeds.count && i < rounds; i++) {
		struct buffer *mutant = below(4) ? &once : &twice;

		mutate(seeds.items[i % seeds.count], &once);
		if (mutant == &twice)
			mutate((struct text){ once.bytes, once.length }, &twice);
		plans += compile_anything(catalog, (struct text){ mutant->bytes, mutant->length },
					  (uint16_t)below(UINT16_MAX));
	}
	tap_ok(plans > rounds / 50, "%zu mutants did no harm, and made %zu plans", rounds, plans);
	buffer_free(&once);
	buffer_free(&twice);
	arena_free(&arena);
	source_close(catalog);
	return tap_done();
}
