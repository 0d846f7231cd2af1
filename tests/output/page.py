#!/usr/bin/python3 -B
"""Uses the pages of -F html in a headless Chromium, as a reader would.

Usage: page.py [FOLDER]    A folder gets the pages, and a screenshot of each.
"""
import os
import sys
import tempfile

os.environ.setdefault("HISTQL_SOURCE", os.path.abspath(f"{os.path.dirname(__file__)}/../.."))
os.environ.setdefault("HISTQL_BUILD", os.environ["HISTQL_SOURCE"] + "/build")

from browser import browser  # noqa: E402
from running import check, done, lossy_recording, results, rows_of, run, sample  # noqa: E402

MARKUP = "</pre></script><img src=x onerror=\"document.title=1\"><!--&amp;"
TASKS = "SELECT comm, count(*) AS n, max(latency) AS worst FROM wakeups GROUP BY comm"
LATENCY = "SELECT histogram(latency) AS latency FROM wakeups"


def show(name, text):
    with open(f"{folder}/{name}.html", "w", encoding="utf-8") as file:
        file.write(text)
    page.open(file.name)
    if sys.argv[1:]:
        page.screenshot(f"{folder}/{name}.png")
    check(f"{name}: loads with no error, and asks for nothing else",
          (page.seen("Runtime.exceptionThrown"), page.seen("Log.entryAdded"),
           len(page.seen("Network.requestWillBeSent"))), ([], [], 1))


def column(number):
    return page.texts(f".rows td:nth-child({number})")


def style(selector, name):
    return page.value(f"getComputedStyle($('{selector}')).{name}")


def test_report():
    show("report", run("html", f"-- Waits.\nSET $x = 1;\n-- By task.\n{TASKS}; {LATENCY}",
                       "--at-once").stdout)
    check("it has the titles and the queries", (page.texts("h1, h2"), page.texts(".sql")),
          (["Waits", "By task", "Query 2"], [f"SET $x = 1;\n{TASKS}", LATENCY]))
    check("and the machine and the time", page.texts(".facts dd")[:1] + page.texts(".run span")[:2],
          ["Linux (none) 6.12.122+deb12-amd64 x86_64", "1.51 s", "ts 6.947281 to 8.457720"])
    tasks = sorted(rows_of(TASKS), key=lambda row: -row["worst"])
    page.point(".rows th", "worst", click=True)
    check("durations sort by their value", column(1), [row["comm"] for row in tasks])
    page.point(".rows th", "worst", click=True)
    check("and then the other way", column(1), [row["comm"] for row in reversed(tasks)])
    page.point(".rows td:nth-child(3)")
    check("a tip has the exact value", page.texts(".tip"), [f"{tasks[-1]['worst']:,} ns"])
    counts = [bucket["count"] for bucket in rows_of(LATENCY)[0]["latency"]]
    widths = page.value("$$('.bars i').map(bar => bar.getBoundingClientRect().width)")
    check("bars are as long as their counts",
          [round(width / max(widths) * max(counts)) for width in widths], counts)
    inks = []
    for looks in {}, {"scheme": "dark"}, {"scheme": "dark", "media": "print"}:
        page.look(**looks)
        inks.append(style("body", "color"))
    check("it is dark on a dark screen, but not on paper",
          (inks[1] != inks[0], inks[2]), (True, inks[0]))
    page.look(width=400)
    check("it fits a narrow window", page.value("$('html').scrollWidth <= innerWidth"), True)
    page.look()


