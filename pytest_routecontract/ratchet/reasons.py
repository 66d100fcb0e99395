"""The files that store a reason which no entry of a baseline can hold, as for a deleted case or a loosened gate."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints, ValidationError

from ..core.checks import Term
from ..core.errors import InputError
from ..core.files import changing, replace_file
from .migrations import migrate_acceptance

PATTERN = "accepted-*.json"
Reasons = Mapping[Term, str]
BASELINE = Term("baseline")
"""To give up a whole baseline. The reason for that stands for all that it held."""


class Acceptance(BaseModel, frozen=True):
    version: Literal[2] = 2
    baseline: str
    """The name of its file, in the same folder."""
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    cases: tuple[str, ...] = ()
    changes: tuple[Term, ...] = ()

    @property
    def reasons(self) -> Reasons:
        return dict.fromkeys([*self.changes, *(Term("case", case_id) for case_id in self.cases)], self.reason)


def read_acceptance(path: Path) -> Acceptance:
    remedy = "Delete it, and accept the change again."
    try:
        return Acceptance.model_validate(migrate_acceptance(json.loads(path.read_bytes())))
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("version",):
            raise InputError(path, "this file has a later format. Upgrade pytest-routecontract to read it.") from None
        where = "".join(f" at `{key}`" for key in first["loc"][:1])
        raise InputError(path, f"this file is damaged{where}: {first['msg']}. {remedy}") from None
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(path, f"cannot read this file: {getattr(error, 'strerror', error)}. {remedy}") from None


def write_acceptance(baseline: Path, terms: Iterable[Term], reason: str, replaced: bytes) -> None:
    """With what was `replaced` in its name, the same words on a later branch make a new file."""
    terms = sorted(terms)
    if not terms:
        return
    record = {
        "version": 2,
        "baseline": baseline.name,
        "reason": reason,
        "cases": [term.name for term in terms if term.kind == "case"],
        "changes": [term._asdict() for term in terms if term.kind != "case"],
    }
    content = f"{json.dumps(record, ensure_ascii=False, indent=2)}\n".encode(errors="backslashreplace")
    path = baseline.with_name(PATTERN.replace("*", hashlib.sha256(content + replaced).hexdigest()[:12]))
    with changing(path, "write this reason"):
        replace_file(path, content)
