"""Which builds make a job's series, and which of them is its latest. The builds are synthetic."""

import ctest_xml as x
import pytest
from timings_data import FIRST_TS, make_repository, record, write_lines

GROUPS = {"N": "Nightly", "C": "Continuous", "E": "Experimental"}


def store_groups(bt, letters, first=0):
    """A build a day, each of a commit of its own, which takes as many seconds as its number."""
    for number, letter in enumerate(letters, first + 1):
        identity = {"stamp": f"s-{number}-{GROUPS[letter]}", "start": x.START + number * 86_400}
        build = x.build_xml(seconds=number, **identity)
        x.store(bt, build, commit=f"{number:040x}", group=GROUPS[letter])


def values(bt, **params):
    return [row["value"] for row in bt.view("trend", **params)]


def main_group(bt):
    (job,) = bt.view("jobs")
    return job["group"]


@pytest.mark.both_engines
def test_experimental_builds_stay_out_of_a_nightly_series(bt):
    store_groups(bt, "ENNEEEEE")

    assert values(bt) == [2, 3]
    assert {row["build"] for row in bt.view("stack")} == {2, 3}
    assert values(bt, group="Experimental") == values(bt, build=8) == [1, 4, 5, 6, 7, 8]
    (job,) = bt.view("jobs")
    assert (job["build"], job["recent"], job["groups"]) == (3, [2, 3], ["Experimental", "Nightly"])


def test_a_build_alone_in_its_group_follows_the_main_one(bt):
    store_groups(bt, "E")
    assert values(bt) == [1]
    store_groups(bt, "NN", first=1)
    assert values(bt, build=1) == [2, 3]


def test_groups_that_take_turns_do_not_swap(bt):
    for number, letter in enumerate("NCCN" * 4):
        store_groups(bt, letter, first=number)
        assert main_group(bt) == "Nightly"


def test_a_job_that_moved_to_another_group_is_followed(bt):
    store_groups(bt, "N" * 14 + "C" * 8)
    assert main_group(bt) == "Nightly"
    store_groups(bt, "C", first=22)
    assert main_group(bt) == "Continuous"


@pytest.mark.both_engines
def test_the_latest_build_is_that_of_the_newest_commit(bt):
    shas = make_repository(bt.folder / "repo", {"a": None, "b": "a", "c": "b", "topic": "a"})

    def build(hour, name, branch="main"):
        one = record(hour, hour, sha=shas[name], branch=branch, ts=FIRST_TS + hour * 3600)
        bt.run("import", write_lines(bt.folder / "one.json", one), repo="repo")

    def latest(**params):
        return next(r["seconds"] for r in bt.view("sections", **params) if r["key"] == "Build")

    for hour, name in enumerate("cba", 2):
        build(hour, name)
    assert latest() == latest(name="gcc") == bt.view("jobs")[0]["seconds"] == 2
    assert latest(commit=shas["a"][:9]) == 4
    for params in ({}, {"all_jobs": True}):
        assert [row["commit"] for row in bt.view("check", **params)] == [shas["c"]]

    build(5, "topic", branch="topic")
    assert (latest(), latest(branch="main")) == (5, 2)
