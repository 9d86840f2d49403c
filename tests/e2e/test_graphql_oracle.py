"""Compares the GraphQL server with the reference implementation, npm's `graphql`."""

import json
import shutil
import subprocess

import pytest
from harness import ROOT, SANITIZED

ORACLE = ROOT / "tests" / "oracle"
QUERIES = 300 if SANITIZED else 1000

pytestmark = pytest.mark.skipif(
    not shutil.which("node") or not (ORACLE / "node_modules").is_dir(),
    reason="needs node, and `npm ci` in tests/oracle",
)


@pytest.mark.parametrize("seed", [1, 2])
def test_agrees_on_the_schema_and_on_which_queries_are_valid(server, seed):
    command = ["node", ORACLE / "oracle.js", f"{server.url}/graphql", str(QUERIES), str(seed)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)

    assert report["schemaErrors"] == []
    assert report["disagreements"] == []
    for outcome in ("executed", "malformed", "invalid"):
        assert report[outcome] > QUERIES / 10, report
