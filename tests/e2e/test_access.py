"""Tokens, projects' settings, who may write, and signing in."""

import base64
import html
import http.server
import json
import subprocess
import threading
from urllib.parse import urlencode

import ctest_xml as xml
import pytest
from harness import DATA, Buildtrend, clean_environment
from server_harness import Reply, Server, bearer, make_token, wait_for

BUILD = xml.build_xml(xml.target("app", xml.command("a.o"))).encode()
DONE = b"<Done><buildId>1</buildId></Done>"


def listed(bt, what):
    return json.loads(bt.run(what, "list", format="json").stdout)


def project_token(bt, role="write", project="Demo", **settings):
    bt.run("project", "create", project, **settings)
    return make_token(bt, role=role, project=project)


def basic(pair):
    return {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}


@pytest.mark.both_engines
def test_a_token_is_shown_once_and_kept_hashed(bt):
    bt.run("project", "create", "Demo")
    made = bt.run("token", "create", role="write", project="Demo", label="é", expires="2999-01-02")
    secret = made.stdout.strip()
    assert len(secret) == len("bt_") + 64
    assert secret != make_token(bt, role="admin")
    shown = [made.stderr, bt.run("token", "list").stdout, str(bt.sql("SELECT * FROM tokens"))]
    assert secret[3:] not in "".join(shown)
    columns = ("id", "role", "project", "label", "expires", "status")
    assert [tuple(row[name] for name in columns) for row in listed(bt, "token")] == [
        (1, "write", "Demo", "é", "2999-01-02T00:00:00Z", "valid"),
        (2, "admin", None, None, None, "valid"),
    ]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("token", 2, "create, list, expire, revoke"),
        ("token create", 2, "give --role"),
        ("token create --role read", 2, "needs --project"),
        ("token create --role admin --project Demo", 2, "leave out --project"),
        ("token create --role read --project demo", 1, "did you mean 'Demo'"),
        ("token create --role admin --expires soon", 2, "not 'soon'"),
        ("token create --role admin --expires 2001-01-01", 2, "in the past"),
        ("token revoke", 2, "takes one ID"),
        ("token revoke 7", 1, "no token 7"),
        ("token revoke 7 --expires 1d", 2, "does not take --expires"),
        ("project create Demo", 1, "already"),
        ("project set Other --visibility private", 1, "no project 'Other'"),
        ("project set Demo", 2, "give a setting"),
        ("project create New --nightly-start 25:00", 2, "HH:MM"),
        ("project create New --nightly-start 01:00Mars/Olympus", 2, "known zone"),
        ("project create New --repository-url javascript:x", 2, "http(s)"),
        ("project create New --repository-url https://me:pw@example.org/x", 2, "no user"),
        pytest.param("project create New --default-branch " + "x" * 1001, 1, "longer", id="long"),
    ],
)
def test_a_wrong_command_changes_nothing(bt, line, status, message):
    bt.run("project", "create", "Demo")
    before = listed(bt, "project")
    assert message in bt.run(*line.split(), status=status).stderr
    assert (listed(bt, "project"), listed(bt, "token")) == (before, [])


def test_settings_reach_the_server(server, bt):
    settings = {
        "visibility": "private",
        "default_branch": "develop",
        "repository_url": "https://example.org/demo",
        "nightly_start": "21:00:00 America/Denver",
    }
    reader = bearer(project_token(bt, "read", **settings))
    assert listed(bt, "project") == [{"name": "Demo", **settings}]
    query = '{project(name: "Demo") {visibility nightlyTime vcsUrl}}'

    def asked(headers):
        headers = {**headers, "Content-Type": "application/json"}
        body = json.dumps({"query": query}).encode()
        found = server.request("POST", "/graphql", body, headers=headers).json()["data"]["project"]
        return found and list(found.values())

    assert asked(reader) == ["PRIVATE", settings["nightly_start"], settings["repository_url"]]
    assert asked({}) is None
    bt.run("project", "set", "Demo", unset=["nightly-start", "repository-url"])
    assert asked(reader) == ["PRIVATE", "00:00:00", None]
    bt.run("project", "set", "Demo", visibility="public")
    assert asked({}) == ["PUBLIC", "00:00:00", None]
    assert listed(bt, "project")[0]["default_branch"] == "develop"


