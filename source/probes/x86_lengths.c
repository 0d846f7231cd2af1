/*
 * source/probes/x86_lengths.c - where the instructions of 64-bit x86 code end.
 *
 * The kernel puts a uprobe's breakpoint wherever it is told. In the middle of an instruction, that
 * changes an operand in every process that runs it. Only lengths are needed to tell.
 */
#include "source/probes/program.h"

/*
 * What follows each opcode:
 *
 *     .  nothing     m  a ModRM byte, with its SIB byte and displacement
 *     b  1 byte      B  ModRM and 1 byte       t  ModRM, and for TEST an operand of its size
 *     z  2 or 4      Z  ModRM and 2 or 4       v  2, 4 or 8      o  an address
 *     w  2           e  3                      d  4
 *
 * p is a prefix, * leads to another map, and ? is not known.
 */
static const char first_map[] = "mmmmbz??mmmmbz?*mmmmbz??mmmmbz??"
				"mmmmbzp?mmmmbzp?mmmmbzp?mmmmbzp?"
				"pppppppppppppppp................"
				"??*mppppzZbB....bbbbbbbbbbbbbbbb"
				"BZ?Bmmmmmmmmmmm*..........?....."
				"oooo....bz......bbbbbbbbvvvvvvvv"
				"BBw.**BZe.w..b?.mmmm???.mmmmmmmm"
				"bbbbbbbbdd?b....p.pp..tt......mm";
static const char second_map[] = "mmmm?.....?.?m.Bmmmmmmmmmmmmmmmm"
				 "????????mmmmmmmm......?.*?*?????"
				 "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
				 "mmmmmmmmmmmmmmmmBBBBmmm.????mmmm"
				 "ddddddddddddddddmmmmmmmmmmmmmmmm"
				 "...mBmmm...mBmmmmmmmmmmmmmBmmmmm"
				 "mmBmBBBm........mmmmmmmmmmmmmmmm"
				 "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

/* `at` may pass `size`. */
struct cursor {
	const unsigned char *bytes;
	size_t size, at;
};

static unsigned peek(const struct cursor *code)
{
	return code->at < code->size ? code->bytes[code->at] : 0;
}

static unsigned take(struct cursor *code)
{
	unsigned byte = peek(code);

	code->at++;
	return byte;
}

/* Returns its middle field, which some opcodes take for more of the opcode. */
static unsigned take_modrm(struct cursor *code)
{
	unsigned modrm = take(code), mode = modrm >> 6, base = modrm & 7;

	if (mode != 3 && base == 4)
		base = take(code) & 7;
	if (mode == 1)
		code->at++;
	else if (mode == 2 || (mode == 0 && base == 5))
		code->at += 4;
	return modrm >> 3 & 7;
}

/* After the first byte of a VEX or EVEX prefix. */
static int take_vector_opcode(struct cursor *code, unsigned first)
{
	unsigned map = first == 0xc5 ? 1 : peek(code) & (first == 0xc4 ? 0x1f : 7);
	int form;

	code->at += first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3;
	form = (unsigned char)second_map[take(code)];
	if (map == 1)
		return form == 'B' || form == '.' ? form : 'm';
	if (map == 3)
		return 'B';
	return map == 2 || map == 5 || map == 6 ? 'm' : '?';
}

static int take_escaped_opcode(struct cursor *code, unsigned first)
{
	unsigned second;

	/* It is POP, or one of AMD's XOP instructions. */
	if (first == 0x8f)
		return peek(code) & 0x38 ? '?' : 'm';
	if (first != 0x0f)
		return take_vector_opcode(code, first);
	second = take(code);
	if (second_map[second] != '*')
		return second_map[second];
	code->at++;
	return second == 0x38 ? 'm' : 'B';
}

/* False if it is not known. */
static bool take_instruction(struct cursor *code)
{
	bool is_short = false, is_wide = false, has_short_address = false;
	unsigned opcode, operand;
	int form;

	while (first_map[opcode = take(code)] == 'p') {
		is_short |= opcode == 0x66;
		has_short_address |= opcode == 0x67;
		is_wide = (opcode & 0xf8) == 0x48;
	}
	operand = is_short && !is_wide ? 2 : 4;
	form = first_map[opcode] == '*' ? take_escaped_opcode(code, opcode) : first_map[opcode];
	if (form == 't')
		form = take_modrm(code) > 1 ? '.' : opcode & 1 ? 'z' : 'b';
	if (form == 'm' || form == 'B' || form == 'Z')
		take_modrm(code);
	switch (form) {
	case 'b':
	case 'B':
		code->at++;
		break;
	case 'w':
		code->at += 2;
		break;
	case 'e':
		code->at += 3;
		break;
	case 'd':
		code->at += 4;
		break;
	case 'z':
	case 'Z':
		code->at += operand;
		break;
	case 'v':
		code->at += is_wide ? 8 : operand;
		break;
	case 'o':
		code->at += has_short_address ? 4 : 8;
		break;
	default:
		break;
	}
	return form != '?';
}

bool x86_ends_in_instruction(const unsigned char *bytes, size_t size)
{
	struct cursor code = { bytes, size, 0 };

	while (code.at < size && take_instruction(&code))
		;
	return code.at > size;
}
