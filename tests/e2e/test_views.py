"""Choosing builds, filtering rows, and the formats."""

import csv
import io
import json

import ctest_xml as x
import pytest

pytestmark = pytest.mark.both_engines

DAY = 86_400
ODD = '=1+1,"<b>|\n\x7fé'


def night(number, core_ms=2000, result=0, status="passed"):
    identity = {"stamp": f"2026010{number}-0100-Nightly", "start": x.START + (number - 1) * DAY}
    core = x.command("core.o", core_ms, result=result, body=x.measurement("load", number))
    build = x.build_xml(
        x.target("core", core, kind="STATIC_LIBRARY", tags=["lib", "hot"]),
        x.target("util", x.command("util.o", 500), kind="OBJECT_LIBRARY", tags=["lib"]),
        x.target(ODD, x.command("app.o", 3000), x.command("app", 100, kind="Link")),
        loose=x.command("gen.h", 50, kind="Custom") + x.command(None, 9000, kind="CmakeBuild"),
        extra=x.element("Error", x.text("Text", "no")) if result else "",
        **identity,
    )
    solve = x.test("solve", number, status=status, body=x.measurement("steps", 10 * number))
    return build, x.test_xml(solve, x.test("io", output="read <ok>", tags=["fast"]), **identity)


@pytest.fixture
def nights(bt):
    x.store(bt, *night(1), commit="aaa111")
    x.store(bt, *night(2, 10, result=1, status="failed"), commit="bbb222")
    x.store(bt, *night(3, 4000), commit="ccc333")
    return bt


def column(rows, name):
    return [row[name] for row in rows]


def test_builds_are_chosen_by_any_part_of_their_identity(nights):
    for choice, ids in [
        ({}, [3, 2, 1]),
        ({"group": "Nightly", "site": "ci", "name": "gcc", "project": "default"}, [3, 2, 1]),
        ({"commit": "BBB"}, [2]),
        ({"start": "2026-01-02"}, [2]),
        ({"start": x.START}, [1]),
        ({"start": "2026-01-02T22:00:00 EST"}, [3]),
        ({"start": "20260102-0100"}, [2]),
        ({"start": x.START + 1}, []),
        ({"site": "other"}, []),
    ]:
        assert column(nights.view("builds", **choice), "id") == ids, choice


def test_filters_by_type_and_label(nights):
    for view, choice, keys in [
        ("targets", {"type": "library"}, ["core"]),
        ("targets", {"type": ["library", "object"]}, ["core", "util"]),
        ("targets", {"label": ["lib", "hot"]}, ["core"]),
        ("commands", {"type": "executable", "kind": "link"}, ["app"]),
        ("commands", {"type": "custom"}, ["gen.h"]),
        ("commands", {"label": "lib"}, ["core.o", "util.o"]),
        ("commands", {"match": "UTIL"}, ["util.o"]),
        ("tests", {"label": "fast"}, ["io"]),
        ("tests", {"status": "failed", "build": 2}, ["solve"]),
    ]:
        rows = nights.view(view, **choice)
        assert column(rows, "key" if view == "commands" else "name") == keys, choice


def test_sorting_puts_what_is_absent_last_and_agrees_with_a_limit(nights):
    for sort in ("seconds", "-seconds", "size", "-size", "-key"):
        rows = nights.view("commands", sort=sort)
        values = column(rows, sort.lstrip("-"))
        known = sorted((v for v in values if v is not None), reverse=sort[0] == "-")
        assert values == known + [None] * (len(values) - len(known))
        for limit in (0, 1, 2, 100):
            assert nights.view("commands", sort=sort, limit=limit) == rows[:limit]


def test_trends_leave_out_what_failed(nights):
    for choice, values in [
        ({}, [60, 60]),
        ({"step": "target", "key": "core"}, [2, 4]),
        ({"step": "command", "key": "util.o"}, [0.5, 0.5, 0.5]),
        ({"key": "core.o", "metric": "load"}, [1, 3]),
        ({"key": "core.o", "metric": "peak_rss"}, []),
        ({"step": "test", "key": "solve", "metric": "steps"}, [10, 30]),
    ]:
        assert column(nights.view("trend", **choice), "value") == values, choice


