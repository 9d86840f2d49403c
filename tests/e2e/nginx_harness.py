"""Real nginx in front of two servers, with the configuration that the manual gives."""

import re
import shutil
import socket
import subprocess

import pytest
from harness import ROOT
from server_harness import TIMEOUT, Server, wait_for

FRAME = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
    log_format upstreams $upstream_addr; access_log upstreams.log upstreams;
    %s
    %s
}"""


class Nginx(Server):
    """Is talked to as a server is, on a unix socket since it cannot pick a free port."""

    def __init__(self, folder, first, second):
        program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
        if not program:
            pytest.skip("needs nginx")
        self.authority = "localhost"
        self.headers = {}  # for every request
        self._folder, self._log = folder, folder / "nginx.log"
        (folder / "nginx.conf").write_text(self._configuration(first, second))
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

    def _configuration(self, first, second):
        manual = (ROOT / "docs" / "operations.md").read_text(encoding="utf-8")
        text = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
        for example, actual in (
            ("server 127.0.0.1:8081;", f"server {first.authority};"),
            ("server 127.0.0.1:8082;", f"server {second.authority};"),
            ("listen 80;", "listen unix:socket;"),
        ):
            assert example in text
            text = text.replace(example, actual)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        return FRAME % (" ".join(f"{kind}_temp_path {kind};" for kind in kinds), text)

    @property
    def upstreams(self):
        """The server that took each request."""
        return (self._folder / "upstreams.log").read_text().splitlines()
