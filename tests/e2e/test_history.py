"""The history file, and the order of commits after re-runs, late results and force-pushes."""

import csv
import fcntl
import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import CASES, ROOT
from site_data import files_with
from timings_data import FIRST_TS, make_repository, record, write_lines

TRENDS = {
    "rerun": {"c1": 100, "c2": 104, "c3": 101, "c4": 99},
    "late-and-gaps": {
        "c1": 100, "c2": 101, "c3": 99, "c4": 100, "c7": 150, "c8": 151, "c9": 149, "c10": 150,
    },
    "force-push": {"c1": 100, "c2": 100, "c3": 130, "new4": 130, "c5": 131},
}  # fmt: skip


def merge(bt, *paths, status=0):
    return bt.run("pages", *paths, history="h.jsonl", out="public", status=status).stderr


def read_table(case, name):
    with (CASES / f"history-{case}" / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("through_history", [False, True])
@pytest.mark.parametrize("order_from", ["parent_sha", "repo", "times"])
@pytest.mark.parametrize("case", TRENDS)
def test_order_of_commits(bt, tmp_path, case, order_from, through_history):
    parents = {row["commit"]: row["parent"] for row in read_table(case, "commits.tsv")}
    shas = make_repository(tmp_path / "repo", parents)
    for run in read_table(case, "runs.tsv"):
        job = int(run.get("job_id", run["arrival"]))
        # Where the whole ancestry is known, a late result may have started late too.
        late = (case, order_from) == ("late-and-gaps", "repo")
        fields = {
            "sha": shas[run["commit"]],
            "ts": FIRST_TS + 3600 * (int(run["arrival"]) if late else job),
            "branch": run.get("branch", "main"),
            "default_branch": "main",
            "exit_code": int(run["status"] != "ok"),
        }
        if order_from == "parent_sha":
            fields["parent_sha"] = shas.get(parents[run["commit"]], "")
        path = tmp_path / "runs" / f"{run['arrival']}.json"
        write_lines(path, record(job, int(run["build_s"]), **fields))
    if through_history:
        merge(bt, "runs")
    repo = {"repo": "repo"} if order_from == "repo" else {}
    bt.run("import", "h.jsonl" if through_history else "runs", **repo)

    want = list(TRENDS[case].items())
    if (case, order_from) == ("force-push", "times"):
        want.insert(3, ("old4", 200))  # times alone cannot tell that it was pushed over
    names = {sha: name for name, sha in shas.items()}
    assert [(names[row["commit"]], row["value"]) for row in bt.view("trend")] == want
    if case == "rerun":
        assert len(bt.view("builds")) == (4 if through_history else 6)


def test_an_unchanged_history_is_not_touched(bt, tmp_path):
    history = write_lines(tmp_path / "h.jsonl", record(2), record(1))
    before = history.stat().st_ino, history.read_bytes()
    (tmp_path / "again.json").write_text(json.dumps(record(2), indent=1, sort_keys=True))
    merge(bt, "again.json")
    assert (history.stat().st_ino, history.read_bytes()) == before


@pytest.mark.parametrize("order", [1, -1])
def test_a_recorded_job_goes_before_a_later_one_from_its_log(bt, tmp_path, order):
    records = [record(1), record(1, seconds=7, ts=FIRST_TS + 9999, source="log")][::order]
    write_lines(tmp_path / "h.jsonl", records[0])
    merge(bt, write_lines(tmp_path / "t.json", records[1]))
    assert json.loads((tmp_path / "h.jsonl").read_text()) == record(1)


def test_a_packed_history_is_not_overwritten(bt, tmp_path):
    packed = gzip.compress(json.dumps(record(1)).encode())
    (tmp_path / "h.gz").write_bytes(packed)
    new = write_lines(tmp_path / "t.json", record(2))
    assert "unpack it" in bt.run("pages", new, history="h.gz", out="public", status=1).stderr
    assert (tmp_path / "h.gz").read_bytes() == packed


def test_unknown_fields_are_skipped_by_import_and_bounded_in_a_history(bt, tmp_path):
    write_lines(tmp_path / "t.json", record(1, own=[{}] * 200_000))
    bt.run("import", "t.json")
    assert len(bt.view("builds")) == 1
    said = bt.run("pages", "t.json", history="h.jsonl", out="site", status=1).stderr
    assert "t.json:1:" in said and "more memory than the limit of 32" in said


def test_nothing_is_dropped(bt, tmp_path):
    known = json.dumps(record(1, own={"x": 1.10}), separators=(",", ":"))
    newer = '{"schema": 2,   "shape": "unknown"}'
    cut = json.dumps(record(3))[:-20]
    write_lines(tmp_path / "t.json", record(2))
    for _ in range(2):
        history = write_lines(tmp_path / "h.jsonl", "<<<<<<< HEAD", newer, known, cut)
        message = merge(bt, "t.json")
        for notice in ["h.jsonl:1:", "h.jsonl:4:", "h.jsonl:2: schema 2", "h.jsonl.damaged"]:
            assert notice in message
        assert history.read_text().splitlines() == [
            known,
            json.dumps(record(2), sort_keys=True, ensure_ascii=False, separators=(",", ":")),
            newer,
        ]
        assert (tmp_path / "h.jsonl.damaged").read_text() == f"<<<<<<< HEAD\n{cut}\n"


def test_the_history_stays_if_damaged_lines_cannot_be_kept(bt, tmp_path):
    history = write_lines(tmp_path / "h.jsonl", record(1), "{damaged")
    before = history.read_bytes()
    (tmp_path / "h.jsonl.damaged").mkdir()
    merge(bt, write_lines(tmp_path / "t.json", record(2)), status=1)
    assert history.read_bytes() == before


def test_another_kind_of_file_is_not_overwritten(bt, tmp_path):
    history = write_lines(tmp_path / "h.jsonl", "<html>Sign in</html>")
    assert "not a history" in merge(bt, write_lines(tmp_path / "t.json", record()), status=1)
    assert history.read_text() == "<html>Sign in</html>\n"


def test_copies_merge_to_the_same_file_either_way(bt, tmp_path):
    rerun = record(1, ts=FIRST_TS + 99_999)
    copies = [[record(1), record(2)], [record(3), rerun]]
    results = []
    for own, other in (copies, copies[::-1]):
        history = write_lines(tmp_path / "h.jsonl", *own)
        (tmp_path / "public/history.jsonl").unlink(missing_ok=True)
        merge(bt, write_lines(tmp_path / "other.jsonl", *other))
        results.append(history.read_text())
    assert results[0] == results[1]
    replaced = {key: record(1)[key] for key in ("ts", "total_seconds", "exit_code", "pipeline_id")}
    assert [json.loads(line) for line in results[0].splitlines()] == [
        record(2),
        record(3),
        {**rerun, "first_ts": record(1)["ts"], "other_runs": [replaced]},
    ]


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def hidden_files(folder):
    return sorted(path.name for path in folder.rglob(".*"))


@pytest.mark.parametrize("history", ["h.jsonl", "public/history.jsonl", "own-{}.jsonl"])
def test_eight_runs_at_once_keep_all_records(bt, tmp_path, history):
    (tmp_path / "public").mkdir()

    def run(n):
        path = write_lines(tmp_path / f"{n}.json", record(n))
        bt.run("pages", path, history=history.format(n), out="public")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, range(1, 9)))
    for name in {history, "public/history.jsonl"} - {"own-{}.jsonl"}:
        assert lines_of(tmp_path / name) == [record(n) for n in range(1, 9)]
    assert hidden_files(tmp_path) == []


