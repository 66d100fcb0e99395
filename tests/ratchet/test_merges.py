"""Two branches that are each green, and that change different cases, are green together."""

import json
import subprocess
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from pytest_routecontract.ratchet.baseline import parse_baseline, render_baseline
from pytest_routecontract.ratchet.options import Options
from pytest_routecontract.ratchet.run import ObservedRouter, ObservedSuite
from pytest_routecontract.ratchet.score import score_suite
from pytest_routecontract.report.observations import observation_from_json
from pytest_routecontract.routing.cases import RoutingCase, RoutingSpec
from pytest_routecontract.routing.suite import RoutingSuite

GATES = [
    {"metric": "tokens_per_case", "ratchet": True},
    {"metric": "latency_p95_ms", "ratchet": True},
    {"metric": "full_accuracy", "ratchet": True},
]
IDS = list("abcdefgh")

# A case's text, and what the router makes of it: a label, tokens and milliseconds.
CASE = st.tuples(st.sampled_from(["x", "y"]), st.sampled_from(["query", "chat"]), st.integers(1, 900), st.just(10))
PROJECTS = st.dictionaries(st.sampled_from(IDS), CASE).map(lambda cases: cases | {"kept": ("x", "query", 5, 10)})
EDITS = st.dictionaries(st.sampled_from(IDS), st.tuples(st.booleans(), st.none() | CASE), min_size=1)


def scored(project, content, options, only=None):
    cases = {name: RoutingCase(id=name, text=text, intent="query") for name, (text, *_) in project.items()}
    suite = RoutingSuite(Path("x.routing.yaml"), RoutingSpec(gates=GATES), cases)
    observations = {}
    for name, (_, label, tokens, time) in project.items():
        answer = {"intent": label, "usage": {"calls": 1, "input_tokens": tokens, "output_tokens": 1}}
        if only is None or name in only:
            observations[name] = [observation_from_json(suite, {"case": name, "answer": answer, "latency_ms": time})]
    observed = ObservedSuite(suite, {"router": ObservedRouter({}, observations=observations)})
    baseline = content and parse_baseline(content, Path("baseline"), suite)
    return score_suite(observed, {"router": baseline}, options).runs[0]


def recorded(project, content=None, only=None):
    after = scored(project, content, Options(accept="why"), only).next_baseline
    return render_baseline(after) if after else content


def is_green(project, content):
    run = scored(project, content, Options(strict=True))
    return not run.violations and all(gate.status == "passed" for gate in run.gates)


def edited(project, edits):
    return {name: case for name, case in (project | edits).items() if case is not None}


def merged(folder, base, ours, theirs):
    """By git. Where two new lines meet in one place, each side's change is kept, as a person would keep it."""
    for name, content in (("base", base), ("ours", ours), ("theirs", theirs)):
        (folder / name).write_bytes(content)
    done = subprocess.run(
        ["git", "merge-file", "-p", "ours", "base", "theirs"], cwd=folder, capture_output=True, check=False
    )
    header, *_ = done.stdout.split(b"\n")
    assert header.startswith(b'{"version"')
    assert done.stdout.count(b'{"version"') == 1
    if done.returncode == 0:
        return done.stdout
    old, one, other = (
        {json.loads(line)["id"]: line for line in text.split(b"\n")[1:] if line} for text in (base, ours, theirs)
    )
    lines = [one.get(name) if one.get(name) != old.get(name) else other.get(name) for name in {*one, *other}]
    return b"\n".join([header, *filter(None, lines)])


@given(PROJECTS, EDITS)
def test_green_branches_merge_to_a_green_one(tmp_path_factory, project, edits):
    base = recorded(project)
    sides = [{name: case for name, (side, case) in edits.items() if side is mine} for mine in (True, False)]
    branches = [recorded(edited(project, side), base) for side in sides]
    assert all(is_green(edited(project, side), content) for side, content in zip(sides, branches, strict=True))
    assert is_green(edited(project, sides[0] | sides[1]), merged(tmp_path_factory.getbasetemp(), base, *branches))


@given(PROJECTS, CASE)
def test_a_new_case_that_is_recorded_alone_moves_no_figure(project, case):
    grown = project | {"new": case}
    assert is_green(grown, recorded(grown, recorded(project), only=["new"]))
