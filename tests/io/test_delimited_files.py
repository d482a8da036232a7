"""Escapes, repeated names, titles and faults in delimited files."""

import csv
import io

import numpy as np
import pytest

from embsim import InputError
from embsim.io.records.csv_dialects import Head, find_header, infer_dialect
from embsim.io.records.csv_files import read_csv
from embsim.io.records.splits import Split
from embsim.io.stores.listing import list_files
from embsim.io.stores.locations import Location
from embsim.io.vectors.text_tables import parse_csv_table
from embsim.io.word_lists import read_dictionary, read_keys
from embsim.settings import Settings
from tests.samples import settings_of, words

SECRET = "zebrafish"
PROSE = [f"{word} goes with the rest" for word in words(60)]
AWKWARD = [
    "two\nlines of it",
    "a\ttab, a comma|a bar",
    'he said "so"\n\nand left',
    '"No," she said',
    r"in C:\new",
    None,
]


def saved(path, content):
    path.write_text(content)
    return list_files(Location.of(path))[0]


def dialect_of(content, **options):
    head = Head(list(io.StringIO(content, newline="\n")), True)
    return infer_dialect("table", [head], settings_of(options), False)


def read(folder, content, dialect=None, wanted=None, **options):
    split = Split(saved(folder / "table.csv", content))
    [rows] = read_csv(split, None, dialect or dialect_of(content, **options), wanted)
    return rows


def quoted(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n", **dialect).writerows(rows)
    return stream.getvalue()


def exported(rows, delimiter, escapes, quote=""):
    table = str.maketrans({"\\": "\\\\", **escapes})

    def cell(value):
        return r"\N" if value is None else quote + value.translate(table) + quote

    return "".join(delimiter.join(map(cell, row)) + "\n" for row in rows)


DATABASES = {
    "postgres": ("\t", {"\n": r"\n", "\t": r"\t"}),
    "postgres with commas": (",", {"\n": r"\n", "\t": r"\t", ",": r"\,"}),
    "mysql": ("\t", {"\n": "\\\n", "\t": "\\\t"}),
    "mysql enclosed": (",", {"\n": "\\\n", '"': r"\""}, '"'),
    "hive": ("\x01", {"\n": r"\n"}),
    "redshift": ("|", {"\n": "\\\n", "|": r"\|"}),
    "redshift with quotes": ("|", {"\n": "\\\n", "|": r"\|", '"': r"\""}, '"'),
}


@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("place", range(3))
def test_a_databases_escapes_are_read_unasked(tmp_path, database, header, place):
    texts = list(np.random.default_rng(place).permutation(np.array(PROSE + AWKWARD * 3, object)))
    rows = [["id", "kind", "note"]] * header + [[str(number), "ok", text] for number, text in enumerate(texts)]
    content = exported([row[place:] + row[:place] for row in rows], *DATABASES[database])
    for options in ({}, {"quoting": "escaped"}):
        table = read(tmp_path, content, **options)
        assert table.content["note" if header else str(3 - place)].to_pylist() == texts
        assert table.read_stats.broken_records == 0


def test_a_rare_escape_needs_the_option_and_an_unknown_one_is_kept(tmp_path):
    content = "id\ttext\n" + "".join(f"1\t{text}\n" for text in [r"one\ntwo \_", *PROSE])
    assert read(tmp_path, content).content["text"][0].as_py() == r"one\ntwo \_"
    assert read(tmp_path, content, quoting="escaped").content["text"][0].as_py() == "one\ntwo \\_"


ORDINARY = [
    r"it is in C:\new\table now",
    r"it is in docs\new and docs\old",
    "it is in D:\\temp\\",
    r"so $a\times\theta$ holds",
    r"so \textbf{this} is \nu or \rho",
    r"so \alpha\times\beta holds",
    r'call printf("done\n") at last',
    r"call split('a\tb') at last",
    r"use \n or \t to break",
    r"match ^\d+\t\w+ here",
    r'{"note": "one\ntwo", "by": "a \"b\""}',
    r"open \\server\tools\notes now",
]


@pytest.mark.parametrize("text", ORDINARY)
@pytest.mark.parametrize("others", [0, 60])
def test_ordinary_backslashes_stay(tmp_path, text, others):
    texts = [f"{word}: {text}" for word in words(20)] + PROSE[:others]
    rows = [("id", "text"), *enumerate(texts)]
    unquoted = "".join(f"{number}\t{cell}\n" for number, cell in rows)
    for content in (unquoted, quoted(rows), quoted(rows, delimiter="|"), quoted(rows, quoting=csv.QUOTE_ALL)):
        assert read(tmp_path, content).content["text"].to_pylist() == texts


def test_continued_lines_of_a_script_stay(tmp_path):
    texts = [f"make {word} \\\n  --all" for word in words(20)]
    content = quoted([("id", "text"), *enumerate(texts)], quoting=csv.QUOTE_ALL)
    assert read(tmp_path, content).content["text"].to_pylist() == texts


def test_hives_nulls_beside_text_that_is_not_escaped(tmp_path):
    content = "id\x01text\n" + "1\x01\\N\n2\x01see C:\\new\n" * 5
    assert read(tmp_path, content).content["text"].to_pylist() == [None, r"see C:\new"] * 5


def test_columns_that_share_a_name_are_one_list(tmp_path):
    batch = read(tmp_path, "Comment,id,Comment\nso it,1,is so\n,2,only this\n,3,\n").content
    assert batch.to_pydict() == {"Comment": [["so it", "is so"], ["only this"], None], "id": ["1", "2", "3"]}


def test_parts_may_spell_a_name_in_another_case(tmp_path):
    dialect = dialect_of("id,text\n1,so it is\n")
    for wanted in (None, ["id", "text"]):
        batch = read(tmp_path, "Text,ID\nand so on,2\nText,ID\n", dialect, wanted).content
        assert batch.to_pydict() == {"id": ["2"], "text": ["and so on"]}
    assert read(tmp_path, "id,ID,text\n1,2,so it is\n").content.to_pylist() == [
        {"id": "1", "ID": "2", "text": "so it is"}
    ]


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        ([["Export"], [], ["", ""], ["id", "note"], ["1", "so it is"], ["2"]], 3),
        ([["1", "so it is"], ["2", "and so on"]], None),
        ([[], [""]], None),
    ],
)
def test_the_header_of_a_sheet(rows, header):
    assert find_header("sheet", rows, Settings()) == header


