"""Has new text drifted from a reference, and what happened?

`embsim.measures.drift` has the test, `embsim.measures.stretches` the one for lines that are not independent, and
`embsim.measures.novelty` the shares of documents on new subjects and on known ones that grew.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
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
from embsim.measures.dependence import Dependence
from embsim.measures.significance import too_few_permutations
from embsim.measures.stretches import BY_STRETCHES, FEWEST_TOKENS, UNSETTLED, stretch_test
from embsim.measures.word_runs import words_come_in_runs
from embsim.progress import stage
from embsim.report.masking import QUOTED, Masker
from embsim.settings import Options
from embsim.tasks.arguments import Source
from embsim.tasks.command import out_flag, task, task_command
from embsim.tasks.drift import DriftOptions
from embsim.tasks.drift.contrast import Contrast
from embsim.tasks.drift.segments import Mix, Segment, judge_segments
from embsim.tasks.drift.sides import PooledSample, Side, buckets_of, read_side
from embsim.tasks.drift.view import DriftView
from embsim.tasks.inputs import CorpusInput, Input, resolve, with_text
from embsim.tasks.results import Result, check_out, saved
from embsim.threads import single_threaded_blas

_EXAMPLES = 10
_MUCH_OVERLAP = 0.3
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
class Drift(Result):
    command = "drift"
    view_type = DriftView

    reference: str
    new: str
    documents: int
    reference_documents: int
    p_value: float
    different: bool | None
    """None if the text cannot settle it."""
    alpha: float
    permutations: int
    new_share: float
    """Of the new documents, those on subjects that the reference lacks."""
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
    _: KW_ONLY
    shifted_share: float = 0.0
    """Of the new documents, those by which known subjects grew."""
    shifted_share_interval: tuple[float, float] = (0.0, 1.0)
    unit: str = "document"
    """What was taken to be independent: "line", "record", "document" or "stretch"."""
    reason: str | None = None
    """Why `different` is None, and what would help."""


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
    reference, new = _read_alike([earlier, later], options["group_by"])
    if not reference.summary["tokens"]:
        raise InputError(
            f"{reference.name} holds no words. " + (" ".join(reference.warnings) or "Check `text_column`.")
        )
    rng = np.random.default_rng(later.settings.seed)
    masker = Masker(options["show_personal"])
    notes = []
    with stage("Testing for drift"), single_threaded_blas():
        sample = PooledSample.of(reference, new, TOKENIZERS[later.settings.tokenizer], masker)
        uniform = np.flatnonzero(sample.details["uniform"])
        whole = Contrast.of(sample, uniform, reference.by_document and new.by_document)
        by_stretches = whole.dependence.needs_stretches
        if by_stretches:
            test = stretch_test(*whole.sides, FEWEST_TOKENS if whole.dependence.may_be_pages else 0)
            p_value = test.p_value
        else:
            evidence = statistics.combined_statistic(whole.counts, options["permutations"], rng)
            [p_value] = statistics.adjusted_p_values([evidence])
        novelty = whole.novelty(rng)
        foreign_first = whole.foreign_first(novelty)
        came, went = whole.moved_words(novelty, foreign_first, rng)
        if len(uniform) < reference.stats.documents + new.stats.documents:
            rare_words, p_rare = _surging(reference, new, sample, whole.dependence, options["alpha"])
            p_value = min(1, p_value / (1 - _FOR_RARE_WORDS), p_rare / _FOR_RARE_WORDS)
            surest_first = [*rare_words, *came.tolist()] if by_stretches else [*came.tolist(), *rare_words]
            came = np.array(list(dict.fromkeys(surest_first)))
            notes.append(
                f"Words were counted in all documents. The rest comes from a random sample of {len(uniform):,}."
            )
        segments, mix = (
            judge_segments(reference, new, sample, whole, options, rng) if options["group_by"] else ((), None)
        )

    different: bool | None = p_value <= options["alpha"]
    if by_stretches:
        different = replace(test, p_value=p_value).different(options["alpha"])
    if by_stretches and different is False:
        notes.append(BY_STRETCHES)
    segment_names = masker.mask_names(sorted(reference.stats.segments | new.stats.segments))
    doubts = list(_overlap(reference, new, sample))
    if not by_stretches:
        doubts += too_few_permutations(options["permutations"], options["alpha"])
    return Drift(
        reference=reference.name,
        new=new.name,
        documents=new.stats.documents,
        reference_documents=reference.stats.documents,
        p_value=p_value,
        different=different,
        reason=UNSETTLED if different is None else None,
        unit="stretch" if by_stretches else _unit(reference, new),
        alpha=options["alpha"],
        permutations=options["permutations"],
        new_share=novelty.share,
        new_share_interval=(novelty.interval[0] if different else 0.0, novelty.interval[1]),
        shifted_share=novelty.shifted_share,
        shifted_share_interval=(novelty.shifted_interval[0] if different else 0.0, novelty.shifted_interval[1]),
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


def _read_alike(sources: Sequence[CorpusInput], segment_column: str | None) -> Iterator[Side]:
    """Read both sides in the same units. Whole documents on one and lines on the other would differ by length alone."""
    also = [segment_column] if segment_column else []
    corpora = [source.read(also) for source in sources]
    if len({corpus.settings.joins_records for corpus in corpora}) > 1:
        corpora = [source.asking(find_documents=False).read(also) for source in sources]
    for corpus in corpora:
        with stage(f"{corpus.name}: counting documents"):
            side = read_side(corpus, segment_column)
        yield side


def _overlap(reference: Side, new: Side, sample: PooledSample) -> Iterator[CodedWarning]:
    keys = sample.details["key"].to_numpy()
    share = np.isin(np.unique(keys[sample.counts.is_new]), keys[~sample.counts.is_new]).mean()
    if share > _MUCH_OVERLAP:
        text = f"At least {share:.0%} of the distinct documents of {new.name} are in {reference.name} too."
        yield CodedWarning(
            "overlap", f"{text} That hides drift. If the reference holds the new days themselves, leave them out."
        )


def _unit(reference: Side, new: Side) -> str:
    if reference.by_document or new.by_document:
        return "document"
    return "line" if reference.is_plain_text and new.is_plain_text else "record"


def _is_in_runs(reference: Side, new: Side, dependence: Dependence) -> bool:
    """Tell whether a word's documents depend on each other, which a sparse sample of them may be unable to show."""
    if reference.by_document and new.by_document:
        return False
    if dependence.needs_stretches or all(dependence.alike):
        return dependence.needs_stretches
    return all(
        is_alike or words_come_in_runs(side.document_frequency, side.runs, side.stats.documents)
        for side, is_alike in zip((reference, new), dependence.alike, strict=True)
    )


