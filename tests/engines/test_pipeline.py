import gzip
import random

import numpy as np
import pytest

import embsim
from embsim.corpus.table import Corpus
from embsim.engines.choice import start_engine
from embsim.io.decoding import CHUNK_BYTES
from embsim.io.stores.listing import list_files
from embsim.io.stores.locations import Location
from embsim.settings import EngineSettings, Settings
from embsim.spaces.ppmi import as_matrix
from embsim.spaces.sparse import stack
from embsim.tasks.embed.building import collect_ppmi
from embsim.tasks.embed.counting import RowPlan, count_blocks
from tests import oracles
from tests.engines.corpora import opened
from tests.samples import SMALL, topical_lines, write_lines

LINES = [*topical_lines(600), "", "word", *topical_lines(50)]


def lines_of(corpus):
    return [tuple(line) for block in corpus.lines.collect() for line in block]


@pytest.mark.parametrize(
    ("partitions", "chosen"), [(1, {}), (2, {}), (7, {}), (2, {"drop_rare": True, "keep_duplicates": True})]
)
def test_counts_equal_brute_force_for_any_partitioning_and_order(engine, tmp_path, monkeypatch, partitions, chosen):
    monkeypatch.setattr("embsim.tasks.embed.counting._FEWEST_CELLS_A_BLOCK", 100)
    shuffled = random.Random(partitions).sample(LINES, len(LINES))
    for part in range(partitions):
        write_lines(tmp_path / f"part-{part}.txt", shuffled[part::partitions])
    lines = oracles.clean(LINES, chosen.get("keep_duplicates"))
    words = oracles.vocabulary(lines, 5)
    expected = oracles.window_counts(lines, words, 5, chosen.get("drop_rare"))

    with opened(engine, tmp_path, partitions, **chosen) as corpus:
        vocabulary = corpus.stats.vocabulary(corpus.settings)
        blocks = count_blocks(corpus, vocabulary, RowPlan.of(corpus, vocabulary)).collect()
        for module in ("building", "memory"):
            monkeypatch.setattr(f"embsim.tasks.embed.{module}.CELLS_IN_ONE_FETCH", 0)
        ppmi = as_matrix(collect_ppmi(corpus, vocabulary))
    assert vocabulary.words.to_pylist() == words
    assert (corpus.stats.lines, corpus.stats.tokens) == (len(lines), sum(map(len, lines)))
    np.testing.assert_array_equal(oracles.as_dense(stack([b.counts for b in blocks], int)), np.tril(expected))
    np.testing.assert_allclose(ppmi.to_scipy().toarray(), oracles.ppmi(expected), atol=1e-6)


def test_one_archive_is_tokenised_on_every_core(engine, tmp_path):
    started = start_engine(EngineSettings(engine))
    lines = [f"line {number} of an archive that is several chunks long" for number in range(5 * CHUNK_BYTES // 48)]
    (tmp_path / "one.gz").write_bytes(gzip.compress("\n".join(lines).encode(), 0))
    files = list_files(Location.of(tmp_path))
    texts = Corpus.of_files("one", started, files, Settings()).texts()
    lines_in_each = texts.reduce_partitions(lambda texts: sum(text.data.count(b"\n") for text in texts)).collect()
    assert sum(lines_in_each) == len(lines)
    assert len(lines_in_each) >= min(started.cores, 5)


def test_samples_are_seeded_disjoint_and_of_the_size_asked(engine, tmp_path):
    path = write_lines(tmp_path / "corpus.txt", LINES)
    samples = []
    for partitions, chosen in (1, {}), (3, {}), (2, {"sample_index": 1}), (1, {"seed": 1}):
        with opened(engine, path, partitions, sample_tokens=2000, **chosen) as corpus:
            samples.append(set(lines_of(corpus)))
            assert abs(corpus.stats.tokens - 2000) < 20
    first, repartitioned, second, reseeded = samples
    assert first == repartitioned != reseeded
    assert not first & second
    assert first | second < set(oracles.clean(LINES))


def test_a_dataframe_gives_the_same_space_as_a_file(spark, tmp_path):
    frame = spark.createDataFrame([(1, None), *enumerate(LINES)], "id int, `the.text` string")
    from_frame = embsim.embed(frame, **SMALL)
    from_file = embsim.embed(write_lines(tmp_path / "corpus.txt", LINES), **SMALL)
    assert from_frame.words == from_file.words
    np.testing.assert_allclose(from_frame.vectors, from_file.vectors, atol=1e-5)
    assert from_frame.statistics.input.null_cells == 2  # one is blank


@pytest.mark.parametrize("chosen", [{}, {"sample_tokens": 3000, "relative": True}, {"model": "cbow", "epochs": 1}])
def test_the_engines_agree(tmp_path, chosen):
    paths = write_lines(tmp_path / "a.txt", LINES), write_lines(tmp_path / "b.txt", topical_lines(600, seed=1))
    local, spark = (embsim.compare(*paths, engine=each, **SMALL, **chosen) for each in ("local", "spark"))
    assert (local.engine, spark.engine) == ("local", "spark")
    for key in ("lines", "tokens", "vocabulary", "nonzero_counts", "total_count", "input"):
        assert [each[key] for each in local.inputs] == [each[key] for each in spark.inputs]
    for key in ("shared", "cca", "heldout", "jensen_shannon", "relative"):
        assert getattr(local.pairs[0], key) == pytest.approx(getattr(spark.pairs[0], key), abs=1e-5)


def test_without_pysparks_private_shuffle_blocks_live_in_dataframes(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("embsim.engines.spark.engine.can_shuffle", lambda _: False)
    path = write_lines(tmp_path / "a.txt", LINES)
    with opened("spark", path) as corpus:
        assert type(corpus.lines).__name__ == "FrameBlocks"
        assert sorted(lines_of(corpus)) == sorted(oracles.clean(LINES))
