import numpy as np
import pytest

import embsim
from embsim import InputError
from embsim.corpus import statistics, tokenised
from embsim.engines.choice import start_engine
from embsim.settings import EngineSettings
from embsim.tasks.embed.memory import needed_bytes
from tests import oracles
from tests.engines.corpora import opened
from tests.samples import SMALL, topical_lines, words, write_lines

LINES = topical_lines(500)


def test_a_matrix_too_large_for_the_driver_is_refused_before_it_is_fetched(engine, tmp_path, monkeypatch):
    start_engine(EngineSettings(engine))  # before the machine shrinks, since Spark is sized to it
    monkeypatch.setattr("embsim.machine.memory_bytes", lambda: needed_bytes(300, 1000, 10))
    monkeypatch.delattr("embsim.tasks.embed.building.fetch")
    with pytest.raises(InputError, match="Raise `min_count`, set `max_vocab`"):
        embsim.embed(write_lines(tmp_path / "a.txt", LINES), engine=engine, **SMALL)


def test_a_matrix_fits_if_the_cells_that_ppmi_keeps_do(engine, tmp_path, monkeypatch):
    lines = oracles.clean(LINES)
    counts = oracles.window_counts(lines, oracles.vocabulary(lines, 5), 5)
    ppmi = oracles.ppmi(counts, shift=3)
    room = needed_bytes(len(counts), np.count_nonzero(np.tril(ppmi + ppmi.T)), SMALL["dim"])
    assert room < needed_bytes(len(counts), np.count_nonzero(np.tril(counts)), SMALL["dim"])
    monkeypatch.setattr("embsim.machine.memory_bytes", lambda: room)
    assert embsim.embed(write_lines(tmp_path / "a.txt", LINES), engine=engine, **SMALL, shift=3).dim == SMALL["dim"]


def test_junk_tokens_stay_on_the_executors(engine, tmp_path, monkeypatch):
    junk = [f"x{word} y{word}" for word in words(60_000)]
    path = write_lines(tmp_path / "a.txt", LINES + junk)
    with opened(engine, path, 3) as found:
        assert len(found.stats.words) == statistics.COUNTED_WORDS
        assert found.stats.vocabulary(found.settings).words.to_pylist() == oracles.vocabulary(oracles.clean(LINES), 5)
    for module in (statistics, tokenised):
        monkeypatch.setattr(module, "MOST_WORDS", 100_000)
    with pytest.raises(InputError, match="over 100,000 words"):
        embsim.embed(path, min_count=1, engine=engine)


def test_a_corpus_on_one_line(engine, tmp_path):
    line = " ".join(LINES)
    stats = embsim.embed(write_lines(tmp_path / "a.txt", [line]), engine=engine, **SMALL).statistics
    tokens = oracles.clean([line])
    assert stats.total_count == oracles.window_counts(tokens, oracles.vocabulary(tokens, 5), 5).sum()


def test_text_that_the_tokeniser_cannot_read_names_the_better_one(engine, tmp_path):
    with pytest.raises(InputError, match="tokenizer='prose'"):
        embsim.embed(write_lines(tmp_path / "hindi.txt", ["हिन्दी भाषा"] * 5), preset="paper", engine=engine)
