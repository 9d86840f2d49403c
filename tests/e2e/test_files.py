"""Uploads and other files go in as CTest sends them, and come back byte for byte."""

import gzip
import json
import random
import re
import subprocess
import urllib.request
from urllib.parse import urlencode, urljoin

import pytest
from harness import BINARY, CAPTURES, DATA, clean_environment
from server_harness import md5

STAMP = "20260310-0100-Nightly"
SITE = f'<Site Name="dane" BuildName="gcc" BuildStamp="{STAMP}">'
IDENTITY = {"site": "dane", "build": "gcc", "stamp": STAMP}
DONE = b"<Done><buildId></buildId></Done>"
ALL_CAPTURES = sorted(path.parent.name for path in CAPTURES.glob("*/requests.txt"))


def configure(start=1773110000):
    return (
        f"{SITE}<Configure><StartConfigureTime>{start}</StartConfigureTime>"
        f"<EndConfigureTime>{start + 5}</EndConfigureTime></Configure></Site>"
    ).encode()


def download(server, path):
    with urllib.request.urlopen(server.url + path) as reply:
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert "sandbox" in reply.headers["Content-Security-Policy"]
        return reply.read()


def upload(server, name, body):
    form = urlencode({"project": "Demo", **IDENTITY}) + f"&datafilesmd5[0]={md5(body)}"
    build = server.request("POST", "/submit.php", form.encode()).json()["buildid"]
    query = {"type": "T", "md5": md5(body), "filename": name, "buildid": build}
    assert server.request("PUT", "/submit.php", body, **query).json() == {"status": 0}
    return build


@pytest.mark.parametrize(
    "body", [b"", gzip.compress(b"x", mtime=0), "é\r\n".encode("utf-16"), b"<script>"]
)
def test_an_upload_joins_a_finished_build_once_and_unchanged(server, bt, body):
    build = server.submit(configure()).build_id
    server.submit(DONE, **IDENTITY)
    before = server.view("builds")
    name = 'é "x".html'
    assert upload(server, name, body) == upload(server, name, body) == build
    assert server.view("builds") == before

    [file] = server.view("files")
    assert (file["name"], file["size"], file["kind"]) == (name, len(body), "upload")
    by_name = urlencode({"group": "Nightly", "site": "dane", "name": "gcc", "file": name})
    for path in (
        file["url"],
        f"/build/{build}/file/{file['id']}",
        f"/builds/{1 << 32 | build}/files/{file['id']}",
        f"/api/file?start=2026-03-10&{by_name}",
    ):
        assert download(server, path) == body
    for db in (bt.db, server.url):
        command = [BINARY, "files", "--file", name]
        assert subprocess.check_output(command, env={**bt.env, "BUILDTREND_DB": db}) == body


@pytest.mark.parametrize(
    ("form", "status", "cause"),
    [
        (f"site=100%&stamp={STAMP}", 400, "encodes no character"),
        (f"build=a%00b&stamp={STAMP}", 400, "encodes no character"),
        ("site=dane", 400, "no stamp"),
        (f"stamp={STAMP}&datafilesmd5=&pad={'x' * 2**16}&site=dane", 413, "at most 65536"),
    ],
    ids=["percent", "nul", "stamp", "size"],
)
def test_an_unreadable_announcement_makes_no_build(server, form, status, cause):
    body = f"{form}&datafilesmd5[0]=0".encode()
    assert cause in server.request("POST", "/submit.php", body, status=status).text
    assert server.view("builds") == []


def test_the_old_address_redirects_within_a_proxys_prefix(server):
    location = server.get("/build/1/file/2", status=301).headers["Location"]
    assert urljoin("/ci/build/1/file/2", location) == "/ci/builds/1/files/2"


def test_what_is_not_there(server):
    upload(server, "a", b"a")
    for path in ("/builds/1/files/2", "/builds/2/files/1", "/builds/x/files/1", "/image/1"):
        server.get(path, status=404)
    server.get("/api/file", file="b", status=404)
    server.request("PUT", "/submit.php", b"b", buildid=2, status=404)
    server.request("PUT", "/submit.php", b"b", buildid=1, md5="0" * 32, status=400)


@pytest.mark.parametrize("element", ["Coverage", "CoverageLog", "DynamicAnalysis", "Novel"])
def test_unread_parts_are_kept(server, bt, element):
    body = f"{SITE}<{element}><StartTime>1</StartTime></{element}></Site>".encode()
    server.submit(configure())
    before = server.view("builds")
    (bt.folder / "part.xml").write_bytes(body)
    bt.run("import", "part.xml", project="Demo")
    damaged = b"\xef\xbb\xbf" + body[:-9]
    server.submit(damaged)
    assert server.view("builds") == before
    assert [download(server, file["url"]) for file in server.view("files")] == [body, damaged]


def test_done_may_come_first(server):
    build = server.submit(b"<Done><buildId>999</buildId></Done>", **IDENTITY).build_id
    assert server.submit(configure()).build_id == build


