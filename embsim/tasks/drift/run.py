"""Has new text drifted from a reference, and what happened?

`embsim.measures.drift` has the test, and `embsim.measures.novelty` the share of documents that are new in kind.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

import click
import numpy as np
from typing_extensions import Unpack

from embsim.arrays import Ints
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.errors import CodedWarning, InputError
from embsim.io.stores.locations import PathLike
from embsim.measures import drift as statistics
from embsim.measures.drift import LabelledCounts
from embsim.measures.novelty import estimate_new_share, foreignness
from embsim.measures.significance import too_few_permutations
from embsim.progress import stage
from embsim.report.masking import QUOTED, Masker
from embsim.settings import Options
from embsim.tasks.arguments import Source
from embsim.tasks.command import out_flag, task, task_command
from embsim.tasks.drift import DriftOptions
from embsim.tasks.drift.sides import PooledSample, Side, buckets_of, read_side
from embsim.tasks.drift.view import DriftView
from embsim.tasks.inputs import CorpusInput, Input, resolve, with_text
from embsim.tasks.results import Result, check_out, saved
from embsim.threads import single_threaded_blas

_EXAMPLES = 10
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
    view_type = DriftView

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


@task
def drift(reference: Source, new: Source, *, out: PathLike | None = None, **options: Unpack[DriftOptions]) -> Drift:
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
    check_out(Drift, out, options)
    earlier, later = resolve([reference, new], options)
    if isinstance(earlier, CorpusInput):
        days = options["reference_days"]
        new_days = earlier.settings.day_range
        if not days and new_days and earlier.reads_same_as(later):
            days = f"0001-01-01..{new_days[0] - timedelta(1)}"
        earlier = earlier.asking(days=days, time_column=days and options.get("time_column"))
    return saved(measure_drift([earlier, later], options), out, options)


@task_command(DriftOptions, DriftView)
@click.argument("reference")
@click.argument("new")
@out_flag()
def command(reference: str, new: str, **options: Any) -> Drift:
    return drift(reference, new, **options)


def measure_drift(inputs: Sequence[Input], options: Options) -> Drift:
    """Test the second input for drift from the first."""
    earlier, later = (with_text(source, "Drift is found in documents") for source in inputs)
    if earlier.settings.tokenizer != later.settings.tokenizer:
        raise InputError(f"{earlier.name} and {later.name} need the same `tokenizer` to be tested for drift.")
    reference = _read(earlier, options["group_by"])
    if not reference.summary["tokens"]:
        raise InputError(
            f"{reference.name} holds no words. " + (" ".join(reference.warnings) or "Check `text_column`.")
        )
    new = _read(later, options["group_by"])
    rng = np.random.default_rng(later.settings.seed)
    masker = Masker(options["show_personal"])
    notes = []
    with stage("Testing for drift"), single_threaded_blas():
        sample = PooledSample.of(reference, new, TOKENIZERS[later.settings.tokenizer], masker)
        uniform = np.flatnonzero(sample.details["uniform"])
        counts = sample.counts.take(uniform)
        [p_value] = statistics.adjusted_p_values([statistics.combined_statistic(counts, options["permutations"], rng)])
        estimate = estimate_new_share(counts, rng)
        foreign_first = _foreign_first(counts)
        came, went = _moved_words(counts, foreign_first, estimate.share, rng)
        if len(uniform) < reference.stats.documents + new.stats.documents:
            rare_words, p_rare = _surging(reference, new, sample, options["alpha"])
            p_value = min(1, p_value / (1 - _FOR_RARE_WORDS), p_rare / _FOR_RARE_WORDS)
            came = np.array(list(dict.fromkeys([*came.tolist(), *rare_words])))
            notes.append(
                f"Words were counted in all documents. The rest comes from a random sample of {len(uniform):,}."
            )
        segments, mix = _segments(reference, new, sample, options, rng) if options["group_by"] else ((), None)

    different = p_value <= options["alpha"]
    segment_names = masker.mask_names(sorted(reference.stats.segments | new.stats.segments))
    doubts = *_overlap(reference, new, sample), *too_few_permutations(options["permutations"], options["alpha"])
    return Drift(
        reference=reference.name,
        new=new.name,
        documents=new.stats.documents,
        reference_documents=reference.stats.documents,
        p_value=p_value,
        different=different,
        alpha=options["alpha"],
        permutations=options["permutations"],
        new_share=estimate.share,
        new_share_interval=(estimate.interval[0] if different else 0.0, estimate.interval[1]),
        new_words=sample.quotable_words(came, sample.counts.is_new) if different else (),
        gone_words=sample.quotable_words(went, ~sample.counts.is_new) if different else (),
        examples=tuple(_examples(sample, uniform[foreign_first], segment_names, options)),
        segments=tuple(replace(segment, name=segment_names[segment.name]) for segment in segments),
        mix=mix,
        inputs=(reference.summary, new.summary),
        warnings=(*reference.warnings, *new.warnings, *doubts),
        notes=tuple(notes),
        engine=later.engine.engine,
    )


def _read(source: CorpusInput, segment_column: str | None) -> Side:
    corpus = source.read(also=[segment_column] if segment_column else [])
    with stage(f"{corpus.name}: counting documents"):
        return read_side(corpus, segment_column)


def _overlap(reference: Side, new: Side, sample: PooledSample) -> Iterator[CodedWarning]:
    keys = sample.details["key"].to_numpy()
    share = np.isin(np.unique(keys[sample.counts.is_new]), keys[~sample.counts.is_new]).mean()
    if share > _MUCH_OVERLAP:
        text = f"At least {share:.0%} of the distinct documents of {new.name} are in {reference.name} too."
        yield CodedWarning("overlap", f"{text} If it holds the new days themselves, that hides any drift.")


def _surging(reference: Side, new: Side, sample: PooledSample, alpha: float) -> tuple[list[int], float]:
    """Return the words that are too rare to stand out in the sample but certain in the whole, and the least p-value."""
    sizes = reference.stats.documents, new.stats.documents
    buckets, p_values = statistics.surging_words(reference.document_frequency, new.document_frequency, sizes)
    # A bucket is named by the commonest of its words among the sample's new documents.
    in_new = sample.counts.presence[sample.counts.is_new].getnnz(0)
    rarest_first = np.argsort(in_new, kind="stable")[np.count_nonzero(in_new == 0) :]
    word_of_bucket = dict(zip(buckets_of(sample.words)[rarest_first].tolist(), rarest_first.tolist(), strict=True))
    certain = buckets[p_values <= alpha * _FOR_RARE_WORDS].tolist()
    return [word_of_bucket[bucket] for bucket in certain if bucket in word_of_bucket], float(p_values.min(initial=1))


def _foreign_first(counts: LabelledCounts) -> Ints:
    rows = np.flatnonzero(counts.is_new)
    return rows[np.argsort(-foreignness(counts)[rows], kind="stable")]


def _moved_words(
    counts: LabelledCounts, foreign_first: Ints, share: float, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return the words that came and went. Few words of a new topic are certain alone, so its markers are added."""
    came, went = statistics.moved_words(counts, rng)
    markers = statistics.marker_words(counts, foreign_first[: round(share * len(foreign_first))])
    return np.concatenate([came, markers[~np.isin(markers, came)]]), went


