"""The HTTP client, seen through a view of a remote store and scripted replies."""

import gzip
import ssl
import subprocess
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

TOKEN = "s3cret-token"
GOOD = (200, {}, b"[]\n")
STALL = object()


class Server(ThreadingHTTPServer):
    request_queue_size = 32


class Scripted(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"], time.monotonic()))
        reply = self.server.replies[min(len(self.server.seen), len(self.server.replies)) - 1]
        if reply is STALL:
            self.rfile.read(1)
            return
        status, headers, body = reply
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    """Starts a server that gives these replies in turn, and the last one from then on."""
    started = []

    def start(*replies, tls=None):
        server = Server(("127.0.0.1", 0), Scripted)
        server.replies, server.seen = replies, []
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        started.append(server)
        return server

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


def ask(bt, url, status=0, **env):
    env = {"BUILDTREND_TOKEN": TOKEN, "BUILDTREND_RETRY_DELAY": "0.01", **env}
    done = bt.run("builds", db=url, format="json", status=status, env=env)
    assert TOKEN not in done.stderr
    return done


def test_passing_faults_are_retried(bt, serve):
    cut_off = (200, {"Content-Length": 99}, b"[")
    zipped = (200, {"Content-Encoding": "gzip"}, gzip.compress(b"[]\n"))
    server = serve((502, {}, b""), cut_off, (429, {}, b"slow down"), zipped)
    assert ask(bt, server.url).stdout == "[]\n"


def test_retries_end_and_hide_an_echoed_token(bt, serve):
    server = serve((500, {}, f"no {TOKEN} here".encode()))
    assert "status 500: no ****" in ask(bt, server.url, status=1).stderr
    assert len(server.seen) == 5


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (503, lambda now: {"Retry-After": 1}),
        (429, lambda now: {"Retry-After": formatdate(now + 3, usegmt=True)}),
        (429, lambda now: {"RateLimit-Reset": now + 3}),
        (403, lambda now: {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": now + 3}),
    ],
)
def test_it_waits_as_long_as_it_is_asked(bt, serve, status, headers):
    server = serve((status, headers(int(time.time())), b""), GOOD)
    start = time.monotonic()
    ask(bt, server.url)
    assert server.seen[1][2] - start >= 1


def test_a_very_long_wait_is_refused_at_once(bt, serve):
    server = serve((429, {"Retry-After": 86400}, b""))
    assert "rate limit lasts for 86400 s" in ask(bt, server.url, status=1).stderr


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("BUILDTREND_TOKEN", "two\nlines", "line break"),
        ("BUILDTREND_RETRY_DELAY", "soon", "0 to 60 seconds"),
        ("BUILDTREND_HTTP_TIMEOUT", "0", "1 to 3600"),
    ],
)
def test_a_bad_setting_is_refused_before_any_request(bt, serve, variable, value, cause):
    server = serve(GOOD)
    assert cause in ask(bt, server.url, status=2, **{variable: value}).stderr
    assert not server.seen


def test_a_stalled_server_times_out(bt, serve):
    server = serve(STALL, GOOD)
    ask(bt, server.url, BUILDTREND_HTTP_TIMEOUT="1")
    assert len(server.seen) == 2


def test_the_token_follows_a_redirect_only_within_its_origin(bt, serve):
    storage = serve(GOOD)
    api = serve((302, {"Location": "/moved"}, b""), (307, {"Location": storage.url}, b""))
    ask(bt, api.url)
    assert [seen[1] for seen in api.seen + storage.seen] == [f"Bearer {TOKEN}"] * 2 + [None]


@pytest.mark.parametrize(("location", "cause"), [("/", "too many"), ("file:///none", "not http")])
def test_bad_redirects_are_refused(bt, serve, location, cause):
    assert cause in ask(bt, serve((302, {"Location": location}, b"")).url, status=1).stderr


def test_proxies_are_used_unless_excepted(bt, serve):
    proxy, api = serve(GOOD), serve(GOOD)
    ask(bt, api.url, http_proxy=proxy.url)
    assert proxy.seen[0][0].startswith(f"{api.url}/api/builds") and not api.seen
    ask(bt, api.url, http_proxy=proxy.url, no_proxy="127.0.0.1")
    assert (len(proxy.seen), len(api.seen)) == (1, 1)


def test_a_private_authority_is_trusted_only_when_named(bt, serve):
    cert, key = bt.folder / "cert.pem", bt.folder / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext".split()
    names = "subjectAltName=IP:127.0.0.1"
    subprocess.run([*make, names, "-out", cert, "-keyout", key], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cert, key)
    server = serve(GOOD, tls=tls)

    assert "SSL_CERT_FILE" in ask(bt, server.url, status=1).stderr
    assert not server.seen
    for variable in ("SSL_CERT_FILE", "CURL_CA_BUNDLE"):
        ask(bt, server.url, **{variable: str(cert)})

    job = {"CI_API_V4_URL": server.url, "CI_SERVER_TLS_CA_FILE": str(cert), "CI_JOB_TOKEN": TOKEN}
    job |= {"CI_PROJECT_ID": "1", "CI_PIPELINE_ID": "1", "CI_JOB_NAME": "pages", "CI_JOB_ID": "1"}
    job |= {"CI_DEFAULT_BRANCH": "main"}
    server.replies = [(401, {}, b"")]
    done = bt.run("collect", "gitlab", history="history.jsonl", env=job, status=1)
    assert "status 401" in done.stderr and "certificate" not in done.stderr
