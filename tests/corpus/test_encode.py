import unicodedata
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from embsim.corpus import encoding as pieces
from embsim.corpus.lines import concatenate
from embsim.corpus.repeats import distinct_lines, keys_of_copies
from embsim.corpus.statistics import WordCounts
from tests import oracles
from tests.samples import encoded

ANY = st.characters(exclude_categories=["Cs"], exclude_characters="\n")
TRICKY = st.sampled_from("aIJΣΑσİß_1'.:^`=<- \t\x1c\xa0\u0301\u0307\u030c\u0338²")
LINES = st.lists(st.text(st.one_of(TRICKY, ANY), max_size=40), max_size=6)
REPETITIVE = st.lists(st.lists(st.sampled_from(["aa", "bb", "Aa", "c"]), max_size=4).map(" ".join), max_size=30)


@given(LINES)
@settings(max_examples=600)
@example(["ΟΔΟΣ.ΑΑ ΟΔΟΣ. ΑΑ'Σ aa", "J\u030cab cafe\u0301 _no no_t abcdefghijklmnop a1bb"])
def test_tokens_equal_gensims(lines):
    assert list(map(tuple, encoded(lines))) == oracles.clean(lines, keep_duplicates=True)


@given(LINES)
def test_whitespace_tokenizer_only_splits(lines):
    expected = [unicodedata.normalize("NFC", line).split() for line in lines]
    assert list(encoded(lines, "whitespace")) == [line for line in expected if len(line) >= 2]


@given(REPETITIVE, REPETITIVE, st.integers(1, 7))
def test_scattering_then_dropping_repeats_keeps_each_line_once_and_accounts_for_all(first, second, buckets):
    parts = [part for lines in (first, second) for part in encoded(lines).scatter(buckets)]
    blocks = [distinct_lines(concatenate([p for b, p in parts if b == bucket])) for bucket in {b for b, _ in parts}]
    whole = concatenate(blocks)
    assert sorted(map(tuple, whole)) == sorted(oracles.clean(first + second))
    accounts = whole.read_stats
    assert accounts.lines_read == len(first + second) == len(whole) + accounts.short_lines + accounts.repeated_lines


def test_lines_whose_hashes_collide_are_both_kept():
    lines = replace(encoded(["aa bb", "bb aa"]), keys=np.zeros(2, np.uint64))
    assert len(distinct_lines(lines)) == 2


def test_copies_of_a_line_get_their_own_keys():
    assert len(set(keys_of_copies(encoded(["aa bb"] * 5 + ["cc dd"]).keys))) == 6


@given(REPETITIVE, st.integers(1, 6))
def test_vocabulary_is_ordered_by_count_then_spelling(lines, min_count):
    tokenised = oracles.clean(lines, keep_duplicates=True)
    counts = Counter(word for line in tokenised for word in line)
    found = WordCounts.of(encoded(lines)).commonest(min_count).as_dict()
    assert list(found.items()) == [(word, counts[word]) for word in oracles.vocabulary(tokenised, min_count)]


@given(st.lists(st.text("ab\0 ", max_size=30).map(lambda start: start + "samesuffix"), max_size=40))
def test_pieces_survive_a_crowded_table(lines):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "_FIRST_SLOTS", 8)
        cut = pieces.cut_into_pieces("".join(line + "\n" for line in lines).encode(), b"")
    assert cut.distinct.take(cut.ids).to_pylist() == " ".join(lines).split()
    assert len(cut.distinct) == len(set(" ".join(lines).split()))
