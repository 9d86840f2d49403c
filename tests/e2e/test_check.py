"""`check`, on synthetic histories."""

import csv
import json
import random

import ctest_xml as x
import pytest
from harness import CAPTURES, CASES
from slow_history import store_history
from timings_data import make_repository, record, write_lines


def check(bt, *words, status=0, **params):
    return json.loads(bt.run("check", *words, status=status, format="json", **params).stdout)


def steps(result):
    return {(row["step"], row["key"]) for row in result["regressions"]}


def write_history(bt, values):
    records = [record(n, v, branch="main") for n, v in enumerate(values, 1)]
    return write_lines(bt.folder / "history.jsonl", *records)


def write_request(bt, seconds, file="timings.json", **fields):
    return write_lines(bt.folder / file, record(900, seconds, branch="topic", **fields))


QUIET = [100.5, 102, 99, 101, 98.5, 100, 101.5, 99.5, 100, 101]


def test_a_path_is_checked_and_nothing_is_written(bt):
    history = write_history(bt, QUIET)
    before = history.read_bytes()
    write_request(bt, 103, "jobs/new.json", job="new")
    write_request(bt, 140, "jobs/gcc.json")
    slow, new = check(bt, "jobs", history=history, status=3)
    assert steps(slow) == {("build", ""), ("section", "Build")}
    assert (slow["at_fork"], new["verdict"]) == (False, "too little history")
    assert check(bt, write_request(bt, 103), history=history)[0]["verdict"] == "passed"
    assert history.read_bytes() == before
    assert not (bt.folder / "buildtrend.db").exists()


def test_the_level_is_that_since_the_last_change_before_the_fork(bt):
    history = write_history(bt, [*QUIET, *(v + 50 for v in QUIET[:5])])
    assert check(bt, write_request(bt, 150), history=history)[0]["verdict"] == "passed"
    ours = {"CI_COMMIT_SHA": record(900)["sha"], "CI_MERGE_REQUEST_DIFF_BASE_SHA": record(8)["sha"]}
    (result,) = check(bt, "timings.json", history=history, env=ours, status=3)
    assert result["base_commit"] == record(8)["sha"]


@pytest.mark.both_engines
def test_a_force_push(bt):
    def table(name):
        text = (CASES / "history-force-push" / name).read_text()
        return list(csv.DictReader(text.splitlines(), delimiter="\t"))

    parents = {row["commit"]: row["parent"] for row in table("commits.tsv")}
    sha = {name: name.encode().hex().ljust(40, "0") for name in parents}
    for run in table("runs.tsv"):
        fields = {"sha": sha[run["commit"]], "parent_sha": sha.get(parents[run["commit"]], "")}
        one = record(int(run["arrival"]), int(run["build_s"]), branch=run["branch"], **fields)
        bt.run("import", write_lines(bt.folder / "one.json", one))
    (topic,) = check(bt, commit=sha["topic1"], status=3)
    assert (topic["base_commit"], topic["before"], topic["after"]) == (sha["c2"], 100, 129)
    assert check(bt, commit=sha["new4"])[0]["base_commit"] == sha["c3"]


def test_a_failed_build_and_a_short_history_leave_only_budgets(bt):
    history = write_history(bt, QUIET)
    failed = write_request(bt, 500, exit_code=2)
    assert "The build failed" in bt.run("check", failed, history=history).stdout
    write_history(bt, QUIET[:3])
    slow = write_request(bt, 500)
    assert "too little history" in bt.run("check", slow, history=history).stdout
    bt.run("check", slow, history=history, budget="section:Build=500s")
    (result,) = check(bt, slow, history=history, budget="build=8min", status=3)
    assert [(row["limit"], row["value"]) for row in result["budgets"]] == [(480, 500)]
    assert "matches no" in bt.run("check", slow, history=history, budget="section:Biuld=1s").stderr


@pytest.mark.parametrize(
    "budget",
    [
        "build",
        "=1s",
        "job:a=1s",
        "section=1s",
        "build=fast",
        "build=-1s",
        "command:*=1GiB",
        "build:all=1s",
        "test:*:size=1KiB",
    ],
)
def test_a_bad_budget_is_wrong_usage(bt, budget):
    assert f"--budget '{budget}': " in bt.run("check", budget=budget, status=2).stderr


@pytest.mark.parametrize("runner", [1, 1.6])
@pytest.mark.parametrize("file", [1, 6])
def test_a_slow_file_is_named_whatever_the_runner(bt, runner, file):
    def factor(commit, key):
        return runner * (file if key == "t2/f1.o" else 1) if commit == 11 else 1

    store_history(bt, 12, factor)
    (result,) = check(bt, status=3 if file > 1 else 0)
    assert result["runner"] == pytest.approx(runner, rel=0.05)
    if file > 1:
        assert steps(result) == {("build", ""), ("target", "t2"), ("command", "t2/f1.o")}
        assert all(row["file"].endswith("t2/f1.cpp") for row in result["regressions"])


