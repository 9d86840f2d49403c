#!/usr/bin/python3
"""Apply the advice for parts of real projects, rebuild them, and compare the savings.

All stages take about half an hour of CPU time, and `simulate` needs an idle machine. They need GCC,
clang, Ninja, and Debian's packages googletest and binutils-source.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import common
from advice_apply import Outcome, as_advised, as_patched, measure
from advice_record import FETCH, Project, Row, run
from advice_scale import score_scale
from advice_simulate import score_simulate

STAGES = ("headers", "savings", "prove", "simulate", "scale")
TOP_HEADERS, LEAST_SHARED_HEADERS = 10, 7
ESTIMATE_FACTOR, LEAST_CLOSE_ESTIMATES = 1.5, 0.8
PROOF_ERROR = 0.2


def score_headers(project: Project) -> bool:
    def top(compiler: str) -> set[str]:
        flags = ["--step=header", f"--limit={TOP_HEADERS}"]
        rows = project.view(project.built(compiler), "headers", *flags)
        return {os.path.normpath(row["key"]) for row in rows}

    gcc, clang = top("gcc"), top("clang")
    print(f"{project.name}: {len(gcc & clang)} of GCC's top {TOP_HEADERS} headers are in clang's")
    print("  only GCC:", *sorted(gcc - clang), "\n  only clang:", *sorted(clang - gcc))
    return len(gcc & clang) >= LEAST_SHARED_HEADERS


def title(row: Row) -> str:
    place = f" at {Path(row['file']).name}:{row['line']}" if row["kind"] == "include" else ""
    return f"{row['kind']} {Path(row['key']).name}{place}"


def recorded_seconds(project: Project) -> dict[str, float]:
    rows = project.view(project.built("gcc"), "commands", "--kind=compile")
    return {row["key"]: row["cpu_seconds"] for row in rows}


def as_recorded(project: Project, outcome: Outcome) -> float:
    """The saving at the speed that the machine had in the recorded build."""
    seconds = recorded_seconds(project)
    recorded = sum(seconds[output] for output in outcome.before)
    return outcome.saving * recorded / sum(outcome.before.values())


def score_savings(project: Project) -> list[bool]:
    """Whether each estimate is close, of the rows that compile."""
    advice = project.view(project.built("gcc"), "advise")
    rows = [row for row in advice if row["kind"] in ("include", "pch")]
    total, close, largest = sum(recorded_seconds(project).values()), [], 0.0
    outcomes = measure(project, [as_advised(project, row) for row in rows])
    print(f"{project.name}, {total:.1f} s of CPU time: estimate, real saving, their ratio")
    for row, outcome in zip(rows, outcomes, strict=True):
        estimate = row["saves_cpu_seconds"]
        print(f"  {title(row):64}{estimate:6.2f}", end="")
        if outcome.error:
            print(f"  does not compile: {outcome.error}")
            continue
        real = as_recorded(project, outcome)
        largest = max(largest, real)
        close.append(real / ESTIMATE_FACTOR <= estimate <= real * ESTIMATE_FACTOR)
        moves = f"  moved to {outcome.moves} of {len(outcome.before)}" if outcome.moves else ""
        print(f"{real:7.2f}{estimate / real:7.2f}{moves}")
    print(
        f"  {sum(close)} of {len(close)} within a factor of {ESTIMATE_FACTOR}; "
        f"{len(rows) - len(close)} do not compile; the largest saves {largest / total:.0%}"
    )
    return close


def score_prove(project: Project) -> bool:
    patch, build = project.scratch / "proved.diff", project.built("gcc")
    rows = json.loads(run(project.binary, "prove", "--format=json", "--patch", patch, build))
    changes = [as_advised(project, row) for row in rows]
    whole = [as_patched(project, patch)] if patch.read_text() else []
    outcomes, met = measure(project, changes + whole), True
    print(f"{project.name}: proved, real saving, the difference")
    for row, outcome in zip(rows, outcomes, strict=False):
        print(f"  {title(row):64}", end="")
        if outcome.error or not row["holds"]:
            here = outcome.error or f"saves {as_recorded(project, outcome):.2f} s"
            print(row["result"], "Here:", here)
            met &= row["builds"] == (not outcome.error)
            continue
        real = as_recorded(project, outcome)
        error = row["saves_cpu_seconds"] / real - 1
        print(f"{row['saves_cpu_seconds']:6.2f}{real:7.2f}{error:+7.0%}")
        met &= abs(error) <= PROOF_ERROR
    for outcome in outcomes[len(rows) :]:
        share = as_recorded(project, outcome) / sum(recorded_seconds(project).values())
        print("  the patch:", outcome.error or f"saves {share:.0%} of the build's CPU time")
        met &= not outcome.error
    return met


def main() -> int:
    parser = common.arguments(__doc__, engines=False)
    parser.add_argument("--stage", action="append", choices=STAGES, help="may be repeated")
    parser.add_argument("--project", action="append", choices=FETCH, help="may be repeated")
    parser.add_argument("--work", type=Path, help="keep and reuse builds and real savings here")
    args = parser.parse_args()
    binary, stages, met, close = args.binary.resolve(), args.stage or STAGES, True, []
    scorers = {"headers": score_headers, "prove": score_prove, "simulate": score_simulate}

    with tempfile.TemporaryDirectory() as scratch:
        work = (args.work or Path(scratch) / "work").resolve()
        for name in args.project or FETCH:
            project = Project(binary, work / name, Path(tempfile.mkdtemp(dir=scratch)))
            if "savings" in stages:
                close += score_savings(project)
            met &= all([score(project) for stage, score in scorers.items() if stage in stages])
        if "savings" in stages:
            print(f"{sum(close)} of {len(close)} estimates are close", end=" ")
            print(f"(at least {LEAST_CLOSE_ESTIMATES:.0%})")
            met &= bool(close) and sum(close) >= LEAST_CLOSE_ESTIMATES * len(close)
        if "scale" in stages:
            met &= score_scale(binary, work / "synthetic", args.commands)
    print(f"load average: {os.getloadavg()[1]:.1f}")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
