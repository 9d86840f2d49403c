"""CDash's addresses open the web UI. The browser's tests are in web/tests/cdash.test.js."""

from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import ctest_xml as x
import pytest
from browser import each_test_of
from harness import Buildtrend
from prefix_proxy import behind_proxy
from server_harness import Server, make_token

DAY = 86400
IO = 2 << 24  # the id of build 2's first test
CHILD = 1 << 32 | 3

pytestmark = pytest.mark.xdist_group("cdash")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Build 1 is of 2025-12-31, 2 and 3 are of the day after, and 4 is private."""
    bt = Buildtrend(tmp_path_factory.mktemp("pages"))
    before = x.test_xml(
        x.test("io", status="failed"), start=x.START - DAY, stamp="20251231-0300-Nightly"
    )
    tests = [x.test("io", status="failed", output="disk full"), x.test("io", output="again")]
    tests += [x.test("a&b #1"), x.test("1.10", status="notrun")]
    parts = "".join(x.element("Subproject", x.text("Label", it), name=it) for it in ("Core", "Io"))
    parted = x.test_xml(
        x.test("in", tags=["Core"]), x.test("out", tags=["Io"]), name="clang", host="007"
    )
    parted = parted.replace("<Testing>", parts + "<Testing>")
    x.store(bt, before, x.test_xml(*tests), parted, project="Demo")
    bt.run("project", "create", "Secret", visibility="private")
    x.store(bt, x.test_xml(x.test("hush", output="hidden"), host="vault"), project="Secret")
    return bt, make_token(bt, role="read", project="Secret")


@pytest.fixture(scope="module")
def server(store):
    with Server(store[0]) as running:
        yield running


def follow(server, address, status=200):
    """What a browser does, behind a proxy that has the server under a prefix."""
    reply = server.get(f"/{address}", status=303)
    target = urlsplit(urljoin(f"http://proxy/ci/{address}", reply.headers["Location"]))
    page, _, query = target.fragment.partition("?")
    assert (target.path, target.query, page) == ("/ci/", "", "/open")
    answer = server.get(f"/api/link?{query}", status=status).json()
    return answer.get("link") or answer["error"]


def params(link):
    return dict(parse_qsl(link.partition("?")[2]))


def test_every_link_of_the_api(server):
    tests = server.get("/api/v1/queryTests.php", project="Demo", keeptext=1).json()["builds"]
    assert len(tests) == 6
    for test in tests:
        assert params(follow(server, test["siteLink"])) == {"site": test["site"]}
        build = params(follow(server, test["buildSummaryLink"]))["build"]
        assert server.view("builds", build=build)[0]["name"] == test["buildName"]
        step = params(follow(server, test["testDetailsLink"]))
        runs = [row for row in server.view("tests", build=build) if row["key"] == step["key"]]
        run = runs[int(step["run"]) - 1]
        assert (step["build"], run["name"]) == (build, test["testname"])
        assert run["status"] == test["status"].lower().replace(" ", "")


def test_where_each_address_leads(server):
    build, io = "#/build?build=2&tab=", "#/step?build=2&step=test&run=1&key=io"
    failed = urlencode({"filters": '{"all":[{"eq":{"status":"FAILED"}}]}'})
    expected = {
        "builds/2": build + "summary",
        "cdash/build/2/": build + "summary",
        "buildSummary.php?buildid=2": build + "summary",
        "builds/2/update": build + "summary",
        "builds/2/configure": build + "configure",
        "viewConfigure.php?buildid=2": build + "configure",
        "builds/2/build": build + "diagnostics",
        "viewBuildError.php?type=1&buildid=2": build + "diagnostics&is.severity=warning",
        "builds/2/targets?filters=x": build + "targets&ignored=filters%3Dx",
        "builds/2/instrumentation": build + "commands",
        "builds/2/notes": build + "files",
        "builds/2/files": build + "files",
        "viewNotes.php?buildid=2": build + "files",
        f"builds/2/tests?{failed}": build + "tests&is.status=failed",
        "viewTest.php?onlyfailed&buildid=2": build + "tests&is.status=failed",
        "viewTest.php?onlydelta&buildid=2": build + "tests&ignored=onlydelta",
        "viewTest.php?buildid=2&filtercount=1": "#/cdash-tests?parentid=2&project=Demo"
        "&filtercount=1",
        f"builds/{CHILD}/tests": "#/build?build=3&tab=tests&is.subproject=Core",
        f"test/{IO}": io,
        f"testDetails.php?test={IO}&build=2": io,
        "testSummary.php?project=1&name=a%26b&date=2026-01-01": "#/cdash-tests?project=Demo"
        "&date=2026-01-01&filtercount=1&field1=testname&compare1=61&value1=a%26b",
        "viewSite.php?siteid=1": "#/?site=ci",
        "index.php": "#/?",
        "index.php?project=Demo&date=1&date=2": "#/cdash-builds?date=2&project=Demo",
        "cdash/queryTests.php?project=Demo&value1=": "#/cdash-tests?project=Demo&value1=",
    }
    assert {address: follow(server, address) for address in expected} == expected
    for unknown in ("builds/2/coverage", "builds/x", "user.php", "api/v1/viewTest.php"):
        server.get(f"/{unknown}", status=404)
    assert "buildid" in follow(server, "viewTest.php", 400)
    assert follow(server, "tests/3", 404) == "there is no test 3"


def test_what_is_private_looks_like_what_is_absent(server):
    for address, hidden, absent in [
        ("builds/{}", 4, 9),
        ("tests/{}", 4 << 24, 9 << 24),
        ("sites/{}", 3, 9),
        ("testSummary.php?project={}", 2, 9),
    ]:
        one, other = (follow(server, address.format(id), 404) for id in (hidden, absent))
        assert one.replace(str(hidden), str(absent)) == other


def test_signing_in_leads_only_to_a_page_of_this_server(server, store):
    form = f"token={store[1]}".encode()
    reply = server.request("POST", "/signin", form, status=303, next="//example.org/\r\nA: b")
    assert reply.headers["Location"] == "./#//example.org/%0D%0AA%3A%20b"


@pytest.fixture(scope="module")
def urls(server):
    with behind_proxy(server) as url:
        yield {"served": url}


@each_test_of("cdash")
def test_in_a_browser(chromium, store, urls, web_test):
    chromium.run(web_test, urls, token=store[1])
