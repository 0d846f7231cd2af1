#!/usr/bin/python3
"""Runs examples/prometheus-wakeups.sql in two guests, serves each result with a node_exporter,
and asks a real Prometheus for the p99 across both. All listen on 127.0.0.1 only.

It boots guests of its own, so it is run by hand: tests/output/fleet.py [BUILD_DIRECTORY]
"""
import http.client
import json
import math
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent.parent
METRIC = "histql_wakeup_latency_seconds"


def measure(build: Path, kernel: str, folder: Path) -> str:
    folder.mkdir()
    result = folder / "wakeups.prom"
    subprocess.run([SOURCE / "tests/guest/boot", "-k", kernel, "-w", folder, build / "histql",
                    "-f", SOURCE / "examples/prometheus-wakeups.sql", "-F", "prometheus",
                    "-I", "300ms", "-o", result, "--",
                    "cyclictest", "-q", "-t", "2", "-i", "2000", "-l", "500"],
                   check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["promtool", "check", "metrics"], input=result.read_bytes(), check=True)
    return result.read_text()


def serve(servers: ExitStack, *command: str) -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
    process = servers.enter_context(subprocess.Popen(
        [*command, f"--web.listen-address=127.0.0.1:{port}", "--log.level=error"]))
    servers.callback(process.terminate)
    return port


def ask(port: int, query: str) -> float:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", "/api/v1/query?query=" + urllib.parse.quote(query))
        return float(json.load(connection.getresponse())["data"]["result"][0]["value"][1])
    except (OSError, ValueError, LookupError):
        return math.nan  # it is still starting, or has not scraped yet
    finally:
        connection.close()


def main() -> int:
    build = Path(sys.argv[1] if len(sys.argv) > 1 else SOURCE / "build").resolve()
    below: Counter[float] = Counter()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        targets = []
        for kernel in ("6.1", "6.12"):
            text = measure(build, kernel, Path(scratch, kernel))
            for bound, count in re.findall(r'_bucket\{le="(.+)"\} (\d+)', text):
                below[float(bound)] += int(count)
            port = serve(servers, "prometheus-node-exporter", "--collector.disable-defaults",
                         "--collector.textfile",
                         f"--collector.textfile.directory={scratch}/{kernel}")
            targets.append(f"127.0.0.1:{port}")
        config = Path(scratch, "prometheus.yml")
        config.write_text(json.dumps({"scrape_configs": [{
            "job_name": "fleet", "scrape_interval": "1s",
            "static_configs": [{"targets": targets}]}]}))
        port = serve(servers, "prometheus", f"--config.file={config}",
                     f"--storage.tsdb.path={scratch}/data")
        for _ in range(120):
            if ask(port, f"count({METRIC}_count)") == 2:
                break
            time.sleep(1)
        total = below[math.inf]
        high = min(bound for bound in below if below[bound] >= 0.99 * total)
        low = max(bound for bound in below if bound < high)
        p99 = ask(port, f"histogram_quantile(0.99, sum by (le) ({METRIC}_bucket))")
        checks = {
            "both files are read": ask(port, "sum(node_textfile_scrape_error)") == 0,
            f"all {total} wake-ups arrive": ask(port, f"sum({METRIC}_count)") == total > 1000,
            "their sum arrives": ask(port, f"sum({METRIC}_sum)") > 0,
            "nothing was lost": ask(port, "sum(histql_lost_events_total)") == 0,
            f"the p99 of {p99:.6f} s lies in its bucket": low <= p99 <= high,
        }
    for number, (name, passed) in enumerate(checks.items(), 1):
        print(f"{'' if passed else 'not '}ok {number} - {name}")
    print(f"1..{len(checks)}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
