"""export --format ctest: CDash's form, and the same rows when it is imported again."""

import json
import random
import xml.etree.ElementTree as ET

import ctest_xml as x
import pytest
import store_contents
from harness import CAPTURES, CASES, DATA, Buildtrend

SEEDS = DATA.parent / "fuzz" / "seeds"
VIEWS = (*store_contents.VIEWS, "headers")
CDASH_KINDS = {"Compile", "Link", "Custom", "Install", "CmakeBuild", "CmakeInstall"}
CDASH_NEEDS = {"command", "workingDir", "result", "timeStart", "duration"}
PIECES = [*"ab <>&\"'\\/#é𝄞\t\n\r\x1b\x01\x7f\x85\ufffe", "?>", "]]>", "&#27;", "<![CDATA[", "--"]


def rows(bt, build):
    """Every view but for its ids. XML has commands by target, so their order is not compared."""
    found = {view: bt.view(view, build=build, columns="all") for view in ("builds", *VIEWS)}
    del found["builds"][0]["id"]
    for file in found["files"]:
        del file["id"]
        file["url"] = file["kind"] == "url" and file["url"]
    for view in ("commands", "files", "headers"):
        found[view].sort(key=json.dumps)
    return found


def check_for_cdash(folder):
    for path in folder.glob("*.xml"):
        root = ET.parse(path).getroot()
        for command in root.iterfind("Build//Commands/*"):
            assert command.tag in CDASH_KINDS
            assert set(command.attrib) >= CDASH_NEEDS
        names = [target.get("name") for target in root.iterfind("Build/Targets/Target")]
        assert len(names) == len(set(names))
        for test in root.iterfind("Testing/Test"):
            assert [child.tag for child in test][:4] == [
                "Name",
                "Path",
                "FullName",
                "FullCommandLine",
            ]
        if root.tag == "Site":
            assert root.get("BuildStamp")[:13].replace("-", "", 1).isdigit()


def round_trip(bt):
    builds = bt.view("builds")
    assert builds
    for build in builds:
        folder = bt.folder / f"parts{build['id']}"
        bt.run("export", build=build["id"], format="ctest", out=folder)
        check_for_cdash(folder)
        again = Buildtrend(bt.folder, bt.folder / f"again{build['id']}.db")
        again.run("import", folder)
        assert len(again.view("builds")) == 1
        expected = rows(bt, build["id"])
        for view, found in rows(again, 1).items():
            for row, wanted in zip(found, expected[view], strict=True):
                assert row == wanted, view


@pytest.mark.parametrize("capture", sorted(p.name for p in CAPTURES.iterdir() if p.is_dir()))
def test_captures(bt, capture):
    bt.run("import", CAPTURES / capture)
    round_trip(bt)


@pytest.mark.parametrize(
    "path",
    [
        SEEDS / "timings.json",
        SEEDS / "history.jsonl",
        SEEDS / "tables.json",
        CASES / "ninja-critical-path",
        CASES / "junit-not-run",
        CASES / "trace-self-time",
        CASES / "ctest-xml-status",
    ],
    ids=lambda path: path.name,
)
def test_other_inputs(bt, path):
    bt.run("import", path)
    round_trip(bt)


