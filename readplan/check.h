/* readplan/check.h - what the executor and the runtime take for granted, and a file may lack. */
#ifndef READPLAN_CHECK_H
#define READPLAN_CHECK_H

#include "codegen/program.h"

/* Whether a value of `type` may stand where one of `wanted` is expected. */
bool type_fits(enum type type, enum type wanted);

/* Each looks at one level: the expressions within are sound already. */
bool expr_is_sound(const struct expr *expr, const enum type *row, size_t width);
bool aggregate_is_sound(const struct aggregate *aggregate);
bool partial_is_sound(const struct partial *partial);
bool step_is_sound(const struct step *step, const struct program *program);

#endif
