"""Too many clients, and slow ones."""

import contextlib
import select
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import ctest_xml as x
import psycopg2
import pytest
from server_harness import TIMEOUT, Reply, Server, wait_for

PART = x.build_xml().encode()


def connect(server):
    return socket.create_connection((server.host, server.port), TIMEOUT)


def wait_for_metric(server, name, value):
    wait_for(lambda: server.metrics()[f"buildtrend_{name}"] == value)


@contextlib.contextmanager
def locked(bt):
    """Holds up every import, and on PostgreSQL every query of builds too."""
    on_postgres = bt.db.startswith("postgresql://")
    with contextlib.closing((psycopg2 if on_postgres else sqlite3).connect(bt.db)) as connection:
        connection.cursor().execute("LOCK TABLE builds" if on_postgres else "BEGIN IMMEDIATE")
        yield


def submit_from(clients, server, site):
    return clients.submit(server.submit, x.build_xml(host=site).encode())


@pytest.mark.both_engines
def test_a_crowd_queues_and_all_is_stored(bt):
    with Server(bt) as server, ThreadPoolExecutor(50) as clients:
        with locked(bt):
            replies = [submit_from(clients, server, f"site-{n}") for n in range(50)]
            wait_for_metric(server, "imports_waiting", 46)
            assert server.metrics()["buildtrend_imports_running"] == 4
        assert len({reply.result().build_id for reply in replies}) == 50
        assert len(server.view("builds")) == 50


def test_slots_go_in_order_reading_goes_on_and_stopping_waits_for_the_queue(bt):
    with Server(bt, max_imports=1) as server, ThreadPoolExecutor(5) as clients:
        with locked(bt):
            replies = [submit_from(clients, server, "first")]
            wait_for_metric(server, "imports_running", 1)
            for waiting in range(1, 5):
                replies.append(submit_from(clients, server, f"site-{waiting}"))
                wait_for_metric(server, "imports_waiting", waiting)
            assert server.view("builds") == []
            server.process.terminate()
            wait_for(lambda: "stopping" in server.log)
        assert [reply.result().build_id for reply in replies] == [1, 2, 3, 4, 5]
        assert server.process.wait(TIMEOUT) == 0


def test_with_every_slot_taken_health_answers_and_the_rest_get_503(bt, postgres_url):
    bt.db = bt.env["BUILDTREND_DB"] = postgres_url
    limits = {"max_imports": 1, "max_wait": "1s", "max_idle": "1s"}
    with Server(bt, **limits) as server, ThreadPoolExecutor(1) as clients:
        # Makes an import slow in a way that the server does not take for a locked store.
        bt.sql("""CREATE FUNCTION slow() RETURNS trigger SET lock_timeout = 0 LANGUAGE plpgsql
                  AS 'BEGIN LOCK TABLE builds; RETURN NEW; END';
                  CREATE TRIGGER slow BEFORE INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION slow()""")
        with locked(bt):
            held = submit_from(clients, server, "held")
            wait_for_metric(server, "imports_running", 1)
            assert server.get("/healthz").text == "ok\n"
            assert "no slot" in server.submit(PART, status=503).text
            reply = server.get("/api/builds", status=503)
            assert "locked" in reply.text and int(reply.headers["Retry-After"]) > 0
        # It waited longer than a client may idle, but that was the server's doing.
        held.result()
        assert [build["site"] for build in server.view("builds")] == ["held"]


@pytest.mark.both_engines
def test_at_a_locked_store_a_server_gives_up_and_a_command_says_that_it_waits(bt):
    (bt.folder / "Build.xml").write_bytes(PART)
    with Server(bt, max_wait="1s") as server:
        with locked(bt):
            command = subprocess.Popen(
                [bt.binary, "import", bt.folder / "Build.xml"], env=bt.env, stderr=subprocess.PIPE
            )
            for _ in range(2):  # the second on a connection that has given up before
                assert "locked past the limit of 1 s" in server.submit(PART, status=503).text
            assert b"is locked by another program; waiting" in command.stderr.readline()
        assert b"waiting" not in command.communicate(timeout=TIMEOUT)[1]
        assert command.returncode == 0
        server.submit(PART)
        assert len(server.view("builds")) == 2


def test_past_the_connection_limit_the_answer_is_503(bt):
    with Server(bt, max_connections=3, max_idle="1h") as server:
        with connect(server), connect(server), connect(server) as admitted:
            for reply in (
                server.get("/api/builds", status=503),
                server.submit(PART * 9999, status=503),
            ):
                assert "limit of 3 connections" in reply.text
                assert int(reply.headers["Retry-After"]) > 0
            admitted.sendall(b"GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n")
            assert Reply.read(admitted).status == 200
            assert admitted.recv(1) == b""
        wait_for(lambda: server.submit(PART, status=None).status == 200)


def test_idle_connections_give_way_sooner_in_a_crowd(bt):
    with Server(bt, max_connections=2, max_idle="20s") as server:
        with connect(server) as oldest, connect(server):
            oldest.settimeout(15)
            assert oldest.recv(1) == b""


def test_slow_clients_hold_up_nobody_and_are_dropped(bt):
    x.store(bt, x.build_xml())
    with Server(bt, max_idle="2s", max_imports=1, max_queries=1) as server:
        server.request("PUT", "/submit.php", b"x" * (16 << 20), buildid=1, filename="large")
        [file] = server.view("files")
        silent, in_headers = connect(server), connect(server)
        in_headers.sendall(b"GET / HTTP/1.1\r\nX-Slow: ")
        in_body = server.begin("PUT", "/submit.php", {"Content-Length": 1 << 20})
        never_reads = server.begin("GET", file["url"], {})

        server.submit(x.build_xml(name="prompt").encode())
        assert len(server.view("builds")) == 2

        deadline, still_open = time.monotonic() + TIMEOUT, [silent, in_headers, in_body]
        while still_open:
            assert time.monotonic() < deadline
            for connection in select.select(still_open, [], [], 0.1)[0]:
                still_open.remove(connection)
                connection.close()
            for connection in set(still_open) - {silent}:
                with contextlib.suppress(ConnectionError):
                    connection.send(b"x")
        wait_for(lambda: f"GET {file['url']} 499" in server.log)
        never_reads.close()
        assert server.metrics()["buildtrend_http_timeouts_total"] == 4


def test_a_slow_but_steady_upload_outlasts_the_idle_limit(bt):
    padding = [b" " * 2048] * 600
    with Server(bt, max_idle="2s") as server:
        headers = {"Content-Length": len(PART) + sum(map(len, padding))}
        with server.begin("PUT", "/submit.php", headers) as connection:
            connection.sendall(PART)
            # The limit has passed once a connection that came later is dropped.
            with connect(server) as silent:
                while not select.select([silent], [], [], 0.1)[0]:
                    connection.sendall(padding.pop())
            connection.sendall(b"".join(padding))
            assert Reply.read(connection).status == 200
