import numpy as np
import pytest

import embsim
from embsim import InputError
from embsim.spark import census, corpus, driver_memory
from tests import oracles
from tests.samples import SMALL, topical_lines, words, write_lines
from tests.spark.test_pipeline import opened

LINES = topical_lines(500)


def test_a_matrix_too_large_for_the_driver_is_refused_before_it_is_fetched(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(driver_memory, "available_bytes", lambda: driver_memory.needed_bytes(300, 1000, 10))
    monkeypatch.delattr("embsim.spark.weighing.fetch")
    with pytest.raises(InputError, match="Raise --min-count, set --max-vocab"):
        embsim.embed(write_lines(tmp_path / "a.txt", LINES), **SMALL)


def test_a_matrix_fits_if_the_cells_that_ppmi_keeps_do(spark, tmp_path, monkeypatch):
    lines = oracles.clean(LINES)
    counts = oracles.window_counts(lines, oracles.vocabulary(lines, 5), 5)
    ppmi = oracles.ppmi(counts, shift=3)
    room = driver_memory.needed_bytes(len(counts), np.count_nonzero(np.tril(ppmi + ppmi.T)), SMALL["dim"])
    assert room < driver_memory.needed_bytes(len(counts), np.count_nonzero(np.tril(counts)), SMALL["dim"])
    monkeypatch.setattr(driver_memory, "available_bytes", lambda: room)
    assert embsim.embed(write_lines(tmp_path / "a.txt", LINES), **SMALL, shift=3).dim == SMALL["dim"]


def test_junk_tokens_stay_on_the_executors(spark, tmp_path, monkeypatch):
    junk = [f"x{word} y{word}" for word in words(60_000)]
    path = write_lines(tmp_path / "a.txt", LINES + junk)
    with opened(spark, path, 3) as found:
        assert len(found.census.words) == census.COUNTED_WORDS
        assert found.census.vocabulary(found.settings).words.to_pylist() == oracles.vocabulary(oracles.clean(LINES), 5)
    for module in (census, corpus):
        monkeypatch.setattr(module, "MOST_WORDS", 100_000)
    with pytest.raises(InputError, match="over 100,000 words"):
        embsim.embed(path, min_count=1)


def test_a_corpus_on_one_line(spark, tmp_path):
    line = " ".join(LINES)
    statistics = embsim.embed(write_lines(tmp_path / "a.txt", [line]), **SMALL).statistics
    tokens = oracles.clean([line])
    assert statistics.total_count == oracles.window_counts(tokens, oracles.vocabulary(tokens, 5), 5).sum()


def test_text_that_the_tokeniser_cannot_read_names_the_better_one(spark, tmp_path):
    with pytest.raises(InputError, match="--tokenizer unicode"):
        embsim.embed(write_lines(tmp_path / "hindi.txt", ["हिन्दी भाषा"] * 5))
