"""From a pool, the documents that are most like a target, with all their columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click
import numpy as np
import pyarrow as pa
from typing_extensions import Unpack

from embsim.arrays import Ints
from embsim.corpus.documents import SourceRecords
from embsim.corpus.hashing import rows_by_bucket
from embsim.engines.blocks import Blocks
from embsim.engines.choice import adopt_spark_settings
from embsim.errors import CodedWarning, InputError
from embsim.io.records.arrow_tables import as_table, joined_schema, merged_schema, schema_of, storable_schema
from embsim.io.records.formats import format_by_name
from embsim.io.records.records import Rows
from embsim.io.saved.outputs import PAGE
from embsim.io.saved.results import Product
from embsim.io.saved.selections import SELECTED, Parts, recover, staging
from embsim.io.stores.locations import Location, PathLike
from embsim.io.stores.permissions import attach_restrictions
from embsim.progress import stage
from embsim.tasks.arguments import Dictionary, Source, lexicon_from, one_by_one, unpacked
from embsim.tasks.command import REPORT, dictionary_flag, out_flag, task, task_command
from embsim.tasks.inputs import CorpusInput, resolve, with_text
from embsim.tasks.results import NOT_JSON, Result, check_out
from embsim.tasks.select import SelectOptions
from embsim.tasks.select.candidates import candidates_in, model_target
from embsim.tasks.select.choosing import Cuts, Pick, Scored, evidence, is_below, score
from embsim.tasks.select.view import SelectionView

if TYPE_CHECKING:
    import pandas as pd

SCORE, SOURCE = "embsim_score", "embsim_source"
_KEY = "embsim key"
_PART_TOKENS = 16_000_000


@dataclass(frozen=True)
class Selection(Result):
    command = "select"
    view_type = SelectionView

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
        """Return the selected records, best first, unless another table is named."""
        if table:
            return super().to_pandas(table)
        records = pa.concat_tables(self._parts()).sort_by([(SCORE, "descending")])
        # As floats, which is how pandas holds integers beside nulls, large ids would be rounded.
        frame = records.to_pandas(integer_object_nulls=True)
        for column in records.schema:
            if pa.types.is_integer(column.type) and records[column.name].null_count:
                frame[column.name] = frame[column.name].astype(
                    str(column.type).replace("uint", "UInt").replace("int", "Int")
                )
        return frame

    def _save(self, folder: Location, overwrite: bool) -> Location:
        tables = self._parts()
        _require_free(folder, overwrite)
        self._publish(lambda parts: [parts.write(*numbered) for numbered in enumerate(tables)], folder, overwrite)
        return folder / PAGE

    def _publish(self, write: Callable[[Parts], list[tuple[str, int]]], folder: Location, overwrite: bool) -> None:
        """`write` writes the parts, and returns each one's name and number of rows."""
        with staging(folder, overwrite) as staged:
            parts = Parts(staged / SELECTED)
            parts.finish(dict(write(parts)))
            self._save_report(staged, overwrite, Product.SELECTION)


