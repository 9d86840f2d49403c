"""Synthetic builds with every kind of detail, and all that a store shows of them."""

import random

import ctest_xml as x

DAY = 86_400
DETAIL_VIEWS = ("commands", "tests", "diagnostics", "files")
VIEWS = ("sections", "targets", *DETAIL_VIEWS)


def parts(number, *, commands=3, start=None, **identity):
    """Configure.xml, Build.xml, Test.xml and Notes.xml. Some of each is this build's alone."""
    noise = random.Random(number).randbytes(commands * 50).hex()
    start = start or x.START + number * DAY
    identity["stamp"] = f"20260101-{number:04}-Nightly"
    own = (x.command(f"{number}/{n}.o", command=f"cc -DRUN={number}") for n in range(commands - 1))
    configure = x.text("StartConfigureTime", start) + x.text("Log", f"log {number}")
    configure += x.text("ConfigureStatus", 0) + x.text("EndConfigureTime", start + 1)
    return [
        x.site(x.element("Configure", configure), **identity),
        x.build_xml(
            x.target("app", x.command("main.o", 1000 + number), *own),
            extra=x.element("Warning", x.text("Text", f"warning {number}")),
            start=start,
            **identity,
        ),
        x.test_xml(
            x.test("always", output="the same each time"),
            x.test(f"only{number}", output=noise),
            start=start + 60,
            **identity,
        ),
        x.site(x.element("Notes", x.element("Note", x.text("Text", number), Name="n")), **identity),
    ]


def fill(bt, numbers, project="default", **options):
    x.store(bt, *(part for n in numbers for part in parts(n, **options)), project=project)


def build_contents(bt, build):
    return {view: bt.view(view, build=build) for view in VIEWS}


def contents(bt):
    builds = bt.view("builds")
    return builds, [build_contents(bt, build["id"]) for build in builds]


def count(bt, table):
    return bt.sql(f"SELECT count(*) FROM {table}")[0][0]
