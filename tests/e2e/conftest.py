"""Fixtures for the tests that drive the real binary, which $BUILDTREND_BINARY names."""

import os

import postgres
import pytest
from harness import Buildtrend
from server_harness import Server


def pytest_itemcollected(item):
    if "server" in item.fixturenames or "Server" in item.function.__code__.co_names:
        item.add_marker("serves")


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
    return Buildtrend(tmp_path, request.getfixturevalue("postgres_url") if on_postgres else None)


@pytest.fixture
def server(bt):
    """A server on the store of `bt`, which must stop cleanly after the test."""
    with Server(bt) as running:
        yield running
