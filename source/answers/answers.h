/*
 * source/answers/answers.h - what a live catalog told the compiler, kept for --record.
 *
 * A file has its events' formats, but no functions, types or users. So a catalog whose run is
 * recorded notes each answer about those, and the file's catalog gives the same answers again.
 * A query is then bound there as it was live.
 */
#ifndef SOURCE_ANSWERS_ANSWERS_H
#define SOURCE_ANSWERS_ANSWERS_H

#include "catalog/traceable.h"

#define OWN_SYSTEM "histql" /* of a file's probes and samples */

/* These two set the catalog's `answers`, which its owner frees. */
bool answers_listen(struct catalog *live, struct diag *diag);
/* False if `text` cannot be understood, or if memory ran out, which fills `diag`. */
bool answers_read(struct catalog *file, struct text text, struct diag *diag);
void answers_free(struct answers *answers); /* takes NULL */

/* Notes the facts that `asked` marks. */
bool answers_note_facts(struct catalog *live, const bool asked[FACTS], struct diag *diag);
/* It is valid until the catalog is asked again. */
bool answers_text(struct answers *answers, struct text *text, struct diag *diag);

/* Adds the name that a file has for the event of a probe, or of samples. */
void answers_name_event(const struct answers *answers, const struct event *event,
			struct buffer *out);

#endif