def test_values():
    show("numbers", run("html", "SELECT column1 AS i FROM (VALUES (9007199254740992), (NULL), "
                        "(9007199254740993), (-5), (10))").stdout)
    page.point(".rows th", click=True)
    check("all 64 bits are sorted, and NULL is last", column(1),
          ["9007199254740993", "9007199254740992", "10", "-5", "NULL"])
    quoted = MARKUP.replace('"', '""')
    sql = f"SELECT '{MARKUP}' AS \"{quoted}\""
    grouped = f"{sql}, histogram(cpu) FROM wakeups GROUP BY 1"
    for name, option, holder in ("markup", "--names", "dd"), ("markup-map", "-I1s", "figcaption b"):
        show(name, run("html", f"-- {MARKUP}\nSET $x = '';\n-- {MARKUP}\n{sql}; {grouped}",
                       option).stdout)
        check(f"{name}: text stays text everywhere",
              (page.value("[document.title, $$('img').length, $$('script').length]"),
               [MARKUP in page.texts(f"main {selector}")[0]
                for selector in ("h2", ".sql", ".rows th", ".rows td", holder)]),
              ([MARKUP, 0, 1], [True] * 5))
    show("text", sample("text", "html"))
    check("control characters are spelled out", column(1)[1:4] + column(1)[9:10],
          ["x\\n} hitcount: 9", "\\x1b[2J\\r\\t\\xc2\\x9b", "\\xff\\xc3", "\\xe2\\x80\\xaeabc"])


def test_heat_map():
    show("heat", run("html", LATENCY, "-I", "100ms", recording=lossy_recording(folder)).stdout)
    check("a loss stands at the top, and with its query",
          (page.texts(".verdict"), "7 events lost" in page.texts(".alert")[0]),
          (["Incomplete: events were lost"], True))
    page.point(".heat .s9")
    count, end = max((bucket["count"], row["interval"] // 1000 / 1e6)
                     for row in rows_of(LATENCY, "-I", "100ms") for bucket in row["latency"])
    check("the hottest cell's tip has its count, bounds and times", page.texts(".tip"),
          [f"{count} from 32.8 us to 65.5 us\nts {end - 0.1:.6f} to {end:.6f}"])
    widths = page.value("$$('.heat tr:first-child td:is(:not([class]), [data-n]):not([colspan])')"
                        ".map(cell => cell.offsetWidth)")
    check("its columns are equal", (len(widths), max(widths) - min(widths) <= 1), (16, True))


def frames():
    """Each box's depth, and its ends in sixteenths of the width."""
    return {name: (top, start, end) for name, top, start, end in page.value("""
        $$('.frames div').map(box => [box.textContent, box.offsetTop / 19,
            ...[box.offsetLeft, box.offsetLeft + box.offsetWidth].map(
                x => Math.round(16 * x / box.parentNode.offsetWidth))])""")}


def search(text):
    page.value("$('.flame input').select()")
    page.call("Input.insertText", text=text)
    return page.texts(".flame output")[0], sorted(page.texts(".match"))


def test_flame_graph():
    show("flame", sample("stacks", "html"))
    whole = {"all": (0, 0, 16), "idle": (1, 0, 6), "dd": (1, 6, 11), "root": (2, 6, 11),
             "leaf [ext4]": (3, 6, 11), "app": (1, 11, 15), "lib.so+0x4a1f": (2, 11, 15),
             "ns::f(int)": (3, 11, 15), "sh": (1, 15, 16), "...": (2, 15, 16), "a": (3, 15, 16)}
    check("frames are as wide as their weights, under their callers", frames(), whole)
    page.point(".frames div", "root")
    check("a frame's tip", page.texts(".tip"), ["root\n5, 31.3% of all"])
    page.point(".frames div", "root", click=True)
    check("a click zooms", frames(), {name: (depth, 0, 16) for depth, name in
                                      enumerate(["all", "dd", "root", "leaf [ext4]"])})
    page.point(".flame button", click=True)
    check("and the button zooms out", frames(), whole)
    check("a search counts a match under another once", search("T"),
          ("9, 56.3% of all", ["leaf [ext4]", "ns::f(int)", "root"]))
    check("and is for text, not a pattern", search("f(i"), ("4, 25.0% of all", ["ns::f(int)"]))
    show("markup-flame", sample("hostile", "html"))
    check("frames stay text", (sorted(frames()), page.value("$$('img').length")),
          (["</pre><img src=x>", "a;b\\t1\\n", "all", "x\\ty"], 0))


with tempfile.TemporaryDirectory() as scratch, browser() as page:
    folder = sys.argv[1] if sys.argv[1:] else scratch
    page.look()
    test_report()
    test_values()
    test_heat_map()
    test_flame_graph()
status = done()
print(f"{results.count(True)} passed, {results.count(False)} failed")
sys.exit(status)
