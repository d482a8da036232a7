"""A bilingual dictionary, and the rows of two spaces that it pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from embsim.arrays import Ints
from embsim.errors import CodedWarning
from embsim.spaces.space import Space

Pairs = Sequence[tuple[str, str]]
_AGAINST_KEY = "the other way than its key says"
_REVERSAL_RATIO = 2  # a dictionary is reversed if it fits this many times better the other way


@dataclass(frozen=True)
class Origin:
    """An induced dictionary came from the corpora `a` and `b`."""

    a: str
    b: str
    verdict: str
    trust: float
    sure: int  # the number of pairs at its head that are sure

    def warnings(self, name: str) -> tuple[CodedWarning, ...]:
        induced = CodedWarning(
            "induced-dictionary",
            f"{name} was induced from {self.a} and {self.b}, with a trust of {self.trust:.2f}. Its pairs were chosen "
            "for agreeing, so scores through it flatter those corpora. For other text its mistakes can lower them by "
            "half or more, and look like changed words. Set them only against scores through the same dictionary.",
        )
        doubtful = CodedWarning(
            "doubtful-dictionary",
            f"{name} was doubtful when it was induced: most pairs may be wrong, and so may scores through it. "
            "Use a real dictionary, or induce one from more text.",
        )
        return (induced,) if self.verdict == "sound" else (induced, doubtful)


class InducedPair(tuple[str, str]):
    """A pair still says where it came from after a caller has sliced or filtered the dictionary."""

    origin: Origin

    @classmethod
    def of(cls, a: str, b: str, origin: Origin) -> "InducedPair":
        pair = cls((a, b))
        pair.origin = origin
        return pair


@dataclass(frozen=True)
class Lexicon:
    name: str
    pairs: tuple[tuple[str, str], ...]
    warnings: tuple[CodedWarning, ...] = ()
    is_reversed: bool = False  # against its file, as a study's key may ask

    @property
    def is_induced(self) -> bool:
        return any(warning.code == "induced-dictionary" for warning in self.warnings)

    def reversed(self) -> "Lexicon":
        pairs = tuple((target, source) for source, target in self.pairs)
        return replace(self, pairs=pairs, is_reversed=not self.is_reversed)

    def rows(self, a: Space, b: Space) -> tuple[Ints, Ints]:
        """Return the rows of every distinct pair that both spaces have, sorted. Many-to-many pairs stay."""
        a_rows, b_rows = np.array(sorted(_known_rows(self.pairs, a, b)), np.int64).reshape(-1, 2).T
        return a_rows, b_rows

    def oriented(self, a: Space, b: Space) -> tuple["Lexicon", list[CodedWarning]]:
        """Reverse the dictionary, with a warning, if it clearly runs from b's language to a's."""
        unlike = [pair for pair in self.pairs if pair[0] != pair[1]]
        if len(_known_rows(unlike, b, a)) > _REVERSAL_RATIO * len(_known_rows(unlike, a, b)):
            way = _AGAINST_KEY if self.is_reversed else f"from {b.name} to {a.name}"
            return self.reversed(), [_reversal(self.name, way)]
        return self, []


def compose(legs: Sequence[Lexicon], pivots: Sequence[str], a: Space) -> Lexicon:
    """Pair each word of `a` with every word that it reaches. In a pivot language, case does not count."""
    warnings = [warning for leg in legs for warning in leg.warnings]
    pairs = _known_pairs(legs[0], lambda word: a.find(word) is not None, warnings)
    for leg in legs[1:]:
        pairs = _through_pivot(pairs, leg, warnings)
    composed = CodedWarning(
        "composed-dictionary",
        f"Dictionaries were composed through {' and '.join(pivots)}. A pivot loses some pairs and adds wrong ones, so "
        "the scores that have pivots are a little lower than through a direct dictionary. Add one where that matters.",
    )
    return Lexicon(" and ".join(leg.name for leg in legs), tuple(pairs), (*warnings, composed))


def _through_pivot(pairs: Pairs, leg: Lexicon, warnings: list[CodedWarning]) -> Pairs:
    sources: dict[str, list[str]] = {}
    for source, pivot in pairs:
        sources.setdefault(pivot.lower(), []).append(source)
    onward = _known_pairs(leg, lambda word: word.lower() in sources, warnings)
    return list(dict.fromkeys((source, target) for pivot, target in onward for source in sources[pivot.lower()]))


def _known_pairs(leg: Lexicon, is_known: Callable[[str], bool], warnings: list[CodedWarning]) -> Pairs:
    """Return the pairs whose first word is known. A leg that runs backwards is reversed, and adds to `warnings`."""
    known = [pair for pair in leg.pairs if is_known(pair[0])]
    forward = sum(source != target for source, target in known)
    backward = sum(is_known(target) for source, target in leg.pairs if source != target)
    if backward > _REVERSAL_RATIO * forward:
        warnings.append(_reversal(leg.name, _AGAINST_KEY))
        return [pair for pair in leg.reversed().pairs if is_known(pair[0])]
    return known


def _reversal(name: str, way: str) -> CodedWarning:
    return CodedWarning("dictionary-reversed", f"{name} runs {way}, so it was reversed. The scores are not affected.")


def _known_rows(pairs: Pairs, a: Space, b: Space) -> set[tuple[int, int]]:
    return {
        (a_row, b_row)
        for source, target in pairs
        if (a_row := a.find(source)) is not None and (b_row := b.find(target)) is not None
    }
