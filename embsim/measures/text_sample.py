"""Some of a corpus's lines in their order, as word counts. It is held in memory only, since it tells what they say."""

from dataclasses import dataclass

import scipy.sparse as sp

from embsim.arrays import Hashes, Ints


@dataclass(frozen=True, eq=False)
class TextSample:
    counts: sp.csr_matrix
    """Lines by words. The lines are distinct, and stand in the order of the corpus."""
    words: Hashes
    """The hash of each column's word, in rising order. It is the same in every corpus."""
    documents: Hashes | None
    """A hash of each line's document, or None where nothing tells the documents apart."""
    anchors: Ints
    """Rows whose next line in the corpus is known. In a sample of a large corpus, that is seldom the next row."""
    successors: sp.csr_matrix
    """The word counts of those next lines."""
