"""The Build and Step pages and their views, on what real CTest and GCC make."""

import base64
import gzip
import hashlib
import io
import json
import os
import subprocess
import tarfile
from pathlib import Path
from urllib.request import urlopen

import ctest_xml as x
import pytest
from browser import each_test_of, served_and_static
from harness import clean_environment
from server_harness import Server

CTEST4 = os.environ.get("BUILDTREND_CTEST4")
needs_ctest4 = pytest.mark.skipif(not CTEST4, reason="BUILDTREND_CTEST4 names no CTest 4.3")
shared = pytest.mark.xdist_group("build")
pytestmark = pytest.mark.sqlite_only

ATTACHED = b'{"a": 1}\n'
PROJECT = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
project(Small C)
include(CTest)
if(MODE STREQUAL unconfigured)
  message(SEND_ERROR "no such library")
  message(STATUS "going on")
  message(FATAL_ERROR "nor this")
endif()
add_executable(app a.c b.c)
target_compile_definitions(app PRIVATE ${MODE})
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_SOURCE_DIR}/tests.cmake)
""",
    "tests.cmake": """add_test(same sh -c "echo first; exit 1")
set_tests_properties(same PROPERTIES ATTACHED_FILES ${CMAKE_CURRENT_LIST_DIR}/r.json)
add_test(same sh -c "echo second")
add_test(colour sh -c "cat ${CMAKE_CURRENT_LIST_DIR}/printed; exit 1")
""",
    "a.c": "#ifdef broken\nint a = in_source;\n#endif\nint main(void) { return 0; }\n",
    "b.c": '#include "b.h"\nint b;\n',
    "b.h": "#ifdef broken\nint c = in_header;\n#endif\n",
    "r.json": ATTACHED.decode(),
    "plot.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">'
    '<script>localStorage.setItem("ran", 1)</script>'
    '<rect width="40" height="30" style="fill:teal"/></svg>',
    "printed": "\033[1;31mred\033[0m\033(B <b>\033]8;;file:a\alink\033]8;;\033\\</b>\033[K\n"
    '<CTestMeasurementFile type="image/svg+xml" name="plot">../plot.svg</CTestMeasurementFile>\n',
    "run.cmake": """set(CTEST_SOURCE_DIRECTORY ${CMAKE_CURRENT_LIST_DIR})
set(CTEST_BINARY_DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/tree)
set(CTEST_CMAKE_GENERATOR Ninja)
set(CTEST_SITE desk)
set(CTEST_BUILD_NAME ${MODE})
ctest_start(Experimental)
ctest_configure(OPTIONS -DMODE=${MODE} RETURN_VALUE failed)
if(NOT failed)
  ctest_build(FLAGS -k0 RETURN_VALUE failed)
endif()
if(NOT failed)
  ctest_test()
