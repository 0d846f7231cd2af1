/* What each operator gives for a few events. */
#include <stdlib.h>

#include "tests/executor/rig.h"
#include "tests/tap.h"

#define MIN "-9223372036854775808"
#define MAX "9223372036854775807"
#define UMAX "18446744073709551615"
#define X16 "xxxxxxxxxxxxxxxx"
#define X256 X16 X16 X16 X16 X16 X16 X16 X16 X16 X16 X16 X16 X16 X16 X16 X16
#define AB "FROM a JOIN b ON a.k = b.k"

/*
 * Events are words: a name, then FIELD=VALUE for k, v, u, p (task), c (CPU) and t. In a text, '.'
 * is a space and a final '+' is 300 more bytes; a missing one is NULL. "|" ends an interval, which
 * prints "|"; "||" at the start asks for running totals. A satisfied executor prints "enough".
 * Reals end with 'r'.
 */
/* clang-format off */
static const struct {
	const char *name, *sql, *events, *rows;
} cases[] = {
	{ "arithmetic wraps", "SELECT k + v, k - v, k * v, -k, abs(k) FROM a", "a k=" MIN " v=-1",
	  MAX " -" MAX " " MIN " " MIN " 9223372036854775808\n" },
	{ "division truncates, and by zero is NULL", "SELECT k / v, k % v FROM a",
	  "a k=-7 v=2 a k=7 v=-2 a k=1 v=0 a k=" MIN " v=-1", "-3 -1\n-3 1\nNULL NULL\n" MIN " 0\n" },
	{ "mixed signs use true values", "SELECT u > k, u = k, u / 2, k / u, u % k FROM a",
	  "a k=-1 u=" UMAX, "1 0 " MAX " 0 0\n" },
	{ "shifts", "SELECT k << v, k >> v, u >> v FROM a",
	  "a k=-8 u=" UMAX " v=1 a k=-8 u=1 v=-1 a k=-8 u=" UMAX " v=64 a k=1 v=" MIN,
	  "-16 -4 " MAX "\n-4 -16 2\n0 -1 0\n0 0 0\n" },
	{ "reals", "SELECT k / 2.0, k % 2.5, k / (v * 1.5), log2(k * 0.5), -(k * 0.5) FROM a", "a k=5",
	  "2.5r 1r NULL 1 -2.5r\n" },
	{ "a negative exponent makes a real", "SELECT k / 20e-1, k / 2e0, 100us / 2 FROM a", "a k=5",
	  "2.5r 2 50000\n" },
	{ "log2", "SELECT log2(k), log2(u) FROM a", "a k=0 u=1 a k=-4 u=" UMAX " a k=1023 u=1024",
	  "NULL 0\nNULL 63\n9 10\n" },
	{ "logic has three values",
	  "SELECT t = 'x' AND k = 1, t = 'x' OR k = 1, NOT t = 'x', t IS NULL FROM a", "a k=1 a k=0",
	  "NULL 1 NULL 1\n0 NULL NULL 1\n" },
	{ "IN", "SELECT k IN (1, -1, v), u IN (-1, 2), k IN (1, NULL), t IN ('x', 'y ') FROM a",
	  "a k=-1 u=" UMAX " a k=1 u=2 t=x a k=7 v=7 t=y", "1 0 NULL NULL\n1 1 1 1\n1 0 NULL 0\n" },
	{ "LIKE", "SELECT t FROM a WHERE t LIKE 'a%b_c%'", "a t=abxc a t=abbbbcd a t=Abxc a t=abc a",
	  "'abxc'\n'abbbbcd'\n" },
	{ "GLOB", "SELECT t GLOB '[a-c]*?', t GLOB '[^]a]*', t GLOB '[!x-]', t GLOB '[a' FROM a",
	  "a t=bz a t=] a t=- a t=a", "1 1 0 0\n0 0 1 0\n0 1 0 0\n0 0 1 0\n" },
	{ "a pattern takes no exponential time",
	  "SELECT t LIKE '%x%x%x%x%x%x%x%x%x%x%x%x%x%x%x%x%y' FROM a", "a t=+", "0\n" },
	{ "CASE and coalesce convert",
	  "SELECT CASE WHEN k THEN u ELSE v END, coalesce(v / k, 0.5) FROM a",
	  "a k=1 u=" UMAX " v=3 a v=2", "-1 3r\n2 0.5r\n" },
	{ "CAST of numbers",
	  "SELECT CAST(k AS s8), CAST(k AS u16), CAST(k * 0.5 * 1e18 AS long), CAST(k * 0.5 AS text), "
	  "CAST(k AS text) FROM a", "a k=-130", "126 65406 " MIN " '-65.0' '-130'\n" },
	{ "CAST of text", "SELECT CAST(t AS long), CAST(t AS u64), CAST(t AS real) FROM a",
	  "a t=.-12e2x a t=99999999999999999999 a t=0x10 a t=inf",
	  "-12 18446744073709551604 -1200r\n" MAX " " UMAX " 1e+20r\n0 0 0r\n0 0 0r\n" },
	{ "names", "SELECT hex(k), errno_name(k), sym(u), inet(v), dev_name(v) FROM a",
	  "a k=-9 u=257 v=16777343 a k=100000 u=16",
	  "'0xfffffffffffffff7' 'EBADF' 'function' '127.0.0.1' '16:127'\n"
	  "'0x186a0' NULL '0x10' '0.0.0.0' '0:0'\n" },

	{ "substr counts characters, from either end",
	  "SELECT substr(t, k, v), substr(t, k), length(t) FROM a",
	  "a t=h\xc3\xa9llo k=2 v=2 a t=hello k=-2 v=-2 a t=hello k=0 v=2 a t=hello k=-7 v=3 "
	  "a t=hello k=" MIN " v=" MIN " a t=hello k=" MAX " v=" MAX " a t=\x80\xe2x k=2 v=1 a",
	  "'\xc3\xa9l' '\xc3\xa9llo' 5\n'el' 'lo' 5\n'h' 'hello' 5\n'h' 'hello' 5\n'' 'hello' 5\n'' '' 5\n"
	  "'\xe2' '\xe2x' 3\nNULL NULL NULL\n" },
	{ "text is trimmed, searched and replaced",
	  "SELECT trim(t), ltrim(t, ' a'), rtrim(t, 'B '), instr(t, 'B'), replace(t, 'aB', 'xyz'), "
	  "replace(t, '', NULL), upper(t), lower(t) FROM a", "a t=.\xc3\x89" "aBaB.",
	  "'\xc3\x89" "aBaB' '\xc3\x89" "aBaB ' ' \xc3\x89" "aBa' 4 ' \xc3\x89xyzxyz ' ' \xc3\x89" "aBaB ' "
	  "' \xc3\x89" "ABAB ' ' \xc3\x89" "abab '\n" },
	{ "split_part", "SELECT split_part(t, '//', k), split_part(t, '', k) FROM a",
	  "a t=a//b// k=2 a t=a//b// k=3 a t=a//b// k=-3 a t=a//b k=-1 a t=a//b k=-3 a t=a k=0 a t=a k=2",
	  "'b' ''\n'' ''\n'a' ''\n'b' 'a//b'\n'' ''\n'' ''\n'' ''\n" },
	{ "concat skips NULL", "SELECT concat(t, k, u, k / 2.0), concat(t) FROM a", "a k=-4 u=" UMAX,
	  "'-4" UMAX "-2.0' ''\n" },
	{ "regular expressions",
	  "SELECT regexp_like(t, '^\\w+/\\d'), regexp_extract(t, '[\\d\\-]+'), "
	  "regexp_extract(t, '(?i)(K)|/(.):', 2) FROM a", "a t=w/3:1-2 a t=k a",
	  "1 '3' '3'\n0 '' ''\nNULL NULL NULL\n" },
	{ "a pattern may change with each row", "SELECT regexp_extract('abc', t) FROM a",
	  "a t=b* a t=b|bc a t=b|bc", "''\n'bc'\n'bc'\n" },
	{ "a bad pattern in a row ends the query", "SELECT regexp_like('abc', t) FROM a", "a t=(a)\\1",
	  "bad regular expression: a backslash takes punctuation, or one of d D s S w W b B n r t" },
	{ "printf of integers and text",
	  "SELECT printf('%5d|%-5d|%05d|%,d|%#x', k, k, k, v, 255), printf('%d', u), "
	  "printf('%.2s|%4s|%Q|%.3c|%%|%d%s', t, t, t, t) FROM a", "a k=-42 v=1234567 u=" UMAX " t=a'b",
	  "'  -42|-42  |-0042|1,234,567|0xff' '" UMAX "' 'a'| a'b|'a''b'|aaa|%|0'\n" },
	{ "printf of reals rounds a half up",
	  "SELECT printf('%.2f %.0f %08.2f', 2.675, k / 2.0, -9.999), "
	  "printf('%e %g %g', k, 1.0e6, 0.0001) FROM a",
	  "a k=5", "'2.68 3 -0010.00' '5.000000e+00 1e+06 0.0001'\n" },
	{ "text does not grow without bound", "SELECT printf('%*d', k, 1) FROM a", "a k=" MAX,
	  "printf(format, x, ...) would make a text of more than 16 MiB" },
	{ "rounding",
	  "SELECT round(k / 2.0), round(k * 0.535, 2), round(k, -1), floor(k / 2.0), ceil(k / 2.0), "
	  "floor(k), sqrt(k - 1), pow(k, 2) FROM a", "a k=5 a k=-5",
	  "3r 2.68r 5r 2r 3r 5 2r 25r\n-3r -2.68r -5r -3r -2r -5 NULL 25r\n" },
	{ "choices",
	  "SELECT nullif(k, v), ifnull(k / v, 9), iif(v, 'y', 'n'), min(k, k / v), max(k, v, 2.5), "
	  "least(k, k / v), greatest(t, 'm') FROM a", "a k=4 v=4 t=z a k=-3",
	  "NULL 1 'y' 1 4r 1 'z'\n-3 9 'n' NULL 2.5r -3 'm'\n" },
	{ "time_bucket rounds down", "SELECT time_bucket(10, k), time_bucket(1s, u) FROM a",
	  "a k=19 u=" UMAX " a k=-1 a k=-10", "10 18446744073000000000\n-10 0\n-10 0\n" },
	{ "datetime", "SELECT datetime(k) FROM a", "a k=1769851800123456789 a k=-1",
	  "'2026-01-31T09:30:00.123456Z'\n'1969-12-31T23:59:59.999999Z'\n" },

	{ "the spread of integers is exact",
	  "SELECT variance(k), var_pop(k), stddev(u), stddev_pop(v), variance(v * 0.5) FROM a",
	  "a k=" MAX " u=" UMAX " v=-3 a k=9223372036854775805 u=18446744073709551613 v=3 "
	  "a k=9223372036854775803 u=18446744073709551611", "4r 2.666666667r 2r 2.449489743r 2.25r\n" },
	{ "the spread of one value, and of none", "SELECT stddev(k), stddev_pop(k), total(k) FROM a",
	  "a k=7 |", "NULL 0r 7r\n|\nNULL NULL 0r\n" },
	{ "DISTINCT in any aggregate",
	  "SELECT sum(DISTINCT -k), avg(DISTINCT k), total(DISTINCT k * 0.5), median(DISTINCT k), "
	  "var_pop(DISTINCT k), max(DISTINCT k), sum(k) FROM a GROUP BY v",
	  "a k=1 a k=1 a k=1 a k=3 a k=5 a k=1 v=1", "-9 3r 4.5r 3 2.666666667r 5 11\n-1 1r 0.5r 1 0r 1 1\n" },
	{ "aggregates of NULL",
	  "SELECT min(NULL), sum(NULL), avg(NULL), total(NULL), count(DISTINCT NULL), stddev(NULL), "
	  "group_concat(NULL) FROM a", "a", "NULL NULL NULL 0r 0 NULL NULL\n" },
	{ "total does not wrap", "SELECT total(u) FROM a", "a u=" UMAX " a u=" UMAX, "3.689348815e+19r\n" },
	{ "group_concat",
	  "SELECT group_concat(t), group_concat(DISTINCT t, '; '), group_concat(k, t) FROM a",
	  "a t=b k=1 a k=2 a t=b. k=3 a t=b k=4", "'b,b ,b' 'b; b ' '12b 3b4'\n" },
	{ "a list is not cut, even by a later aggregate",
	  "SELECT length(max(s)) FROM (SELECT group_concat(t) AS s FROM a GROUP BY k)", "a t=+ a t=+",
	  "601\n" },

	{ "ranks, with the rows in their own order",
	  "SELECT row_number() OVER (PARTITION BY k ORDER BY v DESC), rank() OVER (PARTITION BY k ORDER "
	  "BY v DESC), dense_rank() OVER (ORDER BY v), row_number() OVER () FROM a",
	  "a v=1 a v=5 a k=1 v=9 a v=5", "3 3 1 1\n1 1 2 2\n1 1 3 3\n2 1 2 4\n" },
	{ "a frame ends with the row's peers",
	  "SELECT sum(v) OVER (ORDER BY k), count(*) OVER (), group_concat(t) OVER (ORDER BY k), "
	  "count(DISTINCT v) OVER (PARTITION BY k), max(v) FILTER (WHERE k > 1) OVER (ORDER BY k) FROM a",
	  "a k=2 v=1 t=x a k=1 v=1 t=y a k=2 v=4 t=z", "6 3 'y,x,z' 2 4\n1 3 'y' 1 NULL\n6 3 'y,x,z' 2 4\n" },
	{ "lag and lead with an offset and a default",
	  "SELECT lag(k, 2) OVER (), lead(upper(t), 1, t) OVER (), lag(k, -1, 0.5) OVER (), "
	  "lag(k) OVER (ORDER BY t NULLS LAST) FROM a", "a k=1 t=y a k=2 a k=3 t=x",
	  "NULL NULL 2r 3\nNULL 'X' 3r 1\n1 'x' 0.5r NULL\n" },
	{ "windows over groups",
	  "SELECT k, 100 * count(*) / sum(count(*)) OVER (), lag(k) OVER () FROM a GROUP BY k "
	  "HAVING k > 0 ORDER BY rank() OVER (ORDER BY count(*) DESC)", "a a k=1 a k=2 a k=2 a k=2",
	  "2 75 1\n1 25 NULL\n" },
	{ "a window covers an interval, and a plain lag goes on",
	  "SELECT count(*) OVER (), lag(k) OVER () FROM a", "a k=1 a k=2 | a k=3",
	  "2 NULL\n2 1\n|\n1 2\n" },
	{ "with running totals a window keeps its rows", "SELECT group_concat(k) OVER () FROM a",
	  "|| a k=1 | a k=2", "'1'\n|\n'1,2'\n'1,2'\n" },
	{ "LIMIT does not cut a window short", "SELECT count(*) OVER () FROM a LIMIT 1", "a a a", "3\n" },

	{ "an end takes the latest start, once", "SELECT a.v, b.v " AB,
	  "b k=1 v=1 a k=1 v=2 a k=1 v=3 a k=2 v=4 b k=1 v=5 b k=1 v=6 b k=2 v=7", "3 5\n4 7\n" },
	{ "WHERE keeps pairs", "SELECT a.v " AB " WHERE a.v = 1", "a v=1 a v=2 b a v=1 b", "1\n" },
	{ "ON hides events", "SELECT a.ts " AB " AND a.v = 1", "a v=1 a v=2 b", "1\n" },
	{ "an event ends before it starts", "SELECT x.ts, y.ts FROM a x JOIN a y ON x.k = y.k",
	  "a a a", "1 2\n2 3\n" },
	{ "keys of two signs", "SELECT b.u FROM a JOIN b ON a.k = b.u",
	  "a k=-1 b u=" UMAX " a k=5 b u=5", "5\n" },
	{ "idle tasks pair on their own CPU", "SELECT a.ts, b.ts FROM a JOIN b ON a.task = b.k",
	  "a c=0 a c=1 b c=2 b c=0 a p=7 c=1 b k=7 c=3 b c=1", "1 4\n5 6\n2 7\n" },
	{ "also through a cast", "SELECT a.ts FROM a JOIN b ON CAST(a.task AS long) = CAST(b.task AS u32)",
	  "a c=0 a c=1 b c=0", "1\n" },
	{ "an idle task is on the CPU of its own event", "SELECT c.ts " AB " JOIN c ON c.task = a.task",
	  "a c=0 b c=1 c c=1 c c=0 a p=7 b c=1 c p=7 c=2", "4\n7\n" },
	{ "also for UNLESS", "SELECT a.ts " AB " JOIN c ON c.k = b.k UNLESS c x ON x.task = a.task",
	  "a c=0 b c=1 c k=9 c=1 c c=2 a c=0 b c=1 c k=9 c=0 c c=2", "1\n" },
	{ "and in a later subquery", "SELECT c.ts FROM c JOIN (SELECT a.task " AB ") p USING (task)",
	  "c c=0 c c=1 a c=0 b c=1", "1\n" },
	{ "other zeros pair anywhere", "SELECT a.ts " AB, "a c=0 b c=1", "1\n" },
	{ "a join cuts text and keeps its spaces", "SELECT a.t, b.t FROM a JOIN b ON a.t = b.t",
	  "a t=x. b t=x b t=x. a b a t=+ b t=x+", "'x ' 'x '\n<255 bytes> <255 bytes>\n" },
	{ "a joined subquery sees its whole text",
	  "SELECT x.f, y.f, y.t FROM (SELECT k, t LIKE '" X256 "%' AS f FROM a) x "
	  "JOIN (SELECT k, t, t > '" X256 "' AS f FROM b) y USING (k)", "a t=+ b t=+", "1 1 <255 bytes>\n" },
	{ "USING hides one column from *",
	  "SELECT * FROM (SELECT k FROM a) x JOIN (SELECT k, k AS twin, v FROM b) y USING (k)",
	  "a k=1 b k=1 v=2", "1 1 2\n" },
	{ "three events", "SELECT a.ts, b.ts, c.ts " AB " JOIN c ON c.k = b.v",
	  "a k=1 c k=9 b k=1 v=9 a k=1 c k=9 c k=9", "1 3 5\n" },
	{ "UNLESS", "SELECT a.ts " AB " UNLESS c ON c.k = a.k", "a c b a c k=1 b", "4\n" },
	{ "UNLESS by another key", "SELECT a.k " AB " UNLESS c ON c.v = a.v",
	  "a k=1 v=5 a k=2 v=5 a k=3 v=6 a k=4 v=5 a k=4 v=6 c v=5 b k=1 b k=2 b k=3 b k=4 c v=6",
	  "3\n4\n" },
	{ "an event is an end before an UNLESS", "SELECT a.ts " AB " UNLESS b x ON x.v = a.k",
	  "a k=1 b k=1 v=1 a k=2 b k=3 v=2 b k=2", "1\n" },
	{ "LEFT JOIN",
	  "SELECT a.ts, b.ts, replaced(a) FROM a LEFT JOIN b ON a.k = b.k UNLESS c ON c.k = a.k",
	  "a k=1 a k=2 a k=3 a k=4 a k=1 b k=2 | c k=4",
	  "1 NULL 1\n2 6 0\n|\n3 NULL 0\n5 NULL 0\n" },
	{ "an unpaired row has none of a subquery's values",
	  "SELECT y.one, y.n, y.k FROM a LEFT JOIN (SELECT k, 1 AS one, coalesce(t, 'no') AS n FROM b) y USING (k)",
	  "a k=1 a k=2 b k=1", "1 'no' 1\nNULL NULL NULL\n" },
	{ "LEFT JOIN on NULL", "SELECT a.ts, b.ts FROM a LEFT JOIN b ON a.t = b.t", "a a b",
	  "1 NULL\n2 NULL\n" },
	{ "lag", "SELECT lag(t) OVER (PARTITION BY k) FROM a",
	  "a k=1 t=x a k=2 t=y | a k=1 t=longer.than.before a k=1 a k=1",
	  "NULL\nNULL\n|\n'x'\n'longer than before'\nNULL\n" },

	{ "no events give one row",
	  "SELECT count(*), count(DISTINCT k), sum(k), avg(k), min(t), median(k), histogram(k) FROM a",
	  "", "0 0 NULL NULL NULL NULL NULL\n" },
	{ "or none", "SELECT k, count(*) FROM a GROUP BY k", "", "" },
	{ "groups ascend, NULL first", "SELECT t, k, count(*) FROM a GROUP BY t, k",
	  "a t=b a t=b.. a t=a k=1 a t=a k=-1 a a t=+ a t=x+",
	  "NULL 0 1\n'a' -1 1\n'a' 1 1\n'b' 0 2\n<255 bytes> 0 2\n" },
	{ "sums wrap, and means do not", "SELECT sum(k), avg(k), sum(u), avg(u), avg(k * 0.5) FROM a",
	  "a k=" MAX " u=" UMAX " a k=1 u=2", MIN " 4.611686018e+18r 1 9.223372037e+18r 2.305843009e+18r\n" },
	{ "negative means", "SELECT avg(k), avg(v) FROM a", "a k=" MIN " v=-3 a k=" MIN " v=2",
	  "-9.223372037e+18r -0.5r\n" },
	{ "extremes", "SELECT min(k), max(k), min(u), max(u), min(t), max(t), max(k * 0.5) FROM a",
	  "a k=-3 u=" UMAX " t=b. a k=-2 u=5 t=ab a k=-9 u=6", "-9 -2 5 " UMAX " 'ab' 'b' -1r\n" },
	{ "extremes at the ends of the range", "SELECT max(k), min(v), min(u) FROM a",
	  "a k=" MIN " v=" MAX " u=" UMAX, MIN " " MAX " " UMAX "\n" },
	{ "arg_max takes the earliest", "SELECT arg_max(t, k), arg_min(ts, k), arg_max(ts, 1 / v) FROM a",
	  "a k=1 t=x a k=5 t=y. v=9 a k=5 t=z a k=1", "'y' 1 2\n" },
	{ "FILTER, and NULLs",
	  "SELECT k, count(t), count(DISTINCT t), sum(v) FILTER (WHERE v > 1) FROM a GROUP BY k",
	  "a t=x v=1 a t=x. v=2 a v=3 a k=1 t=x", "0 2 1 5\n1 1 1 NULL\n" },
	{ "percentiles by nearest rank",
	  "SELECT percentile(k, 0), percentile(k, 20), percentile(k, 21), median(k), percentile(k, 100), "
	  "percentile_cont(0.375) WITHIN GROUP (ORDER BY k) FROM a",
	  "a k=127 a k=" MIN " a k=-1000 a k=128 a k=1000000", MIN " " MIN " -1004 127 1003520 -438.5r\n" },
	{ "a rank is exact", "SELECT percentile(ts, 28), percentile(ts, 56) FROM a",
	  "a a a a a a a a a a a a a a a a a a a a a a a a a", "7 14\n" },
	{ "histogram", "SELECT histogram(k), histogram(u) FROM a", "a k=-5 u=" UMAX " a a k=2 a k=3 u=1",
	  "[" MIN ",-1]=1[0,0]=1[2,3]=2 [0,0]=2[1,1]=1[9223372036854775808," UMAX "]=1\n" },
	{ "histogram with a width", "SELECT histogram(k, 10) FROM a",
	  "a k=-1 a k=-10 a k=9 a k=" MIN " a k=" MAX,
	  "[" MIN ",-9223372036854775801]=1[-10,-1]=2[0,9]=1[9223372036854775800," MAX "]=1\n" },
	{ "histograms pass through a sort", "SELECT histogram(v) FROM a GROUP BY k ORDER BY k DESC",
	  "a k=1 v=1 a k=2 v=2 a k=2 v=4", "[2,3]=1[4,7]=1\n[1,1]=1\n" },

	{ "DISTINCT", "SELECT DISTINCT t FROM a", "a t=x. a a t=x a", "'x'\nNULL\n" },
	{ "a sort is stable", "SELECT ts FROM a ORDER BY k DESC, t LIMIT 4",
	  "a k=1 a k=2 t=x a k=1 a k=2 a k=1 a k=0 a k=3 a k=1", "7\n4\n2\n1\n" },
	{ "LIMIT 0", "SELECT ts FROM a ORDER BY k LIMIT 0", "a a", "" },
	{ "a stream's LIMIT ends the run", "SELECT ts FROM a LIMIT 2", "a | a a", "1\n|\n2\nenough\n" },
	{ "each interval has its own result",
	  "SELECT a.k, count(*), max(a.v) " AB " GROUP BY 1 ORDER BY 2 DESC LIMIT 1",
	  "a v=9 b a b a k=1 b k=1 a k=2 v=1 | b k=2 | ", "0 2 9\n|\n2 1 1\n|\n" },
	{ "running totals",
	  "SELECT count(*), sum(n) FROM (SELECT k, count(*) AS n FROM a GROUP BY k) LIMIT 1",
	  "|| a a k=1 | a |", "2 2\n|\n2 3\n|\n2 3\n" },
};
/* clang-format on */

