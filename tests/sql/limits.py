#!/usr/bin/python3
"""Large statements work, and those past a limit are refused briefly, in little memory."""
import os
import resource
import subprocess
import sys

PROGRAM = os.path.join(os.environ["HISTQL_BUILD"], "histql")
SCHEMA = os.path.join(os.environ["HISTQL_SOURCE"], "tests", "schema", "6.12")
MEMORY_CAP = 1 << 30
CPU_SECONDS_CAP = 60  # only ends a run that would never end


def listed(form, count, between=", "):
    return between.join(form.format(n=n, before=n - 1) for n in range(1, count + 1))


def where(condition):
    return f"SELECT count(*) FROM sys_exit WHERE {condition}"


def nested(levels, select):
    sql = "SELECT ret AS x FROM sys_exit"
    for _ in range(levels):
        sql = select.format(sql)
    return sql


def joins(count):
    return "SELECT count(*) FROM sys_exit t0 " + listed(
        "JOIN sys_exit t{n} ON t{n}.id = t{before}.ret", count - 1, " ")


def doubling(definition, count):
    return "WITH w0 AS (SELECT ret AS x FROM sys_exit), " + listed(
        "w{n} AS (" + definition + ")", count) + f" SELECT * FROM w{count}"


def constants(width, join):
    return (f"WITH t({listed('c{n}', width)}) AS (VALUES ({listed('{n}', width)})) "
            f"SELECT count(*) FROM sys_exit, t {listed(join, 999, ' ')}")


PAIR = "SELECT a.x FROM w{before} a JOIN w{before} b USING (x)"

