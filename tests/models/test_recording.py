"""A baseline and its recording change together, and no response that was paid for is lost."""

import contextlib
import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from support.replayed import CASES, LABELS, OFF, ONLY, STRICT, UPDATE

ACCEPT = "--route-accept=intended"


def stored(replayed):
    folders = (replayed.baseline.parent, replayed.recording.parent)
    return {path: path.read_bytes() for folder in folders for path in folder.glob("*")}


def restore(replayed, files):
    for path in stored(replayed):
        path.unlink()
    for path, content in files.items():
        path.write_bytes(content)


def start_pytest(*flags):
    return subprocess.Popen(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *flags], stdout=subprocess.DEVNULL
    )


# Refused updates


def test_a_refused_live_update_changes_neither_file(replayed):
    replayed.label_for = lambda right: "chat" if right == "act" else right
    replayed.run(UPDATE)
    before = stored(replayed)
    replayed.label_for = lambda right: "chat" if right == "query" else right  # one is mended, and one breaks
    assert replayed.run(OFF, UPDATE) == (1, 3)
    assert stored(replayed) == before


def test_a_refused_update_adds_no_samples_to_a_recorded_request(replayed):
    replayed.suite(noisy=["router"])
    replayed.run(UPDATE)
    before = stored(replayed)
    replayed.label_for = lambda right: "chat" if right == "query" else right
    assert replayed.run(OFF, UPDATE)[0] == 1
    assert stored(replayed) == before


def test_a_refused_update_says_how_to_replace_the_responses_that_it_kept(replayed):
    replayed.run(UPDATE)
    replayed.router(prompt="Classify it.")
    replayed.label_for = lambda right: "chat"
    assert replayed.run(UPDATE) == (1, 3)
    replayed.label_for = lambda right: right
    assert replayed.run(UPDATE) == (1, 0)
    replayed.result.stdout.fnmatch_lines(["*pytest demo.routing.json --route-replay=off --route-update"])
    assert replayed.run(OFF, UPDATE) == (0, 3)
    replayed.result.stdout.no_fnmatch_line("*ask the model again*")
    assert replayed.run(ONLY) == (0, 0)


@pytest.mark.parametrize("bound", [{"ratchet": True}, {"max": 20}], ids=["ratchet", "max"])
def test_an_update_that_fails_a_gate_keeps_the_old_responses_and_the_new(replayed, bound):
    replayed.suite(gates=[{"metric": "tokens_per_case", **bound}])
    assert replayed.run(UPDATE) == (0, 3)
    replayed.router(prompt="Route it, with a prompt that is much, much longer.")
    assert replayed.run(UPDATE) == (1, 3)
    assert replayed.run(UPDATE) == (1, 0)
    replayed.router()
    assert replayed.run(ONLY, STRICT) == (0, 0)


def test_scoring_stored_observations_leaves_the_recording_alone(replayed):
    replayed.run(UPDATE, "--route-report=out")
    before = stored(replayed)
    replayed.baseline.unlink()
    assert replayed.project.command("score", "out", UPDATE)[0] == 0
    assert stored(replayed) == before


# Other processes


def test_two_updates_at_once_keep_each_others_responses(replayed):
    both_have_started = threading.Barrier(2)

    def label_for(right):
        both_have_started.wait(60)
        return right

    replayed.label_for = label_for
    replayed.suite(CASES[:2])
    processes = [start_pytest(UPDATE, "-k", f"{label} or ratchet") for label in ("[act]", "[chat]")]
    assert [process.wait(120) for process in processes] == [0, 0]
    assert replayed.run(ONLY, STRICT) == (0, 0)


