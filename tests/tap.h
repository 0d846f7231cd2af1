/* tests/tap.h - TAP for a test program of one file: some checks, then `return tap_done();`. */
#ifndef TESTS_TAP_H
#define TESTS_TAP_H

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static unsigned tap_count, tap_failures;

/* Returns `passed`, so that a failure can be followed by tap_note(). */
__attribute__((format(printf, 2, 3))) static inline bool tap_ok(bool passed, const char *name, ...)
{
	va_list args;

	tap_failures += !passed;
	printf("%sok %u - ", passed ? "" : "not ", ++tap_count);
	va_start(args, name);
	vprintf(name, args);
	va_end(args);
	putchar('\n');
	fflush(stdout);
	return passed;
}

/* A comment; `text` may have several lines, or be NULL. */
static inline void tap_note(const char *label, const char *text)
{
	printf("# %s: ", label);
	for (const char *c = text ? text : "(NULL)"; *c; c++) {
		putchar(*c);
		if (*c == '\n')
			fputs("#   ", stdout);
	}
	putchar('\n');
}

static inline bool tap_is_str(const char *got, const char *wanted, const char *name)
{
	if (tap_ok(got && wanted ? strcmp(got, wanted) == 0 : got == wanted, "%s", name))
		return true;
	tap_note("   got", got);
	tap_note("wanted", wanted);
	return false;
}

static inline bool tap_is_int(int64_t got, int64_t wanted, const char *name)
{
	if (tap_ok(got == wanted, "%s", name))
		return true;
	printf("#    got: %" PRId64 "\n# wanted: %" PRId64 "\n", got, wanted);
	return false;
}

/* Prints the plan and returns the exit status. */
static inline int tap_done(void)
{
	printf("1..%u\n", tap_count);
	return tap_failures != 0;
}

#endif
