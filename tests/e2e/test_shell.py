"""The shell functions, in each shell that they support."""

import os
import signal
import subprocess
import time

import pytest
from recording import FUNCTIONS, SHELLS, SOURCE, Job

pytestmark = pytest.mark.once

ONE_SECTION = "section_start a A\nsection_end\n"


@pytest.fixture(params=SHELLS)
def job(request, tmp_path):
    return Job(tmp_path, request.param)


def test_sections_are_listed_as_they_end(job):
    before = time.time()
    output = job.run(
        f"set -eu\n{SOURCE}section_start b Build\nrun_section l Link '' failed sleep 0.2\n"
        "section_end\nsection_start untitled\nsection_end\n"
    )
    record = job.record
    link, build, last = record["sections"]
    assert output == ("", "")
    assert job.tree == [("Link", 1, "Build"), ("Build", 0, ""), ("untitled", 0, "")]
    assert 0.2 <= link["seconds"] <= build["seconds"] <= record["total_seconds"]
    assert build["start"] <= link["start"] <= last["start"] - 0.2
    assert record["total_seconds"] <= time.time() - before
    assert record["ts"] in range(int(before), int(time.time()) + 1)
    assert (record["schema"], record["exit_code"]) == (1, 0)
    assert "incomplete" not in job.file.read_text()
    assert sorted(os.listdir(job.folder)) == ["job.sh", "timings.json"]


def test_the_binary_prints_the_functions(bt):
    assert bt.run("shell").stdout == FUNCTIONS.read_text()


@pytest.mark.parametrize(
    "load",
    [
        'eval "$("$BT" shell)"\n',
        'load() { . "$FUNCTIONS"; }\nload\n',
        SOURCE + SOURCE,
        "IFS=': a1'\nset -Ceuf\n" + SOURCE,
        "unset IFS\nset -eua\n" + SOURCE,
        "PATH=/nowhere\n" + SOURCE,
        "exec >&-\n" + SOURCE,
    ],
)
def test_ways_to_load(job, load):
    output = job.run(f"{load}f() {{ section_start a 'A *'; }}\nf\n{SOURCE}section_end\nexit 4", 4)
    assert output == ("", "")
    assert (job.names, job.unfinished, job.record["exit_code"]) == (["A *"], [], 4)


def test_loaded_in_a_pipeline_as_gitlab_runner_does(job):
    job.run(f"set -e\n: | (eval '{SOURCE}{ONE_SECTION}exit 5')", 5)
    assert (job.names, job.record["exit_code"]) == (["A"], 5)


def test_a_programs_status_survives_an_old_gitlab_runner(tmp_path):
    job = Job(tmp_path, "bash")
    job.run(f"""set -e\n: | eval '{SOURCE}run_section a A "" "" sh -c "exit 7"'""", 7)
    assert job.record["exit_code"] == 7


@pytest.mark.parametrize(
    "ending",
    [
        "exit 0",
        "exit 7",
        "false",
        "set -e\nfalse\necho unreached",
        "set -e\nf() { (exit 3); }\nf",
        "set -u\necho $missing",
        "mkdir -p deep\ncd deep\nexit 2",
        "trap 'echo bye $?' EXIT\nexit 6",
        "trap 'echo \"it'\\''s\" $?\necho two' 0\nset -e\n(exit 6)",
        "trap - EXIT\nexit 6",
        "trap '' EXIT",
        "trap 'exit 9' EXIT",
        "bye() { echo $?; exit 0; }\ntrap bye EXIT\nexit 9",
        "bye() { rc=$?; trap - EXIT; exit $rc; }\ntrap bye EXIT INT TERM\nexit 9",
        "f() { trap 'echo inner $?' EXIT; }\nf\necho later\nexit 3",
        "(trap 'echo sub $?' EXIT; exit 8)\necho $?\n(exit 9) | cat\nx=$(exit 5)\nexit 1",
        "trap 'echo term; exit 11' TERM\nkill $$\necho unreached",
        "trap '' TERM\nkill $$\necho survived",
        "trap 'echo err $?' ERR 2>/dev/null\nfalse\ntrap - ERR 2>/dev/null\nfalse\nexit 3",
        "trap 'echo err' ERR INT 2>/dev/null\ntrap - INT ERR 2>/dev/null\nfalse",
        "f() { trap 'echo back; trap - RETURN' RETURN 2>/dev/null; trap : INT; echo in; }\nf\nf",
        "trap 'false; exit' EXIT\n(exit 4)\nexit",
        "f() { exit 300; }\nf\necho unreached",
        "f() { trap 'echo back' RETURN 2>/dev/null; echo in; }\nf\necho out",
    ],
)
@pytest.mark.parametrize("before", ["", "trap 'echo first $?' EXIT\n"])
def test_a_script_ends_as_it_would_unrecorded(job, before, ending):
    plain, _ = job.run(before + ending, None)
    recorded, _ = job.run(f"{before}{SOURCE}section_start o Open\n{ending}", job.status)
    assert recorded == plain
    assert job.record["exit_code"] == job.status
    assert job.unfinished == ["Open"]
    assert "incomplete" not in job.record


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_an_err_trap_under_errexit(tmp_path, shell):
    job = Job(tmp_path, shell)
    script = f"set -e\n{SOURCE}trap 'echo err $?' ERR\nsection_start a\n(exit 3)"
    assert job.run(script, 3) == ("err 3\n", "")
    assert job.record["exit_code"] == 3