@pytest.mark.skipif(os.name == "nt", reason="there are no signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_signal_loses_no_finished_sample(replayed, name):
    def label_for(right):
        if right == "query":
            process.send_signal(getattr(signal, name))
            process.wait(60)
        return right

    replayed.label_for = label_for
    process = start_pytest(UPDATE)
    assert process.wait(120) != 0
    replayed.label_for = lambda right: right
    assert replayed.run(UPDATE) == (0, 1)
    assert "\t" not in replayed.recording.read_text("utf-8")


# The file as it may be found


def test_a_line_that_a_kill_cut_off_is_passed_over(replayed):
    replayed.run(UPDATE)
    before = replayed.recording.read_bytes()
    replayed.recording.write_bytes(before + '\n\t{"case": "я'.encode()[:-1])
    assert replayed.run(ONLY, STRICT) == replayed.run(UPDATE) == (0, 0)
    assert replayed.recording.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "this line is not JSON"),
        (lambda text: text.partition("\n")[2], "this recording has no header"),
        (lambda text: text.replace('"version": 3', '"version": 4'), "Upgrade pytest-routecontract"),
        (lambda text: text.replace('"sample": 0', '"sample": -1'), "this recording is damaged at `sample`"),
    ],
    ids=["cut", "header", "version", "field"],
)
def test_a_damaged_recording_is_refused_and_not_overwritten(replayed, damage, message):
    replayed.run(UPDATE)
    replayed.recording.write_text(damage(replayed.recording.read_text("utf-8")), "utf-8")
    before = stored(replayed)
    assert replayed.run(UPDATE) == (2, 0)
    assert message in replayed.said
    assert stored(replayed) == before


def test_a_recording_that_windows_has_saved_replays(replayed):
    replayed.run(UPDATE)
    replayed.recording.write_bytes(b"\xef\xbb\xbf" + replayed.recording.read_bytes().replace(b"\n", b"\r\n"))
    assert replayed.run(ONLY, STRICT) == (0, 0)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_an_update_heals_a_merge_conflict(replayed):
    def record_side(name, mine):
        replayed.router(f"return lambda text: chat(text, seed={mine}.get(text.split()[-1]))")
        status = replayed.run(UPDATE)
        shutil.copy(replayed.recording, name)
        return status

    record_side("base", {})
    record_side("ours", {"act": 1, "chat": 1, "query": 1})
    record_side("theirs", {"act": 2, "chat": 2, "query": 2})
    assert subprocess.call(["git", "merge-file", "--diff3", "ours", "base", "theirs"]) > 0
    shutil.copy("ours", replayed.recording)

    assert replayed.run(ONLY) == (2, 0)
    assert "this recording has a merge conflict. Leave it as it is, and run pytest with --route-update" in replayed.said
    assert record_side("merged", {"act": 1, "chat": 2, "query": 3}) == (0, 1)
    assert len(replayed.entries()) == 3
    assert replayed.run(ONLY, STRICT) == (0, 0)


# Any order of events


@contextlib.contextmanager
def before_each_change(action):
    """Call `action(name)` whenever a baseline or a recording is about to be written, renamed or removed."""

    def watched(name):
        method = getattr(Path, name)

        def call(path, *args, **kwargs):
            is_change = name != "open" or args[:1] in (("wb",), ("ab",))
            if is_change and path.parent.name in ("baselines", "recordings"):
                action(name)
            return method(path, *args, **kwargs)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("open", "replace", "unlink"):
            patch.setattr(Path, name, watched(name))
        yield


def killed_states(replayed, *flags):
    """Run pytest, and give each state in which a kill could have left the files."""
    states = []
    with before_each_change(lambda name: states.append(stored(replayed))):
        replayed.run(*flags)
    return [state for number, state in enumerate(states) if state not in states[:number]]


def run_until_the_disk_is_full(replayed, writes, *flags):
    room = iter(range(writes))

    def write(name):
        if name == "open" and next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with before_each_change(write):
        return replayed.run(*flags)


def test_a_kill_at_any_moment_leaves_a_pair_that_agrees(replayed):
    replayed.label_for = lambda right: "chat"
    replayed.run(UPDATE)
    replayed.label_for = lambda right: right
    states = killed_states(replayed, OFF, UPDATE)
    assert len({state[replayed.baseline] for state in states}) == 2
    for state in states:
        restore(replayed, state)
        assert replayed.run(ONLY, STRICT) == (0, 0)
        assert replayed.run(UPDATE) == (0, 0)
        assert stored(replayed).keys() == {replayed.baseline, replayed.recording}


