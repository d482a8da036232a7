"""Settings that nobody gave come from the data, a preset or a saved space, and are the same for all sides."""

import numpy as np
import pytest

import embsim
from embsim.spaces.auto import CountedCorpus, choose_settings
from tests.samples import topical_lines


def zipf(tokens, words=40_000):
    counts = (tokens / np.log(words) / np.arange(1, words + 1)).astype(int)
    return CountedCorpus(tokens, counts[counts > 0], is_complete=True)


def shapes(result):
    return {(side["settings"]["tokenizer"], side["settings"]["min_count"], side["dim"]) for side in result.inputs}


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([40_000_000, 2_000_000], (50, 100)),
        ([40_000_000, 500_000], (20, 50)),
        ([150_000], (10, 50)),
        ([3_000_000, 30_000], (5, 20)),
        ([3_000_000, 3_000], (2, 5)),
        ([3_000_000, 2_000_000, 200], (50, 100)),
    ],
)
def test_the_smallest_corpus_that_can_have_a_space_decides(sizes, expected):
    assert choose_settings([zipf(size) for size in sizes], None, None) == expected


def test_a_given_number_is_kept_and_the_other_suits_it():
    assert choose_settings([zipf(2_000_000)], 1000, None) == (1000, 10)
    assert choose_settings([zipf(500_000)], None, 300) == (10, 300)


def test_a_small_corpus_does_not_blow_up_a_large_ones_vocabulary():
    large = CountedCorpus(10**8, np.arange(50_030, 30, -1), is_complete=False)
    assert choose_settings([large, zipf(100_000)], None, None) == (32, 20)


def test_all_sides_get_what_was_chosen_and_the_spaces_that_it_gives(engine):
    large, small = topical_lines(3000), topical_lines(700, 1)
    chosen = embsim.compare(large, small, engine=engine)
    assert shapes(chosen) == {("prose", 3, 10)}
    assert chosen.pairs[0].heldout == pytest.approx(embsim.compare(large, small, min_count=3, dim=10).pairs[0].heldout)
    assert shapes(embsim.words(large, small)) == {("prose", 3, 10)}
    assert shapes(embsim.permutation_test(large, small, permutations=1)) == {("prose", 3, 10)}


def test_the_preset_gives_way_to_options(cli):
    lines = topical_lines(3000)
    assert embsim.embed(lines, preset="paper").settings.changed() == {}
    assert embsim.embed(lines, preset="paper", dim=7).settings.changed() == {"dim": 7}
    assert embsim.embed(lines, preset="paper", dim="auto").settings.changed() == {"dim": 10}


def test_text_takes_the_settings_of_a_saved_space(tmp_path):
    embsim.embed(topical_lines(), tmp_path / "saved", tokenizer="whitespace", min_count=7, dim=12, window=3)
    result = embsim.compare(topical_lines(seed=1), tmp_path / "saved")
    assert (shapes(result), result.inputs[0]["settings"]["window"]) == ({("whitespace", 7, 12)}, 3)
    assert (result.warnings, result.pairs[0].verdict) == ((), "same")
    assert embsim.compare(topical_lines(seed=1), tmp_path / "saved", dim=6).inputs[0]["dim"] == 6


def test_a_saved_space_scores_as_its_corpus_does(tmp_path):
    first, second = topical_lines(), topical_lines(seed=1, domain=1)
    embsim.embed(second, tmp_path / "saved")
    [of_text], [of_space] = embsim.compare(first, second).pairs, embsim.compare(first, tmp_path / "saved").pairs
    assert (of_space.similarity, of_space.similarity_interval) == (of_text.similarity, of_text.similarity_interval)


def test_text_too_small_for_a_space_still_gets_a_verdict(tmp_path):
    corpora = {name: topical_lines(40, seed, size=2000) for seed, name in enumerate("abc")}
    result = embsim.compare(corpora, out=tmp_path)
    assert [(pair.heldout, pair.similarity is None) for pair in result.pairs] == [(None, False)] * 3
    assert "Verdicts on 3 pairs" in (tmp_path / "report.html").read_text()


def test_documents_that_only_one_side_has_are_not_set_against_lines():
    lines = topical_lines(1200)
    pages = [{"doc_id": number // 20, "text": line} for number, line in enumerate(lines[:600])]
    result = embsim.drift(pages, lines[600:], permutations=99)
    assert (result.reference_documents, result.different) == (600, False)


def test_a_few_long_lines_are_enough_for_a_score():
    long_lines = [" ".join(topical_lines(100, seed)) for seed in range(1, 4)]
    assert embsim.compare(topical_lines(), long_lines).pairs[0].similarity == pytest.approx(1, abs=0.03)
