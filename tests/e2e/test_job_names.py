"""Renaming, merging and retiring jobs, and jobs that have stopped. The builds are synthetic."""

import re
import shutil

import ctest_xml as x
import pytest
import store_contents
from harness import Buildtrend
from test_inputs import Project
from test_packs import pack_table, packs_in, pages, regressions
from timings_data import FIRST_TS, record, write_lines

DAY = 86_400


def daily(days, seconds=600, **fields):
    return [record(n, seconds + n % 3, ts=FIRST_TS + n * DAY, **fields) for n in days]


OLD = daily(range(12), job="a-old")
NEW = daily(range(12, 30), 900, job="new")


def store(bt, *records):
    bt.as_fixture().run("import", write_lines(bt.folder / "in.jsonl", *records))


def jobs(bt, **params):
    return [(it["site"], it["name"], it["state"]) for it in bt.view("jobs", **params)]


def builds(bt):
    return sorted((it["site"], it["name"], it["start"], it["seconds"]) for it in bt.view("builds"))


def listed(bt):
    page = (bt.folder / "public" / "index.html").read_text()
    return [it.split()[-1] for it in re.findall(r"<section id=[^>]*><h2>(.*?)</h2>", page)]


def test_a_regression_at_a_rename_is_seen_and_a_copy_does_not_bring_the_name_back(bt):
    history = write_lines(bt.folder / "history.jsonl", *OLD, *NEW)
    pages(bt)
    assert (listed(bt), regressions(bt)) == (["new", "a-old"], [])
    published = shutil.copy(history, bt.folder / "published.jsonl")

    bt.run("job", "merge", "a-old", "new", history=history)
    once = history.read_text()
    bt.run("job", "merge", "a-old", "new", history=history)
    assert history.read_text() == once
    pages(bt, published)
    assert (listed(bt), len(regressions(bt))) == (["new"], 1)
    [change] = bt.view("changes", history=history, regressions=True)
    assert (change["name"], change["commit"]) == ("new", NEW[0]["sha"])
    assert change["delta"] == pytest.approx(300, abs=3)
    assert bt.view("changes", history=history, name="new") == [change]

    # The site's copy is enough to carry the decision.
    pages(bt, history="published.jsonl")
    assert listed(bt) == ["new"]
    bt.run("job", "merge", "a-old", undo=True, history=history)
    pages(bt, published)
    assert listed(bt) == ["new", "a-old"]


@pytest.mark.both_engines
def test_the_order_of_builds_and_decisions_does_not_matter(bt):
    def move(ts, **fields):
        return {"schema": 2, "decision": "merge", "ts": ts, **fields}

    lines = [
        *daily([1, 2], job="a"),
        *daily([2, 3], 700, job="b"),
        *daily([4], job="c", machine="birch"),
        move(1, job="b", new_job="c"),
        move(2, job="a", new_job="b"),
        move(3, machine="alder", new_machine="birch"),
    ]
    store(bt, *lines)
    first = builds(bt)
    assert (jobs(bt), len(first)) == ([("birch", "c", "active")], 5)
    store(bt, *lines)
    assert builds(bt) == first
    other = Buildtrend(bt.folder, bt.folder / "other.db")
    store(other, *reversed(lines))
    assert builds(other) == first

    store(bt, move(4, job="c", new_job="d"), move(5, job="e", new_job="c"))
    store(bt, move(6, job="d", new_job="e"), *lines)
    assert (len(jobs(bt)), len(builds(bt))) == (1, 5)


@pytest.mark.both_engines
def test_merging_and_undoing_lose_nothing_of_builds_with_one_stamp(bt):
    def contents():
        return store_contents.build_contents(bt, 1)

    store_contents.fill(bt, [1], name="old", commands=4)
    store_contents.fill(bt, [2, 1], name="new")
    before, names = contents(), builds(bt)
    bt.run("job", "merge", "old", "new")
    assert [it["name"] for it in bt.view("builds")] == ["new"] * 3
    store_contents.fill(bt, [1], name="old", commands=4)
    assert (contents(), len(builds(bt))) == (before, 3)
    bt.run("job", "merge", "old", undo=True)
    assert (contents(), builds(bt)) == (before, names)


