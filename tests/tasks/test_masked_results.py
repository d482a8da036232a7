"""Results in Python mask personal data, and `show_personal` changes nothing but that."""

import json
from dataclasses import replace

import numpy as np
import pytest

import embsim
from tests.samples import SMALL, random_space, rotated_copy, tickets, topical_lines

ADDRESS = "jane.doe@example.com"


def numbers_in(value):
    if isinstance(value, dict):
        return [numbers_in(item) for item in value.values()]
    if isinstance(value, list):
        return [numbers_in(item) for item in value if not isinstance(item, str)]
    return None if isinstance(value, str) else value


def masked_and_shown(function, *inputs, **options):
    masked, shown = (function(*inputs, show_personal=show, **options) for show in (False, True))
    assert numbers_in(masked.to_dict()) == numbers_in(shown.to_dict())
    assert "jane.doe" in json.dumps(shown.to_dict())
    assert "jane.doe" not in json.dumps(masked.to_dict()) + repr(masked)
    return masked, shown


@pytest.mark.parametrize("tokenizer", ["unicode", "whitespace"])
def test_drift_lists_no_piece_of_what_it_masks(tokenizer):
    def side(seed, sentence):
        records = tickets(150, seed)
        for number, record in enumerate(records):
            record.update(id=f"jane.doe{seed}{number}@example.com", product=f"jane.doe@{record['product']}.example")
        for record in records[:60]:
            record["text"] += sentence
        return records

    reference = side(0, " paid by 4111 1111 1111 1111 key sk_test_" + "qwerty1asdfgh2")
    new = side(1, f" refund to {ADDRESS} for example")
    options = {"document_column": "id", "group_by": "product", "tokenizer": tokenizer, "permutations": 99}
    masked, shown = masked_and_shown(embsim.drift, reference, new, **options)
    pieces = {"jane", "doe", "com", "sk", "test", "qwerty", "asdfgh", "4111", "1111"}
    listed = {*masked.new_words, *masked.gone_words, *(word for each in masked.segments for word in each.new_words)}
    assert pieces & {*shown.new_words, *shown.gone_words}
    assert not pieces & listed
    assert {"refund", "example", "paid"} <= listed
    assert {example.id for example in masked.examples} == {"[email]"}
    assert {each.segment for each in masked.examples} <= {each.name for each in masked.segments}
    assert sorted(segment.name for segment in masked.segments) == ["[email]", "[email]#2"]


def test_examples_and_picks_are_masked_before_they_are_cut():
    lines = [f"{(line * 20)[:228]} {ADDRESS} and more" for line in topical_lines(100, 1)]
    drift, _ = masked_and_shown(embsim.drift, topical_lines(100), lines, permutations=9)
    selection, shown = masked_and_shown(embsim.select, topical_lines(100), [{"text": t} for t in lines], documents=20)
    assert all(quoted.text.endswith(" [email]…") for quoted in (*drift.examples, *selection.best, *selection.last))
    assert set(selection.to_pandas()["text"]) == set(shown.to_pandas()["text"]) <= set(lines)


def test_contexts_changed_words_and_typical_words_are_masked():
    a = [line.replace("aaab", ADDRESS) for line in topical_lines(400)]
    b = [f"{line} " * 8 for line in topical_lines(400, 1)]
    b[:20] = [f"{line[:89]} {ADDRESS} {line[:89]} {ADDRESS} {line}" for line in b[:20]]
    options = {"tokenizer": "whitespace", **SMALL}
    words, _ = masked_and_shown(embsim.words, a, b, **options)
    assert "[email]" in {word.word for word in words.words}
    assert "@" not in json.dumps(words.to_dict()["words"])
    comparison, _ = masked_and_shown(embsim.compare, a, b, **options)
    assert "[email]" in comparison.pairs[0].typical_a
    [missing] = embsim.words(a, b, [ADDRESS], **SMALL).missing
    assert (missing.word, "jane" in missing.reason) == ("[email]", False)


def test_keys_of_vectors_are_masked_in_results_and_whole_in_files(tmp_path):
    space = random_space(300, 8)
    space = replace(space, words=(*(f"jane.doe{row}@example.com" for row in range(20)), *space.words[20:]))
    moved = replace(space, name="moved", vectors=np.vstack([-space.vectors[:3], space.vectors[3:]]))
    comparison, _ = masked_and_shown(embsim.compare, space, moved)
    assert [changed.word for changed in comparison.pairs[0].changed_words[:3]] == ["[email]"] * 3
    copy = replace(rotated_copy(space)[0], words=space.words)
    dictionary, _ = masked_and_shown(embsim.induce_dictionary, space, copy, tmp_path / "pairs.txt")
    assert (space.words[0],) * 2 in dictionary.pairs
    assert space.words[0] in (tmp_path / "pairs.txt").read_text()
