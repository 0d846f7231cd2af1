/* source/probes/program_sites.c - finds the functions of a program or a library, with libelf. */
#include "catalog/function_set.h"
#include "source/probes/sites.h"

enum sought {
	SOUGHT_SITES,
	SOUGHT_MATCHES, /* as they are */
	SOUGHT_STATIC_PROBES,
};

#ifdef HAVE_ELF

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "source/file.h"
#include "source/lookup.h"
#include "source/probes/program.h"

enum {
	OLD_VERSION = 0x8000 /* marks a symbol that only programs linked long ago use */
};

struct search {
	struct machine *machine;
	const char *path, *pattern;
	Elf *elf;
	struct function_set list; /* of `pattern` */
	bool *is_matched;	  /* for each of those */
	struct sites matches;
	struct nearest nearest;
	const char *fragment;
	enum sought sought;
	bool has_all_symbols, is_go, is_arm;
};

static bool matches_any(const struct search *search, const char *name)
{
	bool matches = false;

	for (size_t i = 0; i < search->list.count; i++)
		if (pattern_matches(search->list.items[i].written, name))
			matches = search->is_matched[i] = true;
	return matches;
}

static void consider(struct search *search, const GElf_Sym *symbol, const char *name)
{
	struct arena *arena = &search->machine->scratch;
	const char *version = strchr(name, '@');
	struct site site = { .module = "" };

	if (version && version[1] != '@')
		return;
	if (version)
		name = arena_text(arena, name, (size_t)(version - name));
	if (!matches_any(search, name)) {
		if (is_fragment_of(name, search->pattern))
			search->fragment = name;
		nearest_offer(&search->nearest, name);
		return;
	}
	if (!program_offset(search->elf, symbol->st_value, PF_X, &site.address))
		return;
	site.function = arena_text(arena, name, strlen(name));
	site.location = arena_printf(arena, "%s:0x%" PRIx64, search->path, site.address);
	if (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
		site.obstacle = "an indirect function (IFUNC), which only picks the real one "
				"when a program starts";
	else if (search->is_arm && symbol->st_value & 1)
		site.obstacle = THUMB_OBSTACLE;
	LIST_PUSH(arena, search->matches, site);
}

static void read_symbols(struct search *search, Elf_Scn *section, const GElf_Shdr *header,
			 Elf_Data *versions)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Versym version;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(search->elf, header->sh_link, symbol.st_name);
		unsigned type = GELF_ST_TYPE(symbol.st_info);

		if (!name || !name[0] || symbol.st_shndx == SHN_UNDEF ||
		    (type != STT_FUNC && type != STT_GNU_IFUNC))
			continue;
		if (!versions || !gelf_getversym(versions, i, &version) || !(version & OLD_VERSION))
			consider(search, &symbol, name);
	}
}

