#include "base/value.h"

#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

double value_as_real(const struct value *number)
{
	if (number->type == TYPE_REAL)
		return number->real;
	return number->type == TYPE_SIGNED ? (double)number->integer : (double)number->bits;
}

static int compare_integers(const struct value *a, const struct value *b)
{
	int signs = value_is_negative(b) - value_is_negative(a);

	return signs ? signs : ORDER(a->bits, b->bits);
}

/* A double cannot hold every integer, so a tie between the two is settled as integers. */
static int compare_with_real(const struct value *integer, double real)
{
	int rough = ORDER(value_as_real(integer), real);
	struct value whole;

	if (rough)
		return rough;
	if (real >= 0x1p64)
		return -1;
	whole = real < 0 ? value_integer(TYPE_SIGNED, (uint64_t)(int64_t)real)
			 : value_integer(TYPE_UNSIGNED, (uint64_t)real);
	return compare_integers(integer, &whole);
}

static int compare_text(struct text a, struct text b)
{
	size_t shared = a.length < b.length ? a.length : b.length;
	int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;

	return order ? ORDER(order, 0) : ORDER(a.length, b.length);
}

/* Values of different families sort by these numbers. */
enum family {
	FAMILY_NULL = 0,
	FAMILY_NUMBER = 1,
	FAMILY_TEXT = 2,
	FAMILY_HISTOGRAM = 3,
};

static enum family family(enum type type)
{
	switch (type) {
	case TYPE_SIGNED:
	case TYPE_UNSIGNED:
	case TYPE_REAL:
		return FAMILY_NUMBER;
	case TYPE_TEXT:
	case TYPE_STACK:
		return FAMILY_TEXT;
	case TYPE_HISTOGRAM:
		return FAMILY_HISTOGRAM;
	case TYPE_NULL:
		break;
	}
	return FAMILY_NULL;
}

int value_compare(const struct value *a, const struct value *b)
{
	if (type_is_integer(a->type) && type_is_integer(b->type))
		return compare_integers(a, b);
	if (family(a->type) != family(b->type))
		return ORDER(family(a->type), family(b->type));
	if (family(a->type) == FAMILY_TEXT)
		return compare_text(a->text, b->text);
	if (family(a->type) != FAMILY_NUMBER)
		return 0;
	if (a->type != TYPE_REAL)
		return compare_with_real(a, b->real);
	return b->type != TYPE_REAL ? -compare_with_real(b, a->real) : ORDER(a->real, b->real);
}

struct text text_as_key(struct text text)
{
	if (text.length > TEXT_KEY_BYTES)
		text.length = TEXT_KEY_BYTES;
	while (text.length && text.bytes[text.length - 1] == ' ')
		text.length--;
	return text;
}

const char *kind_name(enum kind kind)
{
	static const char *const names[] = {
		[KIND_NUMBER] = "number",
		[KIND_TIME] = "time",
		[KIND_DURATION] = "duration",
		[KIND_POINTER] = "pointer",
		[KIND_KERNEL_ADDRESS] = "kernel address",
		[KIND_SYSCALL] = "system call",
		[KIND_ENUM] = "enum",
		[KIND_DEVICE] = "device",
		[KIND_IP_ADDRESS] = "IP address",
		[KIND_BYTES] = "bytes",
		[KIND_TEXT] = "text",
		[KIND_STACK] = "stack",
	};

	return names[kind];
}

struct text text_of(const char *string)
{
	return (struct text){ string, strlen(string) };
}
