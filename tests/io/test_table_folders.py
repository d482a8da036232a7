"""Folders that are tables: which files count, and the columns that lie outside the files."""

import json
import shutil
from collections import Counter
from urllib.parse import quote

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

import embsim
from embsim import InputError
from embsim.io.records import folders
from embsim.io.records.reading import read_records
from embsim.io.records.schema import infer_schema
from embsim.io.records.splits import plan_tasks
from embsim.io.stores.locations import Location
from embsim.settings import Settings
from tests.samples import topical_lines, write_lines, write_records


def read(*paths, column=None, **options):
    """The sorted texts, or how many records have each value of the column. Several paths are joined as in a study."""
    files = [file for path in paths for file in folders.input_files(Location.of(path))]
    reading = infer_schema("corpus", files, Settings(**options), [column] if column else [])
    splits = [split for task in plan_tasks(files, 2, reading.settings) for split in task]
    chunks = [records for split in splits for records in read_records(split, reading) if len(records)]
    arrays = [records.labels[column] if column else records.text for records in chunks]
    cells = [cell and cell.decode() for array in arrays for cell in array.to_pylist()]
    return Counter(cells) if column else sorted(cells)


def write_part(path, *texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"text": texts}), path)
    return path


def write_batch(table, name, files, action="add"):
    entries = [json.dumps({"path": f"hdfs://writer/out/{quote(file)}", "action": action}) for file in files]
    write_lines(table / "_spark_metadata" / name, ["v1", *entries])


def test_a_stream_gives_the_rows_that_spark_reads(spark, tmp_path):
    for batch in range(3):
        write_records(tmp_path / f"in/{batch}.json", [{"text": f"row {batch}", "day": "a b:c"}])
    table = tmp_path / "topic=all"
    spark.conf.set("spark.sql.streaming.fileSink.log.compactInterval", 2)
    try:
        stream = spark.readStream.schema("text string, day string").option("maxFilesPerTrigger", 1)
        writer = stream.json(str(tmp_path / "in")).writeStream.partitionBy("day").trigger(availableNow=True)
        writer.start(str(table), "json", checkpointLocation=str(tmp_path / "checkpoint")).awaitTermination()
    finally:
        spark.conf.unset("spark.sql.streaming.fileSink.log.compactInterval")
    assert (table / "_spark_metadata/1.compact").exists()
    (table / "_spark_metadata/0").unlink()  # as Spark does after ten minutes
    [partition] = table.glob("day=*")
    write_records(partition / "part-00000-of-a-failed-task.json", [{"text": "not committed"}])
    expected = sorted(row.text for row in spark.read.json(str(table)).collect())
    assert expected == ["row 0", "row 1", "row 2"]
    copy = shutil.copytree(table, tmp_path / "copy")
    for path in (table, partition, table / "*/*.json", copy):
        assert read(path) == expected
    assert read(table, column="day") == {"a b:c": 3}


def test_a_streams_log_is_replayed_from_its_last_compaction(tmp_path):
    for name in ("expired", "kept", "deleted", "late", "unfinished"):
        write_lines(tmp_path / f"{name}.txt", [name])
    write_batch(tmp_path, "8", ["expired.txt"])
    write_batch(tmp_path, "9.compact", ["kept.txt", "deleted.txt"])
    write_batch(tmp_path, "10", ["deleted.txt"], "delete")
    write_batch(tmp_path, "11", ["late.txt"])
    write_batch(tmp_path, ".12.tmp", ["unfinished.txt"])
    assert read(tmp_path) == ["kept", "late"]


def test_a_batch_that_is_committed_after_the_listing_is_read_whole(tmp_path, monkeypatch):
    write_part(tmp_path / "a.parquet", "early")
    write_batch(tmp_path, "0", [])
    listing = folders.list_with_markers(Location.of(tmp_path))
    monkeypatch.setattr(folders, "list_with_markers", lambda _: listing)
    write_part(tmp_path / "b.parquet", "late")
    write_batch(tmp_path, "1", ["a.parquet", "b.parquet"])
    assert read(tmp_path) == ["early", "late"]


