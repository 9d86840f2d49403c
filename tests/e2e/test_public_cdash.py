"""CDash's own test data, counted by buildtrend and by a plain reading of the same XML."""

import os
import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

import pytest

PUBLIC = os.environ.get("BUILDTREND_PUBLIC_DATA")


def expected_counts(root):
    failures = [failure.get("type") for failure in root.findall("Build/Failure")]
    statuses = Counter(test.get("Status") for test in root.findall("Testing/Test"))
    return {
        "errors": len(root.findall("Build/Error")) + len(failures) - failures.count("Warning"),
        "warnings": len(root.findall("Build/Warning")) + failures.count("Warning"),
        "targets": len({target.get("name") for target in root.findall("Build/Targets/Target")}),
        "commands": len(root.findall(".//Commands/*")),
        "tests": sum(statuses.values()),
        "tests_failed": statuses["failed"],
        "tests_not_run": statuses["notrun"],
        "site": (root.get("Name") or root.findtext("Site")).strip(),
        "name": (root.get("BuildName") or root.findtext("BuildName")).strip(),
    }


@pytest.mark.skipif(not PUBLIC, reason="needs BUILDTREND_PUBLIC_DATA")
@pytest.mark.repeat
def test_every_build_part_imports_with_its_counts(bt):
    roots = {path: ET.parse(path).getroot() for path in Path(PUBLIC, "cdash").rglob("*.xml")}
    parts = {path: root for path, root in roots.items() if root.tag in ("Site", "Update")}
    for number, path in enumerate(parts):
        bt.run("import", path, project=number)

    builds = {build["project"]: build for build in bt.view("builds")}
    assert len(builds) == len(parts) > 0
    for number, (path, root) in enumerate(parts.items()):
        expected = expected_counts(root)
        assert {name: builds[str(number)][name] for name in expected} == expected, path
