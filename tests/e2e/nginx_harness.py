"""Real nginx in front of two servers, with the configuration that the manual gives."""

import contextlib
import os
import re
import shutil
import socket
import subprocess

import pytest
from harness import ROOT
from server_harness import TIMEOUT, Server, make_certificate, wait_for

FRAME = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
    log_format upstreams $upstream_addr; access_log upstreams.log upstreams;
    %s
    %s
}"""


def find_nginx():
    return (
        shutil.which("nginx")
        or shutil.which("nginx", path="/usr/sbin")
        or pytest.skip("needs nginx")
    )


def configuration(servers, *changes):
    """The manual's, with each pair of `changes` as a text of it and what replaces that."""
    manual = (ROOT / "docs" / "operations.md").read_text(encoding="utf-8")
    text = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    for example, actual in (
        ("server 127.0.0.1:8081;", f"server {servers[0].authority};"),
        ("server 127.0.0.1:8082;", f"server {servers[-1].authority};"),
        *changes,
    ):
        assert example in text
        text = text.replace(example, actual)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    return FRAME % (" ".join(f"{kind}_temp_path {kind};" for kind in kinds), text)


@contextlib.contextmanager
def behind_tls(folder, server):
    """Gives the server's address below a path of an nginx that ends TLS."""
    program, files = find_nginx(), make_certificate(folder, "nginx")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        authority = f"127.0.0.1:{listener.getsockname()[1]}"
        tls = f"ssl_certificate {files['tls_cert']}; ssl_certificate_key {files['tls_key']};"
        text = configuration(
            [server],
            ("listen 80;", f"listen {authority} ssl; {tls}"),
            ("location / {", "location /tools/ci/ { proxy_buffering off;"),
            ("http://buildtrend;", "http://buildtrend/;"),
        )
        # nginx cannot pick a free port, but its master takes over the sockets that $NGINX lists.
        (folder / "nginx.conf").write_text(text.replace("master_process off;", ""))
        listener.setblocking(False)
        with subprocess.Popen(
            [program, "-p", folder, "-c", "nginx.conf"],
            env={**os.environ, "NGINX": f"{listener.fileno()};"},
            pass_fds=[listener.fileno()],
        ) as process:
            try:
                yield f"https://{authority}/tools/ci/"
            finally:
                process.terminate()


class Nginx(Server):
    """Is talked to as a server is, on a unix socket since it cannot pick a free port."""

    def __init__(self, folder, first, second):
        program = find_nginx()
        self.authority = "localhost"
        self.headers = {}  # for every request
        self._folder, self._log = folder, folder / "nginx.log"
        text = configuration([first, second], ("listen 80;", "listen unix:socket;"))
        (folder / "nginx.conf").write_text(text)
        with self._log.open("w") as stderr:
            command = [program, "-p", folder, "-c", "nginx.conf"]
            self.process = subprocess.Popen(command, cwd=folder, stderr=stderr)
        wait_for(lambda: (folder / "nginx.pid").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log

    def begin(self, method, target, headers):
        return super().begin(method, target, {**self.headers, **headers})

    def connect(self):
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(str(self._folder / "socket"))
        connection.settimeout(TIMEOUT)
        return connection

    @property
    def upstreams(self):
        """The server that took each request."""
        return (self._folder / "upstreams.log").read_text().splitlines()
