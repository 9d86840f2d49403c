"""CTest's XML files, imported and read back through the views."""

import json
import re
from collections import Counter
from datetime import datetime

import pytest
from harness import CAPTURES, CASES

pytestmark = pytest.mark.both_engines

# Its expected.json counts twice the files that CTest sent twice.
REPEATING = "subprojects-one-by-one"
SITE = '<Site Name="ci" BuildName="gcc" BuildStamp="20260105-0300-Nightly">\n{}\n</Site>'


def by_kind(counts):
    return {re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower(): n for name, n in counts.items()}


def named(rows):
    return {row["name"]: row for row in rows}


def build_xml(content):
    return SITE.format(f"<Build>{content}</Build>")


def one_test_xml(name="t", status="passed", seconds="1"):
    return SITE.format(
        f'<Testing><Test Status="{status}"><Name>{name}</Name><Results>'
        '<NamedMeasurement type="numeric/double" name="Execution Time">'
        f"<Value>{seconds}</Value></NamedMeasurement></Results></Test></Testing>"
    )


def import_capture(bt, capture):
    bt.run("import", *sorted((CAPTURES / capture).glob("*.xml")))
    return json.loads((CAPTURES / capture / "expected.json").read_text())


@pytest.mark.parametrize(
    "capture", sorted({path.parent.name for path in CAPTURES.glob("*/*.xml")} - {REPEATING})
)
def test_a_capture_comes_back_as_an_independent_reader_saw_it(bt, capture):
    expected = import_capture(bt, capture)

    [build] = bt.view("builds")
    assert (build["site"], build["name"]) == (expected["site"], expected["build_name"])
    assert (build["group"], build["commit"]) == (expected["group"], expected["revision"])
    start = datetime.fromisoformat(build["start"].replace("Z", "+00:00"))
    assert start.timestamp() == expected["start_time"]
    only_checked_out = expected["parts"] == ["Update", "Done"]
    span = expected["end_time"] - expected["start_time"]
    assert build["seconds"] == (None if only_checked_out else span)
    assert (build["status"] == "failed") == bool(expected["errors"] or expected["configure_status"])
    assert build["errors"] >= expected["errors"]
    assert build["warnings"] == expected["warnings"]

    types = Counter(target["cmake_type"] for target in bt.view("targets"))
    assert types == expected["targets_by_type"]

    commands = bt.view("commands")
    durations = Counter()
    for command in commands:
        durations[command["kind"]] += round(command["seconds"] * 1000)
    outputs = [output for command in commands for output in command["outputs"]]
    assert Counter(command["kind"] for command in commands) == by_kind(expected["commands"])
    assert durations == by_kind(expected["duration_ms_by_kind"])
    assert sum(command["result"] != 0 for command in commands) == expected["commands_failed"]
    assert sum(len(c["measurements"]) for c in commands) == expected["measurements"]["command"]
    assert len(outputs) == expected["outputs"]
    assert all(output["size"] != 0 for output in outputs)
    assert sum(output["size"] or 0 for output in outputs) == expected["output_bytes"]

    tests = bt.view("tests")
    assert Counter(test["status"] for test in tests) == Counter(expected["tests"])
    seconds = sum(test["seconds"] or 0 for test in tests)
    assert seconds == pytest.approx(expected["test_time_s"], abs=1e-5)


def test_subprojects_sent_one_by_one_are_one_build_without_the_repeats(bt):
    expected = import_capture(bt, REPEATING)

    assert len(bt.view("builds")) == 1
    targets = bt.view("targets")
    assert len(targets) == expected["targets"]
    assert {target["subproject"] for target in targets} == set(expected["subprojects"])


def test_a_timeout_has_failed_and_a_disabled_test_has_no_duration(bt):
    bt.run("import", CASES / "ctest-xml-status" / "Test.xml")

    tests = bt.view("tests")
    assert {t["name"]: (t["status"], t["details"], t["seconds"]) for t in tests} == {
        "cg": ("passed", "Completed", 12.5),
        "off": ("notrun", "Disabled", None),
        "amg": ("failed", "Completed (Timeout)", 600.1),
    }
    assert named(tests)["cg"]["measurements"]["Processors"] == 4
    assert bt.view("builds")[0]["seconds"] == 605


def test_stray_bytes_and_bad_measurements_cost_only_themselves(bt):
    done = bt.run("import", CASES / "ctest-xml-bad-parts" / "Test.xml")

    assert re.search(r"Test.xml:7:\d+: the measurement 'residual' is 'nan'", done.stderr)
    tests = named(bt.view("tests"))
    assert {name: test["seconds"] for name, test in tests.items()} == {"a": 1.5, "b": 2.5}
    measurements = tests["a"]["measurements"]
    assert measurements["steps"] == 17
    assert not isinstance(measurements.get("residual"), (int, float))
    assert "plot" not in measurements


