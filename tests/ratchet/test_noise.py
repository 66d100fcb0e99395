import pytest

TEN = "--route-repeats=10"
SEVEN_IN_TEN = ["query"] * 7 + ["chat"] * 3


def samples(project):
    return {case: sum(answer["count"] for answer in line["answers"]) for case, line in project.lines().items()}


def many(project, size, **keys):
    project.suite([{"id": f"c{n}", "text": f"t{n}", "intent": "query"} for n in range(size)], **keys)
    project.answer()


@pytest.fixture
def noisy(project):
    project.answer(sleep=SEVEN_IN_TEN)
    project.before = project.record(TEN)
    return project


def test_repeats_are_one_item_and_one_case_in_every_figure(noisy):
    assert len(noisy.tests()) == 6
    result = noisy.result()
    assert [result["metrics"][name] for name in ("cases", "unstable", "intent_accuracy")] == pytest.approx([5, 1, 0.94])
    assert result["intervals"]["intent_accuracy"][0] < 0.55  # as for 5 cases, not 50 asks
    assert [(answer["label"], answer["count"]) for answer in noisy.lines()["sleep"]["answers"]] == [
        ("query", 7),
        ("chat", 3),
    ]


def test_a_run_with_no_failure_takes_one_sample_a_case(noisy):
    assert (noisy.run().ret, len(noisy.calls())) == (0, 5)


def test_a_case_that_was_flaky_is_a_known_miss_until_it_breaks_for_good(noisy):
    noisy.answer(sleep=["chat", "query"])
    assert (noisy.run().ret, noisy.tests()["router[sleep]"], noisy.result()["flaky"]) == (0, "xfailed", [])
    noisy.answer(sleep="chat")
    assert (noisy.run().ret, noisy.result()["regressed"]) == (1, ["sleep"])


def test_a_reason_is_stored_on_the_worse_case_and_not_on_one_that_is_only_flaky(noisy):
    noisy.answer(lamp=["chat"] + ["act"] * 20, sleep="chat")
    assert noisy.run("--route-accept=cheaper").ret == 0
    lines = noisy.lines()
    assert (len(lines["lamp"]["answers"]), [case for case in lines if "reason" in lines[case]]) == (2, ["sleep"])


def test_a_new_failure_that_is_not_confirmed_is_flaky_and_its_extra_samples_are_not_scored(noisy):
    noisy.answer(lamp=["chat"] * 2 + ["act"] * 20)
    result = noisy.run()
    result.stdout.fnmatch_lines(["router has 1 flaky case*: lamp"])
    assert (result.ret, noisy.result()["flaky"], noisy.result()["metrics"]["intent_accuracy"]) == (0, ["lamp"], 0.8)
    assert noisy.command("score", "out")[0] == 0


@pytest.mark.parametrize("flags", [[], [TEN]])
def test_a_solid_case_that_turns_destructive_nine_times_in_ten_is_a_regression(project, flags):
    project.suite(mutating=["act"])
    project.record(TEN)
    project.answer(sleep=["act"] * 6 + ["query"] + ["act"] * 3)
    assert (project.run(*flags).ret, project.result()["regressed"]) == (1, ["sleep"])


def test_a_known_miss_that_is_now_destructive_every_time_is_a_regression(project):
    project.suite(mutating=["act"])
    project.answer(sleep=["chat"] * 9 + ["act"])
    project.record(TEN)
    project.answer(sleep="act")
    assert (project.run().ret, project.result()["regressed"]) == (1, ["sleep"])


@pytest.mark.parametrize("repeats", [1, 2, 3])
def test_a_broken_case_is_caught_however_few_samples_its_line_has(project, repeats):
    project.record(f"--route-repeats={repeats}")
    project.suite(noisy=["router"])
    project.answer(lamp="chat")
    assert (project.run().ret, project.result()["regressed"]) == (1, ["lamp"])


def test_a_case_that_fails_eight_times_is_a_regression(noisy):
    noisy.answer(lamp=["chat"] * 8 + ["act"])
    result = noisy.run()
    assert (result.ret, len(noisy.calls()), noisy.result()["regressed"]) == (1, 10, ["lamp"])
    result.stdout.fnmatch_lines(["samples *6 of 6 went this way"])
    assert noisy.command("score", "out")[0] == 1


@pytest.mark.parametrize("repeats", [1, 3, 10])
def test_a_lucky_run_does_not_tighten(project, repeats):
    project.answer(sleep=SEVEN_IN_TEN)
    before = project.record(TEN)
    project.answer()
    assert project.record(f"--route-repeats={repeats}", "--route-strict") == before


def test_a_real_gain_does_tighten(project):
    project.answer(sleep=["query"] + ["chat"] * 9)
    project.record(TEN)
    project.answer()
    project.record(TEN)
    assert project.lines()["sleep"]["answers"] == [{"count": 10, "label": "query", "failed": []}]


