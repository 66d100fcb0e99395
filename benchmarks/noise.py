"""How often the ratchet blocks a simulated noisy router, and how many samples it takes to decide.

Each case has its own chance of passing. A quarter of the cases are uncertain. Of the rest, about two thirds always
pass and the others always miss. Each trial draws a new router, records it, changes it, and runs it once.

Usage: python benchmarks/noise.py [--trials N] [TABLE ...]
"""

import argparse
import math
import random
from functools import cache, partial
from itertools import starmap
from pathlib import Path
from statistics import fmean

from pytest_routecontract.core.answers import Decision, Reply
from pytest_routecontract.core.judging import observe
from pytest_routecontract.core.observations import Observation, Requests, Sample
from pytest_routecontract.ratchet.options import Options
from pytest_routecontract.ratchet.policy import Policy
from pytest_routecontract.ratchet.run import ObservedRouter, ScoredRun
from pytest_routecontract.ratchet.sampling import further_passes, samples_wanted
from pytest_routecontract.ratchet.update import next_baseline
from pytest_routecontract.routing.cases import RoutingCase, RoutingSpec
from pytest_routecontract.routing.suite import RoutingSuite

chance = random.Random()


@cache
def suite_of(size, **noise):
    """With no settings it has no key `noisy`, and the requests to a chat model show that it is."""
    cases = {str(number): RoutingCase(id=str(number), text=str(number), intent="right") for number in range(size)}
    spec = RoutingSpec(mutating=["pay"], noisy={"router": noise} if noise else {})
    return RoutingSuite(Path("simulated.routing.yaml"), spec, cases, known_labels={"right", "wrong", "pay"})


JUDGED = {
    label: observe(suite_of(1), "0", Sample([Reply(Decision(label))], requests=Requests(sent=1, chats=1)))[2:4]
    for label in ("right", "wrong", "pay")
}
HALF_DESTRUCTIVE = -1
"""In place of a case's chance of passing."""


def answer(rate):
    if rate == HALF_DESTRUCTIVE:
        return chance.choice(["right", "pay"])
    return "right" if chance.random() < rate else "wrong"


def run(suite, router, baseline=None, *, update=False):
    """What the plugin does in one live run, without pytest. Gives the scored run, and each case's number of samples."""
    policy = Policy(suite, "router", baseline, Options(update=update))

    def take(case, number, extra=True):
        return Observation(case, number, *JUDGED[answer(router[case])], extra=extra)

    observed = {}
    for case in router:
        samples = observed[case] = [take(case, 0, extra=False)]
        while (wanted := samples_wanted(policy, samples)) > len(samples):
            samples += [take(case, number, extra=not update) for number in range(len(samples), wanted)]
    if not update and not any(policy.blocks(policy.start.judge(*case).status) for case in observed.items()):
        for further in further_passes(policy, observed, lambda numbers: starmap(take, numbers)):
            observed[further.case].append(further)
    scored = ScoredRun.of(policy, ObservedRouter(observations=observed))
    scored.next_baseline = next_baseline(scored)
    return scored, {case: len(samples) for case, samples in observed.items()}


def new_router(suite):
    """Each case's chance of passing."""
    return {
        case: chance.uniform(0.05, 0.98) if chance.random() < 0.25 else chance.random() < 0.68 for case in suite.cases
    }


def solid_case_at(rate, router):
    return router | {chance.choice([case for case in router if router[case] == 1]): rate}


def case_near_80_broken(router):
    return router | {min(router, key=lambda case: abs(router[case] - 0.8)): 0}


def ten_points_down(router):
    kept = 1 - 0.1 / fmean(router.values())
    return {case: rate * kept for case, rate in router.items()}


def shifted(router):
    """A server that is a little better or worse in each run: the log-odds of all cases move together, with sd 0.5."""
    factor = math.exp(chance.gauss(0, 0.5))
    return {case: rate * factor / (rate * factor + 1 - rate) for case, rate in router.items()}


CHANGES = {
    "a solid case broken": partial(solid_case_at, 0),
    "a case that passed 80% broken": case_near_80_broken,
    "a solid case fails 9 in 10": partial(solid_case_at, 0.1),
    "10 points down": ten_points_down,
    "update: unchanged": dict,
    "update: half destructive": partial(solid_case_at, HALF_DESTRUCTIVE),
}
OVER_THE_SUITE = {"10 points down": ten_points_down}

# name: the suite, what the server does to each run, the changes to try, and the number of trials
TABLES = {
    "77": (suite_of(77), dict, CHANGES, 4000),
    "1238": (suite_of(1238), dict, CHANGES, 600),
    "77-shifting": (suite_of(77), shifted, OVER_THE_SUITE, 2000),
    "77-shifting-drift": (suite_of(77, drift=0.05), shifted, OVER_THE_SUITE, 2000),
    "1238-shifting": (suite_of(1238), shifted, OVER_THE_SUITE, 100),
    "1238-shifting-drift": (suite_of(1238, drift=0.05), shifted, OVER_THE_SUITE, 100),
}


def table(name, trials):
    suite, server, changes, usual_trials = TABLES[name]
    trials = trials or usual_trials
    chance.seed(name)
    changes = {"unchanged": dict, **changes}
    to_record, broken, rows = [], [], {change: [] for change in changes}
    for _ in range(trials):
        router = new_router(suite)
        recording, samples = run(suite, server(router), update=True)
        to_record.append(fmean(samples.values()))
        for change, changed in changes.items():
            now = changed(router)
            scored, samples = run(suite, server(now), recording.next_baseline, update=change.startswith("update"))
            rows[change].append((bool(scored.violations), fmean(samples.values())))
            if change == "a solid case broken":
                broken += [samples[case] for case in router if now[case] != router[case]]
    print(f"{name}: {trials} trials, {fmean(to_record):.2f} samples a case to record")
    for change, results in rows.items():
        blocked, samples = map(sum, zip(*results, strict=True))
        print(f"  {change:32}blocked {blocked:5} ({blocked / trials:7.2%}){samples / trials:7.2f} samples a case")
    if broken:
        print(f"  the solid case that broke took at most {max(broken)} samples")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}; by default, all")
    parser.add_argument("--trials", type=int, help="in place of each table's own number")
    args = parser.parse_args()
    for name in args.tables or TABLES:
        table(name, args.trials)


if __name__ == "__main__":
    main()
