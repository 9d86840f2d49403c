"""`buildtrend section`, alone and mixed with the shell functions."""

import os
import signal

import pytest
from recording import SHELLS, SOURCE, Job


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def test_steps_add_up_and_the_first_failure_stays(job):
    job.run('"$BT" section One -- sleep 0.1')
    assert job.record["exit_code"] == 0
    job.run('"$BT" section "$T" -- sh -c "exit 3"', 3, T='"Zwö"\n\\')
    job.run('"$BT" section Three -- true')
    assert (job.names, job.record["exit_code"]) == (["One", '"Zwö"\n\\', "Three"], 3)
    assert 0.1 <= job.record["sections"][0]["seconds"] <= job.record["total_seconds"]


def test_the_command_keeps_its_arguments_and_descriptors(job):
    script = """echo in | "$BT" section T -- sh -c 'cat; echo "$1" >&2; echo 3 >&3' - --help 3>&1"""
    assert job.run(script) == ("in\n3\n", "--help\n")


@pytest.mark.parametrize(("program", "status"), [("no-such-program", 127), ("./job.sh", 126)])
def test_a_command_that_cannot_run(job, program, status):
    _, err = job.run(f'"$BT" section T -- {program}', status)
    assert f"cannot run '{program}'" in err
    assert (job.names, job.record["exit_code"]) == (["T"], status)


@pytest.mark.parametrize("words", ["", "T", "T true", "T --", "-- true", "T U -- true"])
def test_wrong_usage(bt, words):
    assert "give one title" in bt.run("section", *words.split(), status=2).stderr


def test_markers(job):
    out, _ = job.run('"$BT" section --collapsed "A b" -- echo mine', GITLAB_CI="true")
    start, mine, end, _ = out.split("\n")
    assert start.endswith(":A_b_1[collapsed=true]\r\x1b[0KA b")
    assert mine == "mine"
    assert end.endswith(":A_b_1\r\x1b[0K")


def test_nested_and_concurrent_calls(job):
    job.run(
        'for i in $(seq 12); do "$BT" section o$i -- "$BT" section i$i -- true & done\nwait',
    )
    expected = [row for i in range(1, 13) for row in [(f"i{i}", 1, f"o{i}"), (f"o{i}", 0, "")]]
    assert sorted(job.tree) == sorted(expected)
    assert all(job.names.index(f"i{i}") < job.names.index(f"o{i}") for i in range(1, 13))
    assert (job.unfinished, job.record["exit_code"]) == ([], 0)


@pytest.mark.parametrize("shell", SHELLS)
def test_mixed_with_the_shell_functions(job, shell):
    script = f'{SOURCE}section_start s Script\n"$BT" section Inner -- false\nsection_end'
    (job.folder / "script.sh").write_text(script)
    job.run(f'"$BT" section Before -- true\n{shell} script.sh\n"$BT" section After -- true')
    assert job.tree == [
        ("Before", 0, ""),
        ("Inner", 1, "Script"),
        ("Script", 0, ""),
        ("After", 0, ""),
    ]
    assert job.record["exit_code"] == 0


@pytest.mark.parametrize("variable", ["CI_JOB_ID", "BUILDTREND_SHA", "BUILDTREND_RUN"])
def test_an_earlier_jobs_file_is_replaced(job, variable):
    job.run('"$BT" section Old -- false', 1, **{variable: "1"})
    job.run('"$BT" section New -- true', **{variable: "2"})
    assert (job.names, job.record["exit_code"]) == (["New"], 0)


def test_an_unwritable_file_does_not_stop_the_command(job):
    out, err = job.run('"$BT" section T -- echo on', BUILDTREND_TIMINGS="job.sh/timings.json")
    assert out == "on\n"
    assert "cannot write" in err


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_signals_reach_the_command(job, send, number):
    with job.started("exec \"$BT\" section T -- sh -c ': >ready; exec sleep 60'") as process:
        job.wait_for("ready")
        send(process.pid, number)
        assert process.wait(30) == (-number if number == signal.SIGINT else 128 + number)
    assert (job.unfinished, job.record["exit_code"]) == ([], 128 + number)


def test_a_killed_step_leaves_the_job_failed(job):
    with job.started("exec \"$BT\" section T -- sh -c ': >ready; exec sleep 60'") as process:
        job.wait_for("ready")
        os.killpg(process.pid, signal.SIGKILL)
    job.run('"$BT" section Later -- true')
    assert (job.names, job.unfinished, job.record["exit_code"]) == (["Later", "T"], ["T"], None)
