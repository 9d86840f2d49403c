"""`buildtrend pages`: the charts and the page, read as a browser would."""

import csv
import json
import re
import struct
import zlib
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from harness import CAPTURES, CASES

SVG = "{http://www.w3.org/2000/svg}"
OUTSIDE = "Outside any section"


def record(commit, sections, **fields):
    """`sections` are (title, seconds) or (title, seconds, parent)."""
    listed = [
        {"name": title, "seconds": seconds, "depth": len(parent), "parent": "".join(parent)}
        for title, seconds, *parent in sections
    ]
    return {
        "schema": 1,
        "sha": f"c{commit}",
        "ts": 1_767_236_400 + commit * 3600,
        "machine": "alder",
        "job": "gcc",
        "exit_code": 0,
        "total_seconds": sum(section["seconds"] for section in listed if not section["depth"]),
        "sections": listed,
        **fields,
    }


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.charts, self.rows = set(), [], [], []
        self.text, self.in_table = "", False
        # test_pipelines.py checks the tables of that section.
        self.feed(re.sub(r'(?s)<section class="pipelines">.*?</section>', "", path.read_text()))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("href", "src", "data")]
        if tag == "object":
            self.charts.append(dict(attrs)["data"])
        elif tag == "tr":
            self.in_table = True
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.in_table &= tag != "table"

    def handle_data(self, data):
        self.text += data
        if self.in_table:
            self.rows[-1][-1] += data.strip("\n")


class Chart:
    def __init__(self, path):
        self.path = path
        root = ElementTree.parse(path).getroot()
        self.title = root.find(SVG + "title").text
        self.texts = [text.text for text in root.iter(SVG + "text")]
        tips = [rect[0].text for rect in root.iter(SVG + "rect") if len(rect)]
        self.tips = [tip for tip in tips if ", run 20" in tip]
        self.commits = [tip.split(",")[0] for tip in self.tips]
        polygons = list(root.iter(SVG + "polygon"))
        # One of the crosses explains the others.
        self.failures = max(sum(shape.get("class") == "failed" for shape in polygons) - 1, 0)
        self.changes = [tip for tip in tips if tip.startswith(("Since ", "Little by little"))]
        titles = [tip for tip in tips if tip not in self.tips + self.changes]
        areas = [shape for shape in polygons if not shape.get("class")][: len(titles)]
        self.fills, self.corners = {}, {}
        for title, area in reversed(list(zip(titles, areas, strict=True))):
            self.fills[title] = area.get("fill")
            pairs = area.get("points").split()
            self.corners[title] = [tuple(map(float, pair.split(","))) for pair in pairs]


def read_site(bt):
    page = Page(bt.folder / "public/index.html")
    return page, [Chart(bt.folder / "public" / name) for name in page.charts]


