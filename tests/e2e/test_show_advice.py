"""Advice and the cost of headers where people see them: sites, trends and the report of `check`.

The compiles are GCC's, but their times are set, so that no figure depends on the load.
"""

import json
import shutil

import pytest
from browser import each_test_of, served_and_static
from launching import Workspace

READERS = 7
HEAVY = "".join(f"int heavy{n}(int);\n" for n in range(3000))
FILES = {
    "include/util.h": "#pragma once\n\nint util(int);\n",
    "include/heavy.h": "#pragma once\n" + HEAVY,
    "include/light.h": "int light(int);\n",
    **{f"reader{n}.c": f'#include "util.h"\nint reader{n};\n' for n in range(READERS)},
    **{f"other{n}.c": f"int other{n};\n" for n in range(2)},
}
ADDED = {"include/util.h": '#pragma once\n#include "heavy.h"\nint util(int);\n'}
HEAVY_SECONDS = 2


def add_build(bt, number, files, heavy_seconds=HEAVY_SECONDS, **params):
    project = Workspace(bt.folder / "project")
    shutil.rmtree(project.log, ignore_errors=True)
    project.write(FILES | files)
    project.run("git", "init")
    for source in sorted(project.folder.glob("*.c")):
        project.launch("gcc", "-MD", "-Iinclude", "-c", source.name, "-o", f"{source.stem}.o")
    # After the files were written, and after the build before has ended.
    start = project.records()[0]["start_us"] + number * 20 * 10**6
    for path in sorted(project.log.glob("[0-9]*.json")):
        record = json.loads(path.read_text())
        copy = project.log / "evidence" / record["depfile_copy"]
        inputs = copy.read_text()
        copy.write_text(inputs.replace(str(record["start_us"]), str(start)))
        took = int((0.1 + ("heavy.h" in inputs) * heavy_seconds) * 10**6)
        path.write_text(json.dumps(record | {"start_us": start, "wall_us": took, "cpu_us": took}))
        start += took
    params = {"branch": "main", "name": "gcc", "commit": f"{number}" * 40} | params
    bt.run("import", project.log, **params)


@pytest.fixture
def builds(bt):
    add_build(bt, 1, ADDED, heavy_seconds=1)
    add_build(bt, 2, ADDED)


def new_includes(bt, status):
    (result,) = json.loads(bt.run("check", branch="topic", format="json", status=status).stdout)
    return result["includes"]


def test_a_new_include_has_its_cost_even_if_the_check_passes(bt):
    add_build(bt, 1, {})
    add_build(bt, 2, ADDED, heavy_seconds=0.004, branch="topic")
    (added,) = new_includes(bt, 0)
    assert (added["file"], added["line"], added["commands"]) == ("include/util.h", 2, READERS)
    assert 0 < added["cpu_seconds"] < READERS * 0.104
    report = bt.run("check", branch="topic", format="markdown").stdout
    assert '- `include/util.h:2` now includes `"heavy.h"`, which costs about ' in report


def test_a_header_that_two_new_lines_bring_in_is_paid_for_once(bt):
    add_build(bt, 1, {})
    twice = {"reader0.c": '#include "heavy.h"\n#include "util.h"\n'}
    cheap = {"other0.c": '#include "light.h"\n#if 0\n#include "heavy.h"\n#endif\n'}
    add_build(bt, 2, ADDED | twice | cheap, branch="topic")
    *heavy, light = new_includes(bt, 3)
    assert sum(row["commands"] for row in heavy) == READERS
    assert sum(row["cpu_seconds"] for row in heavy) == pytest.approx(READERS * HEAVY_SECONDS, 0.3)
    assert (light["name"], light["commands"]) == ('"light.h"', 1)


def test_an_include_that_was_moved_costs_nothing(bt):
    add_build(bt, 1, ADDED)
    add_build(bt, 2, {"reader0.c": '#include "heavy.h"\n#include "util.h"\n'}, branch="topic")
    assert new_includes(bt, 0) == []


def test_a_header_has_an_estimated_trend_that_is_no_change(bt, builds):
    key = "include/heavy.h"
    rows = [bt.view("headers", build=build, match=key)[0] for build in (1, 2)]
    for metric in "seconds", "count":
        trend = bt.view("trend", step="header", key=key, metric=metric)
        assert [(p["value"], p["basis"]) for p in trend] == [(r[metric], r["basis"]) for r in rows]
    assert rows[0]["basis"] == "estimated" and rows[0]["seconds"] < rows[1]["seconds"]
    assert bt.view("trend", key=key, metric="count") == trend
    assert "estimated" in bt.run("trend", key=key).stderr
    assert "has no header 'no.h'" in bt.run("trend", step="header", key="no.h", status=1).stderr
    assert bt.view("changes", step="header") == []


@pytest.fixture(scope="module")
def urls(module_bt):
    add_build(module_bt, 1, ADDED, heavy_seconds=1)
    add_build(module_bt, 2, ADDED)
    module_bt.run("section", "Build", "--", "true")
    module_bt.run("import", "timings.json", name="plain", branch="main")
    with served_and_static(module_bt) as urls:
        yield urls


@pytest.mark.xdist_group("advice")
def test_the_index_has_the_advice_or_says_why_not(module_bt, urls):
    page = (module_bt.folder / "site" / "index.html").read_text()
    assert "<code>include/util.h:2</code>" in page and "less CPU time" in page
    assert "Nothing worth doing" in page


@each_test_of("advice")
def test_in_a_browser(chromium, urls, web_test):
    chromium.run(web_test, urls)
