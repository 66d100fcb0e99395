import os
from pathlib import Path

import pytest


def only_the_examples(config):
    """`pytest -m routing` in this checkout should be quick, and work without the development extras."""
    return config.option.markexpr in ("routing", "phrasing")


def pytest_ignore_collect(config):
    return only_the_examples(config) or None


def pytest_configure(config):
    if not only_the_examples(config):
        # pytester forgets what a run imports, and libyaml's binding keeps the classes of the first `yaml` it saw.
        import yaml  # noqa: F401
        from hypothesis import settings

        settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
        settings.load_profile("quick")
        for name in ("model_server", "project", "repository", "suite_files"):
            config.pluginmanager.import_plugin(f"support.{name}")
        config.addinivalue_line("markers", "also_with_xdist: run in an xdist worker too, since data crosses from it")


@pytest.fixture(scope="session", autouse=True)
def at_a_desk():
    """The runs that the tests start are in CI only where a test says so."""
    from pytest_routecontract.base.services import SERVICES

    with pytest.MonkeyPatch.context() as patch:
        for name in ("CI", "BUILD_NUMBER", "GITHUB_EVENT_PATH"):
            patch.delenv(name, raising=False)
        for name in (name for service in SERVICES for name in (service.sign, *service.bases)):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets; see CONTRIBUTING.md."""
    folder = os.environ.get("ROUTECONTRACT_DATA")
    if not folder:
        pytest.skip("set ROUTECONTRACT_DATA to the folder of public data sets")
    return Path(folder).resolve()
