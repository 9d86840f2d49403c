"""Runs `buildtrend serve` on a free port, and talks to it as CTest and other clients do."""

import hashlib
import http.client
import json
import re
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode

from harness import BINARY, CAPTURES, flags

TIMEOUT = 60


def wait_for(condition):
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return value


def md5(body):
    return hashlib.md5(body).hexdigest()


def make_token(bt, **params):
    return bt.run("token", "create", **params).stdout.strip()


def make_certificate(folder, name):
    files = {"tls_cert": folder / f"{name}.crt", "tls_key": folder / f"{name}.key"}
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    options += " -addext subjectAltName=IP:127.0.0.1"
    names = ["-out", files["tls_cert"], "-keyout", files["tls_key"]]
    subprocess.run(["openssl", *options.split(), *names], check=True, capture_output=True)
    return files


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @classmethod
    def read(cls, connection, method="GET"):
        with http.client.HTTPResponse(connection, method=method) as response:
            response.begin()
            return cls(response.status, response.headers, response.read().decode())

    def json(self):
        assert self.headers.get_content_type() == "application/json"
        return json.loads(self.text)

    @property
    def build_id(self):
        return int(re.search(r"<buildId>(\d+)</buildId>", self.text)[1])


class Server:
    """Serves the store of a Buildtrend. As a context manager, it checks for a clean exit."""

    def __init__(self, bt, listen="127.0.0.1:0", **params):
        log, name = tempfile.mkstemp(dir=bt.folder, prefix="serve-", suffix=".log")
        self._log = Path(name)
        with open(log, "w") as stderr:
            self.process = subprocess.Popen(
                [BINARY, "serve", *flags({"listen": listen, **params})],
                cwd=bt.folder,
                env=bt.env,
                stdin=subprocess.DEVNULL,
                stderr=stderr,
            )
        self.port = int(wait_for(self._announced_port))
        self.host = "::1" if listen.startswith("[") else "127.0.0.1"
        self.authority = f"[::1]:{self.port}" if self.host == "::1" else f"127.0.0.1:{self.port}"
        self.url = f"{'https' if 'tls_cert' in params else 'http'}://{self.authority}"

    def _announced_port(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"^listening on https?://\S+:(\d+)\n", self.log, re.MULTILINE)
        return found and found[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            assert self.process.wait(TIMEOUT) == 0, self.log
        finally:
            self.process.kill()

    @property
    def log(self):
        return self._log.read_text()

    def connect(self):
        return socket.create_connection((self.host, self.port), TIMEOUT)

    def begin(self, method, target, headers):
        """A connection on which only the head of a request has been sent, byte for byte."""
        lines = [f"{name}: {value}" for name, value in {"Host": self.authority, **headers}.items()]
        connection = self.connect()
        connection.sendall("\r\n".join([f"{method} {target} HTTP/1.1", *lines, "", ""]).encode())
        return connection

    def request(self, method, target, body=b"", /, *, status=200, headers=None, **query):
        """Sends one request, with `query` added to its target, and checks any status given."""
        if query:
            target += "?" + urlencode(query, doseq=True, quote_via=quote)
        with self.begin(method, target, {"Content-Length": len(body), **(headers or {})}) as sent:
            sent.sendall(body)
            reply = Reply.read(sent, method)
        assert status in (reply.status, None), reply.text
        return reply

    def get(self, target, /, **options):
        return self.request("GET", target, **options)

    def view(self, view, /, **params):
        """The rows of a view."""
        return self.get(f"/api/{view}?{urlencode(params, doseq=True)}").json()

    def submit(self, body, /, **options):
        options = {"project": "Demo", "MD5": md5(body), **options}
        return self.request("PUT", "/submit.php", body, **options)

    def metrics(self):
        """Each sample's name, with its labels, to its value."""
        samples = re.findall(r"^(\w\S*) (\S+)$", self.get("/metrics").text, re.MULTILINE)
        return {name: float(value) for name, value in samples}

    def replay(self, capture, extra_query=""):
        """Sends a capture's XML parts with their recorded request lines. Returns the build's id."""
        folder = CAPTURES / capture
        requests = (folder / "requests.txt").read_text(encoding="utf-8")
        build_id = None
        for name, target in re.findall(r"# body: (\S+\.xml)\nPUT (\S+)&MD5=", requests):
            body = (folder / name).read_bytes()
            if name.endswith("Done.xml"):
                body = re.sub(rb"(?<=<buildId>)\d+", b"%d" % build_id, body)
            build_id = self.request("PUT", f"{target}&MD5={md5(body)}{extra_query}", body).build_id
        return build_id
