import json

import pytest


def observations(project, name, records):
    project.write(
        name, "".join(json.dumps({"suite": "demo.routing", "router": "router", **one}) + "\n" for one in records)
    )


def by_hand(project, **answers):
    """As a harness in another language writes them."""
    return [{"case": case["id"], "answer": answers.get(case["id"], case.get("intent"))} for case in project.cases]


class TestScore:
    def test_it_gives_the_runs_own_summary_and_status_with_no_call(self, project):
        project.write("seeds/act.txt", "open the door")
        project.suite(seeds=["seeds/*.txt"], gates=[{"metric": "errors", "max": 0}])
        project.answer(sleep="chat", settings={"family": "hash"})
        project.record()
        project.answer(lamp="chat", hello="RAISE", settings={"family": "hash"})
        assert project.run().ret == 1
        (project.path / "calls.log").unlink()
        status, output = project.command("score", "out/observations.jsonl", "--route-report", "again")
        assert (status, project.summary("again")) == (1, project.summary())
        assert "Before: act. Now: chat." in output
        assert not (project.path / "calls.log").exists()

    def test_it_judges_by_todays_labels(self, project):
        project.record()
        project.suite([{**project.cases[0], "intent": "chat"}, *project.cases[1:]])
        assert project.command("score", "out", "--route-report", "out")[0] == 1
        assert (project.result()["regressed"], len(project.jsonl("out/observations.jsonl"))) == (["sleep"], 5)

    def test_shards_merge_into_the_baseline_of_a_whole_run(self, project):
        project.answer(sleep="chat")
        wanted = project.record()
        project.baseline().unlink()
        for shard in (1, 2, 3):
            project.run(f"--route-shard={shard}/3", f"--route-report=s{shard}")
        status, output = project.command("score", "s1", "s3", "--route-update")
        assert (status, "shard 2/3 is missing" in output, project.baseline().exists()) == (1, True, False)
        assert project.command("score", "s1", "s2", "s2", "s3")[0] == 2
        assert project.command("score", "s3", "s1", "s2", "--route-update")[0] == 0
        assert project.baseline().read_bytes() == wanted

    def test_a_router_that_the_shards_skipped_fails_a_strict_merge(self, project):
        project.suite(routers=["router", "other"])
        for shard in (1, 2):
            project.run(f"--route-shard={shard}/2", f"--route-report=s{shard}")
        assert [project.command("score", "s1", "s2", *flags)[0] for flags in ([], ["--route-strict"])] == [0, 1]

    def test_a_shard_that_was_cut_short_fails(self, project):
        project.run("--route-shard=1/2", "--route-report=s1", "--route-limit=1")
        project.run("--route-shard=2/2", "--route-report=s2")
        status, output = project.command("score", "s1", "s2")
        assert (status, "no shard has 2 cases" in output) == (1, True)

    @pytest.mark.parametrize("case", [{"id": "one"}, {}], ids=["given id", "derived id"])
    def test_a_changed_input_fails(self, project, case):
        same = {"text": "same", "intent": "x"}
        project.suite([{**case, "text": "old", "intent": "x"}, same])
        project.answer()
        project.run()
        project.suite([{**case, "text": "new", "intent": "x"}, same])
        status, output = project.command("score", "out")
        assert (status, "the input has changed in 1 case" in output) == (1, True)

    def test_another_harness_needs_four_fields_and_cannot_grade_itself(self, project):
        observations(project, "go.jsonl", [one | {"failed": []} for one in by_hand(project, lamp={"intent": "chat"})])
        assert project.command("score", "go.jsonl")[0] == 1
        assert project.command("score", "go.jsonl", "--route-update")[0] == 0
        assert project.lines()["lamp"]["failed"] == ["intent"]

    @pytest.mark.parametrize(
        ("record", "message"),
        [
            ({"case": "lamp"}, "neither an `answer` nor an `error`"),
            ({"case": "lamp", "answer": 3.5}, "returned 3.5"),
            ({"case": "lamp", "answer": "act", "latency_ms": "slow"}, "`latency_ms`"),
            ({"case": "lamp", "answer": "act", "router": "ruter"}, "Did you mean 'router'?"),
            ({"case": "lamp", "answer": "act", "suite": "nope"}, "--suite"),
            ({"answer": "act"}, "`case`"),
        ],
    )
    def test_bad_observations(self, project, record, message):
        observations(project, "go.jsonl", [record])
        status, output = project.command("score", "go.jsonl")
        assert (status, output[:11], message in output) == (2, "go.jsonl:1:", True)

    @pytest.mark.parametrize("reason", [" ", "demo.routing.json", "../x/demo.routing.json"])
    def test_it_refuses_the_reasons_that_pytest_does(self, project, reason):
        project.run()
        assert project.run("--route-accept", reason).ret == pytest.ExitCode.USAGE_ERROR
        with pytest.raises(SystemExit, match="2"):
            project.command("score", "out", "--route-accept", reason)
        assert not project.baseline().exists()

    def test_no_observations_is_bad_input(self, project):
        project.write("empty.jsonl", "")
        assert [project.command("score", name)[0] for name in ("empty.jsonl", "missing.jsonl")] == [2, 2]
