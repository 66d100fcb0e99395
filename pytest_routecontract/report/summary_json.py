"""summary.json: a run's figures for other programs."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from ..core.cases import FACETS
from ..core.checks import GateResult, HeldoutResult, Verdicts
from ..core.errors import Place, relative
from ..core.metrics import Measure, Unit, measure_all
from ..core.spec import Match
from ..ratchet.baseline import router_of
from ..ratchet.branch import BaselineChange
from ..ratchet.compare import Comparison, Figure
from ..ratchet.measures import slices
from ..ratchet.run import Selection
from ..ratchet.statistics import wilson
from ..ratchet.status import CaseResult, Status
from ..suites.discovery import checkout_of, suite_stem
from .base import BaseReport, why_it_fails
from .before_after import is_beyond_noise
from .change import HEADINGS, Change, term_in_words
from .document import Document
from .pairs import pair_as_json
from .subject import Subject
from .suite import SuiteReport
from .table import Figures

VERSION = 1
_LEVELS = get_args(Match)


def render_json(document: Document) -> str:
    suites = document.suites
    orphans = [gate.message for suite in suites for gate in suite.orphans if gate.status == "failed"]
    summary = {
        "version": VERSION,
        "holds": document.holds,
        "problems": [*document.problems, *orphans],
        "changes": [_change(change) for change in document.changes],
        "results": [_result(document, suite, router) for suite in suites for router in suite.routers],
        "heldout": [_heldout(suite, suite.heldout) for suite in suites if suite.heldout is not None],
        "comparisons": [pair_as_json(pair) for suite in suites for pair in suite.pairs],
        "selection": _selection(document.selection),
        "base": document.base and _base(document.base),
    }
    return json.dumps(summary, ensure_ascii=False, indent=2) + "\n"


def _result(document: Document, report: SuiteReport, router: Figures) -> dict[str, Any]:
    suite, shown, side, run = report.suite, report.subject.shown, router.side, router.run
    ratchet, *gates = map(_gate, report.results[router.name])
    rates = {name for name, metric in suite.metrics.items() if metric.unit is Unit.RATE}

    # Only the base's suite shows some edits, which would otherwise pass for gains.
    changes = [change for change in document.changes_of(report) if change.router == router.name]
    edited = {
        case.id: None
        for one in (run.comparison, *(change.comparison for change in changes))
        for case in one.having(Status.EDITED)
    }

    def ids(status: Status) -> list[str]:
        return shown(case.id for case in run.comparison.having(status))

    return {
        "suite": suite.name,
        "path": str(Place(suite.path)),
        "router": router.name,
        "complete": len(side.verdicts) == len(suite.cases),
        "skipped": run.skipped,
        "repeats": min(map(len, side.verdicts.values()), default=1),
        "contended": side.results.contended,
        "settings": side.settings,
        "metrics": _values(router.metrics),
        "intervals": {name: wilson(one.hits, one.of) for name, one in router.metrics.items() if name in rates},
        "without_leaks": router.without_leaks and _values(router.without_leaks),
        "slices": _slices(router) if report.subject.is_open else {},
        "precision": dict(shown(_values(side.by_label("precision")).items())),
        "confusions": [
            {"expected": expected, "answered": answered, "cases": count.hits}
            for (expected, answered), count in shown(router.confusions.items())[:20]
        ],
        "regressed": ids(Status.WORSE),
        "flaky": ids(Status.FLAKY),
        "unconfirmed": [],
        "improved": [case_id for case_id in ids(Status.BETTER) if case_id not in edited],
        "edited": shown(edited),
        "unguarded": shown(run.comparison.unguarded),
        "unreviewed": len(suite.drafts),
        "reason": run.policy.options.accept,
        "ratchet": ratchet,
        "gates": gates,
        "stages": {name: _without(stage._asdict(), "errors", "cases") for name, stage in router.stages.items()},
        "cost": router.cost and router.cost._asdict(),
    }


def _slices(router: Figures) -> dict[str, Any]:
    """A label's precision depends on all the cases, and not only on those of its slice."""
    side, metrics = router.side, router.side.suite.metrics.values()
    plain = [metric for metric in metrics if metric.by_label is None]
    found: dict[str, dict[str, dict[str, float]]] = {}
    for facet in FACETS:
        for value, results in slices(side, facet).items():
            found.setdefault(facet, {})[value] = _values(measure_all(plain, results))
    for metric in metrics if side.complete else ():
        for label, measure in side.by_label(metric.name).items():
            if label in found.get("intent", ()):
                found["intent"][label][metric.name] = measure.value
    return found


