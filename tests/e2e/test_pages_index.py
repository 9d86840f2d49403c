"""`buildtrend pages`: what the page says of each job, and text in any script."""

import re
from xml.etree import ElementTree

import ctest_xml as x
import pytest
from test_pages import SVG, draw, read_site, record
from test_pages_changes import history, listed
from test_webhooks import parse_feed

BASE = "https://ci.example/site/"


def entries(bt):
    return parse_feed((bt.folder / "public/feed.xml").read_text(), BASE + "feed.xml").entries


def test_the_table_of_jobs_shows_none_as_healthier_than_it_is(bt):
    failing = [record(i, [("Build", 9)], job="failing", exit_code=int(i > 9)) for i in range(18)]
    records = [
        *history([100, 140, 150], job="slower"),
        *failing,
        *(record(i, [("Build", 9)], job="steady") for i in range(6)),
        *(record(i, [("Build", 9)], job="new") for i in range(5)),
        *(record(i, [], job="untimed", total_seconds=None) for i in range(9)),
    ]
    page, charts = draw(bt, records, last=3)
    assert [row[:4] for row in page.rows[1:6]] == [
        ["alder / failing last 8 commits failed", "c9", "9 s", "–"],
        ["alder / new too little history", "c4", "9 s", "same"],
        ["alder / slower regressed", "c35", "2 min 50 s", "+40 s since c12, and 1 more"],
        ["alder / steady", "c5", "9 s", "same"],
        ["alder / untimed too little history", "c8", "–", "–"],
    ]
    assert "The last 8 commits failed, the newest with exit code 1: c17" in page.text
    assert "Latest that passed: c9" in page.text
    assert "None of these builds passed." in charts[0].texts
    assert "No time was recorded." in charts[4].texts
    assert page.text.index("Feed of regressions") < page.text.index("Current regressions")


def test_no_regression_is_claimed_only_with_enough_history(bt):
    short = [record(i, [("Build", 9)]) for i in range(5)]
    page, _ = draw(bt, short)
    assert "Too little history" in page.text and "No regression" not in page.text
    page, _ = draw(bt, short + history([9], job="clang"))
    assert "No regression was found. 1 of 2 jobs has too little history" in page.text


def test_failed_tests_are_shown(bt):
    x.store(bt, x.build_xml(), x.test_xml(x.test("a", status="failed"), x.test("b")))
    bt.run("pages", out="public")
    assert "1 test failed" in read_site(bt)[0].text


def test_ticks_are_round_in_their_unit(bt):
    records = [record(1, [("Build", it)], job=f"j{i}") for i, it in enumerate([0.3, 50, 500, 2e4])]
    axes = [" ".join(chart.texts[2:7]) for chart in draw(bt, records)[1]]
    assert axes == [
        "milliseconds 0 50 100 150",
        "seconds 0 10 20 30",
        "minutes 0 2 4 6",
        "hours 0 1 2 3",
    ]


def test_a_phone_gets_a_chart_with_dates_and_a_legend_at_full_size(bt):
    page, [chart] = draw(bt, history([100, 140]))
    narrow = chart.path.parent / "narrow" / chart.path.name
    assert f"narrow/{narrow.name}" in page.addresses
    root = ElementTree.parse(narrow).getroot()
    _, _, width, height = map(int, root.get("viewBox").split())
    texts = list(root.iter(SVG + "text"))
    assert width <= 390 and {"2026-01-02", "c23", "Build", "slower"} <= {it.text for it in texts}
    for it in texts:
        assert float(it.get("font-size")) >= 12
        assert 0 < float(it.get("x")) < width and 0 < float(it.get("y")) < height
    draw(bt, history([100], job="clang"))
    assert not narrow.exists()


@pytest.mark.parametrize(
    ("title", "span"),
    [("Run `make` <b>&", "`` Run `make` <b>& ``"), ("``構築 `بناء", "``` ``構築 `بناء ```")],
)
def test_a_title_is_whole_in_the_finding_the_page_and_the_feed(bt, title, span):
    draw(bt, history([100, 140], title, job=title))
    [row] = bt.view("changes", history="history.jsonl")
    assert row["explanation"].endswith(f" is section {span}.")
    [entry] = entries(bt)
    assert entry.title == f"alder / {title}: {row['explanation']}"
    for html in (entry.summary, *listed(bt)):
        [code] = re.findall("<code>.*?</code>", html)
        assert ElementTree.fromstring(code).text == title


def test_a_renamed_job_keeps_its_entries_in_the_feed(bt):
    draw(bt, history([100, 140]) + history([100, 140], job="clang"))
    before = {entry.id for entry in entries(bt)}
    bt.run("job", "rename", "gcc", "gnu", history="history.jsonl")
    bt.run("pages", history="history.jsonl", out="public")
    assert any(entry.title.startswith("alder / gnu") for entry in entries(bt))
    assert {entry.id for entry in entries(bt)} == before and len(before) == 2


def test_a_png_takes_from_the_system_only_what_the_embedded_font_lacks(bt):
    records = [record(1, [(title, 5)], job=title) for title in ("Build", "構築")]
    (bt.folder / "none.conf").write_text("<fontconfig><cachedir>cache</cachedir></fontconfig>")

    def pictures(records, **env):
        charts = draw(bt, records, env={"XDG_CACHE_HOME": str(bt.folder), **env})[1]
        return [chart.path.with_suffix(".png").read_bytes() for chart in charts]

    latin, japanese = pictures(records)
    bare_latin, boxes = pictures(records, FONTCONFIG_FILE=str(bt.folder / "none.conf"))
    assert latin == bare_latin
    assert japanese != boxes, "this needs a Japanese font, such as that of fonts-vlgothic"
    # Two Arabic letters, and the forms that they take when joined from right to left.
    plain, joined = ([record(1, [(it, 5)])] for it in ("\u0628\u0633", "\ufe91\ufeb2"))
    assert pictures(plain) == pictures(joined)