def _surging(
    reference: Side, new: Side, sample: PooledSample, dependence: Dependence, alpha: float
) -> tuple[list[int], float]:
    """Return the words that are too rare to stand out in the sample but certain in the whole, and the least p-value."""
    sizes = reference.stats.documents, new.stats.documents
    frequencies = reference.document_frequency, new.document_frequency
    if _is_in_runs(reference, new, dependence):
        # A common word has more runs as it grows rarer, so its documents must have grown too.
        frequencies = reference.runs, new.runs * statistics.has_grown(*frequencies, sizes)
    buckets, p_values = statistics.surging_words(*frequencies, sizes)
    # A bucket is named by the commonest of its words among the sample's new documents.
    in_new = sample.counts.presence[sample.counts.is_new].getnnz(0)
    rarest_first = np.argsort(in_new, kind="stable")[np.count_nonzero(in_new == 0) :]
    word_of_bucket = dict(zip(buckets_of(sample.words)[rarest_first].tolist(), rarest_first.tolist(), strict=True))
    certain = buckets[p_values <= alpha * _FOR_RARE_WORDS].tolist()
    return [word_of_bucket[bucket] for bucket in certain if bucket in word_of_bucket], float(p_values.min(initial=1))


def _examples(
    sample: PooledSample, rows: Ints, segment_names: Mapping[str, str], options: Options
) -> Iterator[Example]:
    _, firsts, copies = np.unique(sample.details["key"].to_numpy()[rows], return_index=True, return_counts=True)
    for distinct in np.argsort(firsts)[:_EXAMPLES]:
        [row] = sample.details.slice(rows[firsts[distinct]], 1).to_pylist()
        text = None if options["hide_text"] else sample.masker.excerpt(row["text"], 0, QUOTED)
        segment = segment_names[row["segment"].decode(errors="replace")] if options["group_by"] else None
        yield Example(sample.masker.mask(row["shown_id"].decode()), text, segment, int(copies[distinct]))