def test_a_writer_says_that_it_waits_and_keeps_what_was_saved_meanwhile(bt, tmp_path):
    history = write_lines(tmp_path / "h.jsonl", record(1), record(2))
    write_lines(tmp_path / "t.json", record(2, seconds=5))
    command = [bt.binary, "pages", "--history=h.jsonl", "--out=public", "t.json"]
    with (tmp_path / ".h.jsonl.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        child = subprocess.Popen(command, cwd=tmp_path, env=bt.env, stderr=subprocess.PIPE)
        said = child.stderr.readline()
        write_lines(history, record(1, seconds=7), record(2), record(3))
    child.communicate()
    assert b"waiting for another buildtrend" in said and child.returncode == 0
    assert lines_of(history) == [record(1, seconds=7), record(2, seconds=5), record(3)]


def test_the_site_s_copy_restores_a_missing_history_and_is_never_overwritten(bt, tmp_path):
    copy = write_lines(tmp_path / "public/history.jsonl", record(1), record(2), "{cut")
    merge(bt, write_lines(tmp_path / "t.json", record(2, seconds=5)))
    assert lines_of(copy) == lines_of(tmp_path / "h.jsonl") == [record(1), record(2, seconds=5)]
    assert (tmp_path / "h.jsonl.damaged").read_text() == "{cut\n"
    copy.write_text("mine\n")
    assert "not a history" in merge(bt, status=1)
    assert copy.read_text() == "mine\n"


def test_what_a_killed_run_left_is_removed(bt, tmp_path):
    write_lines(tmp_path / "h.jsonl", record(1))
    left = ["h.jsonl", "public/history.jsonl", "public/a.png", "public/app/data/0-line-1.js"]
    for path in (tmp_path / name for name in [*left, "other.jsonl"]):
        write_lines(path.with_name(f".{path.name}.buildtrend-Ab12Cd.tmp"), "{")
    for name in (".h.jsonl.lock", "public/.history.jsonl.lock", "public/.nojekyll"):
        write_lines(tmp_path / name)
    merge(bt)
    assert hidden_files(tmp_path) == [".nojekyll", ".other.jsonl.buildtrend-Ab12Cd.tmp"]


def test_a_record_that_could_not_be_read_back_is_refused(bt, tmp_path):
    history = write_lines(tmp_path / "h.jsonl", record(1))
    grown = json.dumps(record(2, own=["x" * (31 << 20), "@"]))
    write_lines(tmp_path / "big.json", grown.replace('"@"', ",".join(["1e14"] * 100_000)))
    write_lines(tmp_path / "named.json", record(3, job="x" * 1001))
    said = merge(bt, "big.json", "named.json", status=1)
    assert "big.json" in said and "limit of 32" in said and "longer than 1000 bytes" in said
    assert lines_of(history) == [record(1)]


def jobs_and_totals(tmp_path):
    return sorted((r["job"], r["total_seconds"]) for r in lines_of(tmp_path / "h.jsonl"))


def merge_records(bt, *records):
    return merge(bt, *(write_lines(bt.folder / f"{n}.json", r) for n, r in enumerate(records)))


@pytest.mark.parametrize("order", [1, -1])
def test_legs_are_named_by_spec_and_a_rerun_replaces_only_its_own(bt, tmp_path, order):
    legs = [record(1, seconds, spec=spec) for spec, seconds in (("a", 10), ("b", 20), ("c", 30))]
    rerun = record(1, 21, spec="b", ts=FIRST_TS + 9000)
    merge_records(bt, *legs[::order])
    merge_records(bt, rerun, record(2, 11, spec="a"))
    before = (tmp_path / "h.jsonl").stat().st_ino
    merge_records(bt, *legs, rerun)
    assert (tmp_path / "h.jsonl").stat().st_ino == before
    want = [("gcc (a)", 10), ("gcc (a)", 11), ("gcc (b)", 21), ("gcc (c)", 30)]
    assert jobs_and_totals(tmp_path) == want


def test_legs_that_only_overlap_are_numbered(bt, tmp_path):
    start = record(1)["ts"]
    said = merge_records(bt, record(1, 50, ts=start + 5, exit_code=1), record(1, 40))
    assert "set BUILDTREND_JOB" in said
    merge_records(bt, record(1, 60, ts=start + 500))
    assert jobs_and_totals(tmp_path) == [("gcc (leg 1)", 40), ("gcc (leg 2)", 60)]


def test_the_recorder_s_files_of_one_attempt_are_legs(bt, tmp_path):
    script = f". '{ROOT}/shell/buildtrend.sh'; run_section b Build open '' true"
    env = {**bt.env, "GITHUB_JOB": "build", "GITHUB_RUN_ID": "7", "GITHUB_SHA": "a" * 40}
    for name in "ab":
        own = {"BUILDTREND_TIMINGS": f"{name}.json", "GITHUB_RUN_ATTEMPT": "1"}
        subprocess.run(["sh", "-c", script], cwd=tmp_path, env=env | own, check=True)
    merge(bt, "a.json", "b.json")
    assert [job for job, _ in jobs_and_totals(tmp_path)] == ["build (leg 1)", "build (leg 2)"]


@pytest.mark.parametrize("field", ["spec", "runner"])
def test_import_keeps_legs_that_start_in_one_second(bt, tmp_path, field):
    paths = [write_lines(tmp_path / f"{n}.json", record(1, n, **{field: f"x{n}"})) for n in (1, 2)]
    bt.run("import", *paths, *paths)
    assert sorted(row["seconds"] for row in bt.view("builds")) == [1, 2]


def test_a_private_project_is_drawn_only_when_named_and_its_files_go_again(bt, tmp_path):
    for project in ("open", "hush"):
        bt.run("import", write_lines(tmp_path / "t.json", record(job=project)), project=project)
    bt.run("project", "set", "hush", visibility="private")
    site = tmp_path / "public"
    mine = [site / name for name in ("logo-0123abcd.svg", "a.png", "app/data/my-own-file.js")]
    for path in mine:
        write_lines(path, "<svg/>")
    bt.run("pages", out="public", project="hush")
    assert len(list(site.glob("hush-*"))) == 2 and "0-store-0.js" in files_with(site, "hush")
    assert "1 private project is left out" in bt.run("pages", out="public").stderr
    assert len(list(site.glob("open-*"))) == 2 and all(path.exists() for path in mine)
    assert list(site.rglob("*hush*")) == files_with(site, "hush") == []


def test_one_job_is_checked_as_in_a_store_of_all(bt, tmp_path):
    """Only the other job knows the parents, by which the third commit is the newest."""
    order = [1, 2, 4, 5, 6, 7, 8, 3]
    parents = dict(zip(order[1:], order, strict=False))
    own = [record(n, 100 + n) for n in order]
    others = [record(n, job="lint", parent_sha=f"{p:040x}") for n, p in parents.items()]
    history = write_lines(tmp_path / "h.jsonl", *own, *others)
    new = write_lines(tmp_path / "t.json", record(9, 104, branch="topic"))
    bt.run("import", history)
    said = bt.run("check", new, history=history, format="json").stdout
    assert said == bt.run("check", new, db=bt.db, format="json").stdout and f"{3:040x}" in said
    assert [row["seconds"] for row in bt.view("builds", name="gcc", limit=2)] == [108, 107]
