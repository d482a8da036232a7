"""`--write`: what other programs read from each format."""

import csv
import json
from datetime import datetime
from decimal import Decimal

import datasets
import pyarrow as pa
import pytest

import embsim
from tests.samples import topical_lines

TARGET = topical_lines(40, seed=99)
TEXTS = ['she said "no", twice\nand left', "- a list\r\nof two", "@anna příliš 汉语\u2028end", "back\\slash\ttab"]
POOL = pa.table(
    {
        "text": TEXTS,
        "id": [2**60 + 1, 2, None, 4],
        "rating": [0.1, float("nan"), None, 4.0],
        "tags": [["a", "b"], [], None, ["c"]],
        "meta": [{"at": datetime(2026, 1, 2, 3, 4), "price": Decimal("1.10")}] * 4,
    }
)


def select(out, file_format, pool=POOL):
    return embsim.select(TARGET, pool, all=True, text_column="text", write=file_format, out=out)


@pytest.mark.parametrize("file_format", ["parquet", "jsonl", "csv"])
def test_hugging_face_loads_the_folder_as_it_is(tmp_path, monkeypatch, file_format):
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
    result = select(tmp_path / "out", file_format)
    loaded = datasets.load_dataset(str(tmp_path / "out/selected"), split="train", cache_dir=tmp_path / "cache")
    assert sorted(loaded["text"]) == sorted(result.to_pandas()["text"]) == sorted(TEXTS)
    assert loaded.column_names == [*POOL.column_names, "embsim_score", "embsim_source"]
    assert set(result.to_pandas()["id"].dropna()) == {2**60 + 1, 2, 4}


def test_json_lines_are_strict_json_and_keep_their_nesting(tmp_path):
    select(tmp_path, "jsonl")
    lines = (tmp_path / "selected/part-00000.embsim.jsonl").read_bytes().splitlines()
    records = {record["text"]: record for record in (json.loads(line, parse_constant=pytest.fail) for line in lines)}
    assert [records[text]["rating"] for text in TEXTS] == [0.1, None, None, 4.0]
    assert [records[text]["tags"] for text in TEXTS] == POOL["tags"].to_pylist()
    assert records[TEXTS[0]]["meta"] == {"at": "2026-01-02 03:04:00.000000", "price": "1.10"}


def test_in_csv_only_a_formula_is_changed_and_that_is_said(tmp_path):
    formulas = ["=1+one", "+cmd|' /C calc'!A0", "@SUM(A1:A2) in all"]
    result = select(tmp_path, "csv", pa.table({"text": [*TEXTS, *formulas]}))
    with (tmp_path / "selected/part-00000.embsim.csv").open(newline="", encoding="utf-8") as stream:
        assert {row["text"] for row in csv.DictReader(stream)} == {*TEXTS, *(f"'{text}" for text in formulas)}
    assert [warning[:7] for warning in result.warnings if warning.code == "formulas-defused"] == ["3 cells"]


@pytest.mark.parametrize("has_subfolder", [False, True])
def test_another_format_replaces_the_earlier_one(tmp_path, has_subfolder):
    select(tmp_path / "out", "parquet")
    if has_subfolder:
        (tmp_path / "out/notes").mkdir()
    select(tmp_path / "out", "jsonl").save(tmp_path / "copy")
    for folder in ("out", "copy"):
        assert {file.name for file in (tmp_path / folder / "selected").iterdir()} == {
            "_SUCCESS",
            "part-00000.embsim.jsonl",
        }
        assert (tmp_path / folder / "left-out.embsim.csv").read_text().count("\n") == 1
