"""import-cdash, with our own server in CDash's place."""

import json
import subprocess
import threading
from pathlib import Path

import ctest_xml as x
import pytest
from harness import BINARY, CAPTURES, Buildtrend
from mock_http import MockServer, Reply, json_reply
from server_harness import TIMEOUT, Server
from store_contents import parts
from test_graphql_cdash import post
from test_public_cdash import PUBLIC

TOKEN = "secret-for-cdash"
VIEWS = ("targets", "commands", "tests", "diagnostics")
# CDash keeps no commands but those of Build.xml, and has fields in place of these measurements.
LOST_KINDS = ("configure", "generate", "ctest")
FOLDED = ("Execution Time", "Completion Status", "Command Line", "Exit Code")


class CDash(MockServer):
    """Passes queries on to a server. `change` may replace an answer."""

    def __init__(self, server):
        self.server = server
        self.change = lambda query, answer: None
        super().__init__()

    def answer(self, request):
        query = json.loads(request.body)["query"]
        answer = post(self.server, query)
        return self.change(query, answer) or json_reply(answer)


@pytest.fixture
def theirs(tmp_path):
    (tmp_path / "theirs").mkdir()
    return Buildtrend(tmp_path / "theirs").as_fixture()


@pytest.fixture
def cdash(theirs):
    with Server(theirs) as server, CDash(server) as front:
        yield front


def bring(bt, cdash, **options):
    return bt.run("import-cdash", cdash.url, **{"project": "Demo", **options}).stderr


def submit(cdash, documents):
    for document in documents:
        cdash.server.submit(document.encode())


def as_in_cdash(view, row):
    kept = (row.get("measurements") or {}).items()
    row["measurements"] = {name: value for name, value in kept if name not in FOLDED}
    if view == "tests" and row["start"]:
        row["start"] = row["start"][: len("2026-01-01T03:00:00")]
    if view == "commands" and row["kind"] not in ("compile", "link"):
        del row["config"]
    return row


def contents(view):
    """All that CDash can tell of each build."""
    builds = sorted(view("builds"), key=lambda it: (it["name"], it["start"], it["id"]))
    for build in builds:
        build_id = build.pop("id")
        del build["finished"], build["commands"]
        build["seconds"] = build["seconds"] or None
        for name in VIEWS:
            rows = view(name, build=build_id)
            rows = [as_in_cdash(name, it) for it in rows if it.get("kind") not in LOST_KINDS]
            build[name] = sorted(rows, key=lambda it: json.dumps(it, sort_keys=True))
    return builds


def assert_same(bt, cdash):
    assert contents(bt.as_fixture().view) == contents(cdash.server.view) != []


def test_real_submissions_give_the_same_figures(bt, cdash):
    captures = sorted(path.parent.name for path in CAPTURES.glob("*/requests.txt"))
    count = len({cdash.server.replay(capture) for capture in captures})
    assert bring(bt, cdash) == f"builds: stored {count}, 0 already there\n"
    cdash.requests.clear()
    assert bring(bt, cdash) == f"builds: stored 0, {count} already there\n"
    assert len(cdash.requests) == 3
    with Server(bt.as_fixture()) as ours:
        assert contents(ours.view) == contents(cdash.server.view)


@pytest.mark.skipif(not PUBLIC, reason="needs BUILDTREND_PUBLIC_DATA")
def test_cdashs_own_submissions_give_the_same_counts(bt, theirs, cdash):
    def counts(store):
        names = ("site", "name", "stamp", "group", "start", "commit", "status", "errors")
        names += ("warnings", "targets", "tests", "tests_failed", "tests_not_run")
        return sorted(str([it[name] for name in names]) for it in store.view("builds"))

    theirs.run(
        "import",
        *Path(PUBLIC, "cdash").glob("ActualTrilinos*/*-Experimental_*.xml"),
        project="Demo",
    )
    bring(bt, cdash)
    assert counts(bt) == counts(theirs) != []


def test_absent_times_stay_absent(bt, cdash):
    test = x.element("Test", x.text("Name", "lost"), Status="failed")
    submit(cdash, [x.site(x.element("Testing", test))])
    bring(bt, cdash)
    assert [it["seconds"] for it in bt.view("builds")] == [None]
    assert [it["seconds"] for it in bt.view("tests", build=1)] == [None]


def test_subprojects_that_come_later_are_added(bt, cdash):
    for path in sorted((CAPTURES / "subprojects-one-by-one").glob("*-[BC]*.xml")):
        cdash.server.submit(path.read_bytes())
        bring(bt, cdash)
    assert_same(bt, cdash)


def test_every_level_is_paged(bt, cdash):
    many = [f"n{n:02}" for n in range(60)]
    wide = x.command(dict.fromkeys(many, 5), body="".join(x.measurement(n, 1) for n in many))
    commands = [x.command(f"{n}.o", n) for n in range(510)]
    tests = [x.test(f"t{n}", tags=many if n == 105 else ()) for n in range(110)]
    submit(cdash, [x.build_xml(x.target("app", *commands, wide, tags=many)), x.test_xml(*tests)])
    submit(cdash, [parts(n)[0] for n in range(1, 22)])
    bring(bt, cdash)
    with Server(bt.as_fixture()) as ours:
        assert contents(ours.view) == contents(cdash.server.view)


def test_a_renamed_job_is_not_imported_again(bt, cdash):
    submit(cdash, parts(0) + parts(0, name="clang"))
    assert "stored 2," in bring(bt, cdash)
    bt.run("job", "rename", "gcc", "gcc-13", project="Demo")
    assert "stored 0," in bring(bt, cdash)
    assert sorted(it["name"] for it in bt.view("builds")) == ["clang", "gcc-13"]