class Synthetic:
    """A random build, stated field by field, so that any value can stand anywhere."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def text(self):
        pieces = self.random.choice([PIECES, "abc"])
        return "".join(self.random.choices(pieces, k=self.random.randrange(1, 5)))

    def some(self, make, most=3):
        return [make() for _ in range(self.random.randrange(most + 1))]

    def fields(self, texts="", numbers="", **others):
        """Any of them may be absent."""
        values = {name: self.text() for name in texts.split()}
        values |= {name: self.random.choice([0, 1, 1234, 2**33]) for name in numbers.split()}
        return {
            name: value for name, value in (values | others).items() if self.random.random() < 0.7
        }

    def measurement(self):
        name = self.random.choice([self.text(), "cpu_seconds", "peak_rss", "Exit Code"])
        number = {"type": "numeric/double", "text": str(self.random.random())}
        return {"name": name, **self.random.choice([number, {"type": "", "text": self.text()}])}

    def file(self):
        kind = self.random.choice(["stdout", "stderr", "attachment"])
        return {
            "kind": kind,
            "name": self.text(),
            "bytes": self.random.choice(["aGk=", "AP8=", ""]),
        }

    def lists(self):
        return {"measurements": self.some(self.measurement), "files": self.some(self.file, 2)}

    def command(self):
        kinds = ["compile", "link", "custom", "configure", "cmake_build", "ctest", "build", "other"]
        return {"kind": self.random.choice(kinds)} | self.fields(
            "subproject source language config line working_dir",
            "start_ms duration_ms cpu_ms peak_rss result",
            target=self.random.choice(["app", "<lib>", " "]),
            outputs=self.some(
                lambda: {"name": self.text(), "size": self.random.choice([None, 0, 9])}
            ),
            **self.lists(),
        )

    def test(self):
        return {"name": self.text(), "status": self.random.randrange(3)} | self.fields(
            "details subproject path line",
            "start_ms",
            seconds=self.random.random(),
            labels=self.some(self.text),
            output=self.random.choice(["aGk=", "AP8="]),
            **self.lists(),
        )

    def diagnostic(self):
        return self.fields(
            "subproject source text context target language output line exit_condition",
            "source_line log_line",
            is_error=True,
            labels=self.some(self.text),
        )

    def section(self):
        title = self.text()
        known = self.fields("", "start_ms", seconds=self.random.random(), depth=1, incomplete=True)
        return {"key": f"top/{title}", "title": title, **known}

    def header(self):
        known = self.fields("", "count", seconds=self.random.random(), self_seconds=0.25)
        return {"kind": self.random.choice([5, 6]), "key": self.text(), **known}

    def part(self):
        return self.fields(
            "group branch spec pipeline_id url runner revision.sha revision.subject",
            "exit_code seconds queue_seconds",
            failed=True,
            subprojects=self.some(self.text),
        )

    def documents(self):
        def stated(fields, kind=""):
            text = json.dumps(fields).replace("<", r"\u003c").replace(">", r"\u003e")
            return f"<?buildtrend{kind} {text}?>".replace("&", r"\u0026")

        def many(make, before="", kind="", after=""):
            return "".join(before + stated(fields, kind) + after for fields in self.some(make, 12))

        target = stated(self.fields("cmake_type subproject", labels=self.some(self.text)))
        build = x.build_xml(
            x.element("Target", target, name="app"),
            loose=many(self.command, kind="-command"),
            extra=many(self.diagnostic, "<Warning>", after="</Warning>")
            + many(self.section, kind="-section")
            + many(self.header, kind="-header"),
        )
        tests = many(self.test, '<Test Status="passed"><Name>n</Name>', after="</Test>")
        return x.test_xml(tests), build.replace("</Site>", stated(self.part()) + "</Site>")


@pytest.mark.parametrize("seed", range(25))
def test_random_builds(bt, seed):
    x.store(bt, *Synthetic(seed).documents())
    round_trip(bt)


def test_control_characters_beyond_ascii_are_kept(bt):
    text = "a\x85\x9bb"
    x.store(bt, x.test_xml(x.test(text, output=text)))
    assert bt.view("tests", columns="name,output") == [{"name": text, "output": text}]
    assert bt.view("tests")[0]["name"] == text
    assert "\x9b" not in bt.run("tests").stdout
    round_trip(bt)


def test_what_cdash_sees_of_a_build_without_ctest(bt):
    (bt.folder / "in.csv").write_text(
        "output,kind,seconds,cpu_seconds,peak_rss\na.o,compile,2,1.5,4096\n"
    )
    (bt.folder / "in.xml").write_text('<testsuite><testcase name="t" time="0.25"/></testsuite>')
    bt.run("import", "in.csv", "in.xml", commit="9f2c1d0e", start="2026-03-10T04:05:00Z")
    bt.run("export", format="ctest", out="parts")
    parts = {path.name: ET.parse(path).getroot() for path in (bt.folder / "parts").iterdir()}
    assert set(parts) == {"Update.xml", "Build.xml", "Test.xml", "Done.xml"}
    assert parts["Build.xml"].get("BuildStamp") == "20260310-0405-CI"
    assert parts["Update.xml"].findtext("Revision") == "9f2c1d0e"

    # Written again by a parser that drops the processing instructions, as CDash's does.
    plain = Buildtrend(bt.folder, bt.folder / "plain.db")
    x.store(plain, *(ET.tostring(parts[name], "unicode") for name in ("Build.xml", "Test.xml")))
    columns = "key,seconds,cpu_seconds,peak_rss,measurements"
    assert plain.view("commands", columns=columns) == bt.view("commands", columns=columns)
    assert plain.view("commands")[0]["cpu_seconds"] == 1.5
    assert [(t["status"], t["seconds"]) for t in plain.view("tests")] == [("passed", 0.25)]


def test_submitting_the_parts(bt, server):
    source = Buildtrend(bt.folder, bt.folder / "source.db")
    source.run("import", CAPTURES / "ninja-instrumented", project="Demo")
    source.run("export", format="ctest", out="parts")
    for path in sorted((bt.folder / "parts").iterdir(), key=lambda path: path.name == "Done.xml"):
        server.submit(path.read_bytes())
    assert rows(bt, 1) == rows(source, 1)
    round_trip(bt)


@pytest.mark.parametrize(
    ("instruction", "message"),
    [
        ('<?buildtrend-section {"key": "a", "seconds": -1}?>', "section no valid 'seconds'"),
        ('<?buildtrend-section {"seconds": 1}?>', "section no valid 'key'"),
        ('<?buildtrend-header {"key": "a", "kind": 1}?>', "a header's kind is 'section'"),
        ("<?buildtrend-header [1]?>", "not one JSON object"),
        ("<?buildtrend-header {} 1?>", "more text follows the JSON"),
        (x.element("Commands", '<Link><?buildtrend {"outputs": [1]}?></Link>'), "valid 'outputs'"),
        ('<Error><?buildtrend {"labels": [1]}?></Error>', "diagnostic no valid 'labels'"),
    ],
)
def test_bad_instructions(bt, instruction, message):
    (bt.folder / "Build.xml").write_text(x.build_xml(extra=instruction))
    assert message in bt.run("import", "Build.xml", status=1).stderr


def test_refusals_and_leftovers(bt):
    store_contents.fill(bt, [1, 2])
    assert "one of: ctest" in bt.run("export", format="xml", out="o", status=2).stderr
    assert "--out" in bt.run("export", format="ctest", status=2).stderr
    assert "no build" in bt.run("export", format="ctest", out="o", build=9, status=1).stderr
    bt.run("prune", keep_builds=1)
    assert "1 was pruned" in bt.run("export", format="ctest", out="o", build=1, status=1).stderr
    assert not (bt.folder / "o").exists()
    (bt.folder / "taken/Build.xml").mkdir(parents=True)
    assert "not a plain file" in bt.run("export", format="ctest", out="taken", status=1).stderr
    assert "cannot make" in bt.run("export", format="ctest", out="/dev/null/o", status=1).stderr
    (bt.folder / "o").mkdir()
    (bt.folder / "o/Upload.xml").touch()
    assert (
        "o/Upload.xml does not belong to this build"
        in bt.run("export", format="ctest", out="o").stderr
    )


def test_an_unknown_end_is_left_out(bt):
    (bt.folder / "t.xml").write_text('<testsuite name="s"><testcase name="untimed"/></testsuite>')
    bt.run("import", "t.xml")
    bt.run("export", format="ctest", out="parts")
    written = (bt.folder / "parts" / "Test.xml").read_text()
    assert "untimed</Name>" in written
    assert not any(word in written for word in ("EndTestTime", "ElapsedMinutes", "Execution Time"))
