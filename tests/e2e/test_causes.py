"""A real slow-down is explained from its first build. bench/causes.py does this at large.

A file compiles in a few hundredths of a second, and with <regex> some thirty times slower, so no
load hides it. Load may add a finding of `machine` anywhere, which these tests leave aside.
"""

import json
import re
import shutil

import pytest
from cmake_project import Project

READERS = 3
UTIL = "#pragma once\n" + "".join(f"int util{n}(int);\n" for n in range(10))
CXX_PROJECT = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
project(sample CXX)
file(GLOB sources src/*.cpp)
add_library(sample SHARED ${sources})
target_include_directories(sample PRIVATE include)
""",
    "include/util.h": UTIL,
    **{
        f"src/reader{n}.cpp": f'#include "util.h"\nint reader{n}() {{ return util{n}(1); }}\n'
        for n in range(READERS)
    },
    **{f"src/other{n}.cpp": f"int other{n}() {{ return {n}; }}\n" for n in range(3)},
}
HEAVY = {"include/util.h": UTIL + "#include <regex>\n"}
CULPRIT = f"`include/util.h:12` now includes `<regex>`, which {READERS} files read"

FORTRAN_PROJECT = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
project(sample Fortran)
file(GLOB sources src/*.F90)
add_library(sample SHARED ${sources})
target_include_directories(sample PRIVATE include)
""",
    "include/util.inc": "x = x + 1\n",
    "include/series.inc": "".join(f"if (x > {n}) x = sin(x) * {n}\n" for n in range(2500)),
    **{
        f"src/reader{n}.F90": f'subroutine reader{n}(x)\n#include "util.inc"\nend\n'
        for n in range(READERS)
    },
    **{f"src/other{n}.F90": f"subroutine other{n}(x)\nx = {n}\nend\n" for n in range(3)},
}


def with_history(bt, files, *options):
    project = Project(bt, files, *options)
    for _ in range(3):
        project.add_build()
    return project


def findings(rows, besides=("machine",)):
    return [row for row in rows if row["cause"] not in (None, *besides)]


def assert_sentence(finding, commit, culprit=CULPRIT):
    assert (finding["cause"], finding["basis"]) == ("code", "measured")
    pattern = rf"Since {commit[:7]} the build takes [\d.]+ m?s longer: {re.escape(culprit)}"
    assert re.match(pattern, finding["explanation"]), finding["explanation"]


def check(bt, status, **params):
    (result,) = json.loads(bt.run("check", status=status, format="json", **params).stdout)
    return result


def test_an_include_is_named_from_the_first_slow_build_and_the_views_agree(bt):
    project = with_history(bt, CXX_PROJECT, "-GNinja")
    branched = bt.folder / "branched.db"
    shutil.copy(bt.db, branched)
    slow = project.add_build(HEAVY)
    project.store("topic", db=branched)

    (finding,) = findings(bt.view("changes"))
    assert_sentence(finding, slow)
    assert (finding["commit"], finding["file"]) == (slow, "include/util.h")

    (checked,) = findings(check(bt, 3, db=branched, branch="topic")["findings"])
    for column in ("cause", "basis", "file", "before", "after", "delta"):
        assert checked[column] == finding[column]
    sentence = finding["explanation"].replace(f"Since {slow[:7]} the", "The")
    assert checked["explanation"] == sentence
    (compared,) = bt.view("compare", step="build")
    assert sentence in compared["explanation"]


@pytest.mark.repeat
def test_one_build_of_main_is_enough_to_check_a_branch(bt):
    project = Project(bt, CXX_PROJECT, "-GNinja")
    project.add_build()
    project.add_build({"include/util.h": UTIL + "int harmless(int);\n"}, branch="harmless")
    assert check(bt, 0, branch="harmless")["verdict"] == "passed"

    project.run("git", "checkout", "HEAD~")
    project.add_build(HEAVY, branch="heavy")
    result = check(bt, 3, branch="heavy")
    assert (result["verdict"], result["base_builds"]) == ("regression", 1)
    (finding,) = findings(result["findings"])
    assert CULPRIT in finding["explanation"]


@pytest.mark.repeat
def test_skipped_commits_are_narrowed_to_the_one_that_touched_the_header(bt):
    project = with_history(bt, CXX_PROJECT, "-GNinja")
    project.commit({"README": "before\n"})
    slow = project.commit(HEAVY)
    project.commit({"src/other0.cpp": "int other0() { return -1; }\n"})
    project.add_build({"README": "after\n"})
    (finding,) = findings(bt.view("changes"))
    assert_sentence(finding, slow)


@pytest.mark.once
@pytest.mark.parametrize(
    "options",
    [("-GNinja", "-DCMAKE_CXX_COMPILER=clang++"), ("-GUnix Makefiles",)],
    ids=["clang", "make"],
)
def test_with_other_tools(bt, options):
    slow = with_history(bt, CXX_PROJECT, *options).add_build(HEAVY)
    (finding,) = findings(bt.view("changes"))
    assert_sentence(finding, slow)


@pytest.mark.once
def test_a_miss_in_a_warm_cache_is_held_against_the_last_real_compile(bt):
    project = with_history(bt, CXX_PROJECT, "-GNinja", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
    slow = project.add_build(HEAVY)
    (finding,) = findings(bt.view("changes"), besides=("machine", "cache"))
    assert_sentence(finding, slow)


@pytest.mark.once
def test_with_gfortran(bt):
    project = with_history(bt, FORTRAN_PROJECT, "-GNinja")
    slow = project.add_build({"include/util.inc": 'x = x + 1\n#include "series.inc"\n'})
    (finding,) = findings(bt.view("changes"))
    culprit = f'`include/util.inc:2` now includes `"series.inc"`, which {READERS} files read.'
    assert_sentence(finding, slow, culprit)