def test_a_new_or_accepted_line_gets_as_many_asks_as_the_others(project):
    project.record(TEN)
    project.suite([*project.cases, {"id": "new", "text": "new", "intent": "chat"}])
    project.answer(new=["chat", "act"], lamp="chat")
    assert project.run("--route-accept=why").ret == 0
    counts = {case: [answer["count"] for answer in line["answers"]] for case, line in project.lines().items()}
    assert (counts["new"], counts["lamp"], len(project.calls())) == ([5, 5], [10], 60)


@pytest.mark.parametrize(
    "keys",
    [{}, {"ratchet": "totals"}, {"gates": [{"metric": "macro_f1", "ratchet": True}]}],
    ids=["cases", "totals", "gate"],
)
def test_a_spread_out_decline_is_caught_and_noise_is_not(project, keys):
    project.suite([{"id": f"c{n}", "text": f"t{n}", "intent": "query"} for n in range(20)], **keys)
    project.answer(**{f"c{n}": SEVEN_IN_TEN for n in range(20)})
    before = project.record(TEN)
    project.answer(**{f"c{n}": ["chat"] + ["query"] * 9 for n in range(8)})
    assert project.run().ret == 0
    project.answer(**{f"c{n}": ["chat", "query"] + ["chat"] * 9 for n in range(16)})
    result = project.run()
    result.stdout.fnmatch_lines(["*fell from 14 to *more than noise"])
    assert len(project.failures()) == 1 + len(keys.get("gates", ()))
    assert project.baseline().read_bytes() == before
    assert project.run("--route-accept=a cheaper model").ret == 0
    assert min(samples(project).values()) == 10


def test_a_baseline_without_repeats_says_what_to_do_about_noise(project):
    project.record()
    project.answer(sleep=["chat", "query", "query"])
    project.run().stdout.fnmatch_lines(["*add `noisy: [[]router]` to the suite*demo.routing.json --route-accept*"])
    project.suite(noisy="router")
    assert project.run("--route-accept=noisy").ret == 0
    assert samples(project) == {"sleep": 10, "blank": 5, "lamp": 5, "hello": 5, "vague": 5}
    assert project.run().ret == 0


def test_one_fallback_among_real_answers_excuses_nothing(project):
    project.answer(lamp=["act"] * 9 + [{"intent": "act", "fallback": True}])
    project.record(TEN)
    project.answer(lamp="chat")
    assert project.run().ret == 1


def test_a_gain_elsewhere_does_not_loosen_a_line(project):
    project.answer(sleep="chat", blank="chat", hello="query")
    project.record(TEN)
    project.answer(lamp=["act"] * 2 + ["chat"] * 8 + ["act"] * 20)
    project.record(TEN)
    assert [line["answers"][0]["failed"] for line in project.lines().values()] == [[]] * 5


def test_a_new_family_is_recorded_with_the_baselines_repeats(project):
    project.record(TEN)
    project.answer(settings={"family": "new"})
    assert project.run("--route-accept=why").ret == 0
    assert set(samples(project).values()) == {10}


def test_score_refuses_to_record_too_few_samples(project):
    before = project.record(TEN)
    project.suite([*project.cases, {"id": "new", "text": "new", "intent": "chat"}])
    project.answer(lamp="chat")
    project.run()
    status, output = project.command("score", "out", "--route-accept=why")
    assert (status, "2 cases had too few samples" in output, project.baseline().read_bytes()) == (1, True, before)


@pytest.mark.parametrize("mode", ["cases", "totals"])
def test_strict_is_not_red_by_one_lucky_case(project, mode):
    project.suite(ratchet=mode)
    project.answer(sleep="chat")
    project.record("--route-repeats=3")
    project.answer()
    assert project.run("--route-repeats=3", "--route-strict").ret == 0


@pytest.mark.parametrize(("noisy", "usual", "flaky"), [(["router"], 5, 10), ({"router": {"repeats": 12}}, 12, 12)])
def test_the_key_records_more_samples_of_a_flaky_case_and_checks_with_one(project, noisy, usual, flaky):
    project.suite(noisy=noisy)
    project.answer(sleep=["query", "chat"])
    before = project.record()
    assert samples(project) == {"sleep": flaky} | dict.fromkeys(["blank", "lamp", "hello", "vague"], usual)
    assert (project.run("--route-strict").ret, len(project.calls())) == (0, 5)
    assert project.record() == before


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"noisy": ["routr"]}, "*does not list 'routr'. Did you mean 'router'?"),
        ({"replay": ["routr"]}, "*does not list 'routr'. Did you mean 'router'?"),
        ({"noisy": {"router": {"repeats": 1}}}, "*repeats*2*"),
        ({"noisy": {"router": {"drift": 2}}}, "*drift*1*"),
        ({"noisy": [{"router": {"repeats": 5}}]}, "*a list of names*"),
    ],
)
def test_a_mistake_in_the_keys_is_named(project, keys, message):
    project.suite(**keys)
    project.run().stdout.fnmatch_lines([f"demo.routing.json:{message}"])


