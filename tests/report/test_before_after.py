"""The before-and-after table is the same in the terminal, `compare`, summary.md, summary.json and the page."""

import json
import re
from collections import Counter

from scipy.stats import binomtest

PHRASER = """
import json, pathlib, pytest

@pytest.fixture
def phraser():
    return json.loads(pathlib.Path("say.json").read_text("utf-8")).get
"""


def rows(project):
    return {row["name"]: (row["before"], row["now"], row["remark"]) for row in project.summary()["changes"][0]["table"]}


def words(text):
    return " ".join(re.sub(r"<[^>]*>|[|`]|&emsp;", " ", text).split())


def everywhere(project):
    """Run, and give the text of each report."""
    terminal = project.run("--tb=no").stdout.str()
    files = [(project.path / "out" / name).read_text("utf-8") for name in ("summary.md", "report.html")]
    return [words(text) for text in (terminal, project.command("compare", "before", "out")[1], *files)]


def test_routing(project):
    cases = [
        {"id": f"{label}{n}", "text": f"{label} {n}", "intent": label, "lang": "ru" if n % 4 else "en", "band": label}
        for label in ("query", "fact", "note", "act")
        for n in range(19)
    ]
    project.suite([case | {"slots": {"x": 1}} if case["intent"] == "act" else case for case in cases], mutating=["act"])
    act = {f"act{n}": "note" for n in range(19)}
    project.answer(**{f"query{n}": "fact" for n in range(15)}, fact0="act", **act)
    project.record("--route-report=before")
    project.answer(**{f"query{n}": "fact" for n in range(7)}, **{f"note{n}": "fact" for n in range(4)})

    reports = everywhere(project)
    expected = {
        "intent accuracy": ("41/76  54%", "65/76  86%", "more than noise (p < 0.0001)"),
        "full accuracy": ("41/76  54%", "46/76  61%", "within noise"),
        "lang ru": ("31/56", "34/56", ""),
        "band note": ("19/19", "15/19", ""),
        "destructive": ("1", "0", ""),
        "query → fact": ("15", "7", ""),
        "note → fact": ("0", "4", ""),
    }
    assert expected.items() <= rows(project).items()
    assert "band act" not in rows(project)
    for name, (before, now, _) in expected.items():
        assert [words(f"{name} {before} {now}") in report for report in reports] == [True] * 4, name
    assert all(report.index("note 0") < report.index("intent accuracy") for report in reports)


def test_phrasing(project):
    project.write("conftest.py", PHRASER)
    (project.path / "demo.routing.json").unlink()
    project.suite([{"id": str(n), "input": str(n)} for n in range(15)], name="a.phrasing", language="ru")
    project.write(
        "say.json", json.dumps({n: f"Полей цветок {n}." if n < 2 else f"Water plant {n}." for n in range(15)})
    )
    assert project.run("--route-update", "--route-report=before").ret == 0
    canned = {"text": "Есть дело.", "fallback": True}
    project.write("say.json", json.dumps({n: "Полей фикус." if n < 8 else canned for n in range(15)}))

    reports = everywhere(project)
    for row in (
        "passed by the model 2/15 13% 8/15 53%",
        "passed by a fallback 0 7",
        "failed 13 0",
        "passed russian 2/15 13% 8/15 53%",
    ):
        assert [row in report for report in reports] == [True] * 4, row
    assert "distinct texts 15 1" in reports[1]
    change = project.summary()["changes"][0]
    assert (project.failures(), len(change["better"]), change["worse"]) == (set(), 6, [])


def test_on_the_function_calling_leaderboard_each_figure_equals_a_count(project, public_data):
    cases = {case["id"]: case for case in project.jsonl(public_data / "bfcl/cases.jsonl")}

    def label(calls):
        return " + ".join(sorted(call["intent"] for call in calls)) or "(none)"

    def score(model, *flags):
        records = project.jsonl(public_data / f"bfcl/answers.{model}.jsonl")
        project.write(
            "run.jsonl", "\n".join(json.dumps({"suite": "demo", "router": "router", **one}) for one in records)
        )
        project.command("score", "run.jsonl", "--route-report=out", "-v", *flags)
        return {one["case"]: one for one in project.jsonl("out/observations.jsonl")}

    project.write("demo.routing.json", json.dumps({"cases": str(public_data / "bfcl/cases.jsonl")}))
    sides = score("gpt4o", "--route-update"), score("sonnet")
    table = rows(project)

    def expect(name, holds, ids=cases):
        counts = [sum(bool(holds(side[one]["failed"])) for one in ids) for side in sides]
        if counts[0] != counts[1]:
            assert [int(re.match(r"\d+", cell)[0]) for cell in table.pop(name)[:2]] == counts, name

    gained, lost = (
        sum(bool(a[one]["failed"]) and not b[one]["failed"] for one in cases) for a, b in (sides, sides[::-1])
    )
    assert table["full accuracy"][2].startswith("more than noise") == (binomtest(gained, gained + lost).pvalue < 0.05)
    expect("intent accuracy", lambda failed: "intent" not in failed)
    expect("full accuracy", lambda failed: not failed)
    for band in {case["band"] for case in cases.values()}:
        expect(f"band {band}", lambda failed: not failed, [one for one in cases if cases[one]["band"] == band])
    for check in ("schema", "invalid", "false_clarify"):
        expect(check.replace("_", " "), lambda failed, check=check: check in failed)

    def confusions(side):
        found = Counter()
        for one in (one for one in side.values() if "intent" in one["failed"]):
            case, answer = cases[one["case"]], one["answer"]
            said = "(invalid)" if "invalid" in answer else label(answer["calls"])
            found[f"{label(case.get('calls', [case]))} → {said}"] += 1
        return found

    before, now = map(confusions, sides)
    assert table == {
        pair: (str(before[pair]), str(now[pair]), "") for pair in before | now if before[pair] != now[pair]
    }
