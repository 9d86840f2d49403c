"""Units, filters and the overview, and the UI in Firefox, on PostgreSQL and behind nginx."""

import contextlib
import json

import ctest_xml as x
import pytest
from browser import Browser, each_test_of, served_and_static
from nginx_harness import behind_tls
from server_harness import Server, make_token
from timings_data import record, write_lines

pytestmark = pytest.mark.sqlite_only


def store_measured(bt):
    """Builds 1 to 12 of ci / gcc. A test's `size` grows in the seventh, a target in the last."""
    files = [x.command(f"f{n}.o", 1000 - n) for n in range(300)]
    for n in range(12):
        given = {"elapsed_milliseconds": 250, "ratio": 1.000049, "size": 20480 if n > 5 else 2048}
        body = "".join(x.measurement(*pair) for pair in given.items())
        body += x.measurement("cpu_time_seconds", 90)
        targets = [
            x.target("mesh", x.command("a.o", 100), x.command("b.o", 200), tags=["geometry"]),
            x.target("core", *files[: 300 if n == 11 else 1], kind="STATIC_LIBRARY"),
        ]
        identity = {"stamp": f"s-{n}-CI", "start": x.START + n * 86_400}
        tests = x.test_xml(x.test("solve", 250.123, body=body), **identity)
        x.store(bt, x.build_xml(*targets, **identity), tests, commit=f"{n + 1:040x}")


def store_jobs(bt):
    """Seven jobs of the site `slow` have got slower, and one of `alder` has only two builds."""
    records = [
        record(n, 200 if n > 8 and machine == "slow" else 100, machine=machine, job=job)
        for machine, job, count in [
            *(("slow", f"job{n}", 16) for n in range(7)),
            ("alder", "steady", 16),
            ("alder", "young", 2),
            ("birch", "young", 2),
        ]
        for n in range(1, count + 1)
    ]
    bt.run("import", write_lines(bt.folder / "history.jsonl", *records))


@pytest.fixture(scope="module")
def stored(module_bt):
    store_measured(module_bt.as_fixture())
    store_jobs(module_bt.as_fixture())
    return module_bt


@pytest.fixture(scope="module")
def urls(stored):
    with served_and_static(stored) as urls:
        yield urls


@each_test_of("tables")
def test_in_a_browser(chromium, urls, web_test):
    chromium.run(web_test, urls)


@pytest.mark.once
@pytest.mark.xdist_group("tables")
def test_the_main_pages_in_firefox(urls):
    with contextlib.closing(Browser("firefox")) as firefox:
        for mode in urls:
            firefox.run(("walk", "the main pages", mode), urls)


@pytest.mark.parametrize("bt", ["postgresql"], indirect=True)
def test_the_main_pages_on_postgresql(chromium, bt):
    store_measured(bt.as_fixture())
    store_jobs(bt.as_fixture())
    with Server(bt) as server:
        chromium.run(("walk", "the main pages", "served"), {"served": server.url + "/"})


@each_test_of("session")
def test_signing_in_behind_nginx(chromium, bt, server, web_test):
    bt.run("project", "create", "Secret")
    x.store(bt, x.build_xml(x.target("mesh", x.command("hidden.o"))), project="Secret")
    tokens = {"reader": make_token(bt, project="Secret", role="read")}
    tokens["admin"] = make_token(bt, role="admin")
    with behind_tls(bt.folder, server) as url:
        chromium.run(web_test, {"served": url}, **tokens)


@pytest.mark.xdist_group("tables")
@pytest.mark.parametrize(
    ("metric", "shown"),
    [
        ("elapsed_milliseconds", "250"),
        ("ratio", "1.000049"),
        ("size", "20480"),
        ("cpu_time_seconds", "1 min 30 s"),
    ],
)
def test_a_measurement_gets_no_unit_from_its_name(stored, metric, shown):
    table = stored.run("trend", build=12, key="solve", metric=metric, columns="value").stdout
    assert table.splitlines()[-1].strip() == shown


@pytest.mark.xdist_group("tables")
def test_a_change_of_a_measurement_is_a_plain_number(stored):
    choice = {"site": "ci", "metric": "size", "step": "test", "columns": "delta,explanation"}
    table = stored.run("changes", **choice).stdout
    assert table.split()[2] == "18432" and "has 18432 more `size`" in table


def test_a_sum_has_no_rounding_errors(bt):
    sections = [{"name": "Part", "seconds": s, "depth": 0, "parent": ""} for s in (0.1, 0.2)]
    bt.run("import", write_lines(bt.folder / "history.jsonl", record(sections=sections)))
    choice = {"key": "Part", "columns": "value"}
    assert bt.run("trend", format="csv", **choice).stdout == "value\n0.3\n"
    assert json.loads(bt.run("trend", format="json", **choice).stdout) == [{"value": 0.3}]
