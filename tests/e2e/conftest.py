"""Fixtures for the tests that drive the real binary, which $BUILDTREND_BINARY names."""

import os

import postgres
import pytest
from harness import Buildtrend, repeat
from server_harness import Server

# The files whose subject is the store, where PostgreSQL takes paths of its own.
OF_THE_STORE = {"test_copy", "test_prune", "test_store", "test_views"}
# The files whose subject is the views that list a store.
OF_LISTS = {"test_cli", "test_remote", "test_views"}
# The files whose subject is what the server's threads share.
OF_THREADS = {"test_durability", "test_monitoring", "test_overload", "test_postgres", "test_serve"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    mark_repeats(items)
    mark_threads(items)


def mark_repeats(items):
    """Of each test, ASan and UBSan get the first case on each engine."""
    seen = set()
    for item in items:
        if item.get_closest_marker("repeat"):
            continue
        engine = item.callspec.params.get("bt") if hasattr(item, "callspec") else None
        if (item.function, engine) in seen:
            item.add_marker("repeat")
        seen.add((item.function, engine))


def mark_threads(items):
    """Of the tests that start a server, ThreadSanitizer gets the first case of each that is about
    threads or uses several, and the first test of each other file."""
    seen = set()
    for item in items:
        names = {*item.fixturenames, *item.function.__code__.co_names}
        if item.get_closest_marker("once") or not names & {"server", "servers", "Server"}:
            continue
        item.add_marker("serves")
        each = item.module.__name__ in OF_THREADS or "ThreadPoolExecutor" in names
        if (group := item.function if each else item.module) not in seen:
            item.add_marker("threads")
        seen.add(group)


def pytest_generate_tests(metafunc):
    """The server's tests, and those marked `both_engines`, run on PostgreSQL as well."""
    marked = metafunc.definition.get_closest_marker
    wanted = "server" in metafunc.fixturenames or marked("both_engines")
    if wanted and "bt" in metafunc.fixturenames and not marked("sqlite_only"):
        second = "postgresql" if metafunc.module.__name__ in OF_THE_STORE else repeat("postgresql")
        metafunc.parametrize("bt", ["sqlite", second], indirect=True)


@pytest.fixture
def postgres_url(request):
    """An empty database."""
    folder = os.environ.get(postgres.VARIABLE)
    if not folder:
        pytest.skip("needs a PostgreSQL: run pytest through scripts/lib/postgres.py")
    if request.node.get_closest_marker("own_cluster"):
        with postgres.Cluster() as cluster:
            yield cluster.new_database()
        return
    url = postgres.new_database(folder)
    yield url
    postgres.drop_database(folder, url)


@pytest.fixture
def bt(request, tmp_path):
    """The binary, run in an empty folder with a store of its own."""
    on_postgres = getattr(request, "param", None) == "postgresql"
    bt = Buildtrend(tmp_path, request.getfixturevalue("postgres_url") if on_postgres else None)
    if request.module.__name__ in OF_LISTS:
        bt.fixture_binary = bt.binary
    return bt


@pytest.fixture
def server(bt):
    """A server on the store of `bt`, which must stop cleanly after the test."""
    with Server(bt) as running:
        yield running
