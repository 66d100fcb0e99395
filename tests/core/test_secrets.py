import json

import pytest
from support.own_router import conftest, many


def test_no_key_reaches_a_report_or_a_baseline(project, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "SECRET-in-the-environment")
    conftest(
        project,
        """
        import os
        WORD = "SEC" + "RET"
        def route(text):
            if "lamp" in text:
                raise PermissionError(f"bad key {os.environ['ACME_API_KEY']}, {WORD}-by-name or Bearer {WORD}12345")
            return {"intent": "query", "request": {"headers": {"Authorization": WORD}, "max_tokens": 5}}
        route.settings = {
            "api_key": WORD + "-by-name", "url": f"http://me:{WORD}@localhost/v1?token={WORD}", "max_tokens": 5
        }
        """,
    )
    output = project.run("--route-update", "-v").stdout.str()
    written = [*project.path.glob("out/*"), project.baseline(), project.path / "junit.xml"]
    assert "SECRET" not in output + "".join(path.read_text("utf-8") for path in written)
    assert json.loads(project.baseline().read_text("utf-8").split("\n")[0])["settings"]["max_tokens"] == 5


def everything_written(project, result):
    files = [*project.path.glob("out/*"), *project.path.glob("baselines/*"), project.path / "junit.xml"]
    return result.stdout.str() + "".join(path.read_text("utf-8") for path in files)


def test_checks_see_the_raw_answer_and_reports_do_not(project, monkeypatch):
    monkeypatch.setenv("PARTITION_KEY", "customer_id")
    many(project, 2, checks=["rules.py:raw"])
    project.write(
        "rules.py",
        """
        def raw(case, answer):
            assert (answer.extra["column"], answer.extra["first_token"]) == ("customer_id", "Hello")
            if case.id == "c1":
                return "it sent " + answer.extra["api_key"]
        """,
    )
    fields = "column='customer_id', first_token='Hello', api_key='SEC' + 'RET-1234'"
    conftest(project, f"route = lambda text: dict(intent=text, {fields})")
    result = project.run()
    assert (project.tests()["router[c0]"], project.tests()["router[c1]"]) == ("passed", "failure")
    result.stdout.fnmatch_lines(["failed *it sent [*][*][*]"])
    assert "SECRET" not in everything_written(project, result)


@pytest.mark.parametrize(
    "body",
    [
        "pytest.skip(TEXT)",
        "pytest.xfail(TEXT)",
        "pytest.fail(TEXT)",
        "return lambda text: pytest.skip(TEXT)",
        "return lambda text: pytest.xfail(TEXT)",
        "yield str; raise OSError(TEXT)",
    ],
)
def test_no_key_in_a_skip_reason_or_a_teardown_reaches_a_report(project, monkeypatch, body):
    monkeypatch.setenv("ACME_API_KEY", "SECRET-in-the-environment")
    text = "'cannot log in with ' + os.environ['ACME_API_KEY']"
    project.write("conftest.py", f"import os, pytest\nTEXT = {text}\n@pytest.fixture\ndef router():\n    {body}")
    written = everything_written(project, project.run("-rA", "-vv", "-l"))
    assert "cannot log in with ***" in written
    assert "SECRET" not in written
