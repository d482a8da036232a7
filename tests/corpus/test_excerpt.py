"""An excerpt has the corpus's lines in their order, however they were split and shuffled."""

import numpy as np
import pyarrow as pa
import pytest

from embsim.corpus import excerpt
from embsim.corpus.hashing import hash_strings
from embsim.tasks.inputs import resolve

LETTERS = str.maketrans("0123456789", "abcdefghij")
WORDS = [f"w{number}".translate(LETTERS) for number in range(3000)]
NUMBER_OF = dict(zip(hash_strings(pa.array(WORDS)).tolist(), range(len(WORDS)), strict=True))
LINES = [f"{word} {word} {word}" for word in WORDS]


def drawn(source, **options):
    [resolved] = resolve([source], {"engine": "local", **options})
    with resolved.tokenised() as corpus:
        return corpus.excerpt.text


def numbers(words, counts):
    return [NUMBER_OF[word] for word in words[counts.indices].tolist()]


@pytest.fixture
def many_splits(monkeypatch):
    monkeypatch.setattr("embsim.io.records.splits.SMALLEST_TASK_BYTES", 100_000)
    monkeypatch.setattr("embsim.io.records.splits.LARGEST_TASK_BYTES", 100_000)


def test_a_line_stands_where_it_first_did(tmp_path, engine, many_splits):
    (tmp_path / "a.txt").write_text("".join(f"{line}{' ' * 200}\n\n" for line in LINES + LINES[::-7]))
    sample = drawn(tmp_path / "a.txt", engine=engine)
    assert numbers(sample.words, sample.counts) == list(range(len(WORDS)))


def test_a_sample_knows_the_next_lines(monkeypatch):
    monkeypatch.setattr(excerpt, "EXCERPT_TOKENS", 900)
    [resolved] = resolve([[f"{line}\n" for line in LINES]], {"engine": "local"})
    with resolved.tokenised() as corpus:
        sample, words = corpus.ordered_excerpt
    rows = np.array(numbers(words, sample.counts))
    assert 250 < len(rows) < 350
    assert (np.diff(rows) > 0).all()
    assert len(sample.anchors) >= len(rows) - 1
    assert numbers(words, sample.successors) == (rows[sample.anchors] + 1).tolist()


def test_the_names_of_files_do_not_matter(tmp_path):
    orders = []
    for names in ("abc", "cab"):
        (tmp_path / names).mkdir()
        for part, name in enumerate(names):
            (tmp_path / names / f"{name}.txt").write_text("\n".join(LINES[100 * part : 100 * part + 100]))
        sample = drawn(tmp_path / names)
        orders.append(numbers(sample.words, sample.counts))
    assert orders[0] == orders[1]
    assert (np.diff(orders[0]) == 1).sum() >= 297


def test_documents_are_drawn_whole_unless_they_are_long(monkeypatch):
    monkeypatch.setattr(excerpt, "EXCERPT_TOKENS", 1500)
    monkeypatch.setattr(excerpt, "_TOKENS_A_DOCUMENT", 60)
    pages = [number // 10 if number < 1000 else 100 + number // 100 for number in range(len(LINES))]
    sample = drawn(pa.table({"text": LINES, "page": pages}), document_column="page")
    lines_by_page = np.bincount([pages[number] for number in numbers(sample.words, sample.counts)], minlength=130)
    assert set(lines_by_page[:100]) == {0, 10}
    assert 0 < lines_by_page[100:].max() < 40


def test_a_corpus_on_one_line_comes_in_pieces():
    sample = drawn([" ".join(WORDS)])
    assert sample.documents is None
    assert sorted(numbers(sample.words, sample.counts[1])) == list(range(100, 200))
