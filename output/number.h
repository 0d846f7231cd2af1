/* output/number.h - numbers as text. By hand, as printf() would cost more than all the rest. */
#ifndef OUTPUT_NUMBER_H
#define OUTPUT_NUMBER_H

#include <stdint.h>

#include "base/buffer.h"

enum {
	NUMBER_BYTES = 32, /* are room enough to write any number */
	SECOND_DIGITS = 9  /* of nanoseconds */
};

/* buffer_reserve() and buffer_putc(), with no call where there is room. */
static inline bool has_room(struct buffer *out, size_t extra)
{
	return out->capacity - out->length > extra || buffer_reserve(out, extra);
}

static inline void put_byte(struct buffer *out, char byte)
{
	if (has_room(out, 1))
		out->bytes[out->length++] = byte;
}

/* Returns the end of the digits, and may write a little beyond it. */
char *write_unsigned(char *place, uint64_t number);

static inline void put_unsigned(struct buffer *out, uint64_t number)
{
	if (has_room(out, NUMBER_BYTES))
		out->length =
			(size_t)(write_unsigned(out->bytes + out->length, number) - out->bytes);
}

/* Adds the minus of a negative number, and returns the magnitude. */
static inline uint64_t put_sign(struct buffer *out, uint64_t bits, bool is_signed)
{
	if (!is_signed || (int64_t)bits >= 0)
		return bits;
	put_byte(out, '-');
	return -bits;
}

static inline void put_integer(struct buffer *out, uint64_t bits, bool is_signed)
{
	put_unsigned(out, put_sign(out, bits, is_signed));
}

/* With 0x. */
void put_hex(struct buffer *out, uint64_t bits);

/* The fewest digits that read back as the same double. Infinity is 9e999, which JSON allows. */
void put_real(struct buffer *out, double real);

/* `number` / 10^`places`, exactly, with no zeros at the end of its fraction. */
void put_scaled(struct buffer *out, uint64_t number, unsigned places);

#endif
