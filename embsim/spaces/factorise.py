"""From a PPMI matrix to word vectors, and what to advise when there are too few words for that."""

from collections.abc import Mapping, Sequence

import numpy as np

from embsim.arrays import Floats, unit_rows
from embsim.errors import TooLittleText
from embsim.settings import Settings
from embsim.spaces.folded import FoldedMatrix
from embsim.spaces.space import Space
from embsim.spaces.svd import truncated_svd

MIN_WORDS_PER_DIMENSION = 4  # with fewer shared words than this, heldout is too noisy to order anything by
_FEWEST_WORDS = 40
_ADVISED_MIN_COUNTS = (20, 10, 5, 2, 1)
_LARGEST_ADVISED_DIM = 50
_RANK_TOLERANCE = 1e-6


class TooFewWords(TooLittleText):
    """`counted` has the corpus's word counts and no vectors."""

    def __init__(self, cause: str, counted: Space | None = None) -> None:
        super().__init__(f"{cause}\n{suggest_settings([counted])}" if counted is not None else cause)
        self.cause, self.counted = cause, counted


def factorise(
    name: str, words: Sequence[str], ppmi: FoldedMatrix, settings: Settings, threads: int, hint: Floats | None = None
) -> tuple[Space, Floats]:
    """Return the space and its singular values. Words whose PPMI row is empty have no direction and are dropped."""
    filled = ppmi.filled_rows()
    if len(filled) <= settings.dim:
        raise TooLittleText(
            f"{name}: only {len(filled):,} words have a positive association with another, too few for "
            f"`dim={settings.dim}`. Give more text, or lower `shift` or `dim`."
        )
    left, values = truncated_svd(ppmi, settings.dim, threads, hint)
    rank = int((values > _RANK_TOLERANCE * values[0]).sum())
    if rank < settings.dim:
        raise TooLittleText(f"{name}: the text is so repetitive that it spans {rank} dimensions. Lower `dim`.")
    vectors = unit_rows(left[filled] * (values**settings.eig).astype(np.float32))
    return Space(tuple(words[row] for row in filled.tolist()), vectors, name, settings=settings), values


def require_enough_words(name: str, words: int, settings: Settings, clues: Sequence[str] = ()) -> None:
    if words <= settings.dim:
        limit = "`max_vocab`" if words == settings.max_vocab else f"`min_count={settings.min_count}`"
        text = f"{name}: only {words:,} words are kept at {limit}, too few for `dim={settings.dim}`."
        raise TooLittleText("\n".join([text, *clues]))


def suggest_settings(spaces: Sequence[Space]) -> str:
    """Return a sentence on the settings at which these corpora would share enough words."""
    corpora: list[Mapping[str, int]] = [space.word_counts or {} for space in spaces]
    shared = np.array([min(counts.get(word, 0) for counts in corpora) for word in min(corpora, key=len)])
    all_settings = [space.settings for space in spaces if space.settings]
    dim = min([_LARGEST_ADVISED_DIM, *(settings.dim for settings in all_settings)])
    most = min([settings.max_vocab for settings in all_settings if settings.max_vocab], default=len(shared))
    for min_count in _ADVISED_MIN_COUNTS:
        words = min(int((shared >= min_count).sum()), most)
        if words >= max(MIN_WORDS_PER_DIMENSION * dim, _FEWEST_WORDS) or (min_count <= 2 and words >= _FEWEST_WORDS):
            return f"`min_count={min_count}` with `dim={min(dim, words // MIN_WORDS_PER_DIMENSION)}` would work."
    return "Raise `max_vocab`." if most < len(shared) else "No settings would work: give more text."
