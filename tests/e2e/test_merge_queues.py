"""The commits of a merge queue join their branch, unless thrown out. The builds are synthetic."""

import pytest
from harness import CASES
from timings_data import FIRST_TS, record, write_lines


def sha(number):
    return f"{number:040x}"


def github(number, base, request=None, target="main", **fields):
    """Takes as many seconds as its number. Only the branch's name tells its parent."""
    branch = f"gh-readonly-queue/{target}/pr-{request or number}-{sha(base)}"
    return record(number, number, branch=branch, **fields)


def gitlab(number, base, request=None, **fields):
    branch = f"refs/merge-requests/{request or number}/train"
    return record(number, number, branch=branch, parent_sha=sha(base), **fields)


def direct(number, base, **fields):
    return record(number, number, branch="main", parent_sha=sha(base), **fields)


def store(bt, *records):
    write_lines(bt.folder / "history.jsonl", *records)
    bt.run("import", "history.jsonl")


def line(bt, **params):
    return [row["seconds"] for row in bt.view("stack", name="gcc", **params)]


@pytest.mark.both_engines
def test_ci_that_runs_only_in_the_queue(bt):
    bt.run("import", CASES / "history-merge-queue" / "history.jsonl")
    assert len(bt.view("trend", step="build")) == 12
    [change] = bt.view("changes", step="build")
    assert "8888888" in change["explanation"]


LINT_FAILS = {"job": "lint", "exit_code": 1}
# Each entry is its number, its base, its request and further fields.
QUEUES = {
    "passed over": ([(2, 1), (3, 1), (4, 3)], [1, 3, 4]),
    "queued again": ([(2, 99, 7), (3, 1, 7)], [1, 3]),
    "failed": ([(2, 1), (3, 2, 3, {"exit_code": 1})], [1, 2]),
    "another job failed": ([(2, 1), (2, 1, 2, LINT_FAILS)], [1]),
    "behind a failure": (
        [(2, 1), (2, 1, 2, {**LINT_FAILS, "ts": FIRST_TS + 4 * 3600}), (3, 2)],
        [1],
    ),
    "the failed job was not required": ([(2, 1), (2, 1, 2, LINT_FAILS), (3, 2)], [1, 2, 3]),
    "started out of order": ([(2, 1, 2, {"ts": FIRST_TS + 9 * 3600}), (3, 2)], [1, 2, 3]),
    "a circle": ([(2, 3), (3, 2)], [1, 2, 3]),
}


@pytest.mark.parametrize("forge", [github, gitlab])
@pytest.mark.parametrize("queue", QUEUES)
def test_which_entries_joined(bt, forge, queue):
    entries, merged = QUEUES[queue]
    store(bt, direct(1, 0), *(forge(*it[:3], **dict(*it[3:])) for it in entries))
    assert line(bt) == merged


@pytest.mark.parametrize("forge", [github, gitlab])
def test_a_push_of_an_older_commit_throws_the_entry_out(bt, forge):
    store(bt, forge(1, 0), forge(2, 1), direct(3, 1, commit_ts=FIRST_TS))
    assert line(bt) == [1, 3]


def test_an_entry_joins_only_its_target(bt):
    store(bt, github(1, 0), github(2, 1), github(3, 1, target="release/2"))
    assert line(bt) == [1, 2]
    assert line(bt, branch="release/2") == [3]
