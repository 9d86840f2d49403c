"""How loose inputs become one build. All the records here are synthetic."""

import json
import os

import ctest_xml
import pytest
from ctest_xml import START
from timings_data import git, make_repository, record, write_lines

TOP = "/ci/build"
HOUR = 3600


def write(bt, path, text, at=None):
    file = bt.folder / "build" / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    if at is not None:
        os.utime(file, (START + at, START + at))


def launched(output, at, seconds=1, *, tool="cc", rss=1000, cwd=TOP, **fields):
    return json.dumps(
        {
            "buildtrend_launch": 1,
            "kind": "compile" if output.endswith(".o") else "link",
            "start_us": round((START + at) * 1e6),
            "wall_us": round(seconds * 1e6),
            "cpu_us": 500_000,
            "peak_rss": rss,
            "result": 0,
            "working_dir": cwd,
            "outputs": [{"name": output}],
            "arguments": [tool, output],
            **fields,
        }
    )


def launch(bt, output, at, seconds=1, **fields):
    write(bt, f"log/{at}-{output.replace('/', '-')}.json", launched(output, at, seconds, **fields))


def ninja_log(bt, *commands, at=0):
    """Each command is its output, start and end, in seconds from `at`."""
    lines = [
        f"{start * 1000}\t{end * 1000}\t{(START + at + start) * 10**9}\t{output}\t{number + 1:x}\n"
        for number, (output, start, end) in enumerate(commands)
    ]
    write(bt, ".ninja_log", "# ninja log v6\n" + "".join(lines))


def junit(*names, seconds=2):
    cases = "".join(f'<testcase name="{n}" classname="{n}" time="1" status="run"/>' for n in names)
    return f'<testsuite name="s" tests="{len(names)}" time="{seconds}">{cases}</testsuite>'


def trace(at, header="/usr/include/big.h"):
    events = [
        {"ph": "X", "name": "Source", "ts": 0, "dur": 250_000, "args": {"detail": header}},
        {"ph": "X", "name": "ExecuteCompiler", "ts": 0, "dur": 900_000},
    ]
    events = [{"pid": 1, "tid": 1, **event} for event in events]
    return json.dumps({"traceEvents": events, "beginningOfTime": (START + at) * 10**6})


def column(bt, name, **params):
    return sorted((row["key"], row[name]) for row in bt.view("commands", **params))


def only_build(bt):
    (build,) = bt.view("builds")
    return build


@pytest.mark.both_engines
def test_sources_are_joined(bt):
    ninja_log(bt, ("sub/a.o", 0, 2), ("gen.h", 0, 1), ("libx.a", 2, 5), ("b.o", 1, 2))
    launch(bt, "a.o", 0.1, 1.5, cwd=f"{TOP}/sub", rss=7)
    launch(bt, f"{TOP}/b.o", 1.1, 0.5, rss=8)
    launch(bt, "libx.a", 2.1, tool="ar", rss=2)
    launch(bt, "libx.a", 3.5, tool="ranlib", rss=1)
    write(bt, "junit.xml", junit("t", "u"))
    write(bt, ".hidden/copy.xml", junit("t", "u"))
    said = bt.run("import", "build").stderr.splitlines()
    assert len(said) == 3
    assert said[1].startswith("The inputs of 2 compiles are not recorded")
    assert "launcher (4 files)" in said[0]
    assert column(bt, "seconds")[:2] == [("b.o", 0.5), ("gen.h", 1)]
    assert [rss for _, rss in column(bt, "peak_rss")] == [8, None, 2, 1, 7]
    build = only_build(bt)
    assert (build["tests"], build["status"]) == (2, "passed")
    assert build["seconds"] == 4.5 + 2
    assert bt.sql("SELECT kind FROM parts") == [("joined",)]


def test_identity_is_content_and_options(bt):
    launch(bt, "a.o", 0)
    launch(bt, "b.o", 1)
    files = sorted((bt.folder / "build/log").iterdir())
    bt.run("import", "build")
    assert "is already" in bt.run("import", *reversed(files)).stderr
    for count, flag in enumerate(["start", "name", "site"], 2):
        for _ in range(2):
            bt.run("import", "build", **{flag: "1767000000"})
            assert [build["commands"] for build in bt.view("builds")] == [2] * count


@pytest.mark.parametrize(
    ("env", "want"),
    [
        ({}, ("default", "default", None, None)),
        (
            {"BUILDTREND_MACHINE": "m", "CI_JOB_NAME": "j", "CI_COMMIT_SHA": "abc"}
            | {"CI_COMMIT_TAG": "v1"},
            ("m", "j", "abc", "tags/v1"),
        ),
        (
            {"RUNNER_ENVIRONMENT": "github-hosted", "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64"}
            | {"GITHUB_JOB": "j", "GITHUB_HEAD_REF": "main", "GITHUB_REF": "refs/pull/7/merge"},
            ("github-Linux-X64", "j", None, "pull/7"),
        ),
        ({"GITHUB_REF": "refs/heads/dev"}, ("default", "default", None, "dev")),
    ],
)
def test_defaults_come_from_the_job(bt, env, want):
    launch(bt, "a.o", 0)
    bt.run("import", "build", env=env)
    assert tuple(only_build(bt)[name] for name in ("site", "name", "commit", "branch")) == want


