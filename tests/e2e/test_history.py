"""The history file, and the order of commits after re-runs, late results and force-pushes."""

import csv
import gzip
import json

import pytest
from harness import CASES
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
        merge(bt, write_lines(tmp_path / "other.jsonl", *other))
        results.append(history.read_text())
    assert results[0] == results[1]
    assert [json.loads(line) for line in results[0].splitlines()] == [
        record(2),
        record(3),
        {**rerun, "first_ts": record(1)["ts"]},
    ]
