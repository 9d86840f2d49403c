#!/usr/bin/python3
"""Plant slow-downs in real projects, build them, and score what `changes` and `check` say.

Recording takes about a quarter of an hour of CPU time. It needs GCC, clang, ccache, Ninja, x86
headers, and Debian's packages googletest and binutils-source (for zlib). Scoring takes seconds.
"""

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from causes_record import read_manifest, record_job
from causes_score import Answer, job_folders, score_job
from causes_trials import JOBS
from common import HERE

LEAST_RIGHT = 0.95
VIEWS = ("changes", "check")


def tally(answers: list[Answer], view: str) -> tuple[int, int]:
    """Right, and of how many. A plant that was too small to find counts only if answered wrong."""
    counted = [a for a in answers if a.view == view and (a.mistakes or not a.too_small)]
    return sum(not answer.mistakes for answer in counted), len(counted)


def print_table(title: str, groups: dict[str, list[Answer]]) -> None:
    print(f"\n{title:34}{'changes':>10}{'check':>10}{'too small':>11}")
    for name, answers in groups.items():
        cells = "".join("{}/{}".format(*tally(answers, view)).rjust(10) for view in VIEWS)
        small = sum(answer.too_small for answer in answers if answer.view == "changes")
        print(f"{name:34}{cells}{small:11}")


def score(binary: Path, folders: list[Path]) -> bool:
    by_job: dict[str, list[Answer]] = defaultdict(list)
    by_trial: dict[str, list[Answer]] = defaultdict(list)
    for answer in (answer for folder in folders for answer in score_job(binary, folder)):
        by_job[answer.job].append(answer)
        by_trial[answer.trial.partition("-")[0]].append(answer)
        if answer.mistakes:
            print(f"{answer.job}/{answer.trial}:", *answer.mistakes, answer.command, sep="\n    ")
    print_table("job", by_job)
    print_table("planted", by_trial)

    loads = [b.load_average for f in folders for record in read_manifest(f) for b in record.builds]
    print(f"\nload average: {min(loads):.1f} to {max(loads):.1f}, median", end=" ")
    print(f"{statistics.median(loads):.1f}")
    unchanged = by_trial.pop("unchanged")
    trials = [answer for answers in by_trial.values() for answer in answers]
    named = [sum(answer.machine for answer in answers) for answers in (trials, unchanged)]
    print("the machine is named unplanted in {} trials and {} unchanged builds".format(*named))
    met = True
    for view in VIEWS:
        (right, count), (quiet, builds) = tally(trials, view), tally(unchanged, view)
        print(f"{view}: {right} of {count} trials right (at least {LEAST_RIGHT:.0%}),", end=" ")
        print(f"and {builds - quiet} wrong in {builds} unchanged builds (none)")
        met = met and right >= LEAST_RIGHT * count and quiet == builds
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=HERE.parent / "build" / "buildtrend")
    parser.add_argument("--job", action="append", choices=JOBS, help="only this; may be repeated")
    phase = parser.add_mutually_exclusive_group()
    phase.add_argument("--record", type=Path, metavar="FOLDER", help="keep the stores here")
    phase.add_argument("--score", type=Path, metavar="FOLDER", help="score these; build nothing")
    args = parser.parse_args()
    binary, names = args.binary.resolve(), args.job or list(JOBS)

    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.score or args.record or Path(scratch)).resolve()
        if not args.score:
            if taken := [name for name in names if (folder / name).exists()]:
                sys.exit(f"{folder} already has {', '.join(taken)}")
            for name in names:
                record_job(binary, JOBS[name], folder / name)
        folders = [each for each in job_folders(folder) if each.name in names]
        if not folders:
            sys.exit(f"{folder} has no recorded job")
        sys.exit(0 if score(binary, folders) else 1)


if __name__ == "__main__":
    main()