def test_bash_in_posix_mode(tmp_path):
    job = Job(tmp_path, "bash --posix")
    assert job.run(f"{SOURCE}{ONE_SECTION}trap 'echo $?' EXIT\nexit 3", 3) == ("3\n", "")
    assert (job.names, job.record["exit_code"]) == (["A"], 3)


def test_bash_traps_can_be_saved_and_restored(tmp_path):
    job = Job(tmp_path, "bash")
    script = (
        f"{SOURCE}trap 'echo exit' EXIT\ntrap 'echo err' ERR\nold=$(trap -p EXIT ERR)\n"
        'trap : EXIT ERR\neval "$old"\nfalse\nexit 0'
    )
    assert job.run(script) == ("err\nexit\n", "")
    assert job.record["exit_code"] == 0


def test_an_exit_trap_may_record(job):
    job.run(f"{SOURCE}trap 'section_end; {ONE_SECTION}' EXIT\nsection_start o O\nexit 2", 2)
    assert (job.names, job.unfinished, job.record["exit_code"]) == (["O", "A"], [], 2)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_ends_the_job(job, number):
    script = f"{SOURCE}{ONE_SECTION}section_start o Open\nsh -c ': >ready; exec sleep 60'\necho on"
    with job.started(script) as process:
        job.wait_for("ready")
        os.killpg(process.pid, number)
        assert process.communicate(timeout=30)[0] == b""
    killed = number == signal.SIGKILL
    zsh_hangs_up = (job.shell, number) == ("zsh", signal.SIGHUP)
    assert process.returncode == (1 if zsh_hangs_up else -number)
    assert job.record["exit_code"] == (None if killed else 128 + number)
    assert job.record.get("incomplete", False) == killed
    assert (job.names, job.unfinished) == (["A", "Open"], ["Open"])


def test_run_section_exits_with_a_failed_command(job):
    script = f"{SOURCE}f() {{ section_start i I; return 3; }}\nrun_section a A '' Broke f\necho on"
    assert job.run(script, 3) == ("", "Broke\n")
    assert (job.names, job.unfinished, job.record["exit_code"]) == (["I", "A"], ["I"], 3)


def test_an_end_without_a_start_warns(job):
    out, err = job.run(f"{SOURCE}section_end\necho $?")
    assert (out, job.names) == ("1\n", [])
    assert "no section is open" in err


@pytest.fixture(scope="session")
def german(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locale")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"], check=True)
    return {"LOCPATH": str(folder), "LC_ALL": "de_DE.UTF-8"}


@pytest.mark.parametrize(
    "title",
    [
        "\"q\" 'a' \\n \\c \\ | %s $(x) `y` * \\",
        " two\nlines\t\r\x1b\x7f\n",
        "Größe 日本語 🙂 \u0085\u2028",
        '-n", "seconds": 1},',
    ],
)
def test_any_title_survives_in_a_decimal_comma_locale(job, german, title):
    script = f'{SOURCE}locale decimal_point\nsection_start a "$T"\nrun_section b B "" "" sleep 0.01'
    output = job.run(script + "\nsection_end", T=title, BUILDTREND_JOB=title, **german)
    assert output == (",\n", "")
    assert job.tree == [("B", 1, title), (title, 0, "")]
    assert job.record["job"] == title
    assert 0.01 <= job.record["sections"][0]["seconds"] < 30


