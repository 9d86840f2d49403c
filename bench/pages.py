#!/usr/bin/python3
"""Time `buildtrend pages` against matplotlib on a synthetic history, end to end."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from common import HERE, measure

WANTED_RATIO = 5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=HERE.parent / "build" / "buildtrend")
    parser.add_argument("--jobs", type=int, default=40)
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--runs", type=int, default=3, help="the fastest of them counts")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        history = folder / "history.jsonl"
        size = [f"--jobs={args.jobs}", f"--commits={args.commits}"]
        history.write_bytes(
            subprocess.check_output([sys.executable, HERE / "synth_history.py", *size])
        )
        commands = {
            "buildtrend": [args.binary, "pages", "--history", history, "--out"],
            "matplotlib": [sys.executable, HERE / "baseline_charts.py", history],
        }
        times: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
        for run in range(args.runs):
            for name, command in commands.items():
                out = folder / f"{name}-{run}"
                cost = measure(*command, out)
                times[name].append((cost.wall_seconds, cost.cpu_seconds))
                if len(list(out.glob("*.png"))) != args.jobs:
                    sys.exit(f"{name} did not draw {args.jobs} charts")

    print(f"{args.jobs} jobs of {args.commits} commits (synthetic), fastest of {args.runs}")
    for name, runs in times.items():
        print("{}: {:.2f} s, {:.2f} s of CPU".format(name, *min(runs)))
    ratio = min(times["matplotlib"])[0] / min(times["buildtrend"])[0]
    print(f"{ratio:.1f} times faster; at least {WANTED_RATIO} is wanted")
    return 0 if ratio >= WANTED_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