@pytest.mark.parametrize(
    ("name", "lines", "cause"),
    [
        ("2", ["v1"], "lacks batch 1"),
        ("1", ["v1", '{"path": "SECRET'], "damaged"),
        ("1", ["v2"], "not version 1"),
        ("1", ["v1", '{"path": "file:///lost.parquet", "action": "add"}'], "lost.parquet is in the log"),
        ("1.compact", ["v1"], "not yet committed"),
    ],
)
def test_a_stream_without_a_usable_log_is_refused(tmp_path, name, lines, cause):
    write_part(tmp_path / "a.parquet", "a row")
    write_batch(tmp_path, "0", ["a.parquet"])
    write_lines(tmp_path / "_spark_metadata" / name, lines)
    with pytest.raises(InputError, match=cause) as raised:
        read(tmp_path)
    assert "SECRET" not in str(raised.value)


@pytest.mark.parametrize("inside", ["", "day=1", "*/*.parquet"])
def test_only_what_databricks_committed_is_read(tmp_path, inside):
    folder = tmp_path / "day=1"
    jobs = {"vacuumed": 1, "overwritten": 2, "committed": 3, "failed task": 3, "running": 4}
    names = {text: f"part-0000{at}-tid-{job}-9f-{at}-c000.parquet" for at, (text, job) in enumerate(jobs.items())}
    for text, name in (names | {"plain": "other.parquet"}).items():
        write_part(folder / name, text)
    for job in (2, 3, 4):
        (folder / f"_started_{job}").touch()
    write_records(folder / "_committed_2", [{"added": [names["overwritten"]], "removed": []}])
    write_records(folder / "_committed_3", [{"added": [names["committed"]], "removed": [names["overwritten"]]}])
    write_records(folder / "_committed_vacuum5", [{"added": [], "removed": ["_committed_1"]}])
    assert read(tmp_path / inside) == ["committed", "plain", "vacuumed"]
    (folder / "_committed_4").touch()
    with pytest.raises(InputError, match="_committed_4 is damaged or unfinished"):
        read(tmp_path / inside)


def copy_log(source, target, new_path):
    """As a writer would have left it that gives the files these paths."""
    name = f"_delta_log/{0:020}.json"
    actions = [json.loads(line) for line in (source / name).read_text().splitlines()]
    for add in (action["add"] for action in actions if "add" in action):
        add["path"] = new_path(add["path"])
    write_records(target / name, actions)


@pytest.fixture
def delta(tmp_path):
    rows = pa.table({"text": ["one", "two", "three", "four"], "region": ["eu", "eu", "us", None], "month": [3] * 4})
    write_deltalake(tmp_path / "the source", rows, partition_by=["region", "month"])
    return tmp_path / "the source"


@pytest.mark.parametrize("prefix", ["x7", "region=wrong"])
def test_a_delta_tables_partitions_come_from_its_log(delta, prefix):
    def move(path):
        (delta / prefix).mkdir(exist_ok=True)
        moved = f"{prefix}/{path.replace('/', '-')}"
        (delta / path).rename(delta / moved)
        return moved

    copy_log(delta, delta, move)
    assert read(delta, column="region") == {"eu": 2, "us": 1, None: 1}
    assert read(delta, where="region=eu,month=3") == read(delta / "*/*.parquet", where="region=eu") == ["one", "two"]
    write_deltalake(delta, pa.table({"text": ["five"], "region": ["eu"], "month": [3]}), mode="append")
    with pytest.raises(InputError, match="would miss rows"):
        read(delta / "region=eu")


def test_a_shallow_clone_is_followed_to_its_source(delta, tmp_path):
    clone = tmp_path / "clone"
    copy_log(delta, clone, lambda path: f"{delta.as_uri()}/{path}")
    assert read(clone) == ["four", "one", "three", "two"]
    write_deltalake(clone, pa.table({"text": ["five"], "region": ["eu"], "month": [3]}), mode="append")
    assert read(clone, where="region=eu") == ["five", "one", "two"]
    for part in ("region=eu", "*/*/*.parquet"):
        with pytest.raises(InputError, match=r"shallow clone.*`where`"):
            read(clone / part)
    shutil.rmtree(delta / "region=us")
    with pytest.raises(InputError, match=r"region=us.*was not found"):
        read(clone)