@pytest.mark.both_engines
def test_a_rename_holds_for_a_running_build_and_through_prune_and_copy(bt):
    configure, *rest = store_contents.parts(1, name="old")
    x.store(bt, configure)
    bt.run("job", "rename", "old", "new")
    x.store(bt, *rest)
    assert [(it["name"], it["tests"]) for it in bt.view("builds")] == [("new", 2)]
    store_contents.fill(bt, [2, 3], name="other")
    bt.run("prune", keep_builds=0)
    bt.run("job", "merge", "new", "other")
    copy = Buildtrend(bt.folder, bt.folder / "copy.db")
    bt.run("copy", bt.db, copy.db)
    store_contents.fill(copy, [4], name="old")
    assert [it["name"] for it in copy.view("builds")] == ["other"] * 4
    assert [it["name"] for it in copy.view("targets", build=1)] == ["app"]


@pytest.mark.both_engines
def test_evidence_moves_with_its_build(bt):
    def shown():
        return [bt.view(view, build=3, columns="all") for view in ("commands", "inputs")]

    store_contents.fill(bt, [1, 2], name="other")
    [(site, _, _)] = jobs(bt)
    Project(bt).build()
    before = shown()
    assert len(before[1]) == 4
    bt.run("job", "merge", "n", "other", new_site=site)
    assert (shown(), jobs(bt)) == (before, [(site, "other", "active")])
    bt.run("job", "merge", "n", undo=True)
    assert shown() == before


def test_names_can_be_chained_taken_back_and_changed_for_a_site(bt):
    store(bt, *daily([1], job="a"), *daily([1], job="a", machine="birch"))
    for old, new in ("ab", "bc", "ca"):
        bt.run("job", "rename", old, new, site="alder")
        assert jobs(bt) == [("alder", new, "active"), ("birch", "a", "active")]
    bt.run("job", "retire", "a", site="birch")
    bt.run("job", "rename", site="birch", new_site="cedar")
    store(bt, *daily([2], job="b"), *daily([2], job="z", machine="birch"))
    assert jobs(bt) == [
        ("alder", "a", "active"),
        ("cedar", "z", "active"),
        ("cedar", "a", "retired"),
    ]
    assert jobs(bt, name="b") == [("alder", "a", "active")]


@pytest.mark.parametrize("where", ["store", "history"])
def test_mistakes_are_refused_with_a_remedy(bt, where):
    store(bt, *(record(job=name) for name in ("gcc", "clang", "intel")))
    flags = {"history": bt.folder / "in.jsonl"} if where == "history" else {}
    bt.run("job", "rename", "intel", "oneapi", **flags)
    for words, status, message in [
        ("rename gcx x", 1, "there is no job 'gcx' (did you mean 'gcc'?)"),
        ("rename gcc clang", 1, "already a job 'clang' on 'alder'; 'buildtrend job merge'"),
        ("merge gcc x", 1, "there is no job 'x' on 'alder'; 'buildtrend job rename'"),
        ("merge gcc intel", 1, "is now the job 'oneapi'"),
        ("retire intel", 1, "the job 'intel' is now the job 'oneapi'"),
        ("rename gcc gcc", 1, "the same as the old"),
        ("rename oneapi --undo", 1, "was not renamed or merged; the job 'intel' was"),
        ("retire gcc --undo", 1, "is not retired"),
        ("retire --site birch", 1, "there is no site 'birch'"),
        ("rename gcc", 2, "needs a new name"),
        ("retire", 2, "takes one name"),
        ("retire gcc --site=", 2, "--site is empty"),
    ]:
        assert message in bt.run("job", *words.split(), status=status, **flags).stderr


