#!/usr/bin/python3
"""Compare GraphQL with REST on a large synthetic build, and a late page with the first."""

import argparse
import base64
import json
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from common import HERE, write_build

QUERY = """query($first: Int!, $after: String) { build(id: 1) {
  commands(first: $first, after: $after) { edges { node {
    type startTime duration command workingDirectory result source language config
    target { name type } outputs { edges { node { name size } } }
    measurements { edges { node { name type value } } } } } } } }"""


def quickest(request: Request) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        with build_opener(ProxyHandler({})).open(request) as reply:
            body = reply.read()
        times.append(time.perf_counter() - start)
        if b'"errors":' in body:
            raise SystemExit(body[:1000].decode())
    return min(times) * 1000


def page(url: str, first: int, skip: int) -> float:
    variables = {"first": first, "after": base64.b64encode(b"%d" % skip).decode()}
    body = json.dumps({"query": QUERY, "variables": variables}).encode()
    return quickest(Request(f"{url}/graphql", body, {"Content-Type": "application/json"}))


def report(url: str, commands: int) -> None:
    rest, whole = quickest(Request(f"{url}/api/commands?build=1")), page(url, 2 * commands, 0)
    first, late = page(url, 100, 0), page(url, 100, commands - 200)
    print(f"Synthetic build of {commands} commands; the quickest of 5")
    print(f"REST {rest:.0f} ms, GraphQL {whole:.0f} ms: ratio {whole / rest:.2f}")
    print(f"first page {first:.1f} ms, late page {late:.1f} ms: ratio {late / first:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=HERE.parent / "build" / "buildtrend")
    parser.add_argument("--commands", type=int, default=30_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        db, xml = f"--db={scratch}/bench.db", write_build(Path(scratch), 0, args.commands, False)
        subprocess.run([args.binary, "import", db, xml], check=True, capture_output=True)
        serve = [args.binary, "serve", db, "--listen=127.0.0.1:0"]
        with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
            try:
                lines = (line for line in server.stderr or [] if line.startswith("listening on"))
                report(next(lines).split()[-1], args.commands)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
