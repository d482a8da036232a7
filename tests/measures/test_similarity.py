"""The similarity and its verdict, on text drawn from known word frequencies."""

import dataclasses

import numpy as np
import pytest
import scipy.sparse as sp

from embsim.measures.similarity import is_tied, profile_of, similarity
from embsim.measures.text_sample import TextSample
from embsim.measures.verdict import verdict_on

WORDS = 3000
LINE_TOKENS = 20
ZIPF = 1 / np.arange(1, WORDS + 1) / (1 / np.arange(1, WORDS + 1)).sum()


def subject(seed, share=1.0):
    """Return Zipf's frequencies, with that share of all but the 20 commonest words' use going to other words."""
    shuffled = np.concatenate([ZIPF[:20], np.random.default_rng(seed).permutation(ZIPF[20:])])
    return share * shuffled + (1 - share) * ZIPF


def lines(frequencies, tokens, rng):
    return rng.choice(WORDS, (tokens // LINE_TOKENS, LINE_TOKENS), p=frequencies)


def pages(frequencies, count, rng):
    """Return the lines of pages of 1,000 tokens, each of which has 10 words of its own."""
    text = lines(frequencies, 1000 * count, rng).reshape(count, -1, LINE_TOKENS)
    for page in text:
        page[:, :3] = rng.choice(rng.integers(100, WORDS, 10), (len(page), 3))
    return text.reshape(-1, LINE_TOKENS)


def profile(text, lines_a_document=None, first_hash=0):
    rows = np.repeat(np.arange(len(text)), text.shape[1])
    counts = sp.csr_matrix((np.ones(text.size, np.float32), (rows, text.ravel())), (len(text), WORDS))
    documents = np.arange(len(text), dtype=np.uint64) // lines_a_document if lines_a_document else None
    words = np.arange(first_hash, first_hash + WORDS, dtype=np.uint64)
    return profile_of(TextSample(counts, words, documents), seed=0)


def verdict(a, b):
    return verdict_on(similarity(a, b)).name


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_score_estimates_the_cosine_of_the_true_frequencies_at_any_size(rng):
    one, other = 1 - (1 - ZIPF) ** 50, 1 - (1 - subject(1)) ** 50
    truth = one @ other / np.linalg.norm(one) / np.linalg.norm(other)
    target = profile(lines(ZIPF, 300_000, rng))
    widths = []
    for tokens in (3000, 30_000):
        found = [similarity(target, profile(lines(subject(1), tokens, rng))) for _ in range(20)]
        lows, highs = np.array([pair.interval for pair in found]).T
        assert np.mean([pair.score for pair in found]) == pytest.approx(truth, abs=0.005)
        assert np.mean((lows < truth) & (truth < highs)) >= 0.85
        widths.append(np.mean(highs - lows))
    assert widths[0] > 2 * widths[1]


def test_the_score_is_symmetric_and_repeatable(rng):
    a, b = lines(ZIPF, 5000, rng), pages(subject(1), 20, rng)
    assert similarity(profile(a), profile(b)) == similarity(profile(b), profile(a))


@pytest.mark.parametrize(("share", "expected"), [(0, "same"), (0.2, "close"), (1, "different")])
@pytest.mark.parametrize("tokens", [30_000, 300_000])
def test_the_verdict_follows_the_subjects_and_not_the_size(rng, share, expected, tokens):
    assert verdict(profile(lines(ZIPF, 30_000, rng)), profile(lines(subject(1, share), tokens, rng))) == expected


def test_a_few_hundred_tokens_tell_only_that_hardly_a_word_is_shared(rng):
    small = profile(lines(ZIPF, 300, rng))
    assert verdict(small, profile(lines(ZIPF, 300, rng))) == "unknown"
    assert verdict(small, profile(lines(ZIPF, 300, rng), first_hash=WORDS)) == "different"


def test_named_pages_of_one_source_are_the_same(rng):
    assert verdict(profile(pages(ZIPF, 40, rng), 50), profile(pages(ZIPF, 100, rng), 50)) == "same"


def test_unnamed_pages_differ_only_if_their_sources_do(rng):
    one, other, foreign = (profile(pages(frequencies, 30, rng)) for frequencies in (ZIPF, ZIPF, subject(1)))
    low, high = similarity(one, other).interval
    assert low < 1 < high
    assert "`document_column`" in verdict_on(similarity(one, other)).reason
    assert verdict(one, foreign) == "different"


@pytest.mark.parametrize("is_flood", [False, True])
@pytest.mark.parametrize("lines_a_document", [None, 2])
def test_a_burst_at_the_end_is_a_difference(rng, is_flood, lines_a_document):
    burst = np.repeat(lines(ZIPF, LINE_TOKENS, rng), 300, axis=0) if is_flood else lines(subject(1), 6000, rng)
    with_burst = profile(np.vstack([lines(ZIPF, 24_000, rng), burst]), lines_a_document)
    assert not with_burst.has_dependent_lines
    assert verdict(profile(lines(ZIPF, 30_000, rng)), with_burst) in ("close", "different")


def test_sorting_a_corpus_by_subject_does_not_change_it(rng):
    in_order, other = (np.vstack([lines(subject(seed), 10_000, rng) for seed in range(3)]) for _ in range(2))
    assert verdict(profile(in_order), profile(rng.permutation(other))) == "same"


def test_candidates_are_tied_only_if_they_are_equally_far(rng):
    target = profile(lines(ZIPF, 10_000, rng))
    small, large, nearer = (
        profile(lines(subject(1, share), tokens, rng)) for share, tokens in ((1, 5000), (1, 50_000), (0.5, 50_000))
    )
    assert is_tied(target, small, large)
    assert not is_tied(target, nearer, large)


@pytest.mark.parametrize(
    "text",
    [np.zeros((50, 20), int), np.arange(WORDS).reshape(-1, 20), np.arange(120).reshape(6, 20), np.arange(200)[:, None]],
    ids=["one word", "no word twice", "six lines", "one word a line"],
)
def test_odd_text_gets_finite_figures(rng, text):
    for other in (text, lines(ZIPF, 2000, rng)):
        found = similarity(profile(text), profile(other))
        assert np.isfinite([found.score, *found.interval, *found.subjects.interval]).all()


def test_too_few_lines_have_no_profile(rng):
    assert profile(lines(ZIPF, 5 * LINE_TOKENS, rng)) is None


def test_a_profile_holds_only_plain_values_and_no_row_of_one_document(rng):
    text = np.repeat(np.arange(8), 50 * LINE_TOKENS).reshape(-1, LINE_TOKENS)
    found = profile(text, lines_a_document=50)
    assert all(type(value) in (np.ndarray, int, bool) for value in dataclasses.astuple(found))
    assert np.count_nonzero(found.frequencies, axis=1).min() >= 2
