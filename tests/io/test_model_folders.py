"""The token tables of Hugging Face and model2vec folders."""

import json
import struct

import numpy as np
import pytest

import embsim
from embsim import InputError

TOKENS = ["[CLS]", "the", "##ing", "café"]
TABLE = np.arange(8, dtype=np.float32).reshape(4, 2)
WORDS = (("the", "café"), [[2, 3], [6, 7]])
KINDS = {"float32": "F32", "float16": "F16", "uint16": "BF16", "int8": "I8", "int64": "I64"}
TEXT, CODEBOOK = "model.language_model.embed_tokens.weight", "model.vqmodel.quantize.embedding.weight"


@pytest.fixture
def load(tmp_path):
    def write_and_load(*shards, tokens=TOKENS, config=None):
        for number, tensors in enumerate(shards):
            header, data = {"__metadata__": {"format": "pt"}}, b""
            for name, tensor in tensors.items():
                offsets = [len(data), len(data) + tensor.nbytes]
                header[name] = {"dtype": KINDS[tensor.dtype.name], "shape": tensor.shape, "data_offsets": offsets}
                data += tensor.tobytes()
            encoded = json.dumps(header).encode()
            (tmp_path / f"model-{number}.safetensors").write_bytes(struct.pack("<Q", len(encoded)) + encoded + data)
        (tmp_path / "config.json").write_text(json.dumps(config or {}))
        vocabulary = {token: row for row, token in enumerate(tokens)}
        (tmp_path / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary}}))
        space = embsim.load(tmp_path)
        return space.words, space.vectors.tolist()

    return write_and_load


@pytest.mark.parametrize(
    ("tokens", "table"),
    [
        (TOKENS, TABLE),
        (["<s>", "Ġthe", "ing", "ĠcafÃ©"], (TABLE.view("<u4") >> 16).astype("<u2")),
        (["<s>", "▁the", "ing", "▁café"], TABLE.astype("<f2")),
        (["[UNK]", "the", "1990", "café"], TABLE),
    ],
)
def test_a_models_whole_words(load, tokens, table):
    assert load({"wte.weight": table}, tokens=tokens) == WORDS


def test_words_with_marks_are_whole_words(load):
    words = ("भारत", "पानी", "हिंदी", "தமிழ்", "বাংলা", "घर", "می\u200cرود")
    tokens = [*words, "##ने", "ा", "ाम", "e\u0301"]
    assert load({"wte.weight": np.ones((len(tokens), 2), np.float32)}, tokens=tokens)[0] == words


@pytest.mark.parametrize("rows", [2, 4, 16])
@pytest.mark.parametrize("sharded", [False, True])
def test_a_codebook_is_not_the_token_table(load, rows, sharded):
    shards = [{CODEBOOK: np.ones((rows, 2), np.float32)}, {TEXT: TABLE}]
    assert load(*(shards if sharded else [shards[0] | shards[1]])) == WORDS


def test_the_configuration_tells_a_padded_table_from_another(load):
    padded = np.vstack([TABLE, np.ones((996, 2), np.float32)])
    tensors = {"audio.embed_tokens.weight": np.ones((9, 2), np.float32), TEXT: padded}
    assert load(tensors, config={"text_config": {"vocab_size": 1000}}) == WORDS


def test_tied_tables_are_one(load):
    assert load({"shared.weight": TABLE}, {"encoder.embed_tokens.weight": TABLE}) == WORDS


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({TEXT: TABLE[:3]}, "no table with about as many rows"),
        ({TEXT: np.ones((1000, 2), np.float32)}, "no table with about as many rows"),
        ({CODEBOOK: TABLE}, "none of its tensors by name"),
        ({"encoder.embed_tokens.weight": TABLE, "decoder.embed_tokens.weight": -TABLE}, "several tables"),
    ],
)
def test_a_doubtful_table_is_refused(load, tensors, message):
    with pytest.raises(InputError, match=message):
        load(tensors)


def test_model2vec(load):
    assert load({"embeddings": TABLE}) == load({"embeddings": TABLE.astype(np.int8)}) == WORDS
    clustered = {"embeddings": TABLE[:2], "mapping": np.array([0, 1, 0, 0]), "weights": np.float32([1, 1, 1, 3])}
    assert load(clustered) == (("the", "café"), [[2, 3], [0, 3]])
