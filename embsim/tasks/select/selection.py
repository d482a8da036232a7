"""A selection's figures and records, and how they reach a folder, a DataFrame or memory."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from embsim.engines.blocks import Blocks
from embsim.io.saved.outputs import PAGE
from embsim.io.saved.part_files import read_part
from embsim.io.saved.results import Product
from embsim.io.saved.selections import LEFT_OUT, SELECTED, Parts, recover, staging
from embsim.io.stores.locations import Location
from embsim.io.stores.permissions import attach_restrictions
from embsim.report.table import arrow_as_csv
from embsim.tasks.document_map import DocumentMap
from embsim.tasks.results import NOT_JSON, OPTIONAL, Result, check_out
from embsim.tasks.select.left_out import AUDIT
from embsim.tasks.select.picks import Pick, Subject
from embsim.tasks.select.records import SCORE
from embsim.tasks.select.view import SelectionView

if TYPE_CHECKING:
    import pandas as pd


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
    _: KW_ONLY
    budget: str = "documents"
    """It is "documents" or "tokens" if one was given, "all", or "auto" if it was found."""
    coverage: tuple[Subject, ...] = ()
    without_subject: int = 0
    """The selected documents that fit none of the target's subjects."""
    written_as: str = "parquet"
    features: str = "words"
    """What the documents were judged by: "words", "vectors" or "both"."""
    encoder: dict[str, str | None] | None = field(default=None, metadata=OPTIONAL)
    map: DocumentMap | None = field(default=None, repr=False, metadata=OPTIONAL)
    _audit: Callable[[], list[pa.Table]] = field(default=list, repr=False, compare=False, metadata=NOT_JSON)

    def to_pandas(self, table: str | None = None) -> "pd.DataFrame":
        """Return the selected records, best first, unless another table is named, such as "left-out"."""
        if table == "left-out":
            return pa.concat_tables([AUDIT.empty_table(), *self._audit()]).to_pandas()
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

        def write(parts: Parts) -> list[tuple[str, int]]:
            return [parts.write(number, table, self.written_as) for number, table in enumerate(tables)]

        require_free(folder, overwrite)
        self._publish(write, self._audit(), folder, overwrite)
        return folder / PAGE

    def _publish(
        self,
        write: Callable[[Parts], list[tuple[str, int]]],
        audit: Iterable[pa.Table],
        folder: Location,
        overwrite: bool,
    ) -> None:
        """`write` writes the parts, and returns each one's name and number of rows."""
        with staging(folder, overwrite) as staged:
            parts = Parts(staged / SELECTED)
            parts.finish(dict(write(parts)))
            with (staged / LEFT_OUT).create() as stream:
                stream.write(arrow_as_csv(AUDIT.empty_table()))
                for table in audit:
                    stream.write(arrow_as_csv(table, with_header=False))
            self._save_report(staged, overwrite, Product.SELECTION)


@dataclass(frozen=True)
class Delivery:
    """What is still on the engine."""

    numbered: Blocks[tuple[int, pa.Table]]
    schema: pa.Schema
    audit: Blocks[pa.Table]

    def to_folder(self, result: Selection, folder: Location, overwrite: bool) -> Selection:
        numbered, file_format = self.numbered, result.written_as

        def write_on_executors(parts: Parts) -> list[tuple[str, int]]:
            return numbered.map(lambda part: parts.write(*part, file_format)).collect()

        result._publish(write_on_executors, self.audit.stream(), folder, overwrite)
        return replace(
            result,
            _parts=partial(Parts(folder / SELECTED).read, self.schema),
            _audit=lambda: [read_part("csv", (folder / LEFT_OUT).read(), AUDIT)],
        )

    def to_memory(self, result: Selection) -> Selection:
        return replace(result, _parts=self._tables.collect().copy, _audit=self.audit.collect().copy)

    def to_frame(self, result: Selection, folder: Location | None, overwrite: bool) -> Any:
        from embsim.engines.spark.dataframes import collect_tables

        # The frame comes first, so that a run which cannot give it replaces nothing.
        frame = self.audit.engine.to_frame(self._tables, self.schema)
        if folder:
            frame.embsim = self.to_folder(result, folder, overwrite)
        else:
            audit = partial(collect_tables, self.audit.engine.to_frame(self.audit, AUDIT))
            frame.embsim = replace(result, _parts=partial(collect_tables, frame), _audit=audit)
        attach_restrictions(frame.embsim)
        return frame

    @property
    def _tables(self) -> Blocks[pa.Table]:
        return self.numbered.map(lambda part: part[1])


def require_free(folder: Location, overwrite: bool) -> None:
    check_out(Selection, folder.url, {"overwrite": overwrite}, Product.SELECTION)
    (folder / SELECTED).require_writable()
    Parts(folder / SELECTED).require_free()
    recover(folder)
