"""Writes small CTest parts for tests that need exact values."""

from xml.sax.saxutils import escape, quoteattr

START = 1_767_236_400  # 2026-01-01T03:00:00Z
STAMP = "20260101-0300-Nightly"


def element(tag, body="", /, **attributes):
    pairs = "".join(f" {k}={quoteattr(str(v))}" for k, v in attributes.items() if v is not None)
    return f"<{tag}{pairs}>{body}</{tag}>"


def text(tag, value):
    return element(tag, escape(str(value)))


def labels(names):
    return element("Labels", "".join(text("Label", name) for name in names))


def measurement(name, value, kind="numeric/double"):
    return element("NamedMeasurement", text("Value", value), name=name, type=kind)


def command(output, ms=1000, *, kind="Compile", size=100, at=0, body="", **attributes):
    """`output` is a name, None, or a dictionary of names and sizes."""
    sizes = output if isinstance(output, dict) else {output: size} if output else {}
    outputs = "".join(element("Output", name=name, size=size) for name, size in sizes.items())
    defaults = {"command": "cc", "result": 0, "workingDir": "/ci/build"}
    return element(
        kind,
        body + element("Outputs", outputs),
        **{**defaults, "duration": ms, "timeStart": START * 1000 + at, **attributes},
    )


def target(name, *commands, kind="EXECUTABLE", tags=()):
    body = labels(tags) + element("Commands", "".join(commands))
    return element("Target", body, name=name, type=kind)


def test(name, seconds=1.0, *, status="passed", body="", output="", tags=(), path=None):
    results = measurement("Execution Time", seconds) + body
    results += element("Measurement", text("Value", output))
    content = text("Name", name) + (text("Path", path) if path else "")
    content += element("Results", results) + labels(tags)
    return element("Test", content, Status=status)


def site(body, *, stamp=STAMP, name="gcc", host="ci", **attributes):
    return element("Site", body, Name=host, BuildName=name, BuildStamp=stamp, **attributes)


def build_xml(*targets, loose="", top="/ci", start=START, seconds=60, extra="", **identity):
    body = text("StartBuildTime", start) + text("SourceDirectory", f"{top}/src")
    body += text("BinaryDirectory", f"{top}/build") + extra
    body += element("Targets", "".join(targets)) + element("Commands", loose)
    return site(element("Build", body + text("EndBuildTime", start + seconds)), **identity)


def test_xml(*tests, start=START + 60, seconds=30, **identity):
    body = text("StartTestTime", start) + "".join(tests) + text("EndTestTime", start + seconds)
    return site(element("Testing", body), **identity)


def store(bt, *documents, **flags):
    """Imports the documents, in order, in one call."""
    paths = [bt.folder / f"part-{number:03}.xml" for number in range(len(documents))]
    for path, document in zip(paths, documents, strict=True):
        path.write_text(document, encoding="utf-8")
    return bt.run("import", *paths, **flags)
