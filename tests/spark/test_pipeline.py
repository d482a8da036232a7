import gzip
import random

import numpy as np
import pytest

import embsim
from embsim.settings import Settings
from embsim.spaces.ppmi import unfold
from embsim.spaces.sparse import stack
from embsim.spark import counting, driver_memory, reading, weighing
from embsim.spark.corpus import open_corpus
from embsim.spark.session import cluster_of
from embsim.storage import splits
from embsim.storage.listing import list_files
from embsim.storage.locations import Location
from tests import oracles
from tests.samples import SMALL, topical_lines, write_lines

LINES = [*topical_lines(600), "", "word", *topical_lines(50)]


def opened(spark, path, partitions=None, **chosen):
    settings = Settings.of({**SMALL, **chosen})
    texts = reading.read_files(cluster_of(spark), list_files(Location.of(path)), settings)
    return open_corpus("corpus", texts, settings, partitions)


def lines_of(corpus):
    return [tuple(line) for block in corpus.lines.collect() for line in block]


@pytest.mark.parametrize(
    ("partitions", "chosen"), [(1, {}), (2, {}), (7, {}), (2, {"drop_rare": True, "keep_duplicates": True})]
)
def test_counts_equal_brute_force_for_any_partitioning_and_order(spark, tmp_path, monkeypatch, partitions, chosen):
    monkeypatch.setattr(counting, "_FEWEST_CELLS_A_BLOCK", 100)
    shuffled = random.Random(partitions).sample(LINES, len(LINES))
    for part in range(partitions):
        write_lines(tmp_path / f"part-{part}.txt", shuffled[part::partitions])
    lines = oracles.clean(LINES, chosen.get("keep_duplicates"))
    words = oracles.vocabulary(lines, 5)
    expected = oracles.window_counts(lines, words, 5, chosen.get("drop_rare"))

    with opened(spark, tmp_path, partitions, **chosen) as corpus:
        vocabulary = corpus.census.vocabulary(corpus.settings)
        blocks = counting.count_blocks(corpus, vocabulary, counting.RowPlan.of(corpus, vocabulary)).collect()
        monkeypatch.setattr(driver_memory, "CELLS_IN_ONE_FETCH", 0)
        ppmi = unfold(weighing.collect_ppmi(corpus, vocabulary))
    assert vocabulary.words.to_pylist() == words
    assert (corpus.census.lines, corpus.census.tokens) == (len(lines), sum(map(len, lines)))
    np.testing.assert_array_equal(stack([b.counts for b in blocks], int).to_scipy().toarray(), np.tril(expected))
    np.testing.assert_allclose(ppmi.to_scipy().toarray(), oracles.ppmi(expected), atol=1e-6)


def test_one_archive_is_tokenised_on_every_core(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_BYTES", 100)
    monkeypatch.setattr(splits, "SMALLEST_TASK_BYTES", 100)
    monkeypatch.setattr(reading, "cores_of", lambda _: 3)
    (tmp_path / "one.gz").write_bytes(gzip.compress("\n".join(LINES).encode()))
    texts = reading.read_files(cluster_of(spark), list_files(Location.of(tmp_path)), Settings())
    assert texts.chunks.source.getNumPartitions() == 3
    assert b"".join(text.data for text in texts.chunks.collect()).decode().splitlines() == LINES


def test_samples_are_seeded_disjoint_and_of_the_size_asked(spark, tmp_path):
    path = write_lines(tmp_path / "corpus.txt", LINES)
    samples = []
    for partitions, chosen in (1, {}), (3, {}), (2, {"sample_index": 1}), (1, {"seed": 1}):
        with opened(spark, path, partitions, sample_tokens=2000, **chosen) as corpus:
            samples.append(set(lines_of(corpus)))
            assert abs(corpus.census.tokens - 2000) < 20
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
    assert from_frame.statistics.input.null_cells == 1
