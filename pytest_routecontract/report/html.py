"""report.html: one file that needs nothing else."""

import base64
import hashlib
import re
from collections.abc import Iterator
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..core.english import counted
from .case_rows import STATUSES, answer_row, case_rows
from .document import Document
from .formatting import clip, printable
from .headline import headline
from .links import Links, address
from .plots import calibration_plot, latency_plot
from .table import slice_tables

_SCRIPTS = ("dom.js", "state.js", "cases.js", "matrix.js", "page.js")


def render_html(document: Document) -> Iterator[str]:
    """In pieces, so that a large page is not in memory several times over."""
    page = _environment().get_template("page.html")
    return page.generate(document=document, headline=headline(document), links=Links(document))


@cache
def _environment() -> Environment:
    loader = PackageLoader(__package__, "templates")
    environment = Environment(
        loader=loader,
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters.update(clip=clip, printable=printable, unbroken=_unbroken)
    for function in (address, answer_row, calibration_plot, case_rows, counted, latency_plot, slice_tables):
        environment.globals[function.__name__] = function

    style = Markup(loader.get_source(environment, "page.css")[0])
    script = Markup("\n".join(loader.get_source(environment, name)[0] for name in _SCRIPTS))
    environment.globals.update(
        style=style,
        script=script,
        style_hash=_sha256(style),
        script_hash=_sha256(script),
        statuses=STATUSES,
    )
    return environment


def _printable(value: object) -> object:
    """Escaping leaves control characters as they are, so each value that a template prints passes through here."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value)
    return value


# Such as `61% (50–70)`, `0.593 (54 of 91)`, `2 of 7` and `219 / 333 µs`.
_VALUE = re.compile(r"(\b\d[\d.]{0,12}(?:%? \([\d.]+(?:–| of )\d+\)| of \d+|(?: / [\d.]+){0,2} [µm]?s\b))")


def _unbroken(text: str) -> Markup:
    """The text, marked so that a line cannot end inside a value."""
    html = Markup()
    for index, part in enumerate(_VALUE.split(printable(text))):
        html += Markup('<span class="value">{}</span>').format(part) if index % 2 else part
    return html


def _sha256(source: str) -> str:
    """The name by which a Content-Security-Policy allows an inline style or script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
