/*
 * source/files/perf_data/symbols.c - finds the kernel's symbols and the programs that were
 * recorded.
 *
 * A wrong name is worse than none, so what is used must have the recorded build id. It is sought in
 * its own place, and in ~/.debug, which `perf record` fills and `perf archive` carries elsewhere.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <uthash.h>

#include "base/descriptor.h"
#include "source/file.h"
#include "source/files/perf_data/perf_data.h"
#include "source/symbols/untrusted.h"

/* No file has it, and unlike 0 it does not stand for anonymous memory. */
#define NO_INODE UINT64_MAX

struct sought_file {
	UT_hash_handle hh;
	struct stat status;
	const char *path; /* on this machine; "" if it was not found */
	const char *name; /* for frames */
	char bytes[];	  /* the key, which is the build id and the recorded path; and those two */
};

static const char *cached_path(struct buffer *out, struct text build_id, const char *file)
{
	const char *home = secure_getenv("HOME");

	out->length = 0;
	buffer_printf(out, "%s/.debug/.build-id/", home ? home : "");
	for (size_t i = 0; i < build_id.length; i++)
		buffer_printf(out, "%s%02x", i == 1 ? "/" : "", (unsigned char)build_id.bytes[i]);
	buffer_printf(out, "/%s", file);
	return buffer_text(out);
}

/* The pipe form has no build ids. There the release must do, with the kernel's place in memory. */
static bool is_running_kernel(struct perf_data *data, struct text build_id)
{
	struct buffer *notes = &data->tracing.scratch;
	struct utsname running;

	if (!build_id.length)
		return !uname(&running) && !strcmp(running.release, data->release);
	return !file_read(AT_FDCWD, "/sys/kernel/notes", notes) &&
	       memmem(notes->bytes, notes->length, build_id.bytes, build_id.length);
}

/* Each boot puts the kernel elsewhere as a whole, and its modules each on their own. */
static void relocate(struct kallsyms *symbols, uint64_t distance)
{
	size_t kept = 0;

	LIST_EACH(symbol, *symbols) {
		if (symbol->module[0] || symbol->address + distance < (uint64_t)LARGEST_SYMBOL ||
		    (kept && symbol->address + distance < symbols->items[kept - 1].address))
			continue;
		symbols->items[kept] = *symbol;
		symbols->items[kept++].address += distance;
	}
	symbols->count = kept;
}

/* Leaves no symbols if those at `path` will not do. False if memory runs out. */
static bool try_symbols(struct perf_data *data, const char *path, bool may_move)
{
	struct kallsyms *symbols = &data->tracing.symbols;
	uint64_t anchor;

	if (file_read(AT_FDCWD, path, &symbols->text))
		return !symbols->text.failed;
	if (!kallsyms_parse(symbols))
		return false;
	anchor = kallsyms_address(symbols, data->anchor);
	if (!anchor || (anchor != data->anchor_address && !may_move))
		symbols->count = 0;
	else if (anchor != data->anchor_address)
		relocate(symbols, data->anchor_address - anchor);
	return true;
}

bool perf_load_kernel_symbols(struct perf_data *data, struct diag *diag)
{
	struct text build_id = data->kernel_build_id.length
				       ? data->kernel_build_id
				       : perf_build_id_of(data, text_of(KERNEL_MAPPING));
	const struct kallsyms *symbols = &data->tracing.symbols;
	struct buffer path = { 0 };
	bool ok = true;

	if (data->has_sought_symbols)
		return true;
	/* Only an old perf put them into the file. */
	(void)tracing_data_ops.find_symbol(&data->tracing.recording.catalog, 0, NULL, diag);
	if (diag->failure)
		return false;
	if (!symbols->count && data->anchor && is_running_kernel(data, build_id))
		ok = try_symbols(data, "/proc/kallsyms", build_id.length);
	if (ok && !symbols->count && data->anchor && build_id.length)
		ok = try_symbols(data, cached_path(&path, build_id, "kallsyms"), true) &&
		     !path.failed;
	buffer_free(&path);
	if (!ok)
		return diag_no_memory(diag);
	if (!symbols->count)
		diag_note(
			diag,
			"kernel addresses have no names: the symbols of the kernel that %s is from "
			"are not to be had here; `perf archive` packs them for ~/.debug",
			data->tracing.input.path);
	data->has_sought_symbols = true;
	return true;
}

