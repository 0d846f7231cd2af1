/* source/probes/program_places.c - finds code by its address, by symbol+offset or by its C++ name.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "source/file.h"
#include "source/probes/program.h"
#include "source/symbols/demangle.h"

bool program_offset(Elf *elf, uint64_t address, unsigned flags, uint64_t *offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & flags) &&
		    address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return true;
		}
	}
	return false;
}

static void read_table(struct program_file *file, Elf_Data *data, size_t names)
{
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, names, symbol.st_name);
		unsigned type = GELF_ST_TYPE(symbol.st_info);

		if (name && symbol.st_shndx != SHN_UNDEF &&
		    (type == STT_FUNC || type == STT_OBJECT))
			LIST_PUSH(&file->machine->scratch, file->symbols,
				  (struct program_symbol){ name, symbol.st_value, symbol.st_size,
							   type == STT_FUNC });
	}
}

void program_read_symbols(struct program_file *file)
{
	GElf_Shdr header;

	if (file->symbols.count)
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			read_table(file, elf_getdata(section, NULL), header.sh_link);
}

static const char *readable_name(const struct program_file *file, const char *name)
{
	struct buffer out = { .arena = &file->machine->scratch };

	demangle(name, &out);
	return buffer_text(&out);
}

static bool is_thumb(const struct program_file *file, uint64_t function)
{
	return file->architecture == EM_ARM && function & 1;
}

static const struct program_symbol *function_around(const struct program_file *file,
						    uint64_t address)
{
	LIST_EACH(symbol, file->symbols)
		if (symbol->is_function &&
		    address - (symbol->address - is_thumb(file, symbol->address)) < symbol->size)
			return symbol;
	return NULL;
}

/* The kernel would put an Arm breakpoint into Thumb code. */
const char *program_obstacle_at(struct program_file *file, uint64_t address)
{
	const struct program_symbol *function;

	if (file->architecture != EM_ARM)
		return NULL;
	program_read_symbols(file);
	function = function_around(file, address);
	if (!function)
		return "in no known function, and so may be " THUMB_OBSTACLE;
	return is_thumb(file, function->address) ? THUMB_OBSTACLE : NULL;
}

/* Elsewhere the kernel refuses what is not aligned, which on Arm is all there is to check. */
static bool splits_instruction(const struct program_file *file, uint64_t offset, uint64_t distance)
{
	Elf_Data *code = file->architecture == EM_X86_64 && distance && distance <= offset
				 ? elf_getdata_rawchunk(file->elf, (int64_t)(offset - distance),
							(size_t)distance, ELF_T_BYTE)
				 : NULL;

	return code && x86_ends_in_instruction(code->d_buf, code->d_size);
}

/* `start` is that of the function that is called `name`. False if there is no code. */
static bool add_place(struct program_file *file, const char *name, uint64_t start,
		      uint64_t distance, struct sites *matches)
{
	struct arena *arena = &file->machine->scratch;
	struct site site = { .function = name, .module = "" };

	if (!program_offset(file->elf, start + distance, PF_X, &site.address))
		return false;
	if (distance)
		site.function = arena_printf(arena, "%s+0x%" PRIx64, name, distance);
	site.location = arena_printf(arena, "%s:0x%" PRIx64, file->path, site.address);
	site.obstacle =
		splits_instruction(file, site.address, distance)
			? "inside a function but not at the start of an instruction, where a "
			  "probe would break the program"
			: program_obstacle_at(file, start);
	matches->is_inside_function |= distance > 0;
	LIST_PUSH(arena, *matches, site);
	return true;
}