static void read_sections(struct search *search)
{
	Elf_Data *versions = NULL;
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(search->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(search->elf, section));) {
		const char *name;

		if (!gelf_getshdr(section, &header))
			continue;
		name = elf_strptr(search->elf, names, header.sh_name);
		search->is_go |= name && starts_with(name, ".go.buildinfo");
		search->has_all_symbols |= header.sh_type == SHT_SYMTAB;
		if (header.sh_type == SHT_GNU_versym)
			versions = elf_getdata(section, NULL);
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(search->elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			read_symbols(search, section, &header,
				     header.sh_type == SHT_DYNSYM ? versions : NULL);
}

static bool report_missing(const struct search *search, struct diag *diag)
{
	if (search->fragment) {
		diag_query(diag, NO_SPAN,
			   "cannot probe \"%s\": the compiler inlined it or changed its "
			   "arguments",
			   search->pattern);
		return diag_hint(diag,
				 "What is left of it is \"%s\", which may not see every call.",
				 search->fragment);
	}
	diag_query(diag, NO_SPAN, "%s has no function %s\"%s\"%s", search->path,
		   pattern_is_glob(search->pattern) ? "that matches " : "", search->pattern,
		   search->has_all_symbols ? ""
					   : "; it is stripped, and names only what it exports");
	lookup_suggest(&search->nearest, diag);
	return false;
}

static bool search_file(struct search *search, struct sites *sites, struct diag *diag)
{
	struct program_file file = { search->machine, search->path, .elf = search->elf };
	struct sites places = { 0 };
	GElf_Ehdr header;

	if (errno == ENOMEM)
		return diag_no_memory(diag);
	if (!search->elf || !gelf_getehdr(search->elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN))
		return diag_query(diag, NO_SPAN, "%s is not an ELF program or library",
				  search->path);
	file.architecture = header.e_machine;
	if (search->sought == SOUGHT_STATIC_PROBES)
		return program_static_probes(&file, search->pattern, &places, diag) &&
		       sites_select(search->machine, search->pattern, &places, sites, diag);
	search->is_arm = header.e_machine == EM_ARM;
	if (!function_set_add(&search->machine->scratch, &search->list, search->pattern, diag))
		return false;
	search->is_matched = NEW_ARRAY(&search->machine->scratch, bool, search->list.count);
	read_sections(search);
	if (errno == ENOMEM)
		return diag_no_memory(diag);
	if (search->sought == SOUGHT_MATCHES) {
		*sites = search->matches;
		return true;
	}
	/* Go moves its stacks, and crashes on the return address that a probe plants. */
	sites->forbids_returns = search->is_go;
	sites->has_other_convention =
		search->is_go || (header.e_ident[EI_CLASS] == ELFCLASS64) !=
					 (search->machine->long_size == sizeof(uint64_t));
	/* The commas of a C++ signature make no list. */
	if ((!search->matches.count || strchr(search->pattern, '(')) &&
	    !program_places(&file, search->pattern, &places, diag))
		return false;
	sites->is_inside_function = places.is_inside_function;
	if (places.count)
		return sites_select(search->machine, search->pattern, &places, sites, diag);
	for (size_t i = 0; i < search->list.count; i++) {
		if (!search->is_matched[i] || !search->matches.count) {
			search->pattern = search->list.items[i].written;
			return report_missing(search, diag);
		}
	}
	if (sites_select(search->machine, search->pattern, &search->matches, sites, diag))
		return true;
	lookup_suggest(&search->nearest, diag);
	return false;
}

/* Catches a lack of memory here, so that the caller can still close the ELF file. */
static bool search_guarded(struct search *search, struct sites *sites, struct diag *diag)
{
	struct machine *machine = search->machine;
	jmp_buf exhausted;
	bool found;

	machine->arena.exhausted = machine->scratch.exhausted = &exhausted;
	if (setjmp(exhausted))
		found = diag_no_memory(diag);
	else
		found = search_file(search, sites, diag);
	machine->arena.exhausted = machine->scratch.exhausted = &machine->exhausted;
	return found;
}

/* A probe's definition is split at blanks, ends at a #, and has no way to quote. */
static bool fits_definition(const char *path)
{
	for (const unsigned char *at = (const unsigned char *)path; *at; at++)
		if (*at <= ' ' || *at == '#' ||
		    *at == 0xa0) /* a blank to the kernel, as in Latin-1 */
			return false;
	return true;
}

static bool search_program(struct machine *machine, const char *file, const char *pattern,
			   enum sought sought, struct sites *sites, struct diag *diag)
{
	const char *named = program_find(machine, file);
	char real[PATH_MAX];
	struct search search = { machine, named ? realpath(named, real) : NULL, pattern,
				 .nearest = { .wanted = pattern }, .sought = sought };
	bool found;
	int fd;

	if (!search.path) {
		diag_query(diag, NO_SPAN, "cannot find the program or library \"%s\"", file);
		return diag_hint(diag, "Give its path, or its whole name, such as libc.so.6.");
	}
	if (!fits_definition(search.path)) {
		diag_query(diag, NO_SPAN,
			   "the kernel cannot probe a file with a blank or a # in its "
			   "path: %s",
			   search.path);
		return diag_hint(diag, "Probe a hard link to it that has a plainer path.");
	}
	named = arena_printf(&machine->arena, "%s", named);
	fd = open(search.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return machine_unreadable(machine, search.path, errno, diag);
	elf_version(EV_CURRENT);
	errno = 0; /* libelf has no public name for its own lack of memory */
	search.elf = elf_begin(fd, ELF_C_READ, NULL);
	found = search_guarded(&search, sites, diag);
	elf_end(search.elf);
	close(fd);
	sites->file = named;
	return found;
}

#else

static bool search_program(struct machine *machine, const char *file, const char *pattern,
			   enum sought sought, struct sites *sites, struct diag *diag)
{
	(void)machine;
	(void)sought;
	(void)sites;
	return diag_system(diag,
			   "cannot look for \"%s\" in %s: this histql was built without libelf",
			   pattern, file);
}

#endif

bool program_sites(struct machine *machine, const char *file, const char *pattern,
		   struct sites *sites, struct diag *diag)
{
	return search_program(machine, file, pattern, SOUGHT_SITES, sites, diag);
}

bool program_matches(struct machine *machine, const char *file, const char *pattern,
		     struct sites *matches, struct diag *diag)
{
	return search_program(machine, file, pattern, SOUGHT_MATCHES, matches, diag);
}

bool static_probe_sites(struct machine *machine, const char *file, const char *pattern,
			struct sites *sites, struct diag *diag)
{
	return search_program(machine, file, pattern, SOUGHT_STATIC_PROBES, sites, diag);
}