# The name, the SQL, and a part of the message, or None if it must work.
CASES = [
    ("a saved value that the event cannot give",
     "SELECT e.comm, arg_max(e.offset & 1, e.offset / 2) FROM sys_enter_lseek e"
     " JOIN sys_exit_lseek x ON e.common_pid = x.common_pid"
     " WHERE e.fd = 777 AND e.comm LIKE '%o%' GROUP BY 1", None),
    ("an IN list of 5,000", where(f"ret IN ({listed('{n}00', 5000)})"), None),
    ("an IN list of 50,000", where(f"ret IN ({listed('{n}0', 50000)})"), None),
    ("5,000 strings", where("comm IN (" + listed("'task{n}'", 5000) + ")"), None),
    ("5,000 ORs", where(listed("ret = {n}0", 5000, " OR ")), None),
    ("5,000 ANDs", where(listed("ret != {n}0", 5000, " AND ")), None),
    ("a CASE of 5,000", where(f"CASE ret {listed('WHEN {n} THEN {n}', 5000, ' ')} END"), None),
    ("1,000 columns", f"SELECT {listed('ret + {n}', 1000)} FROM sys_exit", None),
    ("1,000 columns of one name", f"SELECT {listed('ret', 1000)} FROM sys_exit", None),
    ("1,000 aggregates", f"SELECT {listed('sum(ret + {n})', 1000)} FROM sys_exit", None),
    ("1,000 keys", f"SELECT count(*) FROM sys_exit GROUP BY {listed('ret + {n}', 1000)}", None),
    ("a sum of 490 terms", where(listed("ret", 490, " + ")), None),
    ("490 NOTs", where("NOT " * 490 + "ret"), None),
    ("AND and OR, 400 deep", where("(ret > 1 AND (id < 2 OR " * 200 + "1" + "))" * 200), None),
    ("CASE, 200 deep", where("CASE WHEN id THEN ret ELSE " * 200 + "1" + " END" * 200), None),
    ("32 SELECTs deep", nested(31, "SELECT x + 1 AS x FROM ({})"), None),
    ("an alias doubled 14 times", nested(14, "SELECT x * x AS x FROM ({})"), None),
    ("64 tables", joins(64), None),
    ("20,000 ORs on the key of 64 tables",
     joins(64).replace(".ret", ".id").replace("JOIN sys_exit", "JOIN sys_enter", 62)
     + " WHERE " + listed("t63.id = {n}", 20000, " OR "), None),
    ("a comment of almost 1 MiB", "/*" + "* " * 500000 + "*/" + where("1"), None),
    ("500,000 empty statements", "; " * 500000 + where("1"), None),
    ("2 MiB of text", " " * (2 << 20) + where("1"), "longer than 1 MiB"),
    ("an IN list of 400,000", where("ret IN (" + "1," * 400000 + "1)"), "100000 terms"),
    ("1,001 columns", f"SELECT {listed('ret', 1001)} FROM sys_exit", "1000 columns"),
    ("100,000 stars", f"SELECT {listed('*', 100000)} FROM sys_exit", "1000 columns"),
    ("a long name", f"SELECT {'x' * 100000} FROM sys_exit", "255 bytes"),
    ("a pattern of 4 KiB", where(f"comm LIKE '{'%x' * 2048}'"), None),
    ("a longer pattern", where(f"'{'x' * 500000}' LIKE '%{'x' * 250000}y'"), "4 KiB"),
    ("a longer pattern among choices", where(f"comm ~ coalesce(NULL, '{'x' * 4097}')"), "4 KiB"),
    ("a long pattern of functions", f"SELECT 1 FROM kprobe('*[{'x' * 4000}]')", "255 bytes"),
    ("a long number", where("9" * 100000), "64 bits"),
    ("a sum of 100,000 terms", where(listed("ret", 100000, "+")), "500 levels"),
    ("100,000 brackets", where("(" * 100000 + "1" + ")" * 100000), "nested too deeply"),
    ("100,000 NOTs", where("NOT " * 100000 + "ret"), "nested too deeply"),
    ("33 SELECTs deep", nested(32, "SELECT x FROM ({})"), "32 deep"),
    ("65 tables", joins(65), "64 tables"),
    ("an alias doubled 31 times", nested(31, "SELECT x + x AS x FROM ({})"), "100000 terms"),
    ("BETWEEN, which repeats its subject", where("ret" + " BETWEEN 0 AND 1" * 200), "100000 terms"),
    ("a long string, repeated by an alias",
     f"SELECT '{'x' * 500000}' AS s FROM sys_exit WHERE comm IN ({listed('s', 50000)})",
     "100000 terms"),
    ("a key doubled 31 times", nested(31, "SELECT x + x AS x FROM ({}) GROUP BY 1"), "terms"),
    ("groups that each match something", where("comm REGEXP '^((a?b|c+){1,2}\\b){9}'"), None),
    ("50 large regular expressions", where(listed("comm REGEXP 'a{{0,900}}{n}'", 50, " OR ")),
     "100000 terms"),
    ("999 joins on 8 columns", constants(8, "JOIN t t{n} USING (" + listed("c{n}", 8) + ")"), None),
    ("999 wide tables", constants(60, "LEFT JOIN t t{n} ON t{n}.c1 = ret"), "100000 terms"),
    ("20,000 terms on 999 tables", constants(1, ", t t{n}") + " WHERE " + listed(
        "t1.c1 < t2.c1", 20000, " AND "), "100000 terms"),
    ("1,001 views", listed("CREATE VIEW v{n} AS SELECT 1 FROM kfree", 1001, ";"), "1000 views"),
    ("a WITH name doubled 30 times", doubling(PAIR, 30), "64 tables"),
    ("a view doubled 30 times",
     "CREATE VIEW w0 AS SELECT ret AS x FROM sys_exit; "
     + listed("CREATE VIEW w{n} AS " + PAIR + ";", 30, " "), "64 tables"),
]


def is_sanitized():
    with open(PROGRAM, "rb") as program:
        return b"__asan_init" in program.read()


def cap(limits_memory):
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
    if limits_memory:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def main():
    limits_memory = not is_sanitized()  # ASan reserves terabytes of addresses
    failures = 0
    for number, (name, sql, refusal) in enumerate(CASES, 1):
        run = subprocess.run([PROGRAM, "-t", SCHEMA, "--explain", "-f", "-"], input=sql, text=True,
                             capture_output=True, preexec_fn=lambda: cap(limits_memory))
        if refusal is None:
            passed = run.returncode == 0 and "sys_exit" in run.stdout
        else:
            passed = run.returncode == 2 and refusal in run.stderr and len(run.stderr) < 1000
        print(f"{'' if passed else 'not '}ok {number} - {name}", flush=True)
        if not passed:
            failures += 1
            print(f"# status {run.returncode}: {run.stderr[:300]!r}")
    print(f"1..{len(CASES)}")
    return failures != 0


if __name__ == "__main__":
    sys.exit(main())