static bool has_build(const char *path, struct text build_id, struct stat *status)
{
	int root = untrusted_root(0), fd = untrusted_open(untrusted_find(root, path, true, status));
	bool has = fd >= 0 && elf_has_build_id(fd, build_id);

	file_close(&fd);
	file_close(&root);
	return has;
}

/* Where the build is to be found, or "". It lasts until `scratch` is used again. */
static const char *seek(struct buffer *scratch, const char *path, struct text build_id,
			struct stat *status)
{
	const char *cached =
		cached_path(scratch, build_id, strcmp(path, "[vdso]") ? "elf" : "vdso");

	if (has_build(path, build_id, status))
		return path;
	return has_build(cached, build_id, status) ? cached : "";
}

static struct sought_file *remember(struct file_finder *finder, const struct mapped_file *recorded,
				    struct text build_id, struct text key)
{
	struct buffer scratch = { 0 };
	struct stat status = { 0 };
	const char *path = seek(&scratch, recorded->path, build_id, &status);
	size_t path_bytes = strlen(path) + 1, name_bytes = strlen(recorded->name) + 1;
	struct sought_file *sought =
		scratch.failed ? NULL
			       : calloc(1, sizeof(*sought) + key.length + path_bytes + name_bytes);

	if (sought) {
		memcpy(sought->bytes, key.bytes, key.length);
		sought->status = status;
		sought->path = memcpy(sought->bytes + key.length, path, path_bytes);
		sought->name =
			memcpy(sought->bytes + key.length + path_bytes, recorded->name, name_bytes);
		HASH_ADD_KEYPTR(hh, finder->sought, sought->bytes, key.length, sought);
	}
	buffer_free(&scratch);
	if (!sought || sought->hh.tbl)
		return sought;
	free(sought);
	return NULL;
}

static const struct sought_file *find(struct file_finder *finder,
				      const struct mapped_file *recorded, struct text build_id)
{
	struct buffer *key = &finder->scratch;
	struct sought_file *sought;

	key->length = 0;
	buffer_add(key, build_id.bytes, build_id.length);
	buffer_puts(key, recorded->path);
	if (key->failed)
		return NULL;
	HASH_FIND(hh, finder->sought, key->bytes, key->length, sought);
	return sought ? sought : remember(finder, recorded, build_id, buffer_contents(key));
}

/* With no build id, it must still be the inode that was mapped, and be older than the recording. */
struct mapped_file *perf_mapped_file(struct file_finder *finder, const struct perf_record *record)
{
	struct mapping_report report = record->map;
	struct text build_id = record->build_id.length
				       ? record->build_id
				       : perf_build_id_of(finder->data, report.path);
	const struct sought_file *sought;
	struct mapped_file *file;

	file = mapped_file_new(&report, finder->data->written_at);
	if (!file || (!build_id.length && (report.inode || starts_with(file->path, "//"))))
		return file;
	sought = find(finder, file, build_id);
	free(file);
	if (!sought)
		return NULL;
	report.path = text_of(sought->path);
	report.inode = sought->path[0] ? sought->status.st_ino : NO_INODE;
	report.major = major(sought->status.st_dev);
	report.minor = minor(sought->status.st_dev);
	file = mapped_file_new(&report, wall_clock_now());
	if (file)
		file->name = sought->name;
	return file;
}

void file_finder_free(struct file_finder *finder)
{
	struct sought_file *sought = finder->sought, *next;

	HASH_CLEAR(hh, finder->sought);
	for (; sought; sought = next) {
		next = sought->hh.next;
		free(sought);
	}
	buffer_free(&finder->scratch);
}
