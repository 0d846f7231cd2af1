/*
 * The file is untrusted, and may change while it is read. So it is never mapped, and the sizes that
 * it states are checked before libelf allocates them. libdwfl is not used, as it does neither, and
 * would ask debuginfod.
 */
#include "source/symbols/elf_image.h"

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/descriptor.h"
#include "source/symbols/untrusted.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

enum {
	MOST_TABLE_BYTES = 1 << 30, /* of all symbols, strings and notes in one file */
	MOST_CFI_BYTES = 256 << 20,
	MOST_CHECKSUM_BYTES = 1 << 30,
};

struct elf_file {
	int fd;
	Elf *elf; /* NULL unless the file can be used */
	struct stat status;
	GElf_Ehdr header;
	bool is_out_of_memory;
};

/* With a count of 0 in the header, the real one is elsewhere and has no bound. */
static bool has_plain_counts(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (!untrusted_read(fd, &header, sizeof(header), 0))
		return false;
	if (header.narrow.e_ident[EI_CLASS] == ELFCLASS32)
		return (header.narrow.e_shnum || !header.narrow.e_shoff) &&
		       header.narrow.e_phnum != PN_XNUM;
	return (header.wide.e_shnum || !header.wide.e_shoff) && header.wide.e_phnum != PN_XNUM;
}

static const char *section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	const char *name = elf_strptr(file->elf, file->header.e_shstrndx, header->sh_name);

	return name ? name : "";
}

static bool take_room(uint64_t *room, uint64_t size)
{
	bool fits = size <= *room;

	*room -= fits ? size : 0;
	return fits;
}

static bool has_bounded_tables(const struct elf_file *file)
{
	uint64_t room = MOST_TABLE_BYTES;
	GElf_Phdr segment;
	GElf_Shdr header;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE && !take_room(&room, segment.p_filesz))
			return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header))
			return false;
		if ((header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM ||
		     header.sh_type == SHT_STRTAB || header.sh_type == SHT_NOTE) &&
		    (header.sh_flags & SHF_COMPRESSED || !take_room(&room, header.sh_size)))
			return false;
	}
	return true;
}

static struct elf_file elf_file_open(int fd)
{
	struct elf_file file = { .fd = fd };

	if (fd < 0 || fstat(fd, &file.status) || !has_plain_counts(fd))
		return file;
	elf_version(EV_CURRENT);
	file.elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!file.elf || !gelf_getehdr(file.elf, &file.header) || !has_bounded_tables(&file)) {
		elf_end(file.elf);
		file.elf = NULL;
	}
	return file;
}

/* `name` may be NULL. */
static Elf_Scn *find_section(const struct elf_file *file, unsigned type, const char *name,
			     GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, header) &&
		    (name ? !strcmp(section_name(file, header), name) : header->sh_type == type))
			return section;
	return NULL;
}

/* Of several names for one function, the one that programs call: `read`, and not `__libc_read`. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name)
{
	size_t length = strnlen(name, UINT8_MAX);
	uint32_t is_public = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;

	return (uint32_t)(name[0] != '_') << 9 | is_public << 8 | (UINT8_MAX - (uint32_t)length);
}

static bool read_names(struct elf_file *file, size_t section, struct buffer *names)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(file->elf, section), &header) ||
	    header.sh_type != SHT_STRTAB || header.sh_size > MOST_TABLE_BYTES ||
	    header.sh_size > (uint64_t)file->status.st_size)
		return false;
	file->is_out_of_memory |= !buffer_reserve(names, header.sh_size);
	if (names->failed ||
	    !untrusted_read(file->fd, names->bytes, header.sh_size, header.sh_offset))
		return false;
	names->length = header.sh_size;
	names->bytes[names->length] = '\0';
	/* A library's full table has names such as malloc@@GLIBC_2.2.5. */
	for (char *at = names->bytes, *end = at + names->length;
	     (at = memchr(at, '@', (size_t)(end - at)));)
		*at++ = '\0';
	return true;
}