def test_the_commit_defaults_to_the_head_of_the_repo(bt):
    make_repository(bt.folder / "repo", {"a": None})
    launch(bt, "a.o", 0)
    bt.run("import", "build", repo="repo")
    assert only_build(bt)["commit"] == git(bt.folder / "repo", "rev-parse", "HEAD")


def test_a_bad_file_leaves_nothing_behind(bt):
    launch(bt, "a.o", 0)
    write(bt, "log/bad.json", launched("b.o", 1) + "\n" + launched("c.o", 2)[:-9])
    assert "bad.json" in bt.run("import", "build", status=1).stderr
    assert column(bt, "result") == [("a.o", 0)]


def test_a_failure_that_ninja_does_not_log_fails_the_build(bt):
    ninja_log(bt, ("a.o", 0, 1))
    launch(bt, "b.o", 0.5, 3, result=1)
    bt.run("import", "build")
    assert (only_build(bt)["status"], only_build(bt)["seconds"]) == ("failed", 3.5)


def test_what_earlier_builds_left_is_left_out(bt):
    ninja_log(bt, ("a.o", 0, 2), at=60)
    launch(bt, "a.o", 0, rss=1, result=1)
    launch(bt, "b.o", 0)
    launch(bt, "a.o", 60.5, rss=2)
    write(bt, "a.json", trace(60))
    write(bt, "b.json", trace(0))
    write(bt, "junit.xml", junit("old"), at=10)
    assert "Left out 4 records of earlier builds" in bt.run("import", "build").stderr
    assert column(bt, "peak_rss") == [("a.o", 2)]
    assert (only_build(bt)["status"], only_build(bt)["tests"]) == ("passed", 0)
    assert [row["seconds"] for row in bt.view("headers")] == [0.25]


@pytest.mark.parametrize(
    ("again", "at", "want"),
    [("a.o", 10, ["a.o"]), ("a.o", 2, ["a.o", "b.o"]), ("c.o", 2 * HOUR, ["c.o"])],
)
def test_builds_under_make_are_told_apart_by_pauses(bt, again, at, want):
    launch(bt, "a.o", 0)
    launch(bt, "b.o", 1)
    launch(bt, again, at)
    bt.run("import", "build")
    assert [key for key, _ in column(bt, "seconds")] == want


@pytest.mark.parametrize(("at", "want"), [(5, ["a.o", "a.o#2", "b.o"]), (20, ["a.o"])])
def test_other_goals_start_a_build_only_after_a_wait(bt, at, want):
    launch(bt, "a.o", 0, run="1", goals="all")
    launch(bt, "b.o", 1, run="1", goals="all")
    launch(bt, "a.o", at, run="2", goals="a")
    bt.run("import", "build")
    assert [key for key, _ in column(bt, "seconds")] == want


def test_one_name_in_two_folders_is_two_commands(bt):
    for at, folder in enumerate(["x", "y"]):
        launch(bt, "util.o", at, cwd=f"{TOP}/{folder}")
        write(bt, f"{folder}/util.json", trace(at))
    bt.run("import", "build")
    assert column(bt, "peak_rss") == [("x/util.o", 1000), ("y/util.o", 1000)]
    assert [row["seconds"] for row in bt.view("headers")] == [0.5]


def test_build_stats_gives_memory_to_ninjas_commands(bt):
    ninja_log(bt, ("a.o", 0, 2))
    head = "FileName,FileSize,elapsed_real_time_sec,max_resident_size_Kb\n"
    write(bt, "build_stats.csv", head + "./a.o,5,1.9,4\nold.o,5,1,1\n")
    write(bt, "a.o.timing", head + "a.o,5,1.9,4\n")
    bt.run("import", "build")
    assert column(bt, "peak_rss") == [("a.o", 4096)]
    assert only_build(bt)["seconds"] == 2


def write_dashboard(bt):
    links = [ctest_xml.command("libx.a", kind="Link", at=at) for at in (2000, 3000, 4000)]
    target = ctest_xml.target("x", ctest_xml.command("a.o"), *links)
    write(bt, "Testing/TAG", "new\nExperimental\n")
    write(bt, "Testing/new/Build.xml", ctest_xml.build_xml(target))
    write(bt, "Testing/new/Test.xml", ctest_xml.test_xml(ctest_xml.test("t")))
    old = ctest_xml.build_xml(target, start=START - HOUR, stamp="20200101-0000-Experimental")
    write(bt, "Testing/old/Build.xml", old)


