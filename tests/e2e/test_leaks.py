"""Credentials reach no file or output; nor do control characters, and stores are private."""

import base64
import json
import os
import pty
import subprocess

import ctest_xml as x
import pytest
from harness import BINARY
from launching import Workspace
from recording import SOURCE, Job
from server_harness import Server
from site_data import files_with

S = "hunter2Xy"
# `{}` is the secret. The recorder knows the usual forms, and leaves the rest to the import.
FOR_ALL = [
    "git clone https://ci:{}@example.org/a.git",
    "https://{}@example.org/a.git",
    "postgresql://me:{}@db/x",
    "cmake -DAPI_TOKEN={} -O2",
    "cmake -DAPI_TOKEN:STRING={}",
    "PGPASSWORD={} psql",
    "--api-key={}",
    'SECRET="{} {}" make',
    "aws_credentials='{}'",
    "https://example.org/a?private_token={}",
    "deploy --password {} --verbose",
    "cc -DDB_PASS={} MYSQL_PWD={} LICENSE_KEY={} SIGNING_KEY={}",
]
FOR_C = [
    "https://example.org/a?sig={}&page=2",
    "https://{}:x-oauth-basic@example.org",
    '"deploy" "--access-key" "{}"',
    'cc -DTOKEN=\\"{}\\" a.c',
    "cc '-DTOKEN={} {}' a.c",
    "SECRET_KEY_BASE={} githubTokenProd={}",
    "curl -H 'Authorization: Bearer {}' -H 'PRIVATE-TOKEN: {}'",
    '{"password": "{}"}',
    'cc -DAUTH="{} {}"',
]
PREFIXED = ["ghp_" + "a1" * 18, "github_pat_" + "A_1" * 9, "glpat-" + "a-" * 10, "bt_" + "0f" * 32]
PREFIXED += ["AKIA" + "B2" * 8, "xoxb-" + "12-ab" * 4, "sk_live_" + "a1" * 12]
AFTER_A_START = [
    ("https://u:", "pa/s/s", "@example.org/a"),
    ("https://hooks.slack.com/", "services/T00/B00/abcd1234", " x"),
    ("-DHEADER='Bearer ", "a1.b2-" * 4, "'"),
]
NEAR = [
    "cc -DMAX_TOKENS=5 -DUSE_TOKEN=ON tokenizer.cpp -DTOKEN_SIZE=4096 -DUSE_SECRET=OFF",
    "git@host:path ssh://git@host/path https://host:80/a@b",
    "TOKEN=$CI_JOB_TOKEN PASSWORD=${X} -DWITH_TOKEN:BOOL=TRUE TOKEN_FILE=a.txt token==other",
    "token.cpp:12:5: error: expected token: name in bt_token_free",
    "--no-token main.c --token --verbose --password-file list",
    "PWD=/a/path OLDPWD=/b -DNUM_PASS=2 -DSORT_KEY=name -Rpass=inline BYPASS=cache",
    "buildtrend trend --key a.o --key=b.o http://[::1]/a@b file://C:/a@b Bearer token",
]


def pairs(patterns):
    found = [(p.replace("{}", S), p.replace("{} {}", "{}").replace("{}", "***")) for p in patterns]
    return found + [(text, text) for text in NEAR]


def leaks(folder):
    return files_with(folder, S)


def record(number, **fields):
    start = x.START + number * 3600
    return {"ts": start, "sha": f"{number:040x}", "exit_code": 0, "sections": [], **fields}


@pytest.mark.once
def test_the_import_the_launcher_and_the_recorder_keep_to_one_rule(bt):
    cases = pairs(FOR_ALL + FOR_C) + [(f"use {token}.", "use ***.") for token in PREFIXED]
    cases += [(start + secret + end, f"{start}***{end}") for start, secret, end in AFTER_A_START]
    x.store(bt, x.test_xml(*(x.test(f"t{i}", output=text) for i, (text, _) in enumerate(cases))))
    shown = [row["output"] for row in bt.view("tests", columns="output")]
    assert shown == [masked for _, masked in cases]

    space = Workspace(bt.folder)
    words = ["--token", S, f"-DSECRET={S} {S}", f"https://me:{S}@host", "-DUSE_TOKEN=ON"]
    assert space.launch("echo", *words).stdout == " ".join(words) + "\n"
    masked = ["echo", "--token", "***", "-DSECRET=***", "https://me:***@host", "-DUSE_TOKEN=ON"]
    assert space.records()[0]["arguments"] == masked

    job, cases = Job(bt.folder), pairs(FOR_ALL)
    job.run(SOURCE + "section_start a; section_end", SPEC="\n".join(text for text, _ in cases))
    assert job.record["spec"].split("\n") == [masked for _, masked in cases]


def test_no_text_of_a_build_keeps_a_secret(bt, server):
    line = f"cc -DAPI_TOKEN={S}"
    measured = x.measurement("DB_PASSWORD", S, "text/string")
    measured += x.measurement("Environment", f"A=1\nTOKEN={S}", "text/string")
    warning = x.element("Warning", x.text("Text", line))
    server.submit(x.build_xml(loose=x.command("a.o", command=line), extra=warning).encode())
    server.submit(x.test_xml(x.test("t", body=measured, output=line)).encode())
    for view in ("commands", "tests", "diagnostics"):
        shown = json.dumps(bt.view(view, columns="all"))
        assert "=***" in shown and S not in shown
    assert S not in str(bt.sql("SELECT line, measurements FROM forms"))


