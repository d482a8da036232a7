"""Some of a corpus's lines in their order, as word counts. It is held in memory only, since it tells what they say."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Hashes
from embsim.measures.sparse_rows import sum_rows


@dataclass(frozen=True, eq=False)
class TextSample:
    counts: sp.csr_matrix
    """Lines by words. The lines are distinct, and stand in the order of the corpus."""
    words: Hashes
    """The hash of each column's word, in rising order. It is the same in every corpus."""
    documents: Hashes | None
    """A hash of each line's document, or None where nothing tells the documents apart."""
    has_records: bool = False
    """Whether the documents are merely records of several lines, which may be as like their neighbours as lines are."""

    def with_records_as_lines(self) -> "TextSample":
        """Return the sample in the units whose independence is in doubt."""
        if not self.has_records or self.documents is None or not len(self.documents):
            return self
        record = np.cumsum(np.append(False, self.documents[1:] != self.documents[:-1]))
        counts = sum_rows(self.counts, record, record[-1] + 1)
        return TextSample(counts, self.words, None)