/* Returns whether it found a function. */
static bool read_symbols(struct elf_file *file, unsigned type, struct symbol_table *table)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(file, type, NULL, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	/* On 32-bit Arm the lowest bit only says that the code is Thumb. */
	uint64_t mask = file->header.e_machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX;
	GElf_Sym symbol;

	if (!data || !read_names(file, header.sh_link, &table->names))
		return false;
	for (int i = 0; !file->is_out_of_memory && gelf_getsym(data, i, &symbol); i++) {
		unsigned kind = GELF_ST_TYPE(symbol.st_info);

		if ((kind != STT_FUNC && kind != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF ||
		    !symbol.st_size || symbol.st_name >= table->names.length ||
		    !table->names.bytes[symbol.st_name])
			continue;
		file->is_out_of_memory = !symbol_table_add(
			table,
			(struct user_symbol){
				.address = symbol.st_value & mask,
				.size = symbol.st_size,
				.name = symbol.st_name,
				.rank = rank_of(&symbol, table->names.bytes + symbol.st_name),
			});
	}
	symbol_table_sort(table);
	return table->count;
}

static struct text build_id_of(const struct elf_file *file)
{
	const void *bytes = NULL;
	ssize_t length = dwelf_elf_gnu_build_id(file->elf, &bytes);

	return length > 1 && length <= LONGEST_BUILD_ID ? (struct text){ bytes, (size_t)length }
							: (struct text){ "", 0 };
}

bool elf_has_build_id(int fd, struct text id)
{
	struct elf_file file = elf_file_open(fd);
	struct text own = file.elf ? build_id_of(&file) : text_of("");
	bool has;

	while (id.length > own.length && !id.bytes[id.length - 1])
		id.length--;
	has = own.length && own.length == id.length && !memcmp(own.bytes, id.bytes, id.length);
	elf_end(file.elf);
	return has;
}

static bool has_checksum(const struct elf_file *file, GElf_Word wanted)
{
	uint64_t size = (uint64_t)file->status.st_size;
	unsigned char block[1 << 14];
	uLong sum = 0;

	for (uint64_t at = 0; at < size; at += sizeof(block)) {
		size_t length = size - at < sizeof(block) ? size - at : sizeof(block);

		if (size > MOST_CHECKSUM_BYTES || !untrusted_read(file->fd, block, length, at))
			return false;
		sum = crc32(sum, block, (uInt)length);
	}
	return sum == wanted;
}

/* What a program says of its debug file. */
struct debug_link {
	struct elf_file *program;
	struct text build_id;
	const char *name; /* or NULL */
	GElf_Word checksum;
};

static bool belongs_to(const struct elf_file *debug, const struct debug_link *link)
{
	struct text id = build_id_of(debug);

	if (!link->build_id.length)
		return has_checksum(debug, link->checksum);
	return id.length == link->build_id.length &&
	       !memcmp(id.bytes, link->build_id.bytes, id.length);
}

static bool try_debug_file(const struct debug_link *link, int root, const char *path,
			   struct symbol_table *table)
{
	struct stat status;
	int handle = untrusted_find(root, path, true, &status);
	struct elf_file debug;
	bool found;

	/* The program's owner must not get another user's file read. */
	if (handle >= 0 && status.st_uid != link->program->status.st_uid &&
	    (status.st_uid || !(status.st_mode & S_IROTH)))
		file_close(&handle);
	debug = elf_file_open(untrusted_open(handle));
	found = debug.elf && belongs_to(&debug, link) && read_symbols(&debug, SHT_SYMTAB, table);
	link->program->is_out_of_memory |= debug.is_out_of_memory;
	elf_end(debug.elf);
	file_close(&debug.fd);
	return found;
}

static bool search_root(const struct debug_link *link, int root, const char *program,
			struct symbol_table *table)
{
	static const struct {
		const char *before, *after; /* the program's directory */
	} places[] = { { "", "" }, { "", "/.debug" }, { DEBUG_DIRECTORY, "" } };
	const char *slash = strrchr(program, '/');
	char path[PATH_MAX], id[2 * LONGEST_BUILD_ID + 1];

	for (size_t i = 0; i < link->build_id.length; i++)
		(void)snprintf(id + 2 * i, 3, "%02x", (unsigned char)link->build_id.bytes[i]);
	if (link->build_id.length) {
		(void)snprintf(path, sizeof(path), DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id,
			       id + 2);
		if (try_debug_file(link, root, path, table))
			return true;
	}
	for (size_t i = 0; link->name && slash && i < ARRAY_SIZE(places); i++)
		if (snprintf(path, sizeof(path), "%s%.*s%s/%s", places[i].before,
			     (int)(slash - program), program, places[i].after,
			     link->name) < (int)sizeof(path) &&
		    try_debug_file(link, root, path, table))
			return true;
	return false;
}

static bool read_debug_symbols(struct elf_file *file, const struct debug_search *search,
			       struct symbol_table *table)
{
	struct debug_link link = { .program = file, .build_id = build_id_of(file) };
	GElf_Shdr header;

	if (find_section(file, 0, ".gnu_debuglink", &header) && header.sh_size <= PATH_MAX)
		link.name = dwelf_elf_gnu_debuglink(file->elf, &link.checksum);
	if (link.name && strchr(link.name, '/'))
		link.name = NULL;
	for (size_t i = 0; i < search->root_count; i++)
		if (search_root(&link, search->roots[i], search->path, table))
			return true;
	return false;
}

static void read_segments(const struct elf_file *file, struct elf_image *image)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    image->segment_count < MOST_SEGMENTS)
			image->segments[image->segment_count++] =
				(struct segment){ segment.p_offset, segment.p_filesz,
						  segment.p_vaddr };
}

