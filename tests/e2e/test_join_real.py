"""A real build folder that has every source at once."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import BINARY, DATA, ROOT, Buildtrend, clean_environment

CTEST4 = os.environ.get("BUILDTREND_CTEST4")
pytestmark = pytest.mark.skipif(
    not (CTEST4 and shutil.which("clang")), reason="needs clang and BUILDTREND_CTEST4"
)


class Tree:
    def __init__(self, folder):
        self.source = shutil.copytree(DATA / "sample-project", folder / "source")
        self.build = folder / "build"
        query = self.build / ".cmake/instrumentation/v1/query/query.json"
        query.parent.mkdir(parents=True)
        query.write_text('{"version": 1}')
        self.env = clean_environment(
            CC="clang", CXX="clang++", CFLAGS="-ftime-trace", CXXFLAGS="-ftime-trace"
        )
        self.options = [
            f"-DCMAKE_PROJECT_INCLUDE={ROOT}/cmake/BuildTrend.cmake",
            f"-DBUILDTREND_LAUNCHER={BINARY.with_name('buildtrend-launch')}",
        ]

    def run(self, program, *words, check=True):
        program = Path(shutil.which(CTEST4)).with_name(program)
        subprocess.run([program, *words], cwd=self.build, env=self.env, check=check)


def check_counted_once(view):
    (build,) = view("builds")
    assert (build["tests"], build["status"]) == (6, "passed")
    assert Counter(target["name"] for target in view("targets")).most_common(1)[0][1] == 1
    compiles = view("commands", kind="compile")
    assert len(compiles) == 8
    assert all(row["peak_rss"] > 10**7 and row["cpu_seconds"] > 0 for row in compiles)
    assert not any(row["key"].startswith("/") for row in view("commands"))
    assert len(view("commands", kind="link", type="executable")) == 2
    assert len(view("commands", match="report")) == 1
    assert len(view("commands", match="libdemo_math.a")) == 3
    assert view("headers")


def test_a_plain_build(bt, server):
    tree = Tree(bt.folder)
    tree.run("cmake", "-G", "Ninja", *tree.options, tree.source)
    tree.run("cmake", "--build", ".")
    tree.run("ctest", "--output-junit", "junit.xml", check=False)
    bt.run("import", "build", db=server.url)
    check_counted_once(server.view)
    assert "is already" in bt.run("import", "build").stderr

    (tree.source / "core/clamp.c").touch()
    tree.run("cmake", "--build", ".")
    assert "of earlier builds" in bt.run("import", "build", name="again").stderr
    (compiled,) = bt.view("commands", name="again", kind="compile")
    assert compiled["key"] == "core/CMakeFiles/demo_util.dir/clamp.c.o"


@pytest.mark.parametrize("remote", [False, True])
def test_a_dashboard(bt, server, remote):
    tree = Tree(bt.folder)
    tree.env["CTEST_USE_INSTRUMENTATION"] = "1"
    script = bt.folder / "dashboard.cmake"
    script.write_text(f"""
        set(CTEST_SOURCE_DIRECTORY "{tree.source}")
        set(CTEST_BINARY_DIRECTORY "{tree.build}")
        set(CTEST_CMAKE_GENERATOR Ninja)
        ctest_start(Experimental)
        ctest_configure(OPTIONS "{";".join(tree.options)}")
        ctest_build()
        ctest_test(OUTPUT_JUNIT junit.xml CAPTURE_CMAKE_ERROR ignored)
    """)
    tree.run("ctest", "-S", script, check=False)
    for _ in range(2):
        bt.run("import", "build", db=server.url if remote else bt.db)
        check_counted_once(bt.view)

    # CTest submitted its parts before anyone imported the folder.
    late = Buildtrend(bt.folder, bt.folder / "late.db")
    late.run("import", *tree.build.glob("Testing/*/[CBT]*.xml"))
    assert {row["peak_rss"] for row in late.view("commands")} == {None}
    late.run("import", "build")
    for view, key in {"commands": "key", "targets": "name", "inputs": "path"}.items():
        assert late.view(view, sort=key) == bt.view(view, sort=key) != []
