"""What CTest sends goes in over HTTP, and comes back over REST."""

import csv
import gzip
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from harness import CAPTURES

BUILD_XML = (CAPTURES / "ninja-instrumented" / "03-Build.xml").read_bytes()


def expected(capture):
    return json.loads((CAPTURES / capture / "expected.json").read_text())


@pytest.mark.parametrize(
    "capture",
    ["append", "cmake-3.25", "compile-failure", "ninja-instrumented", "odd-tests", "upload"],
)
def test_a_capture_is_one_build_however_often_it_is_sent(server, capture):
    want = expected(capture)
    build_id = server.replay(capture)
    [build] = server.view("builds")
    assert (build["id"], build["project"]) == (build_id, "Demo")
    assert (build["site"], build["name"]) == (want["site"], want["build_name"])
    assert build["group"] == want["group"]
    assert build["commands"] == sum(want["commands"].values())
    assert build["tests"] == sum(want["tests"].values())

    assert server.replay(capture) == build_id
    assert server.view("builds") == [build]


def test_the_good_reply_says_nothing_that_ctest_takes_for_a_failure(server):
    reply = server.submit(BUILD_XML, project="error", FileName="warning.xml")
    assert re.fullmatch(
        r'<cdash version="[\d.]+"><status>OK</status><message></message>'
        r"<buildId>1</buildId></cdash>\n",
        reply.text,
    )


def test_post_under_a_prefix_without_a_query(server):
    server.request("POST", "/CDash/submit.php", BUILD_XML)
    assert [build["project"] for build in server.view("builds")] == ["default"]


def test_the_url_gives_the_branch_and_commit(server):
    server.replay("cmake-3.25", "&branch=topic%2Fx&commit=" + "ab" * 20)
    [build] = server.view("builds")
    assert (build["branch"], build["commit"]) == ("topic/x", "ab" * 20)


@pytest.mark.parametrize(
    ("body", "options", "cause"),
    [
        (BUILD_XML, {"MD5": "0" * 32}, r"Build\.xml: wrong checksum"),
        (BUILD_XML[: len(BUILD_XML) // 2], {}, r"Build\.xml:\d+"),
        (BUILD_XML.replace(b"</Build>", b"</Built>"), {}, r"Build\.xml:\d+.*tag mismatch"),
        (b"", {}, r"Build\.xml.*empty"),
        (b"Dear server,", {}, r"Build\.xml.*format"),
    ],
    ids=["checksum", "cut-off", "malformed", "empty", "unknown"],
)
def test_bad_input_stores_nothing(server, body, options, cause):
    reply = server.submit(body, FileName="Build.xml", status=400, **options)
    assert "<status>ERROR</status>" in reply.text
    assert re.search(cause, reply.text)
    assert re.search(cause, server.log)
    assert server.view("builds") == []
    server.submit(BUILD_XML)
    assert server.view("builds")[0]["targets"] == expected("ninja-instrumented")["targets"]


def test_a_refusal_keeps_the_file_name_as_text(server):
    reply = server.submit(b"", FileName="<b>", status=400)
    assert ElementTree.fromstring(reply.text).findtext("message").startswith("<b>: ")


def test_submissions_at_the_same_time_are_all_kept(server):
    def submit(number):
        return server.submit(BUILD_XML.replace(b"linux-gcc-ninja", b"job-%d" % number)).build_id

    with ThreadPoolExecutor(12) as threads:
        ids = list(threads.map(submit, range(24)))
    builds = server.view("builds")
    assert {b["id"]: b["name"] for b in builds} == {id: f"job-{n}" for n, id in enumerate(ids)}
    assert len(builds) == 24
    assert {build["targets"] for build in builds} == {expected("ninja-instrumented")["targets"]}


@pytest.mark.parametrize("view", ["targets", "commands", "tests"])
def test_one_request_downloads_a_build_by_group_site_name_and_start(bt, server, view):
    build_id = server.replay("odd-tests")
    server.replay("append")
    want = expected("odd-tests")
    which = {"group": want["group"], "site": want["site"], "name": want["build_name"]}
    [build] = server.view("builds", build=build_id)

    rows = server.view(view, **which, start=build["start"])
    assert len(rows) == build[view] > 0
    assert rows == bt.view(view, build=build_id)
    assert rows == server.view(view, **which, start=want["start_time"])
    server.get(f"/api/{view}", **which, start="2001-01-01", status=404)

    reply = server.get(f"/api/{view}", **which, start=build["start"], format="csv")
    assert reply.headers.get_content_type() == "text/csv"
    table = csv.DictReader(io.StringIO(reply.text, newline=""))
    assert [float(row["seconds"]) if row["seconds"] else None for row in table] == [
        row["seconds"] for row in rows
    ]


def test_filters_reach_the_view(server):
    server.replay("ninja-instrumented")
    assert [row["cmake_type"] for row in server.view("targets", type="object")] == [
        "OBJECT_LIBRARY"
    ]
    every = server.view("targets")
    labels = max((row["labels"] for row in every), key=len)
    assert len(labels) > 1
    assert server.view("targets", label=labels) == [
        row for row in every if set(labels) <= set(row["labels"])
    ]


def test_import_takes_other_formats_and_says_what_became_of_them(server):
    section = {"name": "Build", "depth": 0, "parent": "", "seconds": 9.5}
    record = {"schema": 1, "sha": "c" * 40, "ts": 1767236400, "machine": "dane", "job": "gcc"}
    record |= {"exit_code": 0, "total_seconds": 10, "sections": [section]}
    body = gzip.compress(json.dumps(record).encode())

    for duplicate in (False, True):
        reply = server.request("POST", "/api/import", body, project="P", name="clang")
        assert reply.json() == [{"build": 1, "kind": "timings", "duplicate": duplicate}]
    [row] = server.view("sections", project="P", site="dane", name="clang")
    assert (row["key"], row["seconds"]) == ("Build", 9.5)

    reply = server.request("POST", "/api/import", BUILD_XML[:-99], filename="b.xml", status=400)
    assert re.match(r"b\.xml:\d+", reply.json()["error"])