@pytest.mark.parametrize("where", ["store", "server", "history"])
def test_a_branch_with_the_old_name_is_checked_against_the_new(bt, where, request):
    store(bt, *daily(range(1), job="old"), *daily(range(1, 12), job="new"))
    flags = {"history": bt.folder / "in.jsonl"} if where == "history" else {}
    if where == "server":
        flags = {"db": request.getfixturevalue("server").url}
    bt.run("job", "merge", "old", "new", **flags)
    slow = write_lines(bt.folder / "timings.json", *daily([13], 900, job="old", branch="topic"))
    assert "no history" not in bt.run("check", slow, status=3, **flags).stderr
    bt.run("check", name="old", **flags)


def test_a_retired_job_keeps_its_findings_but_none_is_current(bt):
    slower = [*OLD, *daily(range(12, 30), 900, job="a-old")]
    history = write_lines(bt.folder / "history.jsonl", *slower, *NEW)
    for undo, order, count in ([], ["new", "a-old"], 0), (["--undo"], ["a-old", "new"], 1):
        bt.run("job", "retire", "a-old", *undo, history=history)
        pages(bt)
        assert (listed(bt), len(regressions(bt))) == (order, count)
        assert (bt.folder / "public" / "feed.xml").read_text().count("<entry>") == count
        assert [it["current"] for it in bt.view("changes", history=history)] == [bool(count)]
        report = bt.run("check", all_jobs=True, history=history).stdout
        assert ("a-old" in report) == bool(count)


def test_an_acceptance_follows_its_job(bt):
    accept = {"schema": 2, "decision": "accept", "ts": 1, "sha": NEW[0]["sha"], "job": "a-old"}
    store(bt, *OLD, *daily(range(12, 30), 900, job="a-old"), {**accept, "note": "more tests"})
    bt.run("job", "rename", "a-old", "new")
    assert [(it["name"], it["accepted"]) for it in bt.view("changes")] == [("new", "more tests")]


@pytest.mark.both_engines
def test_a_job_has_stopped_only_by_its_own_cadence(bt):
    store(
        bt,
        *daily(range(90, 101), job="live"),
        *daily(range(70, 85), job="gone"),
        *daily(range(85, 96), job="nightly"),
        *daily(range(50, 86, 7), job="weekly"),
        *daily(range(1, 60, 7), job="was-weekly"),
        *daily(range(1, 70, 30), job="monthly"),
        *daily([3000], job="wrong-clock"),
    )
    assert [it[1:] for it in jobs(bt)][-3:] == [
        ("wrong-clock", "active"),
        ("gone", "stopped"),
        ("was-weekly", "stopped"),
    ]


def packs(bt, numbers, **params):
    return [pack_table(bt.as_fixture(), n, **params) for n in numbers]


def test_packs_name_the_cause_at_a_rename_and_two_of_one_commit_are_kept(bt):
    pages(bt, *packs(bt, range(9), name="old"), *packs(bt, range(9, 15), slow=3, name="new"))
    bt.run("job", "merge", "old", "new", history=bt.folder / "history.jsonl")
    pages(bt, *packs(bt, [14], slow=3, name="old"))
    assert regressions(bt) == ["Since 000a000 `f3.c` takes 30 s longer."]
    assert packs_in(bt.folder / "history.detail") == 16


def test_jobs_that_are_merged_late_are_thinned_as_one_and_keep_their_findings(bt):
    pages(
        bt,
        *packs(bt, range(3), name="old"),
        *packs(bt, range(3, 12), name="new"),
        *packs(bt, range(12, 45), slow=3, name="new"),
    )
    bt.run("job", "merge", "old", "new", history=bt.folder / "history.jsonl")
    for _ in range(2):
        pages(bt)
        assert regressions(bt) == ["Since 000d000 `f3.c` takes 30 s longer."]
    assert packs_in(bt.folder / "history.detail") == 31


def test_the_only_project_need_not_be_named(bt):
    path = write_lines(bt.folder / "one.jsonl", record())
    bt.run("import", path, project="Demo")
    bt.run("job", "rename", "gcc", "gcc-13")
    assert [row["name"] for row in bt.view("jobs")] == ["gcc-13"]
    bt.run("import", path, project="Other")
    assert "name the job's project" in bt.run("job", "retire", "gcc", status=2).stderr
