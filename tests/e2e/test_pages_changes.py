"""`buildtrend pages`: the marks on charts, the list of regressions, and its feed."""

import json
import re
import uuid
from datetime import datetime
from xml.etree import ElementTree

import ctest_xml as x
import pytest
import site_data
from slow_history import sha
from test_pages import SVG, draw, png_colour, read_site, record
from timings_data import write_lines

ATOM = "{http://www.w3.org/2005/Atom}"
FORGE = "https://github.com/acme/solver"


def history(levels, title="Build", **fields):
    """A dozen commits at each level."""
    return [
        record(i, [(title, levels[i // 12] + i % 3 / 10), ("Test", 20)], **fields)
        for i in range(12 * len(levels))
    ]


def listed(bt):
    return re.findall("<li>(.*)</li>", (bt.folder / "public/index.html").read_text())


def read_feed(bt):
    feed = ElementTree.parse(bt.folder / "public/feed.xml").getroot()
    entries = feed.findall(ATOM + "entry")
    assert feed.tag == ATOM + "feed"
    assert feed.findtext(f"{ATOM}author/{ATOM}name")
    for element in [feed, *entries]:
        [name], [title], [updated] = (element.findall(ATOM + t) for t in ("id", "title", "updated"))
        assert uuid.UUID(name.text).urn == name.text
        assert title.text
        assert datetime.fromisoformat(updated.text).tzinfo
    return feed, entries


def test_a_regression_is_marked_and_told_once(bt):
    page, [chart] = draw(bt, history([100, 140], repository_url=FORGE))
    sentence = "Since c12 the build takes 40 s longer; all of that is section `Build`."
    assert chart.changes == [sentence]
    [item] = listed(bt)
    assert re.sub("`(.*)`", r"<code>\1</code>", sentence) in item
    assert f'href="{FORGE}/compare/c11...c12"' in item
    assert page.text.index("Current regressions") < page.text.index("Latest")
    assert page.addresses[0] == "feed.xml"
    _, [entry] = read_feed(bt)
    assert entry.findtext(ATOM + "title") == "alder / gcc: " + sentence
    assert item.endswith(entry.findtext(ATOM + "content"))

    flag = ElementTree.parse(chart.path).find(SVG + "polygon[@class='slower']")
    x, y = map(float, flag.get("points").split()[0].split(","))
    assert abs(x - chart.corners["Build"][13][0]) <= 1
    assert png_colour(chart.path.with_suffix(".png"), x, y + 7) == flag.get("fill")


def test_a_climb_is_told_once_though_its_sections_begin_it_at_different_commits(bt):
    def sections(commit):
        link = 50 + min(max(commit - 30, 0), 40)
        return [("Link", link, "Build"), ("Build", link + 50 + min(max(commit - 15, 0), 40))]

    draw(bt, [record(i, sections(i)) for i in range(90)])
    [item] = listed(bt)
    assert "Little by little" in item


def test_a_climb_keeps_its_entry_in_the_feed_as_it_goes_on(bt):
    def ids(commits):
        draw(
            bt, [record(i, [("Build", 100 + max(i - 20, 0) + i % 3 / 10)]) for i in range(commits)]
        )
        return [entry.findtext(ATOM + "id") for entry in read_feed(bt)[1]]

    [first] = ids(60)
    assert ids(70) == ids(85) == [first]


def test_the_list_has_the_rows_of_changes_and_each_group_has_a_chart(bt):
    for group, levels in {"Nightly": [100, 140], "Continuous": [10, 30]}.items():
        for i in range(24):
            start = x.START + i * 86_400 + (group == "Continuous")
            build = x.build_xml(seconds=levels[i // 12], stamp=f"s-{i}-{group}", start=start)
            x.store(bt, build, commit=sha(i))
    bt.run("pages", out="public")
    _, charts = read_site(bt)
    rows = bt.view("changes", regressions=True)
    assert [(row["group"], row["delta"]) for row in rows] == [("Nightly", 40), ("Continuous", 20)]
    assert len(listed(bt)) == len(read_feed(bt)[1]) == 2
    for row, chart, item in zip(rows, charts, reversed(listed(bt)), strict=True):
        assert chart.title.endswith(f"({row['group']})")
        assert chart.changes == [row["explanation"]]
        assert f"({row['cause']}, {row['basis']})" in item


@pytest.mark.parametrize("branch", [None, "topic"])
def test_the_web_ui_has_the_rows_of_jobs_and_changes_whatever_is_drawn(bt, branch):
    main = {"branch": "main", "default_branch": "main"}
    records = [
        record(-1, [("Build", 5)], branch="old"),
        *history([100, 140, 90], **main),
        *history([10, 70], job="clang", **main),
        *history([30, 50], job="nvcc", branch="topic"),
    ]
    bt.run("import", write_lines(bt.folder / "all.jsonl", *records))
    chosen = {"branch": branch} if branch else {}
    bt.run("pages", out="public", last=3, **chosen)
    site = bt.folder / "public"
    if not (site / "app").exists():
        pytest.skip("the web UI was not built")
    shown = site_data.views(site, "0-store-0")
    for view in ("jobs", "changes"):
        assert shown[view] == bt.view(view, **chosen) != []
    steps = site_data.views(site, "0-steps-0")["changes"]
    assert steps == bt.view("changes", step=["build", "section"], **chosen) != []


def test_reading_jobs_side_by_side_leaves_no_file_behind(bt):
    before = {path.name for path in bt.folder.iterdir()}
    draw(bt, history([100]) + history([10], job="clang"))
    assert {path.name for path in bt.folder.iterdir()} - before == {"history.jsonl", "public"}


def test_the_table_colours_only_what_compare_gives_a_cause(bt):
    noisy = [record(i, [("Build", 100 + i * 7 % 5 * 6), ("Test", 20)]) for i in range(23)]
    page, _ = draw(bt, noisy)
    assert page.rows[-1] == ["Total", "2 min 12 s", "2 min 24 s", "+12 s +9.1%", ""]
    assert "number slower" not in (bt.folder / "public/index.html").read_text()
    draw(bt, [*noisy, record(23, [("Build", 300), ("Test", 20)])])
    assert (bt.folder / "public/index.html").read_text().count("number slower") == 2


def test_a_renamed_section_has_one_row_in_the_table(bt):
    page, _ = draw(
        bt, [record(i, [(it, 20), ("Build", 50)]) for i, it in enumerate(["Old", "New"])]
    )
    assert page.rows[1:3] == [
        ["New", "20 s", "20 s", "same", ""],
        ["Build", "50 s", "50 s", "same", ""],
    ]


def test_a_failed_build_that_is_drawn_is_no_speed_up(bt):
    records = [record(1, [("Build", 50)]), record(2, [("Build", 5)], exit_code=1)]
    page, _ = draw(bt, records, include_failed=True)
    assert [row[3:] for row in page.rows[1:]] == [["–", ""]] * 2


def test_what_was_taken_back_is_marked_but_not_listed(bt):
    page, [chart] = draw(bt, history([100, 140, 100]))
    assert sorted(tip.split(";")[0] for tip in chart.changes) == [
        "Since c12 the build takes 40 s longer",
        "Since c24 the build takes 40 s less",
    ]
    assert "Current regressions" not in page.text
    assert read_feed(bt)[1] == []


def test_a_change_before_the_commits_that_are_drawn_is_listed_but_not_marked(bt):
    _, [chart] = draw(bt, history([100, 140]), last=5)
    assert (chart.changes, len(listed(bt))) == ([], 1)


def test_ids_outlast_new_builds_and_jobs(bt):
    def ids(records):
        draw(bt, records)
        feed, entries = read_feed(bt)
        return [element.findtext(ATOM + "id") for element in [feed, *entries]]

    before = ids(history([100, 140]))
    after = ids(history([100, 141, 200]) + history([50, 90], job="clang")[1:])
    assert after[0] == before[0]
    assert before[1] in after
    assert len(set(after)) == 4
    assert "Since c24" in listed(bt)[0]


def test_names_stay_text_and_links_carry_no_password(bt):
    url = "https://me:secret@github.com/acme/solver.git"
    page, _ = draw(bt, history([100, 140], "<script>`&]]>", repository_url=url))
    _, [entry] = read_feed(bt)
    assert "script" not in page.tags
    assert "&#60;script&#62;" in entry.findtext(ATOM + "content")
    assert f"{FORGE}/compare/c11...c12" in page.addresses
    for path in (bt.folder / "public").glob("*.*[lg]"):
        assert path.suffix == ".jsonl" or b"secret" not in path.read_bytes()


def test_a_history_read_by_several_threads_gives_the_same_site_as_a_store(bt):
    records = [r for i in range(100) for r in history([100, 120 + i], job=f"job{i % 5}")]
    for i, it in enumerate(records):
        it.update(sha=f"c{i}", ts=1_767_236_400 + i * 60)
    lines = [json.dumps(it) for it in records]
    lines.insert(2100, '{"ts": ')
    (bt.folder / "history.jsonl").write_text("\n".join(lines) + "\n")
    assert "history.jsonl:2101:" in bt.run("pages", history="history.jsonl", out="public").stderr
    bt.run("import", "history.jsonl")
    bt.run("pages", out="stored")
    names = [path.name for path in (bt.folder / "stored").glob("*.*[lg]") if path.stem != "index"]
    assert len(names) == 2 * 5 + 1
    for name in names:
        assert (bt.folder / "public" / name).read_bytes() == (
            bt.folder / "stored" / name
        ).read_bytes()
