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
from embsim.encoders.encoder import Encoder, encoder_from
from embsim.errors import CodedWarning, InputError
from embsim.io.stores.locations import PathLike
from embsim.measures.significance import too_few_permutations
from embsim.progress import stage
from embsim.report.masking import QUOTED, Masker
from embsim.settings import Options
from embsim.tasks.arguments import Source
from embsim.tasks.bridging import Bridge, bridges_from, vocabulary_of
from embsim.tasks.command import out_flag, task, task_command
from embsim.tasks.document_map import DocumentMap
from embsim.tasks.drift import DriftOptions
from embsim.tasks.drift.contrast import Contrast
from embsim.tasks.drift.decision import decide
from embsim.tasks.drift.pooled import PooledSample
from embsim.tasks.drift.segments import Mix, Segment, judge_segments
from embsim.tasks.drift.sides import Side, read_side
from embsim.tasks.drift.view import DriftView
from embsim.tasks.inputs import CorpusInput, Input, resolve, with_text
from embsim.tasks.results import OPTIONAL, Result, check_out, saved
from embsim.threads import single_threaded_blas

_EXAMPLES = 10
_MUCH_OVERLAP = 0.3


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
    features: str = "words"
    """What the test went by: "words", "vectors" or "both"."""
    language_changed: bool = False
    """Whether an encoder bridged two languages. Then `different` and the shares are of the subjects alone."""
    encoder: dict[str, str | None] | None = field(default=None, metadata=OPTIONAL)
    map: DocumentMap | None = field(default=None, repr=False, metadata=OPTIONAL)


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
    return saved(measure_drift([earlier, later], options, with_map=True), out, options)


@task_command(DriftOptions, DriftView)
@click.argument("reference")
@click.argument("new")
@out_flag()
def command(reference: str, new: str, **options: Any) -> Drift:
    return drift(reference, new, **options)


def measure_drift(inputs: Sequence[Input], options: Options, with_map: bool = False) -> Drift:
    """Test the second input for drift from the first."""
    earlier, later = (with_text(source, "Drift is found in documents") for source in inputs)
    _require_alike(earlier, later)
    encoder = encoder_from(options)
    reference, new = _read_alike([earlier, later], options["group_by"], encoder)
    if not (reference.summary["tokens"] or reference.sample.has_vectors):
        cure = " ".join(reference.warnings) or "Check `text_column`."
        raise InputError(f"{reference.name} holds no words. {cure}")
    bridge = _bridge_between(reference, new, encoder) if encoder else None
    across_languages = bridge is not None
    options = {**options, "hide_text": options["hide_text"] or not new.has_text}

    rng = np.random.default_rng(later.settings.seed)
    masker = Masker(options["show_personal"])
    with stage("Testing for drift"), single_threaded_blas():
        sample = PooledSample.of(reference, new, TOKENIZERS[later.settings.tokenizer], masker, across_languages)
        uniform = np.flatnonzero(sample.details["uniform"])
        whole = Contrast.of(sample, uniform, reference.by_document and new.by_document)
        decision, rare_words = decide(reference, new, sample, whole, options, rng)
        novelty = whole.novelty(rng)
        foreign_first = whole.foreign_first(novelty)
        came, went = whole.moved_words(novelty, foreign_first, rng)
        segments, mix = (
            judge_segments(reference, new, sample, whole, options, rng) if options["group_by"] else ((), None)
        )
        drawn_map = sample.drawn_map((reference.name, new.name), later.settings.seed) if with_map else None

    by_stretches = whole.dependence.needs_stretches
    surest_first = [*rare_words, *came.tolist()] if by_stretches else [*came.tolist(), *rare_words]
    came = np.array(list(dict.fromkeys(surest_first)), int)
    if decision.different and bridge and bridge.doubt:
        decision = replace(decision, different=None, reason=bridge.doubt)
    different = decision.different
    segment_names = masker.mask_names(sorted(reference.stats.segments | new.stats.segments))
    doubts = list(_overlap(reference, new, sample))
    if not by_stretches:
        doubts += too_few_permutations(options["permutations"], options["alpha"])
    return Drift(
        reference=reference.name,
        new=new.name,
        documents=new.stats.documents,
        reference_documents=reference.stats.documents,
        p_value=decision.p_value,
        different=different,
        reason=decision.reason,
        unit=decision.unit,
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
        notes=decision.notes,
        engine=later.engine.engine,
        features=sample.features,
        language_changed=across_languages,
        encoder=encoder.described() if encoder else None,
        map=drawn_map,
    )


def _require_alike(earlier: CorpusInput, later: CorpusInput) -> None:
    if earlier.settings.tokenizer != later.settings.tokenizer:
        raise InputError(f"{earlier.name} and {later.name} need the same `tokenizer` to be tested for drift.")
    if bool(earlier.settings.embedding_column) != bool(later.settings.embedding_column):
        raise InputError(f"{earlier.name} and {later.name} both need an `embedding_column`, or neither.")


def _bridge_between(reference: Side, new: Side, encoder: Encoder) -> Bridge | None:
    """Return None if they are in one language."""
    first, second = (vocabulary_of(side.name, side.sample.token_lists) for side in (reference, new))
    return next(iter(bridges_from(first, [second], encoder)), None)


def _read_alike(sources: Sequence[CorpusInput], segment_column: str | None, encoder: Encoder | None) -> Iterator[Side]:
    """Read both sides in the same units. Whole documents on one and lines on the other would differ by length alone."""
    also = [segment_column] if segment_column else []
    corpora = [source.read(also) for source in sources]
    if len({corpus.settings.joins_records for corpus in corpora}) > 1:
        corpora = [source.asking(find_documents=False).read(also) for source in sources]
    for corpus in corpora:
        with stage(f"{corpus.name}: counting documents"):
            side = read_side(corpus, segment_column, encoder)
        yield side


def _overlap(reference: Side, new: Side, sample: PooledSample) -> Iterator[CodedWarning]:
    keys = sample.details["key"].to_numpy()
    share = np.isin(np.unique(keys[sample.counts.is_new]), keys[~sample.counts.is_new]).mean()
    if share > _MUCH_OVERLAP:
        text = f"At least {share:.0%} of the distinct documents of {new.name} are in {reference.name} too."
        yield CodedWarning(
            "overlap", f"{text} That hides drift. If the reference holds the new days themselves, leave them out."
        )


def _examples(
    sample: PooledSample, rows: Ints, segment_names: Mapping[str, str], options: Options
) -> Iterator[Example]:
    _, firsts, copies = np.unique(sample.details["key"].to_numpy()[rows], return_index=True, return_counts=True)
    for distinct in np.argsort(firsts)[:_EXAMPLES]:
        [row] = sample.details.slice(rows[firsts[distinct]], 1).to_pylist()
        text = None if options["hide_text"] else sample.masker.excerpt(row["text"], 0, QUOTED)
        segment = segment_names[row["segment"].decode(errors="replace")] if options["group_by"] else None
        yield Example(sample.masker.mask(row["shown_id"].decode()), text, segment, int(copies[distinct]))
