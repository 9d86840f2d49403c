"""Whole pipelines and runner minutes, from synthetic records."""

import html
import itertools
import json

import pytest
from browser import each_test_of
from harness import CAPTURES, ROOT
from site_data import views
from timings_data import FIRST_TS, record, write_lines

DAY = 86400


def run(job, start, seconds, queue=None, pipeline=1, commit=1, **fields):
    fields = {"job": job, "ts": FIRST_TS + start, "pipeline_id": str(pipeline), **fields}
    return record(commit, seconds, queue_seconds=queue, branch="main", **fields)


RUNS = [
    run("gcc", 30, 600, queue=30),
    run("clang", 60, 120, queue=50, exit_code=1),
    run("clang", 900, 300, queue=100),
    run("<docs>", 100, 60, queue=0, pipeline=77, top_pipeline_id="1"),
    run("gcc", 40 * DAY, 540, pipeline=2),
]


def pick(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def check(view):
    nightly, first = view("pipelines")
    assert pick([first], "seconds", "running_seconds", "queue_seconds", "runner_seconds") == [
        (1200, 900, 160, 1080)
    ]
    assert pick([first, nightly], "pipeline_id", "status", "last_name", "jobs", "runs") == [
        ("1", "passed", "clang", 3, 4),
        ("2", "passed", "gcc", 1, 1),
    ]
    assert pick([nightly], "seconds", "queue_seconds", "runs_without_queue") == [(540, None, 1)]
    columns = "month", "name", "runs", "minutes", "failed_minutes", "mean_queue_seconds", "partial"
    assert pick(view("minutes"), *columns) == [
        ("2026-02", "gcc", 1, 9, 0, None, False),
        ("2026-01", "gcc", 1, 10, 0, 30, False),
        ("2026-01", "clang", 2, 7, 2, 75, False),
        ("2026-01", "<docs>", 1, 1, 0, 0, False),
    ]
    assert pick(view("minutes", by="month"), "name", "minutes") == [(None, 9), (None, 18)]


def merge(bt, *records):
    bt.run("pages", write_lines(bt.folder / "new.jsonl", *records), history="h.jsonl", out="site")
    return (bt.folder / "site" / "index.html").read_text()


@pytest.mark.both_engines
def test_a_store_a_server_and_a_history_agree(bt, server):
    bt.run("import", write_lines(bt.folder / "runs.jsonl", *RUNS))
    check(server.view)
    page = merge(bt, *RUNS)
    assert "<docs>" in html.unescape(page) and "<docs>" not in page
    assert 'All jobs<td class="number">9<td class="number">18\n' in page
    check(lambda name, **params: bt.view(name, history="h.jsonl", **params))
    assert views(bt.folder / "site", "0-pipelines-0")["minutes"] == bt.view("minutes")
    # Neither a second record of a run nor pruning changes the sums.
    bt.run("import", "h.jsonl")
    bt.run("prune", keep_builds=1)
    check(bt.view)
    assert pick(bt.view("pipelines", build=1), "pipeline_id", "runs") == [("1", 4)]
    assert pick(bt.view("minutes", start="2026-02-10"), "minutes") == [(9,)]
    assert bt.view("pipelines", branch="other") == []


def test_a_run_counts_once_whatever_its_sources_and_their_order(bt):
    tries = [
        run("gcc", 0, 60, job_id="1", exit_code=1),
        run("gcc", -5, 70, job_id="1", exit_code=1, source="log"),
        run("gcc", 100, 120, job_id="2"),
    ]
    histories = set()
    for number, order in enumerate(itertools.permutations(tries)):
        path = write_lines(bt.folder / f"{number}.jsonl", *order, *order)
        assert pick(bt.view("minutes", history=path), "runs", "minutes") == [(2, 3)]
    for order in tries, tries[::-1]:
        merge(bt, *order)
        histories.add((bt.folder / "h.jsonl").read_text())
    assert len(histories) == 1


def test_runs_that_are_lost_or_cut_off_are_said_to_be(bt):
    rerun = run("gcc", 70 * DAY, 60, first_ts=FIRST_TS)
    killed = run("clang", 70 * DAY, 30, incomplete=True, exit_code=None)
    page = merge(bt, rerun, killed, run("gcc", DAY, 600, pipeline=5, commit=2))
    assert pick(bt.view("minutes", history="h.jsonl", name="gcc"), "minutes", "partial") == [
        (1, True),
        (None, True),
        (10, True),
    ]
    assert "≥ 10" in page
    newest = bt.view("pipelines", history="h.jsonl", limit=1)
    assert pick(newest, "status", "seconds", "last_name", "runs_without_time") == [
        ("failed", None, None, 1)
    ]


def test_a_run_without_a_time_is_not_cut_off(bt):
    path = write_lines(bt.folder / "h.jsonl", run("gcc", 0, 60), run("docs", 9, None, sections=[]))
    assert pick(bt.view("minutes", history=path), "minutes", "partial") == [
        (1, False),
        (None, False),
    ]
    rows = bt.view("pipelines", history=path)
    assert pick(rows, "status", "seconds", "runs_without_time") == [("passed", None, 1)]


def test_a_record_keeps_only_so_many_other_runs(bt):
    others = [{"ts": FIRST_TS + n, "total_seconds": 60} for n in range(200)]
    held = run("gcc", 500, 60, other_runs=others, first_ts=FIRST_TS)
    path = write_lines(bt.folder / "h.jsonl", held, run("gcc", 900, 60))
    assert pick(bt.view("minutes", history=path), "runs", "partial") == [(201, True)]


def test_packs_of_one_commit_each_count_once(bt):
    benchmarks = ROOT / "tests" / "fuzz" / "seeds" / "benchmarks.json"
    for number in range(3):
        timings = run("gcc", 4 * DAY + 3500 + number, 600, queue=5, pipeline=number)
        (bt.folder / "timings.json").write_text(json.dumps(timings))
        bt.run("pack", "timings.json", benchmarks, out=f"{number}.pack")
    bt.run("pages", "0.pack", "1.pack", "2.pack", history="h.jsonl", out="site")
    for _ in "with the detail", "without":
        rows = bt.view("minutes", history="h.jsonl")
        assert pick(rows, "runs", "minutes", "mean_queue_seconds") == [(3, 30, 5)]
        (bt.folder / "h.detail").unlink(missing_ok=True)


def test_a_ctest_build_that_replaced_another_is_one_build(bt):
    for day in 1, 2:
        bt.run("pack", CAPTURES / "append", out=f"{day}.pack", commit="aa", start=f"2026-01-0{day}")
    bt.run("pages", "1.pack", "2.pack", history="h.jsonl", out="site")
    (build,) = bt.view("builds", history="h.jsonl")
    (row,) = bt.view("minutes", history="h.jsonl")
    assert (row["runs"], row["minutes"]) == (2, 2 * build["seconds"] / 60)


def test_a_bad_other_run_is_refused(bt):
    path = write_lines(bt.folder / "bad.jsonl", record(other_runs=[{"ts": 5, "total_seconds": -1}]))
    assert "other run 1: 'total_seconds' is -1" in bt.run("import", path, status=1).stderr


@pytest.mark.sqlite_only
@each_test_of("pipelines")
def test_in_a_browser(chromium, bt, server, web_test):
    bt.run("import", write_lines(bt.folder / "runs.jsonl", *RUNS))
    merge(bt, *RUNS)
    static = bt.folder / "site" / "app" / "index.html"
    chromium.run(web_test, {"served": server.url + "/", "static": static.as_uri()})
