"""Embedding throughput beside fastembed, on the same ONNX file and the same CLINC150 utterances.

    pip install fastembed
    python benchmarks/embedding.py DATA_FOLDER

Exits 1 if OnnxEmbedder is slower than fastembed at its best, or if their vectors differ.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from huggingface_hub import snapshot_download

from pytest_routecontract import OnnxEmbedder

MODEL = "Xenova/all-MiniLM-L6-v2"
GRAPH = "onnx/model.onnx"


def contenders(folder):
    TextEmbedding.add_custom_model(
        MODEL, PoolingType.MEAN, normalization=True, sources=ModelSource(hf=MODEL), dim=384, model_file=GRAPH
    )
    peer = TextEmbedding(MODEL, specific_model_path=folder)
    return {
        "OnnxEmbedder": OnnxEmbedder(folder, file=GRAPH),
        "fastembed, default batches": lambda texts: np.array(list(peer.embed(texts))),
        "fastembed, batches of 32": lambda texts: np.array(list(peer.embed(texts, batch_size=32))),
    }


def measure(embedders, texts, rounds):
    """The best wall and CPU seconds of each. They take turns, so that a busy spell falls on all alike."""
    samples = {name: [] for name in embedders}
    for _ in range(rounds):
        for name, embed in embedders.items():
            wall, cpu = time.perf_counter(), time.process_time()
            embed(texts)
            samples[name].append((time.perf_counter() - wall, time.process_time() - cpu))
    return {name: np.min(times, axis=0) for name, times in samples.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds clinc150/")
    parser.add_argument("--texts", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    lines = (args.data / "clinc150" / "test.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines[: args.texts]]
    embedders = contenders(snapshot_download(MODEL, allow_patterns=["*.json", GRAPH]))

    ours, *theirs = (embed(texts[:64]) for embed in embedders.values())
    difference = max(np.abs(ours - other).max() for other in theirs)
    best = measure(embedders, texts, args.rounds)

    print(f"{len(texts)} texts, best of {args.rounds}; vectors differ by at most {difference:.0e}")
    for name, (wall, cpu) in best.items():
        print(f"{name:28} {len(texts) / wall:6.0f} texts/s {1000 * cpu / len(texts):6.2f} ms of CPU each")
    our_wall, *their_walls = (wall for wall, _ in best.values())
    ratio = min(their_walls) / our_wall
    print(f"OnnxEmbedder has {ratio:.2f} times the throughput of fastembed at its best")
    return 0 if ratio >= 1 and difference < 1e-4 else 1


if __name__ == "__main__":
    raise SystemExit(main())