def test_a_number_that_is_spelled_in_two_ways_is_one_value(tmp_path):
    for at, folder in enumerate(["month=03/zip=02134", "month=3/zip=00501", "month=04/zip=00501"]):
        write_part(tmp_path / folder / "a.parquet", f"row {at}")
    months = pa.dataset.dataset(tmp_path, partitioning="hive").to_table()["month"].to_pylist()
    days = sorted(tmp_path.iterdir())
    assert read(tmp_path, column="month") == read(*days, column="month") == Counter(map(str, months))
    assert read(tmp_path, where="month=3") == ["row 0", "row 1"]
    assert read(tmp_path, column="zip") == {"02134": 1, "00501": 2}
    write_part(tmp_path / "Month=3.0/a.parquet", "row 3")
    assert read(tmp_path, column="Month") == {"3": 3, "4": 1}


@pytest.mark.parametrize("largest", ["region=__HIVE_DEFAULT_PARTITION__", "region=", "."])
def test_a_partition_column_need_not_show_in_the_largest_file(tmp_path, largest):
    write_part(tmp_path / largest / "a.parquet", *topical_lines(50))
    write_part(tmp_path / "region=eu/a.parquet", "in Europe")
    assert read(tmp_path, where="region=eu") == ["in Europe"]
    assert read(tmp_path, column="region") == {None: 50, "eu": 1}


def test_a_saved_dataset_is_selected_from_by_split(tmp_path):
    from datasets import Dataset, DatasetDict

    texts = {"train": topical_lines(200, 1), "test": topical_lines(100, 2)}
    pool = tmp_path / "pool"
    DatasetDict({split: Dataset.from_dict({"text": lines}) for split, lines in texts.items()}).save_to_disk(pool)
    target = write_lines(tmp_path / "target.txt", topical_lines(100, 3))
    for path in (pool, pool / "*/*.arrow"):
        with pytest.raises(InputError, match=r"held-out.*where='split=train'.*where='split=test,split=train'"):
            embsim.select(target, path, documents=10)
    assert read(pool, where="split=train") == read(pool / "train") == sorted(texts["train"])
    assert read(pool, where="split=test,split=train", column="split") == {"train": 200, "test": 100}


@pytest.mark.parametrize(
    "splits",
    [
        {"data/train-00000-of-00001.parquet": "train", "data/test_ood-00000-of-00001.parquet": "test_ood"},
        {"train-00000-of-00001.parquet": "train", "dev.parquet": "validation", "more-00000-of-00001.parquet": "more"},
        {"en/train/0000.parquet": "train", "en/test/0000.parquet": "test", "other.parquet": None},
        {"c4-validation.0.parquet": "validation", "c4-test.0.parquet": "test"},
        {"split=train/a.parquet": "train", "split=test/a.parquet": "test"},
    ],
)
def test_a_repositorys_splits_are_told_by_name(tmp_path, splits):
    for name in splits:
        write_part(tmp_path / name, name)
    with pytest.raises(InputError, match="held-out"):
        read(tmp_path)
    for name, split in splits.items():
        assert read(tmp_path, where=f"split={split or ''}") == [name]


@pytest.mark.parametrize(
    "names",
    [
        ["dev/a", "test/a", "prod/a"],
        ["env=dev/a", "env=test/a"],
        ["split=a/a", "split=b/a"],
        ["latest", "trainers"],
        ["test-00000-of-00002", "test-00001-of-00002"],
        ["mail-00000-of-00001", "chat-00000-of-00001"],
    ],
)
def test_other_names_are_not_taken_for_splits(tmp_path, names):
    for name in names:
        write_part(tmp_path / f"{name}.parquet", name)
    assert read(tmp_path) == sorted(names)
