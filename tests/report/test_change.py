"""The summary of a change, as the terminal, summary.md and summary.json tell it."""

import json

import pytest

MANY = [{"id": f"c{n:03}", "text": f"is it going to rain on day {n}", "intent": "weather"} for n in range(200)]
BROKEN = {f"c{n:03}": "news" for n in range(10, 130, 10)} | {"c190": "unlock"}


def change(project):
    (only,) = project.summary()["changes"]
    return only


def ids(cases):
    return [case["id"] for case in cases]


def markdown(project):
    return (project.path / "out/summary.md").read_text("utf-8")


def told(result):
    """The summary on one line, however it was wrapped."""
    return " ".join(result.stdout.str().rpartition("= routecontract =")[2].split())


@pytest.fixture
def weather(project):
    def start(cases=MANY, **keys):
        project.suite(cases, labels=["weather", "news", "unlock"], mutating=["unlock"], **keys)
        project.answer(settings={"model": "small"})
        project.record()
        return project

    return start


def test_a_noisy_change_is_counted_whole_with_the_destructive_case_first(weather):
    project = weather(noisy=["router"])
    project.answer(settings={"model": "small"}, **BROKEN)
    result = project.run()
    assert result.ret == 1
    assert len(project.calls()) <= 187 + 12 * 13 + 1
    worse = change(project)["worse"]
    assert (ids(worse)[0], sorted(ids(worse))) == ("c190", sorted(BROKEN))
    assert worse[0] == {
        "id": "c190",
        "text": "is it going to rain on day 190",
        "expected": "weather",
        "before": "weather",
        "now": "unlock, which is destructive",
        "harm": "destructive",
        "reason": None,
        "samples": {"before": {"failed": 0, "of": 6}, "now": {"failed": 1, "of": 1}},
    }
    for text in (told(result), markdown(project)):
        assert "13 cases are worse than in the baseline, and none is better" in text
        assert "1 case became destructive" in text
        assert "ratchet[router]: 13 cases got worse" in text
        assert "failed 1 of 1; passed 6 of 6 before" in text
        assert text.index("day 190") < text.index("day 10")

    accepted = project.run("--route-accept=a shorter prompt")
    assert accepted.ret == 0
    assert (ids(change(project)["worse"])[0], len(change(project)["worse"])) == ("c190", 13)
    assert told(accepted).count("a shorter prompt") == markdown(project).count("a shorter prompt") == 1


def test_a_new_model_of_a_noisy_router_shows_its_gains_beside_its_losses(project):
    project.suite(MANY[:60], noisy=["router"])
    project.answer(settings={"model": "small"}, **{case["id"]: "news" for case in MANY[:21]})
    project.record()
    project.answer(settings={"model": "large"}, **{case["id"]: "news" for case in MANY[50:60]})
    text = told(project.run())
    assert "10 cases are worse than in the baseline, and 21 cases are better" in text
    assert "full accuracy 39/60 65% 50/60 83%" in text
    assert 'The setting model was "small", and is now "large"' in text


def test_a_noisy_gain_is_told_in_a_green_run_once_it_is_more_than_noise(project):
    project.suite(MANY[:30], noisy=["router"])
    project.answer(**{case["id"]: "news" for case in MANY[:12]})
    project.record()
    project.answer()
    assert "18/30 60% 30/30 100% more than noise" in told(project.run())
    assert len(change(project)["better"]) == 12


def test_no_destructive_case_is_cut_from_the_list(weather):
    project = weather()
    project.answer(**{case["id"]: "unlock" if n >= 60 else "news" for n, case in enumerate(MANY)})
    text = told(project.run("--tb=no"))
    assert all(case["id"] in text and case["id"] in markdown(project) for case in MANY[60:])
    assert "and 60 more" in text


def test_answers_that_became_tolerated_are_listed_and_do_not_block(project):
    project.suite([{**case, "tolerated": ["news"]} for case in MANY[:3]])
    project.answer()
    project.record()
    project.answer(c000="news", c002="news")
    result = project.run("--route-strict")
    assert result.ret == 0
    assert ids(change(project)["tolerated"]) == ["c000", "c002"]
    assert "Now: news, which is only tolerated" in told(result)
    assert "with changes to review" in markdown(project)


