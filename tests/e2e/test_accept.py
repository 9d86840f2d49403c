"""Accepting a regression: by the command, by a commit's trailer, and through a server."""

import json

import ctest_xml as x
import pytest
from browser import each_test_of
from mock_github import MockGitHub
from mock_gitlab import GitLab
from server_harness import bearer, make_token
from test_collect_github import Collected, recorded_run
from test_collect_gitlab import collect, recorded
from timings_data import git, record, write_lines

DECISIONS = ".buildtrend-decisions.jsonl"
TRAILER = "Add a solver\n\nBuildtrend-Accept: needs Eigen"


def sha(number):
    return f"{number:02x}".ljust(40, "a")


def build(number, seconds, **fields):
    seconds += number % 3 / 4
    sections = [{"name": "Build", "depth": 0, "seconds": seconds}]
    known = {"sha": sha(number), "branch": "main", "default_branch": "main", "sections": sections}
    return record(number, seconds, **{**known, **fields})


def steps(count=30, **fields):
    """Slower at commit 10, and again at 20."""
    return [build(n, 100 + 100 * (n // 10), **fields) for n in range(count)]


def store(bt, *records, **flags):
    bt.as_fixture().run("import", write_lines(bt.folder / "in.jsonl", *records), **flags)


def notes(bt, **params):
    return [row["accepted"] for row in bt.view("changes", sort="start", **params)]


def commit(folder, message, *parents):
    if not (folder / ".git").exists():
        git(folder, "init", "-q")
    on_top = [word for parent in parents for word in ("-p", parent)]
    tree = git(folder, "hash-object", "-w", "-t", "tree", "/dev/null")
    made = git(folder, "commit-tree", tree, "-m", message, *on_top)
    git(folder, "update-ref", "HEAD", made)
    return made


def commits(folder, count, *first_parent):
    made = list(first_parent)
    for number in range(count):
        made.append(commit(folder, f"Change {number}", *made[-1:]))
    return made[len(first_parent) :]


@pytest.mark.both_engines
def test_it_covers_one_commit_in_the_jobs_named_until_it_is_undone(bt):
    store(bt, *steps(), *steps(job="clang"))
    bt.run("accept", commit="0A", note="needs Eigen", name="gcc")
    assert notes(bt, name="gcc") == ["needs Eigen", None]
    assert notes(bt, name="clang") == [None, None]
    assert [row["commit"] for row in bt.view("changes", name="gcc", regressions=True)] == [sha(20)]
    bt.run("accept", commit=sha(10))
    assert notes(bt, commit="0a") == ["no reason given"] * 2
    bt.run("accept", commit="0a", name="clang", undo=True)
    assert notes(bt, name="gcc") + notes(bt, name="clang") == ["no reason given", None, None, None]
    bt.run("job", "rename", "clang", "llvm")
    assert notes(bt, name="llvm") == [None, None]


def test_what_is_not_one_known_commit_and_job_is_refused(bt):
    store(bt, *steps(12))
    assert "no known commit starts with 'ff'" in bt.run("accept", commit="ff", status=1).stderr
    assert "several commits start with '0'" in bt.run("accept", commit="0", status=2).stderr
    assert "no job has" in bt.run("accept", commit="0a", name="gc", status=1).stderr
    assert "2000 bytes" in bt.run("accept", commit="0a", note="x" * 2001, status=1).stderr
    assert "--commit" in bt.run("accept", status=2).stderr
    store(bt, *steps(12), project="fork")
    assert "name the project" in bt.run("accept", commit="0a", status=2).stderr
    assert bt.sql("SELECT count(*) FROM decisions") == [(0,)]


def test_a_climb_is_accepted_by_any_of_its_commits_until_it_goes_on(bt):
    def climb(numbers, **fields):
        return [build(n, 100 + 1.5 * max(n - 20, 0), **fields) for n in numbers]

    history = write_lines(bt.folder / "history.jsonl", *climb(range(60)))
    [found] = bt.view("changes", history=history)
    assert found["gradual"]
    decision = {"schema": 2, "decision": "accept", "sha": sha(40), "ts": build(60, 1)["ts"]}
    write_lines(history, *climb(range(62)), decision)
    assert notes(bt, history=history) == ["no reason given"]
    write_lines(history, *climb(range(100)), decision)
    assert notes(bt, history=history) == [None]


def test_a_history_keeps_it_against_an_older_copy_and_the_site_shows_it(bt):
    history = write_lines(bt.folder / "history.jsonl", *steps(20))
    before = history.read_text()
    bt.run("accept", history=history, commit="0a", note="<b>wanted</b>")
    bt.run("pages", history=history, out="site")
    history.write_text(before)
    bt.run("pages", history=history, out="site")
    site = bt.folder / "site"
    assert "Current regressions" not in (site / "index.html").read_text()
    assert "<entry>" not in (site / "feed.xml").read_text()
    [chart] = [path.read_text() for path in site.glob("*.svg")]
    assert "Accepted: &#60;b&#62;wanted" in chart and ">accepted<" in chart

    bt.run("accept", history=history, commit="0a", undo=True, note="https://me:hunter2@host")
    assert "hunter2" not in history.read_text()
    bt.run("pages", history=history, out="site")
    assert "<entry>" in (site / "feed.xml").read_text()


@pytest.fixture
def merged(bt):
    """Builds that get slower at a merge, and again later. Gives them and the merged commit."""

    def make(message):
        old = commits(bt.folder, 10)
        side = commit(bt.folder, message, old[-1])
        merge = commit(bt.folder, "Merge", old[-1], commit(bt.folder, "Tidy", side))
        line = [*old, *commits(bt.folder, 21, merge)[1:]]
        return [{**each, "sha": line[n]} for n, each in enumerate(steps())], side

    return make


def test_the_trailer_of_a_merged_commit_that_had_no_build(bt, merged):
    records, side = merged(TRAILER)
    store(bt, *records, repo=".")
    assert notes(bt) == ["needs Eigen", None]
    bt.run("accept", commit=side[:9], undo=True)
    store(bt, *records, repo=".")
    assert notes(bt) == [None, None]

    history = write_lines(bt.folder / "history.jsonl", *records)
    bt.run("pages", history=history, out="site")
    assert notes(bt, history=history) == ["needs Eigen", None]
    bt.run("accept", history=history, commit=side[:9], undo=True)
    assert notes(bt, history=history) == [None, None]


def test_a_trailer_counts_where_each_job_first_had_it_also_when_builds_come_late(bt):
    old = commits(bt.folder, 10)
    line = [*old, *commits(bt.folder, 20, commit(bt.folder, TRAILER, old[-1]))]
    records = [{**each, "sha": line[n]} for n, each in enumerate(steps())]
    nightly = [{**each, "job": "nightly"} for each in records if each["sha"] != line[10]]
    for arrived in records[:10] + records[20:], records[10:20], nightly:
        path = write_lines(bt.folder / "new.jsonl", *arrived)
        bt.run("pages", path, history="history.jsonl", out="site", last=1)
    for name in "gcc", "nightly":
        assert notes(bt, history="history.jsonl", name=name) == ["needs Eigen", None]


@pytest.mark.parametrize("place", ["store", "history", "server"])
def test_it_says_which_regressions_it_changed(bt, request, place):
    line = commits(bt.folder, 20)
    records = [{**each, "sha": line[n]} for n, each in enumerate(steps(20))]
    store(bt, *records)
    where = {"history": "in.jsonl"} if place == "history" else {}
    if place == "server":
        where = {"db": request.getfixturevalue("server").url}

    def said(commit, **flags):
        return bt.run("accept", commit=commit, **where, **flags).stderr

    assert f"has no regression at {line[5]}" in said(line[5])
    assert said("HEAD~9").startswith(f"accepted in alder / gcc: Since {line[10][:7]} ")
    assert said(line[10], undo=True).startswith("no longer accepted in alder / gcc")


def test_a_committed_file_brings_it_into_the_pipelines_history(bt, merged):
    records, side = merged("Add a solver")
    bt.run("accept", history=DECISIONS, commit=side[:9], note="later")
    assert (
        "no checkout here" in bt.run("accept", history=DECISIONS, commit="f" * 9, status=1).stderr
    )
    bt.run("job", "rename", "gcc", "gcc-13", history=DECISIONS)
    history = write_lines(bt.folder / "history.jsonl", *records)
    bt.run("pages", history=history, out="site")
    (bt.folder / DECISIONS).unlink()
    assert notes(bt, history="site/history.jsonl", name="gcc-13") == ["later", None]


def test_trailers_are_read_as_git_reads_them(bt):
    messages = [
        "Title\n\nbuildtrend-ACCEPT : any case\n  and folded\nReviewed-by: A",
        "Title\n\nprose\nprose\nBuildtrend-Accept: signed\nSigned-off-by: A",
        "Title\n\nBuildtrend-Accept: one\nBuildtrend-Accept: two",
        "Title\n\ncommit 1234\n\nBuildtrend-Accept: é",
        "Buildtrend-Accept: in the title",
        "Title\n\nBuildtrend-Accept: not last\n\nMore",
        "Title\n\nprose\nBuildtrend-Accept: in prose",
        "Title\n\nNo-Buildtrend-Accept: another\nSee: Buildtrend-Accept: x",
    ]
    made = []
    for message in messages:
        made.append(commit(bt.folder, message, *made[-1:]))
    shown = "--format=%(trailers:key=Buildtrend-Accept,valueonly,unfold,separator=; )"
    expected = {each: note for each in made if (note := git(bt.folder, "log", "-1", shown, each))}
    store(bt, build(1, 100, sha=made[-1]), repo=".")
    assert dict(bt.sql("SELECT sha, note FROM decisions")) == expected and len(expected) == 4


def test_check_passes_for_a_trailer_of_the_requests_own_commits_but_not_over_a_budget(bt):
    main = commits(bt.folder, 10, commit(bt.folder, "Old\n\nBuildtrend-Accept: long ago"))
    lines = ({**each, "sha": main[n]} for n, each in enumerate(steps(10)))
    history = write_lines(bt.folder / "history.jsonl", *lines)

    def check(message, **flags):
        head = commit(bt.folder, "Tidy", commit(bt.folder, message, main[-1]))
        own = write_lines(bt.folder / "timings.json", build(11, 200, sha=head, branch="solver"))
        return bt.run("check", own, history=history, repo=".", **flags).stdout

    check("Add a solver", status=3)
    [row] = json.loads(check(TRAILER, format="json"))
    assert (row["verdict"], row["accepted"], row["regressions"]) == ("accepted", "needs Eigen", [])
    assert [each["accepted"] for each in row["findings"]] == ["needs Eigen"]
    assert "Accepted: \\*needs" in check(TRAILER.replace("needs", "*needs"), format="markdown")
    assert ": over budget" in check(TRAILER, budget="build=150s", status=3)


@pytest.mark.sqlite_only
def test_a_pack_carries_trailers_also_to_a_servers_check(bt, server):
    main = commits(bt.folder, 10)
    store(bt, *({**each, "sha": main[n]} for n, each in enumerate(steps(10))))
    head = commit(bt.folder, "Tidy", commit(bt.folder, TRAILER, main[-1]))
    own = write_lines(bt.folder / "timings.json", build(11, 200, sha=head, branch="solver"))
    bt.run("pack", own, repo=".", out="build.pack")
    bt.run("check", own, db=server.url, status=3)
    assert "Accepted: needs Eigen" in bt.run("check", "build.pack", db=server.url).stdout
    assert bt.sql("SELECT count(*) FROM decisions") == [(0,)]


def test_check_of_stored_builds_passes_at_and_after_an_accepted_commit(bt):
    store(bt, *steps(21))
    bt.run("check", commit="0a", status=3)
    bt.run("accept", commit="0a", note="wanted")
    assert "Accepted: wanted" in bt.run("check", commit="0a").stdout
    for later in "0b", "0c":
        bt.run("check", commit=later)
    bt.run("check", commit=sha(20), status=3)


def test_the_forges_give_trailers(bt):
    def decided(records):
        return [(each["sha"], each["note"]) for each in records if "decision" in each]

    with GitLab() as gitlab:
        pipeline = gitlab.project.pipeline()
        pipeline.message = TRAILER
        recorded(pipeline)
        assert decided(collect(bt, pipeline).records) == [(pipeline.sha, "needs Eigen")]
    with MockGitHub() as github:
        run = recorded_run(github)
        run.listed["head_commit"]["message"] = TRAILER
        assert decided(Collected(bt, run).records) == [(run.sha, "needs Eigen")]


def test_ctests_update_gives_the_trailer_of_a_commit_between_two_builds(bt, server):
    store(bt, *steps(), *steps(job="clang"), project="Demo")
    assert server.view("changes", name="gcc", commit="0a")[0]["accepted"] is None
    changed = x.element("Updated", x.text("Log", TRAILER) + x.text("Revision", "f" * 40))
    names = {"Site": "alder", "BuildName": "gcc", "BuildStamp": "s-CI", "Revision": sha(10)}
    head = "".join(x.text(*pair) for pair in names.items())
    server.submit(x.element("Update", head + x.element("Directory", changed)).encode())
    assert server.view("changes", name="gcc", commit="0a")[0]["accepted"] == "needs Eigen"
    assert notes(bt, name="clang") == [None, None]
    bt.run("accept", commit="f" * 40, undo=True)
    assert notes(bt, name="gcc") == [None, None]


def test_a_server_takes_it_only_from_those_who_may_write(bt, server):
    store(bt, *steps(), project="Demo")
    assert server.get("/api/session").json()["may_write"]
    store(bt, build(1, 1), project="Other")
    writer, reader = (make_token(bt, project="Demo", role=role) for role in ("write", "read"))
    stranger = make_token(bt, project="Other", role="write")
    signed_in = server.request("POST", "/api/session", headers=bearer(writer))
    cookie = {"Cookie": signed_in.headers["Set-Cookie"].split(";")[0]}
    body = json.dumps({"decision": "accept", "sha": "0a"}).encode()
    for headers, status in [
        ({}, 401),
        (cookie, 401),
        (bearer(reader), 403),
        (bearer(stranger), 403),
        ({**bearer(writer), "Sec-Fetch-Site": "cross-site"}, 403),
    ]:
        server.request("POST", "/api/decisions?project=Demo", body, headers=headers, status=status)
    assert not server.get("/api/session").json()["may_write"]
    assert len(server.view("changes", regressions=1)) == 2

    remote = {"db": server.url, "env": {"BUILDTREND_TOKEN": writer}}
    assert "no known commit" in bt.run("accept", commit="ff", status=1, **remote).stderr
    bt.run("accept", commit="0a", note="see https://me:hunter2@example.org", **remote)
    assert len(server.view("changes", regressions=1)) == 1
    assert notes(bt) == ["see https://me:***@example.org", None]


@pytest.mark.sqlite_only
@each_test_of("accept")
def test_in_a_browser(chromium, bt, server, web_test):
    store(bt, *steps(20), project="Demo")
    tokens = {role: make_token(bt, project="Demo", role=role) for role in ("read", "write")}
    chromium.run(web_test, {"served": server.url + "/"}, **tokens)
