"""Whatever a branch does, a green run gives a reason for each case that is worse than at the base, or gone."""

import json
import shutil

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

IDS = st.sampled_from(["sleep", "blank", "lamp", "hello"])
LABELS = st.sampled_from(["query", "act", "chat"])


def test_a_green_branch_gives_a_reason_for_all_that_it_gave_up(repo):  # noqa: C901
    project = repo.project
    at_base = {case["id"]: case for case in project.cases}
    answers_at_base = {id: case.get("intent") for id, case in at_base.items()} | {"blank": "chat"}
    explained = []

    class Branch(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            repo.git("reset", "--quiet", "--hard", "main")
            repo.git("clean", "--quiet", "--force", "-d")
            self.cases, self.answers, self.policy = dict(at_base), dict(answers_at_base), "cases"
            self.save()

        def save(self):
            project.suite(
                list(self.cases.values()), labels=["query", "act", "chat"], mutating=["act"], ratchet=self.policy
            )
            project.answer(**self.answers)
            self.may_be_green = False

        def run(self, *flags):
            project.run(*flags)
            self.may_be_green = True

        @rule(id=IDS, label=LABELS)
        def change_the_router(self, id, label):
            self.answers[id] = label
            self.save()

        @rule(id=IDS, label=LABELS)
        def relabel_or_restore_a_case(self, id, label):
            self.cases[id] = {**at_base[id], "intent": label}
            self.save()

        @rule(id=IDS)
        def remove_a_case(self, id):
            self.cases.pop(id, None)
            self.save()

        @rule(policy=st.sampled_from(["cases", "totals"]))
        def change_the_policy(self, policy):
            self.policy = policy
            self.save()

        @precondition(lambda self: project.baseline().exists())
        @rule(id=IDS, keep=st.booleans())
        def forge_or_delete_a_line(self, id, keep):
            rows = project.jsonl(project.baseline())
            forged = [{"id": id, "label": self.answers[id], "failed": ["intent"]}] * keep
            rows = [*(row for row in rows if row.get("id") != id), *forged]
            project.baseline().write_text("".join(json.dumps(row) + "\n" for row in rows))
            self.may_be_green = True

        @rule()
        def record_anew(self):
            shutil.rmtree(project.path / "baselines", ignore_errors=True)
            self.run("--route-update")

        @rule(flags=st.sampled_from(["--route-update", "--route-accept=why", "--route-accept=why --route-base=main"]))
        def record(self, flags):
            self.run(*flags.split())

        def given_up(self):
            for id, before in at_base.items():
                was_right = answers_at_base[id] == before.get("intent")
                if id not in self.cases or (was_right and self.answers[id] != self.cases[id].get("intent")):
                    yield id

        @invariant()
        def green_means_explained(self):
            if not self.may_be_green or not (lost := set(self.given_up())):
                return
            if project.run("--route-strict", "--route-base=main").ret == 0:
                (baseline,) = project.summary()["base"]["baselines"]
                # Under `totals` a worse case is only listed. The reason is then for the change of that key.
                is_waived = any("`ratchet`" in loss["what"] and loss["reason"] for loss in baseline["losses"])
                cases = [one for one in baseline["cases"] if one["reason"] or (is_waived and one["change"] == "worse")]
                assert lost <= {case["id"] for case in cases}
                explained.append(lost)

    # The random steps may never reach a green branch that gave something up, so two such paths are taken by hand.
    branch = Branch()
    branch.change_the_router("lamp", "chat")
    branch.record("--route-accept=why")
    branch.green_means_explained()
    branch = Branch()
    branch.change_the_policy("totals")
    branch.relabel_or_restore_a_case("hello", "query")
    branch.record_anew()
    branch.record("--route-accept=why --route-base=main")
    branch.green_means_explained()
    assert explained == [{"lamp"}, {"hello"}]

    limits = settings(max_examples=12, stateful_step_count=8, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(Branch, settings=limits)
