#!/usr/bin/python3
"""Time `buildtrend collect gitlab` on a synthetic pipeline of a mock GitLab with latency."""

import argparse
import importlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MACHINES = 5
WANTED_SECONDS = 4


def measure(binary: Path, jobs: int, latency: float, one_at_a_time: bool) -> tuple[float, int]:
    """Wall seconds, and the number of requests."""
    mock = importlib.import_module("mock_gitlab")
    record = importlib.import_module("timings_data").record
    with mock.GitLab(latency=latency) as gitlab, tempfile.TemporaryDirectory() as folder:
        gitlab.one_at_a_time = one_at_a_time
        top = gitlab.project.pipeline(status="running")
        children = [top.child(f"machine-{number}") for number in range(MACHINES)]
        for number in range(jobs):
            name = f"job-{number}"
            children[number % MACHINES].job(name, artifacts={"timings.json": record(job=name)})
        history = Path(folder) / "history.jsonl"
        command: list[str | Path] = [binary, "collect", "gitlab", "--history", history]
        environment = top.job("pages", status="running").environment()

        start = time.perf_counter()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        if len(history.read_text().splitlines()) != jobs:
            sys.exit("the history lacks some jobs")
        return seconds, len(gitlab.requests)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "buildtrend")
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--latency", type=float, default=0.05, help="seconds for each request")
    args = parser.parse_args()

    sys.path[:0] = [str(ROOT / "tests" / "e2e"), str(ROOT / "scripts" / "lib")]
    seconds, requests = measure(args.binary, args.jobs, args.latency, one_at_a_time=False)
    baseline, _ = measure(args.binary, args.jobs, args.latency, one_at_a_time=True)
    print(f"{args.jobs} synthetic jobs, {requests} requests of {args.latency * 1000:.0f} ms")
    print(f"buildtrend:            {seconds:5.2f} s (the aim is {WANTED_SECONDS} s)")
    print(f"one request at a time: {baseline:5.2f} s ({baseline / seconds:.1f} times as long)")
    return int(seconds > WANTED_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
