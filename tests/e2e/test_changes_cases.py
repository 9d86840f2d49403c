"""Histories in which the obvious suspect is the wrong one. Each case's EXPECT says why."""

import json
import subprocess
import sys

import ctest_xml as x
import pytest
from harness import CASES, ROOT
from slow_history import AT, brief, sha, since, store_history
from test_commit_files import Repository
from timings_data import record, write_lines


def store_case(bt, case, branch=lambda number: None):
    for number, path in enumerate(sorted((CASES / case / "in").iterdir()), 1):
        bt.run(
            "import", path, commit=sha(number), start=f"2026-01-{number:02}", **branch(number) or {}
        )


def test_overhead_that_went_is_no_slow_down_of_the_long_files(bt):
    store_case(bt, "overhead-removed")
    assert bt.view("changes", regressions=True) == []
    assert bt.view("changes", regressions=True, step="command") == []


@pytest.mark.parametrize(
    ("case", "cause", "named", "innocent"),
    [
        ("cache-lost-as-machine", "cache", "a cache", "machine"),
        ("flags-vary-each-build", "code", "`solver.c`", "REVISION"),
        ("source-moved", "code", "`src/io.cpp`", "solver"),
        ("header-path-hash", "code", "mesh.h`", "core.hpp"),
    ],
)
def test_one_finding_names_the_culprit(bt, case, cause, named, innocent):
    store_case(bt, case)
    [row] = bt.view("changes")
    assert (row["step"], row["cause"], row["commit"]) == ("build", cause, sha(8))
    assert named in row["explanation"] and innocent not in row["explanation"]


def test_files_that_move_between_unity_batches_pass(bt):
    store_case(
        bt, "unity-batch-shift", lambda number: {"branch": "main" if number < 8 else "topic"}
    )
    assert ": passed" in bt.run("check", commit=sha(8)).stdout


def test_a_sudden_change_on_top_of_drift_is_put_at_its_commit(bt):
    generator = [sys.executable, ROOT / "bench" / "synth_history.py", "--jobs=12", "--commits=100"]
    records = [json.loads(line) for line in subprocess.check_output(generator).splitlines()]
    for each in records[60 * 12 :]:
        each["total_seconds"] += 250
        next(it for it in each["sections"] if it["name"] == "Build")["seconds"] += 250
    bt.run("import", write_lines(bt.folder / "history.jsonl", *records))

    sudden = [row for row in bt.view("changes") if not row["gradual"] and row["delta"] > 100]
    assert [(row["commit"], row["cause"]) for row in sudden] == [(records[720]["sha"], "code")] * 12
    assert all(row["delta"] == pytest.approx(250, rel=0.3) for row in sudden)


def test_a_climb_keeps_its_id_as_it_goes_on(bt):
    ids = set()
    for commits in (60, 90, 120):
        runs = (record(n, 100.5 + n / 2 + n % 3) for n in range(commits))
        bt.run("import", write_lines(bt.folder / "history.jsonl", *runs))
        [row] = bt.view("changes")
        assert row["gradual"]
        ids.add(row["id"])
    assert len(ids) == 1


@pytest.mark.once
def test_an_old_change_is_explained_however_long_and_large_the_history(bt):
    store_history(bt, factor=since(5, "t2/f1"))
    [finding] = bt.view("changes")
    names = {"machine": "ci", "job": "gcc", "sections": []}
    runs = (record(1000 + n, 361 + n % 3, **names) for n in range(600))
    bt.run("import", write_lines(bt.folder / "history.jsonl", *runs))
    # With a build this large, only the newest twenty are loaded whole.
    rows = "".join(f"f{n}.o,compile,1\n" for n in range(130_000))
    (bt.folder / "large.csv").write_text("key,kind,seconds\n" + rows)
    bt.run("import", "large.csv", site="ci", name="gcc", commit="f" * 40, start="2027-01-01")

    [row] = bt.view("changes", commit=sha(AT))
    assert (row["id"], row["file"]) == (finding["id"], "t2/f1.cpp")


def test_another_groups_builds_neither_speed_up_nor_revert(bt):
    for day in range(17):
        group, seconds = ("Nightly", 100 + 50 * (day >= 6)) if day < 12 else ("Experimental", 10)
        build = x.build_xml(stamp=f"{day}-0-{group}", start=x.START + day * 86_400, seconds=seconds)
        x.store(bt, build, commit=sha(day))
    [row] = bt.view("changes")
    assert (row["commit"], row["group"], row["current"]) == (sha(6), "Nightly", True)


def test_what_failed_is_no_speed_up(bt):
    bt.run("import", write_lines(bt.folder / "h.jsonl", record(1), record(2, 10, exit_code=2)))
    rows = bt.view("compare")
    assert {(row["before"], row["after"], row["delta"], row["cause"]) for row in rows} == {
        (100, 10, None, None)
    }
    assert "build 2 failed" in rows[0]["note"]


