"""Documents are drawn from made-up subjects, so the true shares are known."""

import numpy as np
import pytest
import scipy.sparse as sp

from embsim.measures.drift import LabelledCounts
from embsim.measures.excess import Scores
from embsim.measures.held_out_scores import contiguous_folds
from embsim.measures.novelty import estimate_new_share, foreignness

COMMON_WORDS, SUBJECT_WORDS = 300, 30
KNOWN, UNKNOWN = range(10), 10
REFERENCE = np.repeat(KNOWN, 100)


def on_subjects(reference, new, seed=0):
    """Each document has 12 common words and 6 of its subject's."""
    rng = np.random.default_rng(seed)
    subjects = np.concatenate([reference, new])
    zipf = 1 / np.arange(1, COMMON_WORDS + 1)
    common = rng.choice(COMMON_WORDS, (len(subjects), 12), p=zipf / zipf.sum())
    own = COMMON_WORDS + SUBJECT_WORDS * subjects[:, None] + rng.integers(SUBJECT_WORDS, size=(len(subjects), 6))
    words = np.hstack([common, own])
    cells = np.repeat(np.arange(len(subjects)), words.shape[1]), words.ravel()
    counts = sp.csr_matrix((np.ones(words.size, np.float32), cells))
    return LabelledCounts(counts, np.arange(len(subjects)) >= len(reference))


def with_flood(documents, copies):
    """The last documents become one message, in words that no other has."""
    message = sp.csr_matrix(np.ones((copies, 8), np.float32))
    return LabelledCounts(sp.block_diag([documents.counts[:-copies], message], "csr"), documents.is_new)


def estimate(documents, stretches=None):
    return estimate_new_share(documents, np.random.default_rng(0), stretches)


@pytest.mark.parametrize(
    ("new", "share", "shifted_share"),
    [
        pytest.param([*KNOWN] * 50, 0, 0, id="no drift"),
        pytest.param([*KNOWN] * 40 + [UNKNOWN] * 100, 0.2, 0, id="a new subject"),
        pytest.param([UNKNOWN] * 500, 1, 0, id="wholly new"),
        pytest.param([*KNOWN] * 35 + [0] * 150, 0, 0.3, id="a known subject grows"),
        pytest.param([0] * 500, 0, 1, id="narrower"),
        pytest.param([0] * 350 + [1] * 150, 0, 1, id="two known subjects"),
        pytest.param([0] * 400 + [UNKNOWN] * 100, 0.2, 0.8, id="narrower and a new subject"),
    ],
)
def test_shares_are_near_the_truth(new, share, shifted_share):
    found = estimate(on_subjects(REFERENCE, new))
    assert (found.share, found.shifted_share) == pytest.approx((share, shifted_share), abs=0.08)
    assert found.interval[0] <= share <= found.interval[1]
    assert found.shifted_interval[0] <= shifted_share <= found.shifted_interval[1]
    assert found.interval[0] <= found.share <= found.interval[1]
    assert found.shifted_interval[0] <= found.shifted_share <= found.shifted_interval[1]
    assert found.share + found.shifted_share <= 1


@pytest.mark.parametrize(("new", "shifted_share"), [([*KNOWN] * 50, 0), ([0] * 500, 0.7)])
def test_a_flood_is_new_and_hides_no_shift(new, shifted_share):
    found = estimate(with_flood(on_subjects(REFERENCE, new), 150))
    assert (found.share, found.shifted_share) == pytest.approx((0.3, shifted_share), abs=0.08)


def test_a_new_subject_gives_the_examples_before_one_that_grew():
    documents = on_subjects(REFERENCE, [0] * 400 + [UNKNOWN] * 100)
    scores = foreignness(documents, estimate(documents))[documents.is_new]
    assert (np.argsort(-scores)[:10] >= 400).all()


def test_the_interval_of_an_excess_holds_the_truth_at_its_level():
    rng = np.random.default_rng(0)
    is_new = np.arange(900) >= 600
    held = []
    for _ in range(400):
        values = rng.normal(size=900) + 10 * (is_new & (rng.random(900) < 0.2))
        found = Scores(values, is_new, np.ones(900), None).excess(0.75)
        held.append(found.low <= 0.2 <= found.high)
    assert np.mean(held) >= 0.95


def test_pages_taken_as_lines_are_no_drift_once_their_stretches_are_given():
    pages = np.repeat(np.arange(32), 30)
    documents = on_subjects(pages[:480], pages[480:])
    stretches = np.arange(960) // 30
    assert estimate(documents).interval[0] > 0.5
    found = estimate(documents, stretches)
    assert (found.interval[0], found.shifted_interval[0]) == (0, 0)


def test_a_subject_all_through_the_stretches_is_still_new():
    documents = on_subjects([*KNOWN] * 64, [*KNOWN, *[UNKNOWN] * 10] * 32)
    found = estimate(documents, np.arange(1280) // 40)
    assert 0.3 < found.interval[0] < 0.5 < found.interval[1]


def test_folds_keep_stretches_whole_and_apart_from_their_neighbours():
    stretches = np.random.default_rng(0).permutation(np.arange(320) // 10)
    folds = contiguous_folds(stretches >= 16, stretches)
    assert (sum(fold.test for fold in folds) == 1).all()
    for fold in folds:
        for side in (stretches < 16, stretches >= 16):
            assert np.abs(stretches[fold.test & side, None] - stretches[fold.train & side]).min() > 1


def test_too_few_stretches_give_a_share_but_no_bounds():
    documents = on_subjects(REFERENCE, [UNKNOWN] * 100)
    found = estimate(documents, documents.is_new.astype(int))
    assert (found.share, found.interval, found.shifted_interval) == (pytest.approx(1, abs=0.05), (0, 1), (0, 1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sizes", [(4, 50), (5, 5), (5, 300), (300, 5), (12, 12)])
def test_tiny_sides_give_valid_shares(sizes):
    for subject in (0, UNKNOWN):
        found = estimate(on_subjects(np.arange(sizes[0]) % 2, [subject] * sizes[1]))
        assert 0 <= found.interval[0] <= found.share <= found.interval[1] <= 1
        assert 0 <= found.shifted_interval[0] <= found.shifted_share <= found.shifted_interval[1] <= 1
