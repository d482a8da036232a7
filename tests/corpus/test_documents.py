"""What a document is, which two are the same, and that every command agrees on it, on both engines."""

import json
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import embsim
from embsim import InputError
from embsim.corpus.repeats import copy_numbers, wording_keys
from tests.io.tables import write
from tests.samples import SMALL, foreign, topical_lines, write_lines, write_records

REFERENCE = topical_lines(200)
LINES = list(dict.fromkeys(topical_lines(130, 1)))[:120]


def drift(new, reference=None, **options):
    reference = reference or [{"id": f"r{number}", "text": line} for number, line in enumerate(REFERENCE)]
    return embsim.drift(reference, new, permutations=99, **options)


def codes(result):
    return [warning.code for warning in result.warnings]


@pytest.mark.parametrize(("name", "blank"), [("a.parquet", " "), ("a.csv", "NULL"), ("a.json", None)])
def test_a_blank_id_is_no_id(tmp_path, name, blank):
    check_blank_ids(tmp_path, "local", name, blank)


def test_an_empty_id_is_no_id_on_either_engine(tmp_path, engine):
    check_blank_ids(tmp_path, engine, "a.jsonl", "")


def check_blank_ids(tmp_path, engine, name, blank):
    path = write(tmp_path / name, [{"id": blank if n % 2 else f"d{n // 4}", "text": t} for n, t in enumerate(LINES)])
    assert drift(path, document_column="id", engine=engine).documents == 90
    chosen = embsim.select(
        write_lines(tmp_path / "t.txt", REFERENCE), path, all=True, document_column="id", engine=engine
    )
    assert (chosen.documents, len(chosen.to_pandas())) == (90, 120)


def test_records_with_blank_ids_are_sampled_one_by_one():
    space = embsim.embed(
        [{"id": "", "text": t} for t in REFERENCE], document_column="id", sample_tokens=1000, min_count=2, dim=5
    )
    assert abs(space.statistics.tokens - 1000) < 20