/* A descriptor of its own, so that the symbols that libelf has read can be freed. */
static void read_cfi(const struct elf_file *file, struct elf_image *image)
{
	struct elf_file own = elf_file_open(file->fd);
	GElf_Shdr frames = { 0 }, index = { 0 };

	if (own.elf && find_section(&own, 0, ".eh_frame", &frames) &&
	    frames.sh_size <= MOST_CFI_BYTES &&
	    (!find_section(&own, 0, ".eh_frame_hdr", &index) || index.sh_size <= MOST_CFI_BYTES))
		image->cfi = dwarf_getcfi_elf(own.elf);
	if (!image->cfi) {
		elf_end(own.elf);
		return;
	}
	image->elf = own.elf;
	image->bytes += frames.sh_size;
	(void)elf_cntl(own.elf, ELF_C_FDDONE);
}

bool elf_image_read(struct elf_image *image, int fd, const struct debug_search *search,
		    bool wants_cfi)
{
	struct symbol_table *symbols = &image->symbols;
	struct elf_file file;

	errno = 0; /* libelf has no public name for its own lack of memory */
	file = elf_file_open(fd);
	if (!file.elf)
		return errno != ENOMEM;
	read_segments(&file, image);
	if (!read_symbols(&file, SHT_SYMTAB, symbols) &&
	    !read_debug_symbols(&file, search, symbols))
		(void)read_symbols(&file, SHT_DYNSYM, symbols);
	if (wants_cfi)
		read_cfi(&file, image);
	elf_end(file.elf);
	image->bytes += symbols->names.length + symbols->capacity * sizeof(*symbols->items);
	return !file.is_out_of_memory;
}

void elf_image_free(struct elf_image *image)
{
	symbol_table_free(&image->symbols);
	if (image->cfi)
		dwarf_cfi_end(image->cfi);
	elf_end(image->elf);
	*image = (struct elf_image){ 0 };
}
