"""Which files of a folder are read."""

import gzip
import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import embsim
from embsim import InputError
from embsim.io.records.folders import input_files
from embsim.io.records.reading import read_records
from embsim.io.records.schema import infer_schema
from embsim.io.records.splits import Split
from embsim.io.stores.locations import Location
from embsim.settings import Settings
from tests.io.tables import read_texts
from tests.io.test_corpus_forms import read
from tests.samples import SMALL, SMALL_FLAGS, topical_lines, write_lines


def names(path):
    return [file.location.name for file in input_files(Location.of(path))]


@pytest.mark.parametrize("inside", ["", "day=a b", "*/*.parquet"])
def test_a_delta_table_gives_its_current_rows(tmp_path, inside):
    for text in ("first draft", "second draft"):
        rows = pa.table({"text": [text, "deleted row"], "day": ["a b"] * 2})
        write_deltalake(tmp_path / "t", rows, mode="overwrite", partition_by=["day"])
    DeltaTable(tmp_path / "t").delete("text = 'deleted row'")
    [partition] = (tmp_path / "t").glob("day=*")
    assert list(read(partition if "=" in inside else tmp_path / "t" / inside)) == [["second", "draft"]]


@pytest.mark.parametrize(
    ("sign", "what"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")]
)
@pytest.mark.parametrize("inside", ["", "data", "data/*.parquet"])
def test_other_tables_with_a_log_are_refused(tmp_path, sign, what, inside):
    write_lines(tmp_path / sign, ["{}"])
    (tmp_path / "data").mkdir()
    pq.write_table(pa.table({"text": ["some words"]}), tmp_path / "data/0.parquet")
    with pytest.raises(InputError, match=f"{what} table.*DataFrame"):
        names(tmp_path / inside)


@pytest.mark.parametrize("pattern", ["", "**/*.txt", "*/*.txt", "*/*"])
def test_unfinished_and_hidden_folders_are_skipped_at_any_depth(tmp_path, pattern):
    for folder in (
        "_temporary",
        "day/_temporary/0",
        ".hive-staging_1",
        "_tmp.-ext-1",
        "_impala_insert_staging",
        "day/.git",
    ):
        write_lines(tmp_path / folder / "draft.txt", ["not data"])
    write_lines(tmp_path / "day/part.txt", ["some data"])
    assert names(tmp_path / pattern) == ["part.txt"]


def test_what_describes_a_dataset_is_not_its_text(tmp_path):
    for name in ("README.md", "dataset_info.json", "state.json", "cache-0a1b.arrow"):
        write_lines(tmp_path / name, ["{}"])
    write_lines(tmp_path / "notes.txt", ["plain text"])
    assert "README.md" in names(tmp_path)
    write_lines(tmp_path / "train.jsonl", ['{"text": "a table"}'])
    assert names(tmp_path) == ["notes.txt", "train.jsonl"]


@pytest.mark.parametrize("pattern", ["", "*", "**/*.*"])
@pytest.mark.usefixtures("blank_charts")
def test_its_own_output_is_not_corpus(cli, tmp_path, pattern):
    corpus = write_lines(tmp_path / "corpus/a.txt", topical_lines(300)).parent
    study = {
        "store": "corpus/store",
        "settings": SMALL,
        "corpora": {"a": "corpus", "b": "corpus"},
        "comparisons": [{"a": "a", "b": "b"}],
    }
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    for command in (
        ("embed", corpus, "--out", corpus / "space", *SMALL_FLAGS),
        (
            "test",
            corpus,
            write_lines(tmp_path / "b.txt", topical_lines(300, 1)),
            "--permutations",
            1,
            "--out",
            corpus,
            *SMALL_FLAGS,
        ),
        ("export", corpus / "space", corpus / "a.vec.gz"),
        ("run", tmp_path / "study.yaml"),
    ):
        assert cli(*command).status == 0
    assert names(corpus / pattern) == ["a.txt"]
    write_lines(corpus / "pairs.csv", ["text", "the user's own now"])
    assert names(corpus / pattern) == ["a.txt", "pairs.csv"]


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
@pytest.mark.parametrize("split", [{}, {"start": 100, "stop": 2000}])
def test_a_file_that_shrinks_is_an_error(tmp_path, name, split):
    path = write_lines(tmp_path / name, ['{"text": "some words"}'] * 100)
    reading = infer_schema("a", files := input_files(Location.of(path)), Settings())
    os.truncate(path, 23 * 50)
    with pytest.raises(InputError, match="shrank"):
        list(read_texts([Split(files[0], **split)], reading))


def test_a_line_that_is_too_long_is_refused_before_it_is_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("embsim.io.decoding.LONGEST_LINE", 1 << 20)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"word " * 1_000_000)[:-20])
    with pytest.raises(InputError, match="line or record of over 1 MiB"):
        read(tmp_path / "a.gz")


def test_records_keep_their_numbers_labels_and_columns(tmp_path):
    rows = [{"id": "a", "text": "first one", "stars": 5}, {"text": 5}, {"id": 7, "text": "third one", "more": {"x": 1}}]
    files = input_files(Location.of(write_lines(tmp_path / "a.jsonl", map(json.dumps, rows))))
    *_, records = read_records(
        Split(files[0]), infer_schema("a", files, Settings(document_column="id")), all_columns=True
    )
    assert (records.numbers.tolist(), records.labels["id"].to_pylist()) == ([1, 3], [b"a", b"7"])
    assert (records.text.to_pylist(), records.rows.content) == ([b"first one", b"third one"], rows[::2])


@pytest.mark.parametrize(
    ("code", "dress"),
    [
        ("markup", "{}<br /><br />".format),
        ("markup", "&quot; {} &apos;s".format),
        ("markup", r'printf("{}\n");'.format),
        ("words-cut", "hy\xadphen {}".format),
        ("looks-like-a-table", "7\tann\t{}".format),
        (None, "{} if a < b, or c > d & e".format),
    ],
)
def test_what_would_be_counted_as_words_gets_a_warning(tmp_path, code, dress):
    space = embsim.embed(write_lines(tmp_path / "a.txt", map(dress, topical_lines(300))), tokenizer="gensim", **SMALL)
    assert [warning.code for warning in space.warnings] == [code] * bool(code)


def test_a_sample_that_misses_its_size_says_so(tmp_path):
    records = [json.dumps({"id": min(number, 150), "text": line}) for number, line in enumerate(topical_lines(1500))]
    path = write_lines(tmp_path / "a.jsonl", records)
    space = embsim.embed(path, document_column="id", sample_tokens=6000, min_count=2, dim=5)
    assert [warning.code for warning in space.warnings] == ["uneven-sample"]
    assert space.summary()["layouts"] == ({"format": "jsonl", "text_column": "text"},)
