"""JUnit XML from each of its writers."""

import os
import re
import xml.etree.ElementTree as ET
from datetime import datetime
from pathlib import Path

import pytest
from harness import CASES

PUBLIC = os.environ.get("BUILDTREND_PUBLIC_DATA")


def rows_of(bt, source, **params):
    if isinstance(source, str):
        (bt.folder / "report.xml").write_text(source)
        source = "report.xml"
    bt.run("import", source)
    return {row["name"]: row for row in bt.view("tests", **params)}


def outcomes(rows):
    return {name: (row["status"], row["details"]) for name, row in rows.items()}


def test_googletest(bt):
    rows = rows_of(bt, CASES / "junit-not-run" / "gtest.xml")
    assert outcomes(rows) == {
        "Mesh.Refine": ("passed", None),
        "Mesh.OnGpu": ("notrun", "Skipped"),
        "Mesh.DISABLED_Huge": ("notrun", "Disabled"),
        "Mesh.Split": ("failed", "Failed (one)"),
    }
    assert rows["Mesh.Refine"]["seconds"] == 0.5
    assert rows["Mesh.Refine"]["measurements"] == {"cells": 4096}


def test_ctest(bt):
    rows = rows_of(bt, CASES / "junit-not-run" / "ctest.xml")
    assert outcomes(rows) == {
        "cg": ("passed", None),
        "amg": ("failed", "Failed (Timeout)"),
        "off": ("notrun", "Disabled"),
        "gpu": ("notrun", "Skipped (SKIP_RETURN_CODE=77)"),
        "lost": ("notrun", "Not Run (Unable to find executable)"),
    }
    assert sorted(rows["cg"]["labels"]) == ["MPI", "Solvers"]
    assert sum(row["seconds"] for row in rows.values()) == pytest.approx(641.28)
    [build] = bt.view("builds")
    assert (build["start"], build["seconds"]) == ("2026-01-05T03:00:00Z", 600.02)
    for key, values in {"cg": [41.25], "amg": [], "gpu": [], "off": []}.items():
        assert [row["value"] for row in bt.view("trend", step="test", key=key)] == values


def test_repeats_are_kept(bt):
    bt.run("import", CASES / "junit-repeated-names" / "in.xml")
    assert [(row["name"], row["seconds"], row["status"]) for row in bt.view("tests")] == [
        ("m.A.solve", 5, "passed"),
        ("m.A.solve", 4, "failed"),
        ("m.B.solve", 1, "passed"),
        ("m.A.load[a & b]", 2, "passed"),
    ]
    assert bt.view("builds")[0]["seconds"] == 12.5


def test_time_spellings(bt):
    warnings = bt.run("import", CASES / "junit-time-formats" / "in.xml").stderr
    assert {row["name"][2:]: row["seconds"] for row in bt.view("tests")} == {
        **{"grouped": 1234.5, "decimal_comma": 0.25, "both": 1234.5, "zero_lead": 0.125},
        **{"exponent": 0.000025, "trailing_dot": 3, "suffix": 0.75},
        **dict.fromkeys(["ambiguous", "empty", "absent", "negative"]),
    }
    assert "'ambiguous' is left out: '1,234' may be 1234 or 1.234" in warnings
    assert "'negative' is left out" in warnings
    assert warnings.count("left out") == 2


@pytest.mark.parametrize(("later", "seconds"), [("0.5", 1234), ("0,5", 1.234)])
def test_a_lone_comma_goes_by_the_other_times(bt, later, seconds):
    cases = f'<testcase name="a" time="1,234"/><testcase name="b" time="{later}"/>'
    assert rows_of(bt, f"<testsuite>{cases}</testsuite>")["a"]["seconds"] == seconds


