import shutil
from dataclasses import replace

import numpy as np
import pytest

import embsim
from embsim.mapping.lmd import mutual_neighbours
from tests.samples import random_space, read_lines, rotated_copy, space_of, words, write_lines


def shaped_space(seed=0, size=800, dim=30):
    """Clusters of unequal size and spread, as words form."""
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((40, dim)) / np.arange(1, dim + 1) ** 0.3
    return space_of(centres[rng.zipf(1.3, size) % 40] + 0.4 * rng.standard_normal((size, dim)), "own")


def codes(result):
    return result.to_dict()["warning_codes"]


def test_mutual_neighbours_equal_brute_force():
    x, y = (random_space(size, seed=size).vectors for size in (60, 90))
    cosines = x @ y.T / np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(y, axis=1))
    csls = 2 * cosines - np.sort(cosines, 1)[:, -10:].mean(1)[:, None] - np.sort(cosines, 0)[-10:].mean(0)
    expected = [(row, best) for row, best in enumerate(csls.argmax(1)) if csls[:, best].argmax() == row]
    assert list(zip(*mutual_neighbours(x, y), strict=True)) == expected


def test_a_language_without_a_shared_spelling_is_found_by_its_shape():
    own = shaped_space()
    other, gold = rotated_copy(own, noise=0.1)
    shuffled = np.argsort(np.arange(len(own)) * np.random.default_rng(0).uniform(0.5, 1.5, len(own)))
    other = replace(other, words=tuple(other.words[row] for row in shuffled), vectors=other.vectors[shuffled])
    found = embsim.induce_dictionary(own, other)
    assert (found.start, found.verdict, found.spelled_alike) == ("structure", "sound", 0)
    assert len(set(found.pairs) & set(gold)) > 0.95 * len(gold)


def test_numerals_count_in_any_digits():
    own = random_space(400, 20)
    other, _ = rotated_copy(own, noise=0.1)
    arabic = [str(n).translate(str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")) for n in range(30)]
    own, other = (
        replace(s, words=(*first, *s.words[30:])) for s, first in ((own, map(str, range(30))), (other, arabic))
    )
    found = embsim.induce_dictionary(own, other, top=300)
    assert (found.start, found.spelled_alike, len(found.pairs)) == ("spelling", 30, 300)
    assert all(b == "z" + a for a, b in found.pairs if a.isalpha())


@pytest.mark.parametrize("dim", [5, 10, 30])
def test_unrelated_spaces_are_refused_and_nothing_is_written(cli, tmp_path, dim):
    embsim.export(shaped_space(1, dim=dim), tmp_path / "a.vec")
    embsim.export(rotated_copy(shaped_space(2, dim=dim))[0], tmp_path / "b.vec")
    refused = cli("dictionary", tmp_path / "a.vec", tmp_path / "b.vec", "--out", tmp_path / "pairs.txt")
    assert (refused.status, (tmp_path / "pairs.txt").exists()) == (2, False)
    assert "No dictionary was found between a and b" in refused.err


def test_no_score_through_an_induced_dictionary_is_given_without_saying_so(cli, tmp_path):
    own = shaped_space()
    other, gold = rotated_copy(own, noise=0.15)
    files = [tmp_path / name for name in ("own.vec", "other.vec", "pairs.txt")]
    embsim.export(own, files[0]), embsim.export(other, files[1])
    printed = cli("dictionary", *files[:2], "--out", files[2], "--json").json
    lines = files[2].read_text().splitlines()
    assert lines == [f"{each['a']} {each['b']}" for each in printed["entries"]]
    found = embsim.induce_dictionary(own, other)
    assert found.save(tmp_path / "saved").endswith("report.html")
    assert list(found.to_pandas().columns) == ["a", "b", "similarity", "sure"]
    cut_short = write_lines(tmp_path / "first.txt", lines[:500])
    for dictionary in (files[2], found, found.pairs[:200], tmp_path / "saved/dictionary.txt"):
        compared = embsim.compare(own, other, dictionary=dictionary)
        assert (codes(compared), compared.pairs[0].changed_words) == (["induced-dictionary"], ())
    assert codes(embsim.compare(own, other, dictionary=cut_short)) == ["induced-dictionary"]
    shown = cli("compare", *files[:2], "--dictionary", files[2]).out
    assert "No word is named as changed" in shown
    assert "induced-dictionary" in codes(embsim.fit_mapping(own, other, files[2]))
    assert codes(embsim.compare(own, other, dictionary=write_lines(files[2], map(" ".join, gold)))) == []
    assert "is in the way" in cli("dictionary", *files[:2], "--out", files[2]).err


def test_too_few_words():
    with pytest.raises(embsim.InputError, match="has 60 words, and a dictionary between these spaces needs 100"):
        embsim.induce_dictionary(random_space(60), replace(random_space(200), words=tuple(words(400)[200:])))


def test_spanish_and_unrelated_text(data, real_space, tmp_path):
    spanish, english = real_space("office.es", min_count=10), real_space("office.en", min_count=10)
    found = embsim.induce_dictionary(spanish, english, tmp_path / "pairs.txt")
    gold = {tuple(line.split()[::-1]) for line in read_lines(data / "dict.en-es.txt.gz")}
    known = {word for word, _ in gold}
    surest = [pair in gold for pair in found.pairs[:500] if pair[0] in known]
    assert (found.verdict, np.mean(surest) > 0.75) == ("sound", True)
    copy = shutil.copy(tmp_path / "pairs.txt", tmp_path / "copy.txt")
    assert "induced-dictionary" in codes(embsim.compare(spanish, english, dictionary=copy))
    first_senses = dict(sorted(gold))
    assert "induced-dictionary" not in codes(embsim.compare(spanish, english, dictionary=first_senses))
    with pytest.raises(embsim.InputError, match="No dictionary was found"):
        embsim.induce_dictionary(*(real_space(n, min_count=10, max_vocab=1500) for n in ("bible.es", "office.en")))


def test_the_yardstick_across_languages_says_what_it_assumes(cli, data):
    files = [data / f"{name}.txt.gz" for name in ("game.en", "game.es", "dict.en-es")]
    shown = cli("compare", *files[:2], "--dictionary", files[2], "--min-count", 10, "--dim", 50).out
    assert "through a perfect dictionary" in " ".join(shown.split())
