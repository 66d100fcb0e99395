"""Say why the cases of a run miss, and what to look at next."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..core.cases import Seed
from ..core.english import counted
from ..core.errors import InputError, suggest
from ..ratchet.policy import Policy
from ..ratchet.run import ObservedSuite
from ..report.cases import facts, quoted_input, telling_sample
from ..report.formatting import clip, printable
from ..routing.suite import RoutingSuite
from ..suites.seeds import NearSeed
from ..tuning.explain_miss import describe_seed
from ..tuning.explain_run import Confusion, Explanation, Suspect, explain_run
from .console import say_blocks
from .stored import StoredRun, add_suite_option

_VERSION = 1
_SHOWN = 5
_PAIRS_IN_FULL = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="RUN", help="the observations of a run, or their folder")
    # With nargs="?", argparse would refuse a case that follows an option.
    add("case", metavar="[CASE]", help="the id of one case to explain").required = False
    add_suite_option(parser)
    add("--router", action="append", default=[], metavar="NAME", help="read this router's answers alone")
    add("--json", action="store_true", help="print JSON, with every suspect")
    add("-v", "--verbose", action="store_true", help="show every suspect, and more pairs of labels")


def run(args: argparse.Namespace) -> int:
    stored = StoredRun([args.path], args.suite)
    # People edit cases as they work through the list, and the rest of the run still holds.
    for problem in stored.problems():
        print(printable(f"warning: {problem}"), file=sys.stderr)
    runs = list(stored.runs.values())
    if args.router:
        runs = _of_routers(runs, args.router, args.path)

    if args.case is not None:
        answers = _answers_to(args.case, runs, args.path)
        if args.json:
            document = _document(_explanations(runs, 0), args.case)
            print(json.dumps(document | {"answers": [answer._asdict() for answer in answers]}, indent=2))
        else:
            say_blocks(map(_case_lines, answers))
        return 0

    explanations = _explanations(runs, _PAIRS_IN_FULL if args.json or args.verbose else _SHOWN)
    if not explanations:
        raise InputError(args.path, "this run has no routing suite, so it has no labels to explain. Name a case.")
    if args.json:
        print(json.dumps(_document(explanations), indent=2))
    else:
        most = None if args.verbose else _SHOWN
        say_blocks(_lines(explanation, most) for explanation in explanations)
    return 0


def _of_routers(runs: Sequence[ObservedSuite], names: Sequence[str], path: Path) -> list[ObservedSuite]:
    known = {name for run in runs for name in run.routers}
    for name in names:
        if name not in known:
            raise InputError(path, f"this run has no router {name!r}. {suggest(name, known)}")
    for run in runs:
        run.routers = {name: run.routers[name] for name in names if name in run.routers}
    return [run for run in runs if run.routers]


def _explanations(runs: Sequence[ObservedSuite], most_pairs: int) -> list[Explanation]:
    explanations = []
    for run in runs:
        if isinstance(run.suite, RoutingSuite):
            observed = {name: router.observations for name, router in run.routers.items()}
            explanations.append(explain_run(run.suite, observed, most_pairs))
    return explanations


# One case


class _CaseAnswer(NamedTuple):
    suite: str
    router: str
    case: str
    passed: bool
    facts: Sequence[tuple[str, str]]


def _answers_to(case_id: str, runs: Sequence[ObservedSuite], path: Path) -> list[_CaseAnswer]:
    answers = []
    known: set[str] = set()
    for run in runs:
        for name, router in run.routers.items():
            known.update(router.observations)
            if router.observations.get(case_id):
                result = Policy(run.suite, name).start.judge(case_id, router.observations[case_id])
                # No baseline is read here.
                lines = [(title, text) for title, text in facts(run.suite, result) if title != "recorded"]
                passed = not telling_sample(run.suite, result).verdict.failed
                answers.append(_CaseAnswer(run.suite.name, name, case_id, passed, lines))
    if not answers:
        raise InputError(path, f"this run has no answer to a case {case_id!r}. {suggest(case_id, known)}")
    return answers


def _case_lines(answer: _CaseAnswer) -> Iterator[str]:
    yield f"{answer.suite}  {answer.router}[{answer.case}] {'passes' if answer.passed else 'misses'}"
    for title, text in answer.facts:
        yield f"  {title:<9} {clip(text, 2000)}"


# A whole run, as text


def _lines(explanation: Explanation, most: int | None) -> Iterator[str]:
    suite = explanation.suite
    answered = counted(explanation.answered, "answered case")
    yield f"{suite.name}: of {answered}, {explanation.missed} did not get the expected label"
    if explanation.suspects:
        yield ""
        yield f"Check the labels of these cases. {_order_of(explanation.suspects)}"
        for suspect in explanation.suspects[:most]:
            yield from _suspect_lines(suite, suspect)
        yield from _more(explanation.suspects, most)
    if explanation.confusions:
        yield ""
        yield "These pairs of labels cost most. Make the line between them clearer, or merge them."
        for confusion in explanation.confusions:
            yield from _confusion_lines(confusion)
    if explanation.thin_labels:
        yield ""
        yield "These labels have few seeds and many misses. Write new seeds, without looking at the cases."
        for label, seeds, missed, cases in explanation.thin_labels[:most]:
            yield f"  {label}: {counted(seeds, 'seed')}, {missed} of {counted(cases, 'case')} missed"
        yield from _more(explanation.thin_labels, most)
    if explanation.missed and not suite.seed_index.sizes:
        yield ""
        yield "The suite has no labelled seeds. Name them in `seeds` for more evidence."


def _order_of(suspects: Sequence[Suspect]) -> str:
    if len(suspects) > 1 and suspects[0].suspicion == suspects[-1].suspicion:
        return "Nothing tells which is the likeliest mistake, so they are in the order of the file."
    return "The likeliest mistake comes first."


def _more(found: Sequence[object], most: int | None) -> Iterator[str]:
    if most is not None and len(found) > most:
        yield f"  and {len(found) - most} more; -v lists them all"


def _suspect_lines(suite: RoutingSuite, suspect: Suspect) -> Iterator[str]:
    case_id, expected, rival = suspect.case, suspect.expected, suspect.rival
    yield f"  {case_id} {clip(quoted_input(suite, case_id), 100)} ({suite.places[case_id]})"
    yield f"    is labelled {expected}, and may be {rival}"
    for router, answered, margin in suspect.votes:
        line = f"    {router} answers {answered}"
        if answered == rival and len(suspect.votes) > 1:
            line = f"    {router} agrees, and answers {answered}"
        if margin is not None:
            line += f"; the margin of {rival} over {expected} is {margin:.3g}"
        yield line
    neighbour = "seed" if suite.seed_index.sizes else "case"
    for label, near in _nearest_of_each(suspect).items():
        yield f"    near {neighbour} of {describe_seed(label, near)}"


def _nearest_of_each(suspect: Suspect) -> dict[str, NearSeed]:
    return {label: nearest[0] for label, nearest in suspect.neighbours.items() if nearest}


def _confusion_lines(confusion: Confusion) -> Iterator[str]:
    expected, answered, cases, reverse, pairs = confusion
    line = f"  {expected} → {answered}: {counted(cases, 'case')}"
    if reverse:
        line += f", and {reverse} the other way"
    yield line
    for first, second, similarity in pairs:
        yield f'    the seed "{clip(first.text, 100)}" ({first.label}, {first.place})'
        yield f'      is {similarity:.2f} similar to "{clip(second.text, 100)}" ({second.label}, {second.place})'


# As JSON


def _document(explanations: Sequence[Explanation], case_id: str | None = None) -> dict[str, Any]:
    evidence, confusions, few_seeds = [], [], []
    for explanation in explanations:
        suite = explanation.suite
        evidence += [_evidence(suite, suspect) for suspect in explanation.suspects if case_id in (None, suspect.case)]
        confusions += [_confusion(suite, confusion) for confusion in explanation.confusions]
        few_seeds += [{"suite": suite.name, **label._asdict()} for label in explanation.thin_labels]
    evidence.sort(key=lambda entry: -entry["suspicion"])
    return {
        "version": _VERSION,
        "suspects": [entry["case"] for entry in evidence],
        "evidence": evidence,
        "confusions": confusions,
        "few_seeds": few_seeds,
    }


def _evidence(suite: RoutingSuite, suspect: Suspect) -> dict[str, Any]:
    neighbours = [_seed(near.seed) | {"similarity": near.similarity} for near in _nearest_of_each(suspect).values()]
    has_seeds = bool(suite.seed_index.sizes)
    return {
        "suite": suite.name,
        "case": suspect.case,
        "place": str(suite.places[suspect.case]),
        "text": suite.cases[suspect.case].text,
        "expected": suspect.expected,
        "rival": suspect.rival,
        "suspicion": suspect.suspicion,
        "routers": [vote._asdict() for vote in suspect.votes],
        "seeds": neighbours if has_seeds else [],
        "near_cases": [] if has_seeds else neighbours,
    }


def _confusion(suite: RoutingSuite, confusion: Confusion) -> dict[str, Any]:
    pairs = []
    for first, second, similarity in confusion.seeds:
        pairs.append({"first": _seed(first), "second": _seed(second), "similarity": similarity})
    return {"suite": suite.name, **confusion._asdict(), "seeds": pairs}


def _seed(seed: Seed) -> dict[str, Any]:
    return {"text": seed.text, "label": seed.label, "place": str(seed.place)}
