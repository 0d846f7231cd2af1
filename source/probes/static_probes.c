/*
 * source/probes/static_probes.c - finds a program's static probes (USDT) in its notes.
 *
 * A note has three addresses: of the probe, of the section .stapsdt.base when the file was linked,
 * and of the semaphore or 0. Three strings follow: the provider, the name and the arguments.
 */
#include <inttypes.h>
#include <limits.h>

#include "source/file.h"
#include "source/probes/program.h"

enum {
	NOTE_TYPE = 3,
	LISTED_BYTES = 300,
};

enum {
	OF_PROBE,
	OF_BASE,
	OF_SEMAPHORE,
	ADDRESSES
};
enum {
	PROVIDER,
	NAME,
	ARGUMENTS,
	NOTE_STRINGS
};

struct note {
	uint64_t addresses[ADDRESSES];
	const char *strings[NOTE_STRINGS];
};

struct notes_search {
	struct program_file *file;
	const char *pattern;
	uint64_t base; /* where .stapsdt.base is now; or 0 */
	struct sites *matches;
	struct buffer others; /* the names that do not match, each between blanks */
};

static bool note_parse(Elf *elf, const unsigned char *bytes, size_t size, struct note *note)
{
	size_t word = gelf_getclass(elf) == ELFCLASS64 ? sizeof(uint64_t) : sizeof(uint32_t);
	bool is_big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
	size_t at = ADDRESSES * word;

	*note = (struct note){ 0 };
	if (size < at)
		return false;
	for (size_t i = 0; i < at; i++)
		note->addresses[i / word] |=
			(uint64_t)bytes[i]
			<< CHAR_BIT * (is_big_endian ? word - 1 - i % word : i % word);
	for (size_t i = 0; i < NOTE_STRINGS; i++) {
		if (!memchr(bytes + at, '\0', size - at))
			return false;
		note->strings[i] = (const char *)bytes + at;
		at += strlen(note->strings[i]) + 1;
	}
	return true;
}

/* Blanks part the arguments, but Arm also has one in [sp, 12]. */
static void add_arguments(struct program_file *file, const char *text, uint64_t address,
			  struct site *site)
{
	struct arena *arena = &file->machine->arena;

	site->declaration = arena_printf(arena, "%s", text);
	for (text += strspn(text, " "); *text && site->arguments.count < STATIC_ARGUMENTS;
	     text += strspn(text, " ")) {
		size_t length = strcspn(text, " ");

		if (memchr(text, '[', length))
			length = strcspn(text, "]") + (strchr(text, ']') != NULL);
		LIST_PUSH(arena, site->arguments,
			  static_argument_parse(file, arena_text(arena, text, length), address));
		text += length;
	}
}

static void consider(struct notes_search *search, const struct note *note)
{
	struct program_file *file = search->file;
	struct arena *arena = &file->machine->scratch;
	/* prelink moves a file, and leaves its notes as they were. */
	uint64_t moved = search->base && note->addresses[OF_BASE]
				 ? search->base - note->addresses[OF_BASE]
				 : 0;
	uint64_t address = note->addresses[OF_PROBE] + moved, semaphore = 0;
	struct site site = { .module = "",
			     .function = arena_printf(arena, "%s:%s", note->strings[PROVIDER],
						      note->strings[NAME]) };

	if (!pattern_matches(search->pattern,
			     strchr(search->pattern, ':') ? site.function : note->strings[NAME])) {
		if (search->others.length < LISTED_BYTES &&
		    !strstr(buffer_text(&search->others),
			    arena_printf(arena, " %s,", site.function)))
			buffer_printf(&search->others, " %s,", site.function);
		return;
	}
	/* The linker leaves the note of a function that it has dropped. */
	if (!program_offset(file->elf, address, PF_X, &site.address))
		return;
	site.obstacle = program_obstacle_at(file, address);
	if (note->addresses[OF_SEMAPHORE] &&
	    !program_offset(file->elf, note->addresses[OF_SEMAPHORE] + moved, PF_W, &semaphore))
		site.obstacle = "behind a semaphore that is not among the file's data";
	site.location = arena_printf(arena, "%s:0x%" PRIx64, file->path, site.address);
	if (semaphore)
		site.location = arena_printf(arena, "%s(0x%" PRIx64 ")", site.location, semaphore);
	add_arguments(file, note->strings[ARGUMENTS], address, &site);
	LIST_PUSH(arena, *search->matches, site);
}

static void read_notes(struct notes_search *search, Elf_Data *data)
{
	static const char owner[] = "stapsdt";
	size_t name, description;
	struct note note;
	GElf_Nhdr header;

	for (size_t at = 0; data && (at = gelf_getnote(data, at, &header, &name, &description));) {
		const unsigned char *bytes = data->d_buf;

		if (header.n_type == NOTE_TYPE && header.n_namesz == sizeof(owner) &&
		    !memcmp(bytes + name, owner, sizeof(owner)) &&
		    note_parse(search->file->elf, bytes + description, header.n_descsz, &note))
			consider(search, &note);
	}
}

bool program_static_probes(struct program_file *file, const char *pattern, struct sites *matches,
			   struct diag *diag)
{
	struct notes_search search = { file, pattern, .matches = matches,
				       .others.arena = &file->machine->scratch };
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(file->elf, names, header.sh_name)
					   : NULL;

		if (name && !strcmp(name, ".stapsdt.base"))
			search.base = header.sh_addr;
	}
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			read_notes(&search, elf_getdata(section, NULL));
	if (matches->count)
		return true;
	if (!search.others.length)
		return diag_query(diag, NO_SPAN, "%s has no static probes", file->path);
	diag_query(diag, NO_SPAN, "%s has no static probe \"%s\"", file->path, pattern);
	return diag_hint(diag, "It has%.*s%s.", (int)search.others.length - 1, search.others.bytes,
			 search.others.length < LISTED_BYTES ? "" : " and more: see readelf -n");
}
