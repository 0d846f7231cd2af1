#!/usr/bin/python3 -B
"""Traces, heat maps and pages hold the numbers that JSON does. page.py has the browser's part."""
import json
import re
import sys
import tempfile
from collections import Counter, defaultdict
from decimal import Decimal

from running import check, done, lossy_recording, rows_of, run, sample


def events_of(text):
    """With times in nanoseconds, as Perfetto reads them: it takes a duration as a double."""
    events = json.loads(text, parse_float=Decimal)["traceEvents"]
    return [{**event, "ts": event.get("ts", 0) * 1000,
             "dur": int(float(event.get("dur", 0)) * 1000)} for event in events]


def names_of(events):
    return {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}


def slices_of(events):
    """Start, duration and pid of each."""
    ends = {e["id2"]["local"]: e["ts"] for e in events if e["ph"] == "e"}
    return Counter((e["ts"], e["dur"] if e["ph"] == "X" else ends[e["id2"]["local"]] - e["ts"],
                    e["pid"]) for e in events if e["ph"] in "Xb")


def dropped(events):
    """The slices that Perfetto cannot place: they outlast one of their thread they start in."""
    threads: dict[int, list[int]] = defaultdict(list)
    found = []
    for event in sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"]):
        ends, end = threads[event["tid"]], event["ts"] + event["dur"]
        while ends and ends[-1] <= event["ts"]:
            ends.pop()
        if ends and (ends[-1] < end or len(ends) == 255):
            found.append(event)
        ends.append(end)
    return found


def test_slices():
    for name, sql, phases in [
            ("wake-ups", "SELECT ts, latency, pid, comm FROM wakeups", "MX"),
            ("overlapping rows", "SELECT ts, latency + 1ms latency, 7 pid FROM wakeups", "MX"),
            ("more than the lanes take", "SELECT ts, latency + 1s latency, 7 pid FROM wakeups",
             "MXbe"),
            ("deep nests", "SELECT ts, (9s - ts) - 0s latency, 7 pid FROM wakeups", "MX"),
            ("times that a double would round", "SELECT ts + 1800000000s ts, latency, pid "
             "FROM wakeups", "MX"),
            ("two batches out of order", f"SELECT ts, latency, 7 pid, 'x' name, '{'x' * 16000}' "
             "AS pad FROM wakeups ORDER BY latency", "MX")]:
        events = events_of(run("trace", sql).stdout)
        wanted = Counter((row["ts"], row["latency"], row["pid"]) for row in rows_of(sql))
        check(f"{name}: each is a slice, to the nanosecond",
              (slices_of(events), wanted.total()), (wanted, 1090))
        check(f"{name}: none crosses another on its thread",
              (dropped(events), {e["ph"] for e in events}), ([], set(phases)))


def test_tracks(folder):
    ran = run("trace", "SELECT ts, cpu, next_comm FROM sched_switch LIMIT 1;"
              "SELECT ts, latency, pid, 99 tgid, comm, 'wait' name FROM wakeups LIMIT 1;"
              "SELECT ts FROM sched_waking LIMIT 1;"
              "SELECT ts, 0 pid, 1 cpu, -1ms latency FROM sched_waking LIMIT 1", "--at-once")
    events = events_of(ran.stdout)
    check("several queries share a file, each row on its track",
          sorted((e["cat"], e["ph"], e["name"], names_of(events)[e["tid"]], e["pid"] == 99)
                 for e in events if e["ph"] != "M"),
          [("query 1", "i", "swapper/0", "CPU 0", False),
           ("query 2", "X", "wait", "trace-cmd", True),
           ("query 3", "i", "query 3", "query 3", False),
           ("query 4", "i", "latency", "CPU 1", False)])
    sql = "SELECT ts, pid, 'a\"\\\n<' comm, 1.0e308 * 10 big FROM sched_waking LIMIT 1"
    events = events_of(run("trace", sql).stdout)
    check("all columns are arguments, and text stays text",
          ([e["args"] for e in events if e["ph"] == "i"], list(names_of(events).values())),
          ([{**rows_of(sql)[0], "big": "9e999"}], ['a"\\\n<']))
    ran = run("trace", "SELECT CASE WHEN cpu = 0 THEN ts END t FROM wakeups")
    check("rows with no time are counted", (ran.returncode, ran.stderr.split()[-1]), (0, "395"))
    ran = run("trace", "SELECT ts FROM wakeups WHERE pid < 0", recording=lossy_recording(folder))
    check("a loss is in the trace, even with no rows",
          (ran.returncode, [e["name"][:13] for e in events_of(ran.stdout) if e.get("s") == "g"]),
          (3, ["7 events lost"]))


