"""The digests by which a baseline knows its inputs without holding them."""

import hashlib
import json

from ..core.cases import Case
from ..core.suite import AnySuite


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def input_digest(case: Case) -> str:
    return digest(case.inputs())[:8]


def sealed_cases(suite: AnySuite) -> list[object]:
    """What a sealed set's digest is made of: its cases, in any order and from any format."""
    return [suite.cases[case_id].model_dump(exclude_defaults=True) for case_id in sorted(suite.written)]
