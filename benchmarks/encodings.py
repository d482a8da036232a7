"""Real encoders for benchmarks that meet the same texts in many trials."""

import json
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.streams import read_json_lines
from embsim.encoders.encoder import Encoder
from embsim.engines.local import LocalEngine

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def remembering(model: str, folder: Path) -> Callable[[Sequence[str]], np.ndarray]:
    """Return an encoder that encodes each text once, and keeps the vectors in the folder for later runs."""
    folder = folder / model.replace("/", "--")
    folder.mkdir(parents=True, exist_ok=True)
    known: dict[str, np.ndarray] = {}
    for stored in map(np.load, folder.glob("*.npz")):
        known |= zip(json.loads(stored["texts"].tobytes()), stored["vectors"], strict=True)

    def encode(texts: Sequence[str]) -> np.ndarray:
        unknown = [text for text in dict.fromkeys(texts) if text not in known]
        if unknown:
            vectors = Encoder.of(model).encode(unknown, LocalEngine(), "texts")
            spelled = np.frombuffer(json.dumps(unknown).encode(), np.uint8)
            np.savez(folder / uuid.uuid4().hex, texts=spelled, vectors=vectors)
            known.update(zip(unknown, vectors, strict=True))
        return np.array([known[text] for text in texts])

    return encode


def by_language(data: Path) -> dict[str, pa.Table]:
    """Return SIB-200's sentences with their topics, in the same order in each language."""
    table = pa.Table.from_pylist(read_json_lines(data / "topics/sib200.jsonl.gz")).sort_by("id")
    languages = table["language"].unique().to_pylist()
    return {name: table.filter(pc.field("language") == name).select(["text", "label"]) for name in sorted(languages)}
