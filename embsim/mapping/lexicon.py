"""A bilingual dictionary, and the rows of two spaces that it pairs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from embsim.arrays import Ints
from embsim.errors import CodedWarning
from embsim.spaces.space import Space

_AGAINST_KEY = "the other way than its key says"


@dataclass(frozen=True)
class Origin:
    """Of an induced dictionary."""

    a: str
    b: str
    verdict: str
    trust: float
    sure: int
    """The number of pairs at its head that are sure."""

    def warnings(self, name: str) -> tuple[CodedWarning, ...]:
        induced = CodedWarning(
            "induced-dictionary",
            f"{name} was induced from {self.a} and {self.b}, with a trust of {self.trust:.2f}. Its pairs were chosen "
            "for agreeing, so scores through it flatter those corpora. For other text its mistakes can lower them by "
            "half or more, and look like changed words. Set them only against scores through the same dictionary.",
        )
        doubtful = CodedWarning(
            "doubtful-dictionary", f"{name} was doubtful when it was induced: most pairs may be wrong."
        )
        return (induced,) if self.verdict == "sound" else (induced, doubtful)


class InducedPair(tuple[str, str]):
    """Still says where it came from after a caller has sliced or filtered the dictionary."""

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
    is_reversed: bool = False
    """Against its file, as a study's key may ask."""

    @property
    def is_induced(self) -> bool:
        return any(each.code == "induced-dictionary" for each in self.warnings)

    def reversed(self) -> "Lexicon":
        return replace(
            self, pairs=tuple((target, source) for source, target in self.pairs), is_reversed=not self.is_reversed
        )

    def rows(self, a: Space, b: Space) -> tuple[Ints, Ints]:
        """Every distinct pair found in both spaces, in the order of their rows; many-to-many pairs stay."""
        found = _found(self.pairs, a, b)
        a_rows, b_rows = np.array(sorted(found), np.int64).reshape(-1, 2).T
        return a_rows, b_rows

    def oriented(self, a: Space, b: Space) -> tuple["Lexicon", list[CodedWarning]]:
        """Reversed, with a warning, if it clearly runs from b's language to a's."""
        telling = [pair for pair in self.pairs if pair[0] != pair[1]]
        if len(_found(telling, b, a)) > 2 * len(_found(telling, a, b)):
            way = _AGAINST_KEY if self.is_reversed else f"from {b.name} to {a.name}"
            return self.reversed(), [_reversal(self.name, way)]
        return self, []


def compose(legs: Sequence[Lexicon], pivots: Sequence[str], a: Space) -> Lexicon:
    """From each word of `a` to every word that it reaches. In a pivot language, case does not count."""
    warnings = [warning for leg in legs for warning in leg.warnings]

    def translations(leg: Lexicon, is_known: Callable[[str], bool]) -> list[tuple[str, str]]:
        forward, backward = (sum(is_known(p[side]) for p in leg.pairs if p[0] != p[1]) for side in (0, 1))
        if backward > 2 * forward:
            warnings.append(_reversal(leg.name, _AGAINST_KEY))
            leg = leg.reversed()
        return [pair for pair in leg.pairs if is_known(pair[0])]

    def onward(pairs: Iterable[tuple[str, str]], leg: Lexicon) -> list[tuple[str, str]]:
        sources: dict[str, list[str]] = {}
        for source, pivot in pairs:
            sources.setdefault(pivot.lower(), []).append(source)
        reached = translations(leg, lambda word: word.lower() in sources)
        return list(dict.fromkeys((source, target) for pivot, target in reached for source in sources[pivot.lower()]))

    pairs = reduce(onward, legs[1:], translations(legs[0], lambda word: a.find(word) is not None))
    composed = CodedWarning(
        "composed-dictionary",
        f"Dictionaries were composed through {' and '.join(pivots)}. A pivot loses some pairs and adds wrong ones, so "
        "the scores that have pivots are a little lower than through a direct dictionary.",
    )
    return Lexicon(" and ".join(leg.name for leg in legs), tuple(pairs), (*warnings, composed))


def _reversal(name: str, way: str) -> CodedWarning:
    return CodedWarning("dictionary-reversed", f"{name} runs {way}, so it was reversed.")


def _found(pairs: Iterable[tuple[str, str]], a: Space, b: Space) -> set[tuple[int, int]]:
    return {
        (a_row, b_row)
        for source, target in pairs
        if (a_row := a.find(source)) is not None and (b_row := b.find(target)) is not None
    }
