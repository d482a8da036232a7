"""From a pool, the documents that are most like a target, and evidence that they are."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from embsim.api.inputs import CorpusInput, Source, is_list_of_inputs, one_by_one, resolve, with_text
from embsim.api.keywords import accepts
from embsim.api.lexicons import Dictionary, lexicon_from
from embsim.api.selection_evidence import Cuts, Pick, doubts, evidence
from embsim.api.target_model import inventory_of, model_target
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.engines.blocks import Blocks
from embsim.engines.choice import adopt_spark_settings
from embsim.errors import InputError
from embsim.io.records.formats import format_by_name
from embsim.io.saved.outputs import PAGE
from embsim.io.saved.selections import SELECTED, Parts
from embsim.io.saved.staging import recover, staging
from embsim.io.stores.locations import Location, PathLike
from embsim.io.stores.permissions import attach_restrictions
from embsim.options import DocumentOptions, EngineOptions, OutputOptions, SelectOptions
from embsim.pipeline import selection
from embsim.pipeline.distinct_documents import distinct_documents, keys_to_exclude
from embsim.progress import stage
from embsim.results import NOT_JSON, Result, showing

if TYPE_CHECKING:
    import pandas as pd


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
        location, tables = Location.of(folder), self._parts()
        _require_free(location, overwrite)
        self._publish(lambda parts: [parts.write(*numbered) for numbered in enumerate(tables)], location, overwrite)
        return str(location / PAGE)

    def _publish(self, write: Callable[[Parts], list[tuple[str, int]]], folder: Location, overwrite: bool) -> None:
        """`write` writes the parts, and gives each one's name and number of rows."""
        with staging(folder, overwrite) as staged:
            parts = Parts(staged / SELECTED)
            parts.finish(dict(write(parts)))
            showing().save(self.command, self.to_dict(), staged, overwrite)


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
    options, reading = SelectOptions.of(settings), DocumentOptions.of(settings).as_settings()
    overwrite = OutputOptions.of(settings).overwrite
    folder = None if out is None else Location.of(out)
    if folder:
        adopt_spark_settings()
        _require_free(folder, overwrite)
    pool = tuple(pool[0]) if len(pool) == 1 and is_list_of_inputs(pool[0]) else pool
    found = resolve([target, *one_by_one(pool)], reading, EngineOptions.of(settings))
    own, *sources = (with_text(each, "Documents are chosen by their text") for each in found)
    if not sources:
        raise InputError("A selection needs a target and a pool.")
    if folder:
        _require_apart(folder / SELECTED, [own, *sources])
    lexicon, tokenizer = lexicon_from(dictionary, reading), TOKENIZERS[reading.tokenizer]
    corpora = [each.records(all_columns=True) for each in (_as_target(own, options), *sources)]
    with ExitStack() as cached:
        with stage("Reading the target and the pool"):
            wanted = cached.enter_context(distinct_documents(corpora[:1], tokenizer, np.empty(0, np.uint64)))
            own_inventory = inventory_of(wanted, corpora[:1])
            offered = cached.enter_context(distinct_documents(corpora[1:], tokenizer, keys_to_exclude(wanted)))
            inventory = inventory_of(offered, corpora[1:])
        with stage(f"Scoring {inventory.documents.sum():,} documents"):
            model = model_target(own.name, wanted, own_inventory, offered, inventory, lexicon, reading.seed)
            scoring = partial(
                selection.score, words=model.words, model=model.relevance, seed=reading.seed, sampling=options.sample
            )
            scored = cached.enter_context(offered.map(scoring).cached())
            cuts = Cuts.of(scored, inventory, options)
            figures = evidence(scored, model, inventory, cuts)
        warnings = *own_inventory.warnings, *inventory.warnings, *model.warnings, *doubts(figures["similarity"], cuts)
        result = Selection(
            target=own.name,
            **figures,
            left_out=dict(inventory.left_out),
            inputs=(*own_inventory.summaries, *inventory.summaries),
            warnings=warnings,
            engine=corpora[1].records.engine.name,
            _parts=list,
        )
        with stage(f"Writing {result.documents:,} documents"):
            tables, schema = selection.chosen_records(scored, cuts.limit, inventory.names, result.tokens)
            as_frame = all(each.is_spark_frame for each in sources)
            tables = cached.enter_context(tables.cached()) if folder and as_frame else tables
            return _delivered(result, tables, schema, folder, as_frame, overwrite)


def _as_target(target: CorpusInput, options: SelectOptions) -> CorpusInput:
    """Filters are for the pool, and plain text has no ids."""
    changes: dict[str, Any] = dict.fromkeys(("where", "time_column", "days"))
    if target.files and not any(format_by_name(file.location) for file in target.files):
        changes["document_column"] = None
    changes["text_column"] = options.target_column or target.settings.text_column
    return replace(target, settings=replace(target.settings, **changes))


def _require_free(folder: Location, overwrite: bool) -> None:
    showing().require_free("select", folder, overwrite)
    (folder / SELECTED).require_writable()
    Parts(folder / SELECTED).require_free()
    recover(folder)


def _require_apart(selected: Location, inputs: Sequence[CorpusInput]) -> None:
    if any(file.location.parent.is_same_as(selected) for corpus in inputs for file in corpus.files):
        raise InputError(f"{selected} is an input too, and would be replaced. Write elsewhere.")


def _delivered(
    result: Selection,
    numbered: Blocks[tuple[int, pa.Table]],
    schema: pa.Schema,
    folder: Location | None,
    as_frame: bool,
    overwrite: bool,
) -> Any:
    def write_on_executors(parts: Parts) -> list[tuple[str, int]]:
        return numbered.map(lambda part: parts.write(*part)).collect()

    tables = numbered.map(lambda part: part[1])
    # The frame comes first, so that a run which cannot give it replaces nothing.
    frame = tables.engine.to_frame(tables, schema) if as_frame else None
    if folder:
        result._publish(write_on_executors, folder, overwrite)
        result = replace(result, _parts=Parts(folder / SELECTED).read)
    elif frame is not None:
        result = replace(result, _parts=lambda: [pa.Table.from_pandas(frame.toPandas())])
    else:
        result = replace(result, _parts=tables.collect().copy)
    if frame is None:
        return result
    attach_restrictions(result)
    frame.embsim = result
    return frame