/* Decimal, or hexadecimal after 0x. */
static bool is_number(const char *text, uint64_t *number)
{
	bool is_hex = starts_with(text, "0x");
	const char *digits = is_hex ? text + strlen("0x") : text;

	if (!digits[0] || digits[strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789")])
		return false;
	*number = strtoull(digits, NULL, is_hex ? 16 : 10);
	return true;
}

/*
 * Even a stripped file lists its functions for unwinding. The index has four bytes that tell its
 * encoding, a pointer, a count, and for each function its start and its entry, from the index's own
 * address. Returns the last start that is not after `address`, or else `address`.
 */
static uint64_t unwound_start(Elf *elf, uint64_t address)
{
	static const unsigned char usual_encoding[] = { 1, 0x1b, 0x03, 0x3b };
	uint64_t found = address;
	Elf_Data *head, *index;
	const int32_t *words;
	GElf_Phdr segment;
	int at = 0;

	do {
		if (!gelf_getphdr(elf, at++, &segment))
			return address;
	} while (segment.p_type != PT_GNU_EH_FRAME);
	head = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, sizeof(usual_encoding),
				    ELF_T_BYTE);
	index = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, (size_t)segment.p_filesz,
				     ELF_T_SWORD);
	if (!head || !index || memcmp(head->d_buf, usual_encoding, sizeof(usual_encoding)) != 0)
		return address;
	words = index->d_buf;
	for (size_t i = 0; 3 + 2 * i < index->d_size / sizeof(*words) && i < (uint32_t)words[2];
	     i++) {
		uint64_t start = segment.p_vaddr + (uint64_t)words[3 + 2 * i];

		if (start > address)
			break;
		found = start;
	}
	return found;
}

static bool add_address(struct program_file *file, const char *pattern, uint64_t address,
			struct sites *matches, struct diag *diag)
{
	const struct program_symbol *function = function_around(file, address);
	uint64_t start = function ? function->address - is_thumb(file, function->address)
				  : unwound_start(file->elf, address);
	const char *name = function ? readable_name(file, function->name) : pattern;

	if (!function && start != address)
		name = arena_printf(&file->machine->scratch, "0x%" PRIx64, start);
	if (add_place(file, name, start, address - start, matches))
		return true;
	diag_query(diag, NO_SPAN, "%s has no code at the address %s", file->path, pattern);
	return diag_hint(diag, "Give an address as nm or objdump -d shows it.");
}

/* `ns::f` names all of ns::f(int) and ns::f[abi:cxx11](), but not a lambda inside them. */
static bool is_called(const char *whole, const char *pattern)
{
	const char *rest = starts_with(whole, pattern) ? whole + strlen(pattern) : "?";

	return !rest[0] || ((rest[0] == '(' || starts_with(rest, "[abi:")) &&
			    !strstr(rest, "::{") && !strstr(rest, ")::"));
}

/* A signature has stars and brackets of its own, so it is a glob only if it names nothing. */
static bool add_named(struct program_file *file, const char *pattern, uint64_t distance,
		      bool as_glob, struct sites *matches, struct diag *diag)
{
	LIST_EACH(symbol, file->symbols) {
		const char *name = symbol->name;

		if (!symbol->is_function)
			continue;
		/* What has a dot is a fragment that the compiler made. */
		if (starts_with(name, "_Z") && strcmp(name, pattern) != 0 && !strchr(name, '.'))
			name = readable_name(file, name);
		if (as_glob ? !pattern_matches(pattern, name) : !is_called(name, pattern))
			continue;
		if (distance && distance >= symbol->size)
			return diag_query(diag, NO_SPAN, "%s is only %" PRIu64 " bytes long", name,
					  symbol->size);
		(void)add_place(file, name, symbol->address, distance, matches);
	}
	return true;
}

bool program_places(struct program_file *file, const char *pattern, struct sites *matches,
		    struct diag *diag)
{
	const char *plus = strrchr(pattern, '+');
	uint64_t number;

	program_read_symbols(file);
	if (starts_with(pattern, "0x") && is_number(pattern, &number))
		return add_address(file, pattern, number, matches, diag);
	if (!plus || !is_number(plus + 1, &number))
		return add_named(file, pattern, 0, false, matches, diag) &&
		       (matches->count || !pattern_is_glob(pattern) ||
			add_named(file, pattern, 0, true, matches, diag));
	if (!add_named(file, arena_text(&file->machine->scratch, pattern, (size_t)(plus - pattern)),
		       number, false, matches, diag))
		return false;
	LIST_EACH(site, *matches)
		if (site->address != matches->items->address)
			return diag_query(diag, NO_SPAN,
					  "an offset needs one function, and \"%s\" names several",
					  pattern);
	return true;
}
