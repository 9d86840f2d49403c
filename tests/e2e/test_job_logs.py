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


def test_a_log_that_is_cut_off_fails_and_invents_no_section(bt):
    names = {"step_script", "build", "cmake.configure", "compile", "test", "install"}
    for size in range(50, len(SECTIONS) - 12, 13):
        store(bt, SECTIONS[:size], name=size)
        assert {row["title"] for row in bt.view("sections", name=size)} <= names
    assert {row["status"] for row in bt.view("builds")} == {"failed"}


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


@pytest.mark.skipif("BUILDTREND_PUBLIC_DATA" not in os.environ, reason="needs the public data")
@pytest.mark.parametrize(
    ("pattern", "status", "commit", "key", "seconds"),
    [
        ("gitlab/*10.6", "passed", "21488c74", "build_script", 373),
        ("gitlab/*cr-dropped", "passed", "53a5e1e0", "prepare_script", 1),
        ("gitlab/*16.6", "passed", "64276278", "step_script", 363),
        ("gitlab/*cr-as-lf", "failed", "3edf2ca4", "step_script", 4),
        ("github/*crlf", "passed", "", "Run echo Hello from job1!", 0.963),
        ("github/*partial", "failed", "", "Run actions/checkout@v4", 6.695),
        ("github/*cancelled", "failed", "344aefc4", "Run actions/checkout@v4", 0.827),
        ("github/*untimed-lines", "failed", "16441227", "Run ./gradlew build", 30.289),
    ],
)
def test_real_logs(bt, pattern, status, commit, key, seconds):
    [log] = Path(os.environ["BUILDTREND_PUBLIC_DATA"]).glob(f"forge/{pattern}.log")
    assert "warning" not in store(bt, log.read_bytes())
    [build] = bt.view("builds")
    assert (build["status"], (build["commit"] or "")[:8]) == (status, commit)
    assert dict(sections(bt))[key] == pytest.approx(seconds, abs=0.002)
