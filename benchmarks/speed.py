"""Whole-process CPU time and peak memory, beside hand-written pytest and the peers. Needs a Unix.

Usage: python benchmarks/speed.py DATA_FOLDER [--quick]
Without --quick, it needs pytest-evals and pydantic-evals.
"""

import argparse
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

PYTEST = ["-m", "pytest", "-q"]
OURS = [*PYTEST, "-p", "routecontract", "-p", "ours", "-m", "routing"]
PASSING = [*PYTEST, "-p", "routecontract", "-p", "always_right", "-m", "routing"]
BY_HAND = [*PYTEST, "all_passing.py"]
SCORE = ["-c", "import sys; from pytest_routecontract.cli import main; sys.exit(main())", "score", "out"]
EVALS = ["-p", "pytest_evals.plugin", "-p", "pytest_harvest.plugin", "--run-eval", "--run-eval-analysis"]
if importlib.util.find_spec("xdist"):  # pytest-harvest then declares xdist's hooks
    EVALS += ["-p", "xdist"]
# Whole runs vary by more than the entry point costs, so its import is timed from inside.
ENTRY = (
    "import pytest, time; t = time.process_time(); import pytest_routecontract.entry; print(time.process_time() - t)"
)

# name: the folder, the arguments to Python, and the exit status that shows that it did its work
RUNS = {
    "ours": ("5500", OURS, 0),
    "parametrize": ("5500", [*PYTEST, "by_hand.py"], 0),
    "pytest-evals": ("5500", [*PYTEST, *EVALS, "with_pytest_evals.py"], 0),
    "pydantic-evals, plugin": ("5500", [*PYTEST, "-p", "pydantic_evals.pytest", "with_pydantic_evals.py"], 0),
    "pydantic-evals, script": ("5500", ["with_pydantic_evals.py"], 0),
    "ours, first run": ("first", OURS, 1),
    "routecontract score": ("5500", SCORE, 0),
    "ours, 55,000 cases": ("55000", OURS, 0),
    "ours, 80 cases": ("80", OURS, 0),
    "parametrize, 80 cases": ("80", [*PYTEST, "by_hand.py"], 0),
    "ours, all passing": ("passing", PASSING, 0),
    "parametrize, all passing": ("passing", BY_HAND, 0),
}

QUICK = ("ours", "parametrize")

# ours, the other, and the most that the ratio of their CPU times should be
RATIOS = [
    ("ours, 80 cases", "parametrize, 80 cases", None),
    ("ours, all passing", "parametrize, all passing", 1.3),
    ("ours", "parametrize", 0.8),
    ("ours", "pytest-evals", 1),
    ("ours", "pydantic-evals, plugin", 1),
    ("ours, first run", "ours", 1.3),
    ("routecontract score", "pydantic-evals, script", 0.25),
    ("ours, 55,000 cases", "ours", 11),
]


def measure(folder, arguments, status):
    """Seconds of CPU, and peak megabytes. Each contestant loads its own plugins and no others."""
    with (folder / "output.txt").open("wb") as output:
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=output)
        _, ending, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ending)
    if process.returncode != status:
        sys.exit(f"{arguments} exited with {process.returncode}:\n{(folder / 'output.txt').read_text('utf-8')[-2000:]}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def lay_out(root, data, wanted):
    cases = [json.loads(line) for line in (data / "clinc150/test.jsonl").read_text("utf-8").splitlines()]
    tenfold = [case | {"id": f"{case['id']}-{n}", "text": f"{case['text']} {n}"} for n in range(10) for case in cases]
    chosen = {"5500": cases, "first": cases, "passing": cases, "55000": tenfold, "80": cases[::68][:80]}
    to_record = {"5500": [*OURS, "--route-report=out"], "passing": PASSING, "55000": OURS, "80": OURS}
    for name in wanted:
        folder = shutil.copytree(Path(__file__).parent / "contestants", root / name)
        (folder / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in chosen[name]), "utf-8")
        (folder / "clinc.routing.yaml").write_text("cases: cases.jsonl\n", "utf-8")
        (folder / "pytest.ini").write_text("[pytest]\n", "utf-8")
        if name in to_record:
            measure(folder, [*to_record[name], "--route-update"], 0)


def verdict(figure, target):
    if target is None:
        return ""
    return f"{target} {'met' if figure <= target else 'MISSED'}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--quick", action="store_true", help="only beside parametrize, with no peers")
    args = parser.parse_args()
    for name in ("CI", "PYTHONDONTWRITEBYTECODE", "LOGFIRE_TOKEN"):
        os.environ.pop(name, None)
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", OTEL_SDK_DISABLED="true")

    runs = {name: run for name, run in RUNS.items() if not args.quick or run[0] in ("80", "passing") or name in QUICK}
    samples = {name: [] for name in runs}
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(Path(scratch), args.data, {folder for folder, _, _ in runs.values()})
        for _ in range(args.rounds):
            for name, (folder, arguments, status) in runs.items():
                samples[name].append(measure(Path(scratch, folder), arguments, status))
        measure(Path(scratch, "80"), [*OURS, "-p", "count_files"], 0)
        output = Path(scratch, "80", "output.txt").read_text("utf-8").splitlines()
    cpu = {name: median(seconds for seconds, _ in figures) for name, figures in samples.items()}
    peak = {name: median(megabytes for _, megabytes in figures) for name, figures in samples.items()}

    for name in runs:
        print(f"{name:42}{cpu[name]:7.2f} s{peak[name]:6.0f} MB")
    print(f"\n{'':62}{'CPU':>6}{'memory':>8}   target")
    for ours, other, target in RATIOS:
        if ours in runs and other in runs:
            ratio = cpu[ours] / cpu[other]
            print(f"{f'{ours} / {other}':62}{ratio:6.2f}{peak[ours] / peak[other]:8.2f}   {verdict(ratio, target)}")

    entry = median(float(subprocess.check_output([sys.executable, "-c", ENTRY])) for _ in range(9))
    figures = [("importing the entry point, in a run with no suite", entry * 1000, "ms", 10)]
    if not args.quick:
        figures.append(("peak memory at 55,000 cases", peak["ours, 55,000 cases"], "MB", 600))
    for name, figure, unit, target in figures:
        print(f"{name:62}{figure:6.3g} {unit:7}   {verdict(figure, target)}")
    print(next(line for line in output if line.startswith("one passing case")))


if __name__ == "__main__":
    main()
