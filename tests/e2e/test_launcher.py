"""buildtrend-launch by itself: what it measures, that it is invisible, and its log's reader."""

import json
import os
import re
import resource
import select
import shlex
import signal
import subprocess
import sys
import time

import pytest
from harness import SANITIZED
from launching import LAUNCH, MIB, Workspace


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path)


def test_records_a_compile(space, bt):
    space.write({"a b.c": "int one(void) { return ONE; }"})
    command = ["gcc", "-DONE=(1)", '-DTEXT="x\\n"', "-c", "a b.c", "-o", "é.o"]
    before = time.time()
    space.launch(*command)
    assert before <= space.records()[0]["start_us"] / 1e6 <= time.time()

    bt.run("import", space.log)
    [row] = bt.view("commands")
    assert (row["key"], row["kind"], row["source"]) == ("é.o", "compile", "a b.c")
    assert (row["result"], row["language"]) == (0, "C")
    assert row["outputs"] == [{"name": "é.o", "size": (space.folder / "é.o").stat().st_size}]
    assert shlex.split(row["command"]) == command
    assert row["working_dir"] == str(space.folder)
    assert row["peak_rss"] == space.records()[0]["peak_rss"] > 4 * MIB


def test_counts_the_time_and_memory_of_children(space):
    work = "import time; x = b'x' * (96 << 20); time.sleep(0.2)\n"
    work += "while time.process_time() < 0.2: pass"
    script = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, work]
    space.launch(*script)
    by_time = int(space.run("time", "--format=%M", *script).stderr) * 1024
    [record] = space.records()
    assert record["peak_rss"] == pytest.approx(by_time, rel=0.05)
    assert record["peak_rss"] > 96 * MIB
    assert 200_000 <= record["cpu_us"] <= record["wall_us"] - 150_000


def test_a_failed_compile_has_no_size(space):
    space.write({"a.c": "not C", "a.o": "from an earlier build"})
    command = ["gcc", "-c", "a.c"]
    assert space.launch(*command, status=1).stderr == space.run(*command, status=1).stderr
    [record] = space.records()
    assert (record["result"], record["outputs"]) == (1, [{"name": "a.o"}])


@pytest.mark.parametrize("status", [0, 3, 127, 255])
def test_streams_and_status_pass_through(space, status):
    done = space.launch("sh", "-c", f"cat; echo err >&2; exit {status}", input="in", status=status)
    assert (done.stdout, done.stderr) == ("in", "err\n")
    assert space.records()[0]["result"] == status


def test_the_command_inherits_exactly_what_it_would(space):
    def unusual_signals():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    signals = ["grep", "^Sig[BI]", "/proc/self/status"]
    with open(os.devnull) as extra:
        options = {"preexec_fn": unusual_signals, "pass_fds": [extra.fileno()]}
        for command in signals, ["env"], ["ls", "/proc/self/fd"]:
            assert space.launch(*command, **options).stdout == space.run(*command, **options).stdout
    assert len(space.records()) == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL, signal.SIGSEGV, signal.SIGPIPE])
def test_dies_of_the_commands_signal(space, number):
    def default_action():  # a job that a shell put in the background ignores SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    script = f"ulimit -c 0; kill -{number.value} $$"
    space.launch("sh", "-c", script, status=-number, preexec_fn=default_action)
    assert space.records()[0]["result"] == 128 + number


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_reach_the_command(space, number):
    script = f"import os, signal, time; signal.signal({number.value}, lambda *_: os._exit(42))\n"
    script += "print(flush=True)\nfor _ in range(3000): time.sleep(0.01)"
    with space.start(LAUNCH, sys.executable, "-c", script, stdout=subprocess.PIPE) as launcher:
        launcher.stdout.readline()
        launcher.send_signal(number)
        assert launcher.wait(20) == 42


def test_killing_it_leaves_no_orphan(space):
    with space.start(LAUNCH, "sh", "-c", "echo; exec sleep 30", stdout=subprocess.PIPE) as launcher:
        launcher.stdout.readline()
        launcher.kill()
        assert select.select([launcher.stdout], [], [], 20)[0], "the command still holds the pipe"


