"""`headers`, `includes` and the advice on headers, on real builds with GCC."""

import re

import pytest
from cmake_project import Project

READERS = 6
LISTS = """cmake_minimum_required(VERSION 3.21)
project(sample CXX)
file(GLOB sources src/*.cpp)
add_library(sample STATIC ${sources})
"""
FILES = {
    "CMakeLists.txt": LISTS,
    "src/common.h": '#pragma once\n#include <regex>\n#include "left.h"\n#include "right.h"\n'
    '#include "windows.h"\n#include "optional.h"\n',
    "src/windows.h": "#ifdef _WIN32\n#include <regex>\n#endif\n",
    "src/optional.h": "#ifdef WANTED\n#include <regex>\n#endif\n",
    "src/left.h": '#pragma once\n#include "shared.h"\n',
    "src/right.h": '#pragma once\n#include "shared.h"\n',
    "src/shared.h": "#pragma once\nint shared();\n",
    "src/alone.cpp": '#include "optional.h"\nint alone() { return 0; }\n',
    **{
        f"src/reader{n}.cpp": f'#include "common.h"\nint reader{n}() {{ return shared(); }}\n'
        for n in range(READERS)
    },
}


def by_key(rows):
    return {row["key"]: row for row in rows}


def of_kind(bt, kind):
    return [row for row in bt.view("advise") if row["kind"] == kind]


def test_a_heavy_include_is_named_through_cache_hits_and_edits(bt):
    project = Project(bt, FILES, "-GNinja", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
    for n in range(3):
        project.commit({"src/left.h": FILES["src/left.h"] + f"// edit {n}\n"})
    project.add_build()
    readers = sum(row["cpu_seconds"] for row in bt.view("commands", match="reader"))

    headers = by_key(bt.view("headers"))
    common = headers["src/common.h"]
    assert next(iter(headers)) == "src/common.h"
    assert (common["count"], common["basis"]) == (READERS, "estimated")
    assert readers / 3 < common["seconds"] <= readers
    assert common["rebuild_seconds"] == pytest.approx(readers)
    assert not any(key.endswith(".cpp") for key in headers)

    (line,) = bt.view("includes", key="<regex>")
    assert (line["includer"], line["line"], line["commands"]) == ("src/common.h", 2, READERS)
    assert line["saves_cpu_seconds"] == pytest.approx(common["seconds"], rel=0.1)
    diamond = bt.view("includes", key="src/shared.h")
    assert [(row["includer"], row["saves_cpu_seconds"]) for row in diamond] == [
        ("src/left.h", 0),
        ("src/right.h", 0),
    ]
    assert len(bt.view("includes", key="src/shared.h", paths="all")) == 4 + READERS
    assert "is not one header" in bt.run("includes", key="absent.h").stderr

    (include,) = of_kind(bt, "include")
    assert (include["file"], include["line"]) == ("src/common.h", 2)
    assert include["saves_cpu_seconds"] == pytest.approx(line["saves_cpu_seconds"])
    assert include["explanation"].startswith("`src/common.h:2` includes `<regex>`, which 6 comp")
    (rebuild,) = of_kind(bt, "rebuild")
    assert "`src/left.h` changed in 3 of the last 4 commits" in rebuild["explanation"]
    assert rebuild["saves_cpu_seconds"] == pytest.approx(readers * 3 / 4)

    project.add_build()
    assert {row["cache"] for row in bt.view("commands", kind="compile")} == {"hit"}
    assert by_key(bt.view("headers"))["src/common.h"] == common
    assert of_kind(bt, "include") == of_kind(bt, "pch") == []
    assert "Most compiles were cache hits" in bt.run("advise").stderr


def test_the_precompiled_header_that_is_advised_builds_and_is_not_advised_again(bt):
    readers = {
        f"src/reader{n}.cpp": f"#include <iostream>\nint reader{n}() {{ return {n}; }}\n"
        for n in range(12)
    }
    mixed = LISTS.replace("CXX", "C CXX").replace("*.cpp", "*.cpp src/*.c")
    project = Project(bt, {"CMakeLists.txt": mixed, "src/plain.c": "int plain;\n", **readers})
    project.add_build()

    (advice,) = of_kind(bt, "pch")
    assert advice["key"] == "sample"
    assert of_kind(bt, "include") == []
    line = re.search(r"`(target_precompile_headers\(.*iostream.*\))`", advice["explanation"])[1]
    project.add_build({"CMakeLists.txt": mixed + line + "\n"})
    assert of_kind(bt, "pch") == of_kind(bt, "include") == []
    (precompiling,) = bt.view("commands", match=".gch")
    header = next(row for row in bt.view("headers") if row["key"].endswith("/iostream"))
    assert header["count"] == 13
    assert header["seconds"] <= precompiling["cpu_seconds"]


def test_a_quick_build_has_nothing_worth_doing(bt):
    project = Project(bt, {"CMakeLists.txt": LISTS, "src/alone.cpp": "int alone;\n"})
    project.add_build()

    assert bt.view("advise") == []
    assert "Nothing worth doing" in bt.run("advise").stderr
