"""Compare, and the static site held to the server. The browser's side is compare.test.js."""

import ctest_xml as x
import pytest
from browser import each_test_of, served_and_static
from site_data import views
from timings_data import record, write_lines

pytestmark = [pytest.mark.sqlite_only, pytest.mark.xdist_group("compare")]

DAY = 86_400


def section(key, start, seconds):
    parent, _, name = key.rpartition("/")
    return dict(name=name, depth=key.count("/"), parent=parent, start=start, seconds=seconds)


def timed(number, **fields):
    """Test runs twice, Docs runs beside it, and Build takes 60 s longer from the ninth commit.

    From the 13th, the parts of Build change by amounts whose sum is 0, but not in floating point.
    """
    build = 160 if number >= 9 else 100
    drift = 0.1 if number >= 13 else 0
    sections = [
        section("Build/Link", 10, build - 70.3 + drift),
        section("Build/Lint", 1, 1.1 + 2 * drift),
        section("Build", 0, build),
        section("Test", build, 292),
        section("Test", build + 292, 292),
        section("Docs", build + 564, 30),
    ]
    url = f"https://ci.example/jobs/{number}"
    usual = {"sha": f"77{number + 15}e28".ljust(40, "a"), "branch": "main", "url": url}
    return record(number, build + 600, **{"sections": sections, **usual, **fields})


def store_dashboard(bt, number, slow_ms, **flags):
    identity = {"stamp": f"s-{number}-CI", "name": "ctest"}
    start = x.START + number * DAY
    targets = x.target("core", x.command("a.o", slow_ms), x.command("b.o", 100))
    targets += x.target("app", x.command("c.o", 200))
    build = x.build_xml(targets, start=start, seconds=slow_ms // 1000 + 1, **identity)
    tests = x.test_xml(x.test("solve", 3), start=start + slow_ms // 1000 + 1, seconds=5, **identity)
    x.store(bt, build, tests, commit=f"{number}234567".ljust(40, "b"), branch="main", **flags)


@pytest.fixture(scope="module")
def stored(module_bt):
    bt = module_bt
    retry = timed(
        14, exit_code=1, pipeline_id="99", total_seconds=20, sections=[section("Build", 0, 20)]
    )
    retry["ts"] += 1000
    others = [timed(n, job="port", branch="port", sha=f"{n}" * 20) for n in (20, 21)]
    proposed = timed(22, branch="feature")
    write_lines(bt.folder / "all.jsonl", *map(timed, range(1, 15)), retry, *others, proposed)
    bt.run("import", "all.jsonl")
    store_dashboard(bt, 1, 9000)
    store_dashboard(bt, 2, 29_000)
    return bt


@pytest.fixture(scope="module")
def urls(stored):
    with served_and_static(stored) as urls:
        yield urls


@each_test_of("compare")
def test_in_a_browser(chromium, stored, urls, web_test):
    builds = {
        row["id"]: f"{row['name']} {row['branch']} {row['status']}" for row in stored.view("builds")
    }
    chromium.run(web_test, urls, builds=builds)


def deltas(bt, **choice):
    return {
        (row["step"], row["key"], row["within"]): row["delta"]
        for row in bt.view("compare", **choice)
    }


def test_the_sections_of_every_depth_add_up(stored):
    assert deltas(stored, base=8, build=9, nested=True) == {
        ("build", "", None): 60,
        ("section", "Build", None): 60,
        ("section", "Build/Link", "Build"): 60,
        ("section", "Build/Lint", "Build"): 0,
        ("section", "(outside sections)", "Build"): 0,
        ("section", "Test", None): 0,
        ("section", "Docs", None): 0,
        ("section", "(overlap of sections)", None): 0,
    }


def test_the_stages_of_a_dashboard_add_up_and_no_target_is_made_up(stored):
    found = deltas(stored, name="ctest", step=["build", "section", "target"])
    assert {key: delta for (_, key, _), delta in found.items()} == {
        "": 20,
        "Build": 20,
        "Test": 0,
        "core": 20,
        "app": 0,
    }


def test_a_failed_build_has_no_difference(stored):
    assert set(deltas(stored, build=15).values()) == {None}


def test_a_target_that_a_failure_cut_short_is_not_faster(bt):
    store_dashboard(bt, 1, 9000)
    targets = x.target("core", x.command("b.o", 100)), x.target("app", x.command("c.o", result=1))
    error = x.element("Error", x.text("Text", "no"))
    identity = {"stamp": "s-2-CI", "name": "ctest", "start": x.START + 2 * DAY}
    x.store(bt, x.build_xml(*targets, extra=error, seconds=1, **identity), branch="main")
    rows = bt.view("compare", base=1, build=2)
    assert [(row["key"], row["delta"]) for row in rows if row["delta"] is not None] == [("b.o", 0)]
    assert not any(row["cause"] or row["explanation"] for row in rows)


def test_what_one_build_did_not_record_has_no_difference(bt):
    for n, size in (1, None), (2, 500):
        target = x.target("t", x.command("a.o", size=size))
        x.store(bt, x.build_xml(target, stamp=f"s-{n}-CI", start=x.START + n * DAY, seconds=n))
    [row] = bt.view("compare", metric="size", step="command")
    assert (row["after"], row["delta"], row["cause"]) == (500, None, None)
    assert row["note"] == "only one of the builds recorded size"
    assert deltas(bt, step="section") == {("section", "Build", None): 1}


def test_timings_have_no_count_of_warnings(stored):
    assert (
        "no step of either build has"
        in stored.run("compare", build=9, metric="warnings", status=1).stderr
    )
    assert deltas(stored, name="ctest", metric="warnings") == {("build", "", None): 0}


def test_the_site_has_the_own_time_of_a_section_that_ran_beside_another(stored, urls):
    elapsed = views(stored.folder / "site", "0-line-14")["elapsed"]
    assert {row["seconds"] for row in elapsed if row["key"] == "Docs"} == {30}
