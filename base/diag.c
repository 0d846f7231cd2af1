#include "base/diag.h"

#include <stdarg.h>
#include <stdio.h>

PRINTF_LIKE(4, 0)
static void record(struct diag *diag, enum failure failure, struct span span, const char *format,
		   va_list arguments)
{
	if (diag->failure)
		return;
	diag->failure = failure;
	diag->span = span;
	diag->hint[0] = '\0';
	(void)vsnprintf(diag->message, sizeof(diag->message), format, arguments);
}

bool diag_query(struct diag *diag, struct span span, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	record(diag, FAILURE_QUERY, span, format, arguments);
	va_end(arguments);
	return false;
}

bool diag_system(struct diag *diag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	record(diag, FAILURE_SYSTEM, NO_SPAN, format, arguments);
	va_end(arguments);
	return false;
}

bool diag_no_memory(struct diag *diag)
{
	return diag_system(diag, "out of memory");
}

bool diag_hint(struct diag *diag, const char *format, ...)
{
	va_list arguments;

	if (diag->hint[0])
		return false;
	va_start(arguments, format);
	(void)vsnprintf(diag->hint, sizeof(diag->hint), format, arguments);
	va_end(arguments);
	return false;
}

bool diag_adopt(struct diag *diag, const struct diag *other)
{
	struct notes *notes = diag->notes;

	if (!diag->failure) {
		*diag = *other;
		diag->notes = notes;
	}
	return false;
}

void diag_locate(struct diag *diag, struct span span)
{
	if (diag->failure == FAILURE_QUERY && !diag->span.end)
		diag->span = span;
}

void diag_clear(struct diag *diag)
{
	diag->refusal = 0;
	diag->failure = FAILURE_NONE;
	diag->span = NO_SPAN;
	diag->message[0] = diag->hint[0] = '\0';
}
