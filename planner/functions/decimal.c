#include "planner/functions/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	EXACT_DIGITS = 24
};

/* Keeps `kept` digits, counted from the first, or with `from_point` from the decimal point. */
static struct decimal rounded(long double number, int kept, bool from_point)
{
	char text[EXACT_DIGITS + 32], digits[EXACT_DIGITS + 1] = { '0' };
	struct decimal decimal;
	const char *exponent;
	int at;

	/* The locale's decimal point may have any length. digits[0] takes a carry. */
	(void)snprintf(text, sizeof(text), "%.*Le", EXACT_DIGITS - 1, fabsl(number));
	exponent = strrchr(text, 'e');
	digits[1] = text[0];
	memcpy(digits + 2, exponent - (EXACT_DIGITS - 1), EXACT_DIGITS - 1);
	decimal.exponent = (int)strtol(exponent + 1, NULL, 10);
	kept += from_point ? decimal.exponent + 1 : 0;
	if (kept < EXACT_DIGITS) {
		bool carries = kept >= 0 && digits[kept + 1] >= '5';

		kept = kept < 0 ? 0 : kept;
		for (at = kept; carries && digits[at] == '9';)
			digits[at--] = '0';
		digits[at] = (char)(digits[at] + carries);
		memset(digits + kept + 1, '0', (size_t)(EXACT_DIGITS - kept));
	}
	decimal.exponent += digits[0] != '0';
	memcpy(decimal.digits, digits + (digits[0] == '0'), DECIMAL_DIGITS);
	if (decimal.digits[0] == '0')
		decimal.exponent = 0;
	return decimal;
}

/* 2.675 is stored as a little less. Where its digits fit a double, it counts as it was written. */
struct decimal decimal_with_places(double number, int places)
{
	bool fits = number != 0 && places + ilogb(number) / 3 < DECIMAL_DIGITS - 1;

	return rounded(number + (fits ? number * 3e-16L : 0), places, true);
}

struct decimal decimal_with_digits(double number, int digits)
{
	return rounded(number, digits, false);
}
