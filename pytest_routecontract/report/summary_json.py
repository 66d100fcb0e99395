"""summary.json: a run's figures for other programs."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from ..base.changes import BaseComparison, BaselineChange
from ..core.cases import FACETS
from ..core.checks import GateResult, HeldoutResult, Verdict
from ..core.errors import Place, relative
from ..core.metrics import Measure, Unit, measure_all
from ..core.spec import Match
from ..ratchet.account import Direction
from ..ratchet.comparison import Comparison
from ..ratchet.run import Selection
from ..ratchet.statistics import wilson
from ..ratchet.status import Status
from ..suites.discovery import checkout_of
from .account import CaseInWords, cases_in_words
from .cost import Stage
from .view import AccountView, RouterView, SuiteView, View

VERSION = 1

_LEVELS = get_args(Match)


def render_json(view: View) -> str:
    orphans = [gate.message for suite in view.suites for gate in suite.orphans if gate.status == "failed"]
    document = {
        "version": VERSION,
        "holds": view.holds,
        "problems": [*view.problems, *orphans],
        "changes": [_account(account) for account in view.accounts],
        "results": [_result(suite, router) for suite in view.suites for router in suite.routers],
        "heldout": [_heldout(suite, suite.heldout) for suite in view.suites if suite.heldout is not None],
        "comparisons": [_comparison(suite, pair) for suite in view.suites for pair in suite.comparisons],
        "selection": _selection(view.selection),
        "base": view.base and _base(view.base),
    }
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def _result(view: SuiteView, router: RouterView) -> dict[str, Any]:
    ratchet, *gates = map(_gate, router.gates)
    rates = {metric.name for metric in view.metrics if metric.unit is Unit.RATE}
    return {
        "suite": view.suite.name,
        "path": str(Place(view.suite.path)),
        "router": router.name,
        "complete": router.complete,
        "skipped": router.skipped,
        "repeats": router.repeats,
        "contended": router.contended,
        "settings": router.settings,
        "metrics": _values(router.metrics),
        "intervals": {name: wilson(one.hits, one.of) for name, one in router.metrics.items() if name in rates},
        "without_leaks": router.without_leaks and _values(router.without_leaks),
        "slices": _slices(view, router),
        "precision": _values(router.precision),
        "confusions": [
            dict(zip(("expected", "answered", "cases"), row, strict=True)) for row in router.confusions[:20]
        ],
        "regressed": [case.id for case in router.having(Status.REGRESSED)],
        "flaky": [case.id for case in router.having(Status.FLAKY)],
        "unconfirmed": [case.id for case in router.having(Status.UNCONFIRMED)],
        "improved": [case.id for case in router.having(Status.IMPROVED)],
        "edited": router.edited,
        "unguarded": router.unguarded,
        "unreviewed": view.drafts,
        "reason": router.reason,
        "ratchet": ratchet,
        "gates": gates,
        "stages": {name: _fields(stage, but=("errors", "cases")) for name, stage in router.stages.items()},
        "cost": router.cost and router.cost._asdict(),
    }


def _slices(view: SuiteView, router: RouterView) -> dict[str, Any]:
    """A label's precision depends on all the cases, and not only on those of its slice."""
    plain = [metric for metric in view.metrics if metric.by_label is None]
    slices: dict[str, dict[str, dict[str, float]]] = {}
    for facet in FACETS:
        for value, results in router.slices(facet).items():
            slices.setdefault(facet, {})[value] = _values(measure_all(plain, results))
    for metric in view.metrics:
        if metric.by_label and router.complete and "intent" in slices:
            for label, measure in metric.by_label(router.results_on(router.written)).items():
                if label in slices["intent"]:
                    slices["intent"][label][metric.name] = measure.value
    return slices


