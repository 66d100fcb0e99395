import re
import shutil
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.own_router import ready_made

from pytest_routecontract import CommandRouter, Phrase
from pytest_routecontract.core.errors import RouterError

COMMAND = [sys.executable, "-S", str(Path(__file__).with_name("moody_router.py"))]

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")


@pytest.fixture
def router():
    with CommandRouter(COMMAND, env={"MY_API_KEY": "hunter2hunter2"}) as router:
        yield router


def ends(pid):
    for _ in range(500):
        try:
            if ") Z" in Path(f"/proc/{pid}/stat").read_text("utf-8"):
                return True
        except OSError:
            return True
        time.sleep(0.02)
    return False


def test_one_process_answers_every_case(router):
    first, second = router("при\nвет\u2028", context={"a": 1}), router("noisy")
    assert first.slots["question"] == {"text": "при\nвет\u2028", "history": [], "context": {"a": 1}, "steps": []}
    assert first.slots["pid"] == second.slots["pid"]
    assert router.phrase({"rule": "вода"}) == Phrase("вода", fallback=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("crash", "exited with status 3"),
        ("junk", "'Loading model...', which is not a line of JSON"),
        ("junk", 'An answer is JSON, as in "timer"'),
        ("chatter", "'oops', which is not a line of JSON"),
        ("log", "unknown field 'level'"),
        ("failure", "reported an error: 'no model'"),
        ("endless", "wrote a line of more than 16 MB"),
        ("flood", "'y', which is not a line of JSON"),
    ],
)
def test_an_error_fails_its_case_and_the_next_gets_a_fresh_process(router, text, cause):
    before = router("hello").slots["pid"]
    with pytest.raises(RouterError) as error:
        router(text)
    assert cause in str(error.value)
    assert f"working on '{text}' with ***" in str(error.value)
    after = router("again").slots
    assert after["question"]["text"] == "again"
    assert after["pid"] != before


def test_a_second_line_is_never_taken_for_the_next_answer(router):
    with pytest.raises(RouterError, match="a line too many"):
        router("twice")
        time.sleep(0.2)
        router("next")
    assert router("again").slots["question"]["text"] == "again"


@needs_proc
def test_a_hang_is_killed_with_its_children():
    with CommandRouter(COMMAND, timeout=0.5, startup=20) as router:
        pids = router("spawn").slots
        with pytest.raises(RouterError, match=r"(?s)no answer within 0\.5 s.*working on 'hang'"):
            router("hang")
        assert ends(pids["pid"])
        assert ends(pids["child"])
        assert router("again").intent == "echo"


def test_a_program_that_reads_nothing_times_out_on_a_long_case():
    router = CommandRouter(COMMAND, env={"START_DELAY": "60"}, timeout=0.2)
    with pytest.raises(RouterError, match="no answer within"):
        router("x" * 1_000_000)


def test_startup_is_added_to_the_first_deadline():
    with CommandRouter(COMMAND, env={"START_DELAY": "0.3"}, timeout=0.1, startup=20) as router:
        assert router("hi").intent == "echo"


def test_threads_get_their_own_answers(router):
    texts = [str(number) for number in range(100)]
    with ThreadPoolExecutor(8) as pool:
        assert [decision.slots["question"]["text"] for decision in pool.map(router, texts)] == texts


def test_closing_lets_the_program_finish(tmp_path):
    with CommandRouter(COMMAND, cwd=tmp_path, env={"GOODBYE": "done"}) as router:
        router("hi")
    assert (tmp_path / "done").exists()


@needs_proc
@pytest.mark.parametrize("ending", ["pass", "del router", "os.kill(os.getpid(), 9)", "os._exit(1)"])
def test_nothing_outlives_a_run_that_never_closes_the_router(ending):
    script = f"""
import os
from pytest_routecontract import CommandRouter
router = CommandRouter({COMMAND!r})
slots = router("spawn").slots
print(slots["pid"], slots["child"], flush=True)
{ending}
"""
    run = subprocess.run([sys.executable, "-X", "dev", "-c", script], capture_output=True, text=True, check=False)
    assert run.stderr == ""
    assert [ends(pid) for pid in run.stdout.split()] == [True, True]


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(RouterError, match=r"cannot start \./nope in"):
        CommandRouter(["./nope"], cwd=tmp_path)("hi")
    with pytest.raises(TypeError, match="a list of the program and its arguments"):
        CommandRouter("./router --jsonl")


def test_settings_hold_no_folder_and_no_key(tmp_path):
    router = CommandRouter([tmp_path / "router", f"--model={tmp_path / 'm.bin'}", "--api-key", "a", "--token=b", "-v"])
    assert router.settings["command"] == ["router", "--model=m.bin", "--api-key", "***", "--token=***", "-v"]


def test_a_relative_program_is_found_from_cwd():
    python = Path(sys.executable)
    with CommandRouter([f"./{python.name}", "-c", "input(); print('null')"], cwd=python.parent) as router:
        assert router("hi").refused


@needs_proc
def test_an_endless_stderr_fills_neither_disk_nor_memory():
    script = """
import resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
input()
for _ in range(1000): sys.stderr.write("a" * 2**16)
sys.exit("the last words")
"""
    tracemalloc.start()
    try:
        with pytest.raises(RouterError, match="the last words") as error:
            CommandRouter([sys.executable, "-S", "-c", script])("hi")
        assert tracemalloc.get_traced_memory()[1] < 2**21
    finally:
        tracemalloc.stop()
    assert len(str(error.value)) < 2500


@pytest.mark.skipif(sys.platform == "win32", reason="imitates Windows with a shell script")
def test_a_program_is_looked_up_with_the_extensions_of_windows(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/runner.cmd").write_text("#!/bin/sh\nread _; echo '\"act\"'\n")
    (tmp_path / "bin/runner.cmd").chmod(0o755)
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, path: which(f"{name}.cmd", path=path))
    with CommandRouter(["runner"], cwd=tmp_path, env={"PATH": "bin"}) as router:
        assert router("hi").intent == "act"


# In whole runs


ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_javascript_router_of_the_docs(pytester, few_plugins):
    (source,) = re.findall(r"```js\n(.*?)```", (ROOT / "docs/guide/routers.md").read_text("utf-8"), re.DOTALL)
    pytester.makefile(".js", router=source)
    ready_made(pytester, 'CommandRouter(["node", "router.js"])')
    pytester.makefile(
        ".routing.yaml",
        demo="""
        cases:
          - {id: tea, text: "чай, 5 min", intent: timer, slots: {minutes: 5}}
          - {id: vague, text: that thing, clarify: true}
          - {id: words, text: ten minutes, intent: timer}
        """,
    )
    assert pytester.runpytest_subprocess("--route-update").ret == 0

    pytester.makefile(".js", router=source.replace("Number(minutes[1])", "60"))
    result = pytester.runpytest_subprocess("-m", "routing")
    assert result.ret == 1
    assert result.parseoutcomes()["xfailed"] == 1
    result.stdout.fnmatch_lines(["FAILED*tea*"])


def test_a_service_phrases(pytester, few_plugins, server):
    ready_made(pytester, f"HttpRouter({server.sends('Выпей воды.').url!r})", name="phraser")
    pytester.makefile(".phrasing.yaml", demo="cases: [{id: water, input: water, topic: [вода]}]")
    assert pytester.runpytest_subprocess("-m", "phrasing").ret == 0
    assert server.seen[0]["body"] == {"input": "water"}
