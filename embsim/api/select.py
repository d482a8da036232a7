"""From a pool, the documents that are most like a target, and evidence that they are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from embsim.api.inputs import CorpusInput, Source, is_list_of_inputs, one_by_one, resolve, with_text
from embsim.api.keywords import accepts
from embsim.api.lexicons import Dictionary, lexicon_from
from embsim.api.target_model import Target, census_of, model_target
from embsim.engines.blocks import Blocks
from embsim.errors import Caution, InputError
from embsim.measures.frequency import jensen_shannon
from embsim.options import DocumentOptions, EngineOptions, OutputOptions, SelectOptions, Settings
from embsim.pipeline import selection
from embsim.pipeline.distinct_documents import distinct_documents, keys_to_exclude
from embsim.pipeline.documents import brief
from embsim.pipeline.selection import Scored, below
from embsim.progress import stage
from embsim.results import NOT_JSON, Result, showing
from embsim.storage.corpora.formats import format_by_name
from embsim.storage.saved.selections import Parts
from embsim.storage.stores.locations import Location, PathLike
from embsim.text.sampling import END
from embsim.text.tokenizers import TOKENIZERS

if TYPE_CHECKING:
    import pandas as pd

_BUDGETS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)
_PICKS = 5


@dataclass(frozen=True)
class Pick:
    source: str
    score: float
    text: str | None


@dataclass(frozen=True)
class Selection(Result):
    command = "select"

    target: str
    documents: int
    tokens: int
    sources: tuple[dict[str, Any], ...]
    """Each with `name`, the `documents` and `tokens` taken, their `share`, and the documents `available`."""
    similarity: dict[str, float | None]
    """Of word frequencies, to a held-out part of the target: for the `selected`, a `random` draw and the `pool`."""
    curve: tuple[dict[str, Any], ...] = field(repr=False)
    """The same at other budgets."""
    left_out: dict[str, int]
    best: tuple[Pick, ...] = field(repr=False)
    last: tuple[Pick, ...] = field(repr=False)
    inputs: tuple[dict[str, Any], ...] = field(repr=False)
    warnings: tuple[str, ...]
    engine: str
    _parts: Callable[[], list[pa.Table]] = field(repr=False, compare=False, metadata=NOT_JSON)

    def to_pandas(self, table: str | None = None) -> "pd.DataFrame":
        """The selected records, best first, unless another table is named."""
        if table:
            return super().to_pandas(table)
        return pa.concat_tables(self._parts()).sort_by([(selection.SCORE, "descending")]).to_pandas()

    def save(self, folder: PathLike, *, overwrite: bool = False) -> str:
        tables, parts = self._parts(), _free_parts(folder, overwrite)
        _clear(parts)
        parts.finish(dict(parts.write(*numbered) for numbered in enumerate(tables)))
        return super().save(folder, overwrite=overwrite)


@accepts(SelectOptions, DocumentOptions, EngineOptions, OutputOptions)
def select(
    target: Source, *pool: Source, out: PathLike | None = None, dictionary: Dictionary | None = None, **settings: Any
) -> Any:
    """Choose the documents of a pool that are most like a target, up to a budget of `documents` or `tokens`.

    Parameters
    ----------
    target : path, URL or table
        Some text of the kind that is wanted.
    *pool : path, URL or table
        The sources to choose from. They may also come as one list.
    out : path or URL, optional
        A folder for the report, and under `selected/` the records. Without it they are kept in memory.
    dictionary : path, or pairs of words, optional
        From the target's language to the pool's.

    Returns
    -------
    Selection, or if the pool is Spark DataFrames, a DataFrame of the records whose `embsim` is the `Selection`.

    Examples
    --------
    >>> chosen = embsim.select("scipy-1.txt", "wikipedia.txt", "scipy-2.txt", documents=100)
    >>> chosen.to_pandas()["embsim_source"].mode()[0]
    'scipy-2'
    """
    options, reading = SelectOptions.of(settings), Settings(**vars(DocumentOptions.of(settings)))
    overwrite = OutputOptions.of(settings).overwrite
    pool = tuple(pool[0]) if len(pool) == 1 and is_list_of_inputs(pool[0]) else pool
    found = resolve([target, *one_by_one(pool)], reading, EngineOptions.of(settings))
    own, *sources = (with_text(each, "Documents are chosen by their text") for each in found)
    if not sources:
        raise InputError("A selection needs a target and a pool.")
    parts = None if out is None else _free_parts(out, overwrite, [own, *sources])
    lexicon, tokenizer = lexicon_from(dictionary, reading), TOKENIZERS[reading.tokenizer]
    corpora = [each.records(all_columns=True) for each in (_as_target(own, options), *sources)]
    with ExitStack() as cached:
        with stage("Reading the target and the pool"):
            wanted = cached.enter_context(distinct_documents(corpora[:1], tokenizer, np.empty(0, np.uint64)))
            target_census = census_of(wanted, corpora[:1])
            offered = cached.enter_context(distinct_documents(corpora[1:], tokenizer, keys_to_exclude(wanted)))
            census = census_of(offered, corpora[1:])
        with stage(f"Scoring {census.documents.sum():,} documents"):
            model = model_target(own.name, wanted, target_census, offered, census, lexicon, reading.seed)
            scoring = partial(
                selection.score, words=model.words, model=model.relevance, seed=reading.seed, sampling=options.sample
            )
            scored = cached.enter_context(offered.map(scoring).cached())
            available = int((census.tokens if options.tokens else census.documents).sum())
            budgets, limits = _limits(scored, options, available)
            names = [each.name for each in sources]
            limit = limits[budgets.index(min(options.tokens or options.documents or available, available))][0]
            figures = _evidence(scored, model, budgets, limits, limit, names, census.documents, options)
        result = Selection(
            target=own.name,
            **figures,
            left_out=dict(census.left_out),
            inputs=(*target_census.summaries, *census.summaries),
            warnings=(
                *target_census.warnings,
                *census.warnings,
                *model.warnings,
                *_doubts(figures, options, available),
            ),
            engine=corpora[1].records.engine.name,
            _parts=list,
        )
        with stage(f"Writing {result.documents:,} documents"):
            tables, schema = selection.chosen_records(scored, limit, names, result.tokens)
            return _delivered(result, tables, schema, parts, all(each.is_spark_frame for each in sources), overwrite)


def _as_target(target: CorpusInput, options: SelectOptions) -> CorpusInput:
    """Filters are for the pool, and plain text has no ids."""
    changes: dict[str, Any] = dict.fromkeys(("where", "time_column", "days"))
    if target.files and not any(format_by_name(file.location) for file in target.files):
        changes["document_column"] = None
    changes["text_column"] = options.target_column or target.settings.text_column
    return replace(target, settings=replace(target.settings, **changes))


def _free_parts(out: PathLike, overwrite: bool, inputs: Sequence[CorpusInput] = ()) -> Parts:
    parts = Parts(Location.of(out) / "selected")
    showing().require_free("select", parts.folder.parent, overwrite)
    parts.require_free()
    if any(file.location.parent.is_same_as(parts.folder) for each in inputs for file in each.files):
        raise InputError(f"{parts.folder} is an input too, and would be replaced. Write elsewhere.")
    return parts


def _clear(parts: Parts) -> None:
    """The earlier report too, which would speak of records that are gone."""
    showing().clear_results(parts.folder.parent)
    parts.clear()


def _limits(scored: Blocks[Scored], options: SelectOptions, available: int) -> tuple[list[int], list[list[int]]]:
    """The budgets of the curve, and for each the limit of the chosen order and of the random one."""
    asked, by_tokens = min(options.tokens or options.documents or available, available), bool(options.tokens)
    budgets = sorted({min(max(1, round(asked * factor)), available) for factor in _BUDGETS})

    def costs(block: Scored) -> tuple[Any, Any]:
        lengths = block.documents.lines.lengths
        return (block.ranks, block.random_ranks), lengths if by_tokens else np.ones(len(lengths), np.int8)

    with scored.map(costs).cached() as small:
        found = selection.find_limits(small, [(order, budget) for budget in budgets for order in (0, 1)])
    return budgets, [found[at : at + 2] for at in range(0, len(found), 2)]


def _evidence(
    scored: Blocks[Scored],
    target: Target,
    budgets: Sequence[int],
    limits: Sequence[Sequence[int]],
    limit: int,
    names: Sequence[str],
    available: np.ndarray,
    options: SelectOptions,
) -> dict[str, Any]:
    held_words, orders = target.held_words, [*limits, (END, END)]

    def summed(block: Scored) -> tuple[Any, Any, list[tuple[int, Pick]]]:
        documents, lines = block.documents, block.documents.lines
        columns, width = selection.columns_of(lines, held_words)[lines.ids], len(held_words) + 1
        words = []
        for at, ranks in enumerate((block.ranks, block.random_ranks)):
            level = np.sum([~below(ranks, each[at]) for each in limits], axis=0, dtype=np.int32)
            counts = np.bincount(np.repeat(level * width, lines.lengths) + columns, minlength=len(orders) * width)
            words.append(counts.reshape(-1, width).cumsum(axis=0))
        chosen = np.flatnonzero(below(block.ranks, limit))
        taken = [np.bincount(documents.sources[chosen], each, len(names)) for each in (None, lines.lengths[chosen])]
        chosen = chosen[np.argsort(-block.scores[chosen], kind="stable")]
        picks = [
            (
                int(lines.keys[row]),
                Pick(names[documents.sources[row]], float(block.scores[row]), documents.quotes[row].as_py()),
            )
            for row in {*chosen[:_PICKS], *chosen[-_PICKS:]}
        ]
        return np.array(words), np.array(taken, np.int64), picks

    words, taken, picks = 0, np.zeros((2, len(names)), np.int64), list[tuple[int, Pick]]()
    for part in scored.map(summed).stream():
        words, taken, picks = (
            words + part[0],
            taken + part[1],
            sorted(picks + part[2], key=lambda p: (-p[1].score, p[0])),
        )
        del picks[_PICKS:-_PICKS]
    if not taken.any():
        raise InputError(f"The best document alone has over {options.tokens:,} tokens. Raise `tokens`.")

    def similarity(counts: np.ndarray) -> float | None:
        return (
            jensen_shannon(target.held_frequencies, counts / counts.sum()) if len(held_words) and counts.any() else None
        )

    chosen, random = ([similarity(counts) for counts in each] for each in words)  # type: ignore[attr-defined]
    unit, at = "tokens" if options.tokens else "documents", [each[0] for each in limits].index(limit)
    quoted = [replace(pick, text=None if options.hide_text else brief(pick.text or "")) for _, pick in picks]
    sources = (
        {"name": name, "documents": count, "tokens": size, "share": count / taken[0].sum(), "available": offered}
        for name, count, size, offered in zip(names, *taken.tolist(), available.tolist(), strict=True)
    )
    return {
        "documents": int(taken[0].sum()),
        "tokens": int(taken[1].sum()),
        "sources": tuple(sorted(sources, key=lambda each: -each["documents"])),
        "similarity": {"selected": chosen[at], "random": random[at], "pool": chosen[-1]},
        "curve": tuple({unit: b, "selected": s, "random": r} for b, s, r in zip(budgets, chosen, random, strict=False)),
        "best": tuple(quoted[:_PICKS]),
        "last": tuple(quoted[_PICKS:]),
    }


def _doubts(figures: dict[str, Any], options: SelectOptions, available: int) -> Iterator[Caution]:
    asked, similarity = options.tokens or options.documents or available, figures["similarity"]
    if asked > available:
        unit = "tokens" if options.tokens else "documents"
        yield Caution("small-pool", f"The pool has only {available:,} {unit} to offer, so all were taken.")
    elif asked < available and (similarity["selected"] or 1) <= (similarity["random"] or 0):
        yield Caution("no-gain", "The selection is no more like the target than a random draw is.")


def _delivered(
    result: Selection,
    numbered: Blocks[tuple[int, pa.Table]],
    schema: pa.Schema,
    parts: Parts | None,
    as_frame: bool,
    overwrite: bool,
) -> Any:
    tables = numbered.map(lambda part: part[1])
    if parts:
        _clear(parts)
        write = parts.write
        parts.finish(dict(numbered.map(lambda part: write(*part)).collect()))
        result = replace(result, _parts=parts.read)
        Result.save(result, parts.folder.parent.url, overwrite=overwrite)
    if as_frame:
        frame = tables.engine.to_frame(tables, schema)  # type: ignore[attr-defined]
        frame.embsim = result if parts else replace(result, _parts=lambda: [pa.Table.from_pandas(frame.toPandas())])
        return frame
    return result if parts else replace(result, _parts=tables.collect().copy)