def test_slower_compiles_alone_are_not_the_runner(bt):
    store_history(bt, 12, lambda commit, key: 1.5 if commit == 11 and key.endswith(".o") else 1)
    (result,) = check(bt, status=3)
    assert result["runner"] == 1
    assert ("build", "") in steps(result)
    (result,) = check(bt, status=3, budget=["command:t5/*.o=20s", "target:t0=1h"])
    assert {row["key"] for row in result["budgets"]} == {f"t5/f{n}.o" for n in range(4)}


def test_noise_on_many_series_passes(bt):
    noise = random.Random(3)

    def build(number, slow=None):
        sections = [
            {
                "name": f"s{n}",
                "depth": 0,
                "parent": "",
                "seconds": 20 * noise.lognormvariate(0, 0.08),
            }
            for n in range(1000)
        ]
        if slow:
            sections[slow]["seconds"] = 60
        return record(number, sections=sections)

    history = write_lines(bt.folder / "history.jsonl", *map(build, range(1, 21)))
    bt.run("import", history)
    for number in range(15, 21):
        assert check(bt, build=number)[0]["series"] == 1001
    bt.run("import", write_lines(bt.folder / "slow.json", build(21, slow=7)))
    assert steps(check(bt, status=3)[0]) == {("section", "s7")}


def test_a_budget_on_size(bt):
    bt.run("import", CAPTURES / "subprojects-one-by-one/02-Build.xml")
    for budget in ("target:*:size=%s", "target:*=%s", "command:*:size=%s"):
        (result,) = check(bt, budget=budget % "1KiB", status=3)
        assert all(row["metric"] == "size" and row["value"] > 1024 for row in result["budgets"])
        assert not bt.run("check", budget=budget % "1GiB").stderr


def test_a_checkout_tells_the_fork_point(bt):
    parents = {f"m{n}": f"m{n - 1}" if n else None for n in range(15)}
    sha = make_repository(bt.folder / "repo", {**parents, "unbuilt": "m7", "topic": "unbuilt"})
    levels = [*QUIET, *(v + 50 for v in QUIET[:5])]
    records = (record(n, v, sha=sha[f"m{n}"], branch="main") for n, v in enumerate(levels))
    history = write_lines(bt.folder / "history.jsonl", *records)
    request = write_request(bt, 150, sha=sha["topic"])
    assert check(bt, request, history=history)[0]["at_fork"] is False
    (result,) = check(bt, request, history=history, repo="repo", status=3)
    assert (result["at_fork"], result["base_commit"]) == (True, sha["m7"])


@pytest.mark.both_engines
def test_another_metric_and_the_report_in_words(bt):
    for day in range(7):
        size, line = (9000, "cc -g") if day == 6 else (1000, "cc")
        grown = x.command("a.o", size=size, source="/ci/src/a.c", command=line)
        others = (x.command(f"b{n}.o") for n in range(11))
        library = x.target("core", grown, *others, kind="OBJECT_LIBRARY")
        enclosing = x.command(None, 99_000, kind="CmakeBuild")
        x.store(bt, x.build_xml(library, loose=enclosing, stamp=day, start=x.START + day * 86_400))
    assert check(bt, budget="command:*=2s")[0]["verdict"] == "passed"
    assert "No step that ran has 5 values of peak_rss" in bt.run("check", metric="peak_rss").stdout
    lines = bt.run("check", metric="size", status=3).stdout.splitlines()
    assert lines[1] == "Compared 13 values with the default branch."
    assert lines[3:] == [
        "  Target `core` is 7.8 KiB larger: the flags now have `-g`. (flags, inferred)"
    ]
    budgets = ["command:*=0.5s", "test:*=1s"]
    report = bt.run("check", budget=budgets, format="markdown", status=3).stdout
    assert "- command `a.o`: 1 s is over the budget `command:*=0.5s`" in report
    assert "- and 2 more" in report and "no step matches the budget `test:*=1s`" in report


@pytest.mark.parametrize(
    ("factor", "note"),
    [(lambda key: 1.6, "slower runner"), (lambda key: 1 if key < "t1" else None, "was skipped")],
)
def test_what_is_not_held_against_a_build_is_said(bt, factor, note):
    store_history(bt, 7, lambda commit, key: factor(key) if commit == 6 else 1)
    assert note in bt.run("check").stdout