def test_a_running_server_follows_a_tokens_life(server, bt):
    server.submit(BUILD, headers=bearer("meant for CDash"))
    server.get("/api/builds", headers=bearer("meant for CDash"))
    secret = make_token(bt, role="write", project="Demo")
    writer = bearer(secret)
    assert server.submit(BUILD, status=401).headers["WWW-Authenticate"].startswith("Basic ")
    server.submit(BUILD, headers=writer)
    bt.run("token", "expire", 1)
    assert "expired" in server.submit(BUILD, headers=writer, status=401).text
    server.get("/api/builds", headers=writer, status=401)
    bt.run("token", "expire", 1, expires="1h")
    server.submit(BUILD, headers=writer)
    bt.run("token", "revoke", secret)
    before = listed(bt, "token")
    assert "token 1 is revoked" in bt.run("token", "expire", 1, expires="never", status=1).stderr
    assert listed(bt, "token") == before
    assert "revoked" in server.submit(BUILD, headers=writer, status=401).text
    server.submit(BUILD, status=401)
    assert len(server.view("builds")) == 1
    assert secret not in server.log


def test_an_empty_answer_tells_of_tokens_whether_or_not_a_project_is_hidden(server, bt):
    remote = Buildtrend(bt.folder, server.url)

    def hints():
        return [remote.run("builds", **choice).stderr for choice in ({}, {"project": "Demo"})]

    without = hints()
    assert all("a private project is read only with its token" in hint for hint in without)
    bt.run("project", "create", "Demo")
    server.submit(BUILD)
    assert hints() == without
    assert "token" not in bt.run("builds", project="Other").stderr
    bt.run("project", "set", "Demo", visibility="public")
    assert "token" not in remote.run("builds", project="Demo", name="other").stderr


def test_a_token_expires_by_itself(server, bt):
    bt.run("project", "create", "Demo")
    writer = bearer(make_token(bt, role="admin", expires="1h"))
    server.submit(BUILD, headers=writer)
    bt.sql("UPDATE tokens SET expires_ms = expires_ms - 3600 * 1000")
    assert "expired" in server.submit(BUILD, headers=writer, status=401).text


def test_beyond_loopback_writing_needs_a_token(bt):
    with Server(bt, listen="0.0.0.0:0") as server:
        server.submit(BUILD, status=401)
        server.request("POST", "/api/import", BUILD * 200, headers=bearer("x"), status=401)
        assert server.view("builds") == []
        admin = bearer(make_token(bt, role="admin"))
        server.submit(BUILD, headers=admin)
        assert server.view("builds") == []
        assert server.get("/api/builds", headers=admin).json()[0]["project"] == "Demo"
        assert "public projects" not in server.log


def test_which_new_projects_are_private(server, bt):
    (bt.folder / "Build.xml").write_bytes(BUILD)
    server.submit(BUILD, project="open")
    bt.run("project", "create", "created")
    bt.run("project", "create", "asked", visibility="public")
    admin = make_token(bt, role="admin")
    bt.run("import", "Build.xml", project="local")
    bt.run("import", "Build.xml", project="sent", db=server.url, env={"BUILDTREND_TOKEN": admin})
    for project in ("submitted", "open"):
        server.submit(BUILD, project=project, headers=bearer(admin))
    bt.run("import", "Build.xml", project="created")
    private = [row["name"] for row in listed(bt, "project") if row["visibility"] == "private"]
    assert private == ["created", "sent", "submitted"]
    with Server(bt, listen="0.0.0.0:0") as exposed:
        wait_for(lambda: "the public projects 'open', 'asked', 'local';" in exposed.log)


def test_spellings_of_a_token(server, bt):
    secret = project_token(bt)
    for good in (
        basic(f"ci:{secret}"),
        basic(f"{secret}:"),
        {"authorization": f"bearer  {secret}"},
    ):
        server.submit(BUILD, headers=good)
    for bad in (
        "Bearer",
        "Basic !",
        "Basic Og==",
        f"Digest {secret}",
        f"Bearer {secret[:-1]}",
        "é",
    ):
        server.submit(BUILD, headers={"Authorization": bad}, status=401)