def test_rows_that_did_not_change_give_way(weather):
    project = weather(MANY[:5], gates=[{"metric": "cases", "min": 1}])
    usage = {"calls": 1, "input_tokens": 9, "output_tokens": 1}
    answers = {case["id"]: {"intent": "weather", "usage": usage} for case in MANY[:5]}
    project.answer(settings={"model": "small"}, **answers)
    unchanged = told(project.run())
    project.answer(settings={"model": "small"}, **answers | {"c000": {"intent": "unlock", "usage": usage}})
    changed = told(project.run())
    for words in ("tokens in", "destructive 0/5"):
        assert (words in unchanged, words in changed) == (True, False)
    for words in ("latency p50 / p95", "1 of 1 gate held", "destructive 0 1", "weather → unlock 0 1"):
        assert words in changed


def test_a_partial_run_is_compared_on_the_cases_that_ran(weather):
    project = weather(MANY[:5])
    project.answer(c000="news")
    assert "full accuracy 2/2 100% 1/2 50% too few cases to tell" in told(project.run("-k", "c000 or c001"))


def test_added_cases_are_no_part_of_the_test_for_noise(weather):
    project = weather(MANY[:5])
    project.suite(MANY[:40])
    project.answer(**{case["id"]: "news" for case in MANY[4:40]})
    text = told(project.run("--tb=no"))
    assert "full accuracy 5/5 100% 4/5 80% too few cases to tell all cases 5/5 4/40" in text
    assert not change(project)["beyond_noise"]


def test_a_router_of_another_family_is_still_compared(project):
    project.answer(settings={"family": "keywords"})
    project.record()
    project.answer(settings={"family": "chat"}, lamp="chat")
    project.run("--route-accept=a model")
    assert ids(change(project)["worse"]) == ["lamp"]


def test_an_accepted_figure_is_told_with_its_reason(project):
    def spend(tokens):
        usage = {"calls": 1, "input_tokens": tokens, "output_tokens": 0}
        project.answer(**{case["id"]: {"intent": "weather", "usage": usage} for case in MANY[:2]})

    project.suite(MANY[:2], gates=[{"metric": "tokens_per_case", "ratchet": True}])
    spend(10)
    project.record()
    spend(1000)
    text = told(project.run("--route-accept=more examples"))
    assert "tokens_per_case rose from 10 to 1000. Accepted: more examples" in text


def test_a_sealed_suite_has_totals_and_no_case(project):
    project.suite(MANY[:5], sealed=True)
    project.answer()
    project.record("--route-sealed")
    project.answer(c003="news")
    text = told(project.run("--route-sealed"))
    assert "full accuracy 5/5 100% 4/5 80%" in text
    assert not any("c003" in report for report in (text, markdown(project), json.dumps(project.summary())))


def test_a_new_tool_that_never_works_is_at_the_top(project):
    project.record()
    project.suite([*project.cases, {"id": "taxi", "text": "get me a taxi", "intent": "book_taxi"}])
    project.answer(taxi="chat")
    text = told(project.run("--route-update"))
    assert "New, and with no passing case: book_taxi" in text
    assert markdown(project).startswith("### routecontract: the contract holds, with changes to review\n\n1 new tool")
    assert "1 label or tool has no passing case: book_taxi" in told(project.run())


def test_a_tool_that_only_the_requests_tell_of_is_known_to_be_new(project):
    def offer(*names):
        answer = {"intent": "weather", "offered_tools": [{"name": name} for name in names]}
        project.answer(**{case["id"]: answer for case in project.cases})

    project.suite(MANY[:2])
    offer("weather", "news")
    project.record()
    assert (project.run().ret, project.summary()["changes"]) == (0, [])
    offer("weather", "wipe")
    assert project.run("--route-strict").ret == 0
    labels = {"added": ["wipe"], "removed": ["news"], "renamed": {}, "new_and_unguarded": ["wipe"]}
    assert change(project)["labels"] == labels