@pytest.mark.parametrize("title", [b"caf\xe9", b'\xc0\x80 \xed\xa0\x80 \xf0" \xc3\\ \x83'])
def test_a_title_with_stray_bytes_imports(job, bt, title):
    script = f'{SOURCE}section_start a "$T"\nrun_section b B "" "" true\nsection_end\n'
    assert job.run(script + ONE_SECTION, T=title, BUILDTREND_JOB=title, LC_ALL="C.UTF-8") == (
        "",
        "",
    )
    text = title.decode(errors="replace")
    bt.run("import", job.file)
    assert {row["key"] for row in bt.view("sections")} == {text, f"{text}/B", "A"}
    assert bt.view("builds")[0]["name"] == text


def with_date(job, body):
    """The line that puts a `date` of the test's own first on PATH."""
    (job.folder / "date").write_text(f"#!/bin/sh\n{body}\n")
    (job.folder / "date").chmod(0o755)
    return "PATH=$PWD:$PATH\n"


def test_a_date_without_nanoseconds_gives_whole_seconds(tmp_path):
    job = Job(tmp_path, "dash")
    date = with_date(job, "echo $clock.N")
    job.run(f"{date}{SOURCE}section_start a\nsleep 1\nclock=101\nsection_end", clock="100")
    assert (job.record["ts"], job.record["sections"][0]["seconds"]) == (100, 1)


def test_tracing_shows_the_script_and_not_the_recorder(job):
    _, err = job.run(f"set -x\n{SOURCE}{ONE_SECTION}trap : EXIT\nrun_section b B '' '' echo mine")
    assert "echo mine" in err
    assert len(err.splitlines()) < 20, err


def test_the_scripts_variables_and_options_are_left_alone(job):
    show = 'echo "$- $* $file $now $line $job $IFS"\n'
    out, _ = job.run(f"set -a -- x y\nfile=1 now=2 line=3 job=4\n{show}{SOURCE}{ONE_SECTION}{show}")
    assert out[: len(out) // 2] == out[len(out) // 2 :]
    exported, _ = job.run(f"set -a\n{SOURCE}{ONE_SECTION}env")
    assert "_bt_record" not in exported
    assert "BASH_FUNC_trap" not in exported


def test_subshells_pipelines_and_background_jobs(job):
    job.run(
        f"{SOURCE}section_start o O\n(run_section a sub '' '' true)\n"
        "echo | run_section a pipe '' '' cat | cat\n"
        "for i in 1 2 3 4 5 6; do run_section a bg$i '' '' true & done\nwait\nsection_end"
    )
    inner = ["sub", "pipe", *(f"bg{i}" for i in range(1, 7))]
    assert sorted(job.tree) == sorted([("O", 0, ""), *((name, 1, "O") for name in inner)])
    assert job.unfinished == []


def test_a_child_script_nests_and_leaves_the_outcome_to_its_parent(job):
    (job.folder / "child.sh").write_text(f"cd /\n{SOURCE}{ONE_SECTION}section_start l Left\nexit 1")
    job.run(f"{SOURCE}section_start o O\n$SH child.sh\ncp timings.json during\nsection_end")
    assert job.tree == [("A", 1, "O"), ("Left", 1, "O"), ("O", 0, "")]
    assert (job.unfinished, job.record["exit_code"]) == (["Left"], 0)
    assert '"exit_code": null' in (job.folder / "during").read_text()


def test_a_build_that_cleans_the_folder_loses_nothing(job):
    job.run(f"{SOURCE}{ONE_SECTION}run_section c Clean '' '' rm -r out", BUILDTREND_TIMINGS="out/t")
    job.file = job.folder / "out/t"
    assert (job.names, job.record["exit_code"]) == (["A", "Clean"], 0)


@pytest.mark.parametrize("path", ["job.sh/timings.json", "/proc/timings.json", "."])
def test_an_unwritable_file_warns_once_and_the_build_goes_on(job, path):
    out, err = job.run(f"set -eu\n{SOURCE}{ONE_SECTION}echo on\nexit 3", 3, BUILDTREND_TIMINGS=path)
    assert out == "on\n"
    assert len(err.splitlines()) == 1
    assert "cannot write" in err


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ({}, {}, ["A"]),
        ({"CI_JOB_ID": "1"}, {"CI_JOB_ID": "2"}, ["A"]),
        ({"CI_JOB_ID": "1"}, {"CI_JOB_ID": "1"}, ["Old", "A"]),
        ({"GITHUB_RUN_ID": "1"}, {"GITHUB_RUN_ID": "1", "GITHUB_RUN_ATTEMPT": "2"}, ["A"]),
    ],
)
def test_only_the_same_job_adds_to_a_file(job, first, second, names):
    job.run(f"{SOURCE}run_section o Old '' '' false", 1, **first)
    job.run(SOURCE + ONE_SECTION, **second)
    assert (job.names, job.record["exit_code"]) == (names, int("Old" in names))


