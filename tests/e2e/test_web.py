"""The web UI in Chromium, served and static. The browser's tests are in web/tests/ui.test.js."""

import base64
import gzip
import subprocess
from urllib.request import Request, urlopen

import ctest_xml as x
import pytest
from browser import each_test_of, served_and_static
from harness import BINARY
from slow_history import since, store_history
from timings_data import record, write_lines

MARKUP = "<img src=x onerror=alert(1)>"
DOT = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"

pytestmark = pytest.mark.sqlite_only


def attachment(name, kind, content):
    value = x.text("Value", base64.b64encode(content).decode())
    return x.element(
        "NamedMeasurement", value, name=name, filename=name, type=kind, encoding="base64"
    )


def store_cached_builds(bt):
    """Two real builds of one file: a cache miss, then a hit."""
    (bt.folder / "answer.h").write_text("#define ANSWER 42\n")
    (bt.folder / "answer.c").write_text('#include "answer.h"\nint answer = ANSWER;\n')
    command = [BINARY.with_name("buildtrend-launch"), "ccache", "gcc", "-MD", "-c", "answer.c"]
    for commit in ("a1", "a2"):
        env = {**bt.env, "BUILDTREND_LOG": bt.folder / commit, "CCACHE_DIR": bt.folder / "cache"}
        subprocess.run([*command, "-o", "answer.o"], cwd=bt.folder, env=env, check=True)
        bt.run("import", commit, site="desk", name="cached", commit=commit * 20)


@pytest.fixture(scope="module")
def stored(module_bt):
    bt = module_bt
    store_history(bt, factor=since(5, "t2/f1"))
    little, much = (x.measurement("AfterHostMemoryUsed", kib) for kib in (2**20, 2**21))
    targets = [
        x.target(
            "=quick", x.command("a.o", 1000, body=little), kind="STATIC_LIBRARY", tags=["core"]
        ),
        x.target("slow", x.command("b.o", 9000, body=much), kind="SHARED_LIBRARY"),
        x.target("mocks", x.command("c.o", 5000), kind="STATIC_LIBRARY", tags=["test"]),
        x.target("slower", x.command("d.o", 7000)),
    ]
    texts = [MARKUP, *(f"unused {n}" for n in range(600))]
    said = "".join(x.element("Warning", x.text("Text", text)) for text in texts)
    said += x.element("Error", x.text("Text", "no such header"))
    files = attachment("shot", "image/gif", DOT) + attachment("log", "file", b"attached")
    odd = x.measurement("__proto__", 4242) + x.measurement("it's \\ odd", 7)
    tests = x.test(MARKUP, output=MARKUP, body=odd), x.test("render", status="failed", body=files)
    for at, seconds in ("./a", 3), ("./b", 4):
        tests += (x.test("twice", seconds, output=f"in {at}", path=at),)
    build = x.build_xml(*targets, extra=said, name="mixed")
    x.store(bt, build, x.test_xml(*tests, name="mixed"))
    write_lines(bt.folder / "history.jsonl", record(1), record(2))
    bt.run("import", "history.jsonl")
    store_cached_builds(bt)
    return bt


@pytest.fixture(scope="module")
def urls(stored):
    with served_and_static(stored) as urls:
        yield urls


@each_test_of("ui")
def test_in_a_browser(chromium, urls, web_test):
    chromium.run(web_test, urls)


@pytest.mark.xdist_group("ui")
def test_the_index_links_to_the_ui(stored, urls):
    assert 'href="app/index.html"' in (stored.folder / "site" / "index.html").read_text()


def test_the_page_allows_nothing_inline_and_no_other_host(server):
    policy = server.get("/", headers={"Accept": "text/html"}).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy and "*" not in policy


@pytest.mark.xdist_group("ui")
def test_replies_are_compressed_only_for_clients_that_take_it(urls):
    def fetch(encoding):
        url = urls["served"] + "api/commands?build=1"
        with urlopen(Request(url, headers={"Accept-Encoding": encoding})) as reply:
            return reply.read()

    assert gzip.decompress(fetch("br, gzip")) == fetch("gzip;q=0") == fetch("identity")


@pytest.mark.xdist_group("ui")
def test_jobs_and_stack_follow_the_newest_builds(stored):
    bt = stored
    assert [job["build"] for job in bt.view("jobs", site="ci")] == [16, 17]
    [point] = bt.view("stack", name="mixed", by="type")
    assert point["bands"] == [["executable", 0, 7], ["library", 0, 15]]
