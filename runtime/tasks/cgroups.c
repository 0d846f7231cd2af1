#include "runtime/tasks/cgroups.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/scan.h"
#include "source/file.h"

/* The kernel gives the initial cgroup namespace this inode number. */
#define INITIAL_CGROUP_NAMESPACE 0xEFFFFFFBU

enum {
	ID_DIGITS = 64,
	SHORT_ID_DIGITS = 12,
};

struct known_cgroup {
	struct map_entry entry;
	struct cgroup *cgroup;
};

/* What precedes a container's id in its directory's name. Its monitor, conmon, is outside it. */
static bool is_runtime_prefix(const char *name, const char *id)
{
	static const char *const prefixes[] = { "",	   "cri-containerd-", "crio-",	 "docker-",
						"libpod-", "libpod-payload-", "nerdctl-" };
	size_t length = (size_t)(id - name);

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strlen(prefixes[i]) == length && starts_with(name, prefixes[i]))
			return true;
	return id[-1] == ':'; /* SLICE:RUNTIME:ID */
}

/* Of containers within containers, the innermost. */
static struct value container_of(const char *path)
{
	struct value found = VALUE_NULL;

	for (const char *name = path, *end; *name; name = end + (*end != '\0')) {
		const char *id;

		id = end = name + strcspn(name, "/");
		if (end - name > ID_DIGITS && starts_with(end - strlen(".scope"), ".scope"))
			id -= strlen(".scope");
		if (id - name < ID_DIGITS)
			continue;
		id -= ID_DIGITS;
		if (strspn(id, "0123456789abcdef") == ID_DIGITS && is_runtime_prefix(name, id))
			found = value_text(id, SHORT_ID_DIGITS);
	}
	return found;
}

static bool is_within(const char *path, const struct buffer *top)
{
	return !top->length || (!strncmp(path, top->bytes, top->length) &&
				(!path[top->length] || path[top->length] == '/'));
}

struct cgroup *cgroup_new(const struct cgroups *cgroups, struct text path)
{
	struct cgroup *cgroup = calloc(1, sizeof(*cgroup) + path.length + 1);

	if (!cgroup)
		return NULL;
	memcpy(cgroup->bytes, path.bytes, path.length);
	cgroup->references = 1;
	cgroup->in_scope = is_within(cgroup->bytes, &cgroups->scope);
	cgroup->path = value_text(cgroup->bytes, path.length);
	cgroup->path.is_whole = true;
	cgroup->container = container_of(cgroup->bytes);
	return cgroup;
}

void cgroup_assign(struct cgroup **holder, struct cgroup *cgroup)
{
	if (cgroup)
		cgroup->references++;
	if (*holder && !--(*holder)->references)
		free(*holder);
	*holder = cgroup;
}

/* The low half of an id is its directory's inode number, which no two have at once. */
static struct value key_of(uint64_t id)
{
	return value_integer(TYPE_UNSIGNED, (uint32_t)id);
}

static struct known_cgroup *entry_of(const struct cgroups *cgroups, uint64_t id)
{
	struct value key = key_of(id);

	return (struct known_cgroup *)map_find(&cgroups->by_id, hash_add(0, &key), &key);
}

static void release_entry(struct map_entry *entry)
{
	cgroup_assign(&((struct known_cgroup *)entry)->cgroup, NULL);
}

struct cgroup *cgroups_find(const struct cgroups *cgroups, uint64_t id)
{
	const struct known_cgroup *known = entry_of(cgroups, id);

	return known ? known->cgroup : NULL;
}

void cgroups_remove(struct cgroups *cgroups, uint64_t id)
{
	struct known_cgroup *known = entry_of(cgroups, id);

	if (!known)
		return;
	release_entry(&known->entry);
	map_remove(&cgroups->by_id, &known->entry);
}

bool cgroups_add(struct cgroups *cgroups, uint64_t id, struct text path)
{
	struct value key = key_of(id);
	struct known_cgroup *known;

	cgroups_remove(cgroups, id);
	if (path.length >= CGROUP_PATH_BYTES)
		return true;
	known = (struct known_cgroup *)map_add(&cgroups->by_id, hash_add(0, &key), &key);
	if (known)
		known->cgroup = cgroup_new(cgroups, path);
	return known && known->cgroup;
}

