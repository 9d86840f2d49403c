"""The view of tests across builds, and since when they fail."""

import ctest_xml as x
import pytest

DAY = 86400
DATES = ("failing_since", "last_passed")


def store_day(bt, day, statuses, *, branch="main", host="ci"):
    tests = [x.test(name, status=status, output=f"{name} {day}") for name, status in statuses]
    stamp = f"202601{day:02}-0300-Nightly"
    part = x.test_xml(*tests, start=x.START + (day - 1) * DAY, stamp=stamp, host=host)
    x.store(bt, part, branch=branch, commit=f"{day:02}" * 20)


def test_matches_that_lie_far_apart(bt):
    store_day(bt, 1, [(f"t{number}", "passed") for number in range(120)])
    found = [row["test"] for row in bt.view("results", match="T1")]
    assert found == [f"t{number}" for number in (1, *range(10, 20), *range(100, 120))]


@pytest.mark.both_engines
def test_since_when_a_test_fails(bt):
    # Out of order, which must not matter.
    store_day(bt, 7, [("ok", "passed"), ("io", "failed"), ("new", "failed"), ("off", "notrun")])
    store_day(bt, 1, [("io", "failed")])
    store_day(bt, 2, [("io", "passed")])
    store_day(bt, 4, [("io", "notrun")])
    store_day(bt, 3, [("io", "failed"), ("io", "passed")])
    store_day(bt, 5, [("ok", "passed")])
    store_day(bt, 6, [("io", "passed")], branch="fix")
    store_day(bt, 6, [("io", "passed")], host="desk")
    store_day(bt, 7, [("io", "failed")], host="desk")
    x.store(bt, x.build_xml(start=x.START + 9 * DAY, stamp="20260110-0300-Nightly"))

    def since(**params):
        return [
            (row["site"], row["test"], *((row[key] or "")[8:10] for key in DATES))
            for row in bt.view("results", **params)
        ]

    assert since() == [
        ("desk", "io", "07", "06"),
        ("ci", "io", "03", "02"),
        ("ci", "new", "07", ""),
        ("ci", "off", "", ""),
        ("ci", "ok", "", ""),
    ]
    assert since(start="2026-01-01") == [("ci", "io", "01", "")]
    assert since(start="2026-01-03", days=3, status="failed") == [
        ("ci", "io", "03", "02"),
        ("ci", "io", "01", ""),
    ]
    [row] = bt.view("results", site="ci", match="IO", columns="all")
    assert (row["failing_since_commit"], row["output"]) == ("03" * 20, "io 7")
    assert [row["run"] for row in bt.view("results", start="2026-01-03")] == [1, 2]

    assert "these are 2 of 5 results" in bt.run("results", limit=2).stderr
    assert "these are 1 of 4 results" in bt.run("results", limit=1, match="o").stderr
    assert "results" not in bt.run("results", limit=5).stderr
