/*
 * source/probes/static_arguments.c - where an argument of a static probe is.
 *
 * The note has its size, negative if it is signed, and an operand as the assembler spells it:
 *
 *     x86       -4@%ebp   -4@$5   8@112(%rsp)   4@counter+8(%rip)
 *     Arm       -4@x1     -4@5    8@[sp, 112]
 *     s390x     -4@%r2    -4@5    8@112(%r15)
 *     RISC-V    -4@a1     -4@5    8@112(sp)
 */
#include <fnmatch.h>
#include <stdlib.h>

#include "source/file.h"
#include "source/probes/program.h"

/* Globs, and the kernel's name for what they match; NULL where that is the same. */
static const struct {
	unsigned architecture;
	const char *spelled, *name;
} registers[] = {
	{ EM_X86_64, "%[re]ax", "ax" },	  { EM_X86_64, "%a[xl]", "ax" },
	{ EM_X86_64, "%[re]bx", "bx" },	  { EM_X86_64, "%b[xl]", "bx" },
	{ EM_X86_64, "%[re]cx", "cx" },	  { EM_X86_64, "%c[xl]", "cx" },
	{ EM_X86_64, "%[re]dx", "dx" },	  { EM_X86_64, "%d[xl]", "dx" },
	{ EM_X86_64, "%*si*", "si" },	  { EM_X86_64, "%*di*", "di" },
	{ EM_X86_64, "%*bp*", "bp" },	  { EM_X86_64, "%*sp*", "sp" },
	{ EM_X86_64, "%r8*", "r8" },	  { EM_X86_64, "%r9*", "r9" },
	{ EM_X86_64, "%r10*", "r10" },	  { EM_X86_64, "%r11*", "r11" },
	{ EM_X86_64, "%r12*", "r12" },	  { EM_X86_64, "%r13*", "r13" },
	{ EM_X86_64, "%r14*", "r14" },	  { EM_X86_64, "%r15*", "r15" },
	{ EM_AARCH64, "x[0-9]", NULL },	  { EM_AARCH64, "x[1-3][0-9]", NULL },
	{ EM_AARCH64, "sp", NULL },	  { EM_ARM, "r[0-9]", NULL },
	{ EM_ARM, "r10", NULL },	  { EM_ARM, "sl", "r10" },
	{ EM_ARM, "[fis]p", NULL },	  { EM_ARM, "lr", NULL },
	{ EM_S390, "%r[0-9]", NULL },	  { EM_S390, "%r1[0-5]", NULL },
	{ EM_RISCV, "[ast][0-9]", NULL }, { EM_RISCV, "s1[01]", NULL },
	{ EM_RISCV, "[gst]p", NULL },	  { EM_RISCV, "ra", NULL },
};

static bool is_x86(const struct program_file *file)
{
	return file->architecture == EM_X86_64 || file->architecture == EM_386;
}

static bool take_register(const struct program_file *file, const char *text, struct fetch *fetch)
{
	unsigned architecture = is_x86(file) ? EM_X86_64 : file->architecture;

	for (size_t i = 0; i < ARRAY_SIZE(registers) && !strpbrk(text, ",:("); i++) {
		if (registers[i].architecture != architecture ||
		    fnmatch(registers[i].spelled, text, 0) != 0)
			continue;
		fetch->origin = FETCH_REGISTER;
		fetch->name = registers[i].name ? registers[i].name : text;
		return true;
	}
	return false;
}

static bool take_number(const char *text, int64_t *number)
{
	char *end;

	text += text[0] == '#';
	*number = (int64_t)strtoull(text, &end, 0);
	return end != text && !*end;
}

static bool take_symbol(struct program_file *file, const char *name, int64_t *address)
{
	bool is_found = false;

	program_read_symbols(file);
	LIST_EACH(symbol, file->symbols) {
		if (strcmp(symbol->name, name) != 0)
			continue;
		if (is_found && (uint64_t)*address != symbol->address)
			return false;
		*address = (int64_t)symbol->address;
		is_found = true;
	}
	return is_found;
}

static bool read_at(int64_t offset, struct fetch *fetch)
{
	fetch->offsets[fetch->depth++] = offset;
	return offset >= -INT32_MAX && offset <= INT32_MAX;
}

/* `text` is NAME, NAME+N or N+NAME. As the probe fires, the instruction pointer is its address. */
static bool take_variable(struct program_file *file, char *text, uint64_t address,
			  struct fetch *fetch)
{
	char *second = strchr(text, '+');
	int64_t place = 0, more = 0;

	if (second)
		*second++ = '\0';
	if (second && take_number(text, &more))
		text = second;
	else if (second && !take_number(second, &more))
		return false;
	*fetch = (struct fetch){ .origin = FETCH_REGISTER, .name = "ip" };
	return take_symbol(file, text, &place) &&
	       read_at((int64_t)((uint64_t)place + (uint64_t)more - address), fetch);
}

static bool take_operand(struct program_file *file, char *text, uint64_t address,
			 struct fetch *fetch)
{
	char *last = text + strlen(text) - (text[0] != '\0'), *base = strchr(text, '(');
	int64_t number = 0;

	if (text[0] == '[' && *last == ']') {
		char *offset = strchr(text, ',');

		*last = '\0';
		if (offset)
			*offset++ = '\0';
		return (!offset || take_number(offset + strspn(offset, " "), &number)) &&
		       take_register(file, text + 1, fetch) && read_at(number, fetch);
	}
	if (base && *last == ')') {
		*last = *base++ = '\0';
		if (!strcmp(base, "%rip"))
			return take_variable(file, text, address, fetch);
		return (!text[0] || take_number(text, &number)) &&
		       take_register(file, base, fetch) && read_at(number, fetch);
	}
	if (is_x86(file) != (text[0] == '$') || !take_number(text + is_x86(file), &number))
		return take_register(file, text, fetch);
	*fetch = (struct fetch){ .origin = FETCH_CONSTANT,
				 .operand = bits_narrow((uint64_t)number, file->machine->long_size,
							false) };
	return true;
}

struct static_argument static_argument_parse(struct program_file *file, const char *word,
					     uint64_t address)
{
	struct static_argument argument = { .written = word, .is_signed = word[0] == '-' };
	unsigned long_size = gelf_getclass(file->elf) == ELFCLASS64 ? 8 : 4, size = long_size;
	const char *rest = word + argument.is_signed;

	/* The oldest notes give no sizes. A real has an f after its size. */
	if (strchr(word, '@') && (!strchr("1248", rest[0]) || rest[1] != '@'))
		return argument;
	if (strchr(word, '@')) {
		size = (unsigned)(rest[0] - '0');
		rest += strlen("8@");
	} else {
		rest = word;
		argument.is_signed = true;
	}
	if (take_operand(file, arena_printf(&file->machine->arena, "%s", rest), address,
			 &argument.fetch) &&
	    (size <= long_size || argument.fetch.depth))
		argument.size = size;
	/* Else what triggers know of a constant's range would be wrong. */
	if (argument.size && argument.fetch.origin == FETCH_CONSTANT && size < long_size)
		argument.fetch.operand =
			bits_narrow(bits_narrow(argument.fetch.operand, size, argument.is_signed),
				    long_size, false);
	return argument;
}