@pytest.mark.both_engines
def test_loose_files_join_the_newest_ctest_build(bt):
    write_dashboard(bt)
    ninja_log(bt, ("a.o", 0, 1), ("libx.a", 2, 5), ("gen.h", 0, 1))
    launch(bt, "a.o", 0.1, 0.5, rss=7)
    bt.run("import", "build")
    write(bt, "junit.xml", junit("t", "u"))
    assert "Build.xml: build part is already" in bt.run("import", "build").stderr
    old, new = sorted(bt.view("builds"), key=lambda build: build["start"])
    assert (old["commands"], new["commands"], new["tests"], new["seconds"]) == (4, 5, 2, 90)
    assert column(bt, "peak_rss", build=new["id"])[0] == ("a.o", 7)
    assert column(bt, "seconds", build=new["id"])[0] == ("a.o", 1)
    assert column(bt, "peak_rss", build=old["id"])[0] == ("a.o", None)


def test_an_archive_costs_what_its_commands_did_together(bt):
    link = ctest_xml.command("libx.a", 3000, kind="Link")
    write(bt, "Build.xml", ctest_xml.build_xml(ctest_xml.target("x", link)))
    launch(bt, "libx.a", 0, tool="ar", rss=2)
    launch(bt, "libx.a", 1.5, tool="ranlib", rss=5)
    bt.run("import", "build")
    assert bt.view("commands", columns="key,seconds,cpu_seconds,peak_rss") == [
        {"key": "libx.a", "seconds": 3, "cpu_seconds": 1, "peak_rss": 5}
    ]


def test_an_absolute_output_matches_by_its_ending(bt):
    ninja_log(bt, ("x/a.o", 0, 2), ("y/a.o", 0, 2))
    launch(bt, "/elsewhere/x/a.o", 0, rss=7, kind="other")
    bt.run("import", "build")
    assert column(bt, "peak_rss") == [("x/a.o", 7), ("y/a.o", None)]
    assert {kind for _, kind in column(bt, "kind")} == {"compile"}


def test_loose_commands_give_a_start_to_a_dashboard_that_only_tested(bt):
    write(bt, "Test.xml", ctest_xml.test_xml(ctest_xml.test("t")))
    ninja_log(bt, ("a.o", 0, 2))
    bt.run("import", "build")
    assert (only_build(bt)["start"], only_build(bt)["commands"]) == ("2026-01-01T03:00:00Z", 1)


def test_a_build_that_appends_keeps_the_commands_before_it(bt):
    began = ctest_xml.text("StartConfigureTime", START - 60)
    write(bt, "Configure.xml", ctest_xml.site(ctest_xml.element("Configure", began)))
    write(bt, "Build.xml", ctest_xml.build_xml(start=START, Append="true"))
    for name, at in (("stale.o", -100), ("first.o", -20), ("second.o", 1)):
        launch(bt, name, at, rss=7)
    bt.run("import", "build")
    assert only_build(bt)["commands"] == 2
    assert column(bt, "peak_rss") == [("first.o", 7), ("second.o", 7)]


def test_a_later_build_does_not_join_ctests(bt):
    write_dashboard(bt)
    ninja_log(bt, ("a.o", 0, 1), at=HOUR)
    bt.run("import", "build")
    assert sorted(build["commands"] for build in bt.view("builds")) == [1, 4, 4]


@pytest.mark.parametrize(("ts", "builds"), [(START - 5, 1), (START - HOUR, 2)])
def test_loose_files_join_the_timings_of_their_run(bt, ts, builds):
    write_lines(bt.folder / "timings.json", record(ts=ts, seconds=100))
    ninja_log(bt, ("a.o", 0, 1))
    for _ in range(2):
        bt.run("import", "build", "timings.json")
    rows = bt.view("builds")
    assert len(rows) == builds
    assert sum(row["commands"] for row in rows) == 1
    assert max(row["seconds"] for row in rows) == 100


def test_many_builds_get_few_lines(bt):
    for number in range(1, 41):
        write_lines(bt.folder / f"in/{number:02}.json", record(number))
    said = bt.run("import", "in").stderr.splitlines()
    assert len(said) == 23
    assert said[-2] == "19 more: stored 19, 0 already there"


def test_a_post_is_one_build(server):
    body = (launched("a.o", 0) + launched("b.o", 1)).encode()
    replies = [server.request("POST", "/api/import?name=gcc", body).json() for _ in range(2)]
    assert [reply[0]["duplicate"] for reply in replies] == [False, True]
    assert [(row["name"], row["seconds"]) for row in server.view("builds")] == [("gcc", 2)]