def test_a_foreign_file_and_a_killed_writers_lock_are_replaced(tmp_path):
    job = Job(tmp_path)
    job.file.write_text('{"schema": 1, "sections": [{"name": "Old"')
    (tmp_path / "timings.json.lock").write_text("{")
    job.run(SOURCE + ONE_SECTION)
    assert job.names == ["A"]


@pytest.mark.parametrize("call", ["{}", "(\n{}\n)\nexit", "run_section o O '' '' eval '{}'"])
def test_errexit_holds_within_a_function_that_is_timed(job, call):
    call = call.format('run_section a A "" Broke f')
    script = f"set -e\n{SOURCE}f() {{ sh -c 'exit 3'; echo on; }}\n{call}"
    assert job.run(script, 3) == ("", "Broke\n")
    assert (job.names[0], job.unfinished, job.record["exit_code"]) == ("A", [], 3)


@pytest.mark.parametrize("ending", ["exec true", "command trap : EXIT 2>/dev/null || exec true"])
def test_an_end_that_cannot_be_seen_is_no_failure(job, bt, ending):
    job.run(f"{SOURCE}{ONE_SECTION}section_start o Open\n{ending}")
    bt.run("import", job.file)
    [build] = bt.view("builds")
    assert (build["status"], build["seconds"]) == ("unknown", None)


@pytest.mark.parametrize("env", [{}, {"CI_JOB_ID": "7", "CI_JOB_NAME": "gcc"}])
def test_a_script_with_an_empty_environment_records_inside_its_caller(job, env):
    (job.folder / "batch.sh").write_text(f". '{FUNCTIONS}'\n{ONE_SECTION}exit 1")
    job.run(f'{SOURCE}section_start b Batch\nenv -i PATH="$PATH" $SH batch.sh\nsection_end', **env)
    assert job.tree == [("A", 1, "Batch"), ("Batch", 0, "")]
    assert (job.record["job"], job.record["exit_code"]) == (env.get("CI_JOB_NAME", ""), 0)


@pytest.mark.parametrize("step", ["+1 hour", "-1 hour"])
def test_setting_the_clock_takes_no_time(tmp_path, step):
    job = Job(tmp_path, "dash")
    clock = with_date(job, 'exec /bin/date -d "$step" "$@"') + "export step=now\n"
    job.run(f"{clock}{SOURCE}section_start a\nsleep 0.1\nstep='{step}'\nsection_end")
    assert 0.05 < job.record["sections"][0]["seconds"] <= job.record["total_seconds"] < 60


def test_the_scripts_own_constants_and_functions_do_no_harm(job):
    own = "readonly branch=b host=h name=n sha=s file=f line=l now=n\ngit() { echo mine; }\n"
    assert job.run(own + SOURCE + ONE_SECTION) == ("", "")
    assert (job.names, job.record["sha"], job.record["exit_code"]) == (["A"], "", 0)


def test_markers_stay_out_of_output_that_the_script_captures(job):
    call = "run_section a A '' '' echo"
    script = f'{SOURCE}echo "$({call} 1)"\n{call} 2 | cat\n{call} 3 >file\ncat file'
    out, err = job.run(script, GITHUB_ACTIONS="true")
    assert (out, err) == ("1\n2\n3\n", "::group::A\n::endgroup::\n" * 3)


def test_bash_lists_only_the_scripts_own_traps(tmp_path):
    job = Job(tmp_path, "bash")
    script = 'echo "[$(trap -p EXIT)]"\ntrap "echo \'a b\'" EXIT TERM\ntrap\ntrap -p EXIT INT'
    assert job.run(SOURCE + script) == job.run(script)


def test_a_record_that_the_first_release_began_goes_on(job):
    lines = [
        '{"schema": 1, "ts": 1, "job": "",',
        ' "recorder": "1000 2000 0 0 1 7///",',
        ' "exit_code": 0, "total_seconds": 1.000, "sections": [',
        '  {"name": "Old", "depth": 0, "parent": "", "start": 0.000, "seconds": 1.000}',
        " ]}\n",
    ]
    job.file.write_text("\n".join(lines))
    job.run(SOURCE + ONE_SECTION, BUILDTREND_RUN="7")
    assert job.names == ["Old", "A"]
