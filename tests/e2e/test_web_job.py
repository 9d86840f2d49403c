"""A job's page and a step's history: failures, gaps, branches and groups. Synthetic builds.

The browser's tests are in web/tests/job.test.js.
"""

import subprocess

import ctest_xml as x
import pytest
from browser import each_test_of, served_and_static
from harness import BINARY
from timings_data import FIRST_TS, record, write_lines

pytestmark = pytest.mark.xdist_group("job")

LOG = "https://lab.example/g/p/-/jobs/"


def timed(number, job, build, test=300, **fields):
    sections = [
        {"name": name, "depth": 0, "parent": "", "seconds": seconds}
        for name, seconds in (("Build", build), ("Test", test))
        if seconds
    ]
    fields = {"branch": "main", "url": f"{LOG}{number}", "sections": sections, **fields}
    return record(number, build + (test or 0), job=job, **fields)


def store_tests(bt, site, number, seconds, status="passed", group="Nightly"):
    identity = {"host": site, "name": "suite", "stamp": f"s-{number}-{group}"}
    xml = x.test_xml(x.test("solve", seconds, status=status), start=x.START + number, **identity)
    x.store(bt, xml, commit=f"{number:040x}", branch="main")


@pytest.fixture(scope="module")
def stored(module_bt):
    bt = module_bt
    records = [
        timed(n, "broken", 900 if n > 8 else 600, exit_code=int(n > 16)) for n in range(1, 25)
    ]
    records += [timed(n, "gaps", 600, None if n == 3 else 300) for n in range(1, 9)]
    records[-4] |= {"total_seconds": None, "sections": []}
    records.append(timed(8, "gaps", 20, exit_code=1, pipeline_id="99", ts=FIRST_TS + 40_000))
    records += [timed(n, "topic", 900 if n > 38 else 600, branch="fix") for n in range(31, 47)]
    records += [timed(n, "broken", 50, branch="fix") for n in (31, 32)]
    records.append(record(1, None, job="untimed", branch="main", sections=[]))
    bt.run("import", write_lines(bt.folder / "history.jsonl", *records))
    for number in 1, 2, 3:
        store_tests(bt, "fast", number, 10, "failed" if number == 2 else "passed")
        store_tests(bt, "slow", number, 100)
    store_tests(bt, "fast", 4, 10, group="Experimental")
    launch = [BINARY.with_name("buildtrend-launch"), "gcc", "-c", "a.c", "-o", "a.o"]
    (bt.folder / "a.c").write_text("int a;\n")
    env = {**bt.env, "BUILDTREND_LOG": bt.folder / "launched"}
    subprocess.run(launch, cwd=bt.folder, env=env, check=True)
    bt.run("import", "launched", site="desk", name="measured", commit=f"{1:040x}")
    return bt


@pytest.fixture(scope="module")
def urls(stored):
    with served_and_static(stored) as urls:
        yield urls


def build_at(bt, number, **job):
    return bt.view("builds", commit=f"{number:040x}", **job)[0]["id"]


@pytest.mark.sqlite_only
@each_test_of("job")
def test_in_a_browser(chromium, stored, urls, web_test):
    builds = {site: build_at(stored, 2, site=site) for site in ("fast", "slow")}
    builds["measured"] = build_at(stored, 1, site="desk")
    chromium.run(web_test, urls, **builds, fix=build_at(stored, 40, name="topic"))


@pytest.mark.both_engines
def test_failures_are_given_on_request(bt):
    for number in 1, 2, 3:
        store_tests(bt, "fast", number, 10, {2: "failed", 3: "notrun"}.get(number, "passed"))
    rows = bt.view("trend", key="solve", failures=True)
    assert [(row["value"], row["failed"]) for row in rows] == [(10, False), (None, True)]
    assert len(bt.view("trend", key="solve")) == 1

    rerun = timed(1, "gcc", 20, exit_code=1, pipeline_id="99", ts=FIRST_TS + 40_000)
    bt.run("import", write_lines(bt.folder / "history.jsonl", timed(1, "gcc", 600), rerun))
    assert [row["status"] for row in bt.view("stack", name="gcc")] == ["passed"]
    assert [row["seconds"] for row in bt.view("stack", name="gcc", failures=True)] == [900, 320]
    for key in {}, {"key": "Build"}:
        rows = bt.view("trend", name="gcc", failures=True, **key)
        assert [row["failed"] for row in rows] == [False, True]


@pytest.mark.sqlite_only
def test_rows_name_a_branch_that_is_not_the_default(stored):
    def branches(view, **params):
        return {row["branch"] for row in stored.view(view, **params)}

    build = build_at(stored, 32, name="broken")
    assert branches("trend", build=build) == branches("changes", branch="main") == {None}
    assert branches("trend", build=build, own_branch=True) == {"fix"}
    assert branches("stack", name="topic") == branches("changes", branch="fix") == {"fix"}


@pytest.mark.sqlite_only
def test_too_little_history_in_some_jobs_is_told(stored):
    jobs = stored.view("jobs", site="alder")
    assert {job["name"] for job in jobs if job["too_little_history"]} == {"topic", "untimed"}
    told = stored.run("changes", site="alder", step="test").stderr
    assert "too little history in 1 of 3 jobs, such as 'untimed'" in told


@pytest.mark.sqlite_only
def test_gaps_are_given_on_request(stored):
    rows = stored.view("trend", name="gaps", key="Test", gaps=True)
    assert [row["value"] for row in rows] == [300, 300, None, 300, None, 300, 300, 300]
    assert not any(row["failed"] for row in rows)
    assert len(stored.view("trend", name="gaps", key="Test")) == 6


@pytest.mark.both_engines
def test_a_ctest_stage_has_a_history_even_if_it_took_no_whole_second(bt):
    for number, seconds in enumerate((0, 1), 1):
        start, stamp = x.START + 100 * number, f"s-{number}-Nightly"
        times = x.text("StartConfigureTime", start - 2) + x.text("EndConfigureTime", start)
        configured = x.site(x.element("Configure", times), stamp=stamp)
        built = x.build_xml(start=start, stamp=stamp)
        tested = x.test_xml(x.test("solve", 0.4), start=start + 60, seconds=seconds, stamp=stamp)
        x.store(bt, configured, built, tested, commit=f"{number:040x}")
    assert [row["value"] for row in bt.view("trend", step="section", key="Test")] == [0, 1]
    [stage] = [row for row in bt.view("compare", step="section") if row["key"] == "Test"]
    assert (stage["before"], stage["after"]) == (0, 1) and stage["cause"] != "added"