@task
def select(
    target: Source,
    *pool: Source,
    out: PathLike | None = None,
    dictionary: Dictionary | None = None,
    **options: Unpack[SelectOptions],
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
    if sum(map(bool, (options["documents"], options["tokens"], options["all"]))) != 1:
        raise InputError("Give one of `documents`, `tokens` and `all=True`.")
    folder = None if out is None else Location.of(out)
    if folder:
        adopt_spark_settings()
        _require_free(folder, options["overwrite"])
    inputs = resolve([target, *one_by_one(unpacked(pool))], {"find_documents": False, **options})
    target_input, *sources = (with_text(source, "Documents are chosen by their text") for source in inputs)
    if not sources:
        raise InputError("A selection needs a target and a pool.")
    if folder:
        _require_apart(folder / SELECTED, [target_input, *sources])
    lexicon = lexicon_from(dictionary, options)
    seed = target_input.settings.seed
    target_corpus, *corpora = (
        source.read(all_columns=True, spills=True) for source in (_as_target(target_input), *sources)
    )
    with ExitStack() as cached:
        with stage("Reading the target and the pool"):
            wanted = cached.enter_context(candidates_in([target_corpus], np.empty(0, np.uint64)))
            offered = cached.enter_context(candidates_in(corpora, excluded=wanted.wordings()))
        with stage(f"Scoring {offered.documents.sum():,} documents"):
            model = model_target(wanted, offered, lexicon, seed)
            scoring = partial(score, model=model, seed=seed, is_sampling=options["sample"])
            scored = cached.enter_context(offered.blocks.map(scoring).cached())
            cuts = Cuts.of(scored, offered, options)
            figures = evidence(scored, model, offered, cuts, options)
        result = Selection(
            target=target_input.name,
            **figures,
            left_out=dict(offered.left_out),
            inputs=(*wanted.summaries, *offered.summaries),
            warnings=(*wanted.warnings, *offered.warnings, *model.warnings, *_doubts(figures["similarity"], cuts)),
            engine=corpora[0].engine.name,
            _parts=list,
        )
        with stage(f"Writing {result.documents:,} documents"):
            tables, schema = _chosen_records(scored, cuts.limit, offered.names, 1 + result.tokens // _PART_TOKENS)
            as_frame = all(source.is_spark_frame for source in sources)
            tables = cached.enter_context(tables.cached()) if folder and as_frame else tables
            return _delivered(result, tables, schema, folder, as_frame, options["overwrite"])


@task_command(SelectOptions, SelectionView, written=("Records: {}/selected", REPORT))
@click.argument("target")
@click.argument("pool", metavar="POOL ...", nargs=-1, required=True)
@dictionary_flag
@out_flag("Write the report here, and the records to selected/ in it.", required=True)
def command(target: str, pool: tuple[str, ...], **options: Any) -> Selection:
    return select(target, *pool, **options)


def _as_target(target: CorpusInput) -> CorpusInput:
    """Filters are for the pool, and plain text has no ids."""
    target = target.asking(where=None, time_column=None, days=None)
    if target.files and not any(format_by_name(file.location) for file in target.files):
        target = target.asking(document_column=None)
    if not target.files:
        target = target.asking(id_scope=None)
    return target.asking(text_column=target.options["target_column"] or target.settings.text_column)


def _require_free(folder: Location, overwrite: bool) -> None:
    check_out(Selection, folder.url, {"overwrite": overwrite}, Product.SELECTION)
    (folder / SELECTED).require_writable()
    Parts(folder / SELECTED).require_free()
    recover(folder)


def _require_apart(selected: Location, inputs: Sequence[CorpusInput]) -> None:
    if any(file.location.parent.is_same_as(selected) for corpus in inputs for file in corpus.files):
        raise InputError(f"{selected} is an input too, and would be replaced. Write elsewhere.")


def _doubts(similarity: Mapping[str, float | None], cuts: Cuts) -> Iterator[CodedWarning]:
    if cuts.asked > cuts.available:
        yield CodedWarning(
            "small-pool", f"The pool has only {cuts.available:,} {cuts.unit} to offer, so all were taken."
        )
    elif cuts.budget < cuts.available and (similarity["selected"] or 1) <= (similarity["random"] or 0):
        yield CodedWarning("no-gain", "The selection is no more like the target than a random draw is.")


def _chosen_records(
    scored: Blocks[Scored], limit: int, names: Sequence[str], parts: int
) -> tuple[Blocks[tuple[int, pa.Table]], pa.Schema]:
    """Return numbered parts, each with its best records first. Which part holds a record follows from its wording."""
    by_corpus = [item for schemas in scored.map(partial(_schemas, limit=limit)).collect() for item in schemas.items()]
    by_corpus.sort(key=lambda item: (item[0], -len(item[1]), item[1].names))
    merged = merged_schema(columns for _, columns in by_corpus)
    schema = storable_schema(pa.schema(column for column in merged if column.name.lower() not in (SCORE, SOURCE)))

    def scatter(block: Scored) -> Iterator[tuple[int, tuple[int, pa.Table]]]:
        tables = []
        for source, rows, documents in _picked(block, limit):
            table = _with_partition(as_table(rows, schema), source.partition)
            added = {
                SCORE: block.scores[documents],
                SOURCE: pa.repeat(names[source.corpus], len(documents)),
                _KEY: block.documents["wording"][documents],
            }
            tables.append(pa.Table.from_arrays([*table.columns, *added.values()], [*schema.names, *added]))
        if tables:
            whole = pa.concat_tables(tables)
            for part, positions in rows_by_bucket(whole[_KEY].to_numpy(), parts):
                yield part, (part, whole.take(positions))

    def in_order(arrived: list[tuple[int, pa.Table]]) -> tuple[int, pa.Table]:
        table = pa.concat_tables(table for _, table in arrived)
        return arrived[0][0], table.sort_by([(SCORE, "descending"), (_KEY, "ascending")]).drop_columns(_KEY)

    written = pa.schema([*schema, (SCORE, pa.float64()), (SOURCE, pa.string())])
    return scored.flat_map(scatter).shuffle(parts).reduce_partitions(in_order), written


def _picked(block: Scored, limit: int) -> Iterator[tuple[SourceRecords, Rows, Ints]]:
    """Yield the chosen records of each source, and their documents' rows."""
    is_chosen = np.append(is_below(block.ranks, limit), False)  # the last is for records whose document was dropped
    for source in block.documents.sources:
        rows = np.flatnonzero(is_chosen[source.documents])
        if len(rows):
            yield source, source.rows().take(rows), source.documents[rows]


def _schemas(block: Scored, limit: int) -> dict[int, pa.Schema]:
    """Return, by corpus, the columns of the chosen records and of their folders."""
    schemas: dict[int, pa.Schema] = {}
    for source, rows, _ in _picked(block, limit):
        columns = schema_of(rows)
        held = {column.name.lower() for column in columns if column.type != pa.null()}
        of_folders = pa.schema({name: pa.string() for name in source.partition if name.lower() not in held})
        schemas[source.corpus] = joined_schema([schemas.get(source.corpus, columns), columns, of_folders])
    return schemas


def _with_partition(table: pa.Table, partition: Mapping[str, str]) -> pa.Table:
    values = {name.lower(): value for name, value in partition.items()}
    for place, name in enumerate(table.column_names):
        if name.lower() in values and table[name].type == pa.string():
            table = table.set_column(place, name, table[name].fill_null(pa.scalar(values[name.lower()], pa.string())))
    return table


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
        from embsim.engines.spark.dataframes import collect_tables

        result = replace(result, _parts=partial(collect_tables, frame))
    else:
        result = replace(result, _parts=tables.collect().copy)
    if frame is None:
        return result
    attach_restrictions(result)
    frame.embsim = result
    return frame