def test_nested_suites_retries_and_output(bt):
    rows = rows_of(
        bt,
        """<testsuites name="all"><testsuite name="outer">
          <properties><property name="user.name" value="someone"/></properties>
          <testsuite name="inner"><testcase classname="" name="a" cells="3">
            <flakyFailure/><flakyError/><system-out>said</system-out></testcase></testsuite>
          <testcase name="b"><error message="boom">boom at 3</error><skipped/></testcase>
        </testsuite></testsuites>""",
        columns="name,status,measurements,output",
    )
    assert [tuple(row.values()) for row in rows.values()] == [
        ("outer.inner.a", "passed", {"cells": 3, "retries": 2}, "said"),
        ("outer.b", "failed", {}, "boom at 3"),
    ]


def test_a_pass_on_retry_is_flaky(bt):
    attempt = "<stackTrace>at 3</stackTrace><system-out>tried</system-out>"
    rows = rows_of(
        bt,
        f"""<testsuite><testcase name="a" time="2"><flakyError>{attempt}</flakyError></testcase>
          <testcase name="b"><failure/><rerunFailure/><rerunError/></testcase>
          <testcase name="c" retries="3"/></testsuite>""",
        columns="all",
    )
    assert outcomes(rows) == {
        "a": ("passed", "Passed on retry"),
        "b": ("failed", "Failed"),
        "c": ("passed", None),
    }
    assert (rows["a"]["output"], rows["b"]["measurements"]) == ("at 3\ntried", {"retries": 2})
    [build] = bt.view("builds")
    assert (build["tests"], build["tests_failed"]) == (3, 1)
    assert [row["key"] for row in bt.view("summary", topic="flaky")] == ["a"]


CONSOLE = (CASES / "junit-console-text" / "in" / "in.xml").read_text()


@pytest.mark.parametrize("after", ["", ".", "[runner] done: 1 < 2\n" * 9000], ids=len)
def test_console_text_around_a_report(bt, after):
    assert rows_of(bt, CONSOLE + after)["grid.cpp.refines"]["seconds"] == 2.5


@pytest.mark.parametrize("between", ["", "[runner] done\n" * 9000], ids=len)
def test_a_second_report_after_console_text_is_refused(bt, between):
    (bt.folder / "two.xml").write_text(CONSOLE + between + CONSOLE)
    assert "two.xml:" in bt.run("import", "two.xml", status=1).stderr
    assert bt.view("builds") == []


def test_a_log_that_quotes_a_report_is_no_report(bt):
    (bt.folder / "tree").mkdir()
    for name in "LastTest.log", "report.xml":
        (bt.folder / "tree" / name).write_text(f"{name}\n{CONSOLE}")
    bt.run("import", "tree")
    assert len(bt.view("tests")) == 1
    assert "text before the XML" in bt.run("import", "tree/LastTest.log", status=1).stderr


def test_duration_in_place_of_time(bt):
    [row] = rows_of(bt, CASES / "junit-duration-attribute" / "in").values()
    assert (row["seconds"], row["measurements"]) == (42, {})


@pytest.mark.parametrize(
    ("case", "seconds"), [("junit-stated-total", 61), ("junit-suite-time-too-small", 120)]
)
def test_the_length_of_a_case(bt, case, seconds):
    bt.run("import", CASES / case / "in")
    assert bt.view("builds")[0]["seconds"] == seconds


@pytest.mark.parametrize(
    ("total", "starts", "seconds"),
    [
        ("", (None, None), 30),
        ("", (0, 5), 25),
        ("", (0, 59), 30),  # a wait
        ("33", (0, 12), 33),
        ("30", (0, 0), 30),  # both have the run's start
        ("30", (0, 5), 25),  # a sum of suites that ran side by side
        ("21", (None, None), 21),
        ("0", (None, None), 30),
    ],
)
def test_the_length_of_two_suites(bt, total, starts, seconds):
    stamps = ("" if at is None else f"2026-01-05T03:00:{at:02}Z" for at in starts)
    suites = "".join(
        f'<testsuite timestamp="{stamp}" time="{time}"><testcase name="a" time="1"/></testsuite>'
        for stamp, time in zip(stamps, (10, 20), strict=True)
    )
    rows_of(bt, f'<testsuites time="{total}">{suites}</testsuites>')
    assert bt.view("builds")[0]["seconds"] == seconds


