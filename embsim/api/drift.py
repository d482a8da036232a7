"""Has new text drifted from a reference, and what happened?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

import numpy as np

from embsim.api.drift_sample import DriftSample
from embsim.api.inputs import CorpusInput, Input, Source, resolve, with_text
from embsim.api.keywords import accepts
from embsim.arrays import Ints
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.errors import CodedWarning, InputError
from embsim.io.stores.locations import PathLike
from embsim.measures import drift as statistics
from embsim.measures.drift import Documents
from embsim.measures.novelty import foreignness, novelty
from embsim.measures.significance import too_few_permutations
from embsim.options import DocumentOptions, DriftOptions, EngineOptions, OutputOptions, ReferenceOptions
from embsim.pipeline.document_counts import DocumentCounts, buckets_of, count_documents
from embsim.pipeline.documents import QUOTED, Census, take_census
from embsim.progress import stage
from embsim.report.masking import Masker
from embsim.results import Result, require_free, saved
from embsim.threads import single_threaded_blas

_EXAMPLES = 10
_FEW_DOCUMENTS = 100
_MUCH_OVERLAP = 0.3
_FEWEST_IN_A_SEGMENT = 10
_FOR_RARE_WORDS = 0.2
"""Where the test sees only a sample, this share of its level goes to the words of all documents."""


@dataclass(frozen=True)
class Example:
    id: str
    text: str | None
    segment: str | None
    copies: int
    """Documents with the same words, among those that were tested."""


@dataclass(frozen=True)
class Segment:
    name: str
    documents: int
    reference_documents: int
    p_value: float | None = None
    """Corrected for the number of segments. None if a side has too few documents."""
    different: bool = False
    new_share: float | None = None
    new_words: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mix:
    """Whether the segments' shares of the documents changed."""

    p_value: float
    different: bool


@dataclass(frozen=True)
class Drift(Result):
    command = "drift"

    reference: str
    new: str
    documents: int
    reference_documents: int
    p_value: float
    different: bool
    alpha: float
    permutations: int
    new_share: float
    """Of the new documents, those that are unlike the reference."""
    new_share_interval: tuple[float, float]
    new_words: tuple[str, ...]
    gone_words: tuple[str, ...]
    examples: tuple[Example, ...] = field(repr=False)
    """The most foreign first."""
    segments: tuple[Segment, ...] = field(repr=False)
    """Those that changed first."""
    mix: Mix | None
    inputs: tuple[dict[str, Any], ...] = field(repr=False)
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    engine: str


@accepts(DriftOptions, DocumentOptions, ReferenceOptions, EngineOptions, OutputOptions)
def drift(reference: Source, new: Source, *, out: PathLike | None = None, **settings: Any) -> Drift:
    """Test whether new documents differ from a reference, and say what happened.

    Parameters
    ----------
    reference, new : path, URL, table or list of texts
        The corpora. A document is a record, unless `document_column` or `document_per_file` says otherwise.
    out : path or URL, optional
        A folder for the results and the report.

    Examples
    --------
    >>> embsim.drift("scipy-1.txt", "wikipedia.txt", permutations=99).different
    True
    """
    require_free("drift", out, settings)
    reading = DocumentOptions.of(settings).as_settings()
    before, now = resolve([reference, new], reading, EngineOptions.of(settings))
    if isinstance(before, CorpusInput):
        days = ReferenceOptions.of(settings).reference_days
        if not days and reading.day_range and before.reads_same_as(now):
            days = f"0001-01-01..{reading.day_range[0] - timedelta(1)}"
        before = replace(before, settings=replace(reading, days=days, time_column=days and reading.time_column))
    return saved(measure_drift([before, now], DriftOptions.of(settings)), out, settings)


@dataclass(frozen=True)
class _Side:
    name: str
    census: Census
    counts: DocumentCounts
    summary: dict[str, Any]
    warnings: tuple[CodedWarning, ...]


