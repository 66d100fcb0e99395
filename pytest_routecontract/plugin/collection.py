"""A suite file as pytest items."""

import dataclasses
import re
import types
from collections.abc import Iterator
from pathlib import Path

import pytest

from ..report.text import printable_lines
from ..scoring.baseline import read_baseline
from ..scoring.heldout import has_heldout_check
from ..suite.errors import InputError, suggest
from ..suite.suites import RoutingSuite, Suite
from .contract import Contract
from .items import CaseItem, HeldoutItem, OrphanItem, SealedItem, SealedNotice
from .state import item_id, suite_at
from .worker import Worker

_PLACEHOLDER = "<case>"


def collect(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if path.suffix != ".jsonl":
        Worker.of(parent.config)
        return SuiteFile.from_parent(parent, path=path)
    suite_name = path.stem.rpartition(".")[0]
    if any((path.parents[1] / f"{suite_name}.{form}").exists() for form in ("yaml", "yml", "json")):
        return None
    return OrphanFile.from_parent(parent, path=path)


class OrphanFile(pytest.File):
    """A baseline whose suite is gone."""

    def collect(self) -> Iterator[pytest.Item]:
        item = OrphanItem.from_parent(self, name="ratchet")
        item.add_marker(self.path.name.split(".")[-3])
        yield item


class SuiteFile(pytest.Module):
    """A made-up module, because only a module's functions can have fixtures."""

    suite: Suite

    def _getobj(self) -> types.ModuleType:
        return types.ModuleType(self.path.stem)

    def collect(self) -> list[pytest.Item]:
        try:
            self.suite = suite_at(self.config, self.path)
            self.add_marker(self.suite.kind)
            return list(self._items())
        except InputError as error:
            raise self.CollectError(printable_lines(str(error))) from None

    def _items(self) -> Iterator[pytest.Item]:
        suite, worker = self.suite, Worker.of(self.config)
        templates = {name: template for fixture in suite.routers for name, template in self._templates(fixture)}
        router_marks = {router: worker.marker("router", router) for router in templates}
        if suite.spec.sealed and not self.config.option.route_sealed:
            yield SealedNotice.from_parent(self, name="sealed")
            return
        if isinstance(suite, RoutingSuite) and has_heldout_check(suite):
            yield HeldoutItem.from_parent(self, name="heldout", suite=suite)
        for router, template in templates.items():
            baseline = read_baseline(suite.baseline_path(router))
            contract = Contract(self.session, suite, router, baseline, collected=list(templates))
            marks = [router_marks[router], worker.marker("router", router.partition("-")[0])]
            if suite.spec.sealed:
                yield self._copy(template, SealedItem, contract, "", marks)
                continue
            for case_id, case in suite.cases.items():
                yield self._copy(
                    template, CaseItem, contract, case_id, marks + [worker.marker(*f) for f in case.facets()]
                )

    def _templates(self, fixture: str) -> Iterator[tuple[str, pytest.Function]]:
        """Have pytest collect a test that uses the fixture. It gives one for each of the fixture's parameters."""
        episode = self.suite.spec.episode if isinstance(self.suite, RoutingSuite) else None
        fixtures = [fixture, *([episode.executor] if episode and episode.executor else [])]

        @pytest.mark.usefixtures(*fixtures)
        @pytest.mark.parametrize((), [()], ids=[_PLACEHOLDER])
        def template() -> None: ...

        template.__test__ = True  # type: ignore[attr-defined]  # whatever python_functions says
        setattr(self.obj, fixture, template)
        for test in self.ihook.pytest_pycollect_makeitem(collector=self, name=fixture, obj=template):
            for name in fixtures:
                if name not in test._fixtureinfo.name2fixturedefs:
                    raise self._no_such_fixture(name)
            parameters = [re.sub(r"\W", "_", part) for part in test.callspec._idlist if part != _PLACEHOLDER]
            yield "-".join([fixture, *parameters]), test

    def _no_such_fixture(self, name: str) -> InputError:
        conftests = [plugin for plugin in self.config.pluginmanager.get_plugins() if "conftest" in str(plugin)]
        manager = self.session._fixturemanager
        defined = {other for module in conftests for other in dir(module) if manager.getfixturedefs(other, self)}
        hint = f" {suggest(name, defined)}" if defined else ""
        remedy = (
            f"To define it, write in a conftest.py beside the suite:\n\n@pytest.fixture\ndef {name}():\n    return ..."
        )
        return InputError(self.path, f"there is no fixture named {name!r}.{hint}\n{remedy}")

    def _copy(
        self,
        template: pytest.Function,
        kind: type[CaseItem],
        contract: Contract,
        case_id: str,
        marks: list[pytest.Mark],
    ) -> CaseItem:
        """What `parametrize` would make, but faster, and with an id that stays readable outside ASCII."""
        brackets = item_id(self.suite, case_id)
        callspec = dataclasses.replace(template.callspec, _idlist=[brackets], marks=[*template.callspec.marks, *marks])
        item = kind.from_parent(
            self,
            name=f"{contract.router}[{brackets}]",
            originalname=contract.router,
            callobj=_no_body,
            callspec=callspec,
            fixtureinfo=template._fixtureinfo,
        )
        item.contract, item.case_id = contract, case_id
        return item


def _no_body() -> None:
    """A case's item asks its router itself."""
