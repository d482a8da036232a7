import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from embsim.corpus.statistics import WordCounts
from embsim.spaces import counts as windows
from embsim.spaces.counts import CountBlock, add, assemble
from embsim.spaces.ppmi import as_matrix, to_ppmi
from embsim.spaces.sparse import SparseRows
from tests import oracles
from tests.samples import encoded, topical_lines, words

LINES = st.lists(st.lists(st.sampled_from(words(12)), max_size=14).map(" ".join), min_size=1, max_size=25)


def count(lines, parts, min_count, window, drop_rare):
    vocabulary = WordCounts.of(encoded(lines)).commonest(min_count)
    size = len(vocabulary)
    blocks = [encoded(lines[part::parts]) for part in range(parts)]
    triangles = [
        windows.count_windows(
            block.ids, block.offsets[:-1], block.lengths, vocabulary.ids_of(block.words), size, window, drop_rare
        )
        for block in blocks
    ]
    tokenised = oracles.clean(lines, keep_duplicates=True)
    expected = oracles.window_counts(tokenised, oracles.vocabulary(tokenised, min_count), window, drop_rare)
    return add(pickle.loads(pickle.dumps(triangles))), expected


@given(LINES, st.sampled_from([1, 2, 7]), st.integers(1, 5), st.integers(1, 6), st.booleans(), st.integers(1, 12))
def test_counts_equal_brute_force(lines, parts, min_count, window, drop_rare, common):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "COMMON_WORDS", common)
        triangle, expected = count(lines, parts, min_count, window, drop_rare)
    assume(len(expected))
    np.testing.assert_array_equal(oracles.as_dense(triangle.counts), np.tril(expected))
    np.testing.assert_array_equal(triangle.margins(), expected.sum(axis=1))


def test_counts_of_very_common_words_equal_brute_force(monkeypatch):
    monkeypatch.setattr(windows, "COMMON_WORDS", 5)
    triangle, expected = count(topical_lines(6000, size=80), 2, 100, 5, False)
    assert expected.max() > 4096
    np.testing.assert_array_equal(oracles.as_dense(triangle.counts), np.tril(expected))
    ppmi = as_matrix([to_ppmi(triangle, triangle.margins(), 0.75, 1)])
    np.testing.assert_allclose(ppmi.to_scipy().toarray(), oracles.ppmi(expected), atol=1e-6)


@pytest.mark.parametrize("size", [2**16 - 1, 2**16, 2**16 + 5])
def test_chosen_lines_are_counted_on_either_side_of_16_bits(size):
    ids = np.int32([0, 1, 2, 1, 1, 1, 3, 1])
    rows = np.array([0, size - 1, size, size - 2])
    triangle = add([windows.count_windows(ids, np.array([0, 6]), np.array([4, 2]), rows, size, 2, False)])
    last_row = triangle.counts.rows(size - 1, size)
    assert last_row.cells == triangle.counts.cells
    assert dict(zip(last_row.columns, last_row.values, strict=True)) == {0: 1, size - 2: 1, size - 1: 2}


def test_ppmi_in_several_strips_multiplies_like_the_formula():
    triangle, counts = count(topical_lines(4000, size=1300, topics=30), 1, 1, 5, False)
    blocks = [to_ppmi(triangle.rows(*rows), triangle.margins(), 0.75, 1) for rows in [(0, 300), (300, len(counts))]]
    assert [len(block.strips) for block in blocks] == [2, 4]
    expected = oracles.ppmi(counts)
    vectors = np.random.default_rng(0).standard_normal((len(counts), 16), np.float32)
    np.testing.assert_allclose(as_matrix(blocks).times(vectors), expected @ vectors, atol=1e-3)
    assert sum(block.cells for block in blocks) == np.count_nonzero(np.tril(expected + expected.T))


@given(LINES, st.floats(0, 1), st.floats(0.5, 3), st.integers(0, 12))
def test_ppmi_equals_the_formula(lines, smoothing, shift, cut):
    triangle, counts = count(lines, 1, 2, 3, False)
    assume(counts.sum())
    cut, sums = min(cut, triangle.stop_row), triangle.margins()
    ranges = (cut, triangle.stop_row), (0, cut)
    blocks = [to_ppmi(triangle.rows(start, stop), sums, smoothing, shift) for start, stop in ranges]
    ppmi = as_matrix(blocks)
    np.testing.assert_allclose(ppmi.to_scipy().toarray(), oracles.ppmi(counts, smoothing, shift), atol=1e-6)
    lower, upper = (triangle.rows(*rows).margins() for rows in ranges)
    np.testing.assert_array_equal(lower + np.pad(upper, (0, len(sums) - cut)), counts.sum(axis=1))
    assert sum(block.nonzero_counts for block in blocks) == np.count_nonzero(counts)
    assert sum(block.total_count for block in blocks) == counts.sum()


def test_sums_beyond_32_bits_are_exact():
    part = CountBlock(0, SparseRows(np.array([0, 1]), np.uint32([0]), np.uint32([2**32 - 1])), np.array([1]))
    assert assemble([pickle.loads(pickle.dumps(add([part, part])))]).margins().tolist() == [2**33 - 2]
