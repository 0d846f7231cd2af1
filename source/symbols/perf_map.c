#include "source/symbols/perf_map.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/descriptor.h"
#include "base/scan.h"
#include "source/file.h"
#include "source/symbols/untrusted.h"

enum {
	MOST_MAP_BYTES = 256 << 20,
	COMPARED_BYTES = 4096,
};

/* Column number `wanted` of a line of /proc/PID/status, or its last. */
static uint32_t status_number(struct text status, const char *label, unsigned wanted)
{
	uint64_t number = 0;

	if (text_skip_past(&status, label))
		for (unsigned i = 0; i <= wanted && text_skip(&status, "\t"); i++)
			(void)text_take_number(&status, &number);
	return (uint32_t)number;
}

struct map_owner map_owner_of(uint32_t task, struct buffer *scratch)
{
	char path[32];

	(void)snprintf(path, sizeof(path), "/proc/%" PRIu32 "/status", task);
	if (file_read(AT_FDCWD, path, scratch))
		return (struct map_owner){ 0 };
	return (struct map_owner){ status_number(buffer_contents(scratch), "\nNStgid:", UINT8_MAX),
				   status_number(buffer_contents(scratch), "\nUid:", 1) };
}

/* Anybody can write to /tmp, and a link could lead to a file that only root may read. */
static int open_map(struct map_owner owner, uint64_t born_at, uint32_t task, struct stat *status)
{
	int root = untrusted_root(task), handle;
	char path[32];

	(void)snprintf(path, sizeof(path), "/tmp/perf-%" PRIu32 ".map", owner.own_pid);
	handle = untrusted_find(root, path, false, status);
	file_close(&root);
	/* A file's time is coarse, so a second is allowed for. */
	if (handle >= 0 &&
	    ((status->st_uid != owner.user && (status->st_uid || !(status->st_mode & S_IROTH))) ||
	     status->st_nlink != 1 || (uint64_t)status->st_mtime + 1 < born_at / 1000000000))
		file_close(&handle);
	return untrusted_open(handle);
}

/* START SIZE NAME, with the numbers in hexadecimal. Code that took another's place comes later. */
static bool add_line(struct symbol_table *table, char *line)
{
	struct user_symbol symbol = { .rank = (uint32_t)table->count };
	char *size, *name;

	symbol.address = strtoull(line, &size, 16);
	symbol.size = strtoull(size, &name, 16);
	if (size == line || *size != ' ' || !symbol.size || *name != ' ' || !name[1])
		return true;
	symbol.name = (uint32_t)(name + 1 - table->names.bytes);
	return symbol_table_add(table, symbol);
}

static bool read_lines(struct perf_map *map, int fd, size_t size)
{
	struct buffer *names = &map->symbols.names;
	char *line, *end;

	if (!buffer_reserve(names, size))
		return false;
	line = names->bytes + names->length;
	if (!untrusted_read(fd, line, size, map->read_bytes))
		return true;
	/* A line with no end is still being written. */
	for (const char *last = line + size; (end = memchr(line, '\n', (size_t)(last - line)));
	     line = end + 1) {
		*end = '\0';
		if (!add_line(&map->symbols, line))
			return false;
	}
	map->read_bytes = names->length = (size_t)(line - names->bytes);
	symbol_table_sort(&map->symbols);
	return true;
}

/* Some compilers only append. Java's writes the whole file again, under the same inode. */
static bool has_only_grown(const struct perf_map *map, int fd)
{
	char tail[COMPARED_BYTES];
	size_t length = map->read_bytes < sizeof(tail) ? (size_t)map->read_bytes : sizeof(tail);
	size_t start = (size_t)map->read_bytes - length;

	if (!untrusted_read(fd, tail, length, start))
		return false;
	for (size_t i = 0; i < length; i++)
		if (map->symbols.names.bytes[start + i] != (tail[i] == '\n' ? '\0' : tail[i]))
			return false;
	return true;
}

bool perf_map_update(struct perf_map *map, struct map_owner owner, uint64_t born_at,
		     const struct search_tasks *tasks)
{
	struct stat status;
	uint64_t size;
	int fd = -1;
	bool ok;

	for (size_t i = 0; fd < 0 && i < tasks->count; i++)
		fd = open_map(owner, born_at, tasks->items[i], &status);
	if (fd < 0)
		return true;
	size = status.st_size < MOST_MAP_BYTES ? (uint64_t)status.st_size : MOST_MAP_BYTES;
	if (status.st_ino != map->inode || size < map->read_bytes || !has_only_grown(map, fd)) {
		symbol_table_free(&map->symbols);
		*map = (struct perf_map){ .inode = status.st_ino };
	}
	ok = size == map->read_bytes || read_lines(map, fd, (size_t)(size - map->read_bytes));
	file_close(&fd);
	return ok;
}