@pytest.mark.once
def test_a_pack_masks_names_and_text_files_and_keeps_tests_apart(bt):
    text = f"TOKEN={S}\n"
    content = x.element("Content", base64.b64encode(text.encode()).decode(), encoding="base64")
    parts = {
        "Test.xml": x.test_xml(*(x.test(f"login password={S}{n}") for n in range(2))),
        "Upload.xml": x.site(x.element("Upload", x.element("File", content, filename="upload"))),
        "Notes.xml": x.site(x.element("Notes", x.element("Note", x.text("Text", text), Name="n"))),
    }
    for name, xml in parts.items():
        (bt.folder / name).write_text(xml)
    bt.run("pack", *parts, out="p.pack")
    bt.run("import", "p.pack")
    names = {row["name"] for row in bt.view("tests")}
    assert len(names) == 2 and {name[:-4] for name in names} == {"login password=*** #"}
    for name in ("upload", "n"):
        assert bt.run("files", file=name).stdout.strip() == "TOKEN=***"


@pytest.mark.once
def test_a_history_loses_the_secrets_of_old_and_new_lines(bt):
    url = f"https://ci:{S}@example.org/a"
    sections = [{"name": f"TOKEN={S}", "seconds": 1}]
    extra = {"env": {"API_KEY": S}, "argv": ["--token", S], "note": f'\nSECRET="{S}"'}
    old = record(1, url=url, subject="--token", sections=sections, **extra)
    (bt.folder / "history.jsonl").write_text(json.dumps(old) + f'\n{{"ts": "{url}\n')
    bt.run("pages", history="history.jsonl", out="public")
    assert leaks(bt.folder) == []
    kept = json.loads((bt.folder / "history.jsonl").read_text())
    assert kept.keys() == old.keys() and kept["note"] == '\nSECRET="***"'
    bt.run("pages", "-", out="public", stdin=json.dumps(record(2, spec=url)))
    assert leaks(bt.folder) == []


@pytest.mark.once
def test_a_site_has_no_secret_that_an_earlier_release_stored(bt):
    stand_in = "PLACEHOLDER"
    for n in range(2):
        sections = [{"name": stand_in, "seconds": 1}]
        timings = record(n, spec=stand_in, subject=stand_in, total_seconds=1, sections=sections)
        bt.run("import", "-", stdin=json.dumps(timings))
    x.store(bt, x.build_xml(loose=x.command("a.o", command=stand_in)))
    for (table,) in bt.sql("SELECT name FROM sqlite_master WHERE type = 'table'"):
        for _, column, kind, *_ in bt.sql(f"PRAGMA table_info({table})"):
            if kind == "TEXT":
                swap = f"replace(\"{column}\", '{stand_in}', 'cc -DTOKEN={S}')"
                bt.sql(f'UPDATE {table} SET "{column}" = {swap}')
    assert S in bt.view("commands", name="gcc", columns="command")[0]["command"]
    bt.run("pages", out="public")
    assert leaks(bt.folder / "public") == []
    assert {"index.html", "0-texts-3.js"} <= set(files_with(bt.folder / "public", "-DTOKEN=***"))


@pytest.mark.once
def test_new_stores_are_for_their_owner_and_others_keep_their_mode(bt):
    def modes():
        return {path.name: path.stat().st_mode & 0o777 for path in bt.folder.glob("*.db*")}

    with Server(bt) as server:
        server.submit(x.build_xml().encode())
        bt.run("copy", "copy.db")
        bt.run("backup", "backup.db")
        assert len(modes()) == 5 and set(modes().values()) == {0o600}
    for path in bt.folder.glob("*.db"):
        path.chmod(0o640)
    x.store(bt, x.test_xml())
    bt.run("backup", "backup.db")
    assert set(modes().values()) == {0o640}


@pytest.mark.once
def test_no_format_passes_control_characters_on(bt):
    name = "a\x1b[2J\x07\x7f\x9b\rb"
    table = [{"test": name, "seconds": 1, "labels": [name]}]
    bt.run("import", "-", stdin=json.dumps(table))
    for format in ("table", "json", "jsonl", "csv", "markdown"):
        shown = bt.run("tests", format=format, columns="all").stdout
        assert "[2J" in shown and shown.replace("\n", "").isprintable(), format
    assert bt.view("tests")[0]["name"] == name


@pytest.mark.once
def test_a_stored_file_does_not_drive_a_terminal(bt):
    content = x.element("Content", "YRtbMkpi", encoding="base64")
    x.store(bt, x.site(x.element("Upload", x.element("File", content, filename="f"))))
    assert bt.run("files", file="f").stdout == "a\x1b[2Jb"
    ours, theirs = pty.openpty()
    subprocess.run([BINARY, "files", "--file", "f"], env=bt.env, stdout=theirs, check=True)
    assert os.read(ours, 100).decode() == "a\ufffd[2Jb"
    os.close(ours)
    os.close(theirs)


@pytest.mark.once
def test_a_new_secret_is_no_change_of_flags(bt):
    for day, (secret, ms) in enumerate([("first1", 10_000), (S, 30_000)], 1):
        line = f"cc -DAPI_TOKEN={secret} -c a.c"
        compile = x.command("a.o", ms, command=line, at=day * 86_400_000)
        stamp, start = f"2026010{day}-0300-Nightly", x.START + day * 86_400
        x.store(bt, x.build_xml(x.target("t", compile), stamp=stamp, start=start))
    rows = bt.view("compare", step="command")
    assert rows and "flags" not in [row["cause"] for row in rows]
    assert "TOKEN" not in json.dumps(rows)
