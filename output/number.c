#include "output/number.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	EIGHT_DIGITS = 100000000
};

/* The eight digits of a number below 10^8, one in each byte and the first in the lowest. */
static inline uint64_t spread_digits(uint64_t number)
{
	uint64_t fours = number / 10000 | number % 10000 << 32;
	uint64_t high = (fours * 10486 >> 20) & 0x7f0000007f; /* each over 100 */
	uint64_t twos = high | (fours - high * 100) << 16;

	high = (twos * 103 >> 10) & 0xf000f000f000f; /* each over 10 */
	return high | (twos - high * 10) << 8;
}

/* Always writes eight bytes. */
static inline char *write_digits(char *place, uint64_t digits, unsigned skipped)
{
	uint64_t text = htole64((digits | 0x3030303030303030) >> 8 * skipped);

	memcpy(place, &text, sizeof(text));
	return place + sizeof(text) - skipped;
}

char *write_unsigned(char *place, uint64_t number)
{
	uint64_t digits;

	if (number < 10) {
		*place = (char)('0' + number);
		return place + 1;
	}
	if (number >= EIGHT_DIGITS)
		return write_digits(write_unsigned(place, number / EIGHT_DIGITS),
				    spread_digits(number % EIGHT_DIGITS), 0);
	digits = spread_digits(number);
	return write_digits(place, digits, (unsigned)__builtin_ctzll(digits) / 8);
}

void put_hex(struct buffer *out, uint64_t bits)
{
	char *end;

	if (!has_room(out, NUMBER_BYTES))
		return;
	out->bytes[out->length++] = '0';
	out->bytes[out->length++] = 'x';
	out->length += (67 - (unsigned)__builtin_clzll(bits | 1)) / 4;
	end = out->bytes + out->length;
	do
		*--end = "0123456789abcdef"[bits & 15];
	while (bits >>= 4);
}

void put_real(struct buffer *out, double real)
{
	char text[NUMBER_BYTES];

	if (isinf(real)) {
		buffer_puts(out, real < 0 ? "-9e999" : "9e999");
		return;
	}
	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		(void)snprintf(text, sizeof(text), "%.*g", digits, real == 0 ? 0 : real);
		if (strtod(text, NULL) == real)
			break;
	}
	buffer_puts(out, text);
	if (!strpbrk(text, ".e"))
		buffer_puts(out, ".0");
}

void put_scaled(struct buffer *out, uint64_t number, unsigned places)
{
	uint64_t scale = 1, fraction;

	while (places--)
		scale *= 10;
	put_unsigned(out, number / scale);
	fraction = number % scale;
	if (!fraction)
		return;
	put_byte(out, '.');
	for (scale /= 10; scale > fraction; scale /= 10)
		put_byte(out, '0');
	while (fraction % 10 == 0)
		fraction /= 10;
	put_unsigned(out, fraction);
}
