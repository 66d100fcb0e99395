import json

import pytest


def observations(project, name, records):
    project.write(
        name, "".join(json.dumps({"suite": "demo.routing", "router": "router", **one}) + "\n" for one in records)
    )


def by_hand(project, **answers):
    """As a harness in another language writes them."""
    return [{"case": case["id"], "answer": answers.get(case["id"], case.get("intent"))} for case in project.cases]


class TestCalibrate:
    @pytest.fixture(autouse=True)
    def runs(self, project):
        """Unclear cases score under 0.35, but for one at 0.52. Of those in scope, the one at 0.45 is wrong."""
        scores = [0.2, 0.3, 0.34, 0.52, 0.4, 0.45, 0.5, 0.6, 0.8, 0.9]
        for name in ("val", "test"):
            cases = [{"id": f"c{n}", "text": f"{name} {n}", "intent": "oos" if n < 4 else "a"} for n in range(10)]
            project.suite(cases, name=f"{name}.routing", clarify_labels=["oos"], routers=["router", "other"])
            records = []
            for n, (case, score) in enumerate(zip(cases, scores, strict=True)):
                top, second = "ba" if n == 5 else "ab"
                answer = {"intent": None if score < 0.7 else top, "scores": {top: score, second: score - 0.1}}
                common = {"suite": f"{name}.routing", "case": case["id"]}
                records.append(common | {"answer": answer, "latency_ms": 1})
                records.append(common | {"router": "other", "answer": case["intent"], "latency_ms": 100})
            observations(project, name, records)

    def test_the_whole_report(self, project, snapshot):
        assert project.command("calibrate", "val", "test", "--fallback", "other") == (0, snapshot)

    @pytest.mark.parametrize(("limit", "gate"), [("missed_clarify=1", "0.37"), ("missed_clarify=0", "0.56")])
    def test_the_best_gate_within_a_limit(self, project, limit, gate):
        output = project.command("calibrate", "val", "--router", "router", "--max", limit)[1]
        assert f"min_score={gate}\n" in output
        assert "flatter" in output

    def test_an_episode_is_calibrated_on_its_first_step(self, project):
        cases = [{"id": f"c{n}", "text": f"step {n}", "intent": "a" if n else "oos"} for n in range(4)]
        cases[3]["slots"] = {"room": "hall"}
        project.suite(cases, name="agent.routing", clarify_labels=["oos"], episode={"stop": ["done"]})
        last = [{"answer": {"intent": "done", "confidence": 0.01}}]
        answers = [{"intent": "a", "confidence": score} for score in (0.2, 0.6, 0.7, 0.8)]
        records = [{"case": f"c{n}", "answer": answer, "then": last} for n, answer in enumerate(answers)]
        observations(project, "agent", [{"suite": "agent.routing", **record} for record in records])
        status, output = project.command("calibrate", "agent", "--min", "full_accuracy=0.75")
        assert (status, "min_score=0.4\n" in output) == (0, True)
        assert project.command("calibrate", "agent", "--min", "full_accuracy=0.8")[0] == 1

    def test_limits_that_no_gate_keeps(self, project):
        limits = ["--max", "missed_clarify=0", "--max", "false_clarify=0"]
        assert project.command("calibrate", "val", "--router", "router", *limits)[0] == 1

    @pytest.mark.parametrize(
        ("args", "message"),
        [
            (["val", "val", "--router", "router"], "overlap in 10 cases"),
            (["val"], "--router"),
            (["val", "--router", "other"], "no answer has `scores`"),
        ],
    )
    def test_refusals(self, project, args, message):
        status, output = project.command("calibrate", *args)
        assert (status, message in output) == (2, True)
