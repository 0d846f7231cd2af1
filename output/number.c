#include "output/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	NUMBER_BYTES = 32
};

static const uint64_t powers_of_ten[] = {
	1,
	10,
	100,
	1000,
	10000,
	100000,
	1000000,
	10000000,
	100000000,
	1000000000,
	10000000000,
	100000000000,
	1000000000000,
	10000000000000,
	100000000000000,
	1000000000000000,
	10000000000000000,
	100000000000000000,
	1000000000000000000,
	10000000000000000000U,
};

#define TEN(tens)                                                                                  \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

static const char digit_pairs[] =
	TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");

static unsigned digit_count(uint64_t number)
{
	/* 1233 / 4096 is just below log10(2). */
	unsigned guess = (64 - (unsigned)__builtin_clzll(number | 1)) * 1233 >> 12;

	return guess + ((number | 1) >= powers_of_ten[guess]);
}

void put_unsigned(struct buffer *out, uint64_t number)
{
	char *end;

	if (!has_room(out, NUMBER_BYTES))
		return;
	out->length += digit_count(number);
	end = out->bytes + out->length;
	for (; number >= 100; number /= 100) {
		end -= 2;
		memcpy(end, &digit_pairs[number % 100 * 2], 2);
	}
	if (number >= 10)
		memcpy(end - 2, &digit_pairs[number * 2], 2);
	else
		end[-1] = (char)('0' + number);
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
	uint64_t fraction = number % powers_of_ten[places];

	put_unsigned(out, number / powers_of_ten[places]);
	if (!fraction)
		return;
	put_byte(out, '.');
	for (unsigned i = digit_count(fraction); i < places; i++)
		put_byte(out, '0');
	while (fraction % 10 == 0)
		fraction /= 10;
	put_unsigned(out, fraction);
}
