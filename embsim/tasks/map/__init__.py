"""Map one space into another, or several by generalised Procrustes. --out saves the mappings."""

from typing import Annotated, Literal, TypedDict

from embsim.mapping.options import RetrievalOptions
from embsim.option import POSITIVE, Help
from embsim.options import Em
from embsim.tasks.embed import EmbedOptions


class MethodOptions(TypedDict, total=False):
    method: Annotated[
        Literal["procrustes", "noise-aware", "cca", "least-squares", "mlp"], Help("What to fit.", "procrustes")
    ]
    loss: Annotated[
        Literal["cosine", "lmd"] | None, Help("Train with this, from the method's result. mlp takes cosine by itself.")
    ]
    em: Em
    centre: Annotated[bool, Help("Procrustes: match the means first.")]
    scale: Annotated[bool, Help("Procrustes: fit one scale factor too.")]
    self_learning: Annotated[bool, Help("Fit again, with the pairs that the first fit finds.")]
    map_epochs: Annotated[int | None, POSITIVE, Help("Passes of training, if not 200 for cosine and 20 for lmd.")]
    both_directions: Annotated[bool, Help("Also fit and score the way back.")]


class JointMapOptions(RetrievalOptions, EmbedOptions, total=False):
    pass


class MapOptions(MethodOptions, JointMapOptions, total=False):
    pass
