"""Builds the trials of causes.py, and keeps their stores and a manifest of what was planted."""

import contextlib
import dataclasses
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from causes_trials import Job, Planted, Runner, Scene, Trial, cmake_lists
from common import HERE

MANIFEST = "manifest.json"
# No commit shows these, so one build cannot tell them from a spike: they are built twice.
OF_THE_RUNNER = {"machine", "parallelism", "cache"}
# Load leaves CPU time much as it was. To stand in for a slower CPU, this is preloaded into the
# build, and makes each process spin at its end until it has used 1.6 times its CPU time.
SLOW_CPU = """#include <time.h>
__attribute__((destructor)) static void spin(void)
{
    for (clock_t end = clock() * 1.6; clock() < end;)
        for (volatile int i = 0; i < 20000; i++) {}
}
"""


@dataclass
class Build:
    """Measured here, not by buildtrend."""

    commit: str
    seconds: float
    cpu_seconds: float
    probe_seconds: float  # the CPU time of a fixed loop before and after it
    load_average: float


@dataclass
class Record:
    """One trial. Its folder has check.db, and changes-N.db as it was after each of `builds`."""

    name: str
    planted: list[Planted]
    ccache: bool
    history: list[Build]
    builds: list[Build]


def read_manifest(folder: Path) -> list[Record]:
    return [
        Record(
            each["name"],
            [Planted(**planted) for planted in each["planted"]],
            each["ccache"],
            [Build(**build) for build in each["history"]],
            [Build(**build) for build in each["builds"]],
        )
        for each in json.loads((folder / MANIFEST).read_text())
    ]


