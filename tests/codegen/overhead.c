/* The share of a CPU that a run's instructions are taken for. */
#include "api/overhead.h"
#include "runtime/clock.h"
#include "tests/tap.h"

static int64_t per_mille(uint64_t instructions, uint64_t elapsed)
{
	return (int64_t)(10 * overhead_percent(instructions, elapsed) + 0.5);
}

int main(void)
{
	tap_is_int(per_mille(150000000, SECOND), 50, "150 million instructions a second are 5%");
	tap_is_int(per_mille(150000000, 10 * SECOND), 5, "it is the mean of the run");
	tap_is_int(per_mille(15000000, MILLISECOND), 5, "a short run counts as a second");
	tap_is_int(per_mille(0, 0), 0, "one that has just begun has cost nothing");
	tap_is_int(per_mille(UINT64_C(24000000000), SECOND), 8000, "it can be several CPUs");
	return tap_done();
}