@pytest.mark.parametrize(
    ("declared", "saved", "name"),
    [
        ("UTF-8", "utf-8-sig", "café €"),
        ("UTF-8", "utf-16", "café €"),
        ("UTF-16", "utf-16", "café €"),
        ("ISO-8859-1", "latin-1", "café"),
        ("ISO-8859-1", "utf-16", "café"),
        ("windows-1252", "cp1252", "café €"),
        ("UTF-16", "utf-16-be", "café €"),
        ("UTF-16", "utf-8", "café €"),
        ("Shift_JIS", "shift_jis", "試験"),
    ],
)
def test_every_encoding_gives_the_same_name(bt, declared, saved, name):
    text = f'<?xml version="1.0" encoding="{declared}"?>\n{one_test_xml(name)}'
    (bt.folder / "Test.xml").write_bytes(text.replace("\n", "\r\n").encode(saved))

    bt.run("import", "Test.xml")

    assert [test["name"] for test in bt.view("tests")] == [name]


def test_a_damaged_attachment_costs_only_itself_and_warnings_are_bounded(bt):
    file = '<NamedMeasurement type="file" name="f" encoding="base64"><Value>?</Value>'
    text = one_test_xml().replace("</Results>", f"{file}</NamedMeasurement>" * 12 + "</Results>")

    said = bt.run("import", "-", stdin=text).stderr

    assert said.count("the attachment 'f' is ignored: the content is not base64") == 10
    assert "2 more warnings" in said
    assert [test["seconds"] for test in bt.view("tests")] == [1]


def test_a_part_behind_an_unknown_element_is_read(bt):
    padding = f"<Vendor>{' ' * 70_000}</Vendor>"

    bt.run("import", "-", stdin=one_test_xml().replace("<Testing>", padding + "<Testing>"))

    assert [test["name"] for test in bt.view("tests")] == ["t"]


def test_parts_with_no_stamp_are_one_build(bt):
    for name, text in {"Build.xml": build_xml(""), "Test.xml": one_test_xml()}.items():
        (bt.folder / name).write_text(re.sub(r' BuildStamp="\S+"', "", text))

    for _ in range(2):
        bt.run("import", "Build.xml", "Test.xml")

    assert [build["tests"] for build in bt.view("builds")] == [1]


BAD = {
    "the file is cut off": one_test_xml()[:-20],
    "tag mismatch": build_xml("<Targets></Target>"),
    "'nbsp' not defined": build_xml("<BuildCommand>&nbsp;</BuildCommand>"),
    "may not declare entities": '\n<!DOCTYPE Site [<!ENTITY a "b">]>' + build_xml(""),
    "too many different names": build_xml("".join(f"<a{i}/>" for i in range(20_000))),
    "nested deeper than the limit": build_xml("<a>" * 200 + "</a>" * 200),
    "StartBuildTime is 'noon'": build_xml("<StartBuildTime>noon</StartBuildTime>"),
    "EndBuildTime is '1e300'": build_xml("<EndBuildTime>1e300</EndBuildTime>"),
    "duration is '-5'": build_xml('<Commands><Custom/><Custom duration="-5"/></Commands>'),
    "has no name": build_xml("<Targets><Target/></Targets>"),
    "is a second part": SITE.format("<Build/><Testing/>"),
    "Execution Time is '1,5'": one_test_xml(seconds="1,5"),
    "Status is 'fine'": one_test_xml(status="fine"),
    "a <Test> has no <Name>": one_test_xml(name=""),
    "a <Subproject> has no name": SITE.format("<Subproject/><Build/>"),
    "has no filename": SITE.format('<Upload><File filename="a/"/></Upload>'),
    "ConfigureStatus is 'ok'": SITE.format("<Configure><ConfigureStatus>ok</ConfigureStatus>"),
    "size is '-1'": build_xml('<Commands><Link><Outputs><Output size="-1"/>'),
    "contains none of": SITE.format("</Site>").removesuffix("</Site>"),
    "base64 content is cut off": SITE.format('<Notes><Note><Text encoding="base64">a</Text>'),
    "is not base64": SITE.format(
        '<Upload><File filename="a"><Content encoding="base64">?</Content></File></Upload>'
    ),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_refused_with_its_place_and_stores_nothing(bt, cause):
    (bt.folder / "part.xml").write_text(BAD[cause])

    done = bt.run("import", "part.xml", status=1)

    assert re.search(rf"part\.xml:2:\d+: .*{re.escape(cause)}", done.stderr), done.stderr
    assert bt.view("builds") == []
