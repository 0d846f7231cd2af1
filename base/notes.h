/* base/notes.h - a queue of remarks for the user. A note neither fails a query nor loses events. */
#ifndef BASE_NOTES_H
#define BASE_NOTES_H

#include "base/buffer.h"

/* A zeroed one is empty. */
struct notes {
	struct buffer text; /* each note ends with a NUL; the reader empties it */
};

/* Where `notes` is NULL, nobody listens: both drop the note. */
void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
void notes_add_once(struct notes *notes, const char *note); /* unless it waits there already */

void notes_free(struct notes *notes);

#endif
