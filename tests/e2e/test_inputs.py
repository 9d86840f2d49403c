"""What the views show of a real build's evidence, and that the store keeps it."""

import shutil

import ctest_xml as x
import pytest
from harness import Buildtrend
from launching import Workspace
from store_contents import count

pytestmark = pytest.mark.both_engines

UTIL = "int util(void);\n"
FILES = {
    "util.h": UTIL,
    "a.c": '#include "util.h"\nint a(void) { return util(); }\n',
    "b.c": '#include "util.h"\nint b(void) { return 2; }\n',
    "c.c": "int c;\n",
}


class Project(Workspace):
    def __init__(self, bt, *wrapper):
        super().__init__(bt.folder / "project")
        self.bt, self.wrapper = bt, wrapper
        self.env["CCACHE_DIR"] = str(bt.folder / "ccache")
        self.write(FILES)

    def compile(self):
        shutil.rmtree(self.log, ignore_errors=True)
        for name in "abc":
            self.launch(*self.wrapper, "gcc", "-nostdinc", "-MD", "-c", f"{name}.c", f"-o{name}.o")

    def build(self):
        self.compile()
        self.bt.run("import", self.folder, site="s", name="n")


def name_of(path):
    return path.rpartition("/")[2]


def inputs(bt, **params):
    return {name_of(row["path"]): row for row in bt.view("inputs", **params)}


def shown(bt):
    return [bt.view(view, columns="all") for view in ("builds", "commands", "inputs")]


def test_inputs_of_a_build_and_of_a_command(bt):
    Project(bt).build()
    assert {name: (row["size"], row["commands"]) for name, row in inputs(bt).items()} == {
        name: (len(text), 2 if name == "util.h" else 1) for name, text in FILES.items()
    }
    commands = {name_of(row["key"]): row for row in bt.view("commands")}
    assert list(inputs(bt, key=commands["a.o"]["key"])) == ["a.c", "util.h"]
    assert (commands["a.o"]["inputs"], commands["c.o"]["inputs"]) == (2, 1)
    assert commands["a.o"]["input_bytes"] == len(FILES["a.c"] + UTIL)
    assert all(row["page_faults"] > 100 and "gcc" in row["compiler"] for row in commands.values())
    assert "no inputs of a command 'z.o'" in bt.run("inputs", key="z.o").stderr

    (build,) = bt.view("builds")
    assert build["compiler"] == commands["a.o"]["compiler"] and build["cores"] >= 1
    assert (build["cache_hits"], build["cache_misses"], build["cache_hit_rate"]) == (None,) * 3
    assert bt.view("trend", metric="cache_hit_rate") == []
    (point,) = bt.view("trend", key=commands["a.o"]["key"], metric="page_faults")
    assert point["value"] == commands["a.o"]["page_faults"]
    assert "page_faults" in bt.run("check", budget="command:*:page_faults=10", status=3).stdout


def test_a_build_without_evidence_has_none(bt):
    x.store(bt, x.build_xml(x.target("app", x.command("main.o", 1000))))
    (command,) = bt.view("commands")
    assert {command[name] for name in ("cache", "inputs", "input_bytes", "page_faults")} == {None}
    assert bt.view("targets")[0]["page_faults"] is None
    assert "has no inputs" in bt.run("inputs").stderr


@pytest.mark.skipif(not shutil.which("ccache"), reason="needs ccache")
def test_the_hit_rate_is_a_series_that_outlasts_pruning(bt):
    project = Project(bt, "ccache")
    project.build()
    project.build()
    before = inputs(bt)
    project.write({"util.h": UTIL + "int more;\n"})
    project.build()
    after = inputs(bt)
    assert [name for name in FILES if before[name]["hash"] != after[name]["hash"]] == ["util.h"]
    assert [row["cache"] for row in bt.view("commands", sort="key")] == ["miss", "miss", "hit"]
    assert "33.3 %" in bt.run("builds", columns="cache_hit_rate").stdout

    items, last = count(bt, "evidence_items"), shown(bt)[1:]
    bt.run("prune", keep_builds=1)
    assert count(bt, "evidence_items") == items - 1
    assert shown(bt)[1:] == last
    rates = [row["value"] for row in bt.view("trend", metric="cache_hit_rate")]
    assert rates == pytest.approx([0, 1, 1 / 3])


def test_a_copy_has_the_evidence(bt):
    Project(bt).build()
    copy = Buildtrend(bt.folder, bt.folder / "copy.db")
    bt.run("copy", copy.db)
    assert shown(copy) == shown(bt)


def test_the_metrics_are_listed(bt):
    x.store(bt, x.build_xml())
    metrics = {row.pop("name"): row for row in bt.view("metrics")}
    assert metrics["peak_rss"] == {
        "label": "peak memory",
        "unit": "bytes",
        "sum": "max",
        "depends_on_machine": False,
        "rise_is_bad": True,
        "steps": ["target", "command"],
    }
    assert "is better" in bt.run("check", budget="build:cache_hit_rate=50%", status=2).stderr
