"""Selected records keep their values, in types that other programs read."""

import datetime
import json
import uuid
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import embsim
from tests.samples import topical_lines, write_lines, write_records

TARGET = topical_lines(60, seed=99, domain=1)
TEXTS = topical_lines(8, seed=3)
UUID = uuid.UUID("41424344-4546-4748-494a-4b4c4d4e4f50")  # its bytes are valid UTF-8
NOON = datetime.datetime(2024, 3, 14, 12, 0, 0, 123456)
NOON_IN_NANOSECONDS = 1_710_417_600_123_456_000
UTC_NOON = NOON.replace(tzinfo=datetime.timezone.utc)
INTERVAL, INTERVAL_TEXT = pa.month_day_nano_interval(), '{"months": 1, "days": 2, "nanoseconds": 3}'


def union(dense):
    kinds = pa.array([0, 1], pa.int8())
    if dense:
        return pa.UnionArray.from_dense(kinds, pa.array([0, 0], pa.int32()), [pa.array([7]), pa.array(["x"])])
    return pa.UnionArray.from_sparse(kinds, [pa.array([7, 8]), pa.array(["w", "x"])])


UUIDS = pa.array([UUID.bytes, None], pa.binary(16)).cast(pa.uuid())
# name: two values as they are read, and as they must be written
COLUMNS = {
    "interval": (pa.array([(1, 2, 3), None], INTERVAL), [INTERVAL_TEXT, None]),
    "intervals": (pa.array([[(1, 2, 3)], None], pa.list_(INTERVAL)), [[INTERVAL_TEXT], None]),
    "interval_map": (
        pa.array([[("k", (1, 2, 3))], None], pa.map_(pa.string(), INTERVAL)),
        [[("k", INTERVAL_TEXT)], None],
    ),
    "dense": (union(True), ["7", "x"]),
    "sparse": (union(False), ["7", "x"]),
    "union_inside": (pa.StructArray.from_arrays([union(True)], ["u"]), [{"u": "7"}, {"u": "x"}]),
    "duration": (pa.array([5, None], pa.duration("s")), [datetime.timedelta(seconds=5), None]),
    "time": (pa.array([3_600_000_000_001, None], pa.time64("ns")), ["01:00:00.000000001", None]),
    "uuid": (UUIDS, [str(UUID), None]),
    "uuid_inside": (pa.StructArray.from_arrays([UUIDS], ["u"]), [{"u": str(UUID)}, {"u": None}]),
    "category": (pa.array(["a", "b"]).dictionary_encode(), ["a", "b"]),
    "half": (pa.array([1.5, None], pa.float32()).cast(pa.float16()), [1.5, None]),
    "unsigned": (pa.array([2**64 - 1, 0], pa.uint64()), [2**64 - 1, 0]),
    "wide": (pa.array([Decimal(10**50), None], pa.decimal256(60, 0)), [str(10**50), None]),
    "pair": (pa.array([[1, 2], None], pa.list_(pa.int8(), 2)), [[1, 2], None]),
    "view": (pa.array([[1], None], pa.list_view(pa.int8())), [[1], None]),
    "nothing": (pa.array([[None], None]), [[None], None]),
    "empty": (pa.array([{}, None]), ["{}", None]),
    "twice": (pa.StructArray.from_arrays([[1, 2], [3, 4]], ["a", "a"]), [{"a": 1, "a_2": 3}, {"a": 2, "a_2": 4}]),
    "nanos": (pa.array([NOON_IN_NANOSECONDS, None], pa.timestamp("ns")), [NOON, None]),
    "offset": (pa.array([NOON_IN_NANOSECONDS, None], pa.timestamp("ns", "+05:30")), [UTC_NOON, None]),
    "finer": (
        pa.array([NOON_IN_NANOSECONDS + 789, -1], pa.timestamp("ns")),
        [NOON, datetime.datetime(1969, 12, 31, 23, 59, 59, 999999)],
    ),
    "finer_inside": (
        pa.array([[NOON_IN_NANOSECONDS + 789], []], pa.list_(pa.timestamp("ns"))),
        [["2024-03-14 12:00:00.123456789"], []],
    ),
}


def select(tmp_path, *pool, **options):
    """This gives the written rows, in the order of `TEXTS`."""
    embsim.select(TARGET, *pool, all=True, out=tmp_path / "out", **options)
    return sorted(pq.read_table(tmp_path / "out/selected").to_pylist(), key=lambda row: TEXTS.index(row["text"]))


def write_arrow(file, table):
    with pa.ipc.new_file(file, table.schema) as writer:
        writer.write(table)
    return file


