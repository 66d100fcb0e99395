"""Finding an exported model's files, and running texts through its tokenizer and its ONNX graph."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import RouterError

_USUAL_GRAPHS = ("model.onnx", "onnx/model.onnx")
_CONFIGS = (
    "tokenizer.json",
    "tokenizer_config.json",
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "[1-9]_*/config.json",
    "[1-9]_*/model.safetensors",
)
USUAL_MAX_TOKENS = 512
_NO_LIMIT = 10**9  # transformers writes 1e30 for a tokenizer that has none

_BATCH_TOKENS = 256
_ENCODING_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
# How a graph names a file of weights: the protobuf entry {key: "location", value: ...}, up to the value's length.
_WEIGHTS_FILE = re.compile(rb"\n\x08location\x12(.)", re.DOTALL)

Finish = Callable[[NDArray[Any], NDArray[np.bool_]], NDArray[Any]]


def require(module: str) -> Any:
    """A module of the `onnx` extra."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise RouterError(f"ONNX models need {module}. Run: pip install 'pytest-routecontract[onnx]'") from None


class ModelFiles:
    """An ONNX graph, and the JSON files that were exported with it."""

    def __init__(self, model: str | Path, file: str | None, revision: str | None) -> None:
        graphs = (file,) if file else _USUAL_GRAPHS
        path = Path(model).expanduser()
        if path.is_file():
            raise RouterError(f"{model} is a file. Pass the model's folder, and name the graph in it with `file=`.")
        if path.is_dir():
            self.folder, self.name = path, path.resolve().name
        else:
            self.folder, self.name = _download(str(model), graphs, revision), str(model)
        self.graph = self.find(*graphs, remedy="Export the model to ONNX, or name its graph with `file=`.")
        self.find("tokenizer.json", remedy="Save the model's fast tokenizer there, with save_pretrained().")

    def config(self, name: str) -> dict[str, Any]:
        """The content of a JSON file, which is empty if the model has no such file."""
        path = self.folder / name
        if not path.exists():
            return {}
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise RouterError(f"{path} is not a JSON object: {error}. Export or download it again.") from None

    def token_limits(self) -> list[int]:
        """The limits that the tokenizer and the model state."""
        positions = self.config("config.json").get("max_position_embeddings")
        if positions == 514:  # RoBERTa and its kin reserve two positions
            positions = 512
        stated = [self.config("tokenizer_config.json").get("model_max_length"), positions]
        return [int(limit) for limit in stated if limit and 0 < limit < _NO_LIMIT]

    def saved_truncation(self) -> int | None:
        return (self.config("tokenizer.json").get("truncation") or {}).get("max_length")

    def find(self, *names: str, remedy: str) -> Path:
        for name in names:
            if (self.folder / name).is_file():
                return self.folder / name
        raise RouterError(f"the model {self.name} has no {' or '.join(names)} in {self.folder}. {remedy}")


def _download(name: str, graphs: tuple[str, ...], revision: str | None) -> Path:
    # The star takes in weights that are stored beside a large graph, as model.onnx_data.
    wanted = [*_CONFIGS, *(f"{graph}*" for graph in graphs)]
    try:
        return Path(require("huggingface_hub").snapshot_download(name, revision=revision, allow_patterns=wanted))
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise RouterError(
            f"{name} is not a folder, and could not be fetched from the Hugging Face hub. Check the name. ({cause})"
        ) from None


