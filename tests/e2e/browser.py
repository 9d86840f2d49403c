"""Makes each test of web/tests/FILE.test.js a test of pytest's, in a browser that they share."""

import contextlib
import functools
import json
import subprocess

import pytest
from harness import ROOT
from prefix_proxy import behind_proxy
from server_harness import TIMEOUT, Server

RUN = ["node", ROOT / "web" / "tests" / "run.js"]


@functools.cache
def declared():
    return json.loads(subprocess.check_output([*RUN, "list"]))


def each_test_of(file):
    """Gives a function the parameter `web_test`. One worker takes them, to store builds once."""
    cases = [
        pytest.param((file, test["name"], mode), id=f"{mode}: {test['name']}")
        for test in declared()[file]
        for mode in test["modes"]
    ]
    return lambda function: pytest.mark.xdist_group(file)(
        pytest.mark.parametrize("web_test", cases)(function)
    )


class Browser:
    def __init__(self, name):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([*RUN, name], stdin=pipe, stdout=pipe, text=True)

    def close(self):
        self.process.communicate(timeout=TIMEOUT)

    def run(self, web_test, urls, **given):
        """`urls` has the UI's address for each mode. The test gets them in `given` too."""
        file, name, mode = web_test
        request = {"file": file, "name": name, "url": urls[mode], "given": given | urls}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if failure := json.loads(self.process.stdout.readline()):
            pytest.fail(failure, pytrace=False)


@contextlib.contextmanager
def served_and_static(bt):
    """The addresses of the UI on the store of `bt`."""
    bt.run("pages", db=bt.db, out="site")
    with Server(bt) as server, behind_proxy(server) as served:
        static = bt.folder / "site" / "app" / "index.html"
        yield {"served": served, "static": static.as_uri()}