def _account(view: AccountView) -> dict[str, Any]:
    account = view.account
    return {
        "suite": view.suite.name,
        "path": str(Place(view.suite.path)),
        "router": view.router,
        "against": "base" if view.since_base else "baseline",
        **_before_and_now(account.before, account.now),
        "unedited": account.same_cases and _before_and_now(*account.same_cases),
        "p_value": account.p_value,
        "beyond_noise": account.beyond_noise,
        "settings": {name: {"before": before, "now": now} for name, (before, now) in account.settings.items()},
        "figures": {figure.name: {"before": figure.before, "now": figure.now} for figure in account.figures},
        "new_and_harmful": account.new_and_harmful,
        "labels": {
            "added": view.labels_added,
            "removed": view.labels_removed,
            "renamed": view.renamed,
            "new_and_unguarded": view.new_and_unguarded,
        },
        **{direction.value: _moved_cases(view, direction) for direction in Direction},
    }


def _moved_cases(view: AccountView, direction: Direction) -> list[dict[str, Any]]:
    def samples(verdicts: Sequence[Verdict]) -> dict[str, int]:
        return {"failed": sum(bool(verdict.failed) for verdict in verdicts), "of": len(verdicts)}

    in_words, _ = cases_in_words(view, direction, None)
    return [
        {
            "id": case.id,
            **_fields(words, but=("ref", "direction", "samples")),
            "samples": {"before": samples(case.before), "now": samples(case.now)},
        }
        for case, words in zip(view.account.having(direction), in_words, strict=True)
    ]


def _before_and_now(before: Measure | None, now: Measure | None) -> dict[str, Any]:
    def figure(measure: Measure | None) -> dict[str, Any] | None:
        return measure and {"right": measure.hits, "cases": measure.of or None}

    return {"before": figure(before), "now": figure(now)}


def _selection(selection: Selection) -> dict[str, Any]:
    checkout = checkout_of(Path.cwd())
    return {
        "folder": checkout and relative(Path.cwd(), checkout),
        "paths": [str(Place(path)) for path in selection.paths],
        "left_out": {str(Place(path)): sorted(routers) for path, routers in sorted(selection.left_out.items())},
        "not_loaded": [str(Place(path)) for path in selection.not_loaded],
        "groups": selection.groups,
    }


def _base(base: BaseComparison) -> dict[str, Any]:
    return {
        "ref": base.ref,
        "commit": base.commit,
        "holds": base.holds,
        "baselines": list(map(_baseline, base.baselines)),
        "rules": [{"path": str(Place(rule.suite)), "what": rule.what} for rule in base.rules],
        "notes": base.notes,
    }


def _baseline(baseline: BaselineChange) -> dict[str, Any]:
    return {
        "suite": baseline.suite,
        "router": baseline.router,
        "path": str(Place(baseline.path)),
        "moved_from": baseline.moved_from and str(Place(baseline.moved_from)),
        **_before_and_now(baseline.before, baseline.now),
        "unedited": baseline.unedited and _before_and_now(*baseline.unedited),
        "cases": [case._asdict() | {"change": case.change.value} for case in baseline.cases],
        "losses": [loss._asdict() for loss in baseline.losses],
        "left_out": baseline.left_out,
        "failures": baseline.failures,
    }


def _values(metrics: Mapping[str, Measure]) -> dict[str, float]:
    return {name: measure.value for name, measure in metrics.items()}


def _fields(record: Stage | Comparison | CaseInWords, but: Sequence[str]) -> dict[str, Any]:
    return {name: value for name, value in record._asdict().items() if name not in but}


def _gate(gate: GateResult) -> dict[str, str]:
    return {"name": gate.name, "status": gate.status, "message": gate.message}


def _comparison(view: SuiteView, pair: Comparison) -> dict[str, Any]:
    return {"suite": view.suite.name, **_fields(pair, but=["wins"]), "verdict": pair.verdict}


def _heldout(view: SuiteView, heldout: HeldoutResult) -> dict[str, Any]:
    checked = _LEVELS[: _LEVELS.index(heldout.match) + 1]
    ids: dict[str, list[str]] = {level: [] for level in _LEVELS}
    for index, level in enumerate(checked):  # each level holds the stricter ones too
        ids[level] = [leak.case for leak in heldout.leaks if leak.level in _LEVELS[: index + 1]]
    return {"suite": view.suite.name, "match": heldout.match, "leaked": view.leaked.total(), **ids}