@pytest.fixture(scope="module")
def every_type(tmp_path_factory):
    folder = tmp_path_factory.mktemp("types")
    columns = {name: values for name, (values, _) in COLUMNS.items()}
    arrow = write_arrow(folder / "types.arrow", pa.table({"text": TEXTS[:2], **columns}))
    old_style = pa.table({"text": TEXTS[2:4], "int96": [NOON, NOON]})
    pq.write_table(old_style, folder / "spark.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    return folder / "out/selected", select(folder, arrow, folder / "spark.parquet", text_column="text")


def test_every_type_is_written_as_it_is_or_as_text(every_type):
    rows = every_type[1]
    assert {name: [row[name] for row in rows[:2]] for name in COLUMNS} == {name: COLUMNS[name][1] for name in COLUMNS}
    assert [row["finer_embsim_nanoseconds"] for row in rows] == [789, 999, None, None]


@pytest.mark.parametrize("reader", ["spark", "polars", "duckdb", "pandas"])
def test_other_programs_read_the_folder(every_type, request, reader):
    folder = str(every_type[0])
    read = {
        "spark": lambda: [row.asDict() for row in request.getfixturevalue("spark").read.parquet(folder).collect()],
        "polars": lambda: pl.read_parquet(folder).to_dicts(),
        "duckdb": lambda: pa.table(duckdb.read_parquet(f"{folder}/*.parquet").arrow()).to_pylist(),
        "pandas": lambda: pd.read_parquet(folder).to_dict("records"),
    }
    rows = {row["text"]: row for row in read[reader]()}
    assert [rows[TEXTS[0]][name] for name in ("nanos", "finer", "uuid", "category")] == [NOON, NOON, str(UUID), "a"]
    assert (len(rows), rows[TEXTS[2]]["int96"]) == (4, NOON)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([12345678901, 2**60 + 1], [12345678901.0, None], [12345678901, 2**60 + 1, 12345678901, None]),
        ([1, 2], [0.5, 3.0], [1.0, 2.0, 0.5, 3.0]),
        ([2**60 + 1, 2], [0.5, 12345678901.0], [str(2**60 + 1), "2", "0.5", "12345678901"]),
        (
            [{"n": 2**60 + 1}, None],
            [{"n": 2.0, "m": 1}, None],
            [{"n": 2**60 + 1, "m": None}, None, {"n": 2, "m": 1}, None],
        ),
        ([[2**60 + 1], []], [[0.5], None], [f"[{2**60 + 1}]", "[]", "[0.5]", None]),
    ],
)
@pytest.mark.parametrize("form", ["parquet", "jsonl"])
def test_columns_that_differ_in_case_or_type_become_one_without_loss(tmp_path, first, second, expected, form):
    (tmp_path / "pool").mkdir()
    for name, texts, values in (("key", TEXTS[:2], first), ("KEY", TEXTS[2:4], second)):
        records = [{"text": text, name: value} for text, value in zip(texts, values, strict=True)]
        file = tmp_path / f"pool/{name.islower()}.{form}"
        pq.write_table(pa.Table.from_pylist(records), file) if form == "parquet" else write_records(file, records)
    rows = select(tmp_path, tmp_path / "pool")
    [name] = [name for name in rows[0] if name.lower() == "key"]
    assert json.dumps([row[name] for row in rows], sort_keys=True) == json.dumps(expected, sort_keys=True)


def test_columns_that_share_a_record_stay_apart_and_those_of_folders_are_kept(tmp_path):
    table = pa.Table.from_arrays([TEXTS[:1], [1], [2], [3], [4]], ["text", "n", "n", "N", "Month"])
    write_records(tmp_path / "plain/month=may/a.jsonl", [{"text": TEXTS[1]}])
    rows = select(tmp_path, write_arrow(tmp_path / "a.arrow", table), tmp_path / "plain")
    assert [[row[name] for name in ("n", "n_2", "N", "Month")] for row in rows] == [
        [1, 2, 3, "4"],
        [None] * 3 + ["may"],
    ]


def test_a_column_that_cannot_be_written_is_refused_by_name_and_nothing_is_touched(tmp_path):
    earlier = select(tmp_path, write_lines(tmp_path / "pool.txt", TEXTS))
    far = pa.table({"text": TEXTS[:1], "until": pa.array([2**60], pa.timestamp("s"))})
    with pytest.raises(embsim.InputError, match="column 'until'") as refusal:
        select(tmp_path, write_arrow(tmp_path / "far.arrow", far))
    assert str(2**60) not in str(refusal.value)
    assert pq.read_table(tmp_path / "out/selected").num_rows == len(earlier)


@pytest.fixture
def frame_with_times(spark):
    rows = [(text, UTC_NOON, ("a", UTC_NOON)) for text in TEXTS]
    return spark.createDataFrame(rows, "text string, sent timestamp, author struct<name: string, joined: timestamp>")


def test_a_spark_frame_keeps_its_timestamps(frame_with_times):
    chosen = embsim.select(TARGET, frame_with_times, all=True).select(*frame_with_times.columns)
    assert sorted(chosen.collect()) == sorted(frame_with_times.collect())


def test_a_spark_that_forbids_caching_is_refused_with_the_cure(frame_with_times, monkeypatch):
    from pyspark.errors import AnalysisException

    def forbid(*_):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported on serverless compute.")

    monkeypatch.setattr("embsim.engines.spark.engine.can_shuffle", lambda _: False)  # as under Spark Connect
    monkeypatch.setattr(type(frame_with_times), "persist", forbid)
    with pytest.raises(embsim.EmbsimError, match="Use classic compute"):
        embsim.select(TARGET, frame_with_times, all=True)
