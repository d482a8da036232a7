"""Whether two spaces are in one language. A pair that is not goes unscored, so any sign of one language is enough.

The signs are those of language identification: common words (Grefenstette 1995), and the frequencies of letter
sequences (Cavnar and Trenkle 1994). Each covers for the other where text lacks function words or is spelled in an old
way. Close relatives, such as two Scandinavian languages, may pass for one.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise

from embsim.spaces.space import Space, is_word

_KEYS_JUDGED = 5000
_WORDS_SPELLED = 2000
_FUNCTION_WORDS = 30
_FEWEST_TOKENS = 200
_FEWEST_WORDS = 40
_TIMES_RARER = 10
"""A function word of one domain is at most this much rarer in most others. A quoted foreign one is rarer still."""
_ZIPF_OFFSET = 3
_DESCENTS_IF_ALPHABETICAL = 0.01

_SHARED_FUNCTION_WORDS = 0.33
_ALIKE_SPELLING = 0.86
_BOTH_NEARLY = 1.0
"""For the sum of the two, if neither is enough alone."""
_FEW_TOKENS, _ALLOWANCE = 1000, 0.08
"""So few tokens may be of one narrow subject, so that sum may fall short by this much."""
_SHARED_WORDS = 0.5
_SHARE_OF_HAN = 0.75
_HAN = re.compile("[\u3400-\u9fff]+")


def same_language(a: Space, b: Space) -> bool:
    """Judge by the counts of words, or else by their order. Items, and too little text, are in one language."""
    tokens = min(_tokens_of(a), _tokens_of(b))
    if a.keys_are != "words" or b.keys_are != "words" or tokens < _FEWEST_TOKENS:
        return True
    a_rates, b_rates = _word_rates(a), _word_rates(b)
    if min(len(a_rates), len(b_rates)) < _FEWEST_WORDS:
        return True
    if _is_chinese(a_rates) and _is_chinese(b_rates):
        return True
    shared_words = len(a_rates.keys() & b_rates.keys()) / max(len(a_rates), len(b_rates))
    function_words = max(_share_in_use(a_rates, b_rates), _share_in_use(b_rates, a_rates))
    if shared_words >= _SHARED_WORDS or function_words >= _SHARED_FUNCTION_WORDS:
        return True
    spelling = _cosine(_letter_pairs(a_rates), _letter_pairs(b_rates))
    both_nearly = _BOTH_NEARLY - (_ALLOWANCE if tokens < _FEW_TOKENS else 0)
    return spelling >= _ALIKE_SPELLING or function_words + spelling >= both_nearly


def _tokens_of(space: Space) -> float:
    return sum(space.word_counts.values()) if space.word_counts else math.inf


def _word_rates(space: Space) -> dict[str, float]:
    """Return the commonest words, in one case and form, each with its share of their tokens."""
    counts: dict[str, float] = {}
    for key, count in islice(_counts_of(space), _KEYS_JUDGED):
        if is_word(key):
            word = unicodedata.normalize("NFKC", key).casefold()
            counts[word] = counts.get(word, 0) + count
    total = sum(counts.values())
    return {word: counts[word] / total for word in sorted(counts, key=lambda word: -counts[word])}


def _counts_of(space: Space) -> Iterable[tuple[str, float]]:
    """A vector file has no counts, but lists the commonest words first, so Zipf's law gives them."""
    if space.word_counts:
        return space.word_counts.items()
    words = space.words
    head = [word.casefold() for word in words[:_WORDS_SPELLED]]
    if sum(later < earlier for earlier, later in pairwise(head)) < _DESCENTS_IF_ALPHABETICAL * len(head):
        # Its first words would all start with one letter. Short words are the common ones.
        words = tuple(sorted(words[:: 1 + len(words) // _KEYS_JUDGED], key=len))
    return ((word, 1 / (rank + _ZIPF_OFFSET)) for rank, word in enumerate(words))


def _is_chinese(rates: dict[str, float]) -> bool:
    """Both signs are weak in a script of thousands of characters, but only Chinese is written in Han alone."""
    return sum(rate for word, rate in rates.items() if _HAN.fullmatch(word)) >= _SHARE_OF_HAN


def _share_in_use(source: dict[str, float], target: dict[str, float]) -> float:
    """Return the share of the source's commonest words that the target uses nearly as often."""
    commonest = islice(source.items(), _FUNCTION_WORDS)
    return sum(_TIMES_RARER * target.get(word, 0) >= rate for word, rate in commonest) / _FUNCTION_WORDS


def _letter_pairs(words: Iterable[str]) -> Counter[tuple[str, str]]:
    """Count each word once, so that a domain's favourites weigh no more than others."""
    return Counter(pair for word in islice(words, _WORDS_SPELLED) for pair in pairwise(f" {word} "))


def _cosine(a: Counter[tuple[str, str]], b: Counter[tuple[str, str]]) -> float:
    """The norms leave out each occurrence's product with itself, or few words would seem unlike any others."""
    product = sum(count * b[pair] for pair, count in a.items())
    a_square, b_square = (sum(count * (count - 1) for count in counts.values()) for counts in (a, b))
    return product / math.sqrt(max(a_square * b_square, 1))
