#!/usr/bin/env python3
"""Measure the import of large synthetic Build.xml files into a store that has seen their job.

Prints the time as a ratio to `xmllint --sax --noout` on the same files, the peak memory, and the
bytes on disk for each command of each further build.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent


@dataclass
class Cost:
    wall_seconds: float
    peak_bytes: int


def measure(*command: str | Path) -> Cost:
    """GNU time stands in between, since a child's peak memory starts at that of its parent."""
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "--format=%M", *command], capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(seconds, int(done.stderr.split()[-1]) * 1024)


def write_build(folder: Path, commit: int, commands: int, verbose: bool) -> Path:
    options = [f"--commit={commit}", f"--commands={commands}", "--tests=0"]
    options += ["--verbose"] if verbose else []
    subprocess.run([sys.executable, HERE / "synth_build.py", folder, *options], check=True)
    return folder / "Build.xml"


def bytes_on_disk(db: Path) -> int:
    return sum(path.stat().st_size for path in db.parent.glob(db.name + "*"))


def describe_time(costs: list[Cost]) -> str:
    times = [cost.wall_seconds * 1000 for cost in costs]
    return f"{median(times):.0f} ms (from {min(times):.0f} to {max(times):.0f})"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=HERE.parent / "build" / "buildtrend")
    parser.add_argument("--commands", type=int, default=30_000)
    parser.add_argument("--builds", type=int, default=7, help="how many follow the first")
    parser.add_argument("--verbose", action="store_true", help="full command lines")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    for tool, package in (("xmllint", "libxml2-utils"), ("time", "time")):
        if not shutil.which(tool):
            sys.exit(f"{tool} is missing; Debian has it in the package {package}")

    imports, baselines, sizes = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        db = Path(scratch) / "bench.db"
        for commit in range(args.builds + 1):
            xml = write_build(Path(scratch), commit, args.commands, args.verbose)
            baselines.append(measure("xmllint", "--sax", "--noout", xml))
            imports.append(measure(args.binary, "import", "--db", db, xml))
            sizes.append(bytes_on_disk(db))
        megabytes = xml.stat().st_size / 1e6

    pairs = zip(imports[1:], baselines[1:], strict=True)
    ratio = median(ours.wall_seconds / theirs.wall_seconds for ours, theirs in pairs)
    growth = (sizes[-1] - sizes[0]) / args.builds / args.commands
    print(f"Synthetic Build.xml: {args.commands} commands, {megabytes:.1f} MB")
    print(f"xmllint --sax --noout  {describe_time(baselines[1:])}")
    print(f"first import           {imports[0].wall_seconds * 1000:.0f} ms")
    print(f"further imports        {describe_time(imports[1:])}")
    print(f"ratio to xmllint       {ratio:.2f} (median of {args.builds})")
    print(f"peak memory            {max(cost.peak_bytes for cost in imports) / 1e6:.1f} MB")
    print(f"bytes a command        {growth:.1f} (first build: {sizes[0] / args.commands:.1f})")


if __name__ == "__main__":
    main()
