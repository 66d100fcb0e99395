"""What the cases of a routing suite expect, and how an answer is held against that."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, cast

from ..core.answers import Call, Decision, OfferedTools, Reply
from ..core.cases import Name, Seed, Several
from ..core.checks import CLARIFY, INVALID, NO_CALL, calls_in, label_of_calls
from ..core.errors import Place, RouterError
from ..core.metrics import Results
from ..core.spec import McpServer
from ..core.suite import Suite
from ..running.caller import ROUTER_INPUTS
from ..running.read_answer import as_decision, stop_if_agents_result
from ..sources.files import Reference, Source
from ..suites.seeds import CaseIndex, SeedIndex
from .calls import ANY_OTHER, Expected, Pair, RightAnswer, best_pairs, distance, titles, without_extras
from .cases import Action, Alternative, Guard, RoutingCase, RoutingSpec
from .label_field import LabelToolbox
from .matchers import Matching, any_value
from .tools import OfferedToolbox, Toolbox

_NO_ANSWER = Decision()


@dataclass(frozen=True, eq=False, repr=False)
class Expectations(Suite[RoutingSpec, RoutingCase]):
    """All that routing's checks and metrics read. `RoutingSuite` adds those."""

    kind = "routing"
    spec_model = RoutingSpec
    case_model = RoutingCase
    answer_model = Decision
    file_keys: ClassVar[Mapping[str, Any]] = {
        "seeds": Several[Source | Name],
        "tools": list[dict[str, Any]] | McpServer | Reference | Name | None,
        "labels": list[Name] | Reference | Name | None,
    }
    headline_name = "full_accuracy"
    label_check = "intent"
    batch_method = "route_many"
    optional_inputs = ROUTER_INPUTS

    declared_labels: Sequence[str] | None = None
    """From `labels` and `tools`, wherever they are read from."""
    registry: Path | str | None = None
    """The file or the server that they are read from, if they are not written in the suite."""
    read_seeds: Callable[[], Sequence[Seed]] = list
    toolbox: Toolbox = field(default_factory=Toolbox)
    own_tools: Mapping[str, Toolbox] = field(default_factory=dict)
    """By id, for the cases that have `tools`."""
    guards: Sequence[Guard] = ()
    _offered: dict[str, OfferedToolbox] = field(default_factory=dict)
    """Each list of tools that a request has offered, by its id."""
    _offered_labels: dict[tuple[str, str], LabelToolbox] = field(default_factory=dict)
    """By that id, and the field that the label is read from."""

    # Labels and tools

    @cached_property
    def seeds(self) -> Sequence[Seed]:
        return self.read_seeds()

    @cached_property
    def seed_texts(self) -> set[str]:
        return {seed.text for seed in self.seeds}

    @cached_property
    def case_index(self) -> CaseIndex:
        return CaseIndex(self.written.values(), self.spec.heldout)

    @cached_property
    def seed_index(self) -> SeedIndex:
        return SeedIndex(self.seeds, self.canonical)

    @cached_property
    def labels(self) -> list[str]:
        """The declared labels, or else all that the cases, their tools and the seeds use."""
        if self.declared_labels is not None:
            return list(self.declared_labels)
        used = {*self.listed_labels, *(seed.label for seed in self.seeds)}
        for case in self.cases.values():
            used.update([case.intent] if case.sequence else case.expected_intents)
            if not self.in_steps:
                used.update(case.forbidden)
        return sorted(label for label in used if label is not None)

    @cached_property
    def listed_labels(self) -> frozenset[str]:
        """Those that the suite declares, and the cases' own tools."""
        return frozenset(self.declared_labels or ()).union(*(toolbox.tools for toolbox in self.own_tools.values()))

    @cached_property
    def expected_labels(self) -> frozenset[str]:
        """Those that a case's own answer has. An alternative is only accepted."""
        labels: set[str] = set()
        for case in self.written.values():
            if case.calls is not None:
                labels.update(call.intent for call in case.calls)
            elif case.intent and not case.clarify:
                labels.add(case.intent)
            labels.update(step.intent for step in case.sequence)
        return frozenset(labels - self.control_labels)

    @cached_property
    def control_labels(self) -> frozenset[str]:
        """Those that mean asking the person, or that end an episode."""
        stops = self.spec.episode.stop if self.spec.episode else ()
        return frozenset([*self.spec.clarify_labels, *stops])

    @cached_property
    def tested_labels(self) -> frozenset[str]:
        """The control labels, and those that any right answer has."""
        expected = {label for case in self.written.values() for label in case.expected_intents}
        return self.control_labels.union(expected, map(self.toolbox.name_of, expected))

    def without_a_case(self, labels: Iterable[str]) -> list[str]:
        """Those of these labels that no case expects."""
        return [label for label in labels if label not in self.tested_labels]

    def labels_for(self, case: RoutingCase | None) -> Collection[str] | None:
        """All that may be answered, if the suite says."""
        if case is None or case.tools is None:
            return self.declared_labels
        return self.toolbox_of(case).tools

    def allows(self, label: str, case: RoutingCase | None = None) -> bool:
        labels = self.labels_for(case)
        if labels is None or label in labels or label in self.control_labels:
            return True
        return (self.toolbox_of(case) if case else self.toolbox).has(label)

    @property
    def tools(self) -> list[object]:
        """The suite's own, as they are written."""
        return list(self.toolbox.written)

    def toolbox_of(self, case: RoutingCase) -> Toolbox:
        return self.toolbox if case.tools is None else self.own_tools[case.original.id]

    def mutating(self, case: RoutingCase) -> Collection[str]:
        hinted = self.toolbox_of(case).mutating
        return hinted.union(self.spec.mutating) if hinted else self.spec.mutating

    # The tools that a router's requests offered

    def offered_to(self, decision: Decision) -> OfferedToolbox | None:
        """A call that leaves out the field with the label is held to its own tool."""
        toolbox = self._labels_offered_to(decision)
        if isinstance(toolbox, LabelToolbox) and any(call.intent in toolbox.replaced for call in decision.all_calls):
            return self._offered[toolbox.stored.id]
        return toolbox

    def _labels_offered_to(self, decision: Decision) -> OfferedToolbox | None:
        if decision.offered_tools is None:
            return None
        toolbox = self._offered_toolbox(cast(OfferedTools, decision.offered_tools))
        if decision.label_field is None:
            return toolbox
        key = toolbox.stored.id, decision.label_field
        if key not in self._offered_labels:
            self._offered_labels[key] = LabelToolbox(toolbox, key[1], self.expected_labels, Place(self.path))
        return self._offered_labels[key]

    def _offered_toolbox(self, offered: OfferedTools) -> OfferedToolbox:
        if offered.id not in self._offered:
            if offered.is_reference:
                problem = f"was offered the tools {offered.id}, which no earlier observation lists"
                raise RouterError(f"{problem}. Put back the first line that has this id.")
            toolbox = OfferedToolbox(offered, Place(self.path))
            self._offered[offered.id] = self._offered.setdefault(toolbox.stored.id, toolbox)
        return self._offered[offered.id]

    def offered_in(self, results: Results) -> list[OfferedToolbox]:
        if not self._offered:
            return []
        toolboxes = [self._labels_offered_to(cast(Decision, reply.answer)) for reply in results.replies]
        return [toolbox for toolbox in dict.fromkeys(toolboxes) if toolbox is not None]

    def is_whole(self, results: Results) -> bool:
        """After a hand-off a request has other tools, so only a whole run shows that one is never offered."""
        has_errors = any(verdict.errored for verdicts in results.verdicts for verdict in verdicts)
        return len(results.cases) == len(self.written) and not has_errors

    # What is expected

    def canonical(self, label: str | None) -> str:
        return CLARIFY if label is None or label in self.spec.clarify_labels else label

    def expected(self, case: RoutingCase | Alternative) -> str:
        if case.calls is not None:
            return label_of_calls(self.canonical(call.intent) for call in case.calls)
        if case.clarify:
            return CLARIFY
        return ANY_OTHER if case.intent is None else self.canonical(case.intent)

    def expected_at_once(self, case: RoutingCase) -> list[str]:
        """The labels of its right answers, which leaves out the later steps of a sequence."""
        return [label for answer in case.right_answers for label in calls_in(self.expected(answer))]

    def should_ask(self, case: RoutingCase) -> bool:
        return self.expected(case) == CLARIFY

    def expects_a_change(self, case: RoutingCase) -> bool:
        mutating = self.mutating(case)
        if not mutating or self.should_ask(case):
            return False
        actions = [*(case.calls or ()), *case.sequence]
        return case.intent in mutating or any(action.intent in mutating for action in actions)

    def is_right_label(self, case: RoutingCase, label: str) -> bool:
        expected = self.expected(case)
        if expected == ANY_OTHER:
            forbidden = {INVALID, *map(self.canonical, case.forbidden)}
            return forbidden.isdisjoint([label, *calls_in(label)])
        return label == expected or label in map(self.expected, case.alternatives)

    def tolerates(self, case: RoutingCase, label: str) -> bool:
        if not case.tolerated or label not in map(self.canonical, case.tolerated):
            return False
        return not self.is_right_label(case, label)

    def accepts(self, case: RoutingCase, label: str) -> bool:
        return self.is_right_label(case, label) or self.tolerates(case, label)

    def extra_calls(self, case: RoutingCase) -> tuple[str, ...]:
        """As written, and empty for `fail`."""
        written = self.spec.extra_calls if case.extra_calls is None else case.extra_calls
        return () if written == ("fail",) else written

    def may_be_extra(self, case: RoutingCase, label: str) -> bool:
        allowed = self.extra_calls(case)
        if not allowed or label in case.forbidden:
            return False
        if allowed != ("ignore",):
            return label in allowed
        is_a_call = label not in self.control_labels and bool(calls_in(label))
        return is_a_call and label not in self.mutating(case)

    def fails_extra_slots(self, case: RoutingCase, *, is_a_listed_call: bool = False) -> bool:
        """`is_a_listed_call` says that the answer is a tool call, and that the case lists slots for it."""
        if self.spec.extra_slots is not None:
            return self.spec.extra_slots == "fail"
        return is_a_listed_call or case.calls is not None or bool(self.toolbox_of(case).tools)

    def expected_calls(
        self, case: RoutingCase, actions: Sequence[Action], decision: Decision = _NO_ANSWER
    ) -> list[Expected]:
        """To be held against this decision. It raises ValueError on a matcher that is written wrongly."""
        offered, toolbox = self.offered_to(decision), self.toolbox_of(case)
        if offered and (decision.label_field or not toolbox.tools):
            toolbox = offered
        calls_tools = offered is not None or decision.calls is not None

        expected = []
        intents = [self.canonical(action.intent) for action in actions]
        for action, intent, title in zip(actions, intents, titles(intents), strict=True):
            is_closed = self.fails_extra_slots(case, is_a_listed_call=calls_tools and bool(action.slots))
            matching = Matching(partial(toolbox.is_default, intent) if is_closed else any_value)
            expected.append(Expected(intent, action.slots, matching.slots(action.slots), title))
        return expected

    def right_answers(self, case: RoutingCase, decision: Decision = _NO_ANSWER) -> list[RightAnswer]:
        """The case's own comes first."""
        answers = []
        for answer in case.right_answers:
            label = self.expected(answer)
            if label in (CLARIFY, ANY_OTHER):
                answers.append(RightAnswer(label, ()))
            else:
                actions = [cast(Action, answer)] if answer.calls is None else answer.calls
                answers.append(RightAnswer(label, self.expected_calls(case, actions, decision)))
        return answers

    def why_unanswerable(self, case: RoutingCase) -> str | None:
        for label in case.expected_intents:
            if not self.allows(label, case):
                where = Place(self.registry) if isinstance(self.registry, Path) else self.registry
                return f"the case expects {label!r}, which is not in {where}. Relabel the case, or delete it."
        return None

    # What was answered

    def read_answer(self, value: object) -> Decision:
        try:
            decision = as_decision(value)
        except RouterError:
            stop_if_agents_result(value)
            raise
        offered = self.offered_to(decision)
        if offered is None or decision.offered_tools is offered.stored:
            return decision
        return dataclasses.replace(decision, offered_tools=offered.stored)

    def calls_of(self, decision: Decision) -> Sequence[Call]:
        if decision.calls == () and decision.offered_tools is None:
            said = decision.extra.get("text")
            if said and said in self._spoken_labels:
                return [Call(said)]
        return decision.all_calls

    def calls_made(self, replies: Sequence[Reply]) -> list[Call]:
        return [call for reply in replies for call in self.calls_of(cast(Decision, reply.answer))]

    @cached_property
    def _spoken_labels(self) -> Sequence[str]:
        """Where no tools are offered, a chat model's reply that is just a label is that label."""
        if self.toolbox.tools or self.own_tools:
            return []
        return [*self.labels, *self.spec.clarify_labels]

    def label_of(self, decision: Decision) -> str:
        if decision.invalid is not None:
            return INVALID
        if decision.clarify:
            return CLARIFY
        if decision.calls is None:
            return self.canonical(decision.intent)
        return label_of_calls(self.canonical(call.intent) for call in self.calls_of(decision))

    def answer_to(self, case: RoutingCase, replies: Sequence[Reply]) -> Decision:
        """What `intent` or `calls` is about. The calls that `extra_calls` allows are no part of it."""
        decision = cast(Decision, replies[0].answer)
        if self.in_steps:
            decision = _answer_of_episode(self, case, replies)
        if decision.calls == () and self._may_be_a_question(case, decision):
            return dataclasses.replace(decision, clarify=True)
        if not (self.spec.extra_calls or case.extra_calls) or case.only_forbids:
            return decision

        calls = self.calls_of(decision)
        kept = without_extras(calls, self.right_answers(case, decision), partial(self.may_be_extra, case))
        # Where something else was due, a look-up alone is a wrong answer, and is shown as one.
        if len(kept) == len(calls) or not (kept or self.is_right_label(case, NO_CALL)):
            return decision
        return _with_calls(decision, kept)

    def _may_be_a_question(self, case: RoutingCase, decision: Decision) -> bool:
        """A model that has tools, and none to ask with, can ask only in a text. No model grades that text."""
        has_tools = decision.offered_tools or decision.label_field or self.toolbox_of(case).tools
        if not has_tools or self.spec.clarify_labels or not decision.extra.get("text") or self.calls_of(decision):
            return False
        return not case.only_forbids and self.is_right_label(case, CLARIFY) and not self.is_right_label(case, NO_CALL)

    def pairs_with(self, case: RoutingCase, decision: Decision) -> list[Pair]:
        """With the right answer that has this label and the fewest wrong slots, or else with the case's own."""
        label, calls, answers = self.label_of(decision), self.calls_of(decision), self.right_answers(case, decision)
        candidates = [answer for answer in answers if answer.label == label] or answers[:1]
        choices = [best_pairs(answer.calls, calls) for answer in candidates]
        return min(choices, key=lambda pairs: distance(pairs, decision.deferred))

    # Running a case

    def inputs(self, case: RoutingCase) -> Mapping[str, Any]:
        tools = self.toolbox_of(case).written
        return case.inputs() | {"tools": tools} if tools else case.inputs()

    def stops_at(self, label: str) -> bool:
        """Whether this answer ends an episode. Asking the person always does, and so does making no call."""
        return not self.in_steps or label in self.control_labels or label in (CLARIFY, NO_CALL)


