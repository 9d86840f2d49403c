"""The advice of the kind `cache`, with real ccache and GCC."""

import json
import shutil

import pytest
from launching import Workspace

NAMES = "abcd"


class Project(Workspace):
    """Four files that read `common.h`, of which three read the generated `made.h`."""

    def __init__(self, bt):
        super().__init__(bt.folder / "project")
        self.bt, self.builds = bt, 0
        self.log, self.cache = bt.folder / "log", bt.folder / "ccache"
        self.env |= {"BUILDTREND_LOG": str(self.log), "CCACHE_DIR": str(self.cache)}
        self.write({".gitignore": "/build\n", "common.h": "static int common = LEVEL;\n"})
        for name in NAMES:
            made = '#include "made.h"\n' * (name != "a")
            self.write({f"{name}.c": f'#include "common.h"\n{made}int {name};\n'})
        self.run("git", "init", "--initial-branch=main")

    def build(self, *options, level=1, made=1):
        """Commits, builds and gives the advice."""
        self.builds += 1
        self.write({"notes": str(self.builds), "build/made.h": f"static int made = {made};\n"})
        self.run("git", "add", "--all")
        self.run("git", "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "-mEdit")
        shutil.rmtree(self.log, ignore_errors=True)
        for name in NAMES:
            self.launch(
                *("ccache", "gcc", "-g", f"-DLEVEL={level}", *options, f"-I{self.folder}/build"),
                *("-MD", "-MF", f"{name}.d", "-o", f"{name}.o", "-c", f"{self.folder}/{name}.c"),
                cwd=self.folder / "build",
            )
        # The verdicts are ccache's, but the times are set, so that they matter and do not vary.
        for path in self.log.glob("[0-9]*.json"):
            record = json.loads(path.read_text())
            record["cpu_us"] = 10_000_000 if record["cache"] == "miss" else 20_000
            path.write_text(json.dumps(record))
        folders = {"source_dir": str(self.folder), "binary_dir": str(self.folder / "build")}
        targets = self.folder / "build" / "buildtrend-targets.json"
        targets.write_text(json.dumps({"buildtrend_launch": 1, "targets": [], **folders}))
        self.bt.run("import", self.log, targets, repo=self.folder, branch="main", name="gcc")
        return [row for row in self.bt.view("advise") if row["kind"] == "cache"]


def check(rows, key, files, words):
    (row,) = rows
    assert (row["key"], row["saves_cpu_seconds"]) == (key, pytest.approx(files * 9.98))
    assert words in row["explanation"]


def test_a_define_that_changes_at_every_commit(bt):
    project = Project(bt)
    assert project.build(level=1) == []
    assert project.build(level=2) == []
    check(project.build(level=3), "-DLEVEL", 3, "0 of 4 compiles, and could serve 3 more")


def test_the_name_of_a_define_tells_from_the_second_build(bt):
    project = Project(bt)
    project.write({"common.h": "static const char *common = BUILD_DATE;\n"})
    project.build('-DBUILD_DATE="May 1"')
    check(project.build('-DBUILD_DATE="May 2"'), "-DBUILD_DATE", 3, "Keep it to one source file.")


def test_a_generated_header_that_changes_every_time(bt):
    project = Project(bt)
    project.build(made=1)
    assert project.build(made=2) == []
    check(project.build(made=3), "made.h", 2, "the generated `made.h` changes")
    project.write({"made.h.in": "edited"})
    assert project.build(made=4) == []


def test_a_lost_cache_and_another_folder(bt):
    project = Project(bt)
    project.build()
    shutil.rmtree(project.cache)
    check(project.build(), "ccache", 4, "Keep `CCACHE_DIR` between runs.")
    project.folder = project.folder.rename(bt.folder / "elsewhere")
    check(project.build(), "ccache", 4, "`base_dir`")


def test_real_edits_get_no_advice(bt):
    project = Project(bt)
    for edit in range(3):
        project.write({"common.h": f"static int common = {edit};\n"})
        assert project.build() == []
    assert project.build("-O1") == []
