"""An OK means stored: through SIGKILL and full disks."""

import http.client
import itertools
import random
import resource
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import ctest_xml as x
import pytest
from harness import SANITIZED, clean_environment
from server_harness import TIMEOUT, Server, wait_for

ROUNDS = 5 if SANITIZED else 50
CLIENTS, COMMANDS = 4, 40


def build_part(commands):
    return x.build_xml(x.target("app", *(x.command(f"{n}.o") for n in range(commands)))).encode()


def submit_until_cut_off(server, part, names, acknowledged, first_reply):
    while True:
        name = f"job-{next(names)}"
        try:
            reply = server.submit(part.replace(b'"gcc"', f'"{name}"'.encode()))
        except (OSError, http.client.HTTPException):
            return
        acknowledged[name] = reply.build_id
        first_reply.set()


@pytest.mark.both_engines
def test_sigkill_loses_no_acknowledged_part_and_leaves_no_half(bt):
    part, names, acknowledged, rng = build_part(COMMANDS), itertools.count(), {}, random.Random(5)
    with ThreadPoolExecutor(CLIENTS) as clients:
        for _ in range(ROUNDS):
            server, first_reply = Server(bt), threading.Event()
            work = (submit_until_cut_off, server, part, names, acknowledged, first_reply)
            running = [clients.submit(*work) for _ in range(CLIENTS)]
            first_reply.wait(TIMEOUT)
            time.sleep(rng.uniform(0, 0.01))
            server.process.kill()
            server.process.wait()
            for client in running:
                client.result()

    with Server(bt) as server:
        builds = server.view("builds")
        assert len(acknowledged) >= ROUNDS
        assert acknowledged.items() <= {build["name"]: build["id"] for build in builds}.items()
        assert {(build["targets"], build["commands"]) for build in builds} == {(1, COMMANDS)}
    rows = bt.sql("SELECT count(*) FROM commands GROUP BY build_id")
    assert rows == [(COMMANDS,)] * len(builds)
    if not bt.db.startswith("postgresql://"):
        assert bt.sql("PRAGMA integrity_check") == [("ok",)]
    print(f"{next(names)} sent, {len(acknowledged)} acknowledged, {len(builds)} stored")


def limit_files(server, size):
    """Writing past `size` in any file then fails, as on a full disk."""
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.mark.parametrize(
    ("commands", "cause"),
    [(1000, "buildtrend.db: "), (3000, "cannot write a temporary file")],
    ids=["store", "temporary"],
)
def test_a_full_disk_gives_503_until_there_is_room_and_ctest_retries(bt, commands, cause):
    x.store(bt, x.build_xml(name="earlier"))
    (bt.folder / "Build.xml").write_bytes(part := build_part(commands))
    with Server(bt) as server:
        limit_files(server, 40_000)
        refusal = server.submit(part, status=503)
        assert cause in refusal.text
        assert int(refusal.headers["Retry-After"]) > 0
        assert [build["name"] for build in server.view("builds")] == ["earlier"]

        (bt.folder / "submit.cmake").write_text(f"""
            set(CTEST_SOURCE_DIRECTORY "{bt.folder}")
            set(CTEST_BINARY_DIRECTORY "{bt.folder}")
            ctest_start(Experimental)
            ctest_submit(FILES "{bt.folder}/Build.xml" SUBMIT_URL "{server.url}/submit.php"
                         RETRY_COUNT 30 RETRY_DELAY 1)
        """)
        command = ["ctest", "-S", bt.folder / "submit.cmake"]
        with subprocess.Popen(command, env=clean_environment()) as ctest:
            wait_for(lambda: server.log.count("PUT /submit.php 503") >= 2)
            limit_files(server, resource.RLIM_INFINITY)
        assert ctest.returncode == 0
        assert sorted(build["commands"] for build in server.view("builds")) == [0, commands]


def test_a_large_body_that_cannot_be_kept_still_gets_its_answer(bt):
    with Server(bt) as server:
        limit_files(server, 1 << 20)
        server.request("POST", "/api/import", b" " * (70 << 20), status=503)


def test_a_reply_that_cannot_be_kept_is_a_503_and_not_a_short_one(bt):
    x.store(bt, build_part(3000).decode())
    with Server(bt) as server:
        limit_files(server, 100_000)
        server.get("/api/commands", status=503)
        limit_files(server, resource.RLIM_INFINITY)
        assert len(server.view("commands")) == 3000