def measure_drift(inputs: Sequence[Input], options: DriftOptions) -> Drift:
    """`inputs` are the reference and the new text."""
    corpora = [with_text(each, "Drift is found in documents") for each in inputs]
    if corpora[0].settings.tokenizer != corpora[1].settings.tokenizer:
        raise InputError(f"{corpora[0].name} and {corpora[1].name} need the same `tokenizer` to be tested for drift.")
    reference, new = (_count(each, options.group_by) for each in corpora)
    rng = np.random.default_rng(corpora[1].settings.seed)
    tokenizer, masker = TOKENIZERS[corpora[1].settings.tokenizer], Masker(options.show_personal)
    segment_names = masker.mask_names(sorted(reference.census.segments | new.census.segments))
    with stage("Testing for drift"), single_threaded_blas():
        sample = DriftSample.of(reference.counts, new.counts, tokenizer, masker)
        uniform = np.flatnonzero(sample.details["uniform"])
        documents, notes = sample.documents.take(uniform), []
        [p_value] = statistics.p_values([statistics.evidence_of_drift(documents, options.permutations, rng)])
        found, foreign_first = novelty(documents, rng), _foreign_first(documents)
        came, went = _moved_words(documents, foreign_first, found.share, rng)
        if len(uniform) < reference.census.documents + new.census.documents:
            rare, p_rare = _surging(reference, new, sample, options.alpha)
            p_value = min(1, p_value / (1 - _FOR_RARE_WORDS), p_rare / _FOR_RARE_WORDS)
            came = np.array(list(dict.fromkeys([*came.tolist(), *rare])))
            notes.append(
                f"Words were counted in all documents. The rest comes from a random sample of {len(uniform):,}."
            )
        segments, mix = _segments(reference, new, sample, options, rng) if options.group_by else ((), None)
    different = p_value <= options.alpha
    doubts = *_overlap(reference, new, sample), *too_few_permutations(options.permutations, options.alpha)
    return Drift(
        reference=reference.name,
        new=new.name,
        documents=new.census.documents,
        reference_documents=reference.census.documents,
        p_value=p_value,
        different=different,
        alpha=options.alpha,
        permutations=options.permutations,
        new_share=found.share,
        new_share_interval=(found.interval[0] if different else 0.0, found.interval[1]),
        new_words=sample.quotable_words(came, sample.documents.is_new) if different else (),
        gone_words=sample.quotable_words(went, ~sample.documents.is_new) if different else (),
        examples=tuple(_examples(sample, uniform[foreign_first], segment_names, options)),
        segments=tuple(replace(segment, name=segment_names[segment.name]) for segment in segments),
        mix=mix,
        inputs=(reference.summary, new.summary),
        warnings=(*reference.warnings, *new.warnings, *doubts),
        notes=tuple(notes),
        engine=corpora[1].engine.engine,
    )


def number_of_documents(found: Input) -> int:
    return take_census(with_text(found, "Volume is counted in documents").records(), None).documents


def _count(corpus: CorpusInput, group_by: str | None) -> _Side:
    source = corpus.records(also=[group_by] if group_by else [])
    with stage(f"{corpus.name}: counting documents"):
        census = take_census(source, group_by)
        counts = count_documents(source, census, group_by)
    read_stats = census.read_stats + replace(counts.read_stats, lines_read=0)
    warnings = [*source.reading.warnings, *read_stats.warnings(corpus.name)]
    if not counts.tokens:
        raise InputError(f"{corpus.name} holds no words. " + (" ".join(warnings) or "Check `text_column`."))
    if census.documents < _FEW_DOCUMENTS:
        text = f"{corpus.name} has only {census.documents} documents, so the test will miss all but large changes."
        warnings.append(CodedWarning("few-documents", text))
    summary = source.summary(census.documents, counts.tokens, read_stats)
    return _Side(corpus.name, census, counts, summary, tuple(warnings))


def _overlap(reference: _Side, new: _Side, sample: DriftSample) -> Iterator[CodedWarning]:
    keys, is_new = sample.details["key"].to_numpy(), sample.documents.is_new
    if (share := np.isin(np.unique(keys[is_new]), keys[~is_new]).mean()) > _MUCH_OVERLAP:
        text = f"At least {share:.0%} of the distinct documents of {new.name} are in {reference.name} too."
        yield CodedWarning("overlap", f"{text} If it holds the new days themselves, that hides any drift.")


