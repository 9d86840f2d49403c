"""Fixtures for the tests that drive the real binary, which $BUILDTREND_BINARY names."""

import contextlib
import os

import postgres
import pytest
from browser import Browser
from harness import Buildtrend
from server_harness import Server

# The files whose subject is the store, where PostgreSQL takes paths of its own.
OF_THE_STORE = {"test_copy", "test_postgres", "test_prune", "test_store", "test_views"}
# The files whose subject is the views that list a store.
OF_LISTS = {"test_cli", "test_remote", "test_views"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """ASan and UBSan get each test's first case on each engine. Outside the files about the store,
    only the first test of each file runs on PostgreSQL without `--full`."""
    # The longest go first, so that no worker is left alone with them at the end.
    items.sort(key=lambda item: "web_test" not in item.fixturenames)
    seen = set()
    for item in items:
        names = {*item.fixturenames, *item.function.__code__.co_names}
        engine = item.callspec.params.get("bt") if hasattr(item, "callspec") else None
        if not item.get_closest_marker("once") and names & {"server", "servers", "Server"}:
            item.add_marker("serves")
        if (item.function, engine) in seen:
            item.add_marker("repeat")
        if engine == "postgresql" and item.module.__name__ not in OF_THE_STORE:
            item.add_marker("full" if item.module in seen else "repeat")
            seen.add(item.module)
        seen.add((item.function, engine))


def pytest_generate_tests(metafunc):
    """The server's tests, and those marked `both_engines`, run on PostgreSQL as well."""
    marked = metafunc.definition.get_closest_marker
    wanted = "server" in metafunc.fixturenames or marked("both_engines")
    if wanted and "bt" in metafunc.fixturenames and not marked("sqlite_only"):
        metafunc.parametrize("bt", ["sqlite", "postgresql"], indirect=True)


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


@pytest.fixture(scope="module")
def module_bt(tmp_path_factory):
    """As `bt`, for builds that a file's tests only read."""
    return Buildtrend(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="session")
def chromium():
    with contextlib.closing(Browser("chromium")) as browser:
        yield browser
