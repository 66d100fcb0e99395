"""Whatever runs for a sealed case, at whatever time, does not show it."""

import pytest

CASES = [{"id": f"c{number}", "text": f"hush {number}", "intent": "x"} for number in range(3)]
LOUD = "--route-sealed", "-vv", "-rA", "-l", "-W", "default", "-o", "junit_logging=all", "--log-file=log.txt"

TALKATIVE = """
    import asyncio, atexit, logging, os, subprocess, sys, threading, time, warnings, pytest

    seen, tasks, ended = [], [], threading.Event()

    def shout(text):
        print(text), print(text, file=sys.stderr), logging.error(text), warnings.warn(text), os.write(1, text.encode())

    def fail(text, seconds):
        time.sleep(seconds)
        shout(text)
        raise ValueError(text)

    def chatter(text):
        while not ended.wait(0.002):
            print(text), logging.error(text)

    def pytest_unconfigure():
        ended.set()
        time.sleep(0.1)

    async def fail_soon(text):
        raise ValueError(text)

    class Garbage(list):
        def __del__(self):
            raise ValueError(self[0])

    async def route(text):
        seen.append(text)
        shout(text)
        subprocess.run(["echo", text], check=True)
        for seconds in (0, 0.2):
            threading.Thread(target=fail, args=(text, seconds), name=text).start()
        threading.Thread(target=chatter, args=(text,), daemon=True).start()
        tasks.append(asyncio.ensure_future(fail_soon(text)))
        await asyncio.sleep(0)
        cycle = Garbage([text])
        cycle.append(cycle)
        atexit.register(shout, text)
        return "x"

    @pytest.fixture(scope="session")
    def router():
        yield route
        shout(str(seen))
        raise KeyError(seen)
"""


@pytest.fixture(autouse=True)
def sealed(project):
    project.suite(CASES, sealed=True)
    project.answer()


def shown(project, result):
    files = [*project.path.glob("out/*"), project.path / "junit.xml", *project.path.glob("log*.txt")]
    return result.stdout.str() + result.stderr.str() + "".join(path.read_text("utf-8") for path in files)


@pytest.mark.parametrize("flags", [[], ["-s", "--log-cli-level=DEBUG"], ["-n", "1"]])
def test_threads_tasks_teardown_and_exit(project, flags):
    project.write("conftest.py", TALKATIVE)
    project.write("test_z.py", "def test_shares_the_router(router): print('an open test')")
    result = project.pytester.runpytest_subprocess(
        *LOUD, "--route-report=out", "--junitxml=junit.xml", "--route-update", *flags, timeout=120
    )
    assert [line for line in shown(project, result).splitlines() if "hush" in line] == []
    result.stdout.fnmatch_lines_random(
        ["*its teardown raised KeyError*", "*a thread or a destructor raised ValueError*", "*an open test*"]
    )
    assert project.result()["metrics"]["full_accuracy"] == 1


def test_a_thread_that_prints_as_soon_as_pytest_stops_capturing(project):
    project.write(
        "conftest.py",
        """
        import sys, threading, pytest
        seen = []

        @pytest.fixture(scope="session")
        def router():
            return lambda text: seen.append(text) or "x"

        def say():
            print(seen), sys.stderr.writelines(seen)

        @pytest.hookimpl(wrapper=True, tryfirst=True)
        def pytest_runtest_makereport():
            thread = threading.Thread(target=say)
            thread.start(), thread.join()
            return (yield)
        """,
    )
    result = project.pytester.runpytest_subprocess(*LOUD, "--junitxml=junit.xml", "--route-update")
    assert (result.ret, "hush" in shown(project, result)) == (0, False)


def test_a_teardown_after_ctrl_c(project):
    project.write(
        "conftest.py",
        """
        import logging, pytest
        @pytest.fixture(scope="session")
        def router():
            seen = []
            def route(text):
                seen.append(text)
                raise KeyboardInterrupt
            yield route
            print(seen), logging.error(seen)
        """,
    )
    result = project.pytester.runpytest_subprocess(*LOUD, "--junitxml=junit.xml")
    assert (result.ret, "hush" in shown(project, result)) == (2, False)


def test_a_variant_that_prints_and_logs(project):
    project.suite(CASES, sealed=True, variants=["rules.py:longer"])
    project.write(
        "rules.py",
        """
        import logging, warnings
        def longer(text, random):
            print(text), logging.error(text), warnings.warn(text)
            return text + " please"
        """,
    )
    project.write("conftest.py", "import pytest\nrouter = pytest.fixture(name='router')(lambda: lambda text: 'x')")
    result = project.run(*LOUD, "-s", "--route-update")
    assert (result.ret, "hush" in shown(project, result)) == (0, False)


def test_a_stage_that_is_named_after_the_text(project):
    attempts = [{"stage": "rules", "latency_ms": 1}, {"stage": "cache: hush 0", "latency_ms": 1}]
    project.answer(c0={"intent": "x", "stage": "cache: hush 0", "attempts": attempts})
    result = project.run(*LOUD)
    assert "hush" not in shown(project, result)
    result.stdout.fnmatch_lines_random(["stage rules*", "stage (sealed)*"])


def test_a_fixtures_error_is_shown_until_a_sealed_case_has_run(project):
    project.suite(CASES, sealed=True, routers=["router", "other"])
    project.write(
        "conftest.py",
        """
        import pytest
        seen = []
        router = pytest.fixture(name="router")(lambda: lambda text: seen.append(text) or "x")
        @pytest.fixture
        def other():
            raise OSError(f"no room after {seen}")
        """,
    )
    result = project.run(*LOUD)
    assert "hush" not in shown(project, result)
    result.stdout.fnmatch_lines(["its fixture raised OSError. Run this test alone*"])
    project.run(*LOUD, "-k", "other").stdout.fnmatch_lines(["OSError: no room after [[]]"])


def test_a_test_that_comes_later_has_its_logs(project):
    with (project.path / "conftest.py").open("a", encoding="utf-8") as conftest:
        conftest.write("def pytest_collection_finish(session): session.items.reverse()")
    project.write("test_z.py", "import logging\ndef test_log(caplog): logging.error('a'); assert caplog.messages")
    project.run("--route-sealed", "--route-update")
    assert project.tests()["test_log"] == "passed"
    assert list(project.tests()).index("router[sealed]") < list(project.tests()).index("test_log")


def test_the_hint_for_a_misspelt_marker_has_no_sealed_tag(project):
    project.suite([{**CASES[0], "tags": ["hush"]}], name="hidden.routing", sealed=True)
    result = project.run("-m", "tag_hash")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "hush" not in result.stdout.str() + result.stderr.str()
