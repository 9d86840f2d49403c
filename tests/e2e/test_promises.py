"""Programs keep working, and stored data opens whole."""

import json

import pytest
from promises import RELEASED, interface, rows_of, samples


@pytest.mark.sqlite_only
def test_nothing_released_is_gone_and_nothing_offered_is_unlisted(bt, server):
    released = set((RELEASED / "interface.txt").read_text().splitlines())
    offered = set(interface(bt, server))
    assert released - offered == set()
    assert offered - released == set(), "list them: see tests/data/released/README.md"


@pytest.mark.parametrize("sample", samples(), ids=lambda path: path.name)
def test_released_data_opens_whole(bt, sample):
    expected = json.loads(sample.with_suffix(".rows.json").read_text())
    found = rows_of(bt, sample)
    assert found.keys() == expected.keys() and len(expected) > 1
    for name, rows in expected.items():
        assert [{column: row[column] for column in rows[0]} for row in found[name]] == rows
