"""The manual's examples run, its tables agree with the code, and its links lead somewhere."""

import argparse
import ast
import dataclasses
import inspect
import json
import re
import shutil
import subprocess
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest
import yaml

import pytest_routecontract as public
from pytest_routecontract import cli, entry
from pytest_routecontract.core.spec import Gate, Heldout
from pytest_routecontract.phrasing.style import PhrasingCase, PhrasingSpec
from pytest_routecontract.routing.cases import Episode, RoutingCase, RoutingSpec
from pytest_routecontract.sources.files import FORMATS, Format, Source

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
OUTSIDE_DOCS = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "fixtures/README.md"]
PAGES = [*(ROOT / name for name in OUTSIDE_DOCS), *sorted(DOCS.rglob("*.md"))]
PARSERS = {
    "python": ast.parse,
    "yaml": yaml.safe_load,
    "json": lambda block: [json.loads(line) for line in block.splitlines() if line],
}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def files(page):
    named = ((re.match(r"# ([\w./]+\.\w+)\n", block), block) for _, block in blocks(page))
    return {name[1]: block for name, block in named if name}


def has(page, language):
    return any(found == language for found, _ in blocks(page))


def by_name(pages):
    return pytest.mark.parametrize("page", pages, ids=[page.relative_to(ROOT).as_posix() for page in pages])


# Examples


@by_name([page for page in PAGES if files(page) and not has(page, "sh")])  # test_tutorial.py runs the others
def test_whole_files_run(page, pytester):
    for name, text in files(page).items():
        (pytester.path / name).write_text(text, encoding="utf-8")
    assert pytester.runpytest("--route-update").ret == 0
    result = pytester.runpytest("--route-strict")
    assert result.ret == 0
    assert result.parseoutcomes().get("xfailed", 0) == 0


@by_name([page for page in PAGES if any(has(page, language) for language in PARSERS)])
def test_fragments_parse(page):
    assert all(PARSERS[language](block) for language, block in blocks(page) if language in PARSERS)


def test_fragments_of_suites_have_valid_keys():
    fragments = [yaml.safe_load(block) for page in PAGES for language, block in blocks(page) if language == "yaml"]
    settings = [{key: one[key] for key in keys_of(RoutingSpec) & one.keys()} for one in fragments]
    assert any(settings)
    for keys in settings:
        RoutingSpec.model_validate(keys)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="install actionlint, on PATH, to lint the workflows")
@by_name([page for page in PAGES if "runs-on:" in page.read_text("utf-8")])
def test_workflows_are_valid(page):
    for workflow in (block for _, block in blocks(page) if "runs-on:" in block):
        linted = subprocess.run(["actionlint", "-"], input=workflow, text=True, capture_output=True, check=False)
        assert (linted.returncode, linted.stdout) == (0, "")


# The tables of flags, which are generated from the parsers


def arguments_of(verb):
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"pytest_routecontract.cli.{verb}").add_arguments(parser)
    return parser._actions


def pytest_flags():
    parser = argparse.ArgumentParser(add_help=False)
    group = SimpleNamespace(addoption=parser.add_argument)
    entry.pytest_addoption(SimpleNamespace(getgroup=lambda *names: group))
    return parser._actions


def name_of(argument):
    return argument.option_strings[-1] if argument.option_strings else (argument.metavar or argument.dest).upper()


def row(argument):
    usage = ", ".join(argument.option_strings) or name_of(argument)
    if argument.option_strings and argument.nargs != 0:
        values = argument.metavar or argument.dest.upper()
        usage += " " + (values if isinstance(values, str) else " ".join(values))
    if argument.nargs in ("+", "*"):
        usage += "..."
    meaning = argument.help % vars(argument)
    if argument.choices:
        meaning += ": " + ", ".join(f"`{choice}`" for choice in argument.choices)
        usage = usage.replace(argument.dest.upper(), "WHICH")
    return f"| `{usage}` | {meaning} |"


def table(arguments):
    return "\n".join(["| argument | meaning |", "|---|---|", *map(row, arguments)])


def generated():
    """What each verb shares with another place is named there, and not repeated."""
    in_the_introduction = {"--suite", "--column", *(f"--{key.replace('_', '-')}" for key in Source.model_fields)}
    shared = in_the_introduction | {name_of(flag) for flag in pytest_flags()}
    tables = {"pytest": table(pytest_flags())}
    for verb in cli._COMMANDS:
        arguments = arguments_of(verb)
        purpose = import_module(f"pytest_routecontract.cli.{verb}").__doc__.partition("\n")[0]
        tables[verb] = f"{purpose}\n\n{table([one for one in arguments if name_of(one) not in shared])}"
        others = [f"`{name_of(one)}`" for one in arguments if name_of(one) in shared - in_the_introduction]
        if others:
            tables[verb] += f"\n\nIt also takes {', '.join(others)}, as [pytest does](#pytest)."
    return tables


def test_the_tables_of_flags_are_current(request):
    page = DOCS / "reference/commands.md"
    written = current = page.read_text("utf-8")
    for name, text in generated().items():
        before, mark, rest = current.partition(f"<!--{name}-->\n")
        assert mark, f"{page.name} has no place for {name}"
        current = f"{before}{mark}{text}\n\n{rest[rest.index('<!--end-->') :]}"
    if request.config.getoption("--snapshot-update"):
        page.write_text(current, "utf-8")
    else:
        assert written == current, "run: pytest tests/test_docs.py --snapshot-update"


