"""Queries that take long, and clients that go away."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import ctest_xml as x
import psycopg2
import pytest
from server_harness import Server, wait_for
from test_overload import locked, wait_for_metric

JSON = {"Content-Type": "application/json"}


def graphql(query):
    return "POST", "/graphql", json.dumps({"query": query}).encode()


OF_BUILDS = [
    ("GET", "/api/builds", b""),
    ("GET", "/api/check", b""),
    ("GET", "/api/v1/queryTests.php?project=Demo", b""),
    graphql("{build(id: 1) {name}}"),
]
OF_PROJECTS = graphql("{projects {edges {node {name}}}}")


@contextlib.contextmanager
def endless(bt):
    """No statement that reads builds ever ends."""
    if bt.db.startswith("postgresql://"):
        with contextlib.closing(psycopg2.connect(bt.db)) as connection:
            connection.cursor().execute("LOCK TABLE builds")
            yield
        return
    count = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT 1 FROM c) SELECT count(*) FROM c"
    bt.sql("ALTER TABLE builds RENAME TO kept")
    bt.sql(f"CREATE VIEW builds AS SELECT * FROM kept WHERE ({count})")
    yield
    bt.sql("DROP VIEW builds")
    bt.sql("ALTER TABLE kept RENAME TO builds")


def send(server, method, target, body):
    connection = server.begin(method, target, {"Content-Length": len(body), **JSON})
    connection.sendall(body)
    return connection


@pytest.mark.both_engines
def test_long_queries_hold_up_no_short_one_and_end_with_their_clients(bt):
    with Server(bt, max_time="1h", max_wait="1h") as server:
        server.submit(x.build_xml().encode())
        with endless(bt):
            clients = [send(server, *request) for request in OF_BUILDS * 3]
            wait_for_metric(server, "long_queries_waiting", 10)
            assert "Demo" in server.request(*OF_PROJECTS, headers=JSON).text
            for client in clients:
                client.close()
            for name in "long_queries_waiting", "long_queries_running", "queries_running":
                wait_for_metric(server, name, 0)
        for request in OF_BUILDS:
            server.request(*request, headers=JSON)


@pytest.mark.both_engines
def test_a_query_is_refused_at_its_deadline(bt):
    with Server(bt, max_time="1s", max_queries=16) as server, ThreadPoolExecutor(4) as clients:
        server.submit(x.build_xml().encode())
        with endless(bt):
            for reply in clients.map(
                lambda request: server.request(*request, headers=JSON, status=413), OF_BUILDS
            ):
                assert "longer than the limit of 1 s" in reply.json()["error"]


def test_a_whole_submission_is_stored_though_its_client_has_gone(bt):
    with Server(bt, max_imports=1) as server:
        with locked(bt):
            for site, metric in ("a", "imports_running"), ("b", "imports_waiting"):
                with send(server, "PUT", "/submit.php", x.build_xml(host=site).encode()):
                    wait_for_metric(server, metric, 1)
        wait_for(lambda: len(server.view("builds")) == 2)


@pytest.mark.both_engines
def test_large_replies_are_whole_though_their_queries_had_to_start_again(bt):
    names = [f"test-{n:04}-{'x' * 100}" for n in range(3000)]
    tests = "{build(id: 1) {tests(first: 9999) {edges {node {name}}}}}"

    def by_rest(server):
        reply = server.get("/api/v1/queryTests.php", project="Demo").json()
        return [test["testname"] for test in reply["builds"]]

    def by_graphql(server):
        reply = server.request(*graphql(tests), headers=JSON).json()
        return [edge["node"]["name"] for edge in reply["data"]["build"]["tests"]["edges"]]

    def by_view(server):
        return [test["name"] for test in server.view("tests", sort="name")]

    with Server(bt, max_queries=4) as server, ThreadPoolExecutor(9) as clients:
        server.submit(x.test_xml(*map(x.test, names)).encode())
        for got in clients.map(lambda ask: ask(server), [by_rest, by_graphql, by_view] * 3):
            assert got == names
