"""Score how differently each shared word is used, with counts, neighbours and example lines."""

from typing import Annotated

from embsim.option import POSITIVE, Help
from embsim.options import EncoderOptions, QuotingOptions
from embsim.tasks.embed import EmbedOptions


class WordsOptions(QuotingOptions, EncoderOptions, EmbedOptions, total=False):
    top: Annotated[int | None, POSITIVE, Help("Give only this many of the words that moved most.")]
