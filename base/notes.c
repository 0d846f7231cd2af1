#include "base/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void notes_add(struct notes *notes, const char *format, ...)
{
	char note[2048];
	va_list arguments;

	if (!notes)
		return;
	va_start(arguments, format);
	(void)vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	buffer_add(&notes->text, note, strlen(note) + 1);
}

void notes_add_once(struct notes *notes, const char *note)
{
	if (!notes || !notes->text.length ||
	    !memmem(notes->text.bytes, notes->text.length, note, strlen(note)))
		notes_add(notes, "%s", note);
}

void notes_free(struct notes *notes)
{
	buffer_free(&notes->text);
}
