"""The source keeps to docs/architecture.md."""

import re

from harness import ROOT


def test_a_folder_includes_only_those_above_it_in_the_table():
    table = (ROOT / "docs" / "architecture.md").read_text()
    layers = re.findall(r"^\| `src/(\w+)` \|", table, re.MULTILINE)
    assert sorted(layers) == sorted(path.name for path in (ROOT / "src").glob("*/"))
    upward = [
        f"{path.relative_to(ROOT)} includes {included}/"
        for place, layer in enumerate(layers)
        for path in (ROOT / "src" / layer).rglob("*.[ch]")
        for included in re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE)
        if included not in layers[: place + 1]
    ]
    assert upward == []
