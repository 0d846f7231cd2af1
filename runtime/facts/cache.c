/*
 * The file is a heading, a line `has NAME` or `lacks NAME` for each finding, and a line `end`. One
 * that is anything else counts as empty. So it is rewritten in place, a reader needs no lock, and
 * a kill leaves no temporary file.
 */
#include "runtime/facts/cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/scan.h"
#include "runtime/views/store.h"
#include "source/file.h"

/* No view's file starts with a dot. */
#define CACHE_FILE ".facts-" PACKAGE_VERSION
#define HEADING "histql kernel facts, format 1\nboot "
#define BOOT_ID "/proc/sys/kernel/random/boot_id"

struct cache {
	int store;
	struct buffer boot; /* a line */
	struct buffer text;
};

static bool cache_open(struct cache *cache, bool create)
{
	struct diag ignored = { 0 };

	*cache = (struct cache){ .store = -1 };
	return store_open(create, &cache->store, &ignored) && cache->store >= 0 &&
	       !file_read(AT_FDCWD, BOOT_ID, &cache->boot) && cache->boot.length;
}

static void cache_close(struct cache *cache)
{
	file_close(&cache->store);
	buffer_free(&cache->boot);
	buffer_free(&cache->text);
}

/* Leaves `found` alone unless the whole file is sound. */
static void parse(struct cache *cache, enum truth found[FACTS])
{
	enum truth listed[FACTS] = { TRUTH_UNKNOWN };
	struct text rest = buffer_contents(&cache->text), line;

	if (!text_skip(&rest, HEADING) || !text_skip(&rest, buffer_text(&cache->boot)))
		return;
	while (!text_skip(&rest, "end\n")) {
		bool holds;

		if (!text_next_line(&rest, &line))
			return;
		holds = text_skip(&line, "has ");
		if (!(holds || text_skip(&line, "lacks ")) || fact_named(line) == FACTS)
			return;
		listed[fact_named(line)] = truth_of(holds);
	}
	if (!rest.length)
		memcpy(found, listed, sizeof(listed));
}

static bool load(struct cache *cache, enum truth found[FACTS])
{
	if (file_read(cache->store, CACHE_FILE, &cache->text))
		return false;
	parse(cache, found);
	return true;
}

void fact_cache_read(enum truth found[FACTS])
{
	struct cache cache;

	if (cache_open(&cache, false))
		load(&cache, found);
	cache_close(&cache);
}

static void save(struct cache *cache, int fd, const enum truth found[FACTS])
{
	struct buffer *out = &cache->text;

	out->length = 0;
	buffer_printf(out, HEADING "%s", buffer_text(&cache->boot));
	for (enum fact fact = 0; fact < FACTS; fact++)
		fact_write(fact, found[fact], out);
	buffer_puts(out, "end\n");
	if (!out->failed && !ftruncate(fd, 0))
		(void)file_write_all(fd, out->bytes, out->length);
}

void fact_cache_add(enum fact fact, enum truth truth)
{
	enum truth found[FACTS] = { TRUTH_UNKNOWN };
	struct cache cache;
	int fd = -1;

	if (truth == TRUTH_UNKNOWN || fact_info(fact)->method != FOUND_BY_EXPERIMENT)
		return;
	if (cache_open(&cache, true))
		fd = openat(cache.store, CACHE_FILE,
			    O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	/* The other writer may be stopped, and a finding is not worth waiting for. */
	if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB) && load(&cache, found)) {
		found[fact] = truth;
		save(&cache, fd, found);
	}
	file_close(&fd);
	cache_close(&cache);
}