def executable_in(results: Results) -> set[str]:
    """The tools that an agent runs on its way to an answer."""
    names: set[str] = set()
    for reply in results.replies:
        decision = cast(Decision, reply.answer)
        names.update(decision.may_execute, (call.intent for call in decision.executed))
    return names


def _with_calls(decision: Decision, calls: Sequence[Call]) -> Decision:
    return dataclasses.replace(decision, intent=None, slots={}, calls=tuple(calls), extra={})


def _answer_of_episode(suite: Expectations, case: RoutingCase, replies: Sequence[Reply]) -> Decision:
    """All the actions for a case with `calls`, and the first one for a case with `intent`."""
    first = _first_action(suite, case, [cast(Decision, reply.answer) for reply in replies])
    calls = suite.calls_of(first)
    if not calls:
        return first
    if (case.calls is not None or case.only_forbids) and suite.label_of(first) != CLARIFY:
        actions = [call for call in suite.calls_made(replies) if not suite.stops_at(call.intent)]
        return _with_calls(first, actions)
    if case.sequence and len(calls) > 1:  # calls that are made together have no order
        wanted = [call for call in calls if call.intent == case.intent]
        return _with_calls(first, (wanted or calls)[:1])
    return first


def _first_action(suite: Expectations, case: RoutingCase, decisions: Sequence[Decision]) -> Decision:
    """The first reply that is more than a look-up which `extra_calls` allows."""
    expected = suite.expected_at_once(case)
    for decision in decisions:
        labels = [call.intent for call in suite.calls_of(decision)]
        if not labels or not all(suite.may_be_extra(case, label) and label not in expected for label in labels):
            return decision
    return decisions[0]
