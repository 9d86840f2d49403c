"""The files that the static web UI reads. tests/unit/test_app_plan.c tests their budget."""

import ctest_xml as x
import pytest
from site_data import views
from slow_history import DAY, sha

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def site(bt):
    for n in range(6):
        commands = [x.command(f'é "{i}"\n.o', 1000 + i * n, command=f"cc {i}") for i in range(210)]
        build = x.build_xml(x.target("t", *commands), stamp=f"s-{n}-CI", start=x.START + n * DAY)
        x.store(bt.as_fixture(), build, commit=sha(n))
    bt.run("pages", out="site")
    return bt.folder / "site"


def test_the_files_have_the_rows_of_the_views(bt, site):
    assert sorted(row["id"] for row in views(site, "0-store-0")["builds"]) == [1, 2, 3, 4, 5, 6]
    figures, texts = (views(site, f"0-{kind}-1")["commands"] for kind in ("build", "texts"))
    joined = [a | b for a, b in zip(figures, texts, strict=True)]
    assert joined == bt.view("commands", build=1, columns="all")

    assert views(site, "0-compare-5-6")["compare"] == bt.view(
        "compare", base=5, build=6, nested=True
    )
    cut, whole = views(site, "0-compare-4-5"), bt.view("compare", base=4, build=5, nested=True)
    dropped = [row for row in whole if row["step"] == "command"][200:]
    assert dropped and cut["compare"] == [row for row in whole if row not in dropped]
    assert cut["cut"] == [{"step": "command"}]