def test_a_writer_is_refused_before_the_body(server, bt):
    server.submit(BUILD, project="Other")
    writer, reader = bearer(project_token(bt)), bearer(make_token(bt, role="read", project="Demo"))
    for query, headers, status in [
        ("project=Demo", {}, 401),
        ("project=Demo", reader, 403),
        ("project=Other", writer, 403),
        ("project=New", writer, 403),
        ("buildid=1", writer, 404),
    ]:
        head = {"Content-Length": 1000, "Expect": "100-continue", **headers}
        with server.begin("PUT", f"/submit.php?{query}", head) as connection:
            assert connection.makefile("rb").readline().split()[1] == b"%d" % status


def test_revoking_stops_a_body_on_its_way(server, bt):
    head = {"Content-Length": len(BUILD), "Expect": "100-continue", **bearer(project_token(bt))}
    with server.begin("PUT", "/submit.php?project=Demo", head) as connection:
        assert b" 100 " in connection.recv(100)
        bt.run("token", "revoke", 1)
        connection.sendall(BUILD)
        assert Reply.read(connection).status == 401
    assert bt.view("builds") == []


@pytest.mark.parametrize("visibility", ["public", "private"])
def test_a_write_token_reaches_no_other_project(server, bt, visibility):
    server.submit(BUILD, project="Other")
    bt.run("project", "set", "Other", visibility=visibility)
    writer = bearer(project_token(bt))
    before = bt.view("builds")

    def refusal(method, path, body, status, name, **query):
        reply = server.request(method, path, body, headers=writer, status=status, **query)
        return reply.text.replace(name, "")

    def announce(project):
        form = urlencode({"project": project, "stamp": xml.STAMP}) + "&datafilesmd5[0]=0"
        return refusal("POST", "/submit.php", form.encode(), 403, project)

    def finish(build):
        body = DONE.replace(b"1", build.encode())
        return refusal("PUT", "/submit.php", body, 404, f"build {build}")

    assert announce("Other") == announce("Absent")
    assert finish("1") == finish("9")
    refusal("PUT", "/submit.php", b"file", 404, "", buildid=1)
    refusal("POST", "/api/import", BUILD, 403, "")
    assert (bt.view("builds"), bt.view("files")) == (before, [])
    assert [project["name"] for project in listed(bt, "project")] == ["Other", "Demo"]


def test_a_project_named_inside_a_stream(server, bt):
    """`import` sends a stream whose parts name their project. Here the URL does not."""
    (bt.folder / "Build.xml").write_bytes(BUILD)
    bt.run("project", "create", "Other")
    writer = bearer(project_token(bt))
    for project, status in (("Other", 403), ("New", 403), ("Demo", 200)):
        stream = record_stream(bt, project)
        server.request("POST", "/api/import", stream, headers=writer, status=status)
    assert [build["project"] for build in bt.view("builds")] == ["Demo"]


