"""One language is never called two, and two are found, from counts alone or from the order of words."""

from collections import Counter

import numpy as np
import pytest

from embsim.corpus.tokenizers import TOKENIZERS
from embsim.measures.languages import same_language
from embsim.spaces.space import Space

STORY = """The old man walked down to the river in the morning, and he sat on a stone while his daughter washed their
clothes. She told him that the winter would be long, but he was thinking of another year, when they had lost all the
sheep and nobody came to help them with bread or with wood for a fire."""
TITLES = """how to parse json in python with pandas; error when loading the plugin on linux server; why is my query
returning nothing after an update; convert string to integer without exceptions; setting the timeout of a request
handler; best way for testing private methods and reading large files from another thread"""
GERMAN = """Wie kann ich json mit python auf einem linux Rechner lesen? Nach dem Neustart zeigt sich zwar kein Fehler,
aber die Abfrage liefert nichts zurück. Vielleicht muss man zuerst die Wartezeit für jeden Aufruf ändern, weil sich
große Dateien sonst nicht schnell genug durch zwei Prozesse öffnen lassen, wie es früher ging."""


def counted(text, times=25, **fields):
    counts = Counter(TOKENIZERS["prose"].tokens(text) * times)
    return Space((), np.empty((0, 2)), word_counts=dict(counts.most_common()), **fields)


def listed(text):
    words = tuple(counted(text).word_counts)
    return Space(words, np.ones((len(words), 2)))


@pytest.mark.parametrize("space_of", [counted, listed])
def test_shared_terms_do_not_make_one_language_nor_other_subjects_two(space_of):
    assert same_language(space_of(STORY), space_of(TITLES))
    assert not same_language(space_of(TITLES), space_of(GERMAN))
    assert not same_language(space_of(GERMAN), space_of(STORY))


def test_too_little_text_and_items_are_in_one_language():
    assert same_language(counted(STORY), counted(GERMAN, times=1))
    assert same_language(counted(STORY), counted("nur wenige Wörter", times=500))
    assert same_language(counted(STORY), counted(GERMAN, keys_are="items"))


def test_chinese_is_one_language_without_a_shared_word():
    first, second = (" ".join(chr(start + step) for step in range(60)) for start in (0x4E00, 0x5E00))
    assert same_language(counted(first), counted(second))
    assert not same_language(counted(first), counted(STORY))
