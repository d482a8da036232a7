"""From a PPMI matrix to word vectors."""

from collections.abc import Mapping, Sequence

import numpy as np

from embsim.arrays import Floats, unit_rows
from embsim.errors import TooLittleText
from embsim.settings import Settings
from embsim.spaces.space import Space
from embsim.spaces.sparse import SparseRows
from embsim.spaces.svd import truncated_svd

_ZERO = 1e-6


def require_enough_words(name: str, words: int, settings: Settings, clues: Sequence[str] = ()) -> None:
    if words <= settings.dim:
        limit = "`max_vocab`" if words == settings.max_vocab else f"`min_count={settings.min_count}`"
        raise TooLittleText(
            f"{name}: only {words:,} words are kept at {limit}, too few for `dim={settings.dim}`."
            + "".join(f"\n{clue}" for clue in clues)
        )


def factorise(
    name: str, words: Sequence[str], ppmi: SparseRows, settings: Settings, threads: int, hint: Floats | None = None
) -> tuple[Space, Floats]:
    """The space and its singular values. Words whose PPMI row is empty have no direction and are dropped."""
    filled = np.flatnonzero(np.diff(ppmi.offsets))
    if len(filled) <= settings.dim:
        raise TooLittleText(
            f"{name}: only {len(filled):,} words have a positive association with another, too few for "
            f"`dim={settings.dim}`. Give more text, or lower `shift` or `dim`."
        )
    left, values = truncated_svd(ppmi, settings.dim, threads, hint)
    if (rank := int((values > _ZERO * values[0]).sum())) < settings.dim:
        raise TooLittleText(f"{name}: the text is so repetitive that it spans {rank} dimensions. Lower `dim`.")
    vectors = unit_rows(left[filled] * (values**settings.eig).astype(np.float32))
    return Space(tuple(words[row] for row in filled.tolist()), vectors, name, settings=settings), values


WORDS_A_DIMENSION = 4
"""With fewer shared words than this, heldout is too noisy to order anything by."""
_FEWEST_WORDS = 40


class TooFewWords(TooLittleText):
    """`counted` has the corpus's word counts and no vectors."""

    def __init__(self, cause: str, counted: Space | None = None) -> None:
        super().__init__(f"{cause}\n{workable_options([counted])}" if counted is not None else cause)
        self.cause, self.counted = cause, counted


def workable_options(spaces: Sequence[Space]) -> str:
    """A sentence on the settings at which these corpora would share enough words."""
    counts: list[Mapping[str, int]] = [each.word_counts or {} for each in spaces]
    shared = np.array([min(each.get(word, 0) for each in counts) for word in min(counts, key=len)])
    settings = [each.settings for each in spaces if each.settings]
    dim = min([50, *(each.dim for each in settings)])
    most = min([each.max_vocab for each in settings if each.max_vocab], default=len(shared))
    for min_count in (20, 10, 5, 2, 1):
        words = min(int((shared >= min_count).sum()), most)
        if words >= max(WORDS_A_DIMENSION * dim, _FEWEST_WORDS) or (min_count <= 2 and words >= _FEWEST_WORDS):
            return f"`min_count={min_count}` with `dim={min(dim, words // WORDS_A_DIMENSION)}` would work."
    return "Raise `max_vocab`." if most < len(shared) else "No settings would work: give more text."
