"""The digests by which a baseline knows its inputs without holding them."""

import hashlib
import json

from ..core.cases import Case
from ..core.suite import AnySuite
from ..suites.ids import id_in_seal


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def input_digest(case: Case) -> str:
    return digest(case.inputs())[:8]


def sealed_cases(suite: AnySuite) -> list[object]:
    """What a sealed set's digest is made of: its cases, in any order and from any format."""
    cases = {id_in_seal(case): case.model_dump(exclude_defaults=True) for case in suite.written.values()}
    return [cases[case_id] | {"id": case_id} for case_id in sorted(cases)]