@contextlib.contextmanager
def busy_loops(count: int) -> Iterator[None]:
    """Each ends by itself after five minutes, in case this script is killed."""
    command = ["timeout", "300", "sh", "-c", "while :; do :; done"]
    loops = [subprocess.Popen(command) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.terminate()
            loop.wait()


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def probe() -> float:
    start = time.process_time()
    sum(n * n for n in range(500_000))
    return time.process_time() - start


class Recorder:
    """One job: a git repository, its build folder and its compiler cache, all under `work`."""

    def __init__(self, binary: Path, job: Job, folder: Path, work: Path) -> None:
        self.binary, self.job, self.folder, self.work = binary, job, folder, work
        self.source, self.cache = work / "source", work / "cache"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(work), "CCACHE_DIR": str(self.cache)}
        self.compiler = ""
        self.history: list[Build] = []
        self.records: list[Record] = []

    def run(self, *command: str | Path, **env: str) -> str:
        done = subprocess.run(
            command, cwd=self.source, env=self.env | env, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    def commit(self) -> None:
        """Every commit edits a file that no compile reads, and no subject gives a hint."""
        with (self.source / "NOTES").open("a") as notes:
            notes.write(f"{len(self.records)}\n")
        self.run("git", "add", "--all")
        self.run("git", "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "-mEdit")

    def configure(self, runner: Runner) -> None:
        """Leaves nothing of the last build but CMake's checks of the compiler."""
        build, project = self.work / "build", self.job.project
        if runner.compiler == self.compiler:
            self.run("ninja", "-C", build, "-t", "clean")
            shutil.rmtree(build / "buildtrend-log")
            for name in (".ninja_log", ".ninja_deps"):
                (build / name).unlink()
        elif self.compiler:
            shutil.rmtree(build)
        self.compiler = runner.compiler
        options = {
            "CMAKE_PROJECT_INCLUDE": HERE.parent / "cmake" / "BuildTrend.cmake",
            "BUILDTREND_LAUNCHER": self.binary.with_name("buildtrend-launch"),
            f"CMAKE_{project.language}_COMPILER": project.compilers[runner.compiler],
            f"CMAKE_{project.language}_COMPILER_LAUNCHER": "ccache" if runner.ccache else "",
        }
        self.run("cmake", "-GNinja", "-B", build, *(f"-D{k}={v}" for k, v in options.items()))

    def build(self, runner: Runner) -> Build:
        self.configure(runner)
        if runner.empty_cache:
            self.run("ccache", "--clear")
        env = {"LD_PRELOAD": str(self.work / "slow_cpu.so")} if runner.slow_cpu else {}
        with busy_loops(runner.busy_loops):
            probed = probe()
            start, cpu_start = time.perf_counter(), children_cpu_seconds()
            self.run("cmake", "--build", self.work / "build", "-j", str(runner.slots), **env)
            seconds, cpu_seconds = time.perf_counter() - start, children_cpu_seconds() - cpu_start
            probed += probe()
        commit = self.run("git", "rev-parse", "HEAD")
        return Build(commit, seconds, cpu_seconds, probed, os.getloadavg()[0])

    def store(self, db: Path, branch: str, onto: Path | None = None) -> None:
        """Imports the last build into `db`, which is first made a copy of `onto`."""
        if onto:
            shutil.copy(onto, db)
        flags = ["--site=runner", f"--name={self.folder.name}", f"--branch={branch}", "--repo=."]
        self.run(self.binary, "import", "--db", db, *flags, self.work / "build")

    def start(self) -> None:
        self.source.mkdir()
        self.cache.mkdir()
        self.run("sh", "-c", self.job.project.fetch)
        (self.source / "CMakeLists.txt").write_text(cmake_lists(self.job.project))
        (self.work / "slow_cpu.c").write_text(SLOW_CPU)
        self.run("gcc", "-shared", "-fPIC", "../slow_cpu.c", "-o", "../slow_cpu.so")
        self.run("git", "init", "--initial-branch=main")
        self.commit()
        self.history.append(self.build(self.job.runner))
        for name in ("history.db", "first.db", "base.db"):
            self.store(self.work / name, "main")

    def record(self, name: str, runner: Runner, planted: list[Planted]) -> Record:
        """Builds HEAD, and stores it as the next build of main and as a branch of main's last."""
        folder = self.folder / name
        folder.mkdir()
        builds = [self.build(runner)]
        self.store(folder / "changes-1.db", "main", onto=self.work / "history.db")
        self.store(folder / "check.db", "topic", onto=self.work / "base.db")
        if any(each.cause in OF_THE_RUNNER for each in planted):
            self.commit()
            builds.append(self.build(runner))
            self.store(folder / "changes-2.db", "main", onto=folder / "changes-1.db")
        record = Record(name, planted, runner.ccache, list(self.history), builds)
        self.records.append(record)
        text = json.dumps([dataclasses.asdict(each) for each in self.records], indent=1)
        (self.folder / MANIFEST).write_text(text)
        print(f"{self.folder.name}/{name}: {builds[0].cpu_seconds:.1f} s of CPU time", flush=True)
        return record

    def extend_main(self) -> None:
        self.commit()
        record = self.record(f"unchanged-{len(self.history)}", self.job.runner, [])
        self.history += record.builds
        shutil.copy(self.folder / record.name / "changes-1.db", self.work / "history.db")
        # `check` gets one build of main; with ccache, also the one that filled the cache.
        (self.work / "base.db").unlink()
        first = self.work / "first.db" if self.job.runner.ccache else None
        self.store(self.work / "base.db", "main", onto=first)

    def plant(self, trial: Trial) -> None:
        """Starts from main and its cache, and leaves both as they were."""
        name = "+".join(plant.__name__ for plant in trial)
        shutil.copytree(self.cache, self.work / "kept")
        self.run("git", "checkout", "-b", name, "main")
        scene = Scene(self.job.project, self.source, dataclasses.replace(self.job.runner))
        planted = [found for plant in trial if (found := plant(scene))]
        self.commit()
        self.record(name, scene.runner, planted)
        shutil.rmtree(self.cache)
        (self.work / "kept").rename(self.cache)


def record_job(binary: Path, job: Job, folder: Path) -> None:
    work = folder / "work"
    work.mkdir(parents=True)
    recorder = Recorder(binary, job, folder, work)
    recorder.start()
    for _ in range(job.unchanged):
        recorder.extend_main()
    for trial in job.trials:
        recorder.plant(trial)
