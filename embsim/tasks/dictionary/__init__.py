"""Induce a dictionary from two corpora on the same subjects, and say how far to trust it."""

from typing import Annotated

from embsim.options import POSITIVE, Help, MaskingOptions
from embsim.tasks.embed import EmbedOptions


class DictionaryOptions(MaskingOptions, EmbedOptions, total=False):
    top: Annotated[int | None, POSITIVE, Help("Give only this many of the surest pairs.")]