def test_every_flag_in_the_manual_exists():
    named = set(re.findall(r"--route-[a-z]+\b", "".join(page.read_text("utf-8") for page in PAGES)))
    assert named == {name_of(flag) for flag in pytest_flags()}


# The other tables, whose words are written by hand and whose names must be the code's


def section(page, heading):
    text = (DOCS / "reference" / page).read_text("utf-8")
    return re.split(r"\n#+ ", text.split(f"# {heading}\n", 1)[1])[0]


def rows(page, heading):
    """Of the first table under the heading: each name in the first column, with the cell beside it."""
    first_table = re.search(r"^\|---.*\n((?:\|.*\n?)+)", section(page, heading), re.MULTILINE)[1]
    cells = [line.split("|")[1:3] for line in first_table.splitlines()]
    names = [(name, beside.strip(" `")) for first, beside in cells for name in re.findall("`(.*?)`", first)]
    assert len(names) == len(dict(names)), "a name has two rows"
    return dict(names)


def keys_of(model):
    return {field.alias or name for name, field in model.model_fields.items()}


@pytest.mark.parametrize(
    ("page", "heading", "names"),
    [
        ("suite.md", "Keys", keys_of(RoutingSpec) | {"cases", "labels", "tools", "seeds", "$schema"}),
        ("suite.md", "Cases", keys_of(RoutingCase) | {"unreviewed"}),
        ("suite.md", "Episode", keys_of(Episode)),
        ("suite.md", "Seeds", keys_of(Heldout)),
        ("metrics.md", "Gates", keys_of(Gate)),
        ("sources.md", "Keys", keys_of(Source)),
        ("sources.md", "Formats", set(get_args(Format))),
        ("routers.md", "What it returns", {field.name for field in dataclasses.fields(public.Decision)}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_has_each_key_once(page, heading, names):
    assert set(rows(page, heading)) == names


@pytest.mark.parametrize(("heading", "model"), [("Episode", Episode), ("Seeds", Heldout)])
def test_defaults(heading, model):
    for key, default in rows("suite.md", heading).items():
        assert yaml.safe_load(default) == (None if getattr(model(), key) == () else getattr(model(), key))


def words_in_code(*pages):
    text = "".join((DOCS / page).read_text("utf-8") for page in pages)
    return set(re.findall(r"[.]?\w+", " ".join(re.findall("`([^`\n]*)`", text))))


def test_every_extension_and_phrasing_key_is_named():
    assert set(FORMATS) <= words_in_code("reference/sources.md")
    assert keys_of(PhrasingSpec) | keys_of(PhrasingCase) <= words_in_code("reference/phrasing.md")


@pytest.mark.parametrize("name", [name for name in public.__all__ if name.endswith(("er", "Cascade"))])
def test_every_argument_of_a_router_is_named(name):
    named = words_in_code("reference/routers.md", "reference/servers.md", "reference/embedders.md")
    parameters = inspect.signature(getattr(public, name)).parameters.values()
    assert {one.name for one in parameters if one.default is not one.empty} <= named


EVERY_FEATURE = """
tools: [{name: a, inputSchema: {}}, {name: b}]
mutating: [a]
episode: {}
replay: [router]
variants: [typos]
prices: {router: {input: 1, output: 1}}
cases:
  - {text: something, intent: a, slots: {x: 1}, forbidden: [b], answered_by: rules, sequence: [a]}
  - {text: what, clarify: true}
"""


def test_every_check_and_metric_has_a_row(load):
    suite = load(EVERY_FEATURE)
    assert set(rows("metrics.md", "Metrics")) == set(suite.metrics)
    assert set(rows("metrics.md", "Checks")) == {check.name for check in suite.checks} | {"error"}


# Links and paths


@by_name(PAGES)
def test_links(page):
    prose = re.sub(r"```.*?```|`.*?`", "code", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(([^)#]+\.md)", PAGES[0].read_text("utf-8")))
    assert linked == {page.relative_to(ROOT).as_posix() for page in PAGES[1:]}


def test_the_architecture_names_real_files_and_functions():
    text, package = (DOCS / "architecture.md").read_text("utf-8"), ROOT / "pytest_routecontract"
    paths = set(re.findall(r"`([\w/]+(?:\.py|/))`", text.partition("### Public data")[0]))
    assert [path for path in paths if not (package / path).exists() and not (ROOT / path).exists()] == []
    assert {f"{folder.parent.name}/" for folder in package.glob("*/__init__.py")} <= paths
    starts = re.findall(r"\| `([\w/]+\.py)` \| `(\w+)` \|", text)
    assert len(starts) >= 3
    for path, name in starts:
        assert re.search(rf"^(def|class) {name}\b", (package / path).read_text("utf-8"), re.MULTILINE), (path, name)


def test_the_scripts_that_figures_come_from_exist():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [path for path in re.findall(r"(?:benchmarks|tests)/[\w/]+\.py", text) if not (ROOT / path).exists()] == []