def test_a_second_run_with_the_same_update_has_its_commit(server):
    update = (
        f"<Update><Site>dane</Site><BuildName>gcc</BuildName><BuildStamp>{STAMP}</BuildStamp>"
        f"<Revision>{'ab' * 20}</Revision></Update>"
    ).encode()
    for start in (1773110000, 1773120000):
        for part in (update, configure(start), DONE):
            server.submit(part, **IDENTITY)
    assert [build["commit"] for build in server.view("builds")] == ["ab" * 20] * 2


def subproject_tests(subprojects, labels):
    tests = "".join(
        f'<Test Status="passed"><Name>{x}</Name><Labels><Label>{x}</Label></Labels></Test>'
        for x in labels
    )
    return f"{SITE}{subprojects}<Testing>{tests}</Testing></Site>".encode()


@pytest.mark.parametrize("form", ["labels", "one-by-one", "url"])
def test_hundreds_of_subprojects(server, form):
    names = [f"p{number}" for number in range(200)]
    if form == "labels":
        listed = "".join(f'<Subproject name="{x}"><Label>{x}</Label></Subproject>' for x in names)
        server.submit(subproject_tests(listed, names))
    else:
        for name in names:
            element = "" if form == "url" else f'<Subproject name="{name}"/>'
            url = name if form == "url" else "stale"
            server.submit(subproject_tests(element, [name]), subproject=url)
    assert [test["subproject"] for test in server.view("tests")] == names


@pytest.mark.parametrize("capture", ALL_CAPTURES)
def test_every_capture_in_any_order_and_twice(server, capture):
    want = json.loads((CAPTURES / capture / "expected.json").read_text())
    server.replay(capture)
    parts = [path for path in sorted((CAPTURES / capture).glob("*.xml")) if "Done" not in path.name]
    parts = [path for path in parts if re.match(r"\d+-", path.name)] * 2
    random.Random(capture).shuffle(parts)
    for path in parts:
        server.submit(path.read_bytes(), project="Shuffled")
    builds = server.view("builds")
    assert len(builds) == 2
    for count in ("commands", "tests"):
        assert builds[0][count] == builds[1][count]
    # expected.json adds up every file, also those that were sent again.
    if len({path.read_bytes() for path in parts}) == len(set(parts)):
        build = builds[0]
        assert build["commands"] == sum(want["commands"].values())
        assert build["tests"] == sum(want["tests"].values())


def test_attachments_and_images(server):
    def measurement(media_type, value):
        return (
            f'<NamedMeasurement type="{media_type}" name="m" filename="f" encoding="base64">'
            f"<Value>{value}</Value></NamedMeasurement>"
        )

    results = measurement("image/gif", "R0lGODlh") + measurement("image/png", "PHN2Zy8+")
    results += measurement("file", "YQ==") + measurement("file", "Yg==")
    test = f'<Test Status="passed"><Name>t</Name><Results>{results}</Results></Test>'
    build = server.submit(f"{SITE}<Testing>{test}</Testing></Site>".encode()).build_id
    images = [server.get(f"/image/{file['id']}") for file in server.view("files", kind="image")]
    assert [(image.headers["Content-Type"], image.text) for image in images] == [
        ("image/gif", "GIF89a"),
    ]
    assert download(server, f"/api/v1/testDetails.php?buildtestid={build << 24}&fileid=2") == b"b"


def test_real_ctest_uploads(server, tmp_path):
    files = {"sizes.json": b'{"core": 1}\r\n', "a.bin": bytes(range(256)), "extra.txt": b"hello"}
    for name, body in files.items():
        (tmp_path / name).write_bytes(body)
    (tmp_path / "log.url").write_text("https://example.org/log\n")
    (tmp_path / "Project.xml").write_text('<Project name="Demo"><SubProject name="a"/></Project>')
    (tmp_path / "run.cmake").write_text(f"""
        set(CTEST_SOURCE_DIRECTORY "{DATA / "sample-project"}")
        set(CTEST_BINARY_DIRECTORY "{tmp_path}/tree")
        set(CTEST_SITE dane)
        set(CTEST_BUILD_NAME "g++ 12")
        ctest_start(Experimental)
        set(CTEST_SUBMIT_URL "{server.url}/submit.php?project=Demo")
        ctest_submit(FILES "{tmp_path}/Project.xml")
        ctest_submit(CDASH_UPLOAD "{tmp_path}/sizes.json" CDASH_UPLOAD_TYPE Sizes)
        ctest_submit(FILES "{tmp_path}/extra.txt")
        ctest_upload(FILES "{tmp_path}/a.bin" "{tmp_path}/log.url")
        ctest_submit()
    """)
    subprocess.run(["ctest", "-S", tmp_path / "run.cmake"], env=clean_environment(), check=True)
    assert [build["name"] for build in server.view("builds")] == ["g++ 12"]
    urls = {file["name"]: file["url"] for file in server.view("files")}
    assert urls.pop("log.url") == "https://example.org/log"
    assert {name: download(server, url) for name, url in urls.items()} == files