static void set_field(struct sample_event *event, const char *word, struct buffer *text)
{
	const char *value = word + 2;
	uint64_t bits = strtoull(value, NULL, 10);

	event->k = *word == 'k' ? (int64_t)bits : event->k;
	event->v = *word == 'v' ? (int64_t)bits : event->v;
	event->task = *word == 'p' ? (int64_t)bits : event->task;
	event->u = *word == 'u' ? bits : event->u;
	event->cpu = *word == 'c' ? (unsigned)bits : event->cpu;
	if (*word != 't')
		return;
	text->length = 0;
	for (; *value && *value != '+'; value++)
		buffer_add(text, *value == '.' ? " " : value, 1);
	for (int i = 0; *value == '+' && i < 300; i++)
		buffer_putc(text, 'x');
	event->t = (struct text){ buffer_text(text), text->length };
}

static bool play(struct rig *rig, const char *events, struct buffer *out)
{
	char *words = arena_printf(&rig->arena, "%s", events), *rest;
	struct buffer text = { .arena = &rig->arena };
	const char *word = strtok_r(words, " ", &rest);
	bool totals = word && strcmp(word, "||") == 0;

	if (!rig_start(rig, totals))
		return false;
	for (word = totals ? strtok_r(NULL, " ", &rest) : word; word;) {
		struct sample_event event = { .name = *word };

		while ((word = strtok_r(NULL, " ", &rest)) && word[1] == '=')
			set_field(&event, word, &text);
		if (event.name == '|' ? !executor_flush(rig->executor, false)
				      : !rig_push(rig, &event))
			return false;
		rig_take_rows(rig, out);
		buffer_puts(out, event.name == '|' ? "|\n" : "");
	}
	buffer_puts(out, executor_is_satisfied(rig->executor) ? "enough\n" : "");
	if (!executor_flush(rig->executor, true))
		return false;
	rig_take_rows(rig, out);
	return true;
}

