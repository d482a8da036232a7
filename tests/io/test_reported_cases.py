"""Files in the shapes that people report, which lie beside the real corpora."""

import pytest

VERSES = {"tokens": 2569}
READ = [
    ("base.txt", "", VERSES),
    ("titles_only.jsonl", "--text-column section_texts", VERSES),
    ("text_is_list.jsonl", "", {"text_column": "text"}),
    ("nested_text.jsonl", "", {"text_column": "review.text"}),
    ("chat.jsonl", "--text-column messages.content", VERSES),
    ("category_named_content.csv", "--text-column message", VERSES),
    ("zh.csv", "--tokenizer unicode", {"text_column": "review"}),
    ("escaped_newlines.csv", "--quoting escaped", VERSES | {"warning_codes": []}),
    ("spark_parts", "", VERSES | {"null_cells": 5}),
    ("spark_parts", "--text-column body", VERSES | {"null_cells": 5}),
    ("multiline_valid.csv", "", {"records": 40, "text_column": "text"}),
    ("quotes_dropped.tsv", "", {"lines_read": 300}),
    ("excel_unicode.txt", "", {"warning_codes": ["looks-like-a-table"]}),
    ("excel_unicode.txt", "--format csv", {"tokens": 768}),
    ("wiki_00", "", {"format": "wikiextractor", "warning_codes": []}),
    *((name, "", {"warning_codes": ["markup"]}) for name in ("reviews_br.csv", "moses.tok.en")),
    *((name, "", {"warning_codes": ["words-cut"]}) for name in ("soft_hyphens.txt", "persian_zwnj.txt")),
    *((name, "", VERSES) for name in ("hf_repo", "array.json", "hf_saved")),
    ("nan.jsonl", "", {"lines": 90, "null_cells": 10}),
    ("latin1.parquet", "--encoding cp1252", {"stray_bytes": 0}),
    ("entity_tab.txt", "", {"words": 120}),
    ("fasttext_2016.bin", "--format fasttext", {"words": 101}),
]
REFUSED = {
    "titles_only.jsonl": "'section_texts': about",
    "translation.parquet": "'translation.de': about",
    "category_named_content.csv": "'message': about",
    "cjk.csv": "'评论': about",
    "escaped_newlines.csv": "--quoting escaped",
    "treebank.conllu": "CoNLL-U",
    "en-de.tmx": "TMX",
    "crawl.warc.wet.gz": "WARC",
    "hf_lfs": "Git LFS pointer",
    "fasttext_2016.bin": "--format fasttext",
    "single.vec.zip": "Unzip it",
    "fasttext_supervised.bin": "supervised fastText model, a classifier. Use its .vec",
    "glove_vectors.bin": "GloVe's binary file",
    "esc_header.csv": r"\x1b[2Jx",
}


@pytest.fixture
def cases(data):
    return data.parent / "cases"


@pytest.fixture
def embed(cli, cases, tmp_path, monkeypatch):
    monkeypatch.setattr("embsim.report.page.report_files", lambda _: {})
    settings = "--tokenizer", "gensim", "--min-count", 2, "--dim", 5
    return lambda name, *flags: cli("embed", cases / name, *settings, "--out", tmp_path, "--json", *flags)


@pytest.mark.parametrize(("name", "flags", "expected"), READ)
def test_read(embed, name, flags, expected):
    found = embed(name, *flags.split()).json
    found |= found.get("input", {}) | found.get("layouts", [{}])[0]
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize("name", REFUSED)
def test_refused(embed, name):
    outcome = embed(name)
    assert (outcome.status, REFUSED[name] in outcome.err, "\x1b" in outcome.err) == (2, True, False), outcome.err


@pytest.mark.parametrize(
    ("name", "key", "shape"),
    [("numberbatch.txt", "/c/en/and", "the same prefix"), ("nlpl_pos.txt", "and_NOUN", "an underscore and a tag")],
)
def test_keys_that_do_not_match_are_described(cli, cases, name, key, shape):
    said = cli("compare", cases / name, cases / "ref.vec").err
    assert (shape in said, key in said, "'and'" in said, "languages" in said) == (True, False, False, False)


def test_several_translations_in_a_cell(cli, cases):
    outcome = cli("compare", cases / "ref.vec", cases / "zz.vec", "--dictionary", cases / "dict_comma.tsv", "--json")
    assert outcome.json["pairs"][0]["shared"] == 120