@pytest.mark.parametrize(
    ("row", "cause"),
    [(f"2,{SECRET},b,c", "4 cells where 2 are expected"), (f'2,"{SECRET}"b', "a stray quotation mark")],
)
def test_a_broken_record_is_named_by_its_line(tmp_path, row, cause):
    read_stats = read(tmp_path, f'id,text\n1,"two\nlines"\n\n{row}\n3,so it is\n4,and so on\n').read_stats
    assert read_stats.broken_example == f"line 5 of {tmp_path / 'table.csv'}, which has {cause}"


def vectors(path):
    return parse_csv_table(path.read_bytes(), list_files(Location.of(path))[0], False)


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (lambda path: dialect_of(path.read_text()), f"{SECRET}:text\n1:so it is\n", "`delimiter`"),
        (lambda path: dialect_of(path.read_text()), f"\nA {SECRET},so it is\nBo Lind,and so on\n", "line 2 may or"),
        (vectors, f"key,a,b\n\nx,0.5,1.5\n{SECRET},0.5\ny,0.5,2.5\n", "line 4 of .* 2 cells where 3"),
        (lambda path: read_keys(Location.of(path), None), f'key\nx\n"{SECRET}\ny\n', "line 3 of .* stray"),
        (lambda path: read_dictionary(Location.of(path)), f"# so\n{SECRET} is no pair\n", "such as line 2"),
    ],
)
def test_errors_quote_nothing(tmp_path, reader, content, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=message) as error:
        reader(tmp_path / "a.csv")
    assert SECRET not in str(error.value)


def test_a_dictionarys_warnings_name_lines(tmp_path):
    (tmp_path / "a.csv").write_text(f'\nen,de,{SECRET}\nhouse,Haus\n"{SECRET},x\ncat,Katze\n')
    lexicon = read_dictionary(Location.of(tmp_path / "a.csv"))
    assert lexicon.pairs == (("house", "Haus"), ("cat", "Katze"))
    assert list(lexicon.warnings) == [
        "a.csv: line 2 was taken for a header. Only the pairs below it are used.",
        "a.csv: 1 multi-word or incomplete entries were skipped, such as line 4. "
        "Only single words are paired; rewrite any entry that you need as one word on each side.",
    ]


@pytest.mark.parametrize("above", ["", "sep=;\n", "Vectors, March\n\n", "Vectors;;\n;;\n"])
def test_vectors_and_keys_below_a_title(tmp_path, above):
    (tmp_path / "a.csv").write_text(above + 'key;d0;d1\n"a;b";0,5;1,5\nc;2,5;3,5\n')
    assert vectors(tmp_path / "a.csv").to_pydict() == {"key": ["a;b", "c"], "d0": ["0,5", "2,5"], "d1": ["1,5", "3,5"]}
    assert read_keys(Location.of(tmp_path / "a.csv"), None, 2) == ["a;b", "c"]


@pytest.mark.parametrize(
    ("name", "above", "keys"),
    [("a.csv", "", ["a|1", "b|2"]), ("a.csv", "key\n", ["a;1", "b;2"]), ("a.txt", "", ['"a"', "b,2", r"\N"])],
)
def test_keys_keep_their_punctuation(tmp_path, name, above, keys):
    (tmp_path / name).write_text(above + "\n".join(keys))
    assert read_keys(Location.of(tmp_path / name), None) == keys


def test_a_long_head_is_judged_like_a_short_one(tmp_path):
    texts = PROSE * 50 + ['he said "so", and\nleft']
    spark = "".join('1,"' + text.replace('"', '\\"') + '"\n' for text in texts)
    assert read(tmp_path, spark).content["2"].to_pylist() == texts
    strays = ['"so it starts', *PROSE, 'so it ends"', *PROSE * 400]
    assert read(tmp_path, "".join(f"1\t{text}\n" for text in strays)).content["2"].to_pylist() == strays
    books = ["\n".join([f"{line}, and so on" for line in PROSE * 400] + PROSE)] * 3
    assert read(tmp_path, quoted(enumerate(books), delimiter=";")).content["2"].to_pylist() == books


@pytest.mark.parametrize("above", ["", "count,word\n", "Values,Details\ncount,word\n"])
def test_a_header_of_two_rows_is_no_key(tmp_path, above):
    (tmp_path / "a.csv").write_text(above + ("3,cat\n2,name\n" if above else "cat,3\nname,2\n"))
    assert read_keys(Location.of(tmp_path / "a.csv"), None) == ["cat", "name"]