def _change(change: Change) -> dict[str, Any]:
    comparison, suite, shown = change.comparison, change.subject.suite, change.subject.shown
    test = comparison.test(suite.headline)
    rows = change.table.rows if change.table else ()
    return {
        "suite": suite.name,
        "path": str(Place(suite.path)),
        "router": change.router,
        "against": change.against,
        **_accuracies(comparison),
        "p_value": test and test.p_value,
        "beyond_noise": is_beyond_noise(comparison, suite.headline),
        "table": [
            {
                "name": row.label,
                **{key: cell.text for key, cell in zip(("before", "now", "remark"), row.cells, strict=True)},
            }
            for row in rows
        ],
        "settings": {name: {"before": before, "now": now} for name, (before, now) in comparison.settings.items()},
        "figures": {
            one.name: {"before": one.before.value, "now": one.now.value} for one in comparison.moves if one.worse
        },
        "new_and_harmful": [case.id for case in change.new_and_harmful],
        "labels": {
            "added": shown(comparison.labels_added),
            "removed": shown(comparison.labels_removed),
            "renamed": dict(shown(comparison.renamed.items())),
            "new_and_unguarded": change.new_and_unguarded,
        },
        "corrected": shown(comparison.edits.corrected),
        **{status.value: [_case(change, case) for case in change.having(status)] for status in HEADINGS},
    }


def _case(change: Change, case: CaseResult) -> dict[str, Any]:
    def count(verdicts: Verdicts) -> dict[str, int]:
        return {"failed": sum(bool(verdict.failed) for verdict in verdicts), "of": len(verdicts)}

    samples = {"before": count(case.before), "now": count(case.now)}
    return {"id": case.id, **_without(change.in_words(case)._asdict(), "ref"), "samples": samples}


def _accuracies(comparison: Comparison) -> dict[str, Any]:
    def both(figure: Figure) -> dict[str, Any]:
        sides = {"before": figure.before, "now": figure.now}
        return {name: one and {"right": one.hits, "cases": one.of or None} for name, one in sides.items()}

    paired = comparison.figures[comparison.suite.headline_name]
    return {**both(comparison.overall), "unedited": None if comparison.is_on_all_cases else both(paired)}


def _selection(selection: Selection) -> dict[str, Any]:
    checkout = checkout_of(Path.cwd())
    return {
        "folder": checkout and relative(Path.cwd(), checkout),
        "paths": [str(Place(path)) for path in selection.paths],
        "left_out": {str(Place(path)): sorted(routers) for path, routers in sorted(selection.left_out.items())},
        "not_loaded": [str(Place(path)) for path in selection.not_loaded],
        "groups": selection.groups,
    }


def _base(report: BaseReport) -> dict[str, Any]:
    rules: dict[tuple[str, str], None] = {}
    for subject, baseline in report.baselines:
        edits = baseline.comparison.edits
        told = [term_in_words(subject, baseline.comparison, term) for term in edits.given_up]
        told += [f"`{key}` was changed" for key in edits.keys]
        rules |= {(str(Place(subject.suite.path)), what): None for what in told}
    return {
        "ref": report.base.ref,
        "commit": report.base.commit,
        "holds": not report.failures,
        "baselines": [_baseline(subject, baseline) for subject, baseline in report.baselines],
        "rules": [{"path": path, "what": what} for path, what in rules],
        "notes": report.base.notes,
    }


def _baseline(subject: Subject, baseline: BaselineChange) -> dict[str, Any]:
    comparison = baseline.comparison
    change = Change(subject, comparison, "base")
    groups = {
        "worse": change.having(Status.WORSE),
        "removed": change.having(Status.REMOVED),
        "edited": change.having(Status.EDITED),
        "added": change.added if comparison.before.verdicts else [],
        "improved": change.having(Status.BETTER),
    }
    cases = [{"change": name, **_case(change, case)} for name, group in groups.items() for case in group]
    losses = [term for term in baseline.given_up if term.kind != "case"]
    return {
        "suite": suite_stem(baseline.path).name,
        "router": router_of(baseline.path),
        "path": str(Place(baseline.path)),
        "moved_from": baseline.moved_from and str(Place(baseline.moved_from)),
        **_accuracies(comparison),
        **({} if baseline.run and baseline.run.side.verdicts else {"now": None}),
        "cases": cases if baseline.is_kept else [],
        "losses": [
            {"what": term_in_words(subject, comparison, one), "reason": comparison.reason_for(one)} for one in losses
        ],
        "left_out": baseline.left_out,
        "failures": why_it_fails(subject, baseline),
    }


def _without(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def _values(metrics: Mapping[str, Measure]) -> dict[str, float]:
    return {name: measure.value for name, measure in metrics.items()}


def _gate(gate: GateResult) -> dict[str, str]:
    return {"name": gate.name, "status": gate.status, "message": gate.message}


def _heldout(report: SuiteReport, heldout: HeldoutResult) -> dict[str, Any]:
    checked = _LEVELS[: _LEVELS.index(heldout.match) + 1]
    ids: dict[str, list[str]] = {level: [] for level in _LEVELS}
    for index, level in enumerate(checked):  # each level holds the stricter ones too
        ids[level] = report.subject.shown(leak.case for leak in heldout.leaks if leak.level in _LEVELS[: index + 1])
    return {"suite": report.suite.name, "match": heldout.match, "leaked": len(heldout.leaks), **ids}
