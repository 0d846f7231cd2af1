/* How memory and work grow, and what happens when memory runs out. The linker wraps the calls. */
#include <stdlib.h>

#include "executor/map.h"
#include "tests/executor/rig.h"
#include "tests/tap.h"

#define AB "FROM a JOIN b ON a.k = b.k"
/* The start of key 0 is never ended. It must hold no rows but those that its span may have. */
#define SPANS "(SELECT a.ts, b.ts - a.ts AS duration, b.k, a.v, a.t " AB " AND b.k > 0)"
#define INSIDE "s.ts BETWEEN r.ts AND r.ts + r.duration"

enum {
	EVENTS = 3000,
	FEW_KEYS = 16,
	LIST_ITEMS = 5000,
};

static struct usage {
	uint64_t allocations, bytes, comparisons;
} used;
static uint64_t failing_allocation; /* counts from 1; 0 for none */

static bool grants(size_t size)
{
	used.bytes += size;
	return ++used.allocations != failing_allocation;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void *__real_reallocarray(void *old, size_t count, size_t size);
int __real_value_compare(const struct value *a, const struct value *b);

void *__wrap_malloc(size_t size)
{
	return grants(size) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
	return grants(count * size) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *old, size_t size)
{
	return grants(size) ? __real_realloc(old, size) : NULL;
}

void *__wrap_reallocarray(void *old, size_t count, size_t size)
{
	return grants(count * size) ? __real_reallocarray(old, count, size) : NULL;
}

int __wrap_value_compare(const struct value *a, const struct value *b)
{
	used.comparisons++;
	return __real_value_compare(a, b);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

/* Each keeps a bounded state as long as `v` has few values, though `k` never repeats. */
static const char *const queries[] = {
	"SELECT ts, t, hex(v) FROM a",
	"SELECT a.t, b.ts - a.ts " AB,
	"SELECT a.ts FROM a LEFT JOIN c ON a.k = c.k UNLESS b ON b.v = a.v",
	"SELECT a.ts FROM a LEFT JOIN c ON a.v = c.v",
	"SELECT a.v, avg(b.ts - a.ts), histogram(a.v), median(a.v), arg_max(a.t, a.ts) " AB
	" GROUP BY 1",
	"SELECT count(DISTINCT v), max(t) FROM a WHERE v NOT IN (-1, -2)",
	"SELECT DISTINCT v, lag(t) OVER (PARTITION BY v) FROM a",
	"SELECT k, t FROM a ORDER BY k DESC LIMIT 10",
	"SELECT v, histogram(v) FROM a GROUP BY v ORDER BY count(*)",
	"SELECT r.t, s.t FROM " SPANS " r JOIN b s ON s.k = r.k AND " INSIDE,
	"SELECT r.t, s.t FROM " SPANS " r LEFT JOIN " SPANS " s ON s.k = r.k AND " INSIDE,
	"SELECT s.t FROM a r LEFT JOIN " SPANS
	" s ON s.ts BETWEEN r.ts - 5 AND r.ts + 5 WHERE r.k > 9",
	"SELECT s.t FROM b e ASOF JOIN a s ON e.v = s.v AND e.ts >= s.ts",
	"SELECT s.t FROM " SPANS " e ASOF LEFT JOIN b s ON e.ts >= s.ts",
};

static bool run(struct rig *rig, int64_t events, int64_t values)
{
	bool ok = rig_start(rig, false);

	for (int64_t i = 0; ok && i < events; i++) {
		struct sample_event event = { 'a', .k = i, .v = i % values,
					      .t = { "some text", 9 } };

		ok = rig_push(rig, &event);
		event.name = 'b';
		ok = ok && rig_push(rig, &event);
		rig_take_rows(rig, NULL);
	}
	return ok && executor_flush(rig->executor, true);
}

static struct usage measure(const char *sql, int64_t events, int64_t values)
{
	struct rig rig = { 0 };
	bool ok = rig_compile(&rig, sql);

	used = (struct usage){ 0 };
	if (!ok || !run(&rig, events, values))
		tap_ok(false, "%s: %s", sql, rig.diag.message);
	rig_close(&rig);
	return used;
}

static void test_growth(const char *sql)
{
	struct usage small = measure(sql, EVENTS, FEW_KEYS);
	struct usage large = measure(sql, 10L * EVENTS, FEW_KEYS);

	tap_ok(small.allocations && small.allocations == large.allocations &&
		       small.bytes == large.bytes,
	       "ten times the events take no more memory: %s", sql);
	/* Arrays double, and sorting has its logarithm. */
	small = measure(sql, EVENTS, EVENTS);
	large = measure(sql, 10L * EVENTS, 10L * EVENTS);
	tap_ok(large.bytes <= 16 * small.bytes && large.comparisons <= 14 * small.comparisons,
	       "ten times the groups take about ten times as much: %s", sql);
}

static void test_no_memory(const char *sql)
{
	uint64_t allocations = measure(sql, 4L * FEW_KEYS, 2L * FEW_KEYS).allocations, reported = 0;

	for (uint64_t i = 1; i <= allocations; i++) {
		struct rig rig = { 0 };
		bool ok = rig_compile(&rig, sql);

		used.allocations = 0;
		failing_allocation = i;
		reported += ok && !run(&rig, 4L * FEW_KEYS, 2L * FEW_KEYS) &&
			    rig.diag.failure == FAILURE_SYSTEM;
		failing_allocation = 0;
		rig_close(&rig);
	}
	tap_ok(reported && reported == allocations, "each failed allocation is reported: %s", sql);
}

static void test_long_list(void)
{
	struct buffer sql = { 0 };

	buffer_puts(&sql, "SELECT count(*) FROM a WHERE k IN (0");
	for (int i = 1; i < LIST_ITEMS; i++)
		buffer_printf(&sql, ", %d", -i);
	buffer_puts(&sql, ")");
	tap_ok(measure(buffer_text(&sql), EVENTS, 1).comparisons < EVENTS,
	       "a long IN list is not searched item by item");
	buffer_free(&sql);
}

/* Addresses and sectors come in regular steps, which a weak hash would pile up. */
static void test_spread(unsigned shift)
{
	struct map map = { .key_width = 1, .entry_size = sizeof(struct map_entry) };
	uint64_t steps = 0;

	for (uint64_t i = 0; i < 10UL * EVENTS; i++) {
		struct value key = value_integer(TYPE_UNSIGNED, i << shift);

		for (const struct map_entry *entry = map_add(&map, hash_add(0, &key), &key); entry;
		     entry = entry->chain)
			steps++;
	}
	tap_ok(map.count == 10UL * EVENTS && steps < 3 * map.count,
	       "keys in steps of 2^%u spread out (%" PRIu64 " steps)", shift, steps);
	map_clear(&map);
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++) {
		test_growth(queries[i]);
		test_no_memory(queries[i]);
	}
	test_long_list();
	for (unsigned shift = 0; shift <= 48; shift += 4)
		test_spread(shift);
	return tap_done();
}
