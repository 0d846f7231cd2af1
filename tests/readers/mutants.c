/*
 * tests/readers/mutants.c - a quick round of fuzzing that needs no libFuzzer: each file in
 * samples/READER/, damaged by a seeded generator. `mutants SEED ROUNDS [FILE]...` runs others.
 * The input that fails is left in reader-mutant.
 */
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "source/file.h"
#include "tests/readers/fuzz_target.h"
#include "tests/tap.h"

#define LAST_INPUT "reader-mutant"

static unsigned short state[3];

static size_t below(size_t bound)
{
	return (size_t)nrand48(state) % bound;
}

/* Puts `with` in place of `length` bytes at `at`. */
static void splice_in(struct buffer *file, size_t at, size_t length, struct text with)
{
	struct buffer made = { 0 };

	if (length > file->length - at)
		length = file->length - at;
	buffer_add(&made, file->bytes, at);
	buffer_add(&made, with.bytes, with.length);
	buffer_add(&made, file->bytes + at + length, file->length - at - length);
	buffer_free(file);
	*file = made;
}

static void damage(struct buffer *file)
{
	static const struct text extremes[] = {
		{ "\0\0\0\0\0\0\0", 8 },
		{ "\xff\xff\xff\xff\xff\xff\xff\xff", 8 },
		{ "\xff\xff\xff\x7f", 4 },
		{ "\0\0\0\x80", 4 },
		{ "\xff\xff", 2 },
		{ "99999999999999999999", 20 },
		{ "4294967296", 10 },
		{ "-", 1 },
		{ "\n", 1 },
		{ " ", 1 },
	};
	/* Headers come first. */
	size_t at = below(below(2) ? file->length : 1 + below(file->length));
	size_t from = below(file->length), length = 1 + below(file->length - from) % 200;
	struct text extreme = extremes[below(ARRAY_SIZE(extremes))];
	char byte = (char)(below(2) ? below(256) : (size_t)file->bytes[at] ^ 1U << below(8));

	switch (below(12)) {
	case 0:
		file->length = at + 1;
		break;
	case 1:
		splice_in(file, at + 1, length, text_of(""));
		break;
	case 2:
	case 3:
		splice_in(file, at, below(2) * length, (struct text){ file->bytes + from, length });
		break;
	case 4:
	case 5:
	case 6:
		splice_in(file, at, extreme.length, extreme);
		break;
	default:
		file->bytes[at] = byte;
	}
}

static void try_sample(const char *path, unsigned long rounds, int last_input)
{
	const char *name = strstr(path, "samples/") ? strstr(path, "samples/") : path;
	struct buffer sample = { 0 }, mutant = { 0 };
	unsigned long round, readable = 0;

	if (tap_ok(!file_read(AT_FDCWD, path, &sample) &&
			   read_anything(sample.bytes, sample.length),
		   "%s has events", name)) {
		for (round = 0; round < rounds; round++) {
			mutant.length = 0;
			buffer_add(&mutant, sample.bytes, sample.length);
			for (size_t left = 1 + below(4); left; left--)
				damage(&mutant);
			if (ftruncate(last_input, 0) ||
			    file_write_all(last_input, mutant.bytes, mutant.length))
				break;
			readable += read_anything(mutant.bytes, mutant.length) > 0;
		}
		tap_ok(round == rounds, "and %lu mutants break no rule; %lu have events", round,
		       readable);
	}
	buffer_free(&sample);
	buffer_free(&mutant);
}

int main(int argc, char **argv)
{
	unsigned long seed = argc > 1 ? strtoul(argv[1], NULL, 0) : 1;
	unsigned long rounds = argc > 2 ? strtoul(argv[2], NULL, 0) : 200;
	int last_input = open(LAST_INPUT, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	struct buffer pattern = { 0 };
	glob_t found = { 0 };

#ifndef __SANITIZE_ADDRESS__
	/* So that an allocation of a size that the file chose fails. */
	(void)setrlimit(RLIMIT_DATA, &(struct rlimit){ 256 << 20, 256 << 20 });
#endif
	buffer_printf(&pattern, "%s/tests/readers/samples/*/*", getenv("HISTQL_SOURCE") ?: ".");
	if (argc <= 3)
		tap_ok(!glob(buffer_text(&pattern), 0, NULL, &found), "there are samples");
	for (char **path = argc > 3 ? argv + 3 : found.gl_pathv; path && *path; path++) {
		memcpy(state, (unsigned short[]){ 0x330e, seed, seed >> 16 }, sizeof(state));
		try_sample(*path, rounds, last_input);
	}
	(void)unlink(LAST_INPUT);
	globfree(&found);
	buffer_free(&pattern);
	return tap_done();
}
