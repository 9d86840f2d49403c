#!/usr/bin/python3
"""Store many synthetic builds of one job, and time imports and queries at the end."""

import json
from statistics import median
from urllib.parse import quote

from common import arguments, as_another, fetch, fresh_store, measure, serving, write_build

SAMPLES = 5


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--builds", type=int, default=300)
    args = parser.parse_args()

    with fresh_store(args.engine) as (scratch, db):
        models = [write_build(scratch, n, args.commands).read_bytes() for n in range(3)]
        path, seconds = scratch / "Build.xml", []
        for number in range(args.builds + SAMPLES):
            path.write_bytes(as_another(models[number % len(models)], number))
            command = [args.binary, "import", "--db", db, f"--commit={number:040x}", path]
            seconds.append(measure(*command).wall_seconds)
        last = median(seconds[-SAMPLES:])
        print(f"{args.builds} synthetic builds of {args.commands} commands, {args.engine}")
        print(f"import: the second {seconds[1]:.3f} s, the last {last:.3f} s,", end=" ")
        print(f"{last / seconds[1]:.2f} times")

        with serving(args.binary, db) as url:
            key = json.loads(fetch(f"{url}/api/commands?limit=1000")[1])[-1]["key"]
            for label, query, rows in (
                ("one command's trend", f"trend?step=command&key={quote(key)}", len(seconds)),
                ("the 50 slowest commands", "commands?sort=-seconds&limit=50", 50),
                ("the list of builds", "builds", len(seconds)),
                ("a whole build", "commands", args.commands),
            ):
                runs = [fetch(f"{url}/api/{query}") for _ in range(SAMPLES)]
                assert len(json.loads(runs[0][1])) == rows
                times = [run[0] * 1000 for run in runs]
                print(f"{label}: {median(times):.0f} ms (at most {max(times):.0f})")


if __name__ == "__main__":
    main()
