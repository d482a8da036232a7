"""Lines of simulated pages, whose source, order and bursts are known."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.stats import ttest_ind

from embsim.measures.dependence import OrderedLines, find_dependence
from embsim.measures.stretches import FEWEST_TOKENS, STRETCHES, stretch_test, words_moved_throughout
from embsim.measures.word_runs import count_runs, words_come_in_runs

WORDS = 3000
LENGTH = 12


def pages(seed, count=30, lines=30, source=0, own=4, subjects=None):
    """Each line has `own` words of its page's subject, and the rest from its source."""
    rng = np.random.default_rng(seed)
    frequencies = np.random.default_rng(source).permutation(1 / np.arange(10, WORDS + 10))
    ids = rng.choice(WORDS, (count * lines, LENGTH), p=frequencies / frequencies.sum())
    subjects = rng.integers(WORDS, size=(count, 15)) if subjects is None else subjects
    page = np.repeat(np.arange(count), lines)
    ids[:, :own] = subjects[page[:, None], rng.integers(15, size=(len(ids), own))]
    cells = np.ones(ids.size, np.float32), (np.repeat(np.arange(len(ids)), LENGTH), ids.ravel())
    return sp.csr_matrix(cells, (len(ids), WORDS))


def needs_stretches(a, b):
    return find_dependence(OrderedLines.of(a), OrderedLines.of(b)).needs_stretches


def joined(*parts):
    return sp.vstack(parts, "csr")


def test_pages_are_found_only_if_both_sides_have_them():
    a, b = pages(1), pages(2)
    shuffled = b[np.random.default_rng(0).permutation(b.shape[0])]
    assert (needs_stretches(a, b), needs_stretches(a, shuffled), needs_stretches(shuffled, a)) == (True, False, False)


def test_one_page_does_not_pass_for_independent_lines():
    a, b = pages(1, count=20, lines=100), pages(2, count=1, lines=60)
    dependence = find_dependence(OrderedLines.of(a), OrderedLines.of(b))
    assert (dependence.needs_stretches, dependence.may_be_pages) == (True, True)
    assert stretch_test(a, b, FEWEST_TOKENS).different(0.05) is None


def test_a_burst_on_each_side_is_not_dependence():
    a, b = (joined(pages(seed, own=0), pages(seed, count=1, lines=200)) for seed in (1, 2))
    assert not needs_stretches(a, b)


def test_a_flood_among_pages_is_a_difference():
    b = pages(2)
    assert not needs_stretches(pages(1), joined(b, b[[0] * 60]))


def test_a_topic_at_the_end_of_a_stream_is_a_difference():
    a, b = (pages(seed, count=300, lines=5, own=2) for seed in (1, 2))
    assert needs_stretches(a, b)
    assert not needs_stretches(a, joined(b, pages(3, count=1, lines=300)))


def test_tables_that_are_sorted_by_one_label_are_not_pages():
    labels = np.random.default_rng(0).integers(WORDS, size=(30, 15))
    assert not needs_stretches(pages(1, subjects=labels), pages(2, subjects=labels))


@pytest.mark.parametrize("count", [30, 200])
def test_level_and_power(count):
    assert sum(stretch_test(pages(seed, count), pages(seed + 50)).p_value <= 0.05 for seed in range(20)) <= 3
    assert stretch_test(pages(1, count), pages(2, source=1)).different(0.05)


def test_a_few_long_pages_settle_nothing():
    assert stretch_test(pages(0, 2, 400), pages(9, 2, 400)).different(0.05) is None
    assert stretch_test(pages(1, 300, 3), pages(2, 300, 3)).different(0.05) is False


def test_words_that_moved_are_those_of_welchs_test():
    """Lines have one length, so stretches have as many lines each. Word 0 came throughout, and word 1 on one page."""
    rng = np.random.default_rng(0)
    sides = [np.zeros((STRETCHES * 50, 4), np.float32) for _ in range(2)]
    for side, chance in zip(sides, (0.05, 0.3), strict=True):
        side[:, 0] = rng.random(len(side)) < chance
        side[:, 2] = 1 - side[:, 0]
    sides[0][0, 1] = 1
    sides[1][:100, 1] = 1
    for side in sides:
        side[:, 3] = 1 - side[:, 1]
    welch = ttest_ind(*(side.reshape(STRETCHES, -1, 4).mean(axis=1)[:, :2] for side in sides), equal_var=False)
    came, went = words_moved_throughout(*map(sp.csr_matrix, sides))
    assert came.tolist() == np.flatnonzero(welch.statistic < -3.5).tolist() == [0]
    assert not len(went)


def test_runs():
    holders = {0: [0, 1, 200, 900], 1: [5, 300, 600, 999]}
    matrix = sp.csr_matrix([[document in holders[word] for word in holders] for document in range(1000)])
    assert count_runs(matrix.indices, matrix.indptr, 2).tolist() == [2, 4]
    frequencies = np.full(100, 5)
    assert words_come_in_runs(frequencies, np.ones(100, int), 100_000)
    assert not words_come_in_runs(frequencies, frequencies, 100_000)
