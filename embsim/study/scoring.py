"""The scores of a study's pair, on the driver or in a task."""

from collections.abc import Sequence
from typing import Any

from embsim.api.embeddings import Embedding
from embsim.api.evaluation import Reshuffling, evaluate_pair
from embsim.io.saved.formats import digest
from embsim.mapping.lexicon import compose
from embsim.study.dictionaries import Dictionary
from embsim.study.model import PairEntry


def score(
    entry: PairEntry,
    seed: int,
    a: Embedding,
    b: Embedding,
    *dictionaries: Dictionary,
    reshuffling: Reshuffling | None = None,
) -> tuple[dict[str, Any], Exception | None]:
    """As JSON, with any failure of the same-domain test."""
    legs = [
        each.lexicon.reversed() if leg.reverse else each.lexicon
        for each, leg in zip(dictionaries, entry.route, strict=True)
    ]
    lexicon = compose(legs, entry.pivots, a.space) if entry.pivots else next(iter(legs), None)
    evaluation = evaluate_pair(a, b, entry.scoring, seed, lexicon, reshuffling)
    return evaluation.to_dict() | _provenance(entry, dictionaries), evaluation.test_failure


def _provenance(entry: PairEntry, dictionaries: Sequence[Dictionary]) -> dict[str, Any]:
    digests = [each.digest for each in dictionaries]
    if entry.pivots:
        return {"dictionary_digest": digest(digests), "pivots": entry.pivots}
    return {"dictionary_digest": digests[0]} if digests else {}
