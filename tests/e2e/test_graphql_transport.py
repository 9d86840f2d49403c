"""How /graphql takes requests, whatever they ask for."""

import json

import pytest

JSON = {"Content-Type": "application/json"}
PING = {"query": "{ __typename }"}
PONG = {"data": {"__typename": "Query"}}


def post(server, body, headers=JSON, status=200):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return server.request("POST", "/graphql", data, headers=headers, status=status).json()


def test_a_batch_is_answered_in_order(server):
    faulty = [{"query": "{"}, {"query": "{ absent }"}, {}, 3, {**PING, "variables": 1}]
    first, *errors, last = post(server, [PING, *faulty, {**PING, "variables": []}])
    assert first == last == PONG
    assert [list(each) for each in errors] == [["errors"]] * len(faulty)


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "text/plain"}])
def test_what_a_form_could_send_is_refused(server, headers):
    assert post(server, PING, headers, status=400)["code"] == 400
    assert post(server, PING, {**headers, "X-Requested-With": "XMLHttpRequest"}) == PONG


def test_get_and_malformed_json_are_refused(server):
    assert server.get("/graphql", status=400).json()["code"] == 400
    assert "line 1" in post(server, b"{", status=400)["error"]


def test_strings_are_trimmed_and_blank_is_null(server):
    query = "query($name: String!) { __type(name: $name) { name } }"
    padded, blank = post(server, [{"query": query, "variables": {"name": n}} for n in (" ID ", "")])
    assert padded == {"data": {"__type": {"name": "ID"}}}
    assert "not null" in blank["errors"][0]["message"]


def test_size_is_bounded(server):
    assert post(server, {"query": " " * 2**20}, status=413)["code"] == 413
    assert "at most 100" in post(server, [PING] * 101, status=413)["error"]


def test_a_cyclic_query_is_stopped(server):
    server.replay("ninja-instrumented")
    levels = "".join(
        f"fragment F{n} on Build {{ name "
        + " ".join(f"{key}: project {{ mostRecentBuild {{ ...F{n + 1} }} }}" for key in "abcde")
        + " }"
        for n in range(14)
    )
    query = "{ build(id: 1) { ...F0 } }" + levels + "fragment F14 on Build { name }"
    reply = post(server, {"query": query})
    assert list(reply) == ["errors"]
    assert "limit" in reply["errors"][0]["message"]
