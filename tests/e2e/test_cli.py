"""What all subcommands share: help, the man page, completion, suggestions, and their output."""

import os
import pty
import re
import select
import signal
import subprocess

import pytest
from harness import BINARY, ROOT
from promises import released
from timings_data import record, write_lines

COMMANDS = {name for (name,) in released("command")}
FLAGS = released("flag")


@pytest.fixture
def stored(bt):
    records = [record(number, job="gcc_13") for number in range(1, 7)]
    bt.run("import", write_lines(bt.folder / "history.jsonl", *records))
    return bt


def test_the_version_is_the_projects(bt):
    version = re.search(r"project\(buildtrend VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert bt.run("--version").stdout == f"buildtrend {version[1]}\n"


def test_help_has_three_spellings_and_is_an_error_only_unasked(bt):
    assert bt.run("help").stdout == bt.run("-h").stdout == bt.run(status=2).stderr
    assert bt.run("help", "serve").stdout == bt.run("serve", "--help").stdout


def test_the_man_page_renders_with_every_command_and_flag(bt):
    def mandoc(*options):
        page = bt.run("manual").stdout
        return subprocess.run(["mandoc", *options], input=page, capture_output=True, text=True)

    assert [
        line for line in mandoc("-Tlint", "-Wwarning").stdout.splitlines() if "date" not in line
    ] == []
    text = re.sub(r".\x08", "", mandoc("-Tascii").stdout)
    assert set(re.findall(r"^   buildtrend ([\w-]+)", text, re.MULTILINE)) == COMMANDS
    assert set(re.findall(r"^ +(--[a-z-]+)", text, re.MULTILINE)) >= {flag for _, flag in FLAGS}
    assert "--budget 'command:*:peak_rss=4GiB'" in text


def test_bash_completes_every_flag(bt):
    script = bt.run("completion", "bash").stdout
    for command in COMMANDS:
        script += f"COMP_WORDS=(bt {command} --) COMP_CWORD=2; _buildtrend bt -- {command}\n"
        script += f"printf '{command} %s\\n' \"${{COMPREPLY[@]}}\"\n"
    lines = subprocess.check_output(["bash", "-eu"], input=script, text=True).splitlines()
    assert {tuple(line.split()) for line in lines} == FLAGS | {(c, "--help") for c in COMMANDS}


def read_until(terminal, pattern):
    seen = b""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)
    return found


COMPLETED = {
    "imp\t": "import",
    "help ser\t": "help serve",
    "import --com\t": "import --commit",
    "import hist\t": "import history.jsonl",
    "pages --history hist\t": "pages --history history.jsonl",
    "tests --status fa\t": "tests --status failed",
    "tests --status=fa\t": "tests --status=failed",
    "commands --limit 5 --sort -peak\t": "commands --limit 5 --sort -peak_rss",
    "builds --site hist\t": "builds --site hist",
    "token rev\t": "token revoke",
    "collect gitl\t": "collect gitlab",
}


