#!/usr/bin/env python3
"""Print the compiles and links of one build as CSV, fetched by REST or by CDash's GraphQL."""

import argparse
import csv
import json
import os
import sys
import urllib.parse
import urllib.request
from collections.abc import Iterator
from typing import Any

Row = tuple[str, str, float, int]  # target, source, seconds, bytes

FIND_BUILD = """
query($project: String, $filters: ProjectBuildsFiltersMultiFilterInput) {
  project(name: $project) {
    builds(filters: $filters, orderBy: [{column: START_TIME, order: DESC}], first: 1) {
      edges { node { id children(first: 100000) { edges { node { id } } } } }
    }
  }
}"""
COMMANDS = """
query($id: ID, $after: String) {
  build(id: $id) {
    commands(first: 10000, after: $after,
             filters: {any: [{eq: {type: COMPILE}}, {eq: {type: LINK}}]}) {
      pageInfo { hasNextPage endCursor }
      edges { node { target { name } source duration outputs { edges { node { size } } } } }
    }
  }
}"""


def fetch(url: str, body: object = None) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None)
    request.add_header("Content-Type", "application/json")
    if token := os.environ.get("BUILDTREND_TOKEN"):
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def by_rest(args: argparse.Namespace) -> Iterator[Row]:
    choice = {name: getattr(args, name) for name in ("project", "group", "site", "name", "start")}
    query = urllib.parse.urlencode({**choice, "kind": ["compile", "link"]}, doseq=True)
    for command in fetch(f"{args.url}/api/commands?{query}"):
        size = sum(output["size"] or 0 for output in command["outputs"])
        yield command["target"], command["source"] or "", command["seconds"], size


def ask(url: str, query: str, **variables: object) -> Any:
    reply = fetch(f"{url}/graphql", {"query": query, "variables": variables})
    if "errors" in reply:
        sys.exit(reply["errors"][0]["message"])
    return reply["data"]


def nodes(connection: Any) -> list[Any]:
    return [edge["node"] for edge in connection["edges"]]


def by_graphql(args: argparse.Namespace) -> Iterator[Row]:
    conditions = [
        {"eq": {"name": args.name}},
        {"eq": {"buildType": args.group}},
        {"has": {"site": {"eq": {"name": args.site}}}},
        {"ge": {"startTime": f"{args.start}T00:00:00+00:00"}},
        {"le": {"startTime": f"{args.start}T23:59:59+00:00"}},
    ]
    found = ask(args.url, FIND_BUILD, project=args.project, filters={"all": conditions})
    if not found["project"] or not found["project"]["builds"]["edges"]:
        sys.exit("no build matches")
    [parent] = nodes(found["project"]["builds"])
    for build in [parent, *nodes(parent["children"])]:
        page = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            reply = ask(args.url, COMMANDS, id=build["id"], after=page["endCursor"])
            page = reply["build"]["commands"]["pageInfo"]
            for command in nodes(reply["build"]["commands"]):
                size = sum(output["size"] for output in nodes(command["outputs"]))
                target = command["target"] and command["target"]["name"]
                yield target, command["source"] or "", command["duration"] / 1000, size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("route", choices=["rest", "graphql"])
    for name in ("project", "group", "site", "name"):
        parser.add_argument(name)
    parser.add_argument("start", help="the date, as 2026-03-10")
    args = parser.parse_args()

    writer = csv.writer(sys.stdout)
    writer.writerow(["target", "source", "seconds", "bytes"])
    writer.writerows((by_rest if args.route == "rest" else by_graphql)(args))


if __name__ == "__main__":
    main()