endif()
""",
}


def write_project(folder):
    for name, text in PROJECT.items():
        (folder / name).write_text(text)


@pytest.fixture(scope="module")
def ids(module_bt):
    bt = module_bt
    write_project(bt.folder)
    env = clean_environment(HOME=str(bt.folder), CTEST_USE_INSTRUMENTATION="1")
    for mode in "tested", "broken", "unconfigured":
        command = [CTEST4, "-S", "run.cmake", f"-DMODE={mode}"]
        subprocess.run(command, cwd=bt.folder, env=env, capture_output=True, check=False)
        parts = list(bt.folder.glob("tree/Testing/2*/*.xml"))
        bt.run("import", *parts)
        for part in parts:
            part.unlink()
    large = (x.command(f"large{n}.o", 1000) for n in range(60))
    small = (x.command(f"small{n}.o", 30) for n in range(30))
    x.store(bt, x.build_xml(x.target("lib", *large, *small), name="wide"))
    return {build["name"]: build["id"] for build in bt.view("builds")}


@pytest.fixture(scope="module")
def urls(module_bt, ids):
    with served_and_static(module_bt) as urls:
        yield urls


@needs_ctest4
@each_test_of("build")
def test_in_a_browser(chromium, urls, ids, web_test):
    chromium.run(web_test, urls, **ids)


@needs_ctest4
@shared
def test_a_failed_configure_has_its_errors(module_bt, ids):
    rows = module_bt.view("diagnostics", build=ids["unconfigured"])
    assert [(row["part"], row["source"], row["line"], row["text"]) for row in rows] == [
        (
            "configure",
            "CMakeLists.txt",
            n,
            f"CMake Error at CMakeLists.txt:{n} (message):\n  {said}",
        )
        for n, said in [(5, "no such library"), (7, "nor this")]
    ]


def test_another_configure_that_fails_gives_its_last_lines(bt):
    lines = [f"line {n}" for n in range(30)]
    body = x.text("Log", "\n".join(lines)) + x.text("ConfigureStatus", "2")
    x.store(
        bt,
        f'<Site BuildName="n" Name="s" BuildStamp="20260310-0100-Nightly">'
        f"<Configure>{body}</Configure></Site>",
    )
    [row] = bt.view("diagnostics")
    assert (row["text"].split("\n"), row["exit_condition"]) == (lines[10:], "2")


@needs_ctest4
@shared
def test_views_give_plain_output_and_the_attached_file(module_bt, ids, urls):
    bt, build = module_bt, ids["tested"]
    for view in "tests", "results":
        [row] = bt.view(view, build=build, match="colour", columns="output")
        assert row["output"].startswith("red <b>link</b>\n")
    [file] = bt.view("files", build=build, test="same")
    assert (file["name"], file["size"], file["run"]) == ("r.json", len(ATTACHED), 1)
    assert file["sha1"] == hashlib.sha1(ATTACHED).hexdigest()
    assert bt.run("files", build=build, file="r.json").stdout == ATTACHED.decode()

    [image] = bt.view("files", build=build, kind="image")
    with urlopen(f"{urls['served']}image/{image['id']}") as reply:
        assert reply.headers["Content-Disposition"].startswith("attachment;")
        assert reply.headers["Content-Security-Policy"].endswith("; sandbox")

    test = (build << 24) + [row["name"] for row in bt.view("tests", build=build)].index("same")
    with urlopen(f"{urls['served']}api/v1/testDetails.php?buildtestid={test}&fileid=1") as reply:
        assert reply.headers.get_filename() == "r.json.tgz"
        with tarfile.open(fileobj=io.BytesIO(reply.read())) as archive:
            assert [archive.extractfile(member).read() for member in archive] == [ATTACHED]


def tgz(*contents):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for content in contents:
            member = tarfile.TarInfo("größe")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def test_an_archive_that_is_not_one_file_within_the_limit_stays_whole(bt):
    whole = [tgz(b"a", b"b"), tgz(), tgz(b"a")[:-9], gzip.compress(b"a"), tgz(bytes(2 << 20))]
    body = "".join(
        x.element(
            "NamedMeasurement",
            x.text("Value", base64.b64encode(packed).decode()),
            type="file",
            filename="f",
            encoding="base64",
            compression="tar/gzip",
        )
        for packed in [*whole, tgz(b""), tgz(b"abc")]
    )
    x.store(bt, x.test_xml(x.test("t", body=body)))
    with Server(bt, max_field="1M") as server:
        files = [(row["size"], row["type"]) for row in server.view("files")]
    assert files == [(len(packed), "application/gzip") for packed in whole] + [(0, None), (3, None)]


@needs_ctest4
@each_test_of("hint")
def test_following_the_overview(chromium, server, tmp_path, web_test):
    chromium.run(web_test, {"served": f"{server.url}/"}, copy=str(tmp_path / "shown"))
    setting, export, *_ = json.loads((tmp_path / "shown").read_text())
    write_project(tmp_path)
    (tmp_path / "CTestConfig.cmake").write_text(setting)
    env = clean_environment(HOME=str(tmp_path))
    env["PATH"] = f"{Path(CTEST4).parent}:{env['PATH']}"
    # The user's build folder is there before the hint is followed.
    script = f"cmake -G Ninja -B tree\ncd tree\n{export}\nctest -D Experimental"
    done = subprocess.run(
        ["sh", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True, check=False
    )
    assert "Submission successful" in done.stdout, done.stdout + done.stderr
    assert [build["project"] for build in server.view("builds")] == ["MyProject"]
    assert [(row["name"], row["commands"]) for row in server.view("targets")] == [("app", 3)]
    compiles = server.view("commands", kind="compile")
    assert sorted(Path(row["source"]).name for row in compiles) == ["a.c", "b.c"]
