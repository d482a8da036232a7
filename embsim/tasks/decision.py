"""What a test of two corpora comes to, which `test` and `drift` say alike."""

from dataclasses import dataclass

from embsim.measures.stretches import StretchTest

_UNSETTLED = (
    "Neighbouring lines are alike, as those of one page or thread are, and there are too few such pages to tell a "
    "difference from chance. Name the pages with `document_column`, save a file for each, or give more text."
)
_BY_STRETCHES = (
    "Neighbouring lines are alike, so the sides were compared by stretches, which misses a change in only a few of "
    "them. Naming the documents with `document_column` or `document_per_file` gives a sharper test."
)


@dataclass(frozen=True)
class Decision:
    p_value: float
    different: bool | None
    """None if the text cannot settle it."""
    unit: str
    """What was taken to be independent."""
    reason: str | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of_stretches(cls, test: StretchTest, alpha: float) -> "Decision":
        different = test.different(alpha)
        if different is None:
            return cls(test.p_value, None, "stretch", reason=_UNSETTLED)
        return cls(test.p_value, different, "stretch", notes=() if different else (_BY_STRETCHES,))