class Encoder:
    """A model whose output for a text does not depend on the other texts that it is given. Threads may share it."""

    def __init__(self, files: ModelFiles, outputs: Sequence[str], max_tokens: int | None, model_limit: int) -> None:
        self._session = _open(files.graph)
        self._inputs = self._session.get_inputs()
        unknown = [spec.name for spec in self._inputs if spec.name not in _ENCODING_FIELDS]
        if unknown:
            raise RouterError(
                f"{files.graph} takes {unknown[0]!r}. Export a text encoder that takes {', '.join(_ENCODING_FIELDS)}."
            )
        offered = [spec.name for spec in self._session.get_outputs()]
        self.output = next((name for name in outputs if name in offered), offered[0])

        rows, columns = map(_fixed_size, self._inputs[0].shape or (None, None))
        max_tokens = max_tokens or columns or model_limit
        tokenizer = _tokenizer_json(files, max_tokens, pad_to=columns)
        self._tokenizer = _compile(tokenizer, files.folder)

        graph = files.graph.read_bytes()
        # Dynamic quantization takes its scale from the whole batch, so a text's neighbours would change its answer.
        self._one_at_a_time = rows is not None or b"DynamicQuantize" in graph
        self.digest = _digest(graph, files.graph.parent, tokenizer)
        self.settings = {
            "model": files.name,
            "file": files.graph.relative_to(files.folder).as_posix(),
            "digest": self.digest[:12],
            "max_tokens": max_tokens,
        }

    def run(self, texts: Sequence[str], finish: Finish) -> list[NDArray[Any]]:
        """`finish(output, attention mask)` for each text, in their order."""
        encodings = [self._tokenizer.encode(text) for text in texts]
        batches = list(self._batches([len(encoding) for encoding in encodings]))

        def run_batch(batch: list[int]) -> dict[int, NDArray[Any]]:
            outputs = self._outputs([encodings[index] for index in batch])
            return {
                index: finish(output, np.asarray(encodings[index].attention_mask, dtype=bool))
                for index, output in zip(batch, outputs, strict=True)
            }

        results: dict[int, NDArray[Any]] = {}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            if len(batches) == 1:  # not worth a thread
                results = run_batch(batches[0])
            else:
                for finished in pool.map(run_batch, batches):
                    results |= finished
        return [results[index] for index in range(len(texts))]

    def sample_output(self) -> NDArray[Any]:
        """The output for one short text, which shows what kind of graph this is."""
        return self._outputs([self._tokenizer.encode("hello")])[0]

    def prompt_tokens(self, prompt: str) -> int:
        """How many tokens a text has up to the end of this prompt. The closing token of a text is not among them."""
        tokens, special = self._tokens(prompt), self._tokens("")
        if special and tokens[-1] == special[-1]:
            return len(tokens) - 1
        return len(tokens)

    def _tokens(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(text)
        return [token for token, real in zip(encoding.ids, encoding.attention_mask, strict=True) if real]

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Indexes of texts that have equally many tokens, so that no time goes on padding."""
        by_length = defaultdict(list)
        for index, length in enumerate(lengths):
            by_length[length].append(index)
        for length, indexes in by_length.items():
            size = 1 if self._one_at_a_time else 1 + _BATCH_TOKENS // (length + 1)
            for start in range(0, len(indexes), size):
                yield indexes[start : start + size]

    def _outputs(self, encodings: list[Any]) -> list[NDArray[Any]]:
        feed = {}
        for spec in self._inputs:
            rows = [getattr(encoding, _ENCODING_FIELDS[spec.name]) for encoding in encodings]
            feed[spec.name] = np.array(rows, dtype=np.int32 if spec.type == "tensor(int32)" else np.int64)
        return list(self._session.run([self.output], feed)[0])


def _fixed_size(size: object) -> int | None:
    """A size that may vary has a name in place of a number."""
    return size if isinstance(size, int) else None


def _open(graph: Path) -> Any:
    runtime = require("onnxruntime")
    options = runtime.SessionOptions()
    # A batch on each core is faster than all cores on each batch, and leaves no idle threads to spin under xdist.
    options.intra_op_num_threads = 1
    try:
        return runtime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no common base
        raise RouterError(
            f"{graph} could not be loaded. Export it again, or fetch it if it is a Git LFS pointer. ({error})"
        ) from None


def _tokenizer_json(files: ModelFiles, max_tokens: int, pad_to: int | None) -> str:
    """The tokenizer with our truncation and padding. Its file is the one way to set those in both 0.x and 1.x."""
    config = files.config("tokenizer.json")
    side = "Left" if files.config("tokenizer_config.json").get("truncation_side") == "left" else "Right"
    truncation = {"max_length": max_tokens, "strategy": "LongestFirst", "direction": side, "stride": 0}
    padding = None
    if pad_to:
        padding = config.get("padding") or {"direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": ""}
        padding["strategy"] = {"Fixed": pad_to}
    return json.dumps(config | {"truncation": truncation, "padding": padding})


def _compile(config: str, folder: Path) -> Any:
    tokenizers = require("tokenizers")
    try:
        tokenizer = tokenizers.Tokenizer.from_str(config)
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    except Exception as error:  # tokenizers 0.x raises a bare Exception
        raise RouterError(f"{folder / 'tokenizer.json'} could not be loaded. Export it again. ({error})") from None


def _digest(graph: bytes, folder: Path, tokenizer: str) -> str:
    digest = hashlib.sha256(graph)
    names = {graph[found.end() : found.end() + ord(found[1])] for found in _WEIGHTS_FILE.finditer(graph)}
    for name in sorted(names):
        digest.update((folder / name.decode()).read_bytes())
    digest.update(tokenizer.encode())
    return digest.hexdigest()
