"""Documents that nobody named are found where they are obvious, and a guess costs no answer."""

import logging
import random

import pandas as pd
import pytest

import embsim
from embsim.corpus import floods
from embsim.tasks.inputs import resolve
from tests.io.tables import write
from tests.samples import SMALL, foreign, topical_lines, write_lines

LINES = list(dict.fromkeys(topical_lines(400, 1)))[:300]
REFERENCE = [{"doc_id": f"r{number // 5}", "text": line} for number, line in enumerate(topical_lines(300))]


def table(column, value=lambda number: number // 5, lines=LINES):
    def nested(path, cell):
        return {path[0]: nested(path[1:], cell) if path[1:] else cell}

    return [{**nested(column.split("."), value(number)), "text": line} for number, line in enumerate(lines)]


def read(source, **options):
    return resolve([source], {"find_documents": True, "engine": "local", **options})[0].read()


def count(source, **options):
    return sum(map(len, read(source, **options).documents().collect()))


def drift(new, **options):
    return embsim.drift(REFERENCE, new, permutations=99, **{"find_documents": True, **options})


@pytest.mark.parametrize(
    "column", ["doc_id", "Document", "page", "threadId", "Ticket ID", "url", "id", "meta.doc_id", "conversation.id"]
)
def test_an_obvious_column_is_found(column):
    assert read(table(column)).settings.document_column == column


@pytest.mark.parametrize(
    "rows",
    [
        *(table(column) for column in ("label", "author_id", "user.id", "source", "date", "language", "valid")),
        table("doc_id", lambda number: number),
        table("doc_id", lambda number: number // 60),
        table("doc_id", lambda number: max(number, 100) * (number < 200)),
        table("id", lambda number: number % 60),
        table("document", lambda number: f"type {number % 12}"),
        table("article", lambda number: LINES[number // 5] * 20),
        table("id", lambda number: number // 2, [line for line in LINES for _ in range(2)]),
        [
            {"page": page, "data": [{"id": 5 * page + n, "text": LINES[5 * page + n]} for n in range(5)]}
            for page in range(60)
        ],
    ],
)
def test_other_columns_are_no_documents(rows):
    assert not read(rows, text_column="data.text" if "data" in rows[0] else "text").settings.by_document


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet", None])
def test_found_documents_give_the_figures_of_named_ones(tmp_path, suffix):
    source = write(tmp_path / f"a{suffix}", table("doc_id")) if suffix else pd.DataFrame(table("doc_id"))
    found, named = drift(source), drift(source, document_column="doc_id")
    assert (found.documents, found.p_value) == (60, named.p_value)
    assert drift(source, find_documents=False).documents == 300


def test_a_dataframes_numeric_ids_are_found(spark):
    frame = spark.createDataFrame(pd.DataFrame(table("doc_id")))
    assert read(frame, engine="spark").settings.document_column == "doc_id"


def test_scattered_threads_are_found():
    assert count(table("thread_id", lambda number: number % 20)) == 20


def test_a_space_keeps_what_was_found_and_the_log_says_it(tmp_path, caplog):
    options = {**SMALL, "sample_tokens": 2000}
    with caplog.at_level(logging.INFO, "embsim"):
        found = embsim.embed(table("doc_id"), find_documents=True, out=tmp_path / "space", **options)
    assert caplog.text.count("`find_documents=False`") == 1
    assert found.word_counts == embsim.embed(table("doc_id"), document_column="doc_id", **options).word_counts
    settings = embsim.load(tmp_path / "space").settings
    assert (settings.document_column, settings.found_documents) == ("doc_id", "column")


def test_a_filter_or_sample_that_leaves_few_documents_leaves_lines():
    rows = [row | {"team": row["doc_id"] // 3} for row in table("doc_id")]
    assert not read(rows, where="team=1").settings.by_document
    assert not read(rows, where="doc_id=1").settings.by_document
    assert not read(rows, sample_tokens=100).settings.by_document


def test_ids_that_restart_hold_within_their_file(tmp_path):
    for part in range(2):
        write(tmp_path / f"{part}.jsonl", table("doc_id", lines=LINES[part::2]))
    assert (read(tmp_path).settings.id_scope, count(tmp_path)) == ("file", 60)


def test_files_may_lack_the_column(tmp_path):
    write(tmp_path / "a.jsonl", table("doc_id", lines=LINES[:200]))
    write(tmp_path / "b.jsonl", [{"text": line} for line in LINES[200:230]])
    write(tmp_path / "c.parquet", [{"text": line} for line in LINES[230:260]])
    write_lines(tmp_path / "d.txt", LINES[260:])
    assert count(tmp_path) == 40 + 100
    assert embsim.embed(tmp_path, find_documents=True, **SMALL).statistics.lines == 300


@pytest.mark.parametrize(
    "flood",
    [[f"payment {number} failed" for number in range(30)], foreign(topical_lines(80, 2))],
    ids=["copies", "many"],
)
def test_a_flood_under_one_id_is_not_hidden(flood):
    result = drift(table("doc_id") + table("doc_id", lambda _: 999, flood))
    assert (result.documents, result.different) == (60 + len(flood), True)


def test_a_document_that_is_too_long_falls_into_its_records(monkeypatch):
    monkeypatch.setattr(floods, "LONGEST_LINE", 5000)
    assert count(table("doc_id") + table("doc_id", lambda _: 999, [line * 40 for line in LINES[:5]])) == 65


def records_of(size):
    return ["\n".join(LINES[start : start + size]) for start in range(0, len(LINES), size)]


def test_the_lines_of_a_record_move_together():
    corpus = read(records_of(5))
    [text] = corpus.texts().collect()
    assert corpus.settings.by_document
    assert len(set(text.documents)) == 60
    assert (text.documents.reshape(60, 5) == text.documents[::5, None]).all()


@pytest.mark.parametrize(("size", "options"), [(1, {}), (100, {}), (5, {"keep_duplicates": True})])
def test_otherwise_lines_move_alone(size, options):
    corpus = read(records_of(size), **options)
    assert not corpus.settings.by_document
    assert corpus.texts().collect()[0].documents is None


@pytest.mark.parametrize(
    ("name", "is_even", "are_documents"),
    [
        (lambda number: f"on-{LINES[number].split()[0]}-{chr(ord('g') + number)}.txt", True, True),
        ("doc_{}.txt".format, True, True),
        ("{}.txt".format, False, True),
        ("{}.txt".format, True, False),
        ("part-{:05}".format, False, False),
        (lambda number: f"xa{chr(ord('a') + number)}", True, False),
        (lambda number: f"tickets-2024-03-{number + 1:02}.txt", False, False),
        (lambda number: f"2024/03/{number + 1:02}/tickets.txt", False, False),
    ],
)
def test_small_files_are_documents_unless_shards_or_days(tmp_path, name, is_even, are_documents):
    for number in range(15):
        (tmp_path / name(number)).parent.mkdir(parents=True, exist_ok=True)
        size = 20 if is_even else random.Random(number).randint(2, 20)
        write_lines(tmp_path / name(number), LINES[20 * number :][:size])
    assert read(tmp_path).settings.document_per_file == are_documents