def draw(bt, records, **params):
    (bt.folder / "history.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    (bt.folder / "public/history.jsonl").unlink(missing_ok=True)
    bt.run("pages", history="history.jsonl", out="public", **params)
    return read_site(bt)


def png_colour(path, x, y):
    data = path.read_bytes()
    assert data.startswith(b"\x89PNG\r\n\x1a\n")
    packed, at = b"", 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8 : at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    stride = 1 + 3 * struct.unpack_from(">I", data, 16)[0]
    row = zlib.decompress(packed)[int(y) * stride :]
    assert row[0] == 0, "this reader knows no filters"
    return "#" + row[1 + 3 * int(x) :][:3].hex()


def test_bands_are_to_scale_and_alike_in_both_formats(bt):
    sections = [("Link", 5, "Build"), ("Build", 30), ("Test", 10)]
    _, [chart] = draw(bt, [record(1, sections, total_seconds=60)])
    assert list(chart.fills) == ["Build", "Test", OUTSIDE]
    baseline = chart.corners["Build"][-1][1]
    heights = [baseline - corners[0][1] for corners in chart.corners.values()]
    assert [60 * height / heights[-1] for height in heights] == pytest.approx([30, 40, 60], abs=0.1)
    for title, corners in chart.corners.items():
        x, y = corners[1]
        assert png_colour(chart.path.with_suffix(".png"), x, y + 5) == chart.fills[title]


def test_table_has_changes_nested_and_repeated_sections(bt):
    before = [("Old", 4), ("Link", 5, "Build"), ("Build", 20), ("Test", 10)]
    after = [("Link", 4, "Build"), ("Build", 30), ("Test", 4), ("Test", 6), ("Docs", 2)]
    page, _ = draw(bt, [record(1, before), record(2, after, total_seconds=45)])
    assert [row[:4] for row in page.rows[1:]] == [
        ["Old", "4 s", "–", "−4 s"],
        ["Build", "20 s", "30 s", "+10 s +50%"],
        ["Link", "5 s", "4 s", "−1 s −20%"],
        ["Test 2 runs", "10 s", "10 s", "same"],
        ["Docs", "–", "2 s", "+2 s"],
        [OUTSIDE, "0 s", "3 s", "+3 s"],
        ["Total", "34 s", "45 s", "+11 s +32.4%"],
    ]
    bt.run("import", "history.jsonl")
    causes = {row["key"] or "Total": f"{row['cause']} {row['basis']}" for row in bt.view("compare")}
    assert (causes["Old"], causes["Docs"]) == ("removed inferred", "added inferred")
    shown = {row[0]: row[4] for row in page.rows[1:] if row[4]}
    assert shown == {key: causes[key] for key in ("Old", "Build", "Docs", "Total")}


def test_an_absent_section_ends_in_a_step_not_a_slope(bt):
    _, [chart] = draw(bt, [record(1, [("Build", 9), ("Docs", 5)]), record(2, [("Build", 9)])])
    assert ["Docs" in tip for tip in chart.tips] == [True, False]
    edge = chart.corners["Docs"]
    assert all(a[0] == b[0] or a[1] == b[1] for a, b in zip(edge, edge[1:], strict=False))


@pytest.mark.parametrize("exit_code", [2, None])
def test_failed_builds_are_marked_and_drawn_only_on_request(bt, exit_code):
    records = [record(1, [("Build", 50)]), record(2, [("Retry", 7)], exit_code=exit_code)]
    page, [chart] = draw(bt, records)
    assert (list(chart.fills), chart.failures, chart.commits) == (["Build"], 1, ["c1", "c2"])
    assert "The newest run failed" in page.text
    assert page.rows[-1] == ["Total", "–", "50 s", "–", ""]
    page, [chart] = draw(bt, records, include_failed=True)
    assert (set(chart.fills), chart.failures) == ({"Build", "Retry"}, 1)
    assert page.rows[-1][:3] == ["Total", "50 s", "7 s"]
    _, [chart] = draw(bt, records[1:])
    assert "Every build failed." in chart.texts


def test_a_section_keeps_its_look_across_charts_and_runs(bt):
    sections = [(f"Step {i}", 1 + i) for i in range(30)]
    records = [record(1, sections), record(2, sections[::-3], job="clang")]
    _, [few, many] = draw(bt, records)
    assert len(set(many.fills.values())) == 30
    assert few.fills.items() <= many.fills.items()
    _, [_, later] = draw(bt, [*records, record(3, [("A new one", 1), *sections[1:]])], last=1)
    assert later.fills.pop("A new one") not in many.fills.values()
    assert later.fills.items() <= many.fills.items()


def test_sections_past_the_palette_are_folded_but_listed(bt):
    page, [chart] = draw(bt, [record(1, [(f"Step {i}", 1 + i) for i in range(40)])])
    assert len(set(chart.fills.values())) == 37
    assert "Shorter sections (4): 10 s" in chart.tips[0]
    assert ["Step 0", "–", "1 s", "–", ""] in page.rows


def test_many_commits_keep_their_spike_and_few_labels(bt):
    _, [chart] = draw(bt, [record(i, [("Build", 50 if i == 777 else 9)]) for i in range(2000)])
    labels = [text for text in chart.texts if re.fullmatch(r"c\d+", text)]
    assert labels[-1] == "c1999" and 5 <= len(labels) <= 10
    assert "c777" in chart.commits


def test_last_limits_the_drawing_but_not_the_history(bt):
    _, [chart] = draw(bt, [record(i, [("Build", 9)]) for i in range(5)], last=2)
    assert chart.commits == ["c3", "c4"]
    history = (bt.folder / "history.jsonl").read_text()
    assert len(history.splitlines()) == 5
    assert (bt.folder / "public/history.jsonl").read_text() == history


def test_any_name_gets_files_of_its_own_and_stays_text(bt):
    names = ["a/b", "a b", "A B", "../up", ".", "構築", "x" * 900, '<script>"&', "a\n\x1b\uffff"]
    page, charts = draw(bt, [record(1, [(name, 5)], job=name, machine=name) for name in names])
    assert len({chart.path.name.lower() for chart in charts}) == len(names)
    assert all(re.fullmatch(r"\w[\w-]{0,99}\.svg", name, re.ASCII) for name in page.charts)
    assert "script" not in page.tags
    assert any('<script>"&' in chart.texts for chart in charts)
    local = [address for address in page.addresses if not address.startswith(("#", "data:"))]
    assert all((bt.folder / "public" / address).is_file() for address in local)


def test_only_web_addresses_become_links(bt):
    urls = ["https://me:secret@ci.example/jobs/7?a=1&b=2", "javascript:alert(1)"]
    records = [record(1, [("Build", 5)], job=f"j{i}", url=url) for i, url in enumerate(urls)]
    records[0]["repository_url"] = "https://git.example/solver.git"
    page, charts = draw(bt, records)
    assert {address for address in page.addresses if ":" in address} == {
        "data:,",
        "https://ci.example/jobs/7?a=1&b=2",
        "https://git.example/solver/commit/c1",
    }
    assert all("javascript" not in chart.path.read_text() for chart in charts)


@pytest.mark.parametrize(
    ("case", "order"),
    [
        ("history-rerun", "c1 c2 c3 c4"),
        ("history-late-and-gaps", "c1 c2 c3 c4 c7 c8 c9 c10"),
        ("history-force-push", "c1 c2 c3 new4 c5"),
    ],
)
def test_commits_are_in_order(bt, case, order):
    def table(name):
        return list(csv.DictReader((CASES / case / name).read_text().splitlines(), delimiter="\t"))

    commits = table("commits.tsv")
    places = {row["commit"]: place for place, row in enumerate(commits)}
    for run in table("runs.tsv"):
        place = places[run["commit"]]
        timings = record(
            int(run["arrival"]),
            [("Build", int(run["build_s"]))],
            sha=run["commit"],
            parent_sha=commits[place]["parent"],
            commit_ts=1_767_000_000 + place,
            branch=run.get("branch", "main"),
            exit_code=int(run["status"] != "ok"),
        )
        (bt.folder / "timings.json").write_text(json.dumps(timings))
        bt.run("pages", "timings.json", history="history.jsonl", out="public")
    assert read_site(bt)[1][0].commits == order.split()


def test_another_branch(bt):
    branches = ["main", "topic", "main"]
    records = [record(i, [("Build", 5)], branch=branch) for i, branch in enumerate(branches)]
    assert draw(bt, records)[1][0].commits == ["c0", "c2"]
    assert draw(bt, records, branch="topic")[1][0].commits[-1] == "c1"


def test_a_store_is_drawn_unchanged_alone_or_with_a_history(bt):
    bt.run("import", *sorted((CAPTURES / "ninja-instrumented").glob("*.xml")), project="demo")
    stored = (bt.folder / "buildtrend.db").read_bytes()
    bt.run("pages", db=bt.db, out="public")
    _, [chart] = read_site(bt)
    assert list(chart.fills)[:3] == ["Configure", "Build", "Test"]
    records = [record(1, [("Build", 5)])]
    assert len(draw(bt, records)[1]) == 1
    assert [each.title for each in draw(bt, records, db=bt.db)[1]] == ["alder / gcc", chart.title]
    assert len(draw(bt, records, db=bt.db, project="other")[1]) == 1
    assert (bt.folder / "buildtrend.db").read_bytes() == stored


def test_no_history_yet_gives_a_page_that_helps(bt):
    bt.run("pages", history="history.jsonl", out="public")
    page, charts = read_site(bt)
    assert not charts and "No builds to show yet" in page.text


def test_a_bad_path_fails_the_run_but_not_the_others(bt):
    (bt.folder / "bad.json").write_text('{"schema": 1, "sha": ')
    (bt.folder / "good.json").write_text(json.dumps(record(1, [("Build", 5)])))
    assert "bad.json" in bt.run("pages", "bad.json", "good.json", out="public", status=1).stderr
    assert read_site(bt)[1][0].commits == ["c1"]


def test_wrong_usage(bt):
    assert "--out" in bt.run("pages", status=2).stderr
    assert "--last" in bt.run("pages", out="public", last=0, status=2).stderr
    (bt.folder / "file").touch()
    assert "file/site" in bt.run("pages", history="h.jsonl", out="file/site", status=1).stderr


def test_the_most_built_branch_is_drawn_and_a_job_that_is_not_on_it_is_named(bt):
    records = [record(i, [("Build", 5)], branch="stable", spec="+mpi") for i in range(2)]
    draw(bt, [*records, record(2, [("Build", 5)], branch="topic", job="clang")])
    done = bt.run("pages", history="history.jsonl", out="public")
    assert "alder / clang has no builds on stable" in done.stderr
    page, [chart] = read_site(bt)
    assert chart.commits == ["c0", "c1"] and "+mpi" in page.text


def test_a_job_in_both_the_history_and_the_store_has_two_charts(bt):
    records = [record(1, [("Build", 5)]), record(2, [("Build", 5)], exit_code=1)]
    draw(bt, records)
    bt.run("import", "history.jsonl")
    page, charts = draw(bt, records, db=bt.db)
    assert len({chart.path for chart in charts}) == 2
    assert page.text.count("newest run failed") == 4


def test_a_chart_that_cannot_be_written_leaves_the_page_as_it_was(bt):
    _, [chart] = draw(bt, [record(1, [("Build", 5)])])
    page = bt.folder / "public/index.html"
    page.write_text("old")
    chart.path.unlink()
    chart.path.mkdir()
    done = bt.run("pages", history="history.jsonl", out="public", status=1)
    assert chart.path.name in done.stderr and page.read_text() == "old"
