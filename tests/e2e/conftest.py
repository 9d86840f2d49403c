"""Fixtures for the tests that drive the real binary, which $BUILDTREND_BINARY names."""

import pytest
from harness import Buildtrend
from server_harness import Server


@pytest.fixture
def bt(tmp_path):
    """The binary, run in an empty folder with a store of its own."""
    return Buildtrend(tmp_path)


@pytest.fixture
def server(bt):
    """A server on the store of `bt`, which must stop cleanly after the test."""
    with Server(bt) as running:
        yield running
