"""A sentence-transformers model: its files, and the vectors that it gives for texts of any length."""

import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from embsim.arrays import Floats, unit_rows
from embsim.errors import EmbsimError, InputError

# No code and no pickles are fetched or shipped, and nor are the same weights for other runtimes.
_WANTED = ("*.json", "*.txt", "*.model", "*.safetensors")
_OTHER_RUNTIMES = ("onnx", "openvino")
_HASHED_AT_ONCE = 1 << 24
_SPARE_TOKENS = 8
"""A piece may take a few more tokens alone than it did within its text."""
_TOKENS_OF_A_BATCH = 512
"""On a CPU. Larger batches fall out of its cache."""
_TOKENS_ON_A_GPU = 32_768
_one_at_a_time = threading.Lock()
"""A model takes all the cores, and its tokeniser cannot be shared between threads."""


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    names: tuple[str, ...]
    revision: str
    """A digest of their content, which is the same wherever they came from."""

    @classmethod
    def of(cls, name: str) -> "ModelFiles":
        """Take a folder as it is, or else fetch the model from the Hugging Face hub or its cache."""
        if not find_spec("sentence_transformers"):
            raise InputError("`encoder` needs more packages. Run: pip install 'embsim[encoders]'")
        folder = Path(name) if os.path.isdir(name) else _downloaded(name)
        paths = sorted({path.relative_to(folder) for pattern in _WANTED for path in folder.rglob(pattern)})
        names = tuple(path.as_posix() for path in paths if not path.parts[0].startswith((".", *_OTHER_RUNTIMES)))
        if not any(name.endswith(".safetensors") for name in names):
            raise InputError(
                f"{name} has no weights as safetensors, and embsim opens no other kind. Name another model."
            )
        states = tuple((status.st_size, status.st_mtime_ns) for status in map(os.stat, map(folder.joinpath, names)))
        return cls(folder.absolute(), names, _digest(folder.absolute(), names, states))


def encode_with(folder: str, revision: str, texts: Sequence[str]) -> Floats:
    """Return a vector for each text. That of a long one is the mean of its pieces', by their lengths."""
    with _one_at_a_time:
        model = _loaded(folder, revision)
        rows, pieces, lengths = zip(*_pieces(model, texts), strict=True)
        vectors = np.empty((len(pieces), model.get_embedding_dimension()), np.float32)
        for batch in _batches(lengths, _TOKENS_OF_A_BATCH if model.device.type == "cpu" else _TOKENS_ON_A_GPU):
            vectors[batch] = model.encode(
                [pieces[row] for row in batch], batch_size=len(batch), show_progress_bar=False
            )
    weighted = unit_rows(vectors) * np.maximum(lengths, 1, dtype=np.float32)[:, None]
    return np.add.reduceat(weighted, np.searchsorted(rows, np.arange(len(texts))))


def _downloaded(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    ignored = [f"{runtime}/*" for runtime in _OTHER_RUNTIMES]
    repository = name if "/" in name else f"sentence-transformers/{name}"  # as that library takes a bare name
    try:
        with disable_progress_bars():
            return Path(snapshot_download(repository, allow_patterns=list(_WANTED), ignore_patterns=ignored))
    except Exception as error:  # of the name, of the hub or of the network
        raise InputError(
            f"{name} is no folder, and could not be fetched from the Hugging Face hub ({type(error).__name__}). "
            "Check the name. Without the internet, give the folder of a saved model."
        ) from None


@lru_cache(maxsize=8)
def _digest(folder: Path, names: tuple[str, ...], _states: object) -> str:
    digest = hashlib.sha256()
    for name in names:
        digest.update(name.encode())
        with (folder / name).open("rb") as stream:
            while chunk := stream.read(_HASHED_AT_ONCE):
                digest.update(chunk)
    return digest.hexdigest()[:24]


@lru_cache(maxsize=2)
def _loaded(folder: str, _revision: str) -> Any:
    """A process loads a model once. The library takes a GPU if there is one."""
    try:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar
    except ImportError:
        raise EmbsimError(
            "`encoder` needs embsim[encoders] on the executors too. Pack the environment again."
        ) from None
    disable_progress_bar()
    try:
        return SentenceTransformer(folder, local_files_only=True, trust_remote_code=False)
    except Exception as error:  # in as many ways as there are kinds of model
        cause = (
            "needs code of its own, which embsim does not run" if "remote_code" in str(error) else "cannot be loaded"
        )
        raise InputError(f"The model in {folder} {cause} ({type(error).__name__}). Name another.") from None


def _pieces(model: Any, texts: Sequence[str]) -> Iterator[tuple[int, str, int]]:
    """Yield each piece with the row of its text and its number of tokens. The model would cut a longer text short."""
    if not getattr(model.tokenizer, "is_fast", False):
        if np.isfinite(model.max_seq_length):
            raise InputError("This model's tokeniser cannot say where to divide long texts. Name another.")
        yield from ((row, text, len(text.split())) for row, text in enumerate(texts))
        return
    prompt = model.prompts.get(model.default_prompt_name) or ""
    room = model.max_seq_length - len(model.tokenizer(prompt)["input_ids"])
    spans = model.tokenizer(list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    for row, (text, tokens) in enumerate(zip(texts, spans["offset_mapping"], strict=True)):
        count = 1 if len(tokens) <= room else -(-len(tokens) // (room - _SPARE_TOKENS))
        cuts = [0, *(tokens[len(tokens) * piece // count][0] for piece in range(1, count)), len(text)]
        yield from ((row, text[start:stop], len(tokens) // count) for start, stop in pairwise(cuts))


def _batches(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Group pieces of one length, so that next to no work goes into padding."""
    longest_first = np.argsort(lengths, kind="stable")[::-1].tolist()
    start = 0
    while start < len(longest_first):
        size = max(tokens // (lengths[longest_first[start]] + 2), 1)
        yield longest_first[start : start + size]
        start += size
