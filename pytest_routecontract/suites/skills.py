"""A SKILL.md file, as the tool that a model is offered."""

import contextlib
import re
from pathlib import Path
from typing import Any

from ..core.errors import InputError, Place
from ..sources.documents import parse_yaml
from ..sources.files import read_text
from ..sources.untyped import as_flag, is_null

_FRONT_MATTER = re.compile(r"\s*---[ \t]*(\n.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+):(.*(?:\n(?![\w-]+:|#).*)*)", re.MULTILINE)


def read_skill(file: Path, encoding: str) -> list[dict[str, str]]:
    """A tool with no arguments, or none if only the user may invoke the skill."""
    found = _FRONT_MATTER.match(read_text(file, encoding))
    written = _fields(found[1], file) if found else {}
    if not written:
        remedy = "Start it with `name:` and `description:` between two lines of ---"
        raise InputError(Place(file, 1), f"the skill has no front matter. {remedy}")
    fields = {key: value for key, value in written.items() if not is_null(value)}
    try:
        if as_flag(fields.get("disable-model-invocation", False)):
            return []
    except ValueError as error:
        raise InputError(file, f"in `disable-model-invocation`, {error}") from None
    name = fields.get("name", file.parent.name if file.stem.lower() == "skill" else file.stem)
    description = " ".join(str(fields[key]) for key in ("description", "when_to_use") if key in fields)
    return [{"name": str(name), "description": description}]


def _fields(text: str, file: Path) -> dict[str, Any]:
    """Agents accept front matter that is not valid YAML, such as `argument-hint: [from] [to]`. Such a field is text."""
    fields = _yaml(text, file)
    if not fields:
        for field in _FIELD.finditer(text):
            fields |= _yaml(field[0], file) or {field[1]: " ".join(field[2].split())}
    return fields


def _yaml(text: str, file: Path) -> dict[str, Any]:
    with contextlib.suppress(InputError):
        value = parse_yaml(text, file)
        if isinstance(value, dict):
            return dict(value)
    return {}