@pytest.mark.parametrize(
    ("suffix", "spell"), [(".jsonl", int), (".csv", "doc-{}".format), (".parquet", lambda n: n // 2)]
)
def test_ids_that_restart_in_each_file_are_asked_about(tmp_path, engine, suffix, spell):
    folder = tmp_path / "parts"
    folder.mkdir()
    for part in range(2):
        write(folder / f"{part}{suffix}", [{"id": spell(n), "text": t} for n, t in enumerate(LINES[part::2])])
    in_each = len(set(map(spell, range(60))))
    for call in (drift, embsim.embed):
        with pytest.raises(InputError, match=f"0{suffix} and .*1{suffix} both count up.*id_scope='file'"):
            call(folder, document_column="id")
    reference = write_records(tmp_path / "reference.jsonl", [{"id": 1, "text": "some words"}] * 5)
    for scope, documents in (("file", 2 * in_each), ("corpus", in_each)):
        assert drift(folder, reference, document_column="id", id_scope=scope, engine=engine).documents == documents


def test_ids_that_plainly_span_files_are_joined_unasked(tmp_path):
    rng = random.Random(0)
    for spell in (lambda n: n // 7, lambda n: rng.randrange(20), lambda n: f"{n % 30 * 7919 % 10007:x}"):
        records = [{"id": spell(n), "text": text} for n, text in enumerate(LINES)]
        for part in range(2):
            write_records(tmp_path / f"{part}.jsonl", records[60 * part :][:60])
        assert drift(tmp_path, document_column="id").documents == len({record["id"] for record in records})


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_empty_texts_are_counted_as_nulls_are(tmp_path, engine, name):
    path = write(tmp_path / name, [{"text": text} for text in [*LINES, *["", " \n", None] * 10]])
    result = drift(path, engine=engine)
    assert (result.documents, result.inputs[1]["input"]["null_cells"], codes(result)) == (120, 30, ["empty-records"])
    assert embsim.embed(path, min_count=2, dim=5, engine=engine).statistics.input.null_cells == 30


@pytest.mark.parametrize("flood", [["😡😡", "👎", "🔥 💀"], [f"{n} - {n * n}" for n in range(140)]])
def test_wordless_documents_have_their_share(engine, flood):
    result = drift(LINES[:60] + (flood * 140)[:140], REFERENCE, engine=engine)
    assert result.new_share == pytest.approx(0.7, abs=0.07)
    assert (result.new_words[0], result.inputs[1]["input"]["wordless_documents"]) == ("(wordless)", 140)
    assert "wordless-documents" in codes(result)


def test_a_day_of_other_emoji_is_new_and_a_reference_needs_words():
    result = drift(LINES + ["😡"] * 80, REFERENCE + ["👍"] * 130)
    assert (result.different, result.new_words[0], result.gone_words[0]) == (True, "😡", "👍")
    assert drift(["😡"] * 100, REFERENCE).new_share > 0.9
    with pytest.raises(InputError, match="holds no words"):
        drift(LINES, ["12345"] * 100)


@pytest.mark.parametrize("parts", [1, 500])
def test_a_long_document_is_read_whole(engine, parts):
    words = " ".join(topical_lines(3000, 2) + foreign(topical_lines(200))).split()
    long = [{"id": "long", "text": " ".join(part)} for part in np.array_split(words, parts)]
    result = drift(
        long + [{"id": f"d{n}", "text": t} for n, t in enumerate(LINES)], document_column="id", engine=engine
    )
    assert (result.documents, result.inputs[1]["tokens"]) == (121, len(words) + len(" ".join(LINES).split()))


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("embsim.corpus.table.LONGEST_LINE", 1 << 20)
    with pytest.raises(InputError, match=r"a document of over 1 MiB.*document_column"):
        drift([{"id": "x", "text": "many words " * 1000}] * 100, document_column="id")


def test_a_readme_is_text_unless_it_describes_tables(tmp_path):
    write_records(tmp_path / "data/tables/a.jsonl", [{"text": text} for text in LINES[:20]])
    for described in ("data/README.md", "data/tables/README.txt", "data/scripts/convert.py"):
        write_lines(tmp_path / described, ["this is about the tables"])
    for part in range(2):
        write_lines(tmp_path / f"data/project-{part}/README.txt", LINES[20 + part :: 2])
    assert drift(tmp_path / "data").documents == 120


def test_the_limit_on_broken_records_is_of_the_whole_corpus(tmp_path, engine):
    write_lines(tmp_path / "a.txt", LINES[:110])
    write_lines(tmp_path / "b.jsonl", [*(json.dumps({"text": text}) for text in LINES[112:]), '{"text": "cut', "{"])
    for result in (drift(tmp_path, engine=engine), embsim.embed(tmp_path, min_count=2, dim=5, engine=engine)):
        assert "broken-records" in codes(result)
    write_lines(tmp_path / "a.txt", LINES[:10])
    with pytest.raises(InputError, match="2 of 20 records are broken"):
        drift(tmp_path)


CHINESE_WORDS = ["我们", "今天", "喜欢", "学习", "中文", "朋友", "工作", "电脑", "音乐", "城市", "时间", "问题"]
CHINESE = ["".join(random.Random(seed).sample(CHINESE_WORDS, 6)) for seed in range(60)]


@pytest.mark.parametrize(
    "texts",
    [
        [line.split() for line in LINES],
        [tuple(line.split()) for line in LINES],
        CHINESE,
        [*LINES, "https://example.com/a", "."],
        list(dict.fromkeys(" ".join(LINES).split())),
    ],
    ids=["tokens", "tuples", "chinese", "with a link", "single words"],
)
def test_a_list_of_texts_is_one_source(texts):
    [source] = embsim.select(REFERENCE, texts, all=True).sources
    assert source["documents"] == drift(texts, REFERENCE).documents - 2 * ("." in texts)  # these have no word


def test_a_list_of_sources_stays_one(tmp_path):
    halves = [LINES[:60], LINES[60:]]
    paths = [write_lines(tmp_path / f"half {part}.txt", half) for part, half in enumerate(halves)]
    for sources in (halves, paths, list(map(str, paths)), [CHINESE[:30], CHINESE[30:]]):
        assert len(embsim.select(REFERENCE, sources, all=True).sources) == 2
    assert len(embsim.rank(REFERENCE, [line.split() for line in LINES]).pairs) == 1
    for missing in (["news", "wiki"], [str(paths[0]), "语料.txt"], ["my corpus.csv", "other/"]):
        with pytest.raises(InputError, match="no such file"):
            embsim.select(REFERENCE, missing, all=True)


def test_large_ids_beside_nulls_stay_exact(tmp_path, spark):
    ids = [None if n % 3 else 2**62 + n for n in range(120)]
    pq.write_table(pa.table({"id": ids, "text": LINES}), path := tmp_path / "a.parquet")
    for pool in (path, spark.read.parquet(str(path))):
        result = embsim.select(REFERENCE, pool, all=True)
        frame = (result if pool is path else result.embsim).to_pandas()
        assert {(None if pd.isna(i) else i, t) for i, t in zip(frame["id"], frame["text"], strict=True)} == set(
            zip(ids, LINES, strict=True)
        )


@pytest.mark.parametrize(
    "values", [["size=S,colour=red", "a,id=1"], ["(none)", "", None, "x"], ["a\\,b=c", "Books, used"]]
)
def test_each_record_is_in_one_group(engine, values):
    lines = list(dict.fromkeys(topical_lines(500)))[:480]
    records = [{"id": n, "kind": values[n % len(values)], "text": text} for n, text in enumerate(lines)]
    groups = embsim.compare(records, group_by="kind", noise=False, engine=engine, **SMALL).inputs
    expected = pd.Series([record["kind"] or "(none)" for record in records]).value_counts().to_dict()
    assert {group["name"]: group["lines"] for group in groups} == expected


def test_a_comma_in_where_ends_a_value_only_before_a_column():
    records = [{"kind": ["size=S,colour=red", "plain"][n % 2], "n": n % 3, "text": t} for n, t in enumerate(LINES)]
    for where, documents in (
        ("kind=size=S,colour=red", 60),
        ("kind=plain,n=0", 20),
        ({"kind": "size=S,colour=red"}, 60),
    ):
        assert drift(records, records, where=where).documents == documents


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        *((a, b, False) for a, b in [("3 + 4", "3 - 4"), ("1.5 mg", "15 mg"), ("at -5", "at 5"), ("1 5", "15")]),
        *((a, b, False) for a, b in [("C++", "C#"), ("x != y", "x = y"), ("$5", "5%"), ("take .5", "take 5")]),
        *((a, b, True) for a, b in [("Hello, world!", "hello world"), ("COVID-19", "covid 19"), ("(1 - 2)", "1-2.")]),
    ],
)
def test_wording_ignores_only_what_changes_no_meaning(first, second, same):
    assert (len(set(wording_keys(pa.array([first, second])))) == 1) == same


def test_copy_numbers_equal_counting():
    keys = np.random.default_rng(0).integers(0, 20, 300).astype(np.uint64)
    assert copy_numbers(keys).tolist() == [int((keys[:place] == key).sum()) for place, key in enumerate(keys)]


@pytest.mark.parametrize("by", [{}, {"document_column": "id"}, {"document_per_file": True}])
def test_names_and_order_of_files_change_no_figure(tmp_path, monkeypatch, by):
    monkeypatch.setattr("embsim.tasks.drift.sides.SAMPLE_DOCUMENTS", 30)
    monkeypatch.setattr("embsim.tasks.drift.sides._FEWEST_SAMPLED", 30)
    lines = [*topical_lines(400, 3), *["one and the same message"] * 200]
    parts = [[{"id": f"{n * 7919 % 97:x}z", "text": lines[n]} for n in range(p, 600, 50)] for p in range(50)]
    target = write_lines(tmp_path / "target.txt", REFERENCE)
    figures = []
    for naming in range(2):
        folder = tmp_path / str(naming) / "corpus"
        for number, part in zip(random.Random(naming).sample(range(1000), 50), parts, strict=True):
            write_records(folder / f"{number}.jsonl", part)
        drifted = embsim.drift(folder, folder, permutations=19, **by)
        chosen = embsim.select(target, folder, documents=10, sample=True, **by)
        space = embsim.embed(folder, sample_tokens=2000, min_count=2, dim=5, **by)
        examples = [(example.text, example.copies) for example in drifted.examples]
        figures.append(
            (drifted.new_share_interval, drifted.notes, examples, chosen.best, chosen.curve, space.word_counts)
        )
    assert figures[0] == figures[1]


def test_copies_are_sampled_one_by_one(monkeypatch, engine):
    monkeypatch.setattr("embsim.tasks.drift.sides.SAMPLE_DOCUMENTS", 500)
    result = drift(topical_lines(3500, 4) + ["zap zip zop"] * 1500, topical_lines(500), engine=engine)
    assert (result.examples[0].copies, result.new_share) == (pytest.approx(150, abs=40), pytest.approx(0.3, abs=0.08))
