#!/usr/bin/python3
"""Time the web UI on a large synthetic build, served and static, against fetching its commands."""

import json
import subprocess

from common import HERE, arguments, fetch, fresh_store, serving, write_build

ROUNDS = 3
TITLES = {"summary": "timeline drawn", "table": "commands listed", "filter": "slowest keystroke"}


def report(title: str, url: str, baseline: float) -> None:
    command = ["node", str(HERE.parent / "web" / "tests" / "speed.js"), url]
    rounds = [json.loads(subprocess.check_output(command)) for _ in range(ROUNDS)]
    for name, what in TITLES.items():
        best = min(times[name] for times in rounds)
        print(f"{title}, {what}: {best:.0f} ms, ratio {best / baseline:.2f}")


def main() -> None:
    args = arguments(__doc__, engines=False).parse_args()
    print(f"Synthetic build of {args.commands} commands; the quickest of {ROUNDS}")
    with fresh_store("sqlite") as (scratch, db):
        xml, app = write_build(scratch, 0, args.commands), scratch / "site" / "app"
        for words in ["import", str(xml)], ["pages", f"--out={app.parent}"]:
            subprocess.run([args.binary, *words, "--db", db], check=True, capture_output=True)
        with serving(args.binary, db) as url:
            baseline = 1000 * min(fetch(f"{url}/api/commands?build=1")[0] for _ in range(ROUNDS))
            print(f"GET /api/commands: {baseline:.0f} ms")
            report("served", f"{url}/", baseline)
        report("static", (app / "index.html").as_uri(), baseline)
        size = sum(path.stat().st_size for path in (app / "data").iterdir())
        print(f"static, its data: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