def test_each_broken_case_fails_its_own_test(project):
    many(project, 30, noisy=["router"])
    before = project.record()
    project.answer(**{f"c{n}": "chat" for n in range(30)})
    project.run().stdout.fnmatch_lines(["demo.routing router: 30 cases are worse than in the baseline*"])
    assert (len(project.failures()), len(project.result()["regressed"]), project.result()["unconfirmed"]) == (
        31,
        30,
        [],
    )
    assert len(project.calls()) == 30 * 9
    assert (project.run("--route-update").ret, project.baseline().read_bytes()) == (1, before)
    assert (project.run("--route-accept=why").ret, len(project.calls())) == (0, 30 * 9)
    assert project.run().ret == 0


def test_stored_answers_that_lack_the_confirming_samples_do_not_pass(project):
    project.suite(noisy=["router"])
    project.record()
    project.run()
    project.suite(
        [case | {"intent": "chat"} if case["id"] == "lamp" else case for case in project.cases], noisy=["router"]
    )
    status, output = project.command("score", "out")
    assert (status, "1 case got worse" in output) == (1, True)


# Each passes once it is sampled again, so that no single case is a regression.
SLIPPING = ["chat", "query", "query"] + ["chat"] * 7


@pytest.mark.parametrize("flags", [[], ["--route-concurrency=4"]])
@pytest.mark.also_with_xdist
def test_a_decline_in_doubt_is_settled_by_another_pass(project, flags):
    many(project, 40, noisy=["router"])
    project.record()
    project.answer(**{f"c{n}": SLIPPING for n in range(0, 40, 10)})
    result = project.run(*flags)
    result.stdout.fnmatch_lines(["*fell from 40 to 3*more than noise"])
    assert (project.failures(), project.result()["metrics"]["intent_accuracy"]) == ({"ratchet[router]"}, 0.9)
    assert any(line.get("resampled") for line in project.jsonl("out/observations.jsonl"))
    assert project.command("score", "out")[0] == 1
    project.answer(**{f"c{n}": ["chat"] + ["query"] * 9 for n in range(0, 40, 10)})
    assert project.run(*flags).ret == 0


SPOIL_THE_REPORT = """
class Spoiler:
    def __init__(self, path):
        self.path = path

    def pytest_runtest_logfinish(self):
        if self.path.is_file():
            self.path.unlink()
            self.path.mkdir()

def pytest_sessionstart(session):
    if not hasattr(session.config, "workerinput"):
        session.config.pluginmanager.register(Spoiler(session.config.rootpath / "out/observations.jsonl"))
"""


def test_a_report_that_cannot_take_further_samples_is_a_message_and_no_crash(project):
    many(project, 40, noisy=["router"])
    project.record()
    project.answer(**{f"c{n}": SLIPPING for n in range(0, 40, 10)})
    project.write("conftest.py", (project.path / "conftest.py").read_text("utf-8") + SPOIL_THE_REPORT)
    result = project.run()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*cannot write reports here*"])


def test_further_passes_do_not_count_against_a_tests_time_limit(project):
    many(project, 40, noisy=["router"])
    project.record()
    project.answer(**{f"c{n}": ["chat"] + ["query"] * 9 for n in range(0, 40, 10)})
    slow = (
        (project.path / "conftest.py")
        .read_text()
        .replace("        answer = self", "        time.sleep(0.03)\n        answer = self")
    )
    project.write("conftest.py", f"import time\n{slow}")
    assert (project.run("-p", "timeout", "--timeout=1").ret, len(project.calls()) > 80) == (0, True)


@pytest.mark.parametrize(("drift", "status"), [(0.02, 1), (0.15, 0)])
def test_drift_forgives_a_fall_of_that_size(project, drift, status):
    many(project, 100, noisy={"router": {"drift": drift}})
    project.record()
    project.answer(**{f"c{n}": SLIPPING for n in range(15)})
    assert project.run().ret == status
    project.answer(c0="chat")
    assert project.run().ret == 1


@pytest.mark.parametrize(("keys", "flags"), [({"noisy": ["router"]}, []), ({}, [TEN])])
def test_an_error_gets_one_more_try(project, keys, flags):
    project.suite(**keys)
    project.answer(lamp=["RAISE"] + ["act"] * 20)
    project.record(*flags)
    assert (project.run().ret, project.result()["metrics"]["retried"], len(project.lines())) == (0, 1, 5)
    project.answer(lamp="RAISE")
    assert (project.run().ret, project.calls().count("router turn on the lamp")) == (1, 2)


def test_a_router_that_is_not_noisy_gets_no_second_try(project):
    project.answer(lamp=["RAISE", "act"])
    assert project.run().ret == 1