@pytest.mark.parametrize("writes", [0, 1])
def test_a_full_disk_changes_neither_file(replayed, writes):
    replayed.label_for = lambda right: "chat"
    replayed.run(UPDATE)
    before = stored(replayed)
    replayed.label_for = lambda right: right
    assert run_until_the_disk_is_full(replayed, writes, OFF, UPDATE) == (1, 3)
    assert "No space left on device. Make room on the disk." in replayed.said
    assert stored(replayed) == before


FLAGS = st.sampled_from([(UPDATE,), (UPDATE, OFF), (ACCEPT,), (ACCEPT, OFF)])
PROMPTS = st.sampled_from(["Route it.", "Sort it.", "Label it."])
SIZES = st.integers(2, 3)
WRONG = st.frozensets(st.sampled_from(LABELS))


class Team(RuleBasedStateMachine):
    """Before each update, the prompt, the cases and the model's answers may all change."""

    def __init__(self, replayed):
        super().__init__()
        self.replayed = replayed
        restore(replayed, {})

    def edit(self, prompt, size, wrong=frozenset()):
        self.replayed.router(prompt=prompt)
        self.replayed.suite(CASES[:size])
        self.replayed.label_for = lambda right: "other" if right in wrong else right

    def passes(self, router):
        self.edit(*router)
        return self.replayed.run(ONLY, STRICT) == (0, 0)

    @initialize(wrong=WRONG)
    def first_update(self, wrong):
        self.recorded = "Route it.", 2
        self.edit(*self.recorded, wrong)
        assert self.replayed.run(UPDATE) == (0, 2)

    @rule(prompt=PROMPTS, size=SIZES, wrong=WRONG, flags=FLAGS)
    def update(self, prompt, size, wrong, flags):
        self.edit(prompt, size, wrong)
        if self.replayed.run(*flags)[0] == 0:
            self.recorded = prompt, size
        else:
            assert self.replayed.run()[1] == 0, "a response was paid for, and lost"
        assert self.passes(self.recorded)

    @rule(label=st.sampled_from(LABELS[:2]), wrong=WRONG)
    def update_one_case(self, label, wrong):
        self.edit(*self.recorded, wrong)
        self.replayed.run(UPDATE, OFF, "-k", f"[{label}]")
        assert self.passes(self.recorded)

    @rule(prompt=PROMPTS, size=SIZES, wrong=WRONG, flags=FLAGS, writes=st.integers(0, 4))
    def update_on_a_full_disk(self, prompt, size, wrong, flags, writes):
        self.edit(prompt, size, wrong)
        if run_until_the_disk_is_full(self.replayed, writes, *flags)[0] == 0:
            self.recorded = prompt, size
        assert self.passes(self.recorded)

    @rule(prompt=PROMPTS, size=SIZES, wrong=WRONG, flags=FLAGS, moment=st.integers(1, 8))
    def killed_update(self, prompt, size, wrong, flags, moment):
        self.edit(prompt, size, wrong)
        baseline = self.replayed.baseline.read_bytes()
        states = [stored(self.replayed), *killed_states(self.replayed, *flags)]
        restore(self.replayed, states[-moment % len(states)])
        # If the baseline is the same, the kill may have come before the update took effect, or after.
        if self.replayed.baseline.read_bytes() != baseline or not self.passes(self.recorded):
            self.recorded = prompt, size
            assert self.passes(self.recorded)


def test_the_last_recorded_router_always_passes(replayed):
    examples = int(os.environ.get("ROUTECONTRACT_EXAMPLES", "6"))
    run_state_machine_as_test(lambda: Team(replayed), settings=settings(max_examples=examples, stateful_step_count=8))
