"""Several servers on one PostgreSQL, and what happens when it cannot be used."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import postgres
import pytest
from harness import CAPTURES, Buildtrend
from nginx_harness import Nginx
from server_harness import Server, bearer, make_token, wait_for
from store_contents import count, fill, parts
from timings_data import record

ROUNDS = 12


@pytest.fixture
def bt(tmp_path, postgres_url):
    return Buildtrend(tmp_path, postgres_url)


@pytest.fixture
def servers(bt):
    with Server(bt) as first, Server(bt) as second:
        yield first, second


@pytest.fixture
def proxy(bt, servers):
    with Nginx(bt.folder, *servers) as nginx:
        assert "token create" in nginx.get("/api/builds", status=403).text
        nginx.headers = bearer(make_token(bt, role="admin"))
        yield nginx


def at_once(call, items):
    barrier = Barrier(len(items))

    def when_all_are_ready(item):
        barrier.wait()
        return call(item)

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(when_all_are_ready, items))


def test_one_builds_parts_go_to_different_servers_at_once(bt, servers, proxy):
    """Each part goes twice. Every third build is a new project's first, every other a new job's."""
    for number in range(ROUNDS):
        project = f"p{number // 3}"
        sent = [part.encode() for part in parts(number, commands=50, name=f"job{number // 2}")]
        replies = at_once(lambda part, p=project: proxy.submit(part, project=p), sent * 2)
        (build,) = {reply.build_id for reply in replies}
        shown = [len(proxy.view(view, build=build)) for view in ("commands", "tests", "targets")]
        assert shown == [50, 2, 1]

    assert set(proxy.upstreams) == {server.authority for server in servers}
    totals = [(row["commands"], row["tests"], row["warnings"]) for row in proxy.view("builds")]
    assert totals == [(50, 2, 1)] * ROUNDS
    assert [count(bt, table) for table in ("projects", "jobs", "parts")] == [4, 8, 4 * ROUNDS]


def test_jobs_that_share_a_commit_logs_and_a_new_partition_do_not_deadlock(bt, proxy):
    for number in range(1, 5):
        bt.sql(f"ALTER TABLE builds ALTER id RESTART {number * 128}")
        sent = [part.encode() for job in "abc" for part in parts(number, name=job)]
        at_once(lambda part, n=number: proxy.submit(part, commit=f"{n:040x}"), sent)
    assert [(row["commands"], row["tests"]) for row in proxy.view("builds")] == [(3, 2)] * 12
    assert (count(bt, "commands"), count(bt, "commits")) == (36, 4)


def test_histories_in_opposite_orders_do_not_deadlock(proxy):
    def send(records):
        proxy.request("POST", "/api/import", "\n".join(map(json.dumps, records)).encode())

    send([record(0)])  # with the project still to be made, one would simply wait for the other
    rising = [record(1 + n, job=f"job{n}") for n in range(100)]
    falling = [record(101 + n, job=f"job{99 - n}") for n in range(100)]
    at_once(send, [rising, falling])
    assert len(proxy.view("builds")) == 201


def test_the_proxy_takes_large_parts_and_outlives_a_server(servers, proxy):
    servers[0].process.terminate()
    assert servers[0].process.wait() == 0
    large = parts(1, commands=10_000)[1].encode()
    assert len(large) > 1 << 20
    assert [proxy.submit(large).build_id for _ in range(2)] == [1, 1]


@pytest.mark.usefixtures("postgres_url")  # to be skipped when the others are
def test_servers_reconnect_after_the_database_restarts(tmp_path):
    with postgres.Cluster() as cluster:
        bt = Buildtrend(tmp_path, cluster.new_database())
        with Server(bt) as asked, Server(bt) as idle:
            for number, mode in enumerate(("fast", "immediate"), 1):
                _, build, tests, _ = (part.encode() for part in parts(number))
                at_once(asked.submit, [build] * 4)
                cluster.stop(mode)
                asked.submit(tests, status=503)
                asked.get("/api/builds", status=503)
                asked.get("/healthz", status=503)
                cluster.start()
                at_once(lambda server, part=tests: server.submit(part), [asked, idle] * 4)
                totals = [(row["commands"], row["tests"]) for row in idle.view("builds")]
                assert totals == [(3, 2)] * number


@pytest.mark.usefixtures("postgres_url")  # to be skipped when the others are
def test_a_server_finds_the_writable_host_and_is_unwell_without_one(tmp_path):
    build = parts(1)[1].encode()
    with postgres.Cluster() as primary:
        direct = Buildtrend(tmp_path, postgres.url_of(primary.folder, "postgres"))
        fill(direct, [2])
        with postgres.Cluster(primary=primary) as standby:
            copy = Buildtrend(tmp_path, postgres.url_of(standby.folder, "postgres"))
            both = Buildtrend(tmp_path, f"{copy.db},{primary.folder}")
            both.run("project", "set", "default", default_branch="develop")
            with Server(both) as server, Server(copy) as reader:
                server.get("/healthz")
                server.submit(build)
                assert "read-only" in reader.get("/healthz", status=503).text
                wait_for(lambda: len(reader.view("builds")) == 2)

                # The old primary stays up, so no connection breaks.
                direct.sql("ALTER SYSTEM SET default_transaction_read_only = on")
                direct.sql("SELECT pg_reload_conf()")
                wait_for(lambda: direct.sql("SHOW transaction_read_only") == [("on",)])
                server.get("/healthz", status=503)
                server.submit(build, status=503)

                standby.promote()
                server.submit(parts(3)[1].encode())
                for each in (server, reader):
                    each.get("/healthz")
                    assert len(each.view("builds")) == 3


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("postgresql://user:s3cret@/db?host=NOWHERE", 1),
        ("postgresql:///db?host=NOWHERE&password=s3cret", 1),
        ("postgresql://user:s3cret@/db?host=NOWHERE&sslmode=maybe", 1),
        ("postgresql://user:s3cret%zz@/db?host=NOWHERE", 2),
        ("postgresql://user:s3cret@[/db?host=NOWHERE", 2),
        ("postgresql://user:a@s3cret@/db?host=NOWHERE", 2),
        ("postgresql://user:a/s3cret@/db?host=NOWHERE", 2),
        ("postgresql:/user:s3cret@/db?host=NOWHERE", 2),
        ("PostgreSQL+psycopg2://user:s3cret@/db?host=NOWHERE", 2),
        ("host=NOWHERE password=s3cret", 2),
    ],
)
def test_a_password_is_in_no_message(tmp_path, url, status):
    bt = Buildtrend(tmp_path)
    fill(bt, [1])
    url = url.replace("NOWHERE", str(tmp_path))
    for done in (
        bt.run("builds", db=url, status=status),
        bt.run("serve", db=url, listen="127.0.0.1:0", status=status),
        bt.run("copy", url, status=status),
    ):
        assert "buildtrend: " in done.stderr
        assert "s3cret" not in done.stderr + done.stdout


def test_a_misplaced_url_is_not_quoted(bt):
    for subcommand in ("prune", "backup"):
        url = bt.db.replace("@", ":s3cret@")
        assert "s3cret" not in bt.run(subcommand, url, status=2).stderr


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("CREATE TABLE buildtrend_schema AS SELECT 999 AS version", "schema version 999"),
        ("CREATE TABLE invoices (id INTEGER)", "not a buildtrend store"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_untouched(bt, sql, message):
    bt.sql(sql)
    for words in (["import", CAPTURES / "append"], ["prune", "--keep-days=0"], ["copy", "b.db"]):
        assert message in bt.run(*words, status=1).stderr
    assert count(bt, "pg_stat_user_tables") == 1
