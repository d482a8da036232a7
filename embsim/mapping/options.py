"""What can be asked of a search for translations."""

from typing import Annotated, Literal, TypedDict

from embsim.option import POSITIVE, Help


class RetrievalOptions(TypedDict, total=False):
    retrieval: Annotated[Literal["cosine", "csls"], Help("How the nearest target words are found.", "cosine")]


class TranslationOptions(RetrievalOptions, total=False):
    k: Annotated[int, POSITIVE, Help("Candidates for each word.", 5)]
