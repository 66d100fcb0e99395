"""A project whose router the test writes."""

import json


def conftest(project, body, scope="session"):
    project.write("helper.py", body)
    fixture = f"import pytest\n@pytest.fixture(scope={scope!r})\ndef router():\n    return route\n"
    project.write("conftest.py", (project.path / "helper.py").read_text("utf-8") + "\n" + fixture)


def many(project, number, **keys):
    project.suite([{"id": f"c{n}", "text": f"t{n}", "intent": f"t{n}"} for n in range(number)], **keys)


def ready_made(pytester, router, name="router"):
    pytester.makeconftest(f"""
        import pytest
        from pytest_routecontract import *

        @pytest.fixture(scope="session")
        def {name}():
            return {router}
    """)


def act_suite(pytester, count):
    cases = [{"id": f"case-{number}", "text": f"text {number}", "intent": "act"} for number in range(count)]
    pytester.makefile(".routing.json", demo=json.dumps({"cases": cases}))
