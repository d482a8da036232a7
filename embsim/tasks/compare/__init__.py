"""Score how alike corpora, saved spaces or vector files are."""

from typing import Annotated, Literal

from embsim.option import POSITIVE, Help
from embsim.options import Em, EncoderOptions, MaskingOptions
from embsim.tasks.embed import EmbedOptions


class CleaningOptions(MaskingOptions, total=False):
    em: Em
    clean_dictionary: Annotated[
        bool | Literal["hard", "soft"] | None, Help("Add the scores on the dictionary's pairs that fit.", False)
    ]


class ScoringOptions(CleaningOptions, total=False):
    relative: Annotated[bool, Help("Add a score that barely depends on corpus size.")]
    sample_words: Annotated[int | None, POSITIVE, Help("Score a random sample of this many shared words.")]
    noise: Annotated[bool | None, Help("Measure noise from each corpus's halves. By default, up to 12M tokens.")]


class PairOptions(ScoringOptions, EncoderOptions, EmbedOptions, total=False):
    group_by: Annotated[str | None, Help("Take each group that this column names as a corpus.", metavar="COLUMN")]
    equal_size: Annotated[bool, Help("Sample every corpus down to the smallest one.")]


class CompareOptions(PairOptions, total=False):
    joint: Annotated[bool, Help("Also fit one generalised CCA to all the inputs.")]
