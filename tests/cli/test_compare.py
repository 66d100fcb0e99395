import json
import shutil


def observations(project, name, records):
    project.write(
        name, "".join(json.dumps({"suite": "demo.routing", "router": "router", **one}) + "\n" for one in records)
    )


def by_hand(project, **answers):
    """As a harness in another language writes them."""
    return [{"case": case["id"], "answer": answers.get(case["id"], case.get("intent"))} for case in project.cases]


class TestCompare:
    def test_25_against_8(self, project, snapshot):
        project.suite([{"id": f"c{n}", "text": f"t{n}", "intent": "x"} for n in range(100)])
        for name, wrong, settings in (
            ("a", range(25), {"think": False}),
            ("b", range(92, 100), {"think": True, "penalty": 1.1}),
        ):
            records = by_hand(project, **{f"c{n}": "y" for n in wrong})
            observations(
                project,
                name,
                [one | {"settings": settings, "latency_ms": 5, "contended": name == "b"} for one in records],
            )
        status, output = project.command("compare", "a", "b")
        assert (status, "p = 0.0046" in output) == (0, True)
        assert output == snapshot

    def test_a_switch_that_does_nothing(self, project):
        project.run()
        shutil.copytree(project.path / "out", project.path / "first")
        project.run("--route-repeats=3")
        output = project.command("compare", "first", "out")[1]
        assert all(words in output for words in ("no change", "agree on every case", "latency p50 / p95"))

    def test_a_suites_routers_are_compared(self, project):
        project.suite(routers=["router", "other"])
        project.answer(sleep="chat", lamp="chat")
        project.answer("other", hello="act")
        project.run().stdout.fnmatch_lines(
            ["other against router: intent accuracy and full accuracy +20.0 points (-40.7 to*"]
        )
        wanted = {"suite": "demo.routing", "a": "router", "b": "other", "only_a": 1, "only_b": 2, "p_value": 1}
        assert project.summary()["comparisons"][0].items() >= wanted.items()