@pytest.mark.parametrize(("program", "status"), [("./absent", 127), ("./plain", 126)])
def test_a_command_that_cannot_run(space, program, status):
    space.write({"plain": ""})
    assert f"cannot run {program}: " in space.launch(program, status=status).stderr


def test_usage(space):
    assert "BUILDTREND_LOG" in space.launch("--help").stdout
    assert "Usage" in space.launch(status=2).stderr
    assert "unknown option --lgo" in space.launch("--lgo", "true", status=2).stderr


@pytest.mark.parametrize("log", [None, "", "file/below", "x" * 5000])
def test_without_a_usable_log_it_only_runs_the_command(space, log):
    space.write({"file": ""})
    del space.env["BUILDTREND_LOG"]
    space.env.update({} if log is None else {"BUILDTREND_LOG": log})
    done = space.launch("sh", "-c", "echo out; exit 5", status=5)
    assert done.stdout == "out\n"
    assert "this command is not recorded" in done.stderr if log else done.stderr == ""
    assert os.listdir(space.folder) == ["file"]


@pytest.mark.parametrize("room", [0, 20])
def test_a_full_disk_leaves_no_half_record_and_the_import_says_so(space, bt, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert space.launch("true", "-o", "a", preexec_fn=limit).stderr == ""
    assert space.records() == []
    space.launch("true", "-o", "b")
    assert "incomplete" in bt.run("import", space.log).stderr
    space.launch("true", "-o", "a")
    assert "incomplete" not in bt.run("import", space.log).stderr


def test_a_pack_stays_incomplete_and_out_of_trends(bt):
    for n in range(1, 9):
        log, is_whole = bt.folder / f"log{n}", n < 6
        log.mkdir()
        for i, name in enumerate("abcdefghij"[: 10 if is_whole else 9]):
            start = (1_700_000_000 + n * 3600 + i * 10) * 10**6
            record = {"buildtrend_launch": 1, "start_us": start, "wall_us": 10**7 + n, "result": 0}
            record |= {"kind": "compile", "target": "t", "outputs": [{"name": f"{name}.o"}]}
            (log / f"{name}.json").write_text(json.dumps(record))
        if not is_whole:
            (log / "j.buildtrend-lost").touch()
        packed = bt.run("pack", log, name="j", commit=f"{n:040x}", out=f"{n}.pack")
        assert packed.stderr.count("is incomplete") == (not is_whole)
    packs = [f"{n}.pack" for n in range(1, 9)]
    assert bt.run("import", *packs).stderr.count("is incomplete") == 3
    assert [row["status"] for row in bt.view("builds")] == ["unknown"] * 3 + ["passed"] * 5
    assert bt.view("changes") == []
    assert len(bt.view("trend", name="j")) == 5
    assert "is incomplete" in bt.run("pages", *packs, history="h.jsonl", out="public").stderr
    lines = (bt.folder / "h.jsonl").read_text().splitlines()
    assert sum("total_seconds" in line for line in lines) == 5


def test_a_log_that_vanished_or_was_blocked_is_incomplete(space, bt):
    space.launch("true")
    space.launch("rm", "-r", space.log)
    assert "incomplete" in bt.run("import", space.log).stderr

    space.run("rm", "-r", space.log)
    space.log.write_text("")
    assert space.launch("true", "-o", "a").stderr == ""
    space.log.unlink()
    space.launch("true", "-o", "b")
    assert "incomplete" in bt.run("import", space.log).stderr
    for mark in space.log.with_suffix(".lost").iterdir():
        os.utime(mark, (1, 1))
    assert "incomplete" not in bt.run("import", space.log).stderr


@pytest.mark.once
@pytest.mark.skipif(SANITIZED, reason="the sanitizers bring libraries of their own")
def test_needs_only_libc(space):
    headers = space.run("objdump", "-p", LAUNCH).stdout
    assert re.findall(r"NEEDED\s+(\w+)", headers) == ["libc"]


def test_256_at_once_lose_nothing(space, bt):
    names = [f"{number}.o" for number in range(256)]
    rule = '%.o:\n\t@buildtrend-launch sh -c "sleep 0.3" -o $@'
    space.write({"Makefile": f".PHONY: all\nall: {' '.join(names)}\n{rule}\n"})
    space.run("make", "-j256")
    assert len(os.listdir(space.log)) == 256
    bt.run("import", space.log)
    assert sorted(row["key"] for row in bt.view("commands")) == sorted(names)


def test_the_jobserver_is_passed_on(space):
    # Each job of the inner make waits for the other, so it needs a token from the outer one.
    inner = "all: a b\na b:\n\t@touch $@.on; timeout 20 sh -c 'until [ -e a.on -a -e b.on ]; "
    inner += "do sleep 0.01; done'\n"
    space.write({"Makefile": "all:\n\t+@buildtrend-launch make -f inner.mk\n", "inner.mk": inner})
    assert space.run("make", "-j2").stderr == ""


def test_twice_on_a_line_records_once(space):
    space.launch(LAUNCH, "true")
    assert [record["arguments"] for record in space.records()] == [["true"]]


# The line; then its kind, source, language, target and outputs, with - for none.
LINES = {
    "gcc -c src/a.c": "compile src/a.c C - a.o",
    "gcc -c a.c b.c": "compile a.c C - a.o b.o",
    "gcc -include p.h -MT t.o -MF d.c -oout.o -c a.c": "compile a.c C - out.o",
    "gcc -c -S a.c": "compile a.c C - a.s",
    "gcc -x c++ -c a.txt -o a.o": "compile a.txt C++ - a.o",
    "icx -xcore-avx2 -c a.c": "compile a.c C - a.o",
    "clang++ -xhip -c k.cpp": "compile k.cpp HIP - k.o",
    "gcc -xc++ -include p.h -xnone -c a.c": "compile a.c C - a.o",
    "gcc -E a.c -o -": "other a.c C - ",
    "nvcc -optf=inner.rsp -x=cu": "compile k.cu CUDA - k.o",
    "gcc -MM a.c": "other a.c C - ",
    "gcc a.c": "link a.c C a.out a.out",
    "gcc a.o": "link - - a.out a.out",
    "g++ -c a.c": "compile a.c C++ - a.o",
    "g++ pch.hpp": "compile pch.hpp C++ - pch.hpp.gch",
    "g++ -Xclang -include -Xclang p.hxx -c a.cc": "compile a.cc C++ - a.o",
    "g++ -o CMakeFiles/x.dir/y.dir/a.o -c a.C": "compile a.C C++ x CMakeFiles/x.dir/y.dir/a.o",
    "g++ -o lib/libx.so.p/a.o -c a.cxx": "compile a.cxx C++ libx.so lib/libx.so.p/a.o",
    "g++ CMakeFiles/y.dir/b.o CMakeFiles/x.dir/a.o -o libx.so.1": "link - - x libx.so.1",
    "g++ CMakeFiles/x.dir/a.o libz.a -o bin/renamed": "link - - x bin/renamed",
    "gfortran -J mods -c m.F90": "compile m.F90 Fortran - m.o",
    "ifx -openmp -module m.f -c a.f": "compile a.f Fortran - a.o",
    "nvcc -ccbin g++ -Xcompiler -c -gencode arch=compute_80 -dc k.cu": "compile k.cu CUDA - k.o",
    "nvcc -Xcompiler=-fPIC -x cu -c k.cpp --output-file=k.o": "compile k.cpp CUDA - k.o",
    "nvcc -odir out -ptx k.cu": "compile k.cu CUDA - out/k.ptx",
    "nvcc --options-file inner.rsp -x cu": "compile k.cu CUDA - k.o",
    "nvcc -dlink a.o b.o -o CMakeFiles/x.dir/d.o": "link - - d.o CMakeFiles/x.dir/d.o",
    "ar qc libx.a a.o": "link - - libx.a libx.a",
    "ranlib libx.a": "other - - - ",
    "gcc @outer.rsp": "compile k.cu CUDA - k.o",
    "gcc @circle.rsp @absent.rsp -c a.c": "compile a.c C - a.o",
    "gcc -v -c a.c": "compile a.c C - a.o",
    "gcc --version": None,
    "gcc -v": None,
    "gcc -print-file-name=libc.a": None,
    "gcc -x c -E -dM -": None,
    "gcc -c a.c -o /dev/null": None,
    "gcc -o conftest conftest.c": None,
}


@pytest.mark.parametrize("line", LINES)
def test_understands_a_command_line(space, line):
    tool, *arguments = line.split()
    space.write(
        {
            f"stand-in/{tool}": "#!/bin/sh\n",
            "outer.rsp": "\ufeff@inner.rsp\r\n-O2\r\n",
            "inner.rsp": "-c 'k'.c\\u",
            "circle.rsp": "@circle.rsp @circle.rsp",
        }
    )
    space.launch(f"stand-in/{tool}", *arguments)
    found = [
        " ".join(record.get(name, "-") for name in ("kind", "source", "language", "target"))
        + " "
        + " ".join(output["name"] for output in record["outputs"])
        for record in space.records()
    ]
    assert found == ([LINES[line]] if LINES[line] else [])


def test_a_response_file_is_read_as_gcc_reads_it(space):
    space.write({"a b.c": "int a;", "flags": '-c a\\ b.c\n-o "it\'s here.o"'})
    space.launch("gcc", "@flags")
    [record] = space.records()
    size = (space.folder / "it's here.o").stat().st_size
    assert (record["source"], record["outputs"]) == (
        "a b.c",
        [{"name": "it's here.o", "size": size}],
    )


def test_paths_that_are_not_utf8_import(space, bt):
    space.launch("true", "-c", b"caf\xe9\t.c")
    bt.run("import", space.log)
    assert bt.view("commands")[0]["source"] == "caf\ufffd\t.c"


def record(**changes):
    fields = {"buildtrend_launch": 1, "start_us": 1767236400000000, "wall_us": 1250000}
    return {**fields, "kind": "compile", "outputs": [{"name": "a.o"}], **changes}


def test_records_may_be_joined_and_reformatted(bt):
    records = [record(cpu_us=500000), record(outputs=[{"name": "b.o"}])]
    text = "".join(json.dumps(each, indent=2, sort_keys=True) + "\n" for each in records)
    (bt.folder / "all.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    bt.run("import", "all.json")
    rows = [(row["key"], row["seconds"], row["cpu_seconds"]) for row in bt.view("commands")]
    assert rows == [("a.o", 1.25, 0.5), ("b.o", 1.25, None)]
    assert bt.view("builds")[0]["start"] == "2026-01-01T03:00:00Z"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(record())[:-9], "the JSON is cut off"),
        (json.dumps(record(buildtrend_launch=2)), "record 2: this record is of version 2"),
        (json.dumps(record(wall_us=-1)), "record 2: 'wall_us' must be a number"),
        (json.dumps(record(start_us=None)), "record 2: 'start_us' is missing"),
        (json.dumps(record(outputs=["a.o"])), "record 2: 'outputs' must be a list of objects"),
        (json.dumps(record(source=7)), "record 2: 'source' must be text"),
        (json.dumps(record(kind="bake")), "record 2: 'kind' must be compile, link or other"),
        (json.dumps(record(outputs=[{"name": "a", "size": -1}])), "record 2: 'size' must be"),
        (json.dumps(record(targets=[{"type": "UTILITY"}])), "record 2: a target has no 'name'"),
        ("{}", "record 2: 'buildtrend_launch' is missing"),
    ],
)
def test_a_bad_record_is_named(bt, text, message):
    (bt.folder / "bad.json").write_text(json.dumps(record()) + "\n" + text)
    stderr = bt.run("import", "bad.json", status=1).stderr
    assert "bad.json:" in stderr
    assert message in stderr
    assert bt.view("builds") == []
