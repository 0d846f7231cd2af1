/* The libFuzzer target for the reader of `hist` files; tests/runtime/fuzz builds and runs it. */
#include <stdlib.h>

#include "tests/runtime/hist_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (model_round_trip(bytes, size) == MODEL_WRONG)
		abort();
	model_read_anything(bytes, size);
	return 0;
}
