/* tests/cli/free_memory.c - the default of --memory, on machines that are made of plain files. */
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/memory.h"
#include "source/file.h"
#include "tests/tap.h"

/* Each step adds or replaces one file. */
static const struct {
	const char *path, *text;
	uint64_t free;
	const char *name;
} steps[] = {
	{ "proc/self/cgroup", "4:cpu,memory:/old\n3:pids:/other\n0::/a/b\n", UINT64_MAX,
	  "nothing is known" },
	{ "proc/meminfo", "MemFree: 1 kB\nMemAvailable:   1000 kB\n", 1024000, "the machine" },
	{ "proc/self/mounts",
	  "x /pids cgroup rw,pids 0 0\nx /v1 cgroup rw,cpu,memory 0 0\nx /v2 cgroup2 rw 0 0\n",
	  1024000, "groups with no files" },
	{ "v2/a/b/memory.max", "max\n", 1024000, "a group with no limit" },
	{ "v2/a/b/memory.high", "900000\n", 900000, "the limit at which it is slowed" },
	{ "v2/a/memory.max", "800000\n", 800000, "the limit of a group above" },
	{ "v2/a/memory.current", "300000\n", 500000, "less what it uses" },
	{ "v2/a/memory.stat", "anon 5\ninactive_file 100000\n", 600000, "but for unused cache" },
	{ "v2/memory.max", "400000\n", 400000, "a container's group, at the top" },
	{ "v1/old/memory.limit_in_bytes", "200000\n", 200000, "version 1" },
	{ "v1/old/memory.usage_in_bytes", "200001\n", 0, "a group that is over its limit" },
};

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	return remove(path);
}

int main(void)
{
	char folder[] = "free-memory-XXXXXX";
	int root = mkdtemp(folder) ? open(folder, O_RDONLY | O_DIRECTORY) : -1;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct buffer text = { 0 };
		struct diag diag = { 0 };
		uint64_t bytes = 1;

		buffer_puts(&text, steps[i].text);
		tap_ok(!file_write(root, steps[i].path, &text) &&
			       memory_default(root, &bytes, &diag) &&
			       bytes == (steps[i].free == UINT64_MAX ? UINT64_MAX
								     : steps[i].free / 2),
		       "%s", steps[i].name);
		buffer_free(&text);
	}
	close(root);
	return nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS) || tap_done();
}