def record_stream(bt, project):
    bodies = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"  # answers Expect, which spares a second

        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_error(400)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as recorder:
        threading.Thread(target=recorder.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{recorder.server_port}"
        bt.run("import", "Build.xml", db=url, project=project, status=1)
    return bodies[0]


def test_the_command_line_sends_its_token(server, bt):
    env = {"BUILDTREND_TOKEN": project_token(bt, visibility="private")}
    (bt.folder / "Build.xml").write_bytes(BUILD)
    refused = bt.run("import", "Build.xml", db=server.url, project="Demo", status=1)
    assert "BUILDTREND_TOKEN is not set" in refused.stderr
    bt.run("import", "Build.xml", db=server.url, project="Demo", env=env)
    assert "app" in bt.run("targets", db=server.url, env=env).stdout
    bt.run("targets", db=server.url, status=1)


@pytest.mark.parametrize("scheme", ["bearer", "basic"])
def test_real_ctest(server, bt, scheme):
    secret = project_token(bt, visibility="private")
    user = f"ci:{secret}@" if scheme == "basic" else ""
    header = f'HTTPHEADER "Authorization: Bearer {secret}"' if scheme == "bearer" else ""
    script = bt.folder / "run.cmake"
    script.write_text(f"""
        set(CTEST_SOURCE_DIRECTORY "{DATA / "sample-project"}")
        set(CTEST_BINARY_DIRECTORY "{bt.folder}/tree")
        set(CTEST_SITE dane)
        set(CTEST_BUILD_NAME gcc)
        ctest_start(Experimental)
        set(CTEST_SUBMIT_URL "http://{user}{server.authority}/submit.php?project=Demo")
        ctest_submit(CDASH_UPLOAD "{script}" CDASH_UPLOAD_TYPE T {header})
        ctest_upload(FILES "{DATA / "sample-project" / "CMakeLists.txt"}")
        ctest_submit({header})
    """)
    subprocess.run(["ctest", "-S", script], env=clean_environment(), check=True, timeout=60)
    assert [build["finished"] for build in bt.view("builds")] == [True]
    assert [file["name"] for file in bt.view("files")] == ["run.cmake", "CMakeLists.txt"]


def test_which_pages_may_write_to_an_open_server(server):
    def page(host, **more):
        return {"Host": f"{host}:{server.port}", "Origin": f"http://{host}:{server.port}", **more}

    for headers in (
        {"Origin": "null"},
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        page("example.org"),
        page("example.org", **{"Sec-Fetch-Site": "same-origin"}),
        page("127.0.0.1.example.org"),
        page("localhost.example.org"),
    ):
        server.submit(BUILD, headers=headers, status=403)
    assert server.view("builds") == []
    for headers in (page("localhost"), page("127.0.0.1"), page("[::1]")):
        server.submit(BUILD, headers=headers)


def test_an_open_server_answers_only_direct_requests(server, bt):
    hosts = ("example.org", "127.0.0.1.example.org", "[::1].example.org", "10.0.0.1:80", "")
    proxies = ("Forwarded", "X-Forwarded-For", "x-forwarded-anything", "X-Real-IP", "Via")
    indirect = [{"Host": host} for host in hosts] + [{name: "127.0.0.1"} for name in proxies]
    indirect.append({"X-Forwarded-For": ""})
    for headers in indirect:
        replies = [server.submit(BUILD, headers=headers, status=403)]
        for path in ("/", "/api/builds", "/healthz", "/metrics", "/signin", "/nothing"):
            replies.append(server.get(path, headers=headers, status=403))
        assert all("buildtrend token create" in reply.text for reply in replies)
    for host in ("localhost", "LocalHost:80", "a.localhost", "127.0.0.2:1", "[::1]", "[::1]:80"):
        assert server.get("/api/builds", headers={"Host": host}).json() == []
    admin = bearer(make_token(bt, role="admin"))
    for headers in indirect:
        server.get("/api/builds", headers=headers)
        server.submit(BUILD, headers=headers, status=401)
        server.submit(BUILD, headers={**headers, **admin})


@pytest.mark.parametrize(("more", "status"), [("", b" 200 "), ("Connection: close\r\n", b" 403 ")])
def test_an_open_server_knows_a_bare_nginx_from_an_old_client(server, more, status):
    with server.connect() as connection:
        connection.sendall(f"GET /api/builds HTTP/1.0\r\nHost: 127.0.0.1\r\n{more}\r\n".encode())
        assert status in connection.makefile("rb").readline()


def test_a_remembered_password_is_no_use_to_another_site(server, bt):
    headers = {**basic(f"ci:{project_token(bt)}"), "Origin": "https://example.org"}
    server.submit(BUILD, headers=headers, status=403)


def cookie_of(reply):
    return {"Cookie": "theme=dark; " + reply.headers["Set-Cookie"].split(";")[0]}


def test_a_session_only_reads(server, bt):
    secret = project_token(bt, visibility="private")
    server.submit(BUILD, headers=bearer(secret))

    def sign_in(token, **options):
        body = json.dumps({"token": token}).encode()
        return server.request("POST", "/api/session", body, **options)

    assert server.get("/api/session").json() == {
        "signed_in": False,
        "project": None,
        "may_write": False,
    }
    assert "Basic" not in sign_in("wrong", status=401).headers["WWW-Authenticate"]
    sign_in(7, status=400)
    assert "Set-Cookie" not in sign_in(secret, headers={"Origin": "null"}, status=403).headers
    proxied = server.request(
        "POST", "/api/session", headers={"X-Forwarded-Proto": "https", **bearer(secret)}
    )
    assert proxied.headers["Set-Cookie"].endswith("; Secure")
    reply = sign_in(secret)
    assert reply.headers["Set-Cookie"].endswith("; Path=/; HttpOnly; SameSite=Strict")
    cookie = cookie_of(reply)
    assert server.get("/api/session", headers=cookie).json() == {
        "signed_in": True,
        "project": "Demo",
        "may_write": True,
    }
    builds = server.get("/api/builds", headers=cookie)
    assert (len(builds.json()), builds.headers["Cache-Control"]) == (1, "no-store")
    server.submit(BUILD, headers=cookie, status=401)
    value = cookie["Cookie"].rpartition("=")[2]
    assert secret[3:] not in value and value[4:] not in str(bt.sql("SELECT * FROM sessions"))
    for headers in (bearer(value), basic(f"ci:{value}")):
        server.get("/api/builds", headers=headers, status=401)
        server.submit(BUILD, headers=headers, status=401)
    sign_in(value, status=401)
    forged = {"Cookie": cookie["Cookie"].replace(value, secret)}
    assert server.get("/api/builds", headers=forged).json() == []


def start_session(server, secret, **headers):
    return cookie_of(server.request("POST", "/api/session", headers={**bearer(secret), **headers}))


def signed_in(server, *cookies):
    return [server.get("/api/session", headers=each).json()["signed_in"] for each in cookies]


def test_a_session_holds_on_every_server_until_sign_out_or_its_tokens_end(server, bt):
    secret = project_token(bt, "read")
    first, second, third = (start_session(server, secret) for _ in range(3))
    with Server(bt) as other:
        assert signed_in(other, first, second, third) == [True, True, True]
        out = other.request("DELETE", "/api/session", headers=first)
        assert "Max-Age=0" in out.headers["Set-Cookie"]
        again = start_session(other, secret, **second)
    assert signed_in(server, first, second, third, again) == [False, False, True, True]
    for end in ("expire", "revoke"):
        cookie = start_session(server, secret)
        bt.run("token", end, 1)
        assert signed_in(server, cookie) == [False]
        bt.run("token", "expire", 1, expires="never", status=int(end == "revoke"))
        assert signed_in(server, cookie) == [False]


def test_a_token_keeps_its_newest_sessions(server, bt):
    busy, quiet = project_token(bt, "read"), make_token(bt, role="admin")
    cookies = [start_session(server, secret) for secret in (quiet, busy, busy)]
    rows = ", ".join(f"('{n}', 1)" for n in range(998))
    bt.sql(f"INSERT INTO sessions (sha256, token_id) VALUES {rows}")
    assert signed_in(server, *cookies, start_session(server, busy)) == [True, False, True, True]
    assert bt.sql("SELECT count(*) FROM sessions") == [(1001,)]


def test_the_sign_in_form(server, bt):
    secret = project_token(bt, "read", project="<b>")
    assert 'name="token"' in server.get("/signin").text
    assert "unknown" in server.request("POST", "/signin", b"token=wrong", status=401).text
    assert "no character" in server.request("POST", "/signin", b"token=%00%zz", status=400).text
    reply = server.request("POST", "/signin", f"token=+{secret}%0A".encode(), status=303)
    page = server.get("/signin", headers=cookie_of(reply)).text
    assert "<b>" not in page
    assert "You may read <b>." in html.unescape(page)
    assert secret not in page
    out = server.request("POST", "/signin", b"signout=1", headers=cookie_of(reply), status=303)
    assert "You may read" not in server.get("/signin", headers=cookie_of(out)).text
    assert signed_in(server, cookie_of(reply)) == [False]


@pytest.mark.both_engines
def test_a_copy_of_the_store_is_as_closed(bt):
    secret = project_token(bt, visibility="private")
    copy = Buildtrend(bt.folder, bt.folder / "copy.db")
    bt.run("copy", to=copy.db)
    with Server(copy) as server:
        server.submit(BUILD, status=401)
        server.submit(BUILD, headers=bearer(secret))
        assert server.view("builds") == []
