"""What holds for any baseline and any run."""

from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from pytest_routecontract.conclude import write_baseline
from pytest_routecontract.core.checks import Problem, Verdict
from pytest_routecontract.ratchet.baseline import Baseline, read_baseline, render_baseline
from pytest_routecontract.ratchet.options import Options
from pytest_routecontract.ratchet.policy import Policy
from pytest_routecontract.ratchet.run import ObservedRouter, ScoredRun
from pytest_routecontract.ratchet.status import Status
from pytest_routecontract.ratchet.update import next_baseline
from pytest_routecontract.report.observations import observation_from_json
from pytest_routecontract.routing.cases import RoutingCase, RoutingSpec
from pytest_routecontract.routing.suite import RoutingSuite

CASES = {
    "a": RoutingCase(id="a", text="a", intent="query", tolerated=["chat"]),
    "b": RoutingCase(id="b", text="b", intent="act", slots={"x": "1"}),
    "c": RoutingCase(id="c", text="c", clarify=True),
}
ANSWERS = st.sampled_from(
    [
        *["query", "chat", "act", None, {"invalid": "cut"}, {"intent": "query", "fallback": True}],
        *[{"intent": "act", "slots": {"x": 1}}, {"intent": "act", "deferred": ["x"]}],
    ]
)
MODES = st.sampled_from(["cases", "totals"])
UPDATE, ACCEPT = Options(update=True), Options(accept="why")


def runs(repeats=1):
    return st.fixed_dictionaries({case: st.lists(ANSWERS, min_size=repeats, max_size=repeats) for case in CASES})


ANY_RUN = st.sampled_from([1, 4]).flatmap(runs)


def judged(answers, baseline, options=Options(), mode="cases"):  # noqa: B008
    suite = RoutingSuite(
        Path("x.routing.yaml"), RoutingSpec(mutating=["act"], ratchet=mode), CASES, known_labels=["query", "act"]
    )
    observations = {
        case: [observation_from_json(suite, {"case": case, "answer": answer}) for answer in given]
        for case, given in answers.items()
    }
    run = ScoredRun.of(
        Policy(suite, "r", baseline and replace(baseline, suite=suite), options),
        ObservedRouter({}, observations=observations),
    )
    run.next_baseline = next_baseline(run)
    return run


def passes(*args, **kwargs):
    return not judged(*args, **kwargs).violations


def recorded(answers, baseline=None, policy=UPDATE, mode="cases"):
    return judged(answers, baseline, policy, mode).next_baseline or baseline


@given(ANY_RUN, MODES)
def test_an_unchanged_router_passes_and_changes_nothing(run, mode):
    baseline = recorded(run, mode=mode)
    assert passes(run, baseline, Options(strict=True), mode)
    assert judged(run, baseline, UPDATE, mode).next_baseline is None


@given(runs(), runs(), MODES)
def test_an_update_never_clears_a_failure(first, second, mode):
    baseline = recorded(first, mode=mode)
    updated = recorded(second, baseline, UPDATE, mode)
    assert passes(second, updated, mode=mode) == passes(second, baseline, mode=mode)


@given(runs(), runs())
def test_an_update_never_records_a_lost_pass_or_new_harm(first, second):
    before = recorded(first)
    for case, (now,) in recorded(second, before).verdicts.items():
        (was,) = before.verdicts[case]
        assert was.failed or not now.failed
        assert "destructive" in was.failed or "destructive" not in now.failed


@given(runs(), ANY_RUN, MODES)
def test_what_was_accepted_passes(first, second, mode):
    accepted = recorded(second, recorded(first, mode=mode), ACCEPT, mode)
    assert passes(second, accepted, Options(strict=True), mode)


@given(runs(4), runs(), MODES)
def test_fewer_repeats_never_change_a_noisy_baseline(first, second, mode):
    assert judged(second, recorded(first, mode=mode), UPDATE, mode).next_baseline is None


@given(runs(4), st.data())
def test_an_answer_that_a_noisy_baseline_has_seen_is_no_regression(first, data):
    second = {case: [data.draw(st.sampled_from(answers))] for case, answers in first.items()}
    assert not judged(second, recorded(first)).comparison.having(Status.WORSE)


NAMES = st.text(st.characters(), min_size=1)


PARTS = st.builds(Problem.of_argument, st.just("slots"), st.text("ab.#1", min_size=1)) | st.builds(
    Problem.of_call, st.just("intent"), st.sampled_from(["missing", "extra"]), st.text("ab. #1", min_size=1)
)
WRONG = st.sets(PARTS, max_size=2).map(sorted).map(tuple)
VERDICTS = st.builds(Verdict, st.none() | NAMES, st.lists(NAMES).map(tuple), st.booleans(), st.booleans(), wrong=WRONG)
ENTRIES = st.dictionaries(NAMES, st.lists(VERDICTS, min_size=1, max_size=3).map(tuple), max_size=4)


@given(ENTRIES, st.dictionaries(NAMES, NAMES | st.integers(), max_size=2))
def test_a_baseline_reads_back_whole_whatever_its_order(tmp_path_factory, entries, settings):
    path = tmp_path_factory.getbasetemp() / "laws.jsonl"
    write_baseline(path, Baseline(None, verdicts=entries, settings=settings))
    shuffled = Baseline(None, verdicts={case: entries[case][::-1] for case in reversed(entries)}, settings=settings)
    read = read_baseline(path, None)
    assert render_baseline(read) == path.read_bytes() == render_baseline(shuffled)
    assert {one.wrong for case in read.verdicts.values() for one in case} == {
        one.wrong for case in entries.values() for one in case
    }
