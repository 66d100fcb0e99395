"""The user's process is left as it was found."""

APP = """
audit = open("audit.log", "w")
def route(text):
    audit.write(text)
    return "act"
"""


def test_what_an_application_wrote_to_an_open_file_is_kept(project):
    project.write("app.py", APP)
    project.write("conftest.py", "import app, pytest\n@pytest.fixture\ndef router(): return app.route")
    project.suite([{"text": "lamp on", "intent": "act"}])
    assert project.pytester.runpytest_subprocess("-m", "routing").ret == 0
    assert (project.path / "audit.log").read_text() == "lamp on"


def test_a_router_and_another_test_get_pythons_own_collector(project):
    state = "(gc.get_threshold(), gc.get_freeze_count())"
    project.write("app.py", f"import gc\nAT_START = {state}\ndef route(_): return str({state} == AT_START)")
    project.write("conftest.py", "import app, pytest\n@pytest.fixture\ndef router(): return app.route")
    project.write("test_own.py", "def test_it(router): assert router('') == 'True'")
    project.suite([{"text": "unchanged?", "intent": "True"}])
    project.pytester.runpytest_subprocess().assert_outcomes(passed=3)
