/* The libFuzzer target for the compiler; tests/sql/fuzz builds and runs it. */
#include "tests/sql/compiler.h"
#include "tests/sql/outcome.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The first two bytes choose the options, and the rest is SQL. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct catalog *catalog;

	if (!catalog)
		catalog = open_test_schema();
	if (size >= 2)
		(void)compile_anything(catalog, (struct text){ (const char *)bytes + 2, size - 2 },
				       (uint16_t)(bytes[0] | bytes[1] << 8));
	return 0;
}
