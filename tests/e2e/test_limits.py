"""The limits on input, and how they are adjusted."""

import gzip
import os
import socket

import ctest_xml as x
import pytest
from server_harness import Server

PADDED = gzip.compress(x.build_xml(extra="<Pad/>" * 1000).encode())
PAST = {
    "unpacked": (PADDED, "5K", "7 KiB"),
    "field": (x.test_xml(x.test("t", output="x" * 2000)).encode(), "1.5k", "2kB"),
    "nesting": (x.build_xml(extra="<a>" * 200 + "</a>" * 200).encode(), "201", "202"),
    "steps": (b"<testsuite>" + b'<testcase name="a"/>' * 9 + b"</testsuite>", "8", "9"),
}


@pytest.mark.parametrize("limit", PAST)
def test_import_takes_a_limit_from_its_flag_else_its_variable(bt, limit):
    body, too_low, enough = PAST[limit]
    (bt.folder / "part").write_bytes(body)
    env = {f"BUILDTREND_MAX_{limit.upper()}": too_low}
    assert "limit" in bt.run("import", "part", env=env, status=1).stderr
    assert bt.view("builds") == []
    bt.run("import", "part", f"--max-{limit}={enough}", env=env)
    assert len(bt.view("builds")) == 1


@pytest.mark.parametrize("limit", PAST)
def test_the_server_refuses_what_is_past_a_limit(bt, limit):
    body, too_low, _ = PAST[limit]
    with Server(bt, **{f"max_{limit}": too_low}) as server:
        assert "limit" in server.submit(body, status=413).text
        assert server.view("builds") == []


ENDLESS = {
    "junit": (b"<testsuite>", b'<testcase name="a"/>'),
    "ctest": (x.test_xml("|").encode().split(b"|")[0], x.test("a").encode()),
    "ninja": (b"# ninja log v5\n", b"0\t1\t0\ta.o\tf\n"),
    "table": (b"test,seconds\n", b"a,1\n"),
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_reading_ends_at_the_first_step_too_many(bt, kind):
    start, step = ENDLESS[kind]
    block = gzip.compress(step * ((1 << 20) // len(step)))
    (bt.folder / "part").write_bytes(gzip.compress(start) + block * 10_000)
    refusal = bt.run("import", "part", max_steps=100, status=1).stderr
    assert "the build has more than the limit of 100 steps" in refusal


@pytest.mark.both_engines
def test_the_steps_of_a_builds_parts_add_up(bt):
    tests = x.test_xml(x.test("a"), x.test("b")).encode()
    with Server(bt, max_steps=3) as server:
        server.submit(x.build_xml(x.target("app", x.command("a.o"))).encode())
        assert "limit of 3 steps" in server.submit(tests, status=413).text
        assert server.view("tests") == []
        server.submit(x.test_xml(x.test("a")).encode())


def test_an_upload_is_one_field(bt):
    with Server(bt, max_field="1K") as server:
        build = server.submit(x.build_xml().encode()).build_id
        server.request("PUT", "/submit.php", b"x" * 1024, buildid=build, filename="fits")
        server.request("PUT", "/submit.php", b"x" * 1025, buildid=build, status=413)
        assert [file["name"] for file in server.view("files")] == ["fits"]


@pytest.mark.parametrize(
    "flag",
    "body=0 body=-1 body=8X body=G body=1,5G field=2G nesting=1K imports=1.5 idle=0.1s".split(),
)
def test_a_wrong_limit_is_named(bt, flag):
    name, value = flag.split("=")
    assert f"--max-{name} takes" in bt.run("serve", f"--max-{flag}", status=2).stderr
    variable = f"BUILDTREND_MAX_{name.upper()}"
    assert f"{variable} takes" in bt.run("serve", env={variable: value}, status=2).stderr


def submit_with_doctype(server, doctype, output, status):
    body = f"<!DOCTYPE Site {doctype}>" + x.test_xml(x.test("t", output="HERE"))
    return server.submit(body.replace("HERE", output).encode(), status=status).text


def test_xml_loads_nothing(bt, server):
    """Opening the pipe, or asking the listener, would hang the request."""
    os.mkfifo(bt.folder / "pipe")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for url in (bt.folder / "pipe").as_uri(), f"http://127.0.0.1:{listener.getsockname()[1]}/":
            submit_with_doctype(server, f'SYSTEM "{url}"', "text", 200)
            assert "not defined" in submit_with_doctype(server, f'SYSTEM "{url}"', "&e;", 400)
            for subset in f'<!ENTITY e SYSTEM "{url}">', f'<!ENTITY % e SYSTEM "{url}">%e;':
                submit_with_doctype(server, f"[{subset}]", "&e;", 400)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("before", ["", " \n" * 50_000, 'SYSTEM "a>b"', "PUBLIC 'a' 'b' "], ids=len)
def test_xml_entities_do_not_expand(server, before):
    subset = '<!ENTITY e0 "ha">'
    subset += "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    submit_with_doctype(server, f"{before}[{subset}]", "&e9;", 400)
    assert server.view("builds") == []


def test_one_test_with_endless_properties_is_refused(bt):
    properties = '<property name="a" value="1"/>' * 100_001
    report = f'<testsuite><testcase name="t"><properties>{properties}</properties></testcase>'
    refusal = bt.run("import", "-", stdin=report + "</testsuite>", status=1).stderr
    assert "exceed the limit of 100000" in refusal