def test_a_test_that_keeps_failing_is_not_gone(bt):
    for day in range(10):
        tests = x.test("a", 50.5, status="failed" if day > 5 else "passed"), x.test("b", 50.5)
        x.store(bt, x.test_xml(*tests, stamp=day, start=x.START + day * 86_400), commit=sha(day))
    assert bt.view("changes") == []


@pytest.mark.parametrize(
    ("edit", "cause", "words"),
    [
        ({"util.h": "\n#include <regex>\n"}, "code", "`util.h:2` now includes `<regex>`"),
        ({"README.md": "words"}, "machine", "only documents were edited"),
        ({"util.h": "int f();\n"}, "unknown", "the header `util.h` was edited"),
    ],
)
def test_with_compiles_alone_the_diff_is_evidence(bt, edit, cause, words):
    repo = Repository(bt.folder / "repo")
    for day in range(10):
        commit = repo.commit(
            edit if day == 6 else {"util.h": "", "a.c": str(day)} if day < 6 else {}
        )
        scale = 1500 if day >= 6 else 1000
        compiles = (x.command(f"f{n}.o", (n + 2) * scale + 7 * day * n % 50) for n in range(10))
        identity = {"stamp": day, "start": x.START + day * 86_400, "seconds": 65 * scale // 1000}
        x.store(
            bt, x.build_xml(x.target("core", *compiles), **identity), commit=commit, repo="repo"
        )
    [row] = bt.view("changes")
    assert (*brief([row]), row["basis"]) == (("build", "", cause), "inferred")
    assert words in row["explanation"]
    verdict = {"code": "regression", "machine": "passed", "unknown": "unclear"}[cause]
    assert f": {verdict}" in bt.run("check", build=7, status=3 * (cause == "code")).stdout


def store_dashboards(bt, build_seconds, tests):
    """Both take the day; `tests` gives (seconds, status) for each test."""
    for day in range(14):
        start, spent = x.START + day * 86_400, build_seconds(day)
        runs = [x.test(f"t{n}", took, status=how) for n, (took, how) in enumerate(tests(day))]
        testing = round(sum(took for took, _ in tests(day)))
        x.store(
            bt,
            x.build_xml(stamp=day, start=start, seconds=spent),
            x.test_xml(*runs, stamp=day, start=start + spent, seconds=testing),
            commit=sha(day),
        )


@pytest.mark.parametrize("stage", ["Build", "Test"])
def test_a_dashboards_stage_that_stayed_shows_that_it_is_the_code(bt, stage):
    def scale(day, which):
        return 2 if day >= AT and which == stage else 1

    store_dashboards(
        bt,
        lambda day: 300 * scale(day, "Build"),
        lambda day: [(8.5 * scale(day, "Test"), "passed")] * 10,
    )
    [row] = bt.view("changes")
    assert (row["cause"], row["delta"]) == ("code", 300 if stage == "Build" else 85)
    assert f"section `{stage}`" in row["explanation"]


@pytest.mark.parametrize("seconds", [1, 1500])
def test_a_test_that_fails_early_or_hangs_moves_no_total(bt, seconds):
    def tests(day):
        return [(seconds, "failed") if day >= AT else (100.5, "passed"), (50.5, "passed")]

    store_dashboards(bt, lambda day: 300, tests)
    assert bt.view("changes") == []


def store_layouts(bt, before, after, runner=lambda number: None):
    def build(number):
        layout = (after if number >= AT else before).items()
        sections = [{"name": k, "depth": 0, "parent": "", "seconds": v} for k, v in layout]
        total = sum(seconds for _, seconds in layout)
        return record(number, total, sections=sections, runner=runner(number))

    bt.run("import", write_lines(bt.folder / "history.jsonl", *map(build, range(16))))


def test_a_section_that_is_split_is_no_change(bt):
    store_layouts(bt, {"Build": 300.5, "Test": 99}, {"Compile": 200, "Link": 100.5, "Test": 99})
    assert bt.view("changes") == []


def test_a_runners_name_is_no_reason_where_every_build_has_another(bt):
    store_layouts(bt, {"A": 300.5, "B": 100.5}, {"A": 420.5, "B": 140.5}, "runner {}".format)
    assert brief(bt.view("changes")) == [("build", "", "unknown")]


def test_files_that_were_small_are_no_cache_hits(bt):
    for day in range(12):
        files = (x.command(f"f{n}.o", (4000 if day > 5 else 200) + n) for n in range(6))
        identity = {"stamp": day, "start": x.START + day * 86_400, "seconds": 25 if day > 5 else 2}
        link = x.command("app", 900, kind="Link")
        x.store(bt, x.build_xml(x.target("app", *files, link), **identity), commit=sha(day))
    assert brief(bt.view("changes")) == [("build", "", "code")]
