/*
 * tests/sql/work.c - compiling a large statement takes bounded work. The linker wraps what the
 * compiler's inner loops call, and each call counts as the steps that it may take.
 */
#include <stdlib.h>

#include "codegen/lower/kexpr.h"
#include "planner/scalar.h"
#include "source/machine/source.h"
#include "tests/sql/compiler.h"
#include "tests/tap.h"

enum {
	MOST_STEPS = 60000000,
	BYTES_PER_STEP = 8,
	STEPS_PER_APPLICATION = 4,
};

static uint64_t steps;

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's --wrap chooses these names. */
void *__real_malloc(size_t size);
void __real_expr_mark_columns(const struct expr *expr, bool *used);
int __real_strcasecmp(const char *a, const char *b);
bool __real_kexpr_equal(const struct kexpr *a, const struct kexpr *b);
bool __real_scalar_apply(const struct expr *expr, const struct value *args, struct value *result);

void *__wrap_malloc(size_t size)
{
	steps += size / BYTES_PER_STEP;
	return __real_malloc(size);
}

void __wrap_expr_mark_columns(const struct expr *expr, bool *used)
{
	steps += expr ? 1 + expr->args.count : 1;
	__real_expr_mark_columns(expr, used);
}

int __wrap_strcasecmp(const char *a, const char *b)
{
	steps++;
	return __real_strcasecmp(a, b);
}

bool __wrap_kexpr_equal(const struct kexpr *a, const struct kexpr *b)
{
	steps++;
	return __real_kexpr_equal(a, b);
}

bool __wrap_scalar_apply(const struct expr *expr, const struct value *args, struct value *result)
{
	steps += STEPS_PER_APPLICATION;
	if (expr->op == OP_LIKE || expr->op == OP_GLOB)
		steps += (uint64_t)args[0].text.length * args[1].text.length;
	return __real_scalar_apply(expr, args, result);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

/* `text`, so many times; a # in it counts them. */
struct piece {
	const char *text;
	unsigned times;
};

static const struct {
	const char *name;
	size_t plans; /* 0 if it is refused */
	struct piece pieces[8];
} cases[] = {
	{ "percentiles of one value",
	  2,
	  { { "SELECT ", 1 },
	    { "percentile(latency, # / 10.0), ", 800 },
	    { "1 FROM wakeups", 1 } } },
	{ "percentiles of different values",
	  2,
	  { { "SELECT ", 1 }, { "percentile(latency + #, 50), ", 800 }, { "1 FROM wakeups", 1 } } },
	{ "percentiles by many keys",
	  2,
	  { { "SELECT ", 1 },
	    { "percentile(ret, # / 10.0), ", 999 },
	    { "1 FROM sys_exit GROUP BY ", 1 },
	    { "id + #, ", 999 },
	    { "id", 1 } } },
	{ "percentiles by a key with many cases",
	  2,
	  { { "SELECT ", 1 },
	    { "percentile(ret, # / 10.0) FILTER (WHERE id = 1), ", 999 },
	    { "1 FROM sys_exit GROUP BY CASE id ", 1 },
	    { "WHEN # THEN ret + # ", 14 },
	    { "END", 1 } } },
	{ "many terms that no filter can test",
	  2,
	  { { "SELECT count(*) FROM sys_exit WHERE ", 1 },
	    { "ret * id % # > 1 AND ", 10000 },
	    { "1", 1 } } },
	{ "a restart for each table",
	  2,
	  { { "SELECT count(*) FROM sys_exit t0 ", 1 },
	    { "JOIN sys_exit t# ON t#.id = t0.id AND t#.comm != 'x' ", 63 },
	    { "WHERE t0.ret + t63.ret IN (", 1 },
	    { "#, ", 10000 },
	    { "0)", 1 } } },
	{ "a long literal against a long pattern",
	  0,
	  { { "SELECT 1 FROM kfree WHERE '", 1 },
	    { "a", 200000 },
	    { "' GLOB '*", 1 },
	    { "a", 4000 },
	    { "b'", 1 } } },
	{ "the same, behind a join",
	  0,
	  { { "SELECT 1 FROM kfree LEFT JOIN (SELECT ptr, '", 1 },
	    { "a", 200000 },
	    { "' AS s FROM kfree) b USING (ptr) WHERE s LIKE '%", 1 },
	    { "a", 4000 },
	    { "b'", 1 } } },
	{ "a long literal against a short pattern",
	  2,
	  { { "SELECT 1 FROM kfree WHERE '", 1 }, { "a", 200000 }, { "' GLOB '*aab'", 1 } } },
	{ "a match that an alias repeats",
	  0,
	  { { "SELECT '", 1 },
	    { "a", 1000 },
	    { "' GLOB '*", 1 },
	    { "a", 500 },
	    { "b' AS m FROM kfree WHERE ", 1 },
	    { "m OR ", 900 },
	    { "m", 1 } } },
	{ "a deep quotient in a long list",
	  2,
	  { { "SELECT count(*) FROM sys_exit WHERE ret", 1 },
	    { " / 1", 400 },
	    { " IN (", 1 },
	    { "#.5, ", 2000 },
	    { "0)", 1 } } },
	{ "many lags",
	  2,
	  { { "SELECT ", 1 }, { "lag(ret + #) OVER (), ", 999 }, { "1 FROM sys_exit", 1 } } },
	{ "more lags, in a subquery",
	  0,
	  { { "SELECT ", 1 },
	    { "lag(x#) OVER (), ", 999 },
	    { "1 FROM (SELECT ", 1 },
	    { "lag(ret) OVER () x#, ", 999 },
	    { "1 FROM sys_exit)", 1 } } },
	{ "the last of many names, many times",
	  0,
	  { { "SELECT 1 FROM (SELECT ", 1 },
	    { "ret x#, ", 999 },
	    { "id z FROM sys_exit) WHERE z IN (", 1 },
	    { "z, ", 99000 },
	    { "z)", 1 } } },
};

static void spell(struct buffer *sql, const struct piece *piece)
{
	for (unsigned number = 1; number <= piece->times; number++) {
		for (const char *at = piece->text; *at; at++) {
			if (*at == '#')
				buffer_printf(sql, "%u", number);
			else
				buffer_putc(sql, *at);
		}
	}
}

int main(void)
{
	struct buffer sql = { 0 };
	struct diag diag = { 0 };
	struct catalog *catalog;

	buffer_printf(&sql, "%s/tests/schema/6.12", getenv("HISTQL_SOURCE"));
	catalog = source_open_schema(buffer_text(&sql), &diag);
	tap_is_str(diag.message, "", "the schema opens");
	for (size_t i = 0; catalog && i < ARRAY_SIZE(cases); i++) {
		size_t plans;

		sql.length = 0;
		for (const struct piece *piece = cases[i].pieces; piece->text; piece++)
			spell(&sql, piece);
		steps = 0;
		/* It compiles a query twice. */
		plans = compile_anything(catalog, buffer_contents(&sql), 0);
		tap_ok(plans == cases[i].plans && steps < MOST_STEPS,
		       "%s: %zu plans in %" PRIu64 " steps", cases[i].name, plans, steps);
	}
	if (catalog)
		source_close(catalog);
	buffer_free(&sql);
	return tap_done();
}
