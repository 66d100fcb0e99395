import pytest
from support.own_router import conftest, many


@pytest.mark.parametrize("flags", [[], ["--route-concurrency=3"]])
def test_an_async_router_keeps_one_loop(project, flags):
    many(project, 6)
    conftest(
        project,
        """
        import asyncio
        loops = set()
        async def route(text):
            loops.add(asyncio.get_running_loop())
            await asyncio.sleep(0)
            return text if len(loops) == 1 else "another loop"
        """,
    )
    project.run(*flags).assert_outcomes(passed=7)


@pytest.mark.parametrize("flags", [[], ["--route-concurrency=3"], ["--asyncio-mode=auto"]])
def test_an_async_router_runs_on_the_loop_of_its_async_fixture(project, flags):
    pytest.importorskip("pytest_asyncio", "0.24", reason="loop_scope came with pytest-asyncio 0.24")
    many(project, 4)
    project.write("test_a.py", "import pytest\n@pytest.mark.asyncio\nasync def test_before(): assert True")
    project.write(
        "conftest.py",
        """
        import asyncio, pytest_asyncio
        @pytest_asyncio.fixture(scope="session", loop_scope="session")
        async def router():
            home = asyncio.get_running_loop()
            async def route(text):
                return text if asyncio.get_running_loop() is home else "another loop"
            return route
        """,
    )
    options = ["-p", "asyncio", "-o", "asyncio_default_fixture_loop_scope=function", *flags]
    project.pytester.runpytest_subprocess("test_a.py", "demo.routing.json", *options).assert_outcomes(passed=6)


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_concurrent_run_that_stops_early_ends_cleanly(project, kind):
    many(project, 200)
    wait = "time.sleep" if kind == "def" else "await asyncio.sleep"
    conftest(
        project, f"import asyncio, time\n{kind} route(text):\n    {wait}(0.3 * (text != 't0'))\n    return 'wrong'"
    )
    result = project.pytester.runpytest_subprocess("--route-concurrency=4", "-x", timeout=60)
    result.assert_outcomes(failed=2)
    assert not result.stderr.str()
