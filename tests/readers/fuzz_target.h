/* tests/readers/fuzz_target.h - reads any bytes as a recording, and aborts if a rule is broken. */
#ifndef TESTS_READERS_FUZZ_TARGET_H
#define TESTS_READERS_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>

/* Returns the number of events that it got. */
size_t read_anything(const void *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
