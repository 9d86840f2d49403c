#!/usr/bin/python3
"""Compare GraphQL with REST on a large synthetic build, and a late page with the first."""

import base64
import json

from common import arguments, fetch, serving_a_build

QUERY = """query($first: Int!, $after: String) { build(id: 1) {
  commands(first: $first, after: $after) { edges { node {
    type startTime duration command workingDirectory result source language config
    target { name type } outputs { edges { node { name size } } }
    measurements { edges { node { name type value } } } } } } } }"""


def quickest(url: str, query: bytes | None = None, **headers: str) -> float:
    times = []
    for _ in range(5):
        seconds, body = fetch(url, query, **headers)
        times.append(seconds)
        if b'"errors":' in body:
            raise SystemExit(body[:1000].decode())
    return min(times) * 1000


def page(url: str, first: int, skip: int) -> float:
    variables = {"first": first, "after": base64.b64encode(b"%d" % skip).decode()}
    body = json.dumps({"query": QUERY, "variables": variables}).encode()
    return quickest(f"{url}/graphql", body, Content_Type="application/json")


def report(url: str, commands: int) -> None:
    rest, whole = quickest(f"{url}/api/commands?build=1"), page(url, 2 * commands, 0)
    first, late = page(url, 100, 0), page(url, 100, commands - 200)
    print(f"Synthetic build of {commands} commands; the quickest of 5")
    print(f"REST {rest:.0f} ms, GraphQL {whole:.0f} ms: ratio {whole / rest:.2f}")
    print(f"first page {first:.1f} ms, late page {late:.1f} ms: ratio {late / first:.2f}")


def main() -> None:
    args = arguments(__doc__, engines=False).parse_args()
    with serving_a_build(args.binary, args.commands) as url:
        report(url, args.commands)


if __name__ == "__main__":
    main()
