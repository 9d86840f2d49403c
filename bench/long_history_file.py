#!/usr/bin/python3
"""Cost of pages, check, collect and builds on a long synthetic history, against another binary."""

import argparse
import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import HERE, Cost, measure

COMMANDS = ["pages", "check", "collect", "builds"]


def measure_collect(binary: Path, history: Path) -> Cost:
    """Adds one job of a mock GitLab."""
    sys.path.insert(0, str(HERE.parent / "tests" / "e2e"))
    record = importlib.import_module("timings_data").record
    with importlib.import_module("mock_gitlab").GitLab() as gitlab:
        pipeline = gitlab.project.pipeline(status="running")
        pipeline.job("gcc", artifacts={"timings.json": record()})
        variables = pipeline.job("pages", status="running").environment()
        words = [f"{name}={value}" for name, value in variables.items()]
        return measure(
            "env", "-i", *words, binary, "collect", "gitlab", "--no-package", "--history", history
        )


def measure_one(command: str, binary: Path, history: Path, timings: Path) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        copy, db = Path(shutil.copy(history, scratch)), f"{scratch}/bench.db"
        if command == "pages":
            return measure(binary, "pages", "--history", copy, "--last=100", f"--out={scratch}/out")
        if command == "check":
            return measure(binary, "check", "--history", copy, timings)
        if command == "collect":
            return measure_collect(binary, copy)
        measure(binary, "import", "--db", db, copy)
        return measure(binary, "builds", "--db", db, "--limit=10")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="another buildtrend, such as a release")
    parser.add_argument("--binary", type=Path, default=HERE.parent / "build" / "buildtrend")
    parser.add_argument("--jobs", type=int, default=40)
    parser.add_argument("--commits", type=int, default=300, help="ten times the usual is 3000")
    parser.add_argument("--only", action="append", choices=COMMANDS)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        history, timings = Path(scratch, "history.jsonl"), Path(scratch, "timings.json")
        size = [f"--jobs={args.jobs}", f"--commits={args.commits}"]
        lines = subprocess.check_output([sys.executable, HERE / "synth_history.py", *size])
        history.write_bytes(lines)
        last = json.loads(lines.splitlines()[-1])
        timings.write_text(json.dumps({**last, "sha": "f" * 40, "ts": last["ts"] + 7200}))

        print(f"{args.jobs} jobs of {args.commits} commits (synthetic)", flush=True)
        for command in args.only or COMMANDS:
            ours = measure_one(command, args.binary.resolve(), history, timings)
            other = measure_one(command, args.baseline.resolve(), history, timings)
            print(
                f"{command}: {ours.wall_seconds:.2f} s against {other.wall_seconds:.2f}"
                f" ({ours.wall_seconds / other.wall_seconds:.2f});"
                f" {ours.cpu_seconds:.2f} s of CPU against {other.cpu_seconds:.2f}"
                f" ({ours.cpu_seconds / max(other.cpu_seconds, 0.01):.2f});"
                f" {ours.peak_bytes / 1e6:.0f} MB against {other.peak_bytes / 1e6:.0f};"
                f" load {os.getloadavg()[0]:.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
