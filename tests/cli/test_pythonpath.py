"""The commands find the modules that pytest's `pythonpath` lets a run find."""

import sys

import pytest

from pytest_routecontract.cli import main

PYPROJECT = '[tool.pytest.ini_options]\npythonpath = ["{}"]\n'


@pytest.fixture
def check(write):
    def check(settings, *paths):
        suite = "labels: shop_labels:LABELS\ncases: {text: pay, intent: pay}"
        write({"shop/src/shop_labels.py": "LABELS = ['pay']", "shop/tests/s.routing.yaml": suite, **settings})
        before = sys.path.copy()
        status = main(["check", *paths])
        assert sys.path == before
        return status

    yield check
    sys.modules.pop("shop_labels", None)


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"pytest.ini": ""}, 2),
        ({"pyproject.toml": PYPROJECT.format("shop/src")}, 0),
        ({"pytest.ini": "[pytest]\npythonpath = lib shop/src"}, 0),
        ({"tox.ini": "[pytest]\npythonpath =\n  lib\n  shop/src"}, 0),
        ({"setup.cfg": "[tool:pytest]\npythonpath = shop/src", "tox.ini": "[tox]"}, 0),
        ({"pytest.ini": "[pytest]", "pyproject.toml": PYPROJECT.format("shop/src")}, 2),
    ],
)
def test_the_file_that_pytest_would_read(check, settings, status):
    assert check(settings) == status


@pytest.mark.parametrize("path", ["shop", "shop/tests/s.routing.yaml"])
def test_the_settings_above_a_named_suite(check, path):
    assert check({"pytest.ini": "[pytest]", "shop/pyproject.toml": PYPROJECT.format("src")}, path) == 0


@pytest.mark.parametrize("settings", [{"pyproject.toml": "[tool"}, {"setup.cfg": "[pytest]"}, {"tox.ini": b"\xff"}])
def test_settings_that_pytest_cannot_read(check, capsys, settings):
    assert check(settings) == 2
    assert "pytest cannot read its settings" in capsys.readouterr().err
