"""A model of how the target differs from the pool, which the driver fits to a sample of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from embsim.arrays import Floats, Ints
from embsim.corpus.documents import Documents
from embsim.corpus.lines import Lines
from embsim.corpus.statistics import WordCounts
from embsim.corpus.tokenizers import Tokenizer
from embsim.errors import CodedWarning, InputError
from embsim.mapping.lexicon import Lexicon
from embsim.measures.languages import same_language
from embsim.measures.relevance import Relevance, fit_relevance
from embsim.measures.subjects import (
    Facets,
    FacetWords,
    Gauge,
    fit_facet_words,
    marking_words,
    subjects_of_facets,
    topic_points,
)
from embsim.report.masking import Masker
from embsim.spaces.space import Space
from embsim.threads import single_threaded_blas

_ONE_HELD_OUT_IN = 7
FEWEST_TO_HOLD_OUT = 10
_HELD_WORDS = 20_000
_WEIGHT_OF_THE_WHOLE = 1.5
"""A facet's own score is joined by this much of the whole target's, in standard deviations of the pool."""
_TEXTS_ASKED = 200


@dataclass(frozen=True, eq=False)
class Scores:
    """Of some documents."""

    log_odds: Floats
    """That each is of the target's kind."""
    by_facet: Floats
    typical: Ints
    """What the `Gauge` has counted."""


@dataclass(frozen=True, eq=False)
class TargetModel:
    words: pa.Array
    relevance: Relevance
    facet_words: FacetWords
    weight_of_log_odds: float
    gauge: Gauge
    facet_shares: Floats
    subject_of_facet: Ints
    subject_words: Sequence[tuple[str, ...]]
    held_words: pa.Array
    """Of the part of the target that no weight has learnt from."""
    held_frequencies: Floats
    """With one more, of 0, for all other words."""
    warnings: Sequence[CodedWarning]

    @property
    def subject_shares(self) -> Floats:
        return np.bincount(self.subject_of_facet, self.facet_shares).astype(float)

    def scores(self, documents: Documents) -> Scores:
        counts = _counts(documents.token_lists, self.words)
        log_odds = self.relevance.log_odds(counts).astype(np.float32)
        own = self.facet_words.scores(counts.sign())
        by_facet = own + np.float32(self.weight_of_log_odds) * log_odds[:, None]
        return Scores(log_odds, by_facet, self.gauge.count_typical(own))


def model_target(
    name: str,
    target: Documents,
    pool: Documents,
    lexicon: Lexicon | None,
    tokenizer: Tokenizer,
    masker: Masker,
    seed: int,
) -> TargetModel:
    lines, warnings = _in_the_pools_language(name, target.token_lists, pool.token_lists, lexicon)
    words = WordCounts.sum([WordCounts.of(lines), WordCounts.of(pool.token_lists)]).commonest(2).words
    target_counts, pool_counts = _counts(lines, words), _counts(pool.token_lists, words)
    presence, pool_presence = target_counts.sign(), pool_counts.sign()
    rng = np.random.default_rng(seed)
    with single_threaded_blas():
        facets = Facets.of(topic_points(presence, pool_presence, rng), rng)
        is_seen = (facets.dealt(_ONE_HELD_OUT_IN) != _ONE_HELD_OUT_IN // 2) | (len(lines) < FEWEST_TO_HOLD_OUT)
        relevance = fit_relevance(target_counts[is_seen], pool_counts)
        facet_words, held_out_scores = fit_facet_words(presence, pool_presence, facets, is_seen)
        subject_of_facet = subjects_of_facets(facet_words.scores(pool_presence), facets.shares)
    if is_seen.all():
        text = f"{name} has only {len(lines)} documents, so none was held out and the gain is not measured."
        warnings.append(CodedWarning("few-documents", text))

    subject_words = []
    for subject in range(subject_of_facet.max() + 1):
        rows = np.flatnonzero(subject_of_facet[facets.of_document] == subject)
        marking = words.take(marking_words(presence[rows], pool_presence)).to_pylist()
        # A tokeniser cuts personal data into pieces that look like words.
        texts = target["text"].take(rows[:_TEXTS_ASKED]).to_pylist()
        hidden = {*tokenizer.tokens("\n".join(texts))} - {
            *tokenizer.tokens("\n".join(map(masker.without_personal, texts)))
        }
        subject_words.append(tuple(word.lower() for word in marking if word not in hidden))
    held = WordCounts.of(lines.take(~is_seen)).commonest(1, _HELD_WORDS)
    return TargetModel(
        words=words,
        relevance=relevance,
        facet_words=facet_words,
        weight_of_log_odds=_WEIGHT_OF_THE_WHOLE / (relevance.log_odds(pool_counts).std() or np.inf),
        gauge=Gauge.of(facets, subject_of_facet, held_out_scores),
        facet_shares=facets.shares,
        subject_of_facet=subject_of_facet,
        subject_words=subject_words,
        held_words=held.words,
        held_frequencies=np.append(held.counts / max(held.counts.sum(), 1), 0),
        warnings=warnings,
    )


def _counts(lines: Lines, words: pa.Array) -> sp.csr_matrix:
    return lines.as_counts(lines.places_in(words), len(words) + 1)


def _in_the_pools_language(
    name: str, target: Lines, pool: Lines, lexicon: Lexicon | None
) -> tuple[Lines, list[CodedWarning]]:
    target_words = _without_vectors(name, WordCounts.of(target))
    pool_words = _without_vectors("the pool", WordCounts.of(pool))
    if lexicon:
        lexicon, about_direction = lexicon.oriented(target_words, pool_words)
        return _translated(target, lexicon, target_words, pool_words), [*lexicon.warnings, *about_direction]
    if same_language(target_words, pool_words):
        return target, []
    text = f"{name} seems to be in another language than most of the pool. If it is, give `dictionary`."
    return target, [CodedWarning("different-languages", text)]


def _without_vectors(name: str, counts: WordCounts) -> Space:
    counts = counts.commonest(1)
    return Space(tuple(counts.words.to_pylist()), np.empty((len(counts), 0)), name, counts.as_dict())


def _translated(lines: Lines, lexicon: Lexicon, target: Space, pool: Space) -> Lines:
    """Replace each word by its translation that is commonest in the pool. Names and others without one stay."""
    target_rows, pool_rows = lexicon.rows(target, pool)
    if not len(target_rows):
        raise InputError(f"{lexicon.name} pairs no word of {target.name} with one of the pool. Check its languages.")
    into = {target.words[a]: pool.words[b] for a, b in zip(target_rows[::-1], pool_rows[::-1], strict=True)}
    coded = pc.dictionary_encode(
        pa.array([into.get(word, word) for word in lines.words.to_pylist()], pa.large_string())
    )
    return replace(lines, words=coded.dictionary, ids=coded.indices.to_numpy()[lines.ids])
