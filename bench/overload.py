#!/usr/bin/env python3
"""Overload a server of its own, on loopback, with synthetic data, and fail if an aim is missed.

1. 50 readers at once fetch 100,000 tests, through queryTests.php and then through GraphQL.
2. Eight nested GraphQL queries are sent and abandoned.
3. A gzip of 40 million empty JUnit test cases is posted, with the address space capped at 1 GB.

--scale 10 gives ten builds of those tests, and ten times the queries and the test cases.
"""

import contextlib
import gzip
import http.client
import json
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import common

LIGHT = "/api/builds?project=Tests&limit=10"
NESTED = """{project(name: "Nested") {builds(first: 1000) {edges {node {project {
  builds(first: 1000) {edges {node {commands(first: 1000) {pageInfo {total}}}}}}}}}}}"""
TESTS = """{project(name: "Tests") {builds(first: 1000) {edges {node {
  tests(first: 1000000) {edges {node {name status runningTime details}}}}}}}}"""


@dataclass
class Server:
    pid: int
    port: int

    def send(self, target: str, body: bytes | None = None) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=3600)
        headers = {"Content-Type": "application/json"}
        connection.request("POST" if body else "GET", target, body, headers)
        return connection

    def ask(self, target: str, body: bytes | None = None, status: int = 200) -> tuple[bytes, int]:
        """The start of the reply, and its size."""
        with contextlib.closing(self.send(target, body)) as connection:
            reply = connection.getresponse()
            head = reply.read(1000)
            if reply.status != status or head.startswith(b'{"errors"'):
                sys.exit(f"{target}: {reply.status}: {head.decode()}")
            return head, len(head) + sum(map(len, iter(lambda: reply.read(1 << 20), b"")))

    def light_seconds(self) -> float:
        start = time.perf_counter()
        self.ask(LIGHT)
        return time.perf_counter() - start

    def queries(self) -> int:
        """How many run or wait."""
        with contextlib.closing(self.send("/metrics")) as connection:
            text = connection.getresponse().read().decode()
        return sum(map(int, re.findall(r"^\w+queries_\w+ (\d+)$", text, re.MULTILINE)))

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextlib.contextmanager
def serving(binary: Path, db: str) -> Iterator[Server]:
    """Readers may wait for long, so that a slow machine refuses none."""
    command = [str(binary), "serve", "--db", db, "--listen=127.0.0.1:0", "--max-wait=1h"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        with ThreadPoolExecutor(1) as log:
            try:
                line = next(line for line in process.stderr if line.startswith("listening on"))
                log.submit(process.stderr.read)
                yield Server(process.pid, int(line.rsplit(":", 1)[1]))
            finally:
                process.terminate()


def graphql(query: str) -> bytes:
    return json.dumps({"query": query}).encode()


def fill(server: Server, scratch: Path, tests: int, builds: int) -> None:
    cases = "".join(
        f'<testcase classname="suite{n // 100}" name="checks_case_{n}" time="0.{n % 997}"/>'
        for n in range(tests)
    )
    for n in range(builds):
        target = f"/api/import?project=Tests&site=ci-{n}&name=gcc&start=2026-01-01T12:00:00Z"
        server.ask(target, f"<testsuite>{cases}</testsuite>".encode())
    xml = common.write_build(scratch, 0, 1000).read_bytes()
    for n in range(200):
        server.ask("/api/import?project=Nested", common.as_another(xml, n))


def read_at_once(server: Server, readers: int, target: str, body: bytes | None) -> bool:
    alone = min(server.light_seconds() for _ in range(5))
    start = time.perf_counter()
    light: list[float] = []
    with ThreadPoolExecutor(readers) as pool:
        replies = [pool.submit(server.ask, target, body) for _ in range(readers)]
        while not all(reply.done() for reply in replies) or not light:
            light.append(server.light_seconds())
            time.sleep(0.1)
    [size] = {reply.result()[1] for reply in replies}
    light.sort()
    print(
        f"{readers} readers of {target}, {size / 1e6:.0f} MB each: "
        f"{time.perf_counter() - start:.0f} s, peak {server.peak_mb():.0f} MB (aim: 500)\n"
        f"  {len(light)} light reads: {alone:.3f} s alone; median {light[len(light) // 2]:.3f} s, "
        f"slowest {light[-1]:.3f} s (aim: 0.5)"
    )
    return server.peak_mb() < 500 and light[-1] < 0.5


def abandon(server: Server, count: int) -> bool:
    clients = [server.send("/graphql", graphql(NESTED)) for _ in range(count)]
    time.sleep(2)
    light, busy = server.light_seconds(), server.queries()
    for client in clients:
        client.close()
    start = time.perf_counter()
    while server.queries() and time.perf_counter() < start + 30:
        time.sleep(0.02)
    seconds = time.perf_counter() - start
    print(f"{count} nested queries: a light read takes {light:.3f} s (aim: 0.5)")
    print(f"  abandoned, they end in {seconds:.2f} s (aim: 1)")
    return busy >= count and light < 0.5 and seconds < 1


def post_empty_cases(server: Server, millions: int) -> bool:
    million = gzip.compress(b'<testcase name="a"/>' * 1_000_000)
    body = gzip.compress(b"<testsuite>") + million * millions + gzip.compress(b"</testsuite>")
    resource.prlimit(server.pid, resource.RLIMIT_AS, (10**9, 10**9))
    start = time.perf_counter()
    refusal, _ = server.ask("/api/import", body, status=413)
    print(
        f"{millions} million test cases in {len(body) / 1e6:.1f} MB: refused in "
        f"{time.perf_counter() - start:.1f} s, peak {server.peak_mb():.0f} MB"
    )
    return b"steps" in refusal


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--scale", type=int, choices=[1, 10], default=1)
    parser.add_argument("--tests", type=int, default=100_000)
    parser.add_argument("--readers", type=int, default=50)
    options = parser.parse_args()
    met = []
    with common.fresh_store(options.engine) as (scratch, db):
        with serving(options.binary, db) as server:
            fill(server, scratch, options.tests, options.scale)
        for request in ("/api/v1/queryTests.php?project=Tests", None), ("/graphql", graphql(TESTS)):
            with serving(options.binary, db) as server:
                met.append(read_at_once(server, options.readers, *request))
        with serving(options.binary, db) as server:
            met.append(abandon(server, 8 * options.scale))
        with serving(options.binary, db) as server:
            met.append(post_empty_cases(server, 40 * options.scale))
    print(f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    sys.exit(0 if all(met) else "an aim is missed")


if __name__ == "__main__":
    main()