def test_runs_with_one_stamp_stay_apart(bt, cdash):
    """Each starts in the second in which the one before ends."""
    runs = []
    for n in range(3):
        body = x.text("StartConfigureTime", x.START + n) + x.text("ConfigureStatus", 0)
        body += x.text("EndConfigureTime", x.START + n + 1)
        runs.append(x.site(x.element("Configure", body)))
    submit(cdash, runs)
    assert "stored 3," in bring(bt, cdash)
    assert "stored 0," in bring(bt, cdash)
    assert len(bt.view("builds")) == 3


def test_since(bt, cdash):
    submit(cdash, [parts(n)[1] for n in range(3)])
    bring(bt, cdash, since="2026-01-02T03:00:00Z")
    assert sorted(it["start"][:10] for it in bt.view("builds")) == ["2026-01-02", "2026-01-03"]


@pytest.mark.both_engines
def test_a_build_that_grows_is_completed(bt, cdash):
    more = x.test_xml(
        x.test("late"), start=x.START + 90, stamp="20260101-0000-Nightly", Append="true"
    )
    for documents in (parts(0)[:2], parts(0)[2:3], [more]):
        submit(cdash, documents)
        assert "stored 1," in bring(bt, cdash)
    assert_same(bt, cdash)
    assert bt.view("builds")[0]["tests"] == 3


@pytest.mark.both_engines
@pytest.mark.parametrize("before", [3, 2, 0])
def test_what_ctest_submitted_here_too_is_not_doubled(bt, cdash, before):
    documents = parts(0)[:3]
    submit(cdash, documents)
    if documents[:before]:
        x.store(bt, *documents[:before], project="Demo")
    bring(bt, cdash)
    if documents[before:]:
        x.store(bt, *documents[before:], project="Demo")
    assert "stored 0," in bring(bt, cdash)
    assert_same(bt, cdash)


def test_a_server_can_take_the_builds(bt, cdash, server):
    submit(cdash, parts(0))
    assert "stored 1," in bring(bt, cdash, db=server.url)
    assert "stored 0," in bring(bt, cdash, db=server.url)
    assert_same(bt, cdash)


def is_for_last_tests(query):
    return 'build(id: "2")' in query and "tests(" in query


def repeat_a_row(answer):
    edges = answer["data"]["build"]["tests"]["edges"]
    edges[1] = edges[0]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda _: json_reply({"errors": [{"message": f"bad {TOKEN}"}]}), "an error: bad ***"),
        (lambda _: Reply(401, TOKEN.encode()), "check the token"),
        (lambda _: Reply(200, b"<html>"), "not from CDash's GraphQL API"),
        (repeat_a_row, "the list of 'tests' changed while it was read"),
    ],
)
def test_an_error_leaves_no_half_build(bt, cdash, fault, words):
    submit(cdash, parts(0) + parts(1))
    cdash.change = lambda query, answer: is_for_last_tests(query) and fault(answer)
    env = {"BUILDTREND_CDASH_TOKEN": TOKEN}
    said = bring(bt, cdash, env=env, status=1)
    assert "CDash's build 2: " in said and words in said and TOKEN not in said
    assert len(bt.view("builds")) == 1
    cdash.change = lambda *_: None
    assert "stored 1, 1 already there" in bring(bt, cdash)
    assert_same(bt, cdash)


def test_it_goes_on_after_being_killed(bt, cdash):
    submit(cdash, parts(0) + parts(1))
    asked, killed = threading.Event(), threading.Event()

    def hold(query, _):
        if is_for_last_tests(query):
            asked.set()
            killed.wait(TIMEOUT)

    cdash.change = hold
    words = [BINARY, "import-cdash", cdash.url, "--project", "Demo"]
    with subprocess.Popen(words, env=bt.env) as process:
        assert asked.wait(TIMEOUT)
        process.kill()
    killed.set()
    assert len(bt.view("builds")) == 1
    assert "stored 1, 1 already there" in bring(bt, cdash)
    assert_same(bt, cdash)


def test_the_token_does_not_follow_a_redirect(bt, cdash):
    submit(cdash, parts(0))
    with CDash(cdash.server) as other:
        cdash.fail("graphql", 307, headers={"Location": f"{other.url}/graphql"})
        assert "stored 1," in bring(bt, cdash, env={"BUILDTREND_CDASH_TOKEN": TOKEN})
    assert set(cdash.tokens_seen()) == {f"Bearer {TOKEN}"}
    assert other.requests and not other.tokens_seen()


def test_an_older_cdash_gives_what_it_has(bt, cdash):
    lacking = {"Build": ("targets", "commands", "passedTestsCount"), "Test": ("runningTime",)}

    def remove_fields(query, answer):
        if "__schema" not in query:
            assert not any(name in query for names in lacking.values() for name in names)
            return
        for it in answer["data"]["__schema"]["types"]:
            if it["name"] in lacking:
                it["fields"] = [f for f in it["fields"] if f["name"] not in lacking[it["name"]]]

    submit(cdash, parts(0))
    cdash.change = remove_fields
    missing = "Build.passedTestsCount, Build.targets, Build.commands, Test.runningTime\n"
    assert f"not imported: {missing}" in bring(bt, cdash)
    assert [(it["status"], it["seconds"]) for it in bt.view("tests")] == [("passed", None)] * 2


def test_an_unknown_project_is_named(bt, cdash):
    assert "has no project 'Other'" in bring(bt, cdash, project="Other", status=1)
