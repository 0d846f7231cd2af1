#include "source/symbols/mapped_file.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <time.h>
#include <uthash.h>

#include "base/descriptor.h"
#include "base/escape.h"
#include "source/symbols/real_inode.h"
#include "source/symbols/untrusted.h"

#define DELETED " (deleted)"
#define VDSO "[vdso]"

enum {
	/* Beyond this, the images that no process has mapped are dropped. */
	CACHE_BYTES = 64 << 20,
	OVERLAY_LAYER_BITS = 16, /* the highest of an inode number may name the layer */
};

/* The vDSO's is all zeros. */
struct file_version {
	uint64_t device, inode, size, modified, changed;
};

struct cached_image {
	UT_hash_handle hh;
	struct file_version version;
	size_t references;
	int fd; /* until it is read */
	bool is_read;
	struct elf_image image;
};

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t wall_clock_now(void)
{
	struct timespec now;

	(void)clock_gettime(CLOCK_REALTIME, &now);
	return nanoseconds(now);
}

static struct file_version version_of(const struct stat *status)
{
	return (struct file_version){ status->st_dev, status->st_ino, (uint64_t)status->st_size,
				      nanoseconds(status->st_mtim), nanoseconds(status->st_ctim) };
}

struct mapped_file *mapped_file_new(const struct mapping_report *report, uint64_t mapped_at)
{
	struct text path = report->path;
	size_t suffix = strlen(DELETED), directory;
	struct buffer name = { 0 };
	struct mapped_file *file;
	const char *slash;

	if (path.length > suffix && !memcmp(path.bytes + path.length - suffix, DELETED, suffix))
		path.length -= suffix;
	slash = memrchr(path.bytes, '/', path.length);
	directory = slash ? (size_t)(slash + 1 - path.bytes) : 0;
	escape_terminal(&name, (struct text){ path.bytes + directory, path.length - directory });
	file = name.failed ? NULL : calloc(1, sizeof(*file) + path.length + name.length + 2);
	if (file) {
		*file = (struct mapped_file){ .references = 1,
					      .report = *report,
					      .mapped_at = mapped_at };
		file->report.path =
			(struct text){ memcpy(file->path, path.bytes, path.length), path.length };
		file->name = memcpy(file->path + path.length + 1, buffer_text(&name), name.length);
	}
	buffer_free(&name);
	return file;
}

static void close_image(struct image_cache *cache, struct cached_image *cached)
{
	cache->open -= cached->fd >= 0;
	file_close(&cached->fd);
}

static void drop_image(struct image_cache *cache, struct cached_image *cached)
{
	HASH_DEL(cache->images, cached);
	close_image(cache, cached);
	cache->bytes -= cached->is_read ? sizeof(*cached) + cached->image.bytes : 0;
	elf_image_free(&cached->image);
	free(cached);
}

void mapped_file_release(struct image_cache *cache, struct mapped_file *file)
{
	if (!file || --file->references)
		return;
	if (file->image && !--file->image->references &&
	    (!file->image->is_read || cache->bytes > CACHE_BYTES))
		drop_image(cache, file->image);
	free(file);
}

void image_cache_free(struct image_cache *cache)
{
	while (cache->images)
		drop_image(cache, cache->images); /* NOLINT(clang-analyzer-unix.Malloc) */
}

bool mapped_file_is_anonymous(const struct mapped_file *file)
{
	return !file->report.inode && strcmp(file->path, VDSO) != 0 &&
	       strcmp(file->path, "[uprobes]") != 0;
}

static bool is_copied_up(int handle, const struct mapping_report *report)
{
	int fd = untrusted_open(fcntl(handle, F_DUPFD_CLOEXEC, 0));
	struct real_inode real;
	bool is_same = fd >= 0 && real_inode_of(fd, &real) && real.number == report->inode &&
		       real.major == report->major && real.minor == report->minor;

	file_close(&fd);
	return is_same;
}

/* Overlays and subvolumes show stat(2) another device than they show a mapping. */
static bool is_same_inode(int handle, const struct stat *status,
			  const struct mapping_report *report)
{
	bool is_same_device = status->st_dev == makedev(report->major, report->minor);
	struct statfs system;

	if (status->st_ino == report->inode && is_same_device)
		return true;
	if (fstatfs(handle, &system))
		return false;
	if ((uint32_t)system.f_type == OVERLAYFS_SUPER_MAGIC)
		return !((status->st_ino ^ report->inode) << OVERLAY_LAYER_BITS) ||
		       (!is_same_device && is_copied_up(handle, report));
	return (uint32_t)system.f_type == BTRFS_SUPER_MAGIC && status->st_ino == report->inode;
}

