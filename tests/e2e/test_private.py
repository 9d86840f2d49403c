"""Without its token, a private project cannot be told from none, by any route."""

import base64
import json
import re
from urllib.parse import urlencode

import ctest_xml as xml
from server_harness import Reply, bearer, make_token

MARK = "hush"
HIDDEN = 2  # the private build's id
QUERIES = [
    {},
    {"project": "Secret"},
    {"project": "Secrets"},
    {"site": "hosh-site", "name": "hosh-job"},
    {"build": HIDDEN},
    {"build": HIDDEN, "file": "notes"},
    {"build": HIDDEN, "step": "test", "key": "io"},
    {"commit": "cdcd"},
    {"project": "Secret", "date": "2026-01-01"},
    {"project": "Public", "date": "2026-01-01"},
    {"buildid": HIDDEN},
    {"cdash": f"sites/{HIDDEN}"},
    {"buildid": HIDDEN, "testname": "io", "type": "time"},
    {"buildtestid": HIDDEN << 24, "fileid": 1},
]
GRAPHQL = [
    "{projects {pageInfo {total} edges {node {name sites {edges {node {id name}}}}}}}",
    '{project(name: "Secret") {builds {edges {node {name}}}}}',
    "{project(id: 2) {builds {edges {node {name}}}}}",
    f"{{build(id: {HIDDEN}) {{name}}}}",
    f"{{test(id: {HIDDEN << 24}) {{output}}}}",
    f"{{buildCommand(id: {HIDDEN << 24}) {{command}}}}",
    "{site(id: 2) {name}}",
    "{site(id: 1) {information {edges {node {description}}}}}",
]


def fill(bt, project, word, commit):
    def attached(media_type, value):
        return xml.element(
            "NamedMeasurement",
            xml.text("Value", value),
            type=media_type,
            name="notes",
            filename="notes",
            encoding="base64",
        )

    content = base64.b64encode(f"GIF89a{word}".encode()).decode()
    identity = {"name": f"{word}-job", "host": f"{word}-site"}
    body = attached("file", content) + attached("image/gif", content).replace("notes", "plot")
    xml.store(
        bt,
        xml.build_xml(xml.target(word, xml.command(f"{word}.o", command=word)), **identity),
        xml.test_xml(xml.test("io", body=body, output=word), **identity),
        project=project,
        commit=commit * 20,
    )
    return identity


def requests(server):
    """Of every route that the front page lists, so that a new one is walked too."""
    page = server.get("/").text
    paths = re.findall(r"^  (?:GET[A-Z, ]*)?(/\S*)", page, re.MULTILINE)
    assert {"/", "/api/builds", "/image/ID"} <= set(paths)
    for path in paths:
        if "ID" in path:
            for file in range(1, 6):
                target = path.replace("ID/", f"{HIDDEN}/").replace("ID", str(file))
                yield path, "GET", target, b""
        else:
            for query in QUERIES:
                yield path, "GET", f"{path}?{urlencode(query)}", b""
    for query in GRAPHQL:
        yield query, "POST", "/graphql", json.dumps({"query": query}).encode()


def walk(server, headers):
    replies = {}
    for route, method, target, body in requests(server):
        head = {"Host": "localhost", "Content-Type": "application/json", **headers}
        with server.begin(method, target, {"Content-Length": len(body), **head}) as connection:
            connection.sendall(body)
            reply = Reply.read(connection)
        assert reply.status < 500, reply.text
        replies[route, target] = (reply.status, reply.text)
    return replies


def marked(replies):
    return {route for (route, _), (_, text) in replies.items() if MARK in text}


def lasting(replies):
    """Without what differs between any two servers."""
    return {key: reply for key, reply in replies.items() if key[0] != "/metrics"}


def test_every_route(server, bt):
    public = fill(bt, "Public", "plain", "ab")
    outsider = bearer(make_token(bt, role="write", project="Public"))
    callers = [{}, outsider]
    before = [walk(server, headers) for headers in callers]

    bt.run("project", "create", "Secret", visibility="private")
    fill(bt, "Secret", MARK, "cd")
    # A machine that builds both projects must not tell what the private one said of it.
    xml.store(bt, xml.build_xml(start=xml.START - 9, Description=MARK, **public), project="Secret")

    insider = walk(server, bearer(make_token(bt, role="read", project="Secret")))
    views = {f"/api/{view}" for view in ("builds", "targets", "commands", "file")}
    pages = {"/api/link", "/api/results", "/builds/ID/files/ID", "/image/ID"}
    rest = {
        f"/api/v1/{name}.php" for name in ("index", "queryTests", "buildSummary", "testDetails")
    }
    assert (views | pages | rest | set(GRAPHQL)) - marked(insider) == set()

    for headers, earlier in zip(callers, before, strict=True):
        replies = walk(server, headers)
        assert marked(replies) == set()
        assert lasting(replies) == lasting(earlier)
        assert not any(
            "Secret" in text for (route, _), (_, text) in replies.items() if route == "/metrics"
        )
