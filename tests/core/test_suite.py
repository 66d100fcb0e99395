"""A kind of suite that the package has never heard of gets all that routing and phrasing get."""

import json
from pathlib import Path

import pytest

import pytest_routecontract

SUITE = """
    tolerance: 0.5
    gates: [{metric: solved, min: 0.6}, {metric: far_off, band: easy, max: 0}]
    cases:
      - {id: add, question: 2 + 2, equals: 4, band: easy}
      - {id: divide, question: 10 / 3, equals: 3.33, band: hard}
      - {id: power, question: 2 ^ 10, equals: 1024, band: hard}
"""
CONFTEST = """
    import json, pathlib, pytest, pytest_routecontract

    pytest_routecontract.KINDS["sums"] = "toy_kind"

    @pytest.fixture
    def calculator():
        return json.loads(pathlib.Path("numbers.json").read_text()).get
"""
SOLVED, FAR_OFF = "gate[calculator: solved >= 0.6]", "gate[calculator: far_off <= 0 in band easy]"


def calculate(project, add=4, power=8):
    project.write("numbers.json", json.dumps({"2 + 2": add, "10 / 3": 3, "2 ^ 10": power}))


@pytest.fixture
def sums(project, monkeypatch):
    # The conftest registers the kind, and this takes it out again after the test.
    monkeypatch.setitem(pytest_routecontract.KINDS, "sums", "not yet")
    project.pytester.syspathinsert()
    (project.path / "demo.routing.json").unlink()
    project.write("toy_kind.py", Path(__file__).with_name("toy_kind.py").read_text("utf-8"))
    project.write("conftest.py", CONFTEST)
    project.write("school.sums.yaml", SUITE)
    calculate(project)
    return project


def test_it_gets_items_a_baseline_and_gates(sums):
    assert sums.run("-m", "sums", "--route-update").ret == 0
    assert sums.tests() == {
        "calculator[add]": "passed",
        "calculator[divide]": "passed",
        "calculator[power]": "xfailed",
        **dict.fromkeys(["ratchet[calculator]", SOLVED, FAR_OFF], "passed"),
    }
    lines = sums.jsonl(sums.baseline("calculator", "school.sums"))[1:]
    assert {line["id"]: line["failed"] for line in lines} == {"add": [], "divide": [], "power": ["distance"]}

    calculate(sums, add=5)
    sums.run().stdout.fnmatch_lines(["*distance*it is off by 1"])
    assert sums.failures() == {"calculator[add]", "ratchet[calculator]", SOLVED, FAR_OFF}

    calculate(sums, power=1024)
    assert sums.run().ret == 0
    assert sums.result()["improved"] == ["power"]


def test_it_gets_all_four_reports_and_can_be_scored_again(sums):
    sums.run("--route-update").stdout.fnmatch_lines(["school.sums *", "sums solved *2/3*", "far off *1*"])
    result = sums.result()
    assert result["metrics"].items() >= {"cases": 3, "solved": 2 / 3, "far_off": 1}.items()
    assert result["slices"]["band"]["hard"]["solved"] == 0.5
    assert [gate["name"] for gate in result["gates"]] == [SOLVED, FAR_OFF]
    markdown, page = ((sums.path / "out" / name).read_text("utf-8") for name in ("summary.md", "report.html"))
    assert "| sums solved | 2/3" in markdown
    assert all(text in page for text in ("school.sums", "sums solved", "2 ^ 10", "it is off by 1016"))

    assert sums.command("score", "out", "--route-report=again")[0] == 0
    assert sums.summary("again")["results"][0]["metrics"] == result["metrics"]