/* A time in the future only shows that some clock was wrong. */
static bool is_after_mapping(const struct mapped_file *file, struct timespec time)
{
	return nanoseconds(time) > file->mapped_at && nanoseconds(time) <= wall_clock_now();
}

/*
 * An inode's number is used again once it is deleted, and only its change time cannot be forged.
 * That of a file which is still mapped also moves when it merely loses its name.
 */
static int if_unchanged(const struct mapped_file *file, int handle, const struct stat *status,
			bool is_mapped)
{
	if (handle >= 0 && (!is_same_inode(handle, status, &file->report) ||
			    is_after_mapping(file, is_mapped ? status->st_mtim : status->st_ctim)))
		file_close(&handle);
	return handle;
}

static int find_file(const struct mapped_file *file, const struct search_tasks *tasks,
		     struct stat *status)
{
	const struct mapping_report *report = &file->report;
	int handle = -1;

	for (size_t i = 0; handle < 0 && i < tasks->count; i++) {
		int root;

		handle = untrusted_find_mapped(tasks->items[i], report->start, report->end, status);
		handle = if_unchanged(file, handle, status, true);
		if (handle >= 0)
			break;
		root = untrusted_root(tasks->items[i]);
		handle = if_unchanged(file, untrusted_find(root, file->path, true, status), status,
				      false);
		file_close(&root);
	}
	return handle;
}

/* All programs of one word size share a vDSO, and only 64-bit ones have it above 4 GiB. */
static bool is_our_vdso(const struct mapped_file *file)
{
	return !strcmp(file->path, VDSO) && sizeof(void *) == sizeof(uint64_t) &&
	       file->report.start > UINT32_MAX && getauxval(AT_SYSINFO_EHDR);
}

static int copy_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
	int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd >= 0 &&
	    file_write_all(fd, (const char *)header,
			   header->e_shoff + (size_t)header->e_shnum * header->e_shentsize))
		file_close(&fd);
	return fd;
}

static bool attach(struct image_cache *cache, struct mapped_file *file,
		   const struct search_tasks *tasks)
{
	struct stat status = { 0 };
	int handle = file->report.inode ? find_file(file, tasks, &status) : -1;
	struct file_version version = { 0 };
	struct cached_image *cached;

	if (handle < 0 && !is_our_vdso(file))
		return true;
	if (handle >= 0)
		version = version_of(&status);
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
	HASH_FIND(hh, cache->images, &version, sizeof(version), cached);
	if (!cached && (cached = calloc(1, sizeof(*cached)))) {
		cached->version = version;
		HASH_ADD(hh, cache->images, version, sizeof(version), cached);
		if (!cached->hh.tbl) {
			free(cached);
			cached = NULL;
		} else {
			cached->fd = handle >= 0 ? untrusted_open(handle) : copy_vdso();
			cache->open += cached->fd >= 0;
			handle = -1;
		}
	}
	file_close(&handle);
	if (cached)
		cached->references++;
	file->image = cached;
	return cached;
}

bool mapped_file_hold(struct image_cache *cache, struct mapped_file *file)
{
	const struct search_tasks tasks = { { file->report.task, 0 }, 2 };

	return file->image || !file->report.inode || cache->open >= cache->most_open ||
	       attach(cache, file, &tasks);
}

static bool was_rewritten(const struct cached_image *cached)
{
	struct stat status;

	return cached->version.inode &&
	       (fstat(cached->fd, &status) || version_of(&status).size != cached->version.size ||
		version_of(&status).modified != cached->version.modified);
}

static bool read_image(struct image_cache *cache, struct cached_image *cached, const char *path,
		       const struct search_tasks *tasks)
{
	int roots[ARRAY_SIZE(tasks->items)];
	const struct debug_search search = { path, roots, tasks->count };
	bool ok;

	for (size_t i = 0; i < tasks->count; i++)
		roots[i] = untrusted_root(tasks->items[i]);
	ok = elf_image_read(&cached->image, cached->fd, &search, cache->wants_cfi);
	for (size_t i = 0; i < tasks->count; i++)
		file_close(&roots[i]);
	if (!ok || was_rewritten(cached))
		elf_image_free(&cached->image);
	close_image(cache, cached);
	cached->is_read = true;
	cache->bytes += sizeof(*cached) + cached->image.bytes;
	return ok;
}

bool mapped_file_image(struct image_cache *cache, struct mapped_file *file,
		       const struct search_tasks *tasks, struct elf_image **image)
{
	*image = NULL;
	if (!file->image && !file->is_lost && !attach(cache, file, tasks))
		return false;
	file->is_lost = !file->image;
	if (file->is_lost)
		return true;
	*image = &file->image->image;
	return file->image->is_read || read_image(cache, file->image, file->path, tasks);
}
