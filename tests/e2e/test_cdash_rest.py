"""CDash's REST API, asked as TriBITS's scripts ask it."""

import ctest_xml as xml
import pytest
from harness import Buildtrend
from server_harness import Server

HOUR = 3600
INDEX, TESTS = "/api/v1/index.php", "/api/v1/queryTests.php"


def filters(*conditions, combine="and"):
    """A condition is (field, code, value), or a list of those for a block."""
    query = {"filtercount": len(conditions), "filtercombine": combine}

    def add(prefix, number, condition):
        for key, value in zip(("field", "compare", "value"), condition, strict=True):
            query[f"{prefix}{key}{number}"] = value

    for slot, condition in enumerate(conditions, 1):
        if isinstance(condition, list):
            query |= {f"field{slot}": "block", f"field{slot}count": len(condition)}
            for number, member in enumerate(condition, 1):
                add(f"field{slot}", number, member)
        else:
            add("", slot, condition)
    return query


def submit(server, name, start, *tests, host="ci", seconds=60):
    identity = {"name": name, "host": host, "stamp": f"20260101-{start // HOUR % 24:02}00-Nightly"}
    server.submit(xml.build_xml(start=start, seconds=seconds, **identity).encode())
    return server.submit(xml.test_xml(*tests, start=start + seconds, **identity).encode()).build_id


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Build 1 is of 2025-12-31; 2 (gcc) and 3 (clang) are of the day after."""
    with Server(Buildtrend(tmp_path_factory.mktemp("rest"))) as server:
        submit(server, "gcc", xml.START - 20 * HOUR, xml.test("io", 2))
        broken = xml.test("io", 3.5, status="failed", output="é" * 300 + "disk full\n" + "a" * 50)
        submit(server, "gcc", xml.START, xml.test("<b>", tags=["x", "y"]), broken)
        skipped = xml.test("net", status="notrun")
        submit(server, "clang", xml.START + HOUR, skipped, host="42", seconds=3723)
        yield server


def builds(server, **query):
    groups = server.get(INDEX, **{"project": "Demo", **query}).json()["buildgroups"]
    return [build for group in groups for build in group["builds"]]


def ids(server, **query):
    return sorted(build["id"] for build in builds(server, **query))


def found_tests(server, **query):
    return server.get(TESTS, project="Demo", **query).json()["builds"]


def test_a_build_has_the_steps_that_were_submitted(demo):
    clang, gcc = builds(demo)
    assert (clang["site"], clang["buildname"]) == (42, "clang")
    assert clang["compilation"] == {"error": 0, "warning": 0, "time": "1h 2m 3s", "timefull": 3723}
    assert "configure" not in gcc
    assert [gcc["test"][key] for key in ("pass", "fail", "procTimeFull")] == [1, 1, 4.5]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"date": "nonsense"}, [2, 3]),
        ({"date": "2025-12-31"}, [1]),
        ({"date": "2026-01-01", "end": "2025-12-31"}, [1]),
        ({"begin": "2025-12-31", "end": "2026-01-01"}, [1, 2, 3]),
        ({"limit": 1}, [3]),
        ({"buildgroup": "Continuous"}, []),
        (filters(("buildname/string", 61, "gcc")), [2]),
        (filters(("buildname", 61, "GCC")), []),
        (filters(("buildname", 62, "gcc")), [3]),
        (filters(("buildname", 63, "L_N")), [3]),
        (filters(("buildname", 64, "c%g")), [2]),
        (filters(("buildname", 65, "g")), [2]),
        (filters(("buildname", 66, "g")), [3]),
        (filters(("buildname", 60, "x")), [2, 3]),
        (filters(("buildduration", 41, "1h 2m 3s")), [3]),
        (filters(("testsfailed", 42, 0)), [2]),
        (filters(("testsnotrun", 43, 0)), [3]),
        (filters(("buildduration", 44, 61)), [2]),
        (filters(("hascoverage", 1, "")), []),
        (filters(("hasctestnotes", 2, "")), [2, 3]),
        (filters(("buildstarttime", 81, "2026-01-01T03:00:00 UTC")), [2]),
        (filters(("buildstarttime", 82, "2026-01-01T03:00:00")), [1, 3]),
        (filters(("buildstarttime", 83, "50 years ago")), [1, 2, 3]),
        (filters(("buildstarttime", 83, "+50 years")), []),
        (filters(("buildstarttime", 84, "2026-01-01")), [1]),
        (filters(("expected", 2, ""), ("site", "", "x")), [2, 3]),
        (filters(("revision", 65, "")), [1, 2, 3]),
        (filters(("site", 61, "ci"), ("site", 61, "42"), combine=["and", "", "OR"]), [2, 3]),
        (filters([("site", 61, "ci"), ("site", 61, "42")], ("testsfailed", 41, 0)), [3]),
        (
            filters([("site", 61, "ci"), ("testsfailed", 41, 0)], ("site", 61, 42), combine="or"),
            [3],
        ),
    ],
)
def test_choosing_builds(demo, query, expected):
    assert ids(demo, **query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, ["io", "net", "<b>"]),
        (filters(("status", 62, "Passed")), ["io", "net"]),
        (filters(("label", 61, "x, y")), ["<b>"]),
        (filters(("time", 43, 3), ("site", 61, "42"), combine="or"), ["io", "net"]),
        (filters(("testoutput", 94, "disk")), ["net", "<b>"]),
        (filters(("testoutput", 96, "d.sk")), ["net", "<b>"]),
        (filters(("testoutput", 97, r"(x|full)\sa+$")), ["io"]),
        (filters(("testoutput", 97, "^disk")), []),
        ({"limit": 1, **filters(("testoutput", 94, "disk"))}, ["net"]),
    ],
)
def test_choosing_tests(demo, query, expected):
    assert [test["testname"] for test in found_tests(demo, **query)] == expected


def test_the_history_of_a_test(demo):
    query = filters(("buildname", 61, "gcc"), ("testname", 61, "io"), ("site", 61, "ci"))
    new, old = found_tests(demo, begin="2025-12-01", end="2026-01-01", **query)
    assert (new["status"], new["buildstarttime"]) == ("Failed", "2026-01-01T03:00:00 UTC")
    assert (old["status"], old["buildSummaryLink"]) == ("Passed", "builds/1")
    assert new["details"].endswith("\n")
    [graph] = demo.get("/api/v1/testGraph.php", buildid=2, testname="io", type="time").json()
    assert [point["y"] for point in graph["data"]] == [2, 3.5]
    assert new["testDetailsLink"] == f"tests/{graph['data'][1]['buildtestid']}"
    previous = demo.get("/api/v1/getPreviousBuilds.php", buildid=2).json()["builds"]
    assert [(build["id"], build["testfailed"]) for build in previous] == [(2, 1), (1, 0)]


def test_graphs_of_status_and_of_a_measurement(demo):
    def values(**query):
        [graph] = demo.get("/api/v1/testGraph.php", buildid=2, testname="io", **query).json()
        return [point["y"] for point in graph["data"]]

    assert values(type="status") == [1, -1]
    assert values(type="measurement", measurementname="Execution Time") == [2, 3.5]
    assert values(type="measurement", measurementname="absent") == []


def test_updates_notes_and_groups_of_ones_own(server):
    def found(*condition):
        return ids(server, begin="2000-01-01", end="2999-01-01", **filters(condition))

    updated = server.replay("git-update")
    [build] = builds(server)
    assert (build["update"]["files"], build["update"]["errors"]) == ("ea946c", 0)

    note = xml.element("Notes", xml.element("Note", xml.text("Text", "cuda 12"), Name="env"))
    noted = server.submit(xml.site(note, stamp="20260101-0300-Weekly").encode()).build_id
    assert found("updatedfiles", 41, 1) == [updated]
    assert found("ctestnotetext", 63, "CUDA") == [noted]
    groups = server.get(INDEX, project="Demo", begin="2000-01-01", end="2999-01-01").json()
    assert [group["name"] for group in groups["buildgroups"]] == ["Experimental", "Weekly"]


def test_matching_output_is_cut_between_characters(demo):
    [test] = found_tests(demo, **filters(("testoutput", 95, "isk")))
    assert test["matchingoutput"].startswith("é" * 49 + "disk full")


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ({"project": "Other"}, 404, "no project"),
        ({"parentid": 99}, 404, "no build 99"),
        ({"limit": "few"}, 400, "limit"),
        ({"filtercount": "few"}, 400, "filtercount"),
        (filters(("buildstarttime", 83, "soon")), 400, "filter 1"),
        ({"value1": b"\xff"}, 400, "UTF-8"),
        ({"filtercount": 201}, 413, "at most 200"),
        (filters(("colour", 61, "red")), 400, "filter 1: there is no field 'colour'"),
        (filters(("time", 61, 1)), 400, "41 to 44"),
        (filters(("time", 41, "long")), 400, "not a number"),
        (filters(("testoutput", 97, "(")), 400, "filter 1"),
        (filters(("testoutput", 97, r"(a+)+\d")), 413, "takes too long"),
    ],
)
def test_refusals(demo, query, status, words):
    answer = demo.get(TESTS, status=status, **{"project": "Demo", **query}).json()
    assert answer["code"] == status
    assert words in answer["error"]


def test_the_generator_is_an_attribute_of_the_site(server):
    server.submit(xml.build_xml(Generator="ctest-4.1").encode())
    assert ids(server, **filters(("buildgenerator", 61, "ctest-4.1"))) == [1]


def test_what_cdash_refuses_with_200(demo):
    assert "error" in demo.get(TESTS).json()
    assert "error" in demo.get(INDEX, project="Demo", date="2999-01-01").json()
    assert demo.get(INDEX, project="Other").text == ""


def test_under_a_prefix(demo):
    assert demo.get("/cdash" + INDEX, project="Demo").json()["date"] == "2026-01-01"


@pytest.mark.parametrize(
    ("nightly", "day"),
    [
        ("03:00:00 UTC", "2026-01-01"),
        ("03:00:01", "2025-12-31"),
        ("22:00:00 EST", "2026-01-01"),
        ("22:00:01 EST", "2025-12-31"),
        ("20:00:00 America/Denver", "2026-01-01"),
        ("12:00:00 Asia/Tokyo", "2026-01-02"),
    ],
)
def test_a_day_opens_at_the_nightly_time(bt, server, nightly, day):
    submit(server, "gcc", xml.START)
    bt.sql(f"UPDATE projects SET nightly_start = '{nightly}'")
    answer = server.get(INDEX, project="Demo").json()
    assert answer["date"] == day
    around = [answer["previousdate"], day, answer["nextdate"]]
    assert [ids(server, date=date) for date in around] == [[], [1], []]


def test_subprojects_and_the_configure_log(server):
    declared = "".join(xml.element("Subproject", xml.text("Label", n), name=n) for n in "AB")
    configure = xml.text("StartConfigureTime", xml.START) + xml.text("Log", "-- SHA1: abc")
    server.submit(xml.site(declared + xml.element("Configure", configure)).encode())
    results = xml.test("a", tags="A") + xml.test("b", status="failed", tags="B")
    parent = server.submit(xml.site(declared + xml.element("Testing", results)).encode()).build_id

    children = builds(server, parentid=parent)
    assert [(child["label"], child["test"]["fail"]) for child in children] == [("A", 0), ("B", 1)]
    assert ids(server, subproject="B") == [children[1]["id"]]
    for field in "subproject", "label":
        assert ids(server, parentid=parent, **filters((field, 61, "B"))) == [children[1]["id"]]
    server.get(INDEX, project="Demo", parentid=children[0]["id"], status=404)
    for condition in ("subprojects", 92, "B"), ("subprojects", 93, "A"):
        [build] = builds(server, **filters(condition))
        assert (build["test"]["pass"], build["test"]["fail"]) == (1, 0)
    link = found_tests(server, parentid=parent)[0]["buildSummaryLink"]
    assert link == f"builds/{children[1]['id']}"
    summary = server.get("/api/v1/buildSummary.php", buildid=link.split("/")[-1]).json()
    assert summary["configure"]["output"] == "-- SHA1: abc"


def test_durations_and_what_is_not_known(bt):
    (bt.folder / "t.xml").write_text('<testsuite name="s"><testcase name="untimed"/></testsuite>')
    bt.run("import", "t.xml", project="Bare")
    with Server(bt) as server:
        wide = xml.test("mpi", 10, body=xml.measurement("Processors", 4))
        submit(server, "gcc", xml.START, wide, xml.test("io", 2))
        assert builds(server)[0]["test"]["procTimeFull"] == 42

        [bare] = builds(server, project="Bare")
        assert [bare["test"][key] for key in ("time", "timefull", "procTimeFull")] == [None] * 3
        [test] = server.get(TESTS, project="Bare").json()["builds"]
        assert (test["time"], test["prettyTime"]) == (None, None)
        for code in (41, 42, 44):
            query = filters(("time", code, 0 if code == 41 else 1))
            assert server.get(TESTS, project="Bare", **query).json()["builds"] == []
        [earlier] = server.get("/api/v1/getPreviousBuilds.php", buildid=bare["id"]).json()["builds"]
        assert (earlier["builderrors"], earlier["testfailed"]) == (None, 0)
