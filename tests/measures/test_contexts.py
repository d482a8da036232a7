"""The test of words' next neighbours, on text from a grammar whose changes are known."""

import numpy as np
import pytest

import embsim
from embsim.measures.contexts import RunningText, context_gaps
from tests.samples import words

VOCABULARY, LINE = 120, 10
SWAPPED = 20, 21


def sentences(seed, count=2000, swap=False):
    """Each word is followed by one of a few that are its own, in one grammar for every seed."""
    followers = np.random.default_rng(0).integers(VOCABULARY, size=(VOCABULARY, 5))
    rng = np.random.default_rng([seed, 1])
    columns = [rng.integers(VOCABULARY, size=count)]
    while len(columns) < LINE:
        columns.append(followers[columns[-1], rng.integers(5, size=count)])
    spelling = np.arange(VOCABULARY)
    if swap:
        spelling[list(SWAPPED)] = SWAPPED[::-1]
    return spelling[np.transpose(columns)]


def named(*sides):
    texts = (RunningText(side.ravel(), np.full(len(side), LINE)) for side in sides)
    return set(np.flatnonzero(context_gaps(*texts, VOCABULARY).is_significant(VOCABULARY)).tolist())


@pytest.mark.parametrize("count", [2000, 20_000])
def test_only_swapped_words_are_named_whatever_the_sizes(count):
    assert named(sentences(0, count), sentences(1)) == set()
    assert named(sentences(0, count), sentences(1, swap=True)) >= set(SWAPPED)


def test_the_ways_of_one_page_name_no_word():
    assert named(sentences(0), np.vstack([sentences(1), sentences(2, 200, swap=True)])) == set()


def test_too_little_text_names_no_word():
    assert named(sentences(0, 20), sentences(1, 20, swap=True)) == set()


def test_words_finds_them_in_small_corpora():
    names = np.array(words(VOCABULARY))
    sides = ([" ".join(line) for line in names[side]] for side in (sentences(0), sentences(1, swap=True)))
    found = embsim.words(*sides, hide_text=True)
    assert {word.word for word in found.words if word.significant} == set(names[list(SWAPPED)])
