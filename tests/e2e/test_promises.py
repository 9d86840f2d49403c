"""Programs keep working, and stored data opens whole."""

import json
import re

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


def expected_rows(sample):
    """What its release showed, but for two changes that the changelog lists: output has no colour
    codes, and an attachment is the file in CTest's archive."""
    shown = (RELEASED / f"{sample.name.partition('.')[0]}.rows.json").read_text()
    views = json.loads(re.sub(r"\[NON-XML-CHAR-0x1B]\[\d+m", "", shown))
    for rows in views.values():
        for row in rows:
            if (row.get("name"), row.get("type")) == ("samples.csv", "application/gzip"):
                row.update(size=16, type=None, sha1="6366a5e4cdd22d4f462f7f83bcb77abc12be8f96")
    return views


def check_opens_whole(bt, sample):
    expected = expected_rows(sample)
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
