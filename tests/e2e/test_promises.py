"""Programs keep working, and stored data opens whole."""

import json

import pytest
from harness import Buildtrend
from promises import RELEASED, interface, rows_of, samples
from store_contents import fill


@pytest.mark.sqlite_only
def test_nothing_released_is_gone_and_nothing_offered_is_unlisted(bt, server):
    released = set((RELEASED / "interface.txt").read_text().splitlines())
    offered = set(interface(bt, server))
    assert released - offered == set()
    assert offered - released == set(), "list them: see tests/data/released/README.md"


def check_opens_whole(bt, sample):
    expected = json.loads((RELEASED / f"{sample.name.partition('.')[0]}.rows.json").read_text())
    found = rows_of(bt, sample)
    assert found.keys() == expected.keys() and len(expected) > 1
    for name, rows in expected.items():
        assert [{column: row[column] for column in rows[0]} for row in found[name]] == rows


@pytest.mark.parametrize("sample", samples(), ids=lambda path: path.name)
def test_released_data_opens_whole(bt, sample):
    check_opens_whole(bt, sample)


@pytest.mark.parametrize("dump", sorted(RELEASED.glob("*.sql")), ids=lambda path: path.name)
def test_a_released_postgresql_store_opens_whole_and_takes_more(tmp_path, postgres_url, dump):
    bt = Buildtrend(tmp_path, postgres_url)
    check_opens_whole(bt, dump)
    fill(bt, [1], project="new")
    assert len(bt.view("commands", project="new")) == 3
