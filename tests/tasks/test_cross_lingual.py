from itertools import product

import pytest

import embsim

DOMAINS = ("bible", "office", "game")


def test_against_the_authors_programs(data, reference, real_space):
    for expected in reference["cross_lingual"]["pairs"]:
        spaces = (real_space(expected[side], min_count=10) for side in "ab")
        [pair] = embsim.compare(*spaces, dictionary=data / expected["dictionary"], clean_dictionary=True).pairs
        assert pair.shared == expected["shared"]
        assert pair.cca == pytest.approx(expected["cca"], abs=0.001)
        assert pair.clean_pairs == pytest.approx(expected["clean_pairs"], rel=0.02)
        assert pair.cca_cleaned == pytest.approx(expected["cca_cleaned"], abs=0.01)


def test_the_same_domain_wins_in_every_language(data, real_space):
    same, other = [], []
    for language, domain in product(("de", "es", "cs"), DOMAINS):
        candidates = [real_space(f"{each}.{language}", min_count=10) for each in DOMAINS]
        dictionary = data / f"dict.en-{language}.txt.gz"
        for pair in embsim.rank(real_space(f"{domain}.en", min_count=10), candidates, dictionary=dictionary).pairs:
            (same if pair.b.startswith(domain) else other).append(pair.heldout)
    assert (len(same), len(other)) == (9, 18)
    assert min(same) > max(other)


def test_two_languages_are_told_from_two_domains(real_space):
    from embsim.measures.languages import same_language

    spaces = {name: real_space(".".join(name), min_count=10) for name in product(DOMAINS, ("en", "de", "es", "cs"))}
    for a, b in product(spaces, repeat=2):
        assert same_language(spaces[a], spaces[b]) == (a[1] == b[1]), (a, b)
    with pytest.raises(embsim.InputError, match="different languages"):
        embsim.compare(spaces["office", "en"], spaces["office", "de"])


def test_distant_domains_are_tested_even_though_cleaning_keeps_too_little(data):
    sides = data / "bible.en.txt.gz", data / "game.de.txt.gz"
    result = embsim.permutation_test(*sides, dictionary=data / "dict.en-de.txt.gz", min_count=10, permutations=19)
    assert result.different
    assert "uncleaned pairs" in result.notes[0]