def _surging(reference: _Side, new: _Side, sample: DriftSample, alpha: float) -> tuple[list[int], float]:
    """A word can be too rare to stand out in the sample, and still be certain in the whole."""
    before, now = (side.counts.holders.toarray().ravel() for side in (reference, new))
    buckets, p_values = statistics.surging_words(before, now, (reference.census.documents, new.census.documents))
    in_new = sample.documents.words[sample.documents.is_new].getnnz(0)
    columns = np.argsort(in_new, kind="stable")[np.count_nonzero(in_new == 0) :]
    commonest = dict(zip(buckets_of(sample.words)[columns].tolist(), columns.tolist(), strict=True))
    certain = buckets[p_values <= alpha * _FOR_RARE_WORDS].tolist()
    return [commonest[bucket] for bucket in certain if bucket in commonest], float(p_values.min(initial=1))


def _foreign_first(documents: Documents) -> Ints:
    rows = np.flatnonzero(documents.is_new)
    return rows[np.argsort(-foreignness(documents)[rows], kind="stable")]


def _moved_words(
    documents: Documents, foreign_first: Ints, share: float, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """A new topic spreads over many words, few of which are certain alone. So those of its documents follow."""
    came, went = statistics.moved_words(documents, rng)
    marking = statistics.words_of(documents, foreign_first[: round(share * len(foreign_first))])
    return np.concatenate([came, marking[~np.isin(marking, came)]]), went


def _examples(
    sample: DriftSample, rows: Ints, segment_names: Mapping[str, str], options: DriftOptions
) -> Iterator[Example]:
    _, firsts, copies = np.unique(sample.details["key"].to_numpy()[rows], return_index=True, return_counts=True)
    for at in np.argsort(firsts)[:_EXAMPLES]:
        [row] = sample.details.slice(rows[firsts[at]], 1).to_pylist()
        name, segment = (row[key].decode(errors="replace") for key in ("id", "segment"))
        text = None if options.hide_text else sample.masker.excerpt(row["text"], 0, QUOTED)
        segment = segment_names[segment] if options.group_by else None
        yield Example(sample.masker.mask(name), text, segment, int(copies[at]))


def _segments(
    reference: _Side, new: _Side, sample: DriftSample, options: DriftOptions, rng: np.random.Generator
) -> tuple[tuple[Segment, ...], Mix]:
    before, now = reference.census.segments, new.census.segments
    segments = {name: Segment(name, now[name], before[name]) for name in sorted(before | now)}
    labels = np.array([each.decode(errors="replace") for each in sample.details["segment"].to_pylist()], object)
    members = {name: sample.documents.take(labels == name) for name in segments}
    tested = {
        name: each
        for name, each in members.items()
        if min(np.bincount(each.is_new, minlength=2)) >= _FEWEST_IN_A_SEGMENT
    }
    evidence = [statistics.evidence_of_drift(each, options.permutations, rng) for each in tested.values()]
    for (name, documents), p_value in zip(tested.items(), statistics.p_values(evidence) if tested else (), strict=True):
        different = p_value <= options.alpha
        share = novelty(documents, rng).share
        words: tuple[str, ...] = ()
        if different:
            came, _ = _moved_words(documents, _foreign_first(documents), share, rng)
            words = sample.quotable_words(came, sample.documents.is_new & (labels == name))
        segments[name] = replace(segments[name], p_value=p_value, different=different, new_share=share, new_words=words)
    earlier, later = (np.array([side[name] for name in segments]) for side in (before, now))
    p_mix = statistics.mix_p_value(earlier, later, options.permutations, rng)
    ranked = sorted(segments.values(), key=lambda each: (each.p_value or 2, -(each.new_share or 0) * each.documents))
    return tuple(ranked), Mix(p_mix, p_mix <= options.alpha)
