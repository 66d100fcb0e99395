"""A run of many suites stays short, and each hint is printed once."""

import xml.etree.ElementTree as ET

import pytest

NAMES = ["demo.routing", *(f"more{number}.routing" for number in range(5))]


@pytest.fixture
def many(project):
    for name in NAMES:
        project.suite(name=name)
    return project


def summary_of(result):
    lines = result.stdout.str().partition("= routecontract =")[2].partition("reports are in")[0].splitlines()
    return lines[1:]


def test_a_green_suite_takes_a_line_and_one_command_records_them_all(many):
    lines = summary_of(many.run())
    assert [line.split()[:3] for line in lines[1:7]] == [[name, "5/5", "100%"] for name in NAMES]
    assert lines[-1] == "To record them all, run the same command with --route-update"
    assert sum(line.startswith("full accuracy") for line in summary_of(many.run("-v"))) == len(NAMES)


def test_a_suite_that_needs_attention_gets_its_table(many):
    many.record()
    many.suite(name=NAMES[2], gates=[{"metric": "cases", "min": 50}])
    lines = summary_of(many.run())
    assert any(line.startswith("No failure in 5 suites") for line in lines)
    assert sum(line.startswith("full accuracy") for line in lines) == 1
    assert f"{NAMES[2]}   5 cases, not checked against seeds" in lines


@pytest.mark.also_with_xdist
def test_a_hint_is_printed_once_but_stays_in_each_junit_failure(project):
    project.suite()
    project.record()
    project.answer(sleep="chat", lamp="chat")
    assert project.run().stdout.str().count("If that is intended") == 1
    failures = [failure.text for failure in ET.parse(project.path / "junit.xml").iter("failure")]
    assert ["If that is intended" in failure for failure in failures] == [True] * 3
