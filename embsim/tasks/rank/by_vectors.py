"""Ranking by documents' vectors, alone or together with their words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import mul
from typing import Any

import numpy as np

from embsim.arrays import Floats, Hashes
from embsim.corpus.documents import Documents
from embsim.corpus.repeats import wording_keys
from embsim.corpus.sampling import DocumentSample
from embsim.corpus.statistics import surveyed
from embsim.encoders.encoder import Encoder
from embsim.errors import InputError
from embsim.io.records.embeddings import require_one_length
from embsim.measures.vector_similarity import FEWEST_DOCUMENTS, VectorSimilarity
from embsim.measures.verdict import Verdict
from embsim.tasks.compare.pairs import WITHOUT_SPACES, Pair
from embsim.tasks.inputs import CorpusInput

_SAMPLED, _FEWEST_SAMPLED, _ENCODED_BYTES = 1000, 150, 1 << 18
_DISTANCE = {"close": 1, "different": 2}
"""A difference that either the words or the vectors show decides the verdict."""


@dataclass(frozen=True, eq=False)
class SampledVectors:
    """Of distinct documents of a corpus, in a random order."""

    wordings: Hashes
    vectors: Floats
    summary: dict[str, Any]
    warnings: Sequence[str]

    @classmethod
    def of(cls, source: CorpusInput, encoder: Encoder | None) -> "SampledVectors":
        corpus = source.read(quietly=True)
        documents = corpus.documents()
        with surveyed(corpus, documents) as (stats, contents):
            fitting = _ENCODED_BYTES * stats.documents / stats.text_bytes if encoder else _SAMPLED
            rate = np.clip(fitting, _FEWEST_SAMPLED, _SAMPLED) / stats.documents
            sample = DocumentSample.draw(contents, rate, dict.fromkeys(stats.segments, rate), corpus.settings.seed)
        drawn = Documents.concatenate(documents.map(sample.take_from).collect())
        wordings, rows = np.unique(wording_keys(drawn["text"]), return_index=True)
        drawn = drawn.take(rows)
        vectors = encoder.encode(drawn["text"].to_pylist(), corpus.engine, corpus.name) if encoder else drawn.vectors()
        return cls(
            wordings, vectors, corpus.summary(stats.documents, None, stats.read_stats), corpus.check(stats.read_stats)
        )


def vector_similarities(target: SampledVectors, candidates: Sequence[SampledVectors]) -> list[VectorSimilarity | None]:
    """Documents that a candidate's sample shares with the target's do not count."""
    require_one_length(sample.vectors.shape[1] for sample in (target, *candidates))
    if len(target.vectors) < FEWEST_DOCUMENTS:
        raise InputError(
            f"{target.summary['name']} has under {FEWEST_DOCUMENTS} distinct documents to rank by. Give more."
        )
    own = (candidate.vectors[~np.isin(candidate.wordings, target.wordings)] for candidate in candidates)
    return [
        VectorSimilarity.of(target.vectors, vectors) if len(vectors) >= FEWEST_DOCUMENTS else None for vectors in own
    ]


def pair_by_vectors(a: str, b: str, similarity: VectorSimilarity | None) -> Pair:
    """Return a pair of corpora that have no text, and so none of the scores of words."""
    verdict = similarity.verdict() if similarity else Verdict("unknown", "Too few documents are its own; add more.")
    pair = Pair.of({"a": a, "b": b, **WITHOUT_SPACES})
    return with_vector_similarity(replace(pair, verdict=verdict.name, verdict_reason=verdict.reason), similarity)


def with_vector_similarity(pair: Pair, similarity: VectorSimilarity | None) -> Pair:
    figures: dict[str, Any] = {
        "vector_similarity": similarity and similarity.score,
        "vector_similarity_interval": similarity and similarity.interval,
        "combined_similarity": None,
        "combined_similarity_interval": None,
    }
    if similarity and pair.similarity is not None and pair.similarity_interval:
        figures["combined_similarity"] = similarity.score * pair.similarity
        figures["combined_similarity_interval"] = tuple(map(mul, similarity.interval, pair.similarity_interval))
    verdict = similarity.verdict() if similarity else None
    if verdict and _DISTANCE.get(verdict.name, 0) > _DISTANCE.get(pair.verdict or "", 0):
        pair = replace(pair, verdict=verdict.name, verdict_reason=verdict.reason)
    return replace(pair, further={**pair.further, **figures})
