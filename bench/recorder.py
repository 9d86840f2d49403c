#!/usr/bin/python3
"""Record many empty sections in each shell, against renaming a file as often as that takes."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import common

ALLOWED_SECONDS_PER_SECTION = 0.02
LOOP = 'i=0; while [ "$((i += 1))" -le {count} ]; do {body}; done\n'


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", type=int, default=1000)
    count = parser.parse_args().sections
    recorded = f". '{common.HERE.parent}/shell/buildtrend.sh'\n"
    recorded += LOOP.format(count=count, body="run_section s \"Section $i\" '' '' true")
    slowest = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("recorded").write_text(recorded)
        Path("renames").write_text(LOOP.format(count=2 * count, body="true >a; mv a b"))
        for shell in ("bash", "dash", "zsh"):
            baseline, cost = (common.measure(shell, script) for script in ("renames", "recorded"))
            slowest = max(slowest, cost.cpu_seconds)
            print(
                f"{shell}: {count} sections take {cost.cpu_seconds:.1f} s of CPU time, "
                f"{cost.cpu_seconds / baseline.cpu_seconds:.1f} times the renames"
            )
    return int(slowest > count * ALLOWED_SECONDS_PER_SECTION)


if __name__ == "__main__":
    sys.exit(main())
