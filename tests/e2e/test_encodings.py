"""Input is UTF-8, but for XML that declares otherwise. Stray bytes are refused only in names."""

import gzip
import json

import pytest
from timings_data import record

ICONV = "the text is not UTF-8; convert it with `iconv -f WINDOWS-1252 -t UTF-8`, or `-f UTF-16`"
TABLE = "test,seconds\nplain,1\ncafé,2\n"
SUITE = '<testsuite name="s">\n<testcase name="{}" time="1">{}</testcase></testsuite>'
CTEST = "<Site><Testing><Test Status='passed'>\n<Name>café</Name></Test></Testing></Site>"


def load(bt, content, **options):
    (bt.folder / "in").write_bytes(content)
    return bt.run("import", "in", **options).stderr


@pytest.mark.parametrize(
    ("text", "encoding", "place"),
    [
        (TABLE, "cp1252", "in:3: column 1: "),
        (TABLE, "utf-16", "at line 1 "),
        (TABLE, "utf-16-be", "at line 1 "),
        (json.dumps(record()), "utf-16", "at line 1 "),
        (SUITE.format("café", ""), "cp1252", "in:2:"),
        (CTEST, "cp1252", "in:2:"),
    ],
    ids=["csv", "wide-csv", "unmarked-csv", "wide-record", "junit", "ctest"],
)
def test_names_in_another_encoding_are_refused_with_the_remedy(bt, text, encoding, place):
    said = load(bt, text.encode(encoding), status=1)
    assert place in said and ICONV in said
    assert bt.view("builds") == []


def test_stray_bytes_in_output_cost_nothing_else(bt):
    report = SUITE.format("café", "<failure message='?'>?</failure><system-out>?</system-out>")
    load(bt, report.encode().replace(b"?", b"\xff\x1b\0\xc3"))
    assert [test["name"] for test in bt.view("tests")] == ["s.café"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "shift_jis"])
def test_characters_and_cdata_may_straddle_reads(bt, encoding):
    names = [f"試験{'x' * (number % 7)}{number}" for number in range(6000)]
    output = "<system-out><![CDATA[\x1b]]>&#27;</system-out>"
    cases = "".join(f'<testcase name="{name}" time="1">{output}</testcase>' for name in names)
    text = f'<?xml version="1.0" encoding="{encoding}"?><testsuite>{cases}</testsuite>'
    load(bt, text.encode(encoding))
    assert {test["name"] for test in bt.view("tests", limit=len(names))} == set(names)


def test_a_changed_digit_in_a_gzip_is_noticed(bt):
    packed = gzip.compress(b"test,seconds\na,12.5\n", compresslevel=0)
    assert "incorrect data check" in load(bt, packed.replace(b"12.5", b"92.5"), status=1)
    assert bt.view("builds") == []