/* One that goes away meanwhile is left out. */
static bool list_below(struct cgroups *cgroups, struct buffer *directory)
{
	size_t length = directory->length;
	struct text path = text_of(buffer_text(directory) + cgroups->mount.length), rest, name;
	struct buffer names = { 0 };
	struct stat status;
	bool ok;

	if (directory->failed || path.length >= CGROUP_PATH_BYTES ||
	    stat(directory->bytes, &status))
		return !directory->failed;
	ok = cgroups_add(cgroups, status.st_ino, path.length ? path : text_of("/")) &&
	     file_list(AT_FDCWD, directory->bytes, true, &names) != ENOMEM;
	for (rest = buffer_contents(&names); ok && text_next_line(&rest, &name);) {
		directory->length = length;
		buffer_putc(directory, '/');
		buffer_add(directory, name.bytes, name.length);
		ok = list_below(cgroups, directory);
	}
	buffer_free(&names);
	return ok;
}

bool cgroups_list(struct cgroups *cgroups)
{
	struct buffer directory = { 0 };
	bool ok;

	if (!cgroups->mount.length)
		return true;
	buffer_add(&directory, cgroups->mount.bytes, cgroups->mount.length);
	ok = buffer_reserve(&directory, 0) && list_below(cgroups, &directory);
	buffer_free(&directory);
	return ok;
}

/* A line is "ID PARENT DEVICE ROOT DIRECTORY OPTIONS... - TYPE ...". */
static bool find_mount(struct buffer *mount)
{
	struct buffer mounts = { 0 };
	int error = file_read(AT_FDCWD, "/proc/self/mountinfo", &mounts);
	struct text rest = buffer_contents(&mounts), line;

	while (!mount->length && text_next_line(&rest, &line))
		if (text_contains(line, " - cgroup2 ") && text_skip_past(&line, ":") &&
		    text_skip_past(&line, " ") && text_skip(&line, "/ "))
			buffer_add(mount, line.bytes, strcspn(line.bytes, " "));
	buffer_free(&mounts);
	(void)buffer_text(mount);
	return error != ENOMEM && !mount->failed;
}

/* It may lack its first slash, have spare ones, or be the directory under the mount. */
static bool set_scope(struct cgroups *cgroups, const char *given, struct diag *diag)
{
	struct buffer directory = { 0 };
	bool failed;

	if (is_within(given, &cgroups->mount))
		given += cgroups->mount.length;
	for (size_t length; *given; given += length + (given[length] != '\0')) {
		length = strcspn(given, "/");
		if (length && length <= 2 && !strncmp(given, "..", length))
			return diag_query(diag, NO_SPAN, "a cgroup's path cannot hold . or ..");
		if (length)
			buffer_printf(&cgroups->scope, "/%.*s", (int)length, given);
	}
	buffer_printf(&directory, "%s%s/cgroup.procs", buffer_text(&cgroups->mount),
		      buffer_text(&cgroups->scope));
	failed = directory.failed || cgroups->scope.failed;
	if (!failed && cgroups->scope.length && !file_exists(AT_FDCWD, directory.bytes))
		diag_note(diag, "no cgroup of that path is to be seen, so there are no rows until "
				"it is made");
	buffer_free(&directory);
	return !failed || diag_no_memory(diag);
}

bool cgroups_open(struct cgroups *cgroups, const char *scope, struct diag *diag)
{
	struct stat status;

	cgroups->by_id = (struct map){ .key_width = 1,
				       .entry_size = sizeof(struct known_cgroup),
				       .release = release_entry };
	/* Events give paths from the machine's root, and /proc from the reader's. */
	if (!stat("/proc/self/ns/cgroup", &status) && status.st_ino != INITIAL_CGROUP_NAMESPACE) {
		diag_system(diag, "cannot follow cgroups from inside a cgroup namespace");
		return diag_hint(diag, "Run histql under nsenter -t 1 -C, or give its container "
				       "--cgroupns=host.");
	}
	return (find_mount(&cgroups->mount) || diag_no_memory(diag)) &&
	       (!scope || set_scope(cgroups, scope, diag));
}

void cgroups_close(struct cgroups *cgroups)
{
	map_clear(&cgroups->by_id);
	buffer_free(&cgroups->mount);
	buffer_free(&cgroups->scope);
}
