"""CDash's GraphQL read schema, asked as its clients ask it."""

import base64
import json

import ctest_xml as xml
import pytest
from timings_data import record, write_lines


def post(server, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    headers = {"Content-Type": "application/json"}
    return server.request("POST", "/graphql", body, headers=headers).json()


def ask(server, query, **variables):
    answer = post(server, query, **variables)
    assert "errors" not in answer, answer["errors"]
    return answer["data"]


def nodes(connection):
    return [edge["node"] for edge in connection["edges"]]


def cursor(position):
    return base64.b64encode(str(position).encode()).decode()


def store_commands(bt):
    memory = xml.measurement("AfterHostMemoryUsed", "29999408.0")
    core = xml.target(
        "core",
        xml.command("a.o", 10, source="a.c", body=memory, at=617),
        xml.command("b.o", 30, source="b.c"),
        xml.command("core.a", 20, kind="Link", size=5 << 30),
        kind="STATIC_LIBRARY",
        tags=["base"],
    )
    app = xml.target("app", xml.command("main.o", 40, source="main.c"))
    xml.store(bt, xml.build_xml(core, app, loose=xml.command(None, 50, kind="Configure")))


def test_commands_have_cdashs_spellings_and_large_sizes(bt, server):
    store_commands(bt)
    query = """{ build(id: 1) { startTime commands { edges { node { type startTime result
        target { name type cumulativeDuration } outputs { edges { node { size } } }
        measurements { edges { node { value } } } } } } } }"""
    build = ask(server, query)["build"]
    first, _, link, _ = nodes(build["commands"])
    assert build["startTime"] == "2026-01-01T03:00:00+00:00"
    assert (first["type"], first["result"]) == ("COMPILE", "0")
    assert first["startTime"] == "2026-01-01T03:00:00.617000Z"
    assert first["target"] == {"name": "core", "type": "STATIC_LIBRARY", "cumulativeDuration": 60}
    assert nodes(first["measurements"]) == [{"value": "29999408.0"}]
    assert repr(nodes(link["outputs"])[0]["size"]) == str(5 << 30)


@pytest.mark.parametrize(
    ("filters", "durations"),
    [
        ({"all": []}, [40, 30, 20, 10]),
        ({"any": [{"lt": {"duration": 20}}, {"eq": {"type": "LINK"}}]}, [20, 10]),
        ({"all": [{"ge": {"duration": 20}}, {"le": {"duration": 30}}]}, [30, 20]),
        ({"ne": {"source": "a.c"}}, [40, 30]),
        ({"eq": {"source": None}}, [20]),
        ({"contains": {"source": "ain"}}, [40]),
        ({"gt": {"startTime": "2026-01-01T03:00:00.500000Z"}}, [10]),
        ({"has": {"target": {"has": {"labels": {"eq": {"text": "base"}}}}}}, [30, 20, 10]),
    ],
)
def test_filters(bt, server, filters, durations):
    store_commands(bt)
    query = """query($f: BuildCommandsFiltersMultiFilterInput) { build(id: 1) { commands(
        filters: $f, orderBy: [{column: DURATION, order: DESC}]) { edges { node { duration }}}}}"""
    found = nodes(ask(server, query, f=filters)["build"]["commands"])
    assert [it["duration"] for it in found] == durations


def test_a_filter_that_makes_no_sense_is_refused(server):
    for filters, cause in [
        ('{eq: {name: "a"}, ne: {name: "b"}}', "both eq and ne"),
        ("{contains: {id: 1}}", "needs a text field"),
        ('{all: [{eq: {id: "one"}}]}', "is not an id"),
    ]:
        query = f"{{ projects(filters: {filters}) {{ pageInfo {{ total }} }} }}"
        [error] = post(server, query)["errors"]
        assert error["message"] == "Validation failed for the field [projects]."
        assert cause in error["extensions"]["validation"]["projects"][0]


def test_a_page_in_order_of_text_has_nulls_last(bt, server):
    store_commands(bt)
    query = """query($after: String) { build(id: 1) { commands(first: 1, after: $after,
        orderBy: [{column: SOURCE, order: ASC}]) { edges { node { duration } } } } }"""
    pages = [nodes(ask(server, query, after=cursor(n))["build"]["commands"]) for n in range(4)]
    assert [it["duration"] for [it] in pages] == [10, 30, 40, 20]


def test_sections_and_trends(bt, server):
    write_lines(bt.folder / "history.jsonl", record(1, 100), record(2, 120))
    bt.run("import", "history.jsonl")
    query = """{ build(id: 2) { trend(step: SECTION, key: "Build") { value build { id } }
        sections(filters: {lt: {seconds: 2.5}}) { edges { node { key title depth } } } } }"""
    build = ask(server, query)["build"]
    assert [(it["build"]["id"], it["value"]) for it in build["trend"]] == [("1", 100), ("2", 120)]
    assert nodes(build["sections"]) == [
        {"key": "Build/Liaison é", "title": "Liaison é", "depth": 1}
    ]
    [error] = post(server, "{ build(id: 2) { trend(step: SECTION) { value } } }")["errors"]
    assert "takes a key" in error["message"]


def test_a_site_has_information_for_each_change_of_its_machine(bt, server):
    for day, cpus in enumerate([4, 4, 8], start=1):
        xml.store(bt, xml.build_xml(stamp=f"2026010{day}-0300-Nightly", NumberOfLogicalCPU=cpus))
    query = "{ site(id: 1) { information { edges { node { id numberLogicalCpus } } } } }"
    found = nodes(ask(server, query)["site"]["information"])
    assert [(it["id"], it["numberLogicalCpus"]) for it in found] == [("3", 8), ("1", 4)]


def test_a_cursor_means_after_this_one(bt, server):
    kinds = ["Configure" if ms % 7 == 0 else "Custom" for ms in range(40)]
    loose = "".join(xml.command(f"{ms}", ms, kind=kind) for ms, kind in enumerate(kinds))
    xml.store(bt, xml.build_xml(loose=loose))
    listed = [ms for ms in range(40) if ms % 7]
    query = """query($after: String) { build(id: 1) { commands(first: 3, after: $after) {
        edges { node { duration } } pageInfo { total hasNextPage } } } }"""
    for skip in range(len(listed) + 2):
        page = ask(server, query, after=cursor(skip))["build"]["commands"]
        assert [it["duration"] for it in nodes(page)] == listed[skip : skip + 3]
        assert page["pageInfo"] == {"total": len(listed), "hasNextPage": skip + 3 < len(listed)}


def test_a_projects_tests_are_ordered_across_builds(bt, server):
    for day, seconds in enumerate([2, 3, 1], start=1):
        tests = xml.test("unit", seconds, tags=["quick"]), xml.test("other", 9)
        xml.store(bt, xml.test_xml(*tests, stamp=f"2026010{day}-0300-Nightly"))
    query = """{ project(name: "default") { tests(first: 2, filters: {lt: {runningTime: 3.5}},
        orderBy: [{column: RUNNING_TIME, order: ASC}]) { pageInfo { total }
        edges { node { runningTime build { id } labels { edges { node { text } } } } } } } }"""
    tests = ask(server, query)["project"]["tests"]
    assert tests["pageInfo"]["total"] == 3
    assert [(it["runningTime"], it["build"]["id"]) for it in nodes(tests)] == [(1, "3"), (2, "1")]
    assert nodes(nodes(tests)[0]["labels"]) == [{"text": "quick"}]


def everything(types, name, depth):
    """A selection of every field of a type, which follows relations `depth` steps."""
    selected = []
    for field in types[name]:
        kind = field["type"]
        while kind["name"] is None:
            kind = kind["ofType"]
        below = depth - (field["name"] not in ("edges", "node", "pageInfo"))
        if not types[kind["name"]]:
            selected.append(field["name"])
        elif below >= 0:
            selected.append(field["name"] + everything(types, kind["name"], below))
    return "{" + " ".join(selected) + "}"


@pytest.mark.parametrize("capture", ["upload", "subprojects-launchers", "git-update", "odd-tests"])
def test_every_field_answers_for_a_capture(server, capture):
    build_id = server.replay(capture)
    query = """{ __schema { types { name fields { name
        type { name ofType { name ofType { name ofType { name } } } } } } } }"""
    types = {it["name"]: it["fields"] for it in ask(server, query)["__schema"]["types"]}
    build = ask(server, f"{{ build(id: {build_id}) {everything(types, 'Build', 2)} }}")["build"]
    tests = [it for owner in [build, *nodes(build["children"])] for it in nodes(owner["tests"])]
    expected = server.view("tests", build=build_id)
    assert sorted(it["name"] for it in tests) == sorted(it["name"] for it in expected)
    assert build["site"]["name"] == server.view("builds")[0]["site"]
