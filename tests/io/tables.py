"""Writing small tables, and reading their records back."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import orc

from embsim.io.records import splits
from embsim.io.records.folders import input_files
from embsim.io.records.reading import read_records, read_splits
from embsim.io.records.schema import infer_schema
from embsim.io.stores.locations import Location
from embsim.read_stats import ReadStats
from tests.samples import settings_of, topical_lines, write_records

TEXTS = [f"über {line} and so on" for line in topical_lines(120)]
NOTES = [{"id": number, "note": text} for number, text in enumerate(TEXTS)]


def read(path, label=None, **options):
    """Returns the texts with their spacing made plain, one column's labels, and the `ReadStats`."""
    files = input_files(Location.of(path))
    reading = infer_schema("corpus", files, settings_of(options), also=[label] if label else [])
    tasks = splits.plan_tasks(files, 3, reading.settings)
    batches = [records for task in tasks for split in task for records in read_records(split, reading)]
    texts = [" ".join(text.decode().split()) for records in batches for text in records.text.to_pylist() if text]
    labels = [value.as_py().decode() for records in batches for value in records.labels.get(label, ())]
    return texts, labels, sum((records.read_stats for records in batches), ReadStats())


def read_texts(splits, schema):
    return [records.as_text() for records in read_splits(splits, schema)]


def write(path, records):
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    elif path.suffix == ".orc":
        orc.write_table(pa.Table.from_pylist(records), path)
    elif path.suffix == ".csv":
        pd.DataFrame(records).to_csv(path, index=False)
    elif path.suffix == ".json":
        path.write_text(json.dumps(records if len(records) > 1 else records[0], indent=1))
    else:
        write_records(path, records)
    return path