def _examples(
    sample: PooledSample, rows: Ints, segment_names: Mapping[str, str], options: Options
) -> Iterator[Example]:
    _, firsts, copies = np.unique(sample.details["key"].to_numpy()[rows], return_index=True, return_counts=True)
    for distinct in np.argsort(firsts)[:_EXAMPLES]:
        [row] = sample.details.slice(rows[firsts[distinct]], 1).to_pylist()
        text = None if options["hide_text"] else sample.masker.excerpt(row["text"], 0, QUOTED)
        segment = segment_names[row["segment"].decode(errors="replace")] if options["group_by"] else None
        yield Example(sample.masker.mask(row["shown_id"].decode()), text, segment, int(copies[distinct]))


def _segments(
    reference: Side, new: Side, sample: PooledSample, options: Options, rng: np.random.Generator
) -> tuple[tuple[Segment, ...], Mix]:
    """Test within each segment that has enough documents, and test whether the segments' shares changed."""
    names = sorted(reference.stats.segments | new.stats.segments)
    segments = {name: Segment(name, new.stats.segments[name], reference.stats.segments[name]) for name in names}
    labels = np.array([label.decode(errors="replace") for label in sample.details["segment"].to_pylist()], object)
    tested = {}
    for name in names:
        counts = sample.counts.take(labels == name)
        if min(np.bincount(counts.is_new, minlength=2)) >= _FEWEST_IN_A_SEGMENT:
            tested[name] = counts
    evidence = [statistics.combined_statistic(counts, options["permutations"], rng) for counts in tested.values()]
    for (name, counts), p_value in zip(
        tested.items(), statistics.adjusted_p_values(evidence) if tested else (), strict=True
    ):
        different = p_value <= options["alpha"]
        share = estimate_new_share(counts, rng).share
        words: tuple[str, ...] = ()
        if different:
            came, _ = _moved_words(counts, _foreign_first(counts), share, rng)
            words = sample.quotable_words(came, sample.counts.is_new & (labels == name))
        segments[name] = replace(segments[name], p_value=p_value, different=different, new_share=share, new_words=words)
    earlier, later = (np.array([side.stats.segments[name] for name in names]) for side in (reference, new))
    p_mix = statistics.mix_p_value(earlier, later, options["permutations"], rng)
    ranked = sorted(
        segments.values(), key=lambda segment: (segment.p_value or 2, -(segment.new_share or 0) * segment.documents)
    )
    return tuple(ranked), Mix(p_mix, p_mix <= options["alpha"])
