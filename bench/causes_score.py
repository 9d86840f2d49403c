"""Holds what `changes` and `check` say of the recorded trials against what was planted."""

import json
import re
import shlex
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causes_record import MANIFEST, OF_THE_RUNNER, Build, Record, read_manifest
from causes_trials import Planted

Row = dict[str, Any]

# Other work on the machine can outweigh planted load or fewer job slots, and two compilers may be
# alike. If the time moved by less than either of these, they need not be reported.
LEAST_RATIO, LEAST_SECONDS = 0.15, 0.5
# A build that differs by this much from earlier ones did run on a slower or faster machine.
MACHINE_RATIO = 0.1
REGRESSIONS = {"code", "flags", "toolchain", "added"}


@dataclass
class Answer:
    job: str
    trial: str
    view: str
    too_small: bool  # something was planted, but it hardly moved the time
    mistakes: list[str]
    command: str
    machine: bool = False  # it names the machine, which was not planted


def ask(binary: Path, *words: str | Path) -> tuple[list[Row], str]:
    command = [str(word) for word in (binary, *words, "--format=json")]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in (0, 3):
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}")
    return json.loads(done.stdout), shlex.join(command)


def effect(planted: Planted, record: Record, base: list[Build]) -> int:
    """1 if it made the builds slower than `base`, -1 if faster, and 0 if that is in doubt."""
    if planted.cause in ("machine", "parallelism"):
        before = statistics.median(build.seconds for build in base)
        delta = max(0, min(build.seconds for build in record.builds) - before)
    elif planted.cause == "toolchain":
        compiled = record.history[:1] if record.ccache else base
        before = statistics.median(build.cpu_seconds for build in compiled)
        delta = record.builds[0].cpu_seconds - before
    else:
        return -1 if planted.cause == "removed" else 1
    if abs(delta) < max(LEAST_SECONDS, LEAST_RATIO * before):
        return 0
    return 1 if delta > 0 else -1


def machine_moved(record: Record, row: Row) -> bool:
    """Whether the times bear out a finding of `machine`, against the last or the usual build."""
    builds = record.history + record.builds
    at = [build.commit for build in builds].index(row["commit"])
    same_work = at < len(record.history) or not record.planted

    def measures(build: Build) -> list[float]:
        if same_work:
            return [build.seconds, build.cpu_seconds]
        return [build.seconds / build.cpu_seconds, build.probe_seconds]

    for now, *earlier in zip(*map(measures, reversed(builds[: at + 1])), strict=True):
        for before in (earlier[0], statistics.median(earlier)):
            ratio = now / before if row["delta"] > 0 else before / now
            if ratio > 1 + MACHINE_RATIO:
                return True
    return False


def is_true_anyway(record: Record, row: Row) -> bool:
    """For a finding that was not planted."""
    if row["cause"] == "cache":
        filled = (record.history + record.builds)[1].commit
        edited = [] if record.name.startswith("unchanged") else record.builds
        return record.ccache and row["commit"] in (filled, *(build.commit for build in edited))
    return row["cause"] == "machine" and machine_moved(record, row)


def describe(row: Row) -> str:
    return f"{row['cause']} at {row['commit'][:7]} ({row['delta']:+.2f} s): {row['explanation']}"


def mistakes_in(rows: list[Row], record: Record, last: bool, old: set[Any]) -> Iterator[str]:
    """`old` has the job's wrong findings so far: later trials share their history."""
    rows = list(rows)
    for planted in record.planted:
        sign = effect(planted, record, record.history)
        wanted = (record.builds[0].commit, planted.cause)
        row = next((row for row in rows if (row["commit"], row["cause"]) == wanted), None)
        if not row:
            # With a warm cache, no compile is left by which to tell the machine.
            hidden = record.ccache and planted.cause == "machine"
            if sign and not hidden and (last or planted.cause not in OF_THE_RUNNER):
                yield f"missed {planted.cause} at {wanted[0][:7]}"
            continue
        rows.remove(row)
        said = f"{row['explanation']} {row['file']} {row['flags']}"
        if not all(re.search(pattern, said) for pattern in planted.culprit):
            yield f"culprit is not {' and '.join(planted.culprit)}: {describe(row)}"
        if sign * row["delta"] < 0:
            yield f"wrong sign: {describe(row)}"
        if row.get("basis") != "measured":
            yield f"not measured: {describe(row)}"
    for row in rows:
        if (row["commit"], row["cause"]) not in old and not is_true_anyway(record, row):
            old.add((row["commit"], row["cause"]))
            yield f"not planted: {describe(row)}"


def right_verdicts(record: Record) -> set[str]:
    base = record.history[-1:]
    signs = [effect(each, record, base) for each in record.planted if each.cause in REGRESSIONS]
    if 1 in signs:
        return {"regression"}
    if 0 in signs:
        return {"regression", "passed"}
    if any(each.cause in ("cache", "parallelism") for each in record.planted):
        return {"passed", "unclear"}
    return {"passed"}


def score_job(binary: Path, folder: Path) -> Iterator[Answer]:
    old: set[Any] = set()
    for record in read_manifest(folder):
        stores = folder / record.name
        mistakes, commands = [], []
        for count in range(1, len(record.builds) + 1):
            rows, command = ask(binary, "changes", "--db", stores / f"changes-{count}.db")
            if found := list(mistakes_in(rows, record, count == len(record.builds), old)):
                mistakes += found
                commands.append(command)
        small = not all(effect(each, record, record.history) for each in record.planted)
        causes = {row["cause"] for row in rows if row["commit"] == record.builds[0].commit}
        machine = "machine" in causes - {each.cause for each in record.planted}
        command = "; ".join(commands)
        yield Answer(folder.name, record.name, "changes", small, mistakes, command, machine)

        (result,), command = ask(binary, "check", "--db", stores / "check.db", "--branch=topic")
        right = right_verdicts(record)
        wrong = f"{result['verdict']}, not {' or '.join(sorted(right))}"
        mistakes = [] if result["verdict"] in right else [wrong]
        small = right >= {"regression", "passed"}
        yield Answer(folder.name, record.name, "check", small, mistakes, command)


def job_folders(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"*/{MANIFEST}"))
