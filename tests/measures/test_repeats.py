"""One vector under several keys counts once."""

import numpy as np
import pytest

import embsim
from embsim import InputError
from tests import oracles
from tests.samples import random_space, space_of

X, Y = (random_space(80, 8, seed).vectors for seed in (1, 2))
EVENLY = np.tile(np.arange(80), 5)
ONE_OFTEN = np.concatenate([np.arange(80), np.zeros(300, int)])


def figures(pair):
    return pair.heldout, *pair.heldout_interval, pair.cka, pair.neighbour_overlap


@pytest.mark.parametrize("rows", [EVENLY, ONE_OFTEN], ids=["evenly", "one often"])
def test_repeats_change_no_score_but_the_papers(rows):
    control = embsim.compare(space_of(X), space_of(Y), joint=True)
    result = embsim.compare(space_of(X[rows]), space_of(Y[rows]), joint=True)
    [pair] = result.pairs
    assert figures(pair) == pytest.approx(figures(control.pairs[0]))
    assert result.joint.heldout == pytest.approx(control.joint.heldout)
    assert pair.cca == pytest.approx(oracles.canonical_correlations(X[rows], Y[rows]).mean())
    assert result.joint.gcca == pytest.approx(pair.cca)
    assert pair.chance == pytest.approx(pair.cca, abs=0.05)
    assert f"{len(rows)} words, of which 80 have distinct vectors" in pair.warnings[0]


def test_copies_on_one_side_are_enough():
    [control] = embsim.compare(space_of(X), space_of(Y)).pairs
    nearly = space_of(Y[EVENLY] + 1e-5 * random_space(400, 8, 3).vectors)
    for sides in ((space_of(X[EVENLY]), nearly), (nearly, space_of(X[EVENLY]))):
        assert figures(embsim.compare(*sides).pairs[0]) == pytest.approx(figures(control), abs=1e-3)


def test_cleaning_a_dictionary_does_not_learn_from_copies():
    a, b = space_of(X[EVENLY]), space_of(Y[EVENLY])
    [pair] = embsim.compare(a, b, dictionary=[(word, word) for word in a.words], clean_dictionary="soft").pairs
    assert abs(pair.heldout_cleaned) < 0.1


def test_vectors_that_only_start_alike_are_distinct():
    padded = np.hstack([np.ones((80, 6)), X])
    assert embsim.compare(space_of(padded), space_of(X)).warnings == ()


def test_too_few_distinct_vectors_are_refused():
    with pytest.raises(InputError, match="400 words, of which 10 have distinct vectors"):
        embsim.compare(space_of(X[EVENLY % 10]), space_of(Y[EVENLY]))
