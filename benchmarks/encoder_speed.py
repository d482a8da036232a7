"""Encoding through embsim, against sentence-transformers at its defaults and ONNX Runtime. DATA holds intents/."""

import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np

from benchmarks.encodings import ENGLISH
from benchmarks.harness import report
from benchmarks.streams import read_json_lines
from embsim.arrays import unit_rows
from embsim.encoders.encoder import Encoder
from embsim.engines.local import LocalEngine

_TEXTS, _BATCH = 1500, 32
Encode = Callable[[list[str]], np.ndarray]


def through_onnx(file: str, tokenizer: Callable) -> Encode:
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession, disable_telemetry_events

    disable_telemetry_events()
    session = InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}"))

    def encode(texts: list[str]) -> np.ndarray:
        vectors = np.empty((len(texts), 384), np.float32)
        for rows in np.array_split(np.argsort(list(map(len, texts))), 1 + len(texts) // _BATCH):
            tokens = dict(tokenizer([texts[row] for row in rows], padding=True, return_tensors="np"))
            vectors[rows] = (session.run(None, tokens)[0] * tokens["attention_mask"][:, :, None]).sum(axis=1)
        return vectors

    return encode


def timed(encode: Encode, texts: list[str]) -> tuple[float, np.ndarray]:
    encode(texts[:_BATCH])
    started = time.perf_counter()
    vectors = encode(texts)
    return time.perf_counter() - started, unit_rows(vectors)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    from sentence_transformers import SentenceTransformer

    texts = [record["text"] for record in read_json_lines(data / "intents/banking77.en.jsonl.gz")][::8][:_TEXTS]
    model, encoder = SentenceTransformer(ENGLISH), Encoder.of(ENGLISH)
    baseline, expected = timed(model.encode, texts)
    runtimes = {
        "embsim": lambda texts: encoder.encode(texts, LocalEngine(), "texts"),
        "ONNX": through_onnx("model.onnx", model.tokenizer),
        "ONNX, 8 bits": through_onnx("model_quantized.onnx", model.tokenizer),
    }
    for name, encode in runtimes.items():
        seconds, vectors = timed(encode, texts)
        report(f"{name}, with a cosine of at least {(vectors * expected).sum(axis=1).min():.4f}", seconds, baseline)


if __name__ == "__main__":
    main()
