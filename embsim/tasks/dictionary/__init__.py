"""Induce a dictionary from two corpora, alone or with an encoder, and say how far to trust it."""

from typing import Annotated

from embsim.option import POSITIVE, Help
from embsim.options import EncoderOptions, MaskingOptions
from embsim.tasks.embed import EmbedOptions


class DictionaryOptions(MaskingOptions, EncoderOptions, EmbedOptions, total=False):
    top: Annotated[int | None, POSITIVE, Help("Give only this many of the surest pairs.")]
