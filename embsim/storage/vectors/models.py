"""The token table of a Hugging Face model's folder, cut down to the tokens that are whole words."""

import json
import re
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.spaces.space import Space
from embsim.storage.stores.locations import Location
from embsim.storage.vectors.rows import tidy_space

_TOKEN_TABLE = re.compile(r"(.*\.)?(word_embeddings|wte|embed_tokens|shared|embed_in|tok_embeddings|embedding)\.weight")
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
# Byte-level BPE spells the bytes that do not print as the characters from 256 on.
_UNPRINTED = [byte for byte in range(256) if byte <= 32 or 127 <= byte <= 160 or byte == 173]
_AS_BYTES = {256 + at: byte for at, byte in enumerate(_UNPRINTED)}


def is_model_folder(names: list[str]) -> bool:
    return "config.json" in names and any(name.endswith((".safetensors", "pytorch_model.bin")) for name in names)


def read_model(folder: Location, name: str, limit: int | None) -> Space:
    try:
        table = _token_table(folder)
        words = [(row, word) for row, word in sorted(_whole_words(folder)) if row < len(table)][:limit]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, struct.error) as error:
        raise InputError(
            f"{folder}: its weights or tokenizer are damaged ({error!r:.100}). Fetch them again."
        ) from None
    return tidy_space(name, [word for _, word in words], table[[row for row, _ in words]])


def _token_table(folder: Location) -> Floats:
    for file in (folder / name for name in folder.children() if name.endswith(".safetensors")):
        with file.open() as stream:
            (size,) = struct.unpack("<Q", stream.read(8))
            tensors = json.loads(stream.read(min(size, 1 << 27)))
            for tensor in (tensors[name] for name in sorted(tensors, key=len) if _TOKEN_TABLE.fullmatch(name)):
                start, stop = tensor["data_offsets"]
                stream.seek(8 + size + start)
                values = np.frombuffer(stream.read(stop - start), _TYPES[tensor["dtype"]]).reshape(tensor["shape"])
                return (values.astype(np.uint32) << 16).view(np.float32) if tensor["dtype"] == "BF16" else values
    raise InputError(f"{folder} has no table of tokens in a .safetensors file. Save the model in that format.")


def _whole_words(folder: Location) -> Iterator[tuple[int, str]]:
    """Each tokenizer marks in its own way whether a token starts a word. Single letters are left out."""
    vocabulary = _vocabulary(folder)
    marks = {mark: sum(token.startswith(mark) for token in vocabulary) for mark in ("Ġ", "▁", "##")}
    marks["</w>"] = sum(token.endswith("</w>") for token in vocabulary)
    mark = max(marks, key=marks.__getitem__)
    for token, row in vocabulary.items():
        word = token
        if mark == "Ġ":
            word = token.translate(_AS_BYTES).encode("latin-1", "replace").decode(errors="replace")
            word = word[1:] if word.startswith(" ") else ""
        elif mark != "##" and marks[mark]:
            word = token.replace(mark, "") if mark in token else ""
        if len(word) > 1 and word.isalpha():
            yield row, word


def _vocabulary(folder: Location) -> dict[str, int]:
    names = folder.children()
    if "tokenizer.json" in names:
        listed: Any = json.loads((folder / "tokenizer.json").read())["model"]["vocab"]
        return listed if isinstance(listed, dict) else {token: row for row, (token, _) in enumerate(listed)}
    if "vocab.json" in names:
        return json.loads((folder / "vocab.json").read())
    if "vocab.txt" in names:
        return {token.rstrip("\r"): row for row, token in enumerate((folder / "vocab.txt").read().decode().split("\n"))}
    raise InputError(f"{folder} has no tokenizer.json, vocab.json or vocab.txt. Save the tokenizer there too.")