@pytest.mark.parametrize(("total", "times", "seconds"), [("", (7, 2), 9), ("1", (1.8,), 1.8)])
def test_the_length_of_a_suite_by_its_tests(bt, total, times, seconds):
    cases = "".join(f'<testcase name="t{time}" time="{time}"/>' for time in times)
    rows_of(bt, f'<testsuites><testsuite time="{total}">{cases}</testsuite></testsuites>')
    assert bt.view("builds")[0]["seconds"] == seconds


@pytest.mark.parametrize(
    ("form", "pieces"), [("{}", 1), ("<![CDATA[{}]]>", 1), ("{}", 3), ("{}", 400)]
)
def test_a_long_output_keeps_its_start_and_end(bt, form, pieces):
    text = "first\n" + "é] line\n" * (400_000 // pieces) + "last\n"
    outputs = f"<system-out>{form.format(text)}</system-out>" * pieces
    report = f'<testsuite><testcase name="a">{outputs}</testcase></testsuite>'
    bt.run("import", "-", stdin=report, max_field="512K")
    [row] = bt.view("tests", columns="output")
    kept = re.split(r"\n\[buildtrend cut (\d+) bytes here]\n", row["output"])
    whole = text * pieces
    assert len(kept[0]) > 1000 and whole.startswith(kept[0])
    assert len(kept[-1]) > 1000 and whole.endswith(kept[-1])
    assert len("".join(kept[::2]).encode()) + sum(map(int, kept[1::2])) == len(whole.encode())


def test_an_error_of_a_suite(bt):
    rows = rows_of(bt, CASES / "junit-suite-error" / "in", columns="all")
    assert outcomes(rows) == {"mesh.Reader": ("failed", "Error (a library is missing)")}
    assert rows["mesh.Reader"]["output"] == "a library is missing\ncould not start"
    assert bt.view("builds")[0]["tests_failed"] == 1


def test_a_suite_that_only_counts_its_error(bt):
    report = '<testsuites errors="1"><testsuite name="a" errors="1"/><testsuite name="b" time="1"/>'
    assert outcomes(rows_of(bt, report + "</testsuites>")) == {"a": ("failed", "Failed")}


def test_times_on_suites_only(bt):
    for day in range(1, 13):
        folder = CASES / "junit-time-on-suite-only" / "in" / f"{day:02}"
        bt.run("import", folder, commit=f"{day:x}" * 40, start=f"2026-01-{day:02}")
    timed = {row["name"]: row["seconds"] for row in bt.view("tests") if row["seconds"]}
    assert timed == {"proj.render": 30.15, "proj.input": 20.895}
    [change] = bt.view("changes")
    assert "proj.render" in change["explanation"]


@pytest.mark.parametrize("with_table", [False, True])
def test_a_report_of_many_tests(bt, with_table):
    count = 10_010
    cases = "".join(f'<testcase name="t{number}" time="{number}"/>' for number in range(count))
    (bt.folder / "report.xml").write_text(f"<testsuite>{cases}</testsuite>")
    (bt.folder / "more.csv").write_text(f"step,name,seconds,cells\ntest,t{count - 2},1,7\n")
    bt.run("import", "report.xml", *["more.csv"] * with_table)
    rows = bt.view("tests", columns="name,seconds,measurements")
    assert [(row["name"], row["seconds"]) for row in rows] == [(f"t{n}", n) for n in range(count)]
    assert rows[-2]["measurements"] == ({"cells": 7} if with_table else {})


def test_a_site_names_the_build(bt):
    site = '<Site Name="dane" BuildName="gcc" BuildStamp="20260105-0300-Nightly">'
    rows_of(bt, f'{site}<testsuite><testcase name="a" time="1"/></testsuite></Site>')
    [build] = bt.view("builds")
    assert [build[key] for key in ("site", "name", "group", "tests")] == [
        "dane",
        "gcc",
        "Nightly",
        1,
    ]


def test_a_property_as_text_and_a_bad_timestamp(bt):
    properties = '<properties><property name="n"> 3 </property></properties>'
    case = f'<testcase name="a">{properties}</testcase>'
    said = bt.run("import", "-", stdin=f'<testsuite timestamp="noon">{case}</testsuite>').stderr
    assert "the timestamp is left out: 'noon' is not a time" in said
    assert bt.view("tests")[0]["measurements"] == {"n": 3}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<testcase/>", "a <testcase> has no name"),
        (f'<testsuite name="{"n" * 5000}"/>', "names are longer than the limit"),
    ],
    ids=range(2),
)
def test_a_bad_report_is_refused(bt, content, message):
    report = f"<testsuite>{content}</testsuite>"
    assert message in bt.run("import", "-", stdin=report, max_field="1K", status=1).stderr
    assert bt.view("builds") == []


