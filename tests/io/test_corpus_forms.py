"""One corpus in every form that people keep it in must give the same lines, and so the same counts."""

import bz2
import csv
import gzip
import html
import io
import json
import lzma
import random
import unicodedata
import zipfile
from collections import Counter
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import embsim
from embsim import InputError
from embsim.corpus.encoding import encode
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.io.decoding import zstd
from embsim.io.records import splits
from embsim.io.records.folders import input_files
from embsim.io.records.records import join_texts
from embsim.io.records.schema import infer_schema
from embsim.io.stores.locations import Location
from embsim.storage.corpora.demo_text import wikipedia
from tests import oracles
from tests.io.tables import read_texts
from tests.samples import settings_of, topical_lines, write_lines


def text(lines, end="\n"):
    return "".join(line + end for line in lines)


def cells(lines):
    """Three lines to a cell, with each kind of line break."""
    return [["\n", "\r\n", "\r"][start % 3].join(lines[start : start + 3]) for start in range(0, len(lines), 3)]


def table(lines, header=("id", "text", "label"), above=(), **dialect):
    stream = io.StringIO(newline="")
    rows = [(number, cell, "good") for number, cell in enumerate(cells(lines))]
    csv.writer(stream, **dialect).writerows([*above, header, *rows[:5], ("", "", ""), (), *rows[5:]])
    return stream.getvalue().encode()


def json_lines(lines, **options):
    return text(json.dumps({"id": "x", "body": cell, "n": 1}, **options) for cell in cells(lines)).encode()


def parquet(column, **options):
    stream = io.BytesIO()
    pq.write_table(pa.table({"id": range(len(column)), "review": column}), stream, row_group_size=50, **options)
    return stream.getvalue()


def arrow(lines, writer):
    stream, rows = io.BytesIO(), pa.table({"text": lines})
    with writer(stream, rows.schema) as file:
        file.write_table(rows, 100)
    return stream.getvalue()


def long_window(data):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(data) + packer.flush()


def chats(lines):
    return [
        {"id": "a chat", "turns": [{"role": "user", "content": line} for line in lines[at : at + 3]]}
        for at in range(0, len(lines), 3)
    ]


def nested_parquet(lines):
    pq.write_table(pa.Table.from_pylist([*chats(lines), {"id": "none", "turns": []}]), stream := io.BytesIO())
    return stream.getvalue()


def articles(lines):
    tag = '<doc id="{0}" url="https://example.org/?curid={0}" title="A title">'
    return text(f"{tag.format(n)}\n{html.escape(cell)}\n\n</doc>" for n, cell in enumerate(cells(lines))).encode()


