"""Keeping a flood from hiding in one document, where documents were found unasked.

A thousand messages under one ticket's id would count as one document among many. They are taken for a flood if they
are mostly copies, or far more than any other document has. Each is then a document, as it is without the guess.
"""

import numpy as np
import pyarrow.compute as pc

from embsim.corpus.documents import Documents
from embsim.corpus.hashing import hash_strings, scramble
from embsim.io.decoding import LONGEST_LINE

_FEWEST_RECORDS = 10
_COPIES_OF_A_TEXT = 3
"""On average, in a flood of copies."""


def with_floods_apart(blocks: list[Documents], most_records: int | None) -> Documents:
    """Return the records, which are not joined yet, with an identity each for those of a flood.

    So have those of a document that is too long to join, which would be refused if it had been asked for.
    """
    records = Documents.concatenate(blocks)
    identities = records["identity"]
    _, document, sizes = np.unique(identities, return_inverse=True, return_counts=True)
    lengths = np.bincount(document, pc.binary_length(records["text"]).to_numpy())

    # A template's copies differ in their numbers.
    in_large = np.flatnonzero(sizes[document] >= _FEWEST_RECORDS)
    templates = hash_strings(pc.replace_substring_regex(records["text"].take(in_large), r"\d+", ""))
    _, first_copies = np.unique(scramble(identities[in_large]) ^ templates, return_index=True)
    distinct = np.bincount(document[in_large[first_copies]], minlength=len(sizes))

    is_flood = (sizes >= _FEWEST_RECORDS) & (sizes >= _COPIES_OF_A_TEXT * distinct)
    is_flood |= (sizes > (most_records or len(records))) | (lengths > LONGEST_LINE)
    own_identities = scramble(identities + np.arange(len(records), dtype=np.uint64))
    return records.with_column("identity", np.where(is_flood[document], own_identities, identities))
