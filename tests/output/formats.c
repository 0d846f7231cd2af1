/* Prints made-up results in each format, for formats.sh to compare with formats.expected. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "tests/output/fake.h"

/* clang-format off */
#define S(number) { TYPE_SIGNED, .integer = (number) }
#define U(number) { TYPE_UNSIGNED, .bits = (number) }
#define R(number) { TYPE_REAL, .real = (number) }
#define T(string) { TYPE_TEXT, .text = { string, sizeof(string) - 1 } }
#define NONE { TYPE_NULL, .bits = 0 }
#define H(buckets, is_signed) \
	{ TYPE_HISTOGRAM, .histogram = &(const struct histogram){ buckets, ARRAY_SIZE(buckets), is_signed } }

#define KEY(name) { name, HISTQL_TEXT, HISTQL_KIND_TEXT, HISTQL_IS_KEY }
#define COUNT(name) { name, HISTQL_SIGNED, HISTQL_KIND_NUMBER, HISTQL_ONLY_GROWS }
#define OF(name, type, kind) { name, HISTQL_##type, HISTQL_KIND_##kind, 0 }

static const struct bucket powers[] = {
	{ (uint64_t)INT64_MIN, UINT64_MAX, 1 }, { 0, 0, 2 }, { 4, 7, 1000 },
	{ 1 << 20, (1 << 21) - 1, 333 }, { 1ULL << 62, INT64_MAX, 1 },
};
static const struct bucket even[] = { { 1000500, 1000999, 3 }, { 1002000, 1002499, 1 } };
static const struct bucket tens[] = { { (uint64_t)-10, UINT64_MAX, 1 }, { 20, 29, 2 } };
static const struct bucket top[] = { { 1ULL << 63, UINT64_MAX, 7 } };

