"""What a release has stored opens whole in every later one. The samples are never edited."""

import json
import shutil
from pathlib import Path

import pytest

from pytest_routecontract.cli import main
from pytest_routecontract.ratchet.reasons import read_acceptance


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name)
def sample(request, pytester):
    return Path(shutil.copytree(request.param, pytester.path, dirs_exist_ok=True))


def stored(folder):
    return {path.name: path.read_bytes() for path in (*folder.glob("baselines/*.jsonl"), *folder.glob("recordings/*"))}


def lines(folder):
    def without_version(line):
        renewed = ("version", "request", "parts")
        fields = {key: value for key, value in json.loads(line).items() if key not in renewed}
        return fields | {"response": None} if str(fields.get("response")).startswith("sealed:") else fields

    return {
        name: [without_version(line) for line in text.splitlines() if line] for name, text in stored(folder).items()
    }


def figures(summary):
    """Wording may change from release to release, and figures may not."""
    keys = "suite", "router", "complete", "metrics", "slices", "regressed", "improved", "cost"
    results = [{key: result[key] for key in keys} for result in summary["results"]]
    return results, summary["heldout"], summary["comparisons"]


def keeps(old, new):
    """Whether `new` has all that `old` has. It may have more."""
    if isinstance(old, dict):
        return all(key in new and keeps(value, new[key]) for key, value in old.items())
    if isinstance(old, list | tuple):
        return len(old) == len(new) and all(map(keeps, old, new))
    return new == pytest.approx(old)


def test_suites_and_baselines_pass_and_stay_as_they_are(sample, pytester):
    before = stored(sample)
    result = pytester.runpytest_subprocess("-p", "routers", "--route-sealed", "--route-strict")
    assert before
    assert (result.ret, stored(sample)) == (0, before)


def test_an_update_only_adds_detail(sample, pytester):
    before = lines(sample)
    result = pytester.runpytest_subprocess("-p", "routers", "--route-sealed", "--route-update", "--route-strict")
    assert result.ret == 0
    assert keeps(before, lines(sample))
    assert pytester.runpytest_subprocess("-p", "routers", "--route-sealed", "--route-replay=only").ret == 0


def test_observations_give_the_stored_summary(sample):
    assert main(["score", "observations.jsonl", "--route-strict", "--route-report", "again"]) == 0
    old, new = (json.loads((sample / name).read_text("utf-8")) for name in ("summary.json", "again/summary.json"))
    assert keeps(figures(old), figures(new))


def test_a_stored_reason_opens_whole():
    (path,) = Path(__file__).parent.glob("v2/baselines/accepted-*.json")
    accepted = read_acceptance(path)
    assert (accepted.baseline, accepted.cases) == ("bank.routing.agent.jsonl", ("gone",))
    assert accepted.reason == "balances moved to another suite"


def test_a_stored_reason_for_a_gate_opens_whole():
    reasons = [read_acceptance(path).reasons for path in sorted(Path(__file__).parent.glob("v4/baselines/accepted-*"))]
    assert [list(one) for one in reasons] == [[("gate", "destructive <= 1")], [("case", "gone")]]
