/* source/probes/program_find.c - finds a program by $PATH, and a library as the loader does. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "source/file.h"
#include "source/probes/sites.h"

#define LOADER_SETTINGS "/etc/ld.so.conf"
#define LOADER_DIRECTORIES "/lib64:/usr/lib64:/lib:/usr/lib"

/* Passes over scripts, and the 32-bit libraries of a 64-bit machine. */
static bool is_native_elf(const struct machine *machine, const char *path, bool any_class)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	unsigned char ident[EI_NIDENT];
	bool is_elf;

	if (fd < 0)
		return false;
	is_elf = read(fd, ident, sizeof(ident)) == (ssize_t)sizeof(ident) &&
		 !memcmp(ident, ELFMAG, SELFMAG);
	close(fd);
	return is_elf && (any_class || (ident[EI_CLASS] == ELFCLASS64) ==
					       (machine->long_size == sizeof(uint64_t)));
}

/* `directories` are between colons or on lines. Other lines of the loader's files are no paths. */
static const char *search(struct machine *machine, const char *directories, const char *file,
			  bool any_class)
{
	char *rest = directories ? arena_printf(&machine->scratch, "%s", directories) : NULL;

	for (const char *directory; (directory = strsep(&rest, ":\n"));) {
		const char *path = arena_printf(&machine->scratch, "%s/%s", directory, file);

		if (directory[0] == '/' && is_native_elf(machine, path, any_class))
			return path;
	}
	return NULL;
}

static bool succeeded(struct machine *machine, int error)
{
	if (error == ENOMEM)
		longjmp(machine->exhausted, 1);
	return !error;
}

static const char *search_settings(struct machine *machine, const char *settings, const char *file)
{
	if (!succeeded(machine, file_read(AT_FDCWD, settings, &machine->text)))
		return NULL;
	return search(machine, machine->text.bytes, file, false);
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *find_library(struct machine *machine, const char *file)
{
	const char *found = search(machine, secure_getenv("LD_LIBRARY_PATH"), file, false), *name;
	LIST(const char *) settings = { 0 };

	if (succeeded(machine, file_list(AT_FDCWD, LOADER_SETTINGS ".d", false, &machine->listing)))
		for (char *rest = machine->listing.bytes; (name = next_line(&rest));)
			if (ends_with(name, ".conf"))
				LIST_PUSH(&machine->scratch, settings,
					  arena_printf(&machine->scratch, LOADER_SETTINGS ".d/%s",
						       name));
	if (settings.count)
		qsort(settings.items, settings.count, sizeof(const char *), compare_texts);
	LIST_PUSH(&machine->scratch, settings, LOADER_SETTINGS);
	LIST_EACH(path, settings)
		if (!found)
			found = search_settings(machine, *path, file);
	return found ? found : search(machine, LOADER_DIRECTORIES, file, false);
}

const char *program_find(struct machine *machine, const char *file)
{
	const char *found = strchr(file, '/') ? file : NULL;
	char here[PATH_MAX];

	if (!found && !strstr(file, ".so"))
		found = search(machine, secure_getenv("PATH"), file, true);
	if (!found)
		found = find_library(machine, file);
	if (!found || found[0] == '/')
		return found;
	return getcwd(here, sizeof(here)) ? arena_printf(&machine->scratch, "%s/%s", here, found)
					  : NULL;
}
