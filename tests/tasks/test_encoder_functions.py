"""The commands with an encoder, here a function, within one language and across two."""

from collections import Counter

import numpy as np
import pytest

import embsim
from tests.encodings import bilingual, by_spelling
from tests.samples import SMALL, foreign, tickets, topical_lines
from tests.tasks.test_coverage import TARGET, pool_of

HOME, SAME, OTHER = topical_lines(1500, 1), topical_lines(1500, 2), topical_lines(1500, 3, domain=1)


def test_the_words_that_an_encoder_pairs_score_as_the_true_dictionary_does():
    truth = [(word, f"z{word}") for word in set(" ".join(HOME).split())]
    [expected] = embsim.compare(HOME, foreign(SAME), dictionary=truth, **SMALL).pairs
    [found] = embsim.compare(HOME, foreign(SAME), encoder=bilingual, **SMALL).pairs
    assert found.heldout == pytest.approx(expected.heldout, abs=0.03)


def test_rank_test_and_words_need_no_dictionary():
    ranking = embsim.rank(HOME, {"other": foreign(OTHER), "same": foreign(SAME)}, encoder=bilingual, **SMALL)
    assert [pair.b for pair in ranking.pairs] == ["same", "other"]
    options = {"encoder": bilingual, "permutations": 19, "clean_dictionary": False, **SMALL}
    assert [embsim.permutation_test(HOME, foreign(text), **options).different for text in (SAME, OTHER)] == [
        False,
        True,
    ]
    [word] = embsim.words(HOME, foreign(SAME), words=[HOME[0].split()[0]], encoder=bilingual, **SMALL).words
    assert word.word_b == f"z{word.word}"


def test_a_dictionary_from_an_encoder_has_every_word():
    found = embsim.induce_dictionary(HOME, foreign(HOME), encoder=bilingual, **SMALL)
    assert dict(found.pairs) == {word: f"z{word}" for word in embsim.embed(HOME, **SMALL).words}


@pytest.mark.parametrize("task", [embsim.drift, embsim.select, embsim.induce_dictionary])
def test_an_encoder_that_lacks_a_language_is_refused(task):
    larger = [topical_lines(1500, seed, size=2000, topics=40) for seed in (1, 2)]
    with pytest.raises(embsim.InputError, match="does not seem to know both"):
        task(larger[0], foreign(larger[1]), encoder=by_spelling)


def test_a_change_of_language_is_told_from_a_change_of_subject():
    alone, with_subject = (
        embsim.drift(HOME[:500], foreign(new[:300]), encoder=bilingual, permutations=99) for new in (SAME, OTHER)
    )
    assert (alone.language_changed, alone.different) == (True, False)
    assert (with_subject.language_changed, with_subject.different) == (True, True)


def test_drift_gives_no_verdict_through_an_encoder_that_half_knows_a_language():
    def halting(texts):
        is_foreign = np.array([text.startswith("z") for text in texts])
        return bilingual(texts) + 2 * is_foreign[:, None] * by_spelling(texts)

    found = embsim.drift(HOME[:500], foreign(SAME[:300]), encoder=halting, permutations=99)
    assert (found.different, "only slightly" in found.reason) == (None, True)


def test_select_finds_the_target_in_another_language():
    pool = [one | {"text": foreign([one["text"]])[0]} for one in pool_of(x=300)]
    chosen = embsim.select(TARGET[:120], pool, encoder=bilingual, documents=100)
    assert (chosen.features, Counter(chosen.to_pandas()["subject"])["x"]) == ("vectors", pytest.approx(100, abs=5))


def test_within_one_language_select_encodes_only_a_shortlist():
    seen = set()
    pool = pool_of(x=300, y=300, z=300, t=3000, u=3000)
    chosen = embsim.select(TARGET, pool, encoder=lambda texts: seen.update(texts) or by_spelling(texts), documents=100)
    assert Counter(chosen.to_pandas()["subject"]) == pytest.approx({"x": 60, "y": 30, "z": 10}, abs=5)
    assert (chosen.features, len(seen) < len(pool) / 2) == ("both", True)


def test_both_engines_give_one_drift(spark):
    def by_letters(texts):  # executors cannot import the tests
        return [[text.count(letter) + 0.1 for letter in "abcdefghijklmnopz"] for text in texts]

    sides = tickets(400, 1), tickets(300, 2, strange=30)
    here, there = (
        embsim.drift(*sides, encoder=by_letters, engine=engine, permutations=99) for engine in ("local", "spark")
    )
    assert (there.different, there.p_value, there.new_share) == (True, here.p_value, pytest.approx(here.new_share))


@pytest.mark.parametrize(
    ("encoder", "message"),
    [(lambda texts: np.ones((3, 4)), "a row for each"), (lambda texts: np.full((len(texts), 4), np.nan), "NaN")],
)
def test_a_function_that_gives_no_vectors_is_refused(encoder, message):
    with pytest.raises(embsim.InputError, match=message):
        embsim.drift(HOME, SAME, encoder=encoder)


def test_without_the_extra_one_line_says_what_to_install(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("embsim.encoders.models.find_spec", lambda name: None)
    (tmp_path / "a.txt").write_text("\n".join(HOME))
    outcome = cli("drift", tmp_path / "a.txt", tmp_path / "a.txt", "--encoder", "all-MiniLM-L6-v2")
    [line] = outcome.err.splitlines()
    assert (outcome.status, "pip install 'embsim[encoders]'" in line) == (2, True)


def test_the_map_names_a_new_subjects_region_and_no_personal_data():
    new = [
        one | {"text": f"{one['text']} janedoe@example.org"} if one["text"][0] == "z" else one
        for one in tickets(300, 2, strange=60)
    ]
    drawn = embsim.drift(tickets(400, 1), new, tokenizer="gensim", permutations=99).map
    labels = [word for region in drawn.regions for word in region.words]
    assert any(word.startswith("z") for word in labels)
    assert not {"janedoe", "example", "org"} & set(labels)
