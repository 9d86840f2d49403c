"""The download that the page for CDash's users works through."""

import csv
import subprocess
import sys

from harness import ROOT, clean_environment


def test_rest_and_graphql_give_the_same_commands(server):
    server.replay("subprojects-launchers")
    build = ["Demo", "Continuous", "demo-host", "linux-gcc-subprojects", "2026-12-25"]

    def download(route):
        command = [sys.executable, ROOT / "examples/download_metrics.py", server.url, route, *build]
        text = subprocess.check_output(command, env=clean_environment(), text=True)
        return sorted(csv.reader(text.splitlines()[1:]))

    rows = download("rest")
    assert ["demo_text", "/srv/demo/src/core/words.cpp", "1.329", "103736"] in rows
    assert download("graphql") == rows
