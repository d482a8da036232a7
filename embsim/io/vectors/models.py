"""Reading the token embeddings of a Hugging Face model's folder, for the tokens that are whole words."""

import json
import re
import struct
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from embsim.arrays import Floats
from embsim.errors import InputError
from embsim.io.stores.locations import Location
from embsim.io.vectors.rows import clean_space
from embsim.spaces.space import Space, is_word

_TOKEN_TABLE = re.compile(r"(.*\.)?(word_embeddings|wte|embed_tokens|shared|embed_in|tok_embeddings)\.weight")
_ANY_EMBEDDING = re.compile(r"(?!.*(quantiz|codebook))(.*\.)?embeddings?\.weight|embeddings")
"""Images and sounds have such tables too, so these names count only where no other does."""
_MODEL2VEC_TABLE = "embeddings"
_SPARE_SHARE = 0.1
_SPARE_ROWS = 128
"""A table has rows beyond the vocabulary, for special tokens and for padding."""
_LARGEST_HEADER = 1 << 27
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8", "I32": "<i4", "I8": "i1"}
# Byte-level BPE spells the bytes that do not print as the characters from 256 on.
_UNPRINTED = [byte for byte in range(256) if byte <= 32 or 127 <= byte <= 160 or byte == 173]
_AS_BYTES = dict(enumerate(_UNPRINTED, 256))


@dataclass(frozen=True)
class Tensor:
    name: str
    file: Location
    dtype: str
    shape: list[int]
    start: int
    stop: int

    def read(self) -> np.ndarray:
        if self.dtype not in _TYPES:
            raise InputError(f"{self.file} is quantised in a way that embsim does not read. Save it in 16 or 32 bits.")
        with self.file.open() as stream:
            stream.seek(self.start)
            values = np.frombuffer(stream.read(self.stop - self.start), _TYPES[self.dtype]).reshape(self.shape)
        return (values.astype(np.uint32) << 16).view(np.float32) if self.dtype == "BF16" else values


def is_model_folder(names: list[str]) -> bool:
    return "config.json" in names and any(name.endswith((".safetensors", "pytorch_model.bin")) for name in names)


def read_model(folder: Location, name: str, limit: int | None) -> Space:
    try:
        tensors = list(_tensors(folder))
        vocabulary = _vocabulary(folder)
        words = dict(sorted(_whole_words(vocabulary)))
        if not words:
            raise InputError(f"{folder} has no token that is a whole word. Use another model.")
        table = _token_table(folder, tensors, max(vocabulary.values()) + 1, max(words))
        return clean_space(name, list(words.values())[:limit], table[list(words)[:limit]])
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, struct.error):
        raise InputError(f"{folder}: its weights, tokenizer or config.json are damaged. Fetch them again.") from None


def _tensors(folder: Location) -> Iterator[Tensor]:
    """Yield the tensors of all shards, of which only the headers are read."""
    shards = [folder / name for name in sorted(folder.children()) if name.endswith(".safetensors")]
    for file in shards:
        with file.open() as stream:
            (size,) = struct.unpack("<Q", stream.read(8))
            header = json.loads(stream.read(min(size, _LARGEST_HEADER)))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            start, stop = (8 + size + offset for offset in entry["data_offsets"])
            yield Tensor(name, file, entry["dtype"], entry["shape"], start, stop)


def _token_table(folder: Location, tensors: list[Tensor], tokens: int, last_word: int) -> Floats:
    """Return the table that has a row for every word, and about as many rows as there are tokens."""
    matrices = [tensor for tensor in tensors if len(tensor.shape) == 2]
    named = [tensor for tensor in matrices if _TOKEN_TABLE.fullmatch(tensor.name)]
    named = named or [tensor for tensor in matrices if _ANY_EMBEDDING.fullmatch(tensor.name)]
    if not named:
        cure = "embsim knows none of its tensors by name." if tensors else "Save the model in that format."
        raise InputError(f"{folder} has no table of tokens in a .safetensors file. {cure}")
    by_name = {tensor.name: tensor for tensor in tensors}
    is_model2vec = [tensor.name for tensor in named] == [_MODEL2VEC_TABLE]
    # model2vec can cluster the tokens. Its `mapping` then gives each token's row.
    mapping = by_name.get("mapping") if is_model2vec else None
    sizes = {tokens, *_vocabulary_sizes(json.loads((folder / "config.json").read()))}
    most_rows = tokens * (1 + _SPARE_SHARE) + _SPARE_ROWS
    long_enough = [tensor for tensor in named if (mapping or tensor).shape[0] > last_word]
    fitting = [tensor for tensor in long_enough if (mapping or tensor).shape[0] in sizes]
    fitting = fitting or [tensor for tensor in long_enough if (mapping or tensor).shape[0] <= most_rows]
    if not fitting:
        raise InputError(
            f"{folder} has {tokens:,} tokens, and no table with about as many rows. "
            "Put the model's own tokenizer and all its .safetensors files there."
        )
    table = fitting[0].read()
    if not all(np.array_equal(table, tied.read(), equal_nan=True) for tied in fitting[1:]):
        raise InputError(
            f"{folder} has several tables that fit its tokens: {', '.join(tensor.name for tensor in fitting):.300}. "
            "Save the part of the model that you mean in a folder of its own."
        )
    table = table[mapping.read()] if mapping else table
    return table * by_name["weights"].read()[:, None] if is_model2vec and "weights" in by_name else table


def _vocabulary_sizes(config: Mapping[str, Any]) -> Iterator[int]:
    """A model of several parts has the size in the configuration of its text part."""
    for key, value in config.items():
        if key == "vocab_size" and isinstance(value, int):
            yield value
        elif isinstance(value, dict):
            yield from _vocabulary_sizes(value)


def _whole_words(vocabulary: Mapping[str, int]) -> Iterator[tuple[int, str]]:
    """Yield the row and word of each token that starts a word, by its tokenizer's mark. Single letters are left out."""
    marks = {mark: sum(token.startswith(mark) for token in vocabulary) for mark in ("##", "Ġ", "▁")}
    marks["</w>"] = sum(token.endswith("</w>") for token in vocabulary)
    mark = max(marks, key=marks.__getitem__)  # without any marks it is ##, and every token counts
    for token, row in vocabulary.items():
        word = token
        if mark == "Ġ":
            word = token.translate(_AS_BYTES).encode("latin-1", "replace").decode(errors="replace")
            word = word[1:] if word.startswith(" ") else ""
        elif mark != "##":
            word = token.replace(mark, "") if mark in token else ""
        if len(unicodedata.normalize("NFC", word)) > 1 and is_word(word):
            yield row, word


def _vocabulary(folder: Location) -> dict[str, int]:
    names = folder.children()
    if "tokenizer.json" in names:
        listed: Any = json.loads((folder / "tokenizer.json").read())["model"]["vocab"]
        return listed if isinstance(listed, dict) else {token: row for row, (token, _) in enumerate(listed)}
    if "vocab.json" in names:
        return json.loads((folder / "vocab.json").read())
    if "vocab.txt" in names:
        lines = (folder / "vocab.txt").read().decode().removesuffix("\n").split("\n")
        return {token.rstrip("\r"): row for row, token in enumerate(lines)}
    raise InputError(f"{folder} has no tokenizer.json, vocab.json or vocab.txt. Save the tokenizer there too.")