def test_refusals():
    for form, sql, words in [
            ("trace", "SELECT ts FROM wakeups; SELECT count(*) FROM wakeups", "needs a time"),
            ("trace", "SELECT ts FROM wakeups; EXPLAIN SELECT ts FROM wakeups", "EXPLAIN"),
            ("heatmap", "SELECT count(*) FROM wakeups", "needs a histogram"),
            ("heatmap", "SELECT histogram(latency) FROM wakeups", "-I"),
            ("html", "SELECT 1; SELECT nothing FROM wakeups", "nothing")]:
        ran = run(form, sql)
        check(f"{form} refuses {sql}", (ran.returncode, ran.stdout, words in ran.stderr),
              (2, "", True))


def maps_of(page):
    """Each heat map's edges in microseconds, and its rows from the lowest: bounds and counts."""
    for edges, body in re.findall(r'(?s)<table class=heat[^>]*edges="(.*?)"(.*?)<tfoot>', page):
        rows = re.findall(r"<th class=low>(.*?)<th class=high>(.*?)(<td.*?)<td class=count>", body)
        yield ([int(edge.replace(".", "")) for edge in edges.split()],
               [(low, high, [int(n or 0) for n in re.findall(r"<td(?: \S+ data-n=(\d+))?>", cells)])
                for low, high, cells in reversed(rows)])


def test_heat_maps():
    for histogram, interval in [("histogram(latency / 1ns)", "100ms"),
                                ("histogram(latency / 1ns - 90000, 1000)", "3ms")]:
        sql = f"SELECT cpu, {histogram} h FROM wakeups GROUP BY cpu"
        rows = rows_of(sql, "-I", interval)
        maps = list(maps_of(run("html", f"{sql}; SELECT 1", "-I", interval).stdout))
        for cpu in 0, 1:
            edges, bands = maps[cpu]
            buckets = [(row["interval"] // 1000, bucket)
                       for row in rows if row["cpu"] == cpu for bucket in row["h"]]
            wanted = []
            for low, high, _ in bands:
                band = [(end, bucket["count"]) for end, bucket in buckets
                        if int(low) <= bucket["low"] and bucket["high"] <= int(high)]
                wanted.append([sum(count for end, count in band if start < end <= stop)
                               for start, stop in zip(edges, edges[1:])])
            check(f"{histogram} each {interval} on CPU {cpu}: each cell has its own buckets",
                  ([band[2] for band in bands], sum(map(sum, wanted)), len(edges) <= 181),
                  (wanted, (695, 395)[cpu], True))
    sql = "SELECT histogram(latency) latency FROM wakeups"
    lines = run("heatmap", f"{sql}; {sql}", "-I", "1ms", "--at-once").stdout.split("\n\n")
    check("a terminal's map fits, adds up to the histogram, and is drawn once for each query",
          ([[int(n) for n in re.findall(r"\| (\d+)\n", each)] for each in lines],
           max(map(len, lines[0].split("\n"))) <= 100),
          ([[bucket["count"] for bucket in reversed(rows_of(sql)[0]["latency"])]] * 2, True))
    ran = run("heatmap", "SELECT ts, histogram(cpu) FROM wakeups GROUP BY ts", "-I", "1s")
    check("maps past the bound are counted, and keys that look alike stay apart",
          ("50 heat maps" in ran.stderr, ran.stderr.split()[-1]), (True, "1090"))


def test_pages(folder):
    many = " UNION ALL ".join(["SELECT ts FROM sched_switch"] * 3)
    ran = run("html", many)
    check("a long table is cut, and says so twice",
          (ran.returncode, ran.stdout.count("<tr><td"),
           ["first 5000 of 6210 rows" in text for text in (ran.stdout, ran.stderr)]),
          (0, 5000, [True, True]))
    ran = run("html", "SELECT ts, histogram(cpu) FROM wakeups GROUP BY ts;"
              "SELECT histogram(ts, 1us) FROM wakeups")
    check("so are many charts, and a long one",
          [words in ran.stdout for words in ("first 200 of 1090 rows", "after the first 1000")],
          [True, True])
    ran = run("html", "SELECT count(*) FROM wakeups", recording=lossy_recording(folder))
    check("a page with a loss is whole, and says so",
          (ran.returncode, ran.stdout.count("7 events lost"), "No events lost" in ran.stdout,
           ran.stdout[-8:]), (3, 1, False, "</html>\n"))
    check("a call tree is indented",
          "<td class=call>    f" in run("html", "SELECT 2 AS depth, 'f' AS func").stdout, True)
    check("a machine's name stays text", "<i>host" in sample("text", "html"), False)


with tempfile.TemporaryDirectory() as scratch:
    test_slices()
    test_tracks(scratch)
    test_refusals()
    test_heat_maps()
    test_pages(scratch)
sys.exit(done())
