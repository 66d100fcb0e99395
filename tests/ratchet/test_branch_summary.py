"""With --route-base, the account of a change is beside the base branch."""

CASES = [{"id": f"c{n:02}", "text": f"is it going to rain on day {n}", "intent": "weather"} for n in range(50)]


def start(repo, **keys):
    repo.project.suite(CASES, labels=["weather", "news", "unlock"], mutating=["unlock"], **keys)
    repo.project.answer(c00="news", c01="news")
    repo.branch_off()
    return repo.project


def test_an_accepted_destructive_case_stays_at_the_top_and_each_reason_is_said_once(new_repo):
    project = start(new_repo)
    worse = {case["id"]: "news" for case in CASES[5:45]}
    project.answer(**worse)
    project.run("--route-accept=a cheaper model")
    project.answer(**worse, c49="unlock")
    project.run("--route-accept=a shorter prompt")
    assert new_repo.check().ret == 0

    (account,) = project.summary()["changes"]
    assert (account["against"], len(account["worse"]), len(account["better"])) == ("base", 41, 2)
    assert (account["worse"][0]["id"], account["worse"][0]["reason"]) == ("c49", "a shorter prompt")
    review = new_repo.review()
    assert review.split("\n")[2].startswith("1 case became destructive, 41 cases got worse, 2 cases got better")
    assert review.count("a cheaper model") == review.count("a shorter prompt") == 1
    assert "| c49 | is it going to rain on day 49 | weather | weather | unlock, which is destructive |" in review


def test_a_noisy_router_is_told_by_its_recorded_samples(new_repo):
    project = start(new_repo, noisy=["router"])
    project.answer(c49="unlock")
    project.run("--route-accept=a shorter prompt")
    assert new_repo.check().ret == 0
    assert "failed 5 of 5; passed 5 of 5 before" in new_repo.review()
    assert len(project.summary()["changes"][0]["better"]) == 2


def test_a_router_that_is_left_out_is_told_by_its_baseline(new_repo):
    project = start(new_repo)
    project.answer(c49="unlock")
    project.run("--route-accept=a shorter prompt")
    new_repo.check("-m", "not routing")
    assert "1 case became destructive" in new_repo.review()
    assert "is it going to rain on day 49" in new_repo.review()


def test_a_tool_that_the_branch_adds_with_no_case_is_at_the_top(new_repo):
    project = start(new_repo)
    project.suite(CASES, labels=["weather", "news", "unlock", "book_taxi"], mutating=["unlock"])
    assert new_repo.check().ret == 0
    review = new_repo.review()
    assert review.split("\n")[2].startswith("1 new tool with no passing case")
    assert "New, and with no passing case: book_taxi." in review
