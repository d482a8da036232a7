"""An encoder as tasks use it, whether it is a model or a caller's function."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from embsim.arrays import Floats, unit_rows
from embsim.encoders.memo import Memo
from embsim.encoders.models import ModelFiles, encode_with
from embsim.engines.blocks import Engine
from embsim.errors import InputError
from embsim.progress import Countdown, stage
from embsim.settings import Options

Encode = Callable[[Sequence[str]], Floats]
"""It gives a vector of length 1 for each text, and can be sent to executors."""
_TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE = 2000, 100_000
_TASKS_FOR_A_CORE = 2


@dataclass(frozen=True)
class Encoder:
    name: str
    source: ModelFiles | Callable[[list[str]], Any]
    memo: Memo | None = None

    @classmethod
    def of(cls, given: Any) -> "Encoder":
        if isinstance(given, Encoder):
            return given
        if not isinstance(given, str | os.PathLike):
            return cls(getattr(given, "__name__", "the function"), given)
        with stage(f"Fetching {given}"):
            return cls(os.fspath(given), ModelFiles.of(os.fspath(given)))

    @property
    def revision(self) -> str | None:
        return self.source.revision if isinstance(self.source, ModelFiles) else None

    def described(self) -> dict[str, str | None]:
        return {"name": self.name, "revision": self.revision}

    def on(self, engine: Engine) -> Encode:
        """Return the function for this engine's tasks. A model's files go to each executor once."""
        files = self.source
        if not isinstance(files, ModelFiles):
            return partial(_checked, files)
        find_folder = engine.ship(files.folder, files.names, f"embsim-model-{files.revision}")
        return partial(_checked, lambda texts: encode_with(find_folder(), files.revision, texts))

    def encode(self, texts: Sequence[str], engine: Engine, name: str) -> Floats:
        """Encode texts that the driver holds, each distinct one once. `name` says whose they are."""
        distinct = sorted(set(texts))  # so that the batches, and with them the last digits, follow from the texts alone
        work = partial(self._encode_distinct, engine=engine, name=name)
        vectors = self.memo.recall(name, distinct, work) if self.memo else work(distinct)
        row_of_text = {text: row for row, text in enumerate(distinct)}
        return vectors[[row_of_text[text] for text in texts]]

    def _encode_distinct(self, texts: Sequence[str], engine: Engine, name: str) -> Floats:
        encode = self.on(engine)
        batches = list(_batches(texts))
        countdown = Countdown(f"{name}: encoding batch", len(batches))
        parts: list[Floats] = []
        # In process, a model takes all the cores by itself.
        at_once = 1 if engine.name == "local" else _TASKS_FOR_A_CORE * engine.cores
        with stage(f"{name}: encoding {len(texts):,} texts"):
            for first in range(0, len(batches), at_once):
                wave = batches[first : first + at_once]
                parts += engine.distribute(wave).map(encode).collect()
                countdown.tick(len(wave))
        if len({part.shape[1] for part in parts}) > 1:
            raise InputError("`encoder` gave vectors of several lengths. It must give one.")
        return np.concatenate(parts)


def encoder_from(options: Options) -> Encoder | None:
    if options.get("encoder") is None:
        return None
    if options.get("embedding_column"):
        raise InputError("Give `encoder` or `embedding_column`, and not both: each would give a record its vector.")
    return Encoder.of(options["encoder"])


def encode_column(encode: Encode, texts: pa.Array, tick: Callable[[int], None] | None = None) -> Floats:
    """Encode texts where they lie, each distinct one once. `tick` is told how many each batch had."""
    coded = texts.dictionary_encode()
    parts = []
    for batch in _batches(coded.dictionary.to_pylist()):
        parts.append(encode(batch))
        if tick:
            tick(len(batch))
    return np.concatenate(parts)[coded.indices.to_numpy()] if parts else np.empty((0, 0), np.float32)


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = characters = 0
    for stop, text in enumerate(texts, 1):
        characters += len(text)
        if characters >= _CHARACTERS_AT_ONCE or stop - start >= _TEXTS_AT_ONCE or stop == len(texts):
            yield texts[start:stop]
            start, characters = stop, 0


def _checked(function: Callable[[list[str]], Any], texts: Sequence[str]) -> Floats:
    vectors = np.asarray(function(list(texts)), np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
        raise InputError(
            f"`encoder` gave the shape {vectors.shape} for {len(texts):,} texts. It must give a row for each."
        )
    if not np.isfinite(vectors).all():
        raise InputError("`encoder` gave a vector with NaN or infinity. It must give numbers.")
    return unit_rows(vectors)