/* A kernel table whose entries are: a key, hitcount, a sum, a maximum, its time, and the sum over
 * 2^32. */
static void test_merging(void)
{
	static const uint64_t entries[][6] = {
		{ UINT64_MAX, 2, (uint64_t)-10, 7, 20, UINT64_MAX - 1 },
		{ UINT64_MAX, 3, 5, 7, 10, 0 },
		{ 4, 0, 99, 99, 1, 0 },
		{ 5, 4, 0, 1, 1, (UINT64_C(1) << 32) - 1 },
	};
	struct contribution parts[4];
	struct partial partial = { .contributions = { parts, ARRAY_SIZE(parts), 0 } };
	const struct expr *cells[6];
	struct rig rig = { 0 };
	struct buffer rows = { 0 };
	bool ok = rig_compile(&rig, "SELECT k, count(*), avg(v), histogram(v), arg_max(v, u) "
				    "FROM a GROUP BY k") &&
		  rig_start(&rig, false);

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		cells[i] = expr_column(&rig.arena, i, TYPE_UNSIGNED);
	partial.keys = (struct exprs){ cells, 1, 0 };
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		parts[i] = (struct contribution){ .aggregate = i, .count = cells[1] };
	parts[1].value = parts[3].value = cells[2];
	parts[1].high = cells[5];
	parts[2].value = parts[3].by = cells[3];
	parts[3].time = cells[4];
	partial.target = ok ? rig.query->root : NULL;
	while (ok && partial.target->kind != NODE_AGGREGATE)
		partial.target = partial.target->input;
	for (size_t i = 0; ok && i < ARRAY_SIZE(entries); i++) {
		struct value entry[ARRAY_SIZE(cells)];

		for (size_t j = 0; j < ARRAY_SIZE(entry); j++)
			entry[j] = value_integer(TYPE_UNSIGNED, entries[i][j]);
		ok = executor_merge(rig.executor, &partial, entry);
	}
	if (ok && executor_flush(rig.executor, true))
		rig_take_rows(&rig, &rows);
	tap_is_str(buffer_text(&rows),
		   "-1 5 -1r [4,7]=5 5\n4 0 NULL NULL NULL\n5 4 4.611686018e+18r [1,1]=4 0\n",
		   "a kernel table's entries merge");
	buffer_free(&rows);
	rig_close(&rig);
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct rig rig = { 0 };
		struct buffer rows = { 0 };

		if (!rig_compile(&rig, cases[i].sql) || !play(&rig, cases[i].events, &rows))
			buffer_puts(&rows, rig.diag.message);
		tap_is_str(buffer_text(&rows), cases[i].rows, cases[i].name);
		buffer_free(&rows);
		rig_close(&rig);
	}
	test_merging();
	return tap_done();
}
