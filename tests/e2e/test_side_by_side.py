"""Time that overlaps is never added up. The builds are synthetic."""

import random

import pytest
from harness import CASES
from timings_data import record, write_lines


def store(bt, *builds):
    """Each build is its total and its runs, as (key, start, seconds)."""
    lines = []
    for number, (total, runs) in enumerate(builds, 1):
        sections = [
            {
                "name": key.split("/")[-1],
                "depth": key.count("/"),
                "parent": key.rpartition("/")[0],
                "start": start,
                "seconds": seconds,
            }
            for key, start, seconds in runs
        ]
        lines.append(record(number, total, sections=sections))
    write_lines(bt.folder / "history.jsonl", *lines)
    bt.run("import", "history.jsonl")


def trend(bt, key):
    return [row["value"] for row in bt.view("trend", step="section", key=key)]


@pytest.mark.both_engines
def test_more_ranks_are_no_regression(bt):
    history = CASES / "sections-side-by-side" / "history.jsonl"
    bt.run("import", history)
    about = pytest.approx(100, abs=2)

    assert trend(bt, "Solve") == [about] * 12
    assert bt.view("changes") == []
    assert [row["bands"][1][2] for row in bt.view("stack")] == [about] * 12
    assert bt.view("summary", topic="section")[0]["value"] == about
    [solve] = [row for row in bt.view("compare", base=1, build=12) if row["key"] == "Solve"]
    assert (solve["before"], solve["after"]) == (about, about)
    bt.run("check", budget="section:Solve=110s")
    bt.run("check", budget="section:Solve=90s", status=3)


@pytest.mark.both_engines
def test_a_section_has_the_seconds_that_its_runs_cover(bt):
    pick = random.Random(1)
    builds = [
        [(pick.choice("ABC"), pick.randrange(60), pick.randrange(30)) for _ in range(8)]
        + [("A", 0, 1)]
        for _ in range(30)
    ]
    store(bt, *((90, runs) for runs in builds))

    def covered(runs, keys):
        return len({at for key, a, n in runs if key in keys for at in range(a, a + n)})

    assert trend(bt, "A") == [covered(runs, "A") for runs in builds]
    heights = [sum(band[2] for band in row["bands"]) for row in bt.view("stack")]
    assert heights == pytest.approx([covered(runs, "ABC") for runs in builds], abs=0.01)


def test_different_sections_share_the_time_in_a_stack(bt):
    runs = [("Build", 0, 20), ("Docs", 20, 40), ("Docs/Draw", 20, 10), ("Test", 20, 100)]
    store(bt, (120, runs), (120, runs))

    bands = {key: seconds for key, _, seconds in bt.view("stack")[0]["bands"]}
    assert bands == {"Build": 20, "Docs": 20, "Docs/Draw": 5, "Test": 80}
    assert trend(bt, "Test") == [100, 100]
    after = {row["key"]: row["after"] for row in bt.view("compare", base=1, build=2)}
    assert after["(overlap of sections)"] == -40