@pytest.mark.parametrize(
    "shell, set_up",
    [
        ("bash --norc", ". ./_buildtrend"),
        ("zsh -f", "autoload compinit; compinit -uD; . ./_buildtrend"),
        ("zsh -f", "fpath+=$PWD; autoload compinit; compinit -uD"),
    ],
)
def test_tab_completes_in_a_terminal(stored, shell, set_up):
    (stored.folder / "_buildtrend").write_text(stored.run("completion", shell.split()[0]).stdout)
    ours, theirs = pty.openpty()
    command = ["setsid", "--ctty", "--wait", *shell.split(), "-i"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = {**stored.env, "TERM": "vt100", "PS1": "ready> "}
    with subprocess.Popen(command, cwd=stored.folder, env=env, **streams) as process:
        try:
            os.write(ours, f'{set_up}; buildtrend() {{ echo "<$*>"; }}; buildtrend x\n'.encode())
            read_until(ours, rb"(?s)<x>.*ready> ")
            for typed, line in COMPLETED.items():
                os.write(ours, f"buildtrend {typed}\n".encode())
                got = read_until(ours, rb"(?s)<([^<]*)>\r\n.*ready> ")[1].decode()
                assert got.rstrip("=") == line
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.parametrize(
    "line, status, suggestion",
    [
        ("comands", 2, "did you mean 'commands'?"),
        ("--verison", 2, "did you mean '--version'?"),
        ("help improt", 2, "did you mean 'import'?"),
        ("pages --histroy h", 2, "did you mean '--history'?"),
        ("pages --include", 2, "did you mean '--include-failed'?"),
        ("token revok 1", 2, "did you mean 'revoke'?"),
        ("token", 2, "one of: create, list, expire, revoke"),
        ("collect gitlub", 2, "did you mean 'gitlab'?"),
        ("comment", 2, "one of: gitlab, github"),
        ("completion fish", 2, "one of: bash, zsh"),
        ("sections --site adler", 1, "no site 'adler' (did you mean 'alder'?)"),
        ("check --name gcc", 1, "no job 'gcc' (did you mean 'gcc_13'?)"),
        ("export --name gcc13 --format trace --out t", 1, "(did you mean 'gcc_13'?)"),
        ("pages --out site --project defualt", 0, "did you mean 'default'?"),
        ("prune --keep-builds 1 --project defualt", 1, "did you mean 'default'?"),
    ],
)
def test_a_mistyped_word_gets_a_suggestion(stored, line, status, suggestion):
    assert suggestion in stored.run(*line.split(), status=status).stderr


@pytest.mark.sqlite_only
def test_a_list_that_a_mistyped_name_leaves_empty_says_so(stored, server):
    for db in (stored.db, server.url):
        for view in ("builds", "jobs", "changes"):
            done = stored.run(view, db=db, site="ålder", format="json")
            assert done.stdout.split() in (["[]"], ["[", "]"])
            assert "no site 'ålder' (did you mean 'alder'?)" in done.stderr
        assert stored.run("changes", db=db, site="alder").stderr == ""


@pytest.mark.parametrize(
    "line, complaint",
    [
        ("builds --limit", "--limit needs a value"),
        ("builds history.jsonl", "unexpected 'history.jsonl'"),
        ("builds postgresql://me:secret@db/x", "unexpected URL"),
        ("token postgresql://me:secret@db/x", "unexpected URL"),
        ("completion bash zsh", "name one shell"),
        ("collect gitlab history.jsonl", "the file with --history"),
        ("collect gitlab", "with --history"),
        ("import", "name a file or a folder"),
        ("builds --db http://127.0.0.1:1/?token=secret", "without '?' or '#'"),
        ("serve --db :memory:", "cannot be served"),
        ("detect", "give one CSV file"),
        ("check --db a --history b", "not both"),
        ("check --build 1 --history a history.jsonl", "not both"),
    ],
)
def test_wrong_usage_says_what_is_wrong(bt, line, complaint):
    said = bt.run(*line.split(), status=2).stderr
    assert complaint in said and "secret" not in said
    assert f"See 'buildtrend {line.split()[0]} --help'." in said


def run_into(bt, line, **streams):
    return subprocess.run([BINARY, *line.split()], cwd=bt.folder, env=bt.env, text=True, **streams)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


WRITERS = ["builds", "--help", "--version", "shell", "manual", "project list", "check"]


@pytest.mark.parametrize("disposition", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_reader_that_left_is_no_failure(stored, closed_pipe, disposition):
    for line, status in dict.fromkeys(WRITERS, 0).items() | {("check --budget build=1s", 3)}:
        done = run_into(
            stored,
            line,
            stdout=closed_pipe,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGPIPE, disposition),
        )
        assert (line, done.returncode, done.stderr) == (line, status, "")


def test_a_full_disk_is_one(stored):
    with open("/dev/full", "w") as full:
        for line in WRITERS:
            done = run_into(stored, line, stdout=full, stderr=subprocess.PIPE)
            assert done.returncode == 1 and "standard output: No space left" in done.stderr


def test_an_import_goes_on_when_nobody_reads_its_messages(bt, closed_pipe):
    for number in range(1, 5):
        write_lines(bt.folder / "jobs" / f"{number}.json", record(number))
    assert run_into(bt, "import jobs", stderr=closed_pipe).returncode == 0
    assert len(bt.view("builds")) == 4


def test_a_timed_command_still_dies_of_a_closed_pipe(bt, closed_pipe):
    assert run_into(bt, "section T -- yes", stdout=closed_pipe).returncode == 128 + signal.SIGPIPE


def test_a_terminal_gets_no_escape_code(stored):
    ours, theirs = pty.openpty()
    for line in ("builds", "check --budget build=1s", "comands", "import history.jsonl"):
        run_into(stored, line, stdout=theirs, stderr=theirs)
    os.write(theirs, b"the end")
    shown = read_until(ours, rb"(?s).*the end")[0]
    os.close(ours)
    os.close(theirs)
    assert b"gcc_13" in shown and b"\x1b" not in shown
