"""A third kind of suite, for test_suite.py: a calculator must give the right number."""

from pydantic.dataclasses import dataclass

from pytest_routecontract.core.answers import Answer
from pytest_routecontract.core.cases import Case, Name, Several
from pytest_routecontract.core.checks import Check
from pytest_routecontract.core.metrics import count, fails, rate
from pytest_routecontract.core.spec import Spec
from pytest_routecontract.core.suite import Suite


class SumsSpec(Spec):
    calculators: Several[Name] = ("calculator",)
    tolerance: float = 0


class Sum(Case):
    question: str
    equals: float

    def inputs(self):
        return {"question": self.question}


@dataclass(frozen=True)
class Number(Answer):
    value: float = 0


class SumsSuite(Suite):
    kind = "sums"
    spec_model, case_model, answer_model = SumsSpec, Sum, Number
    routers_key = "calculators"
    headline_name = "solved"

    def read_answer(self, value):
        return Number(**value) if isinstance(value, dict) else Number(value)

    def built_in_checks(self):
        def distance(case, answer):
            off = abs(answer.value - case.equals)
            return f"it is off by {off:g}" if off > self.spec.tolerance else None

        return [Check("distance", distance)]

    def built_in_metrics(self):
        yield rate("solved", "sums solved", lambda verdict: not verdict.failed, is_total=True)
        yield count("far_off", "far off", fails("distance"))


SUITE_CLASS = SumsSuite


def load(file):
    return SumsSuite(file.path, file.read_spec(SumsSpec), *file.read_cases(Sum))
