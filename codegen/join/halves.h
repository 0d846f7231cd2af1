/* codegen/join/halves.h - whole values on a kernel whose triggers read 32 bits of each field. */
#ifndef CODEGEN_JOIN_HALVES_H
#define CODEGEN_JOIN_HALVES_H

#include "codegen/builder.h"

enum {
	HALF_BITS = 32
};

/* Whether `kexpr` is a field of this event, and a trigger that names it may get only half of it. */
bool triggers_cut_field(const struct event_triggers *triggers, const struct kexpr *kexpr);

/* A field as a trigger gets it. Only the low half of that may be relied on. */
const struct kexpr *kexpr_as_read(struct arena *arena, const struct kexpr *kexpr);

/* Both are unsigned, and small enough for any kernel to read from a synthetic event. */
const struct kexpr *kexpr_low_half(struct arena *arena, const struct kexpr *kexpr);
const struct kexpr *kexpr_high_half(struct arena *arena, const struct kexpr *kexpr);

/* The same value, with no field in it that is cut. It may refuse. */
const struct kexpr *triggers_uncut(const struct event_triggers *triggers,
				   const struct kexpr *kexpr);

/* The same, for a variable that must have the type of the signed field that it copies. */
const struct kexpr *triggers_uncut_typed(const struct event_triggers *triggers,
					 const struct kexpr *kexpr);

#endif
