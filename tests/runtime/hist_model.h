/* tests/runtime/hist_model.h - prints made-up tables as the kernel would, and reads them back. */
#ifndef TESTS_RUNTIME_HIST_MODEL_H
#define TESTS_RUNTIME_HIST_MODEL_H

#include "runtime/hist/text.h"

enum model_outcome {
	MODEL_READ,    /* exactly as it was printed */
	MODEL_REFUSED, /* and it did hold text that imitates the table */
	MODEL_WRONG,   /* misread, or refused for no reason */
};

/* The bytes choose a layout and its entries. */
enum model_outcome model_round_trip(const uint8_t *bytes, size_t size);

/* The first bytes choose a layout, and the rest is the file. Only the sanitizers can object. */
void model_read_anything(const uint8_t *bytes, size_t size);

#endif
