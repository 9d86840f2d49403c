#!/usr/bin/python3
"""Submit synthetic builds from many clients at once, each its own site, and read meanwhile."""

import hashlib
import itertools
import json
import subprocess
import time
from statistics import median, quantiles

from common import arguments, as_another, fetch, fresh_store, serving, write_build

READS = ("builds?limit=50", "commands?build=1&sort=-seconds&limit=50", "trend?site=ci-01")
PAUSE_SECONDS = 0.05


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--clients", type=int, default=50)
    args = parser.parse_args()

    with fresh_store(args.engine) as (scratch, db), serving(args.binary, db) as url:
        xml = write_build(scratch, 0, args.commands).read_bytes()
        fetch(f"{url}/submit.php", xml)
        idle = [fetch(f"{url}/api/{query}")[0] for query in READS * 10]
        commands = []
        for number in range(args.clients):
            body, path = as_another(xml, number, f"site-{number}"), scratch / f"{number}.xml"
            path.write_bytes(body)
            target = f"{url}/submit.php?MD5={hashlib.md5(body).hexdigest()}"
            commands.append(["curl", "-fsS", "--noproxy", "*", "-m600", "-T", str(path), target])

        start = time.perf_counter()
        clients = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
        busy = []
        for query in itertools.cycle(READS):
            busy.append(fetch(f"{url}/api/{query}")[0])
            if all(client.poll() is not None for client in clients):
                break
            time.sleep(PAUSE_SECONDS)
        seconds = time.perf_counter() - start
        builds = json.loads(fetch(f"{url}/api/builds")[1])

    stored = sum(build["commands"] == args.commands for build in builds) - 1
    print(f"{args.clients} clients with {args.commands} synthetic commands each, {args.engine}")
    print(f"{stored} stored in {seconds:.1f} s, with no retry")
    for label, times in (("idle", idle), ("meanwhile", busy)):
        middle, high = median(times) * 1000, quantiles(times, n=20)[-1] * 1000
        print(f"{len(times)} reads {label}: median {middle:.0f} ms, 95th percentile {high:.0f} ms")


if __name__ == "__main__":
    main()
