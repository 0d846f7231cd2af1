#include "runtime/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/scan.h"
#include "source/file.h"

/* How one version of cgroups shows a group's memory. */
struct hierarchy {
	const char *mount_type, *controller; /* version 2 names no controller */
	const char *limits[2], *usage;
	const char *reclaimable; /* in memory.stat */
};

static const struct hierarchy hierarchies[] = {
	{ "cgroup2", "", { "memory.max", "memory.high" }, "memory.current", "\ninactive_file " },
	{ "cgroup",
	  "memory",
	  { "memory.limit_in_bytes" },
	  "memory.usage_in_bytes",
	  "\ntotal_inactive_file " },
};

struct survey {
	int root;
	struct buffer file;
	uint64_t free; /* the least so far */
	bool lacks_memory;
};

/* NULL if it cannot be read. Valid until the next call. */
static char *read_file(struct survey *survey, const char *directory, const char *name)
{
	char path[PATH_MAX];
	int error;

	if (snprintf(path, sizeof(path), ".%s/%s", directory, name) >= (int)sizeof(path))
		return NULL;
	error = file_read(survey->root, path, &survey->file);
	survey->lacks_memory |= error == ENOMEM;
	return error ? NULL : survey->file.bytes;
}

static bool read_number(struct survey *survey, const char *directory, const char *name,
			const char *label, uint64_t *number)
{
	const char *text = read_file(survey, directory, name);

	return text && text_number_after(text_of(text), label, number);
}

static void survey_group(struct survey *survey, const struct hierarchy *hierarchy,
			 const char *directory)
{
	uint64_t limit = UINT64_MAX, number, used = 0;

	/* "max" is no number. */
	for (size_t i = 0; i < ARRAY_SIZE(hierarchy->limits) && hierarchy->limits[i]; i++)
		if (read_number(survey, directory, hierarchy->limits[i], "", &number) &&
		    number < limit)
			limit = number;
	if (limit == UINT64_MAX)
		return;
	(void)read_number(survey, directory, hierarchy->usage, "", &used);
	if (read_number(survey, directory, "memory.stat", hierarchy->reclaimable, &number))
		used = used > number ? used - number : 0;
	number = limit > used ? limit - used : 0;
	if (number < survey->free)
		survey->free = number;
}

static bool list_has(char *list, const char *wanted)
{
	while (list)
		if (!strcmp(strsep(&list, ","), wanted))
			return true;
	return false;
}

/* A line is "SOURCE DIRECTORY TYPE OPTIONS 0 0". */
static const char *find_mount(struct survey *survey, const struct hierarchy *hierarchy)
{
	char *rest = read_file(survey, "/proc/self", "mounts");

	for (char *line; (line = next_line(&rest));) {
		char *words[4];

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = strsep(&line, " ");
		if (words[3] && !strcmp(words[2], hierarchy->mount_type) &&
		    (!*hierarchy->controller || list_has(words[3], hierarchy->controller)))
			return words[1];
	}
	return NULL;
}

/* A line is "ID:CONTROLLERS:PATH". */
static const char *find_group(struct survey *survey, const struct hierarchy *hierarchy)
{
	char *rest = read_file(survey, "/proc/self", "cgroup");

	for (char *line; (line = next_line(&rest));)
		if (strsep(&line, ":") && list_has(strsep(&line, ":"), hierarchy->controller))
			return line;
	return NULL;
}

/* The limit of each group above binds too. In a container, the top may be its own group. */
static void survey_hierarchy(struct survey *survey, const struct hierarchy *hierarchy)
{
	char directory[PATH_MAX];
	const char *found = find_mount(survey, hierarchy);
	size_t top;

	if (!found)
		return;
	(void)snprintf(directory, sizeof(directory), "%s", found);
	top = strlen(directory);
	found = find_group(survey, hierarchy);
	if (!found)
		return;
	(void)snprintf(directory + top, sizeof(directory) - top, "%s", found);
	for (char *end = directory + strlen(directory); end; end = strrchr(directory + top, '/')) {
		*end = '\0';
		survey_group(survey, hierarchy, directory);
	}
}

bool memory_default(int root, uint64_t *bytes, struct diag *diag)
{
	struct survey survey = { .root = root, .free = UINT64_MAX };
	uint64_t kib;

	if (read_number(&survey, "/proc", "meminfo", "MemAvailable:", &kib))
		survey.free = kib * 1024;
	for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++)
		survey_hierarchy(&survey, &hierarchies[i]);
	buffer_free(&survey.file);
	*bytes = survey.free == UINT64_MAX ? UINT64_MAX : survey.free / 2;
	return !survey.lacks_memory || diag_no_memory(diag);
}

/* Without the pages of files, which the kernel can take back. 0 if it is not known. */
static uint64_t resident_bytes(const struct memory_bound *bound)
{
	char line[128];
	ssize_t length = pread(bound->statm, line, sizeof(line), 0);
	struct text rest = { line, length > 0 ? (size_t)length : 0 };
	uint64_t size, resident, shared;

	if (!text_take_number(&rest, &size) || !text_take_number(&rest, &resident) ||
	    !text_take_number(&rest, &shared) || shared > resident)
		return 0;
	return (resident - shared) * (uint64_t)sysconf(_SC_PAGESIZE);
}

bool memory_bound_open(struct memory_bound *bound, uint64_t bytes, struct diag *diag)
{
	*bound = (struct memory_bound){ .bytes = bytes,
					.is_open = true,
					.statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC) };
	if (bound->statm < 0 && bytes)
		return diag_system(diag, "cannot bound memory without /proc/self/statm: %s",
				   strerror(errno));
	/* What an earlier query freed would be this one's for nothing. */
	(void)malloc_trim(0);
	bound->baseline = resident_bytes(bound);
	if (bytes)
		return true;

	int root = open("/", O_PATH | O_CLOEXEC);
	bool ok = memory_default(root, &bound->bytes, diag);

	file_close(&root);
	return ok;
}

void memory_bound_close(struct memory_bound *bound)
{
	if (bound->is_open)
		file_close(&bound->statm);
	bound->is_open = false;
}

static bool is_over(const struct memory_bound *bound, uint64_t share)
{
	if (resident_bytes(bound) <= bound->baseline + share)
		return false;
	/* Memory that an interval's end has freed is still resident. */
	(void)malloc_trim(0);
	return resident_bytes(bound) > bound->baseline + share;
}

bool memory_bound_is_reached(const struct memory_bound *bound)
{
	return is_over(bound, memory_for_collecting(bound));
}

bool memory_bound_is_exhausted(const struct memory_bound *bound)
{
	return is_over(bound, 2 * memory_for_collecting(bound));
}
