"""The server as an HTTP server: routes, addresses, limits, starting and stopping."""

import signal
import socket

import pytest
from harness import CAPTURES
from server_harness import TIMEOUT, Reply, Server, wait_for

BUILD_XML = (CAPTURES / "ninja-instrumented" / "03-Build.xml").read_bytes()


def begin_upload(server):
    """A submission that the server has admitted, of which it has all but the last byte."""
    headers = {"Content-Length": len(BUILD_XML), "Expect": "100-continue"}
    connection = server.begin("PUT", "/submit.php", headers)
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(BUILD_XML[:-1])
    return connection


def test_front_page_has_the_line_for_ctest_and_views_that_exist(server):
    page = server.get("/")
    assert f'set(CTEST_SUBMIT_URL "{server.url}/submit.php?project=' in page.text
    assert page.headers.get_content_type() == "text/plain"
    assert "/api/builds" in page.text
    assert server.view("builds") == []


def test_head_is_get_without_the_body(server):
    assert server.get("/healthz").text == "ok\n"
    with server.begin("HEAD", "/healthz", {"Connection": "close"}) as connection:
        head, body = connection.makefile("rb").read().split(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200") and b"Content-Length: 3" in head
    assert body == b""


@pytest.mark.parametrize(
    ("method", "target", "status", "cause"),
    [
        ("GET", "/nothing", 404, "nothing at /nothing"),
        ("GET", "/%ff", 404, "nothing at /"),
        ("GET", "/api/nothing", 404, "no view 'nothing'"),
        ("GET", "/api/commands?site=nowhere", 404, "build"),
        ("GET", "/api/builds?sight=a", 400, "unknown parameter 'sight'"),
        ("GET", "/api/builds?format=pdf", 400, "choose from"),
        ("GET", "/api/builds?site=a%00b", 400, "site is not text"),
        ("GET", "/api/builds?site=%ff", 400, "site is not text"),
        ("POST", "/api/import?start=soon", 400, "soon"),
        ("POST", "/api/import?repo=.", 400, "unknown parameter 'repo'"),
        ("DELETE", "/api/builds", 405, "use GET"),
    ],
)
def test_refusals_name_the_cause(server, method, target, status, cause):
    reply = server.request(method, target, status=status)
    assert cause in reply.json()["error"]
    assert reply.headers["X-Content-Type-Options"] == "nosniff"


def test_wrong_method_lists_the_right_ones(server):
    assert server.get("/submit.php", status=405).headers["Allow"] == "PUT, POST"
    assert server.request("PUT", "/healthz", status=405).headers["Allow"] == "GET, HEAD"


def test_ipv6(bt):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    with Server(bt, listen="[::1]:0") as server:
        assert f"listening on http://[::1]:{server.port}\n" in server.log
        assert server.submit(BUILD_XML).build_id == 1


@pytest.mark.parametrize("address", ["8080", ":8080", "127.0.0.1:", "127.0.0.1:65536", "::1:80"])
def test_a_malformed_address_is_wrong_usage(bt, address):
    assert "give HOST:PORT" in bt.run("serve", listen=address, status=2).stderr


def test_a_port_in_use_is_named(bt, server):
    message = bt.run("serve", listen=server.authority, status=1).stderr
    assert f"cannot listen on {server.authority}: Address already in use" in message


def test_a_body_past_the_limit_is_refused(bt):
    with Server(bt, max_body=len(BUILD_XML)) as server:
        assert "larger than the limit" in server.submit(BUILD_XML + b"\n", status=413).text
        with server.begin("PUT", "/submit.php", {"Content-Length": 1 << 40}) as unsent:
            assert Reply.read(unsent).status == 413
        with server.begin("PUT", "/submit.php", {"Transfer-Encoding": "chunked"}) as chunked:
            chunked.sendall(b"%x\r\n%s\r\n1\r\n\n\r\n0\r\n\r\n" % (len(BUILD_XML), BUILD_XML))
            assert Reply.read(chunked).status == 413
        assert server.view("builds") == []
        assert server.submit(BUILD_XML).build_id == 1


def test_stalled_uploads_hold_nobody_up_and_store_nothing(server):
    stalled = [begin_upload(server) for _ in range(20)]
    server.submit(BUILD_XML, project="Prompt")
    for connection in stalled:
        connection.close()
    assert [build["project"] for build in server.view("builds")] == ["Prompt"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_stopping_finishes_what_is_under_way(bt, server, stop):
    with begin_upload(server) as connection:
        server.process.send_signal(stop)
        wait_for(lambda: "stopping" in server.log)
        connection.sendall(BUILD_XML[-1:])
        assert Reply.read(connection).status == 200
    assert server.process.wait(TIMEOUT) == 0
    assert len(bt.view("builds")) == 1
