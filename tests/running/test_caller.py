from support.own_router import conftest


def test_a_router_gets_what_it_names_and_never_the_answer(project):
    history = [{"role": "assistant", "content": "Close the blinds?"}]
    project.suite(
        [{"text": "yes", "intent": "act", "history": history, "context": {"room": 1}}, {"text": "no", "intent": "x"}]
    )
    conftest(
        project,
        """
        def route(utterance, history, *, context, **rest):
            assert not rest
            if utterance == "no":
                return "x" if (history, context) == ([], {}) else "wrong"
            return "act" if history.pop()["content"] == "Close the blinds?" and context.pop("room") == 1 else "wrong"
        """,
    )
    project.run("--route-repeats=2").assert_outcomes(passed=3)


def test_a_router_keeps_its_own_context_unless_the_case_has_one(project):
    project.suite([{"text": "a", "intent": "own"}, {"text": "b", "intent": "case", "context": {"from": "case"}}])
    conftest(
        project,
        """
        import functools
        def answer(text, history=None, *, context):
            return context["from"] if history == [] else "no history"
        route = functools.partial(answer, context={"from": "own"})
        """,
    )
    project.run().assert_outcomes(passed=3)
