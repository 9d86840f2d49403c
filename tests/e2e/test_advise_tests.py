"""The advice of the kind `test`."""

import ctest_xml
import pytest
from ctest_xml import START, measurement, text

SHORT = [(f"short{i}", i // 2 * 10, 10) for i in range(12)]  # two at a time, for a minute


def advice(bt, runs):
    def element(name, start, seconds, processors=1, status="passed"):
        test = ctest_xml.test(
            name, seconds, status=status, body=measurement("Processors", processors)
        )
        return test.replace("<Results>", text("StartTestTime", START + start) + "<Results>")

    ctest_xml.store(
        bt, ctest_xml.test_xml(*(element(*run) for run in runs), start=START, seconds=200)
    )
    return [row for row in bt.view("advise") if row["kind"] == "test"]


def test_a_long_test_that_starts_last(bt):
    (row,) = advice(bt, [*SHORT, ("long", 60, 100), ("cleanup", 160, 1)])
    assert (row["key"], row["saves_seconds"], row["saves_cpu_seconds"]) == ("long", 50, 0)
    assert row["explanation"].endswith(
        "give it the property `COST 101`, so that CTest starts it first."
    )


def test_two_that_only_help_together(bt):
    short = [(f"short{i}", i // 3 * 10, 10) for i in range(9)]
    (row,) = advice(bt, [*short, ("long", 30, 100), ("other", 30, 99)])
    assert row["saves_seconds"] == 30
    assert "Give it and `other` the property" in row["explanation"]


@pytest.mark.parametrize(
    "runs",
    [
        pytest.param([("a", 0, 10), ("b", 10, 10), ("long", 20, 100)], id="one at a time"),
        pytest.param([("long", 0, 100), ("a", 0, 10), ("b", 10, 10)], id="already first"),
        pytest.param([*SHORT, ("setup", 60, 5), ("long", 65, 100)], id="waits for another"),
        pytest.param([*SHORT, ("long", 60, 100, 2)], id="takes every slot"),
        pytest.param([*SHORT, ("hung", 60, 100, 1, "failed")], id="timed out"),
    ],
)
def test_no_advice_where_the_order_is_not_at_fault(bt, runs):
    assert advice(bt, runs) == []
