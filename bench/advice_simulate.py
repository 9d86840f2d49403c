"""`simulate` against real builds. Wall time is compared, so this needs an idle machine."""

import os
from pathlib import Path

import common
from advice_record import Project

ALLOWED_ERROR = 0.1
JOBS = (1, 2)


def score_simulate(project: Project) -> bool:
    """Each build's record predicts both builds."""
    project.built("gcc")
    real: dict[int, tuple[Path, float]] = {}
    for jobs in JOBS:
        build = project.scratch / f"jobs-{jobs}"
        project.configure_timed(build, "gcc")
        cost = common.measure("ninja", "-C", build, f"-j{jobs}")
        real[jobs] = build, cost.wall_seconds
        print(
            f"{project.name} -j{jobs}: {cost.wall_seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU "
            f"time, load {os.getloadavg()[0]:.1f}"
        )
    met = True
    for recorded, (build, _) in real.items():
        for row in project.view(build, "simulate", *(f"--jobs={jobs}" for jobs in JOBS)):
            error = row["seconds"] / real[row["jobs"]][1] - 1
            print(f"  -j{row['jobs']} from -j{recorded}: {row['seconds']:.1f} s, {error:+.1%}")
            met &= abs(error) <= ALLOWED_ERROR
    return met
