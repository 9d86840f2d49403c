"""`import` and the views, with a server's URL as the store."""

import http.server
import struct
import subprocess
import threading

import pytest
from harness import CAPTURES, CASES, Buildtrend

LOG = CASES / "gitlab-line-timestamps" / "job.log"


@pytest.fixture
def remote(bt, server):
    return Buildtrend(bt.folder, server.url + "/")


@pytest.fixture
def local(bt):
    return Buildtrend(bt.folder, bt.folder / "local.db")


def contents(store):
    """Every column of every table, but for the time of arrival."""
    tables = store.sql(
        "SELECT t.name, group_concat(c.name) FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.name != 'received_ms' GROUP BY t.name"
    )
    return {name: store.sql(f"SELECT {columns} FROM {name}") for name, columns in tables}


@pytest.mark.sqlite_only
def test_every_capture_is_stored_as_it_is_locally(bt, local, remote):
    for _ in range(2):
        said = [it.run("import", CAPTURES, LOG, project="a&b é").stderr for it in (local, remote)]
        assert said[0] == said[1]
    assert "done part" in said[0]
    assert contents(bt) == contents(local)
    for view in ("builds", "sections", "commands", "tests"):
        for params in ({}, {"format": "csv", "project": "a&b é", "build": 1}):
            assert remote.run(view, **params).stdout == local.run(view, **params).stdout


@pytest.mark.sqlite_only
def test_a_checkout_supplies_commits(bt, local, remote):
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for words in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "First"]):
        subprocess.run([*git, *words], cwd=bt.folder, env=bt.env, check=True)
    for it in (local, remote):
        it.run("import", LOG, repo=".", commit="HEAD", start="2026-02-01", group="Nightly")
    assert remote.view("builds")[0]["subject"] == "First"
    assert contents(bt) == contents(local)


def test_failures_have_the_same_statuses(bt, local, remote):
    (bt.folder / "bad.xml").write_text("<Site><Build>")
    said = [it.run("import", "bad.xml", LOG, status=1).stderr for it in (local, remote)]
    assert said[0] == said[1]
    for it in (local, remote):
        assert len(it.view("builds")) == 1
        assert "no build matches" in it.run("tests", name="other", status=1).stderr
        assert "colour" in it.run("tests", sort="colour", status=2).stderr


def test_other_subcommands_need_the_store(remote):
    assert "needs the store itself" in remote.run("serve", listen="127.0.0.1:0", status=2).stderr
    assert "needs the store itself" in remote.run("pages", db=remote.db, out="x", status=2).stderr


@pytest.fixture
def stranger():
    """A web server that answers with a page, and keeps the headers and bodies that it is sent."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            web.seen.append((self.headers, body))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def do_GET(self):
            self.do_POST()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as web:
        web.seen, web.url = [], f"http://127.0.0.1:{web.server_port}"
        threading.Thread(target=web.serve_forever, args=(0.01,)).start()
        yield web
        web.shutdown()


def test_the_token_is_sent_and_a_web_page_is_no_answer(bt, stranger):
    for words in (["builds"], ["import", LOG]):
        done = bt.run(*words, db=stranger.url, env={"BUILDTREND_TOKEN": "s3cret"}, status=1)
        assert "not a buildtrend server's" in done.stderr
        assert stranger.seen.pop()[0]["Authorization"] == "Bearer s3cret"


def test_a_damaged_stream_is_refused_whole(bt, server, stranger):
    bt.run("import", LOG, db=stranger.url, status=1)
    [(_, stream)] = stranger.seen
    damaged = {
        "does not match this one": stream.replace(b"stream 1", b"stream 9"),
        "needs a newer buildtrend": stream[:-5] + b"\xff\0\0\0\0",
        "exceeds the limit": stream[:-4] + b"\xff" * 4,
        "there is data after its end": stream + b"\0",
        "section has a bad key": stream.replace(b"get_", b"\xffet_"),
        "section has a bad seconds": stream.replace(struct.pack("<d", 7), struct.pack("<d", -7)),
    }
    for message, body in damaged.items():
        status = 413 if "limit" in message else 400
        assert message in server.request("POST", "/api/import", body, status=status).text
    for size in range(len(stream)):
        server.request("POST", "/api/import", stream[:size], status=400)
    assert server.view("builds") == []
    [receipt] = server.request("POST", "/api/import", stream).json()
    assert [build["id"] for build in server.view("builds")] == [receipt["build"]]


def test_no_changed_byte_of_a_stream_crashes_the_reader(bt, stranger):
    bt.run("import", LOG, db=stranger.url, status=1)
    [(_, stream)] = stranger.seen
    folder = bt.folder / "changed"
    folder.mkdir()
    for at, byte in enumerate(stream):
        for other in (0, byte ^ 0x80):
            (folder / f"{at}-{other}").write_bytes(stream[:at] + bytes([other]) + stream[at + 1 :])
    assert "inputs were left out" in bt.run("import", folder, status=1).stderr
    assert bt.view("builds")