FORMS = {
    "array.json": lambda lines: json.dumps([{"n": 1, "text": cell} for cell in cells(lines)], indent=2).encode(),
    "strings.json": lambda lines: json.dumps(lines).encode("utf-16"),
    "chats.jsonl": lambda lines: text(map(json.dumps, chats(lines))).encode(),
    "nan.jsonl": lambda lines: b'{"text": NaN}\n' + text(json.dumps({"text": [line]}) for line in lines).encode(),
    "nested.parquet": nested_parquet,
    "file.feather": lambda lines: arrow(lines, pa.ipc.new_file),
    "stream.arrow": lambda lines: arrow(lines, pa.ipc.new_stream),
    "wiki_00": articles,
    "table.csv.gzip": lambda lines: gzip.compress(table(lines)),
    "long-window.zstd": lambda lines: long_window(text(lines).encode()),
    "plain.txt": lambda lines: text(lines).encode(),
    "_notes.txt": lambda lines: text(lines).encode()[:-1],
    "a b, é [1] 100%20.txt": lambda lines: text(lines, "\r\n").encode("utf-8-sig"),
    "mac.txt": lambda lines: text(lines, "\r").encode(),
    "nfd.txt": lambda lines: unicodedata.normalize("NFD", text(lines)).encode(),
    "utf-16.txt": lambda lines: text(lines, "\r\n").encode("utf-16"),
    "utf-16-be.txt": lambda lines: ("\ufeff" + text(lines)).encode("utf-16-be"),
    "two-members.gz": lambda lines: gzip.compress(text(lines[:9]).encode()) + gzip.compress(text(lines[9:]).encode()),
    "text.bz2": lambda lines: bz2.compress(text(lines).encode()),
    "text.xz": lambda lines: lzma.compress(text(lines).encode(), preset=0),
    "zstd-under-another-name.txt": lambda lines: zstd.compress(text(lines).encode()),
    "escaped.jsonl": json_lines,
    "part-00000": lambda lines: json_lines(lines, ensure_ascii=False),
    "records.json.gz": lambda lines: gzip.compress(json_lines(lines)),
    "text.parquet": lambda lines: parquet([None, *cells(lines)]),
    "dictionary-coded": lambda lines: parquet(pa.array(lines).dictionary_encode(), compression="zstd"),
    "text.csv": table,
    "excel.csv": lambda lines: b"\xef\xbb\xbfsep=;\r\n" + table(lines, delimiter=";"),
    "titled.csv": lambda lines: table(
        lines, ("No.", "Kommentar", "Note"), [("Export, March", "", ""), ()], delimiter=";"
    ),
    "pandas.csv": lambda lines: table(lines, ("", "Review", "stars")),
    "headless.csv": lambda lines: table(lines, ()),
    "spark.csv": lambda lines: text(
        f'{n},"{line.replace(chr(34), chr(92) + chr(34))}"' for n, line in enumerate(lines)
    ).encode(),
    "unicode-text.tsv": lambda lines: table(lines, delimiter="\t").decode().encode("utf-16"),
    "unquoted.tsv": lambda lines: text(["id\ttext", *(f"{n}\t{line}" for n, line in enumerate(lines))]).encode(),
    "one-column.csv": lambda lines: text(["text", *('"' + line.replace('"', '""') + '"' for line in lines)]).encode(),
}


@pytest.fixture(scope="module", params=["made up", "real"])
def lines(request):
    if request.param == "real":
        return [" ".join(paragraph.split()[:30]) for paragraph in islice(wikipedia(), 1500)]
    marks = ['"Grüße", sagte; sie', "l'été", "a, b", '"']
    return [f"{marks[number % 4]} {line} und so" for number, line in enumerate(topical_lines(600))]


def read(path, cores=3, **chosen):
    reading = infer_schema("corpus", files := input_files(Location.of(path)), settings_of(chosen))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(splits, "SMALLEST_TASK_BYTES", 1000)
        tasks = splits.plan_tasks(files, cores, reading.settings)
    return encode(join_texts([text for task in tasks for text in read_texts(task, reading)]), TOKENIZERS["gensim"])


def assert_same(found, lines):
    assert Counter(map(tuple, found)) == Counter(oracles.clean(lines, keep_duplicates=True))


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_lines(tmp_path, lines, name):
    (tmp_path / name).write_bytes(FORMS[name](lines))
    found = read(tmp_path / name)
    assert_same(found, lines)
    assert (found.read_stats.files, found.read_stats.lines_read, found.read_stats.broken_records) == (1, len(lines), 0)


def test_hive_partitions_in_several_formats_give_the_same_counts(engine, tmp_path, lines):
    names = (
        "plain.txt",
        "utf-16.txt",
        "text.xz",
        "escaped.jsonl",
        "records.json.gz",
        "text.parquet",
        "text.csv",
        "stream.arrow",
    )
    for number, name in enumerate(names):
        (tmp_path / f"mixed/dt={number}").mkdir(parents=True)
        (tmp_path / f"mixed/dt={number}" / name).write_bytes(FORMS[name](lines[number :: len(names)]))
    write_lines(tmp_path / "mixed/_SUCCESS", ["not part of it"])
    paths = tmp_path / "mixed", write_lines(tmp_path / "clean.txt", lines)
    mixed, clean = (embsim.embed(path, min_count=5, dim=10, engine=engine) for path in paths)
    assert mixed.word_counts == clean.word_counts
    assert mixed.statistics.total_count == clean.statistics.total_count
    assert mixed.statistics.singular_values == pytest.approx(clean.statistics.singular_values)


