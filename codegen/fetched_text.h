/* codegen/fetched_text.h - tells a string that a probe could not read from one that it could. */
#ifndef CODEGEN_FETCHED_TEXT_H
#define CODEGEN_FETCHED_TEXT_H

#include "codegen/probe.h"

/* Whether the way to the string leads through a pointer in memory, which may be unreadable too. */
bool text_is_indirect(const struct field *field);

/* Whether probe_sentinel() works for `field`, which is one of the probe's. */
bool text_takes_sentinel(struct builder *builder, const struct probe_use *probe,
			 const struct field *field);

/* Whether the probe can fetch a constant string. The task's name stands in where it cannot. */
bool probe_has_constants(const struct probe_use *probe);

/* That constant. No traced program knows it. */
const char *text_filler(struct builder *builder);

/* A field that shows the same as `field` if that was read, and else the filler. */
const struct field *probe_sentinel(struct builder *builder, struct probe_use *probe,
				   const struct field *field);

/* For a probe whose records the process reads. Call it once all its fields are there. */
void probe_end_strings(struct builder *builder, struct probe_use *probe);

#endif
