"""Stock CTest builds the sample project and submits to the server."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import DATA, clean_environment

SAMPLE = DATA / "sample-project"
CTEST4 = os.environ.get("BUILDTREND_CTEST4")


@pytest.fixture(params=["system", "instrumented"])
def instrumented(request):
    if request.param == "instrumented" and not CTEST4:
        pytest.skip("BUILDTREND_CTEST4 names no CTest 4.3 or newer")
    return request.param == "instrumented"


@pytest.fixture
def run(instrumented, tmp_path):
    """Runs cmake or ctest, of the version under test, in the build folder."""
    programs = Path(shutil.which(CTEST4 if instrumented else "ctest")).parent
    env = clean_environment(HOME=str(tmp_path))
    if instrumented:
        env["CTEST_USE_INSTRUMENTATION"] = "1"
    folder = tmp_path / "tree"
    folder.mkdir()

    def run_program(program, *words):
        return subprocess.run(
            [programs / program, *words],
            cwd=folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )

    return run_program


def check_stored(server, instrumented, output):
    assert "Submission successful" in output, output
    [build] = server.view("builds")
    assert (build["project"], build["group"]) == ("Demo", "Experimental")
    assert (build["errors"], build["warnings"]) == (0, 1)
    statuses = sorted(test["status"] for test in server.view("tests"))
    assert statuses == ["failed", "notrun"] + ["passed"] * 4
    if instrumented:
        compiles = server.view("commands", kind="compile")
        assert len(compiles) == 8
        assert all(command["seconds"] > 0 for command in compiles)
        assert len(server.view("targets", type="executable")) == 2
    return build


def test_dashboard_script(server, run, instrumented):
    done = run(
        "ctest",
        "-V",
        "-S",
        SAMPLE / "dashboard.cmake",
        f"-DSUBMIT_URL={server.url}/submit.php?project=Demo&branch=main",
        "-DBUILD_NAME=größe & c++",
        f"-DINSTRUMENT={instrumented}",
    )
    assert done.returncode == 0, done.stdout
    build = check_stored(server, instrumented, done.stdout)
    assert (build["name"], build["branch"]) == ("größe & c++", "main")


def test_dashboard_mode(server, run, instrumented, tmp_path):
    source = shutil.copytree(SAMPLE, tmp_path / "source")
    lists = source / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("enable_testing()", "include(CTest)"))
    (source / "CTestConfig.cmake").write_text(
        f'set(CTEST_SUBMIT_URL "{server.url}/submit.php?project=Demo")\n'
    )
    configured = run("cmake", "-G", "Ninja", source)
    assert configured.returncode == 0, configured.stdout
    # The exit status tells of the sample's failing test, not of the submission.
    check_stored(server, instrumented, run("ctest", "-D", "Experimental").stdout)
