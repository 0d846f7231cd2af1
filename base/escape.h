/* base/escape.h - makes any bytes safe for the place where they are going. */
#ifndef BASE_ESCAPE_H
#define BASE_ESCAPE_H

#include "base/buffer.h"
#include "base/value.h"

/* The length of the well-formed UTF-8 character at the start of `text`, or 0 if there is none. */
size_t utf8_decode(struct text text, uint32_t *character);

/* Whether a terminal would act on the character, or reorder text for it. */
bool character_is_control(uint32_t character);

/* Control characters and invalid UTF-8 become \n, \t, \r or \xNN. */
void escape_terminal(struct buffer *out, struct text text);

/* A JSON string with its quotes. A byte that is not UTF-8 becomes the four characters \xNN. */
void escape_json(struct buffer *out, struct text text);

/* One word of a POSIX shell, in single quotes. */
void escape_shell(struct buffer *out, const char *text);

/* Whether it is a name as C has them, which can stand in any of the kernel's commands. */
bool is_identifier(const char *name);

#endif