def test_a_cut_report_stores_nothing(bt):
    (bt.folder / "cut.xml").write_text('<testsuite>\n<testcase name="a"/>\n<testc')
    assert "cut.xml:3:" in bt.run("import", "cut.xml", status=1).stderr
    assert bt.view("builds") == []


@pytest.mark.skipif(not PUBLIC, reason="needs BUILDTREND_PUBLIC_DATA")
def test_public_reports(bt):
    paths = [*Path(PUBLIC, "inputs/junit").iterdir(), Path(PUBLIC, "cdash/JUNit_example.xml")]
    for path in paths:
        assert "warning" not in bt.run("import", path, project=path.stem).stderr
        texts = [case.get("time") for case in ET.parse(path).iter("testcase")]
        times = [float(text) if text else None for text in texts]
        assert [row["seconds"] for row in bt.view("tests", project=path.stem)] == times
    assert len(paths) > 1


@pytest.mark.parametrize(
    ("ending", "properties", "hour"),
    [
        ("", {"user.timezone": "Europe/Berlin"}, 10),
        ("", {"user.timezone": "GMT-05:00"}, 17),
        ("Z", {"user.timezone": "Europe/Berlin"}, 12),
        ("", {"user.timezone": "Europe/Berlin", "ant.version": "1.10"}, 12),
        ("", {"user.timezone": "/etc/localtime"}, 12),
        ("", {}, 12),
    ],
)
def test_a_local_time_is_in_the_zone_that_the_report_names(bt, ending, properties, hour):
    listed = "".join(f'<property name="{key}" value="{it}"/>' for key, it in properties.items())
    rows_of(
        bt,
        f'<testsuite name="s" timestamp="2026-07-01T12:00:00{ending}" time="1">'
        f'<properties>{listed}</properties><testcase name="a" time="1"/></testsuite>',
    )
    assert bt.view("builds")[0]["start"] == f"2026-07-01T{hour}:00:00Z"


@pytest.mark.parametrize(
    ("zone", "written", "start"),
    [
        ("UTC", "03:01:01", "03:00"),  # the file's time alone tells
        ("UTC", "06:31:00", "06:30"),
        ("UTC", "20:01:01", "20:00"),
        ("JST-9", "03:07:00", "03:00"),  # a copy
        ("PST8", "20:07:00", "20:00"),
        ("JST-9", "12:07:00", "12:00"),  # written in UTC
        ("PST8", "12:07:00", "12:00"),
        ("UTC", "15:16:00", "12:00"),
    ],
)
def test_a_local_time_goes_by_the_time_of_the_file(bt, zone, written, start):
    path = bt.folder / "report.xml"
    case = '<testcase name="a" time="60" timestamp="2026-07-01T12:00:00"/>'
    path.write_text(f'<testsuite timestamp="2026-07-01T12:00:00" time="60">{case}</testsuite>')
    os.utime(path, (0, datetime.fromisoformat(f"2026-07-01T{written}+00:00").timestamp()))
    bt.run("import", path, env={"TZ": zone})
    assert bt.view("builds")[0]["start"] == f"2026-07-01T{start}:00Z"