def test_other_encodings_need_the_option_and_stray_bytes_are_counted(tmp_path, lines):
    lines = [line.encode("cp1252", "ignore").decode("cp1252") for line in lines]
    (tmp_path / "windows.txt").write_bytes(text(lines).encode("cp1252"))
    with pytest.raises(InputError, match=r"windows\.txt is not UTF-8.*`encoding"):
        read(tmp_path / "windows.txt")
    assert_same(read(tmp_path / "windows.txt", encoding="cp1252"), lines)
    (tmp_path / "dirty.txt").write_bytes(text(lines).encode().replace(b" ", b" \xff", 2))
    assert_same(dirty := read(tmp_path / "dirty.txt"), lines)
    assert "2 undecodable bytes" in dirty.read_stats.warnings("dirty")[0]


@pytest.mark.parametrize(
    ("name", "form", "fault"),
    [("a.jsonl", json_lines, b'{"body": "cut\n[1]\n{"body": 5}\n'), ("a.csv", table, b'1,short\n1,a,b,c\n1,"a"b,c\n')],
)
def test_broken_records_are_counted_and_too_many_are_an_error(tmp_path, lines, name, form, fault):
    (tmp_path / name).write_bytes(form(lines) + fault)
    assert_same(found := read(tmp_path / name), lines)
    found.read_stats.require_few_broken("corpus")
    assert f"of {tmp_path / name}" in found.read_stats.warnings("corpus")[0]
    assert found.read_stats.broken_records == 3
    (tmp_path / name).write_bytes(form(lines) + fault * 20)
    with pytest.raises(InputError, match="records are broken, over 5%"):
        read(tmp_path / name).read_stats.require_few_broken("corpus")


def zipped():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("a.txt", "some text")
    return stream.getvalue()


TEXT = text(topical_lines(200)).encode()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", zipped(), "a zip archive"),
        ("a.txt", b"%PDF-1.7\n", "a PDF"),
        ("a.dat", random.Random(0).randbytes(5000), "a binary file"),
        ("a.txt", TEXT.decode().encode("utf-16-le"), "encoding='utf-16-le'"),
        ("a.gz", gzip.compress(gzip.compress(TEXT, mtime=0), mtime=0), "compressed twice"),
        *(("a.txt", codec.compress(TEXT)[:-30], "cut short") for codec in (gzip, bz2, lzma, zstd)),
        ("a.parquet", parquet(["some text"])[:-9], "is damaged"),
        ("a.json", b'[\n  {\n "text": "some text"\n },\n {"te', "cut short"),
        ("a.gz", b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 1\n", "Git LFS pointer"),
        ("a.txt", b"# text = So it is\n" + b"1\tSo\tso\tADV\t_\t_\t0\troot\t_\t_\n" * 3, "CoNLL-U"),
        ("a.vrt", b'<doc id="1" title="a">\n<s>\n' + b"words\tNNS\tword\n" * 20, "vertical"),
        ("a.xml", b'<?xml version="1.0"?>\n<!DOCTYPE tmx>\n<tmx version="1.4">', "TMX"),
        ("a.wet", b"WARC/1.0\r\nWARC-Type: conversion\r\n", "WARC"),
        ("wiki_00", b'<doc id="1" url="u" title="t">\nsome text here\n', "cut short"),
        ("a.csv", b"id:text\n1:some words stand here\n", "`delimiter`"),
        ("a.csv", b"Ann Lee,some words stand here\nBo Lind,and some more of them\n", "may or may not be a header"),
        (
            "a.jsonl",
            b'{"title": "a title of sorts", "parts": [{"p": "and the text of it"}]}',
            r"(?s:.*)'parts\.p': about 5 words",
        ),
        ("a.jsonl", b'{"question": "why so", "answer": "just so"}', "`text_column`. It has:(?s:.*)'answer': about"),
        ("a.csv", b"question,answer\nwhy is it so,it is just so\n", "`text_column`. It has:(?s:.*)'answer': about"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path)
