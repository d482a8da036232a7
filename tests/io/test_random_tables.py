"""Random tables, written as people write them, give exactly their text or an error that names the cause."""

import csv
import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from embsim import InputError
from tests import oracles
from tests.io.test_corpus_forms import read
from tests.samples import words

VOCABULARY = [
    *words(40),
    "text",
    "content",
    "id",
    '"',
    '""',
    'say "so"',
    "a,b",
    "x;y",
    "p|q",
    "l'été",
    "\\",
    "1,5",
    "\t",
]
CHINESE = ["这个酒店很干净", "早餐很好吃", "我们今天去学校", "房间有点小"]
CURES = r"`(text_column|delimiter|quoting|no_header=True|format)`"


def random_table(rng):
    """The columns, the name of the one with text, and its cells."""
    rows, longest, chinese = rng.integers(3, 30), rng.choice([1, 3, 500], p=[0.45, 0.45, 0.1]), rng.random() < 0.2

    def line():
        return "，".join(rng.choice(CHINESE, 3)) if chinese else " ".join(rng.choice(VOCABULARY, rng.integers(6, 14)))

    cells = ["\n".join(line() for _ in range(rng.integers(1, longest + 1))) for _ in range(rows)]
    name = str(rng.choice(["text", "body", "review", "Customer comment", "评论"]))
    others = {
        "id": list(range(rows)),
        "author": list(map(str, rng.choice(["Ann Lee", "Bo Lind", "O'Neil, Pat"], rows))),
        "category": list(map(str, rng.choice(["content", "text", "billing", "body"], rows))),
        "score": list(map(float, rng.random(rows).round(2))),
    }
    columns = {name: cells, **{key: values for key, values in others.items() if rng.random() < 0.5}}
    return {key: columns[key] for key in map(str, rng.permutation(list(columns)))}, name, cells


def write_csv(rng, columns, folder):
    delimiter, header = str(rng.choice(list(",,,;;\t\t|:^ "))), bool(rng.random() < 0.75)
    path = folder / ("table.tsv" if delimiter == "\t" else "table.csv")
    writer = rng.choice(["pandas", "csv", "pyarrow"])
    if writer == "pandas":
        pd.DataFrame(columns).to_csv(path, sep=delimiter, header=header, index=False)
    elif writer == "pyarrow":
        pyarrow.csv.write_csv(
            pa.table(columns), path, pyarrow.csv.WriteOptions(include_header=header, delimiter=delimiter)
        )
    else:
        with path.open("w", newline="", encoding="utf-8-sig") as stream:
            rows = [columns] * header + list(zip(*columns.values(), strict=True))
            csv.writer(
                stream, delimiter=delimiter, quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
            ).writerows(rows)
    return path, {"delimiter": delimiter, "quoting": "doubled", "no_header": not header}


def write_nested(rng, columns, name, folder):
    shape, path = rng.choice(["flat", "struct", "list", "structs"]), name
    if shape != "flat":
        nest = {
            "struct": lambda cell: {"inner": cell, "lang": "en"},
            "list": lambda cell: cell.split("\n"),
            "structs": lambda cell: [{"role": "user", "inner": line} for line in cell.split("\n")],
        }[shape]
        columns, path = columns | {name: list(map(nest, columns[name]))}, name + ".inner" * (shape != "list")
    file = folder / str(rng.choice(["table.parquet", "table.jsonl", "table.json"]))
    if file.suffix == ".parquet":
        pq.write_table(pa.table(columns), file, row_group_size=7)
    else:
        pd.DataFrame(columns).to_json(file, orient="records", lines=file.suffix == ".jsonl")
    return file, path


def lines_of(path, **chosen):
    found = read(path, tokenizer="unicode", **chosen)
    found.read_stats.require_few_broken("table")
    return Counter(map(tuple, found)), found.read_stats.broken_records


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in range(0, 400, 100)], ids=str)
def test_a_table_gives_its_text_or_names_the_option_that_does(tmp_path, seeds):
    unasked = 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        columns, name, cells = random_table(rng)
        (tmp_path / "clean.txt").write_text("\n".join(cells))
        expected = lines_of(tmp_path / "clean.txt", format="text")
        if seed % 4:
            path, told = write_csv(rng, columns, tmp_path)
            told["text_column"] = str(list(columns).index(name) + 1) if told["no_header"] else name
        else:
            path, column = write_nested(rng, columns, name, tmp_path)
            told = {"text_column": column}
        assert lines_of(path, **told) == expected, seed
        try:
            found = lines_of(path)
        except InputError as error:
            assert re.search(CURES, str(error)), (seed, error)
        else:
            assert found == expected, seed
            unasked += 1
    assert unasked > 0.6 * len(seeds)


@pytest.mark.parametrize(
    ("kind", "options"), [("csv", {}), ("csv", {"header": True, "sep": "\t"}), ("json", {}), ("parquet", {})]
)
def test_as_spark_writes_them(spark, tmp_path, kind, options):
    cells = [f'{word} said "so, then" in C:\\new\\ and\nwent on {word}' for word in words(60)]
    frame = spark.createDataFrame([(n, cell) for n, cell in enumerate([*cells, None, None])], "id int, body string")
    frame.repartitionByRange(40, "id").coalesce(3).write.options(**options).format(kind).save(str(tmp_path / "parts"))
    expected = oracles.clean("\n".join(cells).split("\n"), keep_duplicates=True)
    assert Counter(map(tuple, read(tmp_path / "parts"))) == Counter(map(tuple, expected))


def test_the_column_is_settled_for_all_parts(tmp_path):
    (tmp_path / "part-0.json").write_text("".join(json.dumps({"id": f"the ticket of {w}"}) + "\n" for w in words(3)))
    (tmp_path / "part-1.json").write_text(
        "".join(json.dumps({"id": "a b", "body": f"so {w}"}) + "\n" for w in words(9))
    )
    found = read(tmp_path)
    assert (sorted(found), found.read_stats.null_cells) == ([["so", word] for word in words(9)], 3)


def test_several_columns_and_parts_that_order_them_differently(tmp_path):
    (tmp_path / "1.csv").write_text("id,title,body\n1,the title,the body\n2,,no title\n")
    (tmp_path / "2.csv").write_text("body,title,id\nits body,its title,3\n")
    found = read(tmp_path, text_column=["title", "body"])
    assert sorted(map(" ".join, found)) == ["its body", "its title", "no title", "the body", "the title"]
    (tmp_path / "3.csv").write_text("4;other;dialect\n")
    with pytest.raises(InputError, match=r"3\.csv lacks the header"):
        read(tmp_path, text_column="body")


def test_two_stray_quotes_in_tsv_merge_nothing(tmp_path):
    lines = [f"{word} goes with {word} and so on" for word in words(30)]
    lines[3], lines[20] = '"' + lines[3], lines[20] + '"'
    (tmp_path / "a.tsv").write_text("".join(f"ok\t{line}\n" for line in lines))
    assert Counter(map(tuple, read(tmp_path / "a.tsv"))) == Counter(map(tuple, oracles.clean(lines)))
