/* planner/functions/decimal.h - a real's decimal digits, rounded as SQLite rounds them. */
#ifndef PLANNER_FUNCTIONS_DECIMAL_H
#define PLANNER_FUNCTIONS_DECIMAL_H

enum {
	DECIMAL_DIGITS = 16 /* all later ones are 0 */
};

/* A magnitude: the first digit is worth 10 to the power of `exponent`, and is 0 only for 0. */
struct decimal {
	char digits[DECIMAL_DIGITS];
	int exponent;
};

/* Both take a finite number and drop its sign. A half rounds up, where C's would go to even. */
struct decimal decimal_with_places(double number, int places);
struct decimal decimal_with_digits(double number, int digits);

/* The digit that is worth 10 to the power of `power`. */
static inline char decimal_digit(const struct decimal *decimal, int power)
{
	int index = decimal->exponent - power;

	if (index < 0 || index >= DECIMAL_DIGITS)
		return '0';
	return decimal->digits[index];
}

#endif
