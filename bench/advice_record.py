"""The real projects of advice.py: their sources, their recorded builds, and buildtrend's views."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import HERE

Row = dict[str, Any]

BINUTILS = "tar xf /usr/src/binutils/binutils-*.tar.xz --strip-components=1 --wildcards"
BINUTILS += " --no-wildcards-match-slash '*/include'"
# Shell commands that fill the current folder. advice_projects has each one's CMakeLists.txt.
FETCH = {
    "googletest": "cp -r /usr/src/googletest/googletest /usr/src/googletest/googlemock .",
    "bfd": f"{BINUTILS} '*/bfd'",
    "gold": f"{BINUTILS} '*/gold' '*/elfcpp'",
    "buildtrend": f"cp -r {shlex.quote(str(HERE.parent / 'src'))} .",
}
TRACE = "-ftime-trace -ftime-trace-granularity=50"
COMPILERS = {
    "gcc": {"CC": "gcc", "CXX": "g++"},
    "clang": {"CC": "clang", "CXX": "clang++", "CFLAGS": TRACE, "CXXFLAGS": TRACE},
}


def run(*command: str | Path, cwd: Path | None = None, **env: str) -> str:
    """The caller's flags and compiler launchers stay out of the builds."""
    env |= {"PATH": os.environ["PATH"]}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def configure(source: Path, build: Path, compiler: str, *options: str) -> None:
    options += ("-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    run("cmake", "-S", source, "-B", build, *options, cwd=None, **COMPILERS[compiler])


@dataclass
class Project:
    """Its folder has the checkout `src`, and a build folder for each compiler."""

    binary: Path
    folder: Path
    scratch: Path  # for this run only

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def source(self) -> Path:
        return self.folder / "src"

    def fetch(self) -> None:
        self.source.mkdir(parents=True)
        run("sh", "-c", FETCH[self.name], cwd=self.source)
        lists = HERE / "advice_projects" / f"{self.name}.cmake"
        shutil.copy(lists, self.source / "CMakeLists.txt")
        author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        for words in (["init"], ["add", "--all"], [*author, "commit", "-mSources"]):
            run("git", *words, cwd=self.source)

    def configure_timed(self, build: Path, compiler: str) -> None:
        module = f"-DCMAKE_PROJECT_INCLUDE={HERE.parent / 'cmake' / 'BuildTrend.cmake'}"
        launcher = f"-DBUILDTREND_LAUNCHER={self.binary.with_name('buildtrend-launch')}"
        configure(self.source, build, compiler, module, launcher)

    def built(self, compiler: str) -> Path:
        """The build folder, which is made only once."""
        build = self.folder / compiler
        if not self.source.exists():
            self.fetch()
        if not build.exists():
            self.configure_timed(build, compiler)
            run("ninja", "-C", build, "-j2")
        return build

    def view(self, build: Path, *words: str) -> list[Row]:
        db = self.scratch / f"{build.name}.db"
        if not db.exists():
            run(self.binary, "import", "--db", db, "--repo", self.source, "--commit=HEAD", build)
        rows: list[Row] = json.loads(run(self.binary, *words, "--db", db, "--format=json"))
        return rows
