"""The formats that tables come in, the types of their columns, and how a broken record is named."""

import datetime as dt
import json
import uuid
from decimal import Decimal

import fastavro
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from embsim import InputError
from embsim.io.records import splits
from tests.io.tables import TEXTS, read, write
from tests.samples import write_lines

KEY = uuid.UUID(int=7 << 100)


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_avro(tmp_path, codec):
    when = {"type": "long", "logicalType": "timestamp-millis"}
    fields = [{"name": "at", "type": when}, {"name": "note", "type": ["null", "string"]}]
    rows = [{"at": dt.datetime(2024, 3, 1 + n % 2, tzinfo=dt.timezone.utc), "note": t} for n, t in enumerate(TEXTS)]
    with (tmp_path / "part-0").open("wb") as stream:
        fastavro.writer(stream, {"type": "record", "name": "n", "fields": fields}, rows, codec, sync_interval=500)
    assert read(tmp_path, time_column="at", days="2024-03-02")[0] == TEXTS[1::2]
    (tmp_path / "part-0").write_bytes((tmp_path / "part-0").read_bytes()[:-40])
    with pytest.raises(InputError, match="part-0 is damaged or cut short"):
        read(tmp_path)


def test_a_workbook_with_a_title_and_several_sheets(tmp_path):
    book = openpyxl.Workbook()
    for name, texts in (("March", TEXTS[:50]), ("April", TEXTS[50:]), ("Drafts", ["not to be read at all"])):
        sheet = book.create_sheet(name)
        for row in (["Notes of " + name], [], ["When", "Note", "Stars"]):
            sheet.append(row)
        for number, text in enumerate(texts):
            sheet.append([dt.datetime(2024, 3, 1 + number % 2, 9), text, 5])
    sheet.sheet_state = "hidden"
    book.save(tmp_path / "notes.xlsx")
    assert read(tmp_path / "notes.xlsx", "Stars")[:2] == (TEXTS, ["5"] * 120)
    assert read(tmp_path / "notes.xlsx", time_column="When", days="2024-03-02")[0] == TEXTS[1::2]
    (tmp_path / "notes.xlsx").write_bytes((tmp_path / "notes.xlsx").read_bytes()[:-40])
    with pytest.raises(InputError, match=r"notes\.xlsx is damaged"):
        read(tmp_path)


def test_a_sheet_of_notes_beside_the_data(tmp_path):
    book = openpyxl.Workbook()
    for line in ("Exported from the shop", "Exported on a Monday"):
        book.active.append([line])
    sheet = book.create_sheet()
    for row in [("id", "note"), *enumerate(TEXTS)]:
        sheet.append(row)
    book.save(tmp_path / "notes.xlsx")
    with pytest.raises(InputError, match=r"`text_column`.*hide it"):
        read(tmp_path)
    texts, _, read_stats = read(tmp_path, text_column="note")
    assert (texts, read_stats.null_cells) == (TEXTS, 2)


@pytest.mark.parametrize("above", ["```json", "// exported today"])
def test_json_below_a_fence_or_comment_is_refused_by_name(tmp_path, above):
    (tmp_path / "a.json").write_text(above + '\n[\n {\n  "text": "so it is"\n }\n]\n')
    with pytest.raises(InputError, match="starts with a comment or a Markdown fence"):
        read(tmp_path)


@pytest.mark.parametrize("suffix", [".parquet", ".jsonl"])
def test_columns_that_differ_in_case_or_type_are_one(tmp_path, suffix):
    write(tmp_path / f"1{suffix}", [{"text": text, "shop": 12345678901} for text in TEXTS[:60]])
    write(tmp_path / f"2{suffix}", [{"Text": text, "SHOP": 12345678901.0} for text in TEXTS[60:90]])
    write(tmp_path / "3.csv", [{"text": text, "Shop": 12345678901.0} for text in TEXTS[90:]])
    assert read(tmp_path, "shop", where="shop=12345678901")[:2] == (TEXTS, ["12345678901"] * 120)


@pytest.mark.parametrize(
    ("cell", "kind", "name", "label"),
    [
        (KEY.bytes, pa.uuid(), "x", str(KEY)),
        ([("team", "red")], pa.map_(pa.string(), pa.string()), "x.team", "red"),
        (1709334000, pa.timestamp("s", "GMT+8"), "x", "2024-03-01 23:00:00Z"),
        (Decimal("1.50"), pa.decimal128(5, 2), "x", "1.50"),
        (0.25, pa.float32(), "x", "0.25"),
    ],
)
def test_labels_of_any_type(tmp_path, cell, kind, name, label):
    feather.write_feather(pa.table({"text": TEXTS, "x": pa.array([cell] * 120, kind)}), tmp_path / "a.arrow")
    assert read(tmp_path, name)[:2] == (TEXTS, [label] * 120)


def test_categories_as_polars_writes_them(tmp_path):
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame({"text": TEXTS, "team": ["red", "blue"] * 60}, {"text": str, "team": polars.Categorical})
    frame.write_ipc(tmp_path / "a.arrow")
    assert read(tmp_path, "team", where="team=blue")[:2] == (TEXTS[1::2], ["blue"] * 60)


def test_hugging_faces_classes_go_by_name(tmp_path):
    datasets = pytest.importorskip("datasets")
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=["neg", "pos"]))
    dataset = datasets.Dataset.from_dict({"text": TEXTS, "label": [0, 1] * 60}, features)
    dataset.save_to_disk(tmp_path / "saved")
    dataset.to_parquet(tmp_path / "a.parquet")
    for path in (tmp_path / "saved", tmp_path / "a.parquet"):
        assert read(path, "label", where="label=pos")[:2] == (TEXTS[1::2], ["pos"] * 60)
        assert read(path, where="label=1")[0] == TEXTS[1::2]


def test_the_last_day_of_9999_survives_sparks_timestamps(tmp_path):
    table = pa.table({"text": TEXTS, "until": [dt.datetime(9999, 12, 31)] * 120})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert read(tmp_path, "until")[1] == ["9999-12-31 00:00:00.000000"] * 120


@pytest.mark.parametrize("fault", ['{"text": "a secret', '{"text": 7, "secret": 1}'])
@pytest.mark.parametrize("line", [1, 61, 119])
def test_a_broken_line_is_named_by_its_number_in_any_split(tmp_path, monkeypatch, fault, line):
    monkeypatch.setattr(splits, "SMALLEST_TASK_BYTES", 1000)
    lines = [json.dumps({"text": text}) for text in TEXTS]
    lines[line - 1], lines[30] = fault, ""
    [warning] = read(write_lines(tmp_path / "a.jsonl", lines))[2].warnings("corpus")
    assert f"line {line} of {tmp_path / 'a.jsonl'}" in warning
    assert "secret" not in warning


def test_a_broken_row_is_named_by_its_number_in_any_split(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "SMALLEST_TASK_BYTES", 1000)
    times = ["secret" if row == 100 else "2024-03-01" for row in range(120)]
    pq.write_table(pa.table({"text": TEXTS, "at": times}), tmp_path / "a.parquet", row_group_size=10)
    read_stats = read(tmp_path, time_column="at", days="2024-03-01")[2]
    assert read_stats.broken_example.startswith(f"record 101 of {tmp_path / 'a.parquet'}, whose 'at' is neither")
