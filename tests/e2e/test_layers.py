"""The source keeps to docs/architecture.md."""

import re
from fnmatch import fnmatch
from graphlib import TopologicalSorter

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


def test_a_library_is_included_only_in_its_home():
    table = (ROOT / "docs" / "architecture.md").read_text()
    homes = re.findall(r"`<(\S+)>` \| `(\S+)`", table)
    includes = [
        (included, str(path.relative_to(ROOT)))
        for path in (ROOT / "src").rglob("*.[ch]")
        for included in re.findall(r"^#include <(\S+)>", path.read_text(), re.MULTILINE)
    ]
    assert len(homes) > 10
    for headers, home in homes:
        users = {path for included, path in includes if fnmatch(included, headers)}
        assert users and all(fnmatch(path, home) for path in users), (headers, users)


def test_no_module_includes_itself_by_way_of_others():
    """A module is a .c file and its header. A CycleError names those in the cycle."""
    includes = {}
    for path in (ROOT / "src").rglob("*.[ch]"):
        module = str(path.relative_to(ROOT / "src").with_suffix(""))
        included = re.findall(r'^#include "(\S+)\.h"', path.read_text(), re.MULTILINE)
        includes.setdefault(module, set()).update(set(included) - {module})
    assert any(includes.values())
    assert set(TopologicalSorter(includes).static_order()) == set(includes)


def test_no_module_of_the_web_ui_imports_itself_by_way_of_others():
    imports = {
        path.with_suffix(""): {
            (path.parent / name).resolve()
            for name in re.findall(r'(?:from |import\()"(\.[^"]+)"', path.read_text())
        }
        for path in (ROOT / "web" / "src").resolve().rglob("*.ts*")
    }
    assert any(imports.values())
    assert set(TopologicalSorter(imports).static_order()) == set(imports)
