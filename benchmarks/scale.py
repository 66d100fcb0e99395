"""What xdist, many tags, scores, replay and large answers cost, each as a ratio in one run. Needs a Unix.

Usage: python benchmarks/scale.py DATA_FOLDER [PART ...]. The part `minilm` downloads all-MiniLM-L6-v2.
"""

import argparse
import json
import os
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from speed import PYTEST, measure

from pytest_routecontract.core.judging import observe

OURS = [*PYTEST, "-p", "routecontract"]
WORKERS = ["-p", "xdist", "-n2"]
FIXTURE = """
import json, pathlib, time, pytest
import pytest_routecontract as rc

@pytest.fixture(scope="module")
def router(route_suite):
    right = {{case["text"]: case["intent"] for case in map(json.loads, open("cases.jsonl", encoding="utf-8"))}}
    labels = sorted(set(right.values()))[:150]
    return {router}
"""
SCORED = "lambda text: rc.Decision(right[text], scores={one: hash((text, one)) % 10**9 / 1e9 for one in labels})"


class Bench:
    def __init__(self, root, data, rounds):
        self.root, self.data, self.rounds = root, data, rounds
        self.cases = [json.loads(line) for line in (data / "clinc150/test.jsonl").read_text("utf-8").splitlines()]

    def times(self, copies):
        return [
            case | {"id": f"{case['id']}-{n}", "text": f"{case['text']} {n}"}
            for n in range(copies)
            for case in self.cases
        ]

    def project(self, cases, router="right.get", *flags, **keys):
        """A folder with a suite, a router and its baseline."""
        folder = Path(tempfile.mkdtemp(dir=self.root))
        (folder / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases), "utf-8")
        (folder / "clinc.routing.json").write_text(json.dumps({"cases": "cases.jsonl", **keys}), "utf-8")
        (folder / "pytest.ini").write_text("[pytest]\n", "utf-8")
        (folder / "conftest.py").write_text(FIXTURE.format(router=router), "utf-8")
        measure(folder, [*OURS, "--route-update", *flags], 0)
        return folder

    def ratio(self, title, target, ours, other, *, wall=False):
        """Each of `ours` and `other` is a folder and the arguments to Python. They take turns."""

        def run(folder, *arguments):
            started = time.perf_counter()
            cpu, peak = measure(folder, arguments, 0)
            return time.perf_counter() - started if wall else cpu, peak

        rounds = [(*run(*ours), *run(*other)) for _ in range(self.rounds)]
        seconds, peak, other_seconds, _ = map(median, zip(*rounds, strict=True))
        ratio = seconds / other_seconds
        figures = f"{seconds:6.1f} s /{other_seconds:5.1f} s ={ratio:6.2f}{peak:6.0f} MB"
        print(f"{title:58}{figures}   {target} {'met' if ratio <= target else 'MISSED'}", flush=True)


def minilm(bench):
    router = 'rc.CentroidRouter(route_suite.seeds, rc.OnnxEmbedder("Xenova/all-MiniLM-L6-v2"))'
    seeds = str((bench.data / "clinc150/train.jsonl").resolve())
    folder = bench.project(bench.cases, router, seeds=seeds, heldout={"on_leak": "report"})
    bench.ratio("MiniLM, -n 2 against serial, wall time", 1.4, (folder, *OURS, *WORKERS), (folder, *OURS), wall=True)


def slow(bench):
    eight = "--route-concurrency=8"
    run = (bench.project(bench.cases[:320], "lambda text: time.sleep(0.1) or right[text]", eight), *OURS, eight)
    bench.ratio("320 cases of 100 ms, -n 2 against serial, wall time", 1.0, (*run, *WORKERS), run, wall=True)


def scores(bench):
    large, small = ((bench.project(bench.times(copies), SCORED), *OURS, "--route-report=out") for copies in (10, 1))
    bench.ratio("55,000 cases with 150 scores and a report, against 5,500", 11, large, small)


def tags(bench):
    tagged = [case | {"tags": [f"tag{number % 5000}"]} for number, case in enumerate(bench.cases)]
    bench.ratio("5,000 tags, against none", 1.5, (bench.project(tagged), *OURS), (bench.project(bench.cases), *OURS))


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        choice = {"message": {"content": json.dumps({"intent": self.server.right[text]})}, "finish_reason": "stop"}
        body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 500, "completion_tokens": 6}}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        """Keep quiet."""


def replay(bench):
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.right = {case["text"]: case["intent"] for case in bench.times(10)}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        router = f'rc.ChatRouter("http://127.0.0.1:{server.server_port}/v1", model="m", labels=route_suite.labels)'
        folders = [bench.project(bench.times(copies), router, noisy={"router": False}) for copies in (1, 10)]
        server.shutdown()
    small, large = ((folder, *OURS, "--route-replay=only") for folder in folders)
    bench.ratio("5,500 replayed requests, against a dictionary", 3, small, (bench.project(bench.times(1)), *OURS))
    seconds, peak = measure(large[0], large[1:], 0)
    print(f"55,000 replayed requests: {seconds:.1f} s, {peak:.0f} MB   600 MB {'met' if peak < 600 else 'MISSED'}")


def calls(bench):
    """The worst answer to pair: 200 calls of one tool, in reverse order, each with a wrong argument."""
    from pytest_routecontract.core.answers import Reply
    from pytest_routecontract.core.observations import Sample
    from pytest_routecontract.running.read_answer import as_decision
    from pytest_routecontract.suites.load import load_suite

    wanted = [{"intent": "pay", "slots": {"to": f"person {n}", "amount": n, "memo": "rent"}} for n in range(200)]
    path = bench.root / "calls.routing.json"
    path.write_text(json.dumps({"cases": [{"id": "all", "text": "pay everyone", "calls": wanted}]}), "utf-8")
    suite = load_suite(path)
    answer = as_decision([call | {"slots": call["slots"] | {"memo": "food"}} for call in reversed(wanted)])
    started = time.process_time()
    wrong = observe(suite, "all", Sample([Reply(answer)])).verdict.wrong
    seconds = time.process_time() - started
    print(f"200 calls, {len(wrong)} wrong arguments: {seconds:.2f} s   1 s {'met' if seconds < 1 else 'MISSED'}")


PARTS = {part.__name__: part for part in (calls, slow, tags, minilm, replay, scores)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for name in ("CI", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.parts or PARTS:
            PARTS[name](Bench(Path(scratch), args.data, args.rounds))


if __name__ == "__main__":
    main()
