"""Saved GitLab and GitHub job logs."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import CASES, ROOT

SECTIONS = (CASES / "gitlab-sections" / "job.log").read_bytes()
PREFIXED = (CASES / "gitlab-line-timestamps" / "job.log").read_bytes()
SAVED = {
    "exact": lambda log: log,
    "cr-dropped": lambda log: log.replace(b"\r", b""),
    "cr-as-lf": lambda log: log.replace(b"\r", b"\n"),
    "crlf": lambda log: log.replace(b"\n", b"\r\n"),
    "no-escapes": lambda log: log.replace(b"\x1b[0K", b""),
    "trailing-blanks": lambda log: re.sub(rb"(\r?\n)", rb"  \1", log),
    "bom": lambda log: b"\xef\xbb\xbf" + log,
    "milliseconds": lambda log: re.sub(rb":(\d{10}):", rb":\g<1>000:", log),
}


def store(bt, log, **options):
    (bt.folder / "job.log").write_bytes(log)
    return bt.run("import", "job.log", **options).stderr


def sections(bt):
    return [(row["key"], row["seconds"]) for row in bt.view("sections")]


def marker(edge, second, name):
    return f"\x1b[0Ksection_{edge}:{1767582000 + second}:{name}\r\x1b[0K\n".encode()


@pytest.mark.parametrize("form", SAVED)
def test_nested_repeated_and_unclosed_sections(bt, form):
    assert "never_opened" in store(bt, SAVED[form](SECTIONS))
    assert sections(bt) == [
        ("step_script", 400),
        ("step_script/build", 340),
        ("step_script/build/cmake.configure", 30),
        ("step_script/build/compile", 300),
        ("step_script/test", 20),
        ("step_script/test", 10),
        ("step_script/install", 29),
    ]
    assert [row["title"] for row in bt.view("sections") if row["incomplete"]] == ["install"]
    assert bt.view("builds")[0]["seconds"] == 400


@pytest.mark.parametrize("form", SAVED)
def test_line_prefixes(bt, form):
    store(bt, SAVED[form](PREFIXED))
    assert sections(bt) == [("get_sources", 7), ("step_script", 92), ("step_script/build", 90)]


def test_a_log_that_is_cut_off_has_no_length_and_invents_no_section(bt):
    names = {"step_script", "build", "cmake.configure", "compile", "test", "install"}
    for size in range(50, len(SECTIONS) - 12, 13):
        assert "is cut off" in store(bt, SECTIONS[:size], name=size)
        assert {row["title"] for row in bt.view("sections", name=size)} <= names
    assert {(row["status"], row["seconds"]) for row in bt.view("builds")} == {("unknown", None)}


def test_a_log_that_hit_its_size_limit(bt):
    assert "size limit" in store(bt, (CASES / "gitlab-log-limit" / "job.log").read_bytes())
    [build] = bt.view("builds")
    assert (build["status"], build["seconds"], build["exit_code"]) == ("unknown", None, None)
    assert bt.view("stack")[0]["seconds"] is None
    assert [row["value"] for row in bt.view("trend", step="section", key="get_sources")] == [5]
    assert bt.view("trend", step="section", key="step_script") == []


def test_a_log_that_lacks_its_start(bt):
    log = marker("end", 50, "step_script") + marker("start", 50, "a") + marker("end", 52, "a")
    assert "lacks its start" in store(bt, log + b"Job succeeded\n")
    assert [(row["status"], row["seconds"]) for row in bt.view("builds")] == [("passed", None)]


@pytest.mark.parametrize("name", ["build/core", "make all", "c++:é", "a@b (1)"])
@pytest.mark.parametrize("form", ["exact", "cr-dropped", "cr-as-lf"])
def test_names_that_gitlab_does_not_allow(bt, name, form):
    log = (CASES / "gitlab-odd-markers" / "job.log").read_bytes()
    assert "warning" not in store(bt, SAVED[form](log.replace(b"build/core", name.encode())))
    assert sections(bt) == [("step_script", 80), (f"step_script/{name}", 44)]


def test_sections_of_background_commands(bt):
    edges = "start 0 all,start 1 a,start 2 b,start 3 b,end 10 a,end 12 b,end 13 b,end 20 all"
    words = (edge.split() for edge in edges.split(","))
    log = b"".join(marker(edge, int(second), name) for edge, second, name in words)
    assert "warning" not in store(bt, log.replace(b"2020:", b"2020.5:"))
    assert sections(bt) == [("all", 20.5), ("all/a", 9), ("all/b", 11), ("all/b", 9)]


def test_the_recorders_markers_give_the_keys_of_its_file(bt):
    script = """. "$0"; section_start b 'Build all'; run_section c 'Compile é' collapsed '' true
        section_end; run_section t Test false '' true"""
    printed = subprocess.check_output(
        ["bash", "-c", script, ROOT / "shell" / "buildtrend.sh"],
        cwd=bt.folder,
        env={**bt.env, "GITLAB_CI": "true"},
    )
    now = json.loads((bt.folder / "timings.json").read_text())["ts"] - 1767582000
    log = marker("start", now, "step_script") + printed + marker("end", now + 60, "step_script")
    store(bt, log, name="logged")
    bt.run("import", "timings.json", name="recorded")
    for name in ("logged", "recorded"):
        keys = [row["key"] for row in bt.view("sections", name=name)]
        assert keys == ["Build all", "Build all/Compile é", "Test"]


def test_mere_text_and_untimed_markers_are_no_sections(bt):
    noise = b"\0\xff saw section_start:1767582001:text\nsection_start:0:fold\r\x1b[0K\n"
    assert "'fold'" in store(bt, marker("start", 0, "a") + noise + marker("end", 5, "a"))
    assert sections(bt) == [("a", 5)]


def test_refusals(bt):
    assert "job.log: the log has no sections" in store(bt, b"Running with gitlab-runner", status=1)
    assert "CR alone" in store(bt, PREFIXED.replace(b"\n", b"\r"), status=1)
    assert "CR alone" in store(bt, GH.replace(b"\n", b"\r"), status=1)
    deep = b"".join(marker("start", 0, f"s{i}") for i in range(200))
    assert "job.log:129: sections are nested deeper" in store(bt, deep, status=1)
    many = marker("start", 0, "a") * 100_001
    assert "more sections than the limit" in store(bt, many, status=1)
    assert bt.view("builds") == []


@pytest.mark.parametrize(
    "copy", [lambda line: line.replace(" ", "\u00a0"), lambda line: f"\x1b[31m{line}\x1b[0m"]
)
def test_a_github_failure_survives_copying(bt, copy):
    log = (ROOT / "tests" / "fuzz" / "seeds" / "github.log").read_text()
    store(bt, re.sub(r".*##\[error\].*", lambda found: copy(found[0]), log).encode())
    assert bt.view("builds")[0]["status"] == "failed"


def test_a_github_step_lasts_until_the_next(bt):
    lines = {
        0: "Current runner version: '2.333.1'",
        1: "Complete job name: linux",
        2: "##[group]Run make",
        3: "\x1b[36;1mmake\x1b[0m",
        4: "##[endgroup]",
        10: "##[group]Run the tests",
        11: "ok\na line with no time",
        30: "##[endgroup]",
        40: "##[error]Process completed with exit code 2.",
        42: "Post job cleanup.",
        44: "Post job cleanup.",
        45: "Cleaning up orphan processes",
    }
    log = "".join(f"2026-01-05T03:00:{at:02}.5000000Z {text}\r\n" for at, text in lines.items())
    store(bt, log.encode("utf-8-sig"))
    assert sections(bt) == [
        ("Set up job", 2),
        ("Run make", 40),
        ("Run make/Run the tests", 20),
        ("Post job cleanup", 3),
        ("Complete job", 0),
    ]
    [build] = bt.view("builds")
    assert (build["name"], build["exit_code"], build["seconds"]) == ("linux", 2, 45)


GH = (CASES / "github-cli-log" / "job.log").read_bytes()


def test_the_layout_of_gh(bt):
    unnamed = re.sub(rb"(?m)^linux\t[^\t]*", b"mac (14)\tUNKNOWN STEP", GH)
    coloured = unnamed.replace(b"Z make", b"Z ^[[36;1mmake^[[0m").replace(b":52.", b":58.")
    assert "warning" not in store(bt, GH.replace(b"\nlinux", b"\n\x1b[31mlinux", 1) + coloured)
    assert {row["name"]: row["seconds"] for row in bt.view("builds")} == {
        "linux": 52,
        "mac (14)": 58,
    }
    for name, step in [("linux", ("Compile", 50)), ("mac (14)", ("Run make", 56))]:
        found = [(row["key"], row["seconds"]) for row in bt.view("sections", name=name)]
        assert found == [("Set up job", 2), step, ("Complete job", 0)]


def test_a_github_log_that_is_cut_off(bt):
    assert "is cut off" in store(bt, GH[: GH.rindex(b"linux")])
    assert [(row["status"], row["seconds"]) for row in bt.view("builds")] == [("unknown", None)]


def test_several_jobs_take_no_name(bt):
    two = GH + GH.replace(b"linux", b"mac")
    assert "job.log: it has several jobs" in store(bt, two, name="a", status=1)
    assert bt.view("builds") == []


def test_the_outcome_of_a_github_job(bt):
    script, action = ["##[group]Run make", "make"], ["##[group]Run a/b@v4", "with:"]
    exits, error = "##[error]Process completed with exit code 2.", "##[error]No files were found"
    post = ["Post job cleanup.", "cleaning"]
    jobs = {
        "failed action": [*script, *action, error, "##[debug]Finishing", *post],
        "failed timeout": [*script, "##[error]The action 'B' has timed out after 5 minutes."],
        "failed shutdown": [*script, "##[error]The runner has received a shutdown signal. This"],
        "failed cancel": [*script, "##[error]The operation was canceled.", *action],
        "failed again": [*script, exits, *script, exits, *post],
        "failed post step": [*action, *post, error, *post],
        "passed annotation": [*script, "##[error]a.c:1: unused", *action, *post],
        "unknown then script": [*script, exits, *script, *post],
        "unknown then action": [*script, exits, *action, *post],
        "unknown annotation": [*action, error, "going on", *post],
    }
    greeting, end = "Current runner version: '2'", "Cleaning up orphan processes"
    log = "".join(
        f"{job}\tUNKNOWN STEP\t2026-01-05T03:00:{at:02}.0Z {text}\n"
        for job, lines in jobs.items()
        for at, text in enumerate([greeting, *lines, end])
    )
    store(bt, log.encode())
    found = {row["name"]: row["status"] for row in bt.view("builds")}
    assert found == {job: job.split()[0] for job in jobs}
    for step in {}, {"step": "section", "key": "Run make"}:
        assert bt.view("trend", name="unknown then action", **step) == []


@pytest.mark.skipif("BUILDTREND_PUBLIC_DATA" not in os.environ, reason="needs the public data")
@pytest.mark.parametrize(
    ("pattern", "status", "commit", "key", "seconds"),
    [
        ("gitlab/*10.6", "passed", "21488c74", "build_script", 373),
        ("gitlab/*cr-dropped", "passed", "53a5e1e0", "prepare_script", 1),
        ("gitlab/*16.6", "passed", "64276278", "step_script", 363),
        ("gitlab/*cr-as-lf", "failed", "3edf2ca4", "step_script", 4),
        ("github/*crlf", "passed", "", "Run echo Hello from job1!", 0.963),
        ("github/*partial", "unknown", "", "Run actions/checkout@v4", 6.695),
        ("github/*cancelled", "failed", "344aefc4", "Run actions/checkout@v4", 0.827),
        ("github/*untimed-lines", "failed", "16441227", "Run ./gradlew build", 30.289),
    ],
)
def test_real_logs(bt, pattern, status, commit, key, seconds):
    [log] = Path(os.environ["BUILDTREND_PUBLIC_DATA"]).glob(f"forge/{pattern}.log")
    assert ("warning" in store(bt, log.read_bytes())) == (status == "unknown")
    [build] = bt.view("builds")
    assert (build["status"], (build["commit"] or "")[:8]) == (status, commit)
    assert dict(sections(bt))[key] == pytest.approx(seconds, abs=0.002)
