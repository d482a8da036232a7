import numpy as np
import pytest

import embsim
from embsim.measures.cca import CELLS, LEFT_OUT, assign_cells_by_word
from embsim.measures.shared_vocabulary import SharedVocabulary
from tests.samples import random_space, rotated_copy

SOURCE = random_space(600, 20, name="source")


@pytest.mark.parametrize("words", [3000, 700])
def test_all_rows_of_a_word_share_a_fold(words):
    a_rows, b_rows = np.random.default_rng(0).integers(words, size=(2, 1000))
    cells = assign_cells_by_word(SharedVocabulary(SOURCE, SOURCE, a_rows, b_rows), 0)
    dealt = cells != LEFT_OUT
    for rows in (a_rows, b_rows):
        assert len(set(zip(rows[dealt], cells[dealt], strict=True))) == len(set(rows[dealt]))
    assert np.bincount(cells, minlength=CELLS)[:CELLS].min() > 25


def test_coverage_identical_pairs_and_the_wrong_direction():
    target, pairs = rotated_copy(SOURCE)
    backwards = [(b.upper(), a) for a, b in pairs[:300]] * 2 + [("unknown", "word")]
    result = embsim.compare(SOURCE, target, dictionary=backwards)
    [pair] = result.pairs
    assert (pair.shared, pair.coverage, pair.identical_share, pair.cca) == (300, 0.5, 0, pytest.approx(1))
    assert "was reversed" in result.warnings[0]
    assert embsim.compare(SOURCE, SOURCE, dictionary=[(a, a) for a, _ in pairs]).pairs[0].identical_share == 1


@pytest.mark.parametrize("em", ["hard", "soft"])
def test_an_all_clean_dictionary_stays_whole(em):
    target, pairs = rotated_copy(SOURCE)
    [pair] = embsim.compare(SOURCE, target, dictionary=pairs, clean_dictionary=em).pairs
    assert (pair.clean_pairs, pair.rejected_pairs, pair.heldout_cleaned) == (600, (), pytest.approx(1))


@pytest.mark.parametrize("em", ["hard", "soft"])
def test_cleaning_pure_noise_is_called_out(em):
    target, pairs = rotated_copy(SOURCE, noise=1e6)
    result = embsim.compare(SOURCE, target, dictionary=pairs, clean_dictionary=em)
    assert {"clean-by-chance", "few-clean-pairs"} & {warning.code for warning in result.warnings}


def test_choosing_pairs_for_their_fit_does_not_leak_into_the_held_out_score():
    source = random_space(1500, 6)
    target, pairs = rotated_copy(source, noise=1e6)
    [pair] = embsim.compare(source, target, dictionary=pairs, clean_dictionary="soft").pairs
    assert pair.cca_cleaned > 0.3
    assert abs(pair.heldout_cleaned) < 0.05
