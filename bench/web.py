#!/usr/bin/python3
"""Time the web UI on a large synthetic build, against fetching the build's commands."""

import json
import subprocess

from common import HERE, arguments, fetch, serving_a_build

ROUNDS = 3
TITLES = {"summary": "timeline drawn", "table": "commands listed", "filter": "slowest keystroke"}


def main() -> None:
    args = arguments(__doc__, engines=False).parse_args()
    with serving_a_build(args.binary, args.commands) as url:
        baseline = 1000 * min(fetch(f"{url}/api/commands?build=1")[0] for _ in range(ROUNDS))
        command = ["node", str(HERE.parent / "web" / "tests" / "speed.js"), url]
        rounds = [json.loads(subprocess.check_output(command)) for _ in range(ROUNDS)]
    print(f"Synthetic build of {args.commands} commands; the quickest of {ROUNDS}")
    print(f"GET /api/commands: {baseline:.0f} ms")
    for name, title in TITLES.items():
        best = min(times[name] for times in rounds)
        print(f"{title}: {best:.0f} ms, ratio {best / baseline:.2f}")


if __name__ == "__main__":
    main()