def test_a_new_case_that_is_destructive_is_at_the_top(weather):
    project = weather(MANY[:2])
    project.suite(MANY[:4], labels=["weather", "news", "unlock"], mutating=["unlock"])
    project.answer(c002="unlock", c003="news")
    assert "The router does harm in 1 new case: c002." in told(project.run("--route-update"))
    assert markdown(project).split("\n")[2].startswith("1 new case with a harmful answer")


def test_errors_are_not_told_as_a_change_of_the_router(weather):
    project = weather(MANY[:8])
    project.answer(settings={}, **{case["id"]: "RAISE" for case in MANY[:8]})
    assert (project.run().ret, project.summary()["changes"]) == (1, [])


def test_the_slots_of_a_call_that_is_left_out_are_not_named(project):
    calls = [{"intent": "lock", "slots": {"door": "back"}}, {"intent": "lights", "slots": {"level": 5}}]
    project.suite([{"id": "both", "text": "lock up and dim the lights", "calls": calls}])
    project.answer(both={"calls": calls})
    project.record()
    project.answer(both={"calls": [{"intent": "lock", "slots": {"door": "front"}}]})
    project.run()
    assert change(project)["worse"][0]["now"].endswith("which leaves out lights and has a wrong value for lock.door")


def test_many_green_suites_keep_their_harmful_counts_and_the_held_out_result(project):
    project.write("seeds.txt", "something else")
    for name in ("demo", "a", "b", "c"):
        project.suite(
            name=f"{name}.routing", mutating=["act"], seeds="seeds.txt", gates=[{"metric": "cases", "min": 1}]
        )
    project.answer(vague="act", sleep="act")
    project.record()
    lines = [r" +right +destructive +missed clarify +held out +p95", r"a\.routing +3/5 +60% +2 +1 +yes +[\d.]+ .?s"]
    project.run().stdout.re_match_lines([*lines, "No failure in 4 suites. 4 gates held"])


def test_new_harm_in_a_sealed_suite_leads_the_headline(project):
    project.suite(sealed=True, mutating=["act"])
    project.record("--route-sealed")
    project.answer(sleep="act", blank="act")
    project.run("--route-sealed")
    assert markdown(project).split("\n")[2].startswith("2 cases became destructive")


def test_a_changed_prompt_and_many_settings_take_a_few_lines(project):
    prompt = "You sort requests.\n" + "Answer with one label.\n" * 12
    project.answer(settings={"prompt": prompt} | {f"x{n}": 0 for n in range(44)})
    project.record()
    project.answer(settings={"prompt": prompt + "Questions first."} | {f"x{n}": 1 for n in range(44)})
    text = told(project.run())
    assert "The prompt changed." in text
    assert (text.count("The setting"), "42 other settings changed too" in text) == (2, True)


def test_each_router_is_compared_with_the_one_before_it(stored, capsys):
    cases = [{"id": str(n), "text": str(n), "intent": "x", "lang": "ru" if n % 2 else "en"} for n in range(40)]
    stored.suite("home.routing", cases, routers=list("abcd"))
    for router, right in zip("abcd", (10, 20, 21, 40), strict=True):
        stored.answer("home.routing", router, {str(n): "x" if n < right else "y" for n in range(40)})
    stored.score("--route-update")
    text = " ".join(capsys.readouterr().out.split())
    assert [pair in text for pair in ("b against a", "c against b", "d against c", "c against a")] == [1, 1, 1, 0]
    assert "c against b: intent accuracy and full accuracy +2.5 points, within noise" in text
    assert "lang ru 5/20 10/20 10/20" in text


def test_two_of_three_routers_that_always_agree_are_named(stored, recorded, capsys):
    stored.suite("home.routing", [{"id": "a", "text": "a", "intent": "x"}], routers=list("abcd"))
    for router, answer in zip("abcd", "wyxx", strict=True):
        stored.answer("home.routing", router, {"a": answer})
    capsys.readouterr()
    stored.score()
    assert "c and d agree on every case" in capsys.readouterr().out
    assert "c and d agree on every case" in stored.markdown()