def test_text_stays_text_in_every_format(nights):
    def written(form):
        return nights.run("targets", type="executable", columns="name,seconds", format=form).stdout

    assert json.loads(written("jsonl")) == {"name": ODD, "seconds": 3.1}
    cell = "'" + ODD.replace("\x7f", "\ufffd")
    assert list(csv.reader(io.StringIO(written("csv"))))[1] == [cell, "3.1"]
    assert written("markdown").splitlines()[2] == '| =1+1,"\\<b\\>\\|  é | 3.1 s |'
    assert written("table").splitlines() == [
        "name           seconds",
        '=1+1,"<b>| \ufffdé    3.1 s',
    ]


def test_a_tests_output_comes_on_request(nights):
    assert "output" not in nights.view("tests")[0]
    assert nights.view("tests", match="io", columns="output") == [{"output": "read <ok>"}]


@pytest.mark.both_engines
def test_a_metric_that_no_build_has_is_told_with_those_there_are(nights):
    for view, choice, status, message in [
        ("changes", {"metric": "stepz"}, 1, "size, steps, warnings; did you mean 'steps'?"),
        ("changes", {"metric": "load"}, 1, "a measurement of commands, which only trend follows"),
        ("changes", {"metric": "steps", "step": "target"}, 1, "steps; choose from seconds, size"),
        ("changes", {"metric": "peak_rss"}, 0, "no recent build has recorded peak_rss; choose"),
        ("compare", {"metric": "secnds"}, 1, "did you mean 'seconds'?"),
        ("trend", {"key": "core.o", "metric": "lod"}, 1, "choose from load, seconds, size"),
        ("trend", {"key": "solve", "metric": "load"}, 1, "no build has the metric 'load' for"),
        ("trend", {"key": "core", "metric": "x"}, 2, "choose from seconds, cpu_seconds"),
    ]:
        assert message in nights.run(view, status=status, **choice).stderr
    for view, choice in [
        ("changes", {"metric": "steps"}),
        ("changes", {"metric": "size"}),
        ("changes", {"metric": "stepz", "build": 99}),
        ("trend", {"key": "io", "metric": "steps"}),
    ]:
        done = nights.run(view, format="jsonl", **choice)
        assert done.stdout == "" and "metric" not in done.stderr


def test_mistakes_are_named(nights):
    for view, choice, status, message in [
        ("targets", {"name": "gxc"}, 1, "no job 'gxc' (did you mean 'gcc'?)"),
        ("trend", {"key": "nothing"}, 1, "has no step 'nothing'"),
        ("trend", {"step": "target"}, 2, "needs its key"),
        ("trend", {"key": "core", "metric": "load"}, 2, "no metric 'load'"),
        ("targets", {"lable": "x"}, 2, "did you mean '--label'?"),
        ("targets", {"type": "dll"}, 2, "choose from object, library"),
        ("targets", {"sort": "time"}, 2, "no column 'time'"),
        ("builds", {"start": "1/2/2026"}, 2, "is not a time"),
        ("builds", {"limit": "-1"}, 2, "whole number"),
    ]:
        done = nights.run(view, status=status, **choice)
        assert message in done.stderr and done.stdout == ""


def test_a_damaged_file_is_an_error(nights):
    nights.sql("UPDATE blobs SET data = sha256")
    assert "missing or damaged" in nights.run("tests", columns="output", status=1).stderr


def test_a_build_that_is_named_stands_for_its_job(nights):
    x.store(nights, x.build_xml(name="clang"), commit="ddd444")
    for choice, names in [
        ({}, ["clang", "gcc"]),
        ({"build": 1}, ["gcc"]),
        ({"commit": "ddd"}, ["clang"]),
        ({"start": "2026-01-01"}, ["clang", "gcc"]),
        ({"start": "2026-01-03"}, ["gcc"]),
        ({"build": 99}, []),
    ]:
        assert column(nights.view("jobs", **choice), "name") == names, choice


@pytest.mark.both_engines
def test_of_a_test_that_repeats_the_last_pass_counts(bt):
    runs = x.test("t", 1), x.test("t", 2), x.test("t", 3, status="failed")
    x.store(bt, x.test_xml(*runs))
    assert column(bt.view("trend", key="t"), "value") == [2]
