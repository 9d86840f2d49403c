"""The request log, the metrics and the systemd unit."""

import fcntl
import re
import shutil
import subprocess
import urllib.request

import ctest_xml as x
import pytest
from harness import BINARY, ROOT
from server_harness import TIMEOUT, Server, wait_for

PART = x.build_xml(name="secret-job", host="secret-site").encode()


def logged(server):
    return re.findall(r"^\d{4}-\S+Z 127\.0\.0\.1 (.*) \d+\.\d{3}$", server.log, re.MULTILINE)


def test_each_request_is_one_line_without_its_query_or_headers(bt):
    with Server(bt) as server:
        stored = server.submit(PART, project="secret", token="secret")
        missing = server.get("/a%0Ab%20c?secret", headers={"Cookie": "a=secret"}, status=404)
        server.begin("PUT", "/submit.php", {"Content-Length": 9}).close()
        wait_for(lambda: len(logged(server)) == 3)
    assert set(logged(server)) == {
        f"PUT /submit.php 200 {len(PART)} {len(stored.text)}",
        f"GET /a%0Ab%20c 404 0 {len(missing.text)}",
        "PUT /submit.php 499 0 0",
    }
    assert "secret" not in server.log


def test_the_log_can_be_switched_off(bt):
    with Server(bt, no_request_log=True) as server:
        server.submit(PART)
    assert server.log == f"listening on {server.url}\nstopping\n"


def test_a_log_that_nobody_reads_holds_nothing_up(bt):
    command = [BINARY, "serve", "--listen=127.0.0.1:0"]
    with subprocess.Popen(command, env=bt.env, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            fcntl.fcntl(server.stderr, fcntl.F_SETPIPE_SZ, 8192)
            client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for _ in range(200):
                with client.open(f"{url}/metrics", timeout=TIMEOUT) as reply:
                    metrics = reply.read()
        finally:
            server.terminate()
            log = server.stderr.read()
    assert server.returncode == 0, log
    assert re.search(rb"\nbuildtrend_log_lines_dropped_total [1-9]", metrics)


def test_metrics_count_requests_and_name_nothing_of_the_users(server):
    server.submit(PART, project="secret")
    server.request("PUT", "/secret/submit.php", b"<", status=400)
    server.get("/api/secret", status=404)
    wait_for(lambda: len(logged(server)) == 3)

    metrics, route = server.metrics(), 'route="*/submit.php"'
    assert metrics[f'buildtrend_http_requests_total{{{route},code="200"}}'] == 1
    assert metrics[f'buildtrend_http_requests_total{{{route},code="400"}}'] == 1
    assert metrics["buildtrend_http_received_bytes_total"] == len(PART) + 1
    buckets = [value for name, value in metrics.items() if f"_bucket{{{route}" in name]
    assert buckets == sorted(buckets) and buckets[-1] == 2

    reply = server.get("/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    assert "secret" not in reply.text
    family = r'# HELP (\w+) .+\n# TYPE \1 \w+\n(\1\w*(\{(\w+="[^"]+",?)+\})? [\d.e-]+\n)+'
    assert re.fullmatch(f"(?:{family})+", reply.text)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit(tmp_path):
    unit = (ROOT / "templates" / "systemd" / "buildtrend.service").read_text()
    path = tmp_path / "buildtrend.service"
    path.write_text(unit.replace("ExecStart=buildtrend", f"ExecStart={BINARY}"))
    done = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert done.returncode == 0 and "buildtrend" not in done.stderr, done.stderr
