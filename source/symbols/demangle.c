#include "source/symbols/demangle.h"

#include <string.h>

/*
 * __cxa_demangle() without its allocations. A name of 300 bytes can stand for gigabytes of text,
 * and only this form can be stopped on the way.
 */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __gcclibcxx_demangle_callback(const char *name, void (*add)(const char *, size_t, void *),
				  void *argument);

struct demangling {
	struct buffer *out;
	size_t start;
	jmp_buf too_long;
};

static void add_piece(const char *bytes, size_t length, void *argument)
{
	struct demangling *demangling = argument;
	struct buffer *out = demangling->out;

	buffer_add(out, bytes, length);
	if (out->failed || out->length - demangling->start > LONGEST_SYMBOL_NAME)
		longjmp(demangling->too_long, 1);
}

static bool add_demangled(const char *name, struct demangling *demangling)
{
	if (setjmp(demangling->too_long))
		return false;
	return !__gcclibcxx_demangle_callback(name, add_piece, demangling);
}

void demangle(const char *name, struct buffer *out)
{
	struct demangling demangling = { .out = out, .start = out->length };

	/* It would also take the name of a type: `f` is float. */
	if (!strncmp(name, "_Z", 2) && add_demangled(name, &demangling))
		return;
	out->length = demangling.start;
	buffer_puts(out, name);
}
