"""Test whether two corpora differ by more than two random parts of their pooled text do."""

from typing import Annotated, Literal, TypedDict

from annotated_types import Interval

from embsim.option import POSITIVE, Help
from embsim.options import Alpha, Em, EncoderOptions, MaskingOptions
from embsim.tasks.embed import EmbedOptions


class SignificanceOptions(TypedDict, total=False):
    alpha: Alpha
    stop_after: Annotated[int | None, POSITIVE, Help("Stop once so many reshuffles score as low as the real pair.")]
    score_on: Annotated[
        Literal["auto", "driver", "executors"],
        Help("Where the reshuffles' SVDs run: on a cluster's executors, if their memory allows.", "auto"),
    ]


class PermutationOptions(SignificanceOptions, MaskingOptions, EncoderOptions, EmbedOptions, total=False):
    permutations: Annotated[int, Interval(ge=1, le=1_000_000), Help("Reshuffles to draw.", 100)]
    em: Em
    clean_dictionary: Annotated[
        bool | Literal["hard", "soft"] | None, Help("Translate only through the dictionary's pairs that fit.", True)
    ]
