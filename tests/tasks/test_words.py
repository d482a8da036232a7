import csv

import pandas as pd
import pytest

import embsim
from tests.samples import SMALL, SMALL_FLAGS, topical_lines, write_lines

A, B = topical_lines(4000), topical_lines(4000, seed=1)


@pytest.fixture(scope="module")
def swapped():
    """Two common words that are used unlike each other, and the text in which they have changed places."""
    space = embsim.embed(A, **SMALL)
    first = space.words[0]
    second = min(space.words[1:30], key=lambda word: space[word] @ space[first])
    other = {first: second, second: first}
    return set(other), [" ".join(other.get(word, word) for word in line.split()) for line in B]


def test_one_domain_shows_no_words_and_scores_its_yardstick(cli, tmp_path):
    sides = write_lines(tmp_path / "a.txt", A), write_lines(tmp_path / "b.txt", B)
    [pair] = embsim.compare(*sides, **SMALL).pairs
    assert ({each.significant for each in pair.changed_words}, pair.typical_a, pair.typical_b) == ({False}, (), ())
    assert pair.one_domain == pytest.approx(pair.heldout, abs=0.05)
    printed = cli("compare", *sides, *SMALL_FLAGS, "--out", tmp_path / "out").out
    for text in (printed, (tmp_path / "out/report.html").read_text()):
        assert ("No word moves more than chance" in text, pair.changed_words[0].word in text) == (True, False)
    assert "Noise was not measured" in cli("compare", *sides, *SMALL_FLAGS, "--no-noise").out


def test_swapped_words_are_significant(swapped):
    [pair] = embsim.compare(A, swapped[1], **SMALL).pairs
    assert {each.word for each in pair.changed_words[:2] if each.significant} == swapped[0]


def test_every_word_with_its_counts_and_examples(swapped, engine):
    result, [pair] = embsim.words(A, swapped[1], engine=engine, **SMALL), embsim.compare(A, swapped[1], **SMALL).pairs
    assert (len(result.words), result.words[0].excess) == (
        pair.shared,
        pytest.approx(pair.changed_words[0].excess, rel=1e-3),
    )
    for each in result.words[::25]:
        assert each.count_a == sum(line.split().count(each.word) for line in set(A))
        assert len(set(each.examples_b)) == 3
        assert all(line in swapped[1] and each.word in line.split() for line in each.examples_b)


def test_a_list_and_why_a_word_is_missing(cli, swapped, tmp_path):
    wanted = min(swapped[0])
    listed = write_lines(tmp_path / "list.csv", ["word,rating", f"{wanted.upper()},1", "rare,2", "absent,3", "x-15,4"])
    sides = write_lines(tmp_path / "a.txt", [*A, "rare rare"]), write_lines(tmp_path / "b.txt", swapped[1])
    result = cli("words", *sides, "--words", listed, *SMALL_FLAGS, "--json", "--out", tmp_path / "out").json
    assert {each["word"]: each["reason"] for each in result["missing"]} == {
        "rare": "seen 2 times in a, below --min-count 5; not in b",
        "absent": "not in a; not in b",
        "x-15": "--tokenizer prose cuts it into x; --tokenizer whitespace would not",
    }
    [row] = csv.DictReader((tmp_path / "out/words.csv").read_text("utf-8-sig").splitlines())
    assert (row["word"], row["significant"]) == (wanted, "True")
    assert "absent,not in a; not in b" in (tmp_path / "out/missing.csv").read_text()


def test_top_does_not_change_the_verdict_and_chance_is_not_shown(cli, swapped, tmp_path):
    sides = write_lines(tmp_path / "a.txt", A), write_lines(tmp_path / "b.txt", swapped[1])
    whole, printed = embsim.words(*sides, **SMALL), cli("words", *sides, *SMALL_FLAGS, "--top", 50).out
    real = {each.word for each in whole.words if each.significant}
    assert printed.startswith(f"{len(real)} of {len(whole.words)} words are used differently")
    assert swapped[0] <= {line.split()[0] for line in printed.splitlines()[4:] if line} <= real


def test_a_list_from_a_table(swapped):
    frame = pd.DataFrame({"word": [f"{min(swapped[0])} ", None], "note": ["", ""]})
    found = embsim.words(A, swapped[1], frame["word"], **SMALL)
    assert ([each.word for each in found.words], found.missing) == ([min(swapped[0])], ())
    with pytest.raises(embsim.InputError, match="Give the column"):
        embsim.words(A, swapped[1], frame, **SMALL)


def test_dominus_and_imperator_changed_in_latin(data):
    sides = (data / f"change/latin.{period}.txt.xz" for period in (1, 2))
    found = embsim.words(*sides, tokenizer="whitespace", min_count=20, hide_text=True)
    assert {"dominus", "imperator"} <= {each.word for each in found.words if each.significant}
