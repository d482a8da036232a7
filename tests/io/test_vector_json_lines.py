"""Vectors as JSON Lines."""

import gzip
import json

import numpy as np
import pytest

import embsim
from embsim import InputError
from tests.samples import random_space, topical_lines, write_lines, write_records

SPACE = random_space(40, 3)
SHAPES = {
    "plain": lambda word, vector: {"word": word, "embedding": vector},
    "any names": lambda word, vector: {"v": vector, "model": "small", "lemma": word},
    "metadata": lambda word, vector: {"id": word, "values": vector, "metadata": {"url": f"x/{word}", "score": 0.5}},
    "nested": lambda word, vector: {"_source": {"label": word, "data": [{"embedding": vector}]}},
    "wide": lambda word, vector: {"word": word} | {f"d{at}": value for at, value in enumerate(vector)},
    "quoted": lambda word, vector: {"word": word, "embedding": [f"{value:.9E}" for value in vector]},
    "in a string": lambda word, vector: {"word": word, "embedding": json.dumps(vector)},
}


def records(shape="plain"):
    return list(map(SHAPES[shape], SPACE.words, SPACE.vectors.tolist()))


def assert_is_the_space(source, **options):
    space = embsim.load(source, **options)
    assert (space.words, space.warnings) == (SPACE.words, ())
    np.testing.assert_array_equal(space.vectors, SPACE.vectors)


@pytest.mark.parametrize("shape", SHAPES)
def test_any_fields(tmp_path, shape):
    assert_is_the_space(write_records(tmp_path / "a.jsonl", records(shape)))
    assert_is_the_space(write_records(tmp_path / "unnamed", records(shape)), format="vector-table")


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_of_records(tmp_path, indent):
    (tmp_path / "a.json").write_text(json.dumps(records("metadata"), indent=indent))
    assert_is_the_space(tmp_path / "a.json")


def test_a_folder_of_compressed_parts(tmp_path):
    lines = [json.dumps(record) + "\n" for record in records()]
    for number, part in enumerate([[], lines[:15], lines[15:]]):
        (tmp_path / f"part-{number}.gz").write_bytes(gzip.compress("".join(part).encode()))
    assert_is_the_space(tmp_path)


def test_whole_numbers_and_missing_vectors(tmp_path):
    vectors = [[0, 1], [0.5, 2], None, [], [None, 0.5]]
    space = embsim.load(write_records(tmp_path / "a.jsonl", [{"id": n, "v": v} for n, v in enumerate(vectors)]))
    assert (space.words, space.vectors.tolist()) == (("0", "1"), vectors[:2])
    assert "3 zero, NaN" in space.warnings[0]
    quantised = write_records(tmp_path / "b.jsonl", [{"id": "cat", "v": [1, -2]}])
    assert embsim.load(quantised, vector_column="v")["cat"].tolist() == [1, -2]


@pytest.mark.parametrize("place", [lambda line: {"body": line}, lambda line: {"about": {"turns": [line, line]}}])
def test_prose_beside_an_embedding_stays_a_corpus_unless_asked(tmp_path, place):
    lines = topical_lines(40)
    path = write_records(tmp_path / "a.jsonl", [row | place(line) for row, line in zip(records(), lines, strict=True)])
    with pytest.raises(InputError, match="is a corpus"):
        embsim.load(path)
    assert_is_the_space(path, key_column="word")
    assert_is_the_space(path, vector_column="embedding")


def test_several_vectors_need_a_name(tmp_path):
    path = write_records(tmp_path / "a.jsonl", [row | {"place": {"point": [0.5, 0.25]}} for row in records()])
    with pytest.raises(InputError, match="2 columns of vectors"):
        embsim.load(path)
    assert_is_the_space(path, vector_column="embedding")
    assert embsim.load(path, vector_column="place.point").dim == 2


def test_a_plain_corpus_is_not_parsed_and_ignores_another_inputs_options(tmp_path, monkeypatch):
    monkeypatch.delattr("embsim.io.vectors.reading.json_head")
    path = write_records(tmp_path / "a.jsonl", [{"id": 1, "text": line, "score": 0.5} for line in topical_lines(40)])
    with pytest.raises(InputError, match="is a corpus"):
        embsim.load(path, key_column="id")


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl", "a.json", "a.parquet", "a.arrow"])
@pytest.mark.parametrize(
    "content", [b"\n", b"a secret, and more\n" * 3, b'{"text": "a secret"}\n', b'[{"v": [0.5, 1]}]', bytes(range(128))]
)
def test_the_format_refuses_what_is_no_table_of_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as refusal:
        embsim.load(tmp_path / name, format="vector-table", key_column="id")
    assert "secret" not in str(refusal.value)


def test_the_format_leaves_word2vec_files_alone(tmp_path):
    path = write_lines(tmp_path / "a.vec", ["cat 0.5 1.5", "dog 1.5 0.5"])
    assert embsim.load(path, format="vector-table").words == ("cat", "dog")
