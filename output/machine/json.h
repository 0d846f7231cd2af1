/* output/machine/json.h - a value as JSON. */
#ifndef OUTPUT_MACHINE_JSON_H
#define OUTPUT_MACHINE_JSON_H

#include "output/writer.h"

/* Adds it to the output's `pending`, and may use the scratch buffer. */
void json_value(struct output *output, const struct column *column);

#endif
