"""Fixtures for the tests that drive the real binary, which $BUILDTREND_BINARY names."""

import pytest
from harness import Buildtrend


@pytest.fixture
def bt(tmp_path):
    """The binary, run in an empty folder with a store of its own."""
    return Buildtrend(tmp_path)