static const struct {
	const char *name;
	struct histql_statement statement;
} samples[] = {
	{ "numbers", { { OF("i", SIGNED, NUMBER), OF("u", UNSIGNED, NUMBER), OF("r", REAL, NUMBER),
			 OF("t", SIGNED, DURATION), OF("mean", REAL, DURATION) }, .row_count = 6, .rows = {
		{ S(0), U(9), R(1), S(999), R(0.5) },
		{ S(-1), U(10), R(0.1), S(1000), R(999.6) },
		{ S(INT64_MIN), U(UINT64_MAX), R(1.0 / 3), S(-15049), R(1234567.8) },
		{ S(INT64_MAX), U(10000000000000000000U), R(1e300), S(999500000), R(12) },
		{ S(99), U(100), R(INFINITY), S(7200000000000), R(0) },
		{ NONE, NONE, NONE, NONE, NONE } } } },
	{ "digits", { { OF("a", UNSIGNED, NUMBER), OF("b", UNSIGNED, NUMBER), OF("c", UNSIGNED, NUMBER) },
		      .row_count = 3, .rows = {
		{ U(9999), U(10000), U(12345678) }, { U(99999999), U(100000000), U(1000000001) },
		{ U(9999999999999999), U(10000000000000000), U(1020304050607080900) } } } },
	{ "kinds", { { OF("ts", UNSIGNED, TIME), OF("p", UNSIGNED, POINTER),
		       OF("ip", UNSIGNED, KERNEL_ADDRESS), OF("id", SIGNED, SYSCALL),
		       OF("addr", UNSIGNED, IP_ADDRESS) }, .row_count = 2, .rows = {
		{ U(12000345678), U(0), U(0xffffffff81000000), S(8), U(0x100007f) },
		{ U(5), U(0xabc), U(16), S(-1), NONE } } } },
	{ "text", { { KEY("a \"name\""), COUNT("count(*)") }, .row_count = 12, .lost = 3, .rows = {
		{ T("a,\"b\""), S(1) }, { T("x\n} hitcount: 9"), S(2) }, { T("\033[2J\r\t\xc2\x9b"), S(3) },
		{ T("\xff\xc3"), S(4) }, { T("=1+1"), S(5) }, { T(" @a,"), S(6) }, { T("-1"), S(7) },
		{ T("\u65e5\u672c\u8a9e"), S(8) }, { T("e\u0301;|<b>_\\"), S(9) }, { T("\u202eabc"), S(10) },
		{ T(""), S(11) }, { NONE, S(12) } } } },
	{ "stacks", { { KEY("comm"), { "stack", HISTQL_STACK, HISTQL_KIND_STACK, HISTQL_IS_KEY },
			COUNT("n") }, .row_count = 5, .rows = {
		{ T("app"), T("ns::f(int)+0x1/0x2 (app)\nlib.so+0x4a1f"), S(4) },
		{ T("idle"), T(""), S(6) },
		{ T("dd"), T("leaf+0x1/0x20 [ext4]\nroot+0x4/0x8"), S(2) },
		{ T("dd"), T("leaf+0x9/0x20 [ext4]\nroot+0x4/0x8"), S(3) },
		{ T("sh"), T("a+0x1/0x2\n..."), S(1) } } } },
	{ "hostile", { { KEY("comm"), OF("stack", STACK, STACK), COUNT("n") }, .row_count = 1,
		       .rows = { { T("a;b\t1\n"), T("</pre><img src=x>\nx\ty"), S(1) } } } },
	{ "powers", { { KEY("le"), { "latency", HISTQL_HISTOGRAM, HISTQL_KIND_DURATION,
				     HISTQL_ONLY_GROWS | HISTQL_HAS_LOG2_BUCKETS },
			{ "latency_sum", HISTQL_SIGNED, HISTQL_KIND_DURATION, HISTQL_ONLY_GROWS } },
		      .row_count = 1, .rows = { { T("dd"), H(powers, true), S(1500000001) } } } },
	{ "even", { { KEY("k"), OF("t", HISTOGRAM, DURATION), OF("n", HISTOGRAM, NUMBER) },
		    .row_count = 2, .rows = { { T("a"), H(even, false), H(tens, true) },
					      { T("b"), NONE, H(top, false) } } } },
	{ "intervals", { { KEY("interval"), COUNT("n") }, .row_count = 3, .flags = HISTQL_HAS_INTERVALS,
			 .rows = { { T("a"), S(1) }, { T("b"), S(2) }, { T("c"), S(3) } } } },
	{ "heat", { { KEY("k"), OF("t", HISTOGRAM, DURATION) }, .row_count = 2, .flags = HISTQL_HAS_INTERVALS,
		    .rows = { { T("a"), H(even, false) }, { T("b\033"), H(top, false) } } } },
	{ "live-heat", { { KEY("k"), OF("t", HISTOGRAM, DURATION) }, .row_count = 1,
			 .flags = HISTQL_HAS_INTERVALS | HISTQL_IS_LIVE,
			 .rows = { { T("a"), H(even, false) } } } },
	{ "stream", { { OF("comm", TEXT, TEXT), OF("n", SIGNED, NUMBER) }, .row_count = 2,
		      .flags = HISTQL_IS_STREAM | HISTQL_HAS_INTERVALS,
		      .rows = { { T("a"), S(1) }, { T("b"), S(123456789) } } } },
	{ "spill", { { OF("comm", TEXT, TEXT), OF("n", SIGNED, NUMBER), OF("file", TEXT, TEXT) },
		     .row_count = 5, .flags = HISTQL_IS_STREAM, .rows = {
		{ T("a"), S(1), T("x") }, { T("a-name-that-is-too-wide"), S(2), T("y") },
		{ T("a-name-of-17-char"), S(3), T("a longer last one") },
		{ T("b"), S(12345678), T("z") }, { T("c"), S(4), NONE } } } },
	{ "empty", { { KEY("k"), COUNT("n") }, .row_count = 0 } },
	{ "long", { { KEY("what"), OF("count", SIGNED, NUMBER), KEY("remedy") }, .row_count = 2, .rows = {
		{ T("one"), S(1234567), T("mount it, and then try the query once more") },
		{ T("\u65e5\u672c\u8a9e\u65e5\u672c\u8a9e\u65e5\u672c\u8a9e"), S(1), T("x") } } } },
	{ "plan", { { OF("plan", TEXT, TEXT) }, .row_count = 2, .flags = HISTQL_IS_EXPLAIN,
		    .rows = { { T("limit 3, and some more words than fit") }, { T("  scan \033") } } } },
};
/* clang-format on */

/* Usage: formats SAMPLE FORMAT [WIDTH [HEIGHT]]. A height turns on colour and redrawing. */
int main(int argc, char **argv)
{
	struct output_options options = { .colour = argc > 4, .redraw = argc > 4 };

	if (argc < 3 || !output_format_by_name(argv[2], &options.format))
		return 2;
	options.width = argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 0;
	options.height = argc > 4 ? (unsigned)strtoul(argv[4], NULL, 10) : 0;
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		const char *problem = output_objection(&samples[i].statement, options.format);

		if (strcmp(samples[i].name, argv[1]) != 0)
			continue;
		if (!problem && fake_write(samples[i].statement, stdout, options))
			return 0;
		(void)fprintf(stderr, "%s\n", problem ? problem : strerror(errno));
		return 1;
	}
	return 2;
}
