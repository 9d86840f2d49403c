"""What the mock forges share: a threaded server on loopback that can be slow and can fail."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN_HEADERS = ("JOB-TOKEN", "PRIVATE-TOKEN", "Authorization")


@dataclass
class Request:
    method: str
    path: str  # still percent-encoded
    query: dict
    headers: Message
    body: bytes
    time: float = field(default_factory=time.monotonic)


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut: bool = False  # the connection is closed half way through the body


def as_bytes(content):
    """Bytes as they are, text as UTF-8, and anything else as JSON."""
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def json_reply(value, status=200, headers=None):
    headers = {"Content-Type": "application/json", **(headers or {})}
    return Reply(status, json.dumps(value).encode(), headers)


@dataclass
class Fault:
    pattern: str
    reply: Reply | None  # None cuts the true reply off
    times: float


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        reply = self.server.mock.respond(request)
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body[: len(reply.body) // 2] if reply.cut else reply.body)
        self.close_connection |= reply.cut

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass


class Listener(ThreadingHTTPServer):
    request_queue_size = 128


class MockServer:
    """Subclasses give `answer`. It serves from its creation until `close`, or the end of `with`."""

    def __init__(self, latency=0.0):
        self.latency = latency
        self.one_at_a_time = False  # whether requests wait for each other, as a baseline
        self.requests = []
        self.faults = []
        self.most_at_once = 0
        self._under_way = 0
        self._lock = threading.RLock()
        self._turn = threading.Lock()
        self._listener = Listener(("127.0.0.1", 0), Handler)
        self._listener.mock = self
        self.url = f"http://127.0.0.1:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._listener.shutdown()
        self._listener.server_close()

    def answer(self, request):
        raise NotImplementedError

    def fail(self, pattern, status, times=float("inf"), headers=None, body="failed"):
        """Gives this reply to the next requests in whose "METHOD path" `pattern` is found."""
        self.faults.append(Fault(pattern, Reply(status, as_bytes(body), headers or {}), times))

    def rate_limit(self, pattern, times=1, seconds=0):
        self.fail(pattern, 429, times, {"Retry-After": seconds}, "Retry later\n")

    def cut_off(self, pattern, times=float("inf")):
        self.faults.append(Fault(pattern, None, times))

    def seen(self, pattern):
        """The requests so far in whose "METHOD path" `pattern` is found."""
        return [r for r in self.requests if re.search(pattern, f"{r.method} {r.path}")]

    def tokens_seen(self):
        return [
            r.headers[name] for r in self.requests for name in TOKEN_HEADERS if name in r.headers
        ]

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            self._under_way += 1
            self.most_at_once = max(self.most_at_once, self._under_way)
        with self._turn if self.one_at_a_time else threading.Lock():
            time.sleep(self.latency)
        with self._lock:
            self._under_way -= 1
            for fault in self.faults:
                if fault.times > 0 and re.search(fault.pattern, f"{request.method} {request.path}"):
                    fault.times -= 1
                    return fault.reply or Reply(**{**vars(self.answer(request)), "cut": True})
            return self.answer(request)


class FileServer(MockServer):
    """Another origin: object storage, or a published site. `files` maps paths to contents."""

    def __init__(self, latency=0.0):
        self.files = {}
        super().__init__(latency)

    def answer(self, request):
        if request.path not in self.files:
            return Reply(404, b"<html>Not found</html>", {"Content-Type": "text/html"})
        return Reply(200, as_bytes(self.files[request.path]))

    def redirect_to(self, content):
        """A reply that sends the client here for `content`, by a signed address."""
        path = f"/objects/{len(self.files)}"
        self.files[path] = content
        return Reply(302, b"", {"Location": f"{self.url}{path}?signature=signed-secret"})
