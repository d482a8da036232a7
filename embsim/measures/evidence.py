"""What measures are computed from. Each part is worked out on first use, so measures share it."""

from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add

import numpy as np

from embsim.arrays import Floats, Ints
from embsim.errors import CodedWarning, InputError, TooLittleText
from embsim.mapping.lexicon import Lexicon
from embsim.measures.cca import Heldout, Moments, correlate, fit_cca, linear_cka
from embsim.measures.changed_words import CANDIDATES, commonest_first, neighbour_overlap
from embsim.measures.cleaning import Cleaning, clean_pairs, seems_induced
from embsim.measures.frequency import Frequencies
from embsim.measures.likeness import Likeness, Samples, likeness_of
from embsim.measures.noise import Halves, Noise, relative_score
from embsim.measures.shared_vocabulary import SharedVocabulary, copies_of_pairs, pair_rows
from embsim.measures.similarity import Similarity
from embsim.spaces.space import Space
from embsim.threads import lazy


@dataclass(frozen=True)
class Scoring:
    """How a pair is scored. The fields are options of `embsim compare`."""

    relative: bool = False
    noise: bool | None = None
    sample_words: int | None = None
    clean_dictionary: bool | None = None
    em: str = "hard"
    show_personal: bool = False


@dataclass(eq=False)
class Evidence:
    a: Space
    b: Space
    seed: int = 0
    scoring: Scoring = field(default_factory=Scoring)
    lexicon: Lexicon | None = None
    halves: tuple[Halves, Halves] | None = None
    samples: Samples = (None, None)
    warnings: list[CodedWarning] = field(default_factory=list)

    def warn(self, code: str, text: str) -> None:
        """`text` follows the names of the two spaces."""
        self.warnings.append(CodedWarning(code, f"{self.a.name} and {self.b.name}{text}"))

    @lazy
    def likeness(self) -> Likeness | None:
        return None if self.lexicon else likeness_of(self.a, self.b, self.samples, self.seed)

    @property
    def similarity(self) -> Similarity | None:
        return self.likeness.similarity if self.likeness else None

    @lazy
    def shared(self) -> SharedVocabulary:
        shared, warnings = pair_rows(self.a, self.b, self.lexicon)
        self.warnings += warnings
        if self.lexicon and not self.lexicon.is_induced and seems_induced(shared):
            text = (
                f"Nearly every pair of {self.lexicon.name} fits, which is rare in a real dictionary. If they were "
                "induced from these corpora, or chosen for agreeing in them, scores through them are too high. "
                "Check them against another dictionary."
            )
            self.warnings.append(CodedWarning("induced-dictionary", text))
        return shared

    @lazy
    def scored(self) -> SharedVocabulary:
        """The shared words, or the sample of them that was asked for."""
        shared = self.shared
        wanted = self.scoring.sample_words
        if wanted is None:
            return shared
        if wanted < shared.fewest:
            raise InputError(f"`sample_words={wanted}` is too few for these spaces. Use {shared.fewest} or more.")
        if len(shared) < wanted:
            self.warn("small-word-sample", f" share only {len(shared):,} words; all were used.")
        return shared.sample(wanted, self.seed)

    @lazy
    def _copies(self) -> Ints:
        return copies_of_pairs(self.scored)

    @lazy
    def distinct(self) -> SharedVocabulary:
        """The scored rows, with each vector under one key only. The paper's measure alone takes the repeats too."""
        if self._copies.all():
            return self.scored
        distinct = self.scored.take(self._copies > 0)
        counted = f"{len(self.scored):,} {distinct.noun}, of which {len(distinct):,} have distinct vectors"
        if len(distinct) < distinct.fewest:
            error = TooLittleText if self.a.settings or self.b.settings else InputError
            raise error(f"{self.a.name} and {self.b.name} share {counted}: too few to score. Use larger spaces.")
        self.warn("repeated-vectors", f" share {counted}. Only cca counts the repeats, so go by heldout.")
        return distinct

    @lazy
    def _cross_validation(self) -> tuple[Moments, Heldout]:
        return correlate(self.distinct, self.seed)

    @property
    def moments(self) -> Moments:
        """Of the distinct rows."""
        return self._cross_validation[0]

    @property
    def heldout(self) -> Heldout:
        return self._cross_validation[1]

    @lazy
    def correlations(self) -> Floats:
        moments = self.moments if self.distinct is self.scored else _moments_of(self.scored)
        correlations = fit_cca(moments).correlations
        if not len(correlations):
            raise InputError(f"{self.a.name} or {self.b.name} has one vector for all shared words. Check it.")
        return correlations

    @lazy
    def frequencies(self) -> Frequencies | None:
        """Vector files have no counts, and two languages no words in common."""
        a, b = self.shared.a.word_counts, self.shared.b.word_counts
        return Frequencies.of(a, b) if a and b and not self.lexicon else None

    @lazy
    def cleaning(self) -> Cleaning | None:
        if not (self.lexicon and self.scoring.clean_dictionary):
            return None
        cleaning = clean_pairs(self.scored, self.scoring.em == "soft")
        self.warnings += cleaning.warnings(self.heldout)
        return cleaning

    @lazy
    def candidates(self) -> SharedVocabulary:
        """The rows that may be named as changed, commonest first."""
        ordered = commonest_first(self.scored)
        return ordered.take(np.arange(min(len(ordered), CANDIDATES))) if ordered.noun == "words" else ordered

    @lazy
    def noise(self) -> Noise | None:
        if not self.halves or (self.scoring.noise is False and not self.scoring.relative):
            return None
        noise = Noise(self.candidates, *self.halves)
        return noise if noise.is_enough else None

    def cka(self) -> float:
        return linear_cka(self.moments)

    def neighbour_overlap(self) -> float:
        return neighbour_overlap(self.distinct, self.seed)

    def chance(self) -> float:
        rng = np.random.default_rng([self.seed, 1])
        shuffled = replace(self.distinct, b_rows=rng.permutation(self.distinct.b_rows))
        if self.distinct is self.scored:
            moments = self.moments.with_pairing((block.x, block.y) for block in shuffled.in_blocks())
        else:
            # A pair's copies weigh on cca, so they stay together in the shuffle.
            moments = _moments_of(shuffled.take(np.repeat(np.arange(len(shuffled)), self._copies[self._copies > 0])))
        return float(fit_cca(moments).correlations.mean())

    def relative(self) -> float | None:
        """Across languages it is worked out unasked, since no other score there is free of the corpora's sizes."""
        if not (self.halves and (self.scoring.relative or self.lexicon)):
            return None
        try:
            return relative_score(self.scored, *self.halves, self.seed)
        except InputError as error:
            if self.scoring.relative:
                self.warn("no-relative", f" have no relative score: {error}")
            return None


def _moments_of(shared: SharedVocabulary) -> Moments:
    return reduce(add, (Moments.of(block.x, block.y) for block in shared.in_blocks()))
