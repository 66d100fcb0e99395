"""What `routecontract draft` picks from a log: a first suite, and then the router's errors. And what picking costs.

    python benchmarks/draft.py DATA_FOLDER [--lines 100000]

The router has MiniLM centroids of the first ten seeds of each label. The logs are CLINC150's `val` and HWU64's test
fold. A first suite starts from no cases. For the errors, the suite has one further line of the training data for each
label. Exits 1 if it finds too few errors in CLINC150, or if a large log takes too much time or memory.
"""

import argparse
import contextlib
import csv
import io
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from pytest_routecontract import CentroidRouter, OnnxEmbedder
from pytest_routecontract.cli import main as routecontract

PICKS = 100
SEEDS_OF_A_LABEL = 10
LOGGED = {"labels alone": ["text", "intent"], "with scores": ["text", "intent", "scores"]}
LEAST_ERRORS = {"labels alone": 65, "with scores": 80}
MOST_TIME_FOR_TEN_TIMES_THE_LINES = 12
MOST_MEGABYTES = 1000


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write_lines(path, records):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), "utf-8")


def read_clinc(data, split):
    return [(row["text"], row["intent"]) for row in read_lines(data / "clinc150" / f"{split}.jsonl")]


def read_hwu(data, split):
    examples = []
    for path in sorted((data / "hwu64" / split).glob("*.csv")):
        for row in csv.DictReader(path.read_text("utf-8").splitlines(), delimiter=";"):
            examples.append((row["answer_from_anno"].strip(), path.stem))
    return examples


def of_each_label(examples, start, stop):
    texts = defaultdict(list)
    for text, label in examples:
        texts[label].append(text)
    return [(text, label) for label in texts for text in texts[label][start:stop]]


def routed(seeds, examples):
    """The router's log, with its five best scores. The column `truth` is one that `draft` is not given."""
    router = CentroidRouter(seeds, OnnxEmbedder("Xenova/all-MiniLM-L6-v2", file="onnx/model.onnx"))
    log = []
    for (text, truth), answer in zip(examples, router.route_many([text for text, _ in examples]), strict=True):
        best = sorted(answer.scores.items(), key=lambda pair: -pair[1])[:5]
        log.append({"text": text, "intent": answer.intent, "scores": dict(best), "truth": truth})
    return log


def write_suite(folder, seeds, cases=()):
    suite = {"seeds": "seeds.jsonl", "cases": [{"text": text, "intent": label} for text, label in cases]}
    write_lines(folder / "seeds.jsonl", [{"text": text, "intent": label} for text, label in seeds])
    write_lines(folder / "log.routing.json", [suite])


def arguments(folder, count=PICKS):
    (folder / "picks.jsonl").unlink(missing_ok=True)
    suite, log, picks = (str(folder / name) for name in ("log.routing.json", "log.jsonl", "picks.jsonl"))
    return ["draft", suite, "--from", log, "-n", str(count), "--out", picks]


def picked(folder, log, keys, count=PICKS):
    write_lines(folder / "log.jsonl", [{key: line[key] for key in keys} for line in log])
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert routecontract(arguments(folder, count)) == 0
    return [log[int(draft["note"].rpartition(":")[2]) - 1] for draft in read_lines(folder / "picks.jsonl")]


def count_errors(lines):
    return sum(line["intent"] != line["truth"] for line in lines)


def measure_errors(folder, name, log):
    print(f"{name}, {len(log)} lines: errors among {PICKS} picks")
    print(f"  {'at random':14} {PICKS * count_errors(log) / len(log):.0f}")
    found = {}
    for how, keys in LOGGED.items():
        picks = picked(folder, log, keys)
        found[how] = count_errors(picks)
        print(f"  {how:14} {found[how]}, spread over {len({line['intent'] for line in picks})} labels")
    return found


def measure_first_suite(folder, name, log):
    labels = len({line["truth"] for line in log})
    for count in (PICKS, 3 * labels):
        print(f"{name}, a first suite of {count} picks: of {labels} labels, those with a passing case")
        for how, keys in LOGGED.items():
            right = [line["truth"] for line in picked(folder, log, keys, count) if line["intent"] == line["truth"]]
            print(f"  {how:14} {len(set(right))}, and {len(right)} cases pass")


def measure_picks(folder, name, training, examples):
    seeds = of_each_label(training, 0, SEEDS_OF_A_LABEL)
    log = routed(seeds, examples)
    # The router has no right answer for the others, so they make errors easier to find.
    in_scope = [line for line in log if line["truth"] != "oos"]
    write_suite(folder, seeds)
    measure_first_suite(folder, name, in_scope)
    write_suite(folder, seeds, of_each_label(training, SEEDS_OF_A_LABEL, SEEDS_OF_A_LABEL + 1))
    if in_scope != log:
        measure_errors(folder, f"{name} with its out-of-scope lines", log)
    return measure_errors(folder, name, in_scope)


def long_log(examples, lines):
    """Each text gains two words of others, so that few lines are duplicates. The scores are random."""
    chance = random.Random(0)
    words = [word for text, _ in examples for word in text.split()]
    labels = sorted({label for _, label in examples})
    for text, label in chance.choices(examples, k=lines):
        scores = {name: chance.random() for name in chance.sample(labels, 5)}
        yield {"text": " ".join([text, *chance.choices(words, k=2)]), "intent": label, "scores": scores}


def cost(folder, examples, lines):
    """The CPU seconds and the peak megabytes of a whole process."""
    write_lines(folder / "log.jsonl", long_log(examples, lines))
    program = "import sys; from pytest_routecontract.cli import main; sys.exit(main(sys.argv[1:]))"
    command = [sys.executable, "-c", program, *arguments(folder)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds = usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{lines} lines take {seconds:.1f} s of CPU and {megabytes:.0f} MB")
    return seconds, megabytes


def measure_cost(folder, examples, lines):
    short_seconds, _ = cost(folder, examples, lines // 10)
    seconds, megabytes = cost(folder, examples, lines)
    print(f"Ten times the lines take {seconds / short_seconds:.1f} times the time")
    return seconds < MOST_TIME_FOR_TEN_TIMES_THE_LINES * short_seconds and megabytes < MOST_MEGABYTES


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--lines", type=int, default=100_000, help="of the large log")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        training, examples = read_clinc(args.data, "train"), read_clinc(args.data, "val")
        write_suite(folder, of_each_label(training, 0, SEEDS_OF_A_LABEL))
        # This comes before the model is loaded, since a child's peak memory starts at its parent's.
        is_cheap = measure_cost(folder, examples, args.lines)

        found = measure_picks(folder, "CLINC150", training, examples)
        measure_picks(folder, "HWU64", read_hwu(args.data, "train"), read_hwu(args.data, "test"))
        finds_enough = all(found[how] >= least for how, least in LEAST_ERRORS.items())
        return 0 if finds_enough and is_cheap else 1


if __name__ == "__main__":
    raise SystemExit(main())
