import bz2
import gzip
import lzma
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath

import embsim
from embsim import InputError
from tests.samples import random_space

WORDS = ("the", "1990", "žluť", "\xa0", "at\xa0home", "nan")
VECTORS = random_space(len(WORDS), 4).vectors
HEADER = b"6 4\n"
ROWS = b"".join(f"{w} {' '.join(map(str, v))}\n".encode() for w, v in zip(WORDS, VECTORS, strict=True))
RECORDS = [word.encode() + b" " + vector.tobytes() for word, vector in zip(WORDS, VECTORS, strict=True)]
BINARY = HEADER + b"\n".join(RECORDS) + b"\n"


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, **settings):
        (tmp_path / "vectors").write_bytes(content)
        return embsim.load(tmp_path / "vectors", **settings)

    return write_and_load


FORMS = {
    "word2vec": HEADER + ROWS,
    "glove": ROWS,
    "trailing spaces": HEADER + ROWS.replace(b"\n", b" \n"),
    "crlf and bom": b"\xef\xbb\xbf" + (HEADER + ROWS).replace(b"\n", b"\r\n"),
    "utf-16": (HEADER + ROWS).decode().encode("utf-16"),
    "tabs": ROWS.replace(b" ", b"\t"),
    "aligned, with blank lines": b"\n" + ROWS.replace(b" ", b"  ").replace(b"\n", b"\n\n"),
    "no last line feed": HEADER + ROWS[:-1],
    "gzip": gzip.compress(HEADER + ROWS),
    "xz": lzma.compress(ROWS),
    "binary": BINARY,
    "binary without line feeds": HEADER + b"".join(RECORDS),
    "binary in bzip2": bz2.compress(BINARY),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_space(load, form):
    space = load(FORMS[form])
    assert (space.words, space.warnings) == (WORDS, ())
    np.testing.assert_array_equal(space.vectors, VECTORS)
    assert load(FORMS[form], max_vocab=3).words == WORDS[:3]


@pytest.mark.parametrize(
    ("content", "words", "warning"),
    [
        (b"2 4\n" + ROWS, WORDS, "header says 2 words"),
        (b"1000000000000 4\n" + BINARY[4:], WORDS, "header says 1,000,000,000,000"),
        (ROWS + b"route 66 1 2 3 4.0\n. . . 1 2 3 4.0\n", (*WORDS, "route 66", ". . ."), "2 keys hold a space"),
        (ROWS + b"the 1 2 3 4.0\n", WORDS, "1 repeated words"),
        (ROWS + b"zero 0 0 0 0.0\nbad 1 nan 3 4\n", WORDS, "2 zero, NaN"),
        (
            BINARY.replace("žluť".encode(), "žluť".encode()[:-1]),
            (*WORDS[:2], "žlu\ufffd", *WORDS[3:]),
            "not whole UTF-8",
        ),
    ],
)
def test_blemishes_are_mended_and_counted(load, content, words, warning):
    space = load(content)
    assert space.words == words
    np.testing.assert_array_equal(space.vectors[:6], VECTORS)
    assert warning in space.warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + ROWS + b"short 1.0 2.0\n", "line 8: 2 numbers where 4"),
        (b"long 0.1 0.2 0.3 0.4 0.5\n" + ROWS, "line 1: 5 numbers where 4"),
        (ROWS + b"word 1.0 oops 3.0 4.0\n", "line 7: something else stands where a number should"),
        (ROWS.replace(b".", b","), "line 1: .*decimal points|line 1: 0 numbers"),
        (b"6 3\n" + ROWS, "line 2: 4 numbers where 3"),
        (b"9 4\n" + ROWS[:-3], "line 7: the file ends in mid-line"),
        (BINARY[:-5], "line 7: the file ends inside word 6"),
        (gzip.compress(ROWS, mtime=0)[:-20], "cut short"),
    ],
)
def test_damage_is_an_error_that_names_the_line(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_only_the_head_is_read(load):
    assert load(HEADER + ROWS + b"ragged 1.0\n", max_vocab=6).words == WORDS


@pytest.mark.parametrize("text", [b"10 20\nchapter 1 verse 2\nin 1990 and 1991\n", b"table 1 2\ntable 3 4\n"])
def test_text_with_numbers_is_a_corpus_unless_the_flag_says_otherwise(load, text):
    with pytest.raises(InputError, match="is a corpus"):
        load(text)
    assert load(b"a 1 2\nb 3 4\n", format="word2vec").words == ("a", "b")


def test_fasttext_binary_equals_gensims():
    expected = load_facebook_vectors(datapath("lee_fasttext_new.bin"))
    np.testing.assert_array_equal(embsim.load(datapath("lee_fasttext_new.bin")).vectors, expected.vectors)


@pytest.mark.parametrize("name", ["old_keyedvectors_320.dat", "word2vec_3.3"])
def test_gensim_3_pickles_need_the_flag(name):
    with pytest.raises(InputError, match="`allow_pickle=True`"):
        embsim.load(datapath(name))
    assert len(embsim.load(datapath(name), allow_pickle=True)) >= 4


def test_a_remote_pickle_brings_its_side_files(tmp_path):
    keyed = KeyedVectors(4)
    keyed.add_vectors(list(WORDS), VECTORS)
    keyed.save(str(tmp_path / "en.emb"), sep_limit=1)
    fsspec.filesystem("memory").put(str(tmp_path), "/pickles", recursive=True)
    for source in (keyed, "memory://pickles/en.emb"):
        np.testing.assert_array_equal(embsim.load(source, allow_pickle=True).vectors, VECTORS)


def test_vectors_from_a_web_server_without_java(tmp_path):
    embsim.export(random_space(3000, 20), tmp_path / "a.vec.gz")
    embsim.export(random_space(3000, 20), tmp_path / "b.bin")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        code = (
            "import sys, embsim; print(round(embsim.compare(*sys.argv[1:]).pairs[0].cca, 4), 'pyspark' in sys.modules)"
        )
        urls = [f"http://127.0.0.1:{server.server_port}/{name}" for name in ("a.vec.gz", "b.bin")]
        try:
            assert subprocess.check_output([sys.executable, "-c", code, *urls], text=True).split() == ["1.0", "False"]
        finally:
            server.shutdown()


@pytest.mark.parametrize("header", [b"", b"0 1 2 3\n"])
def test_rows_without_words_are_refused(tmp_path, header):
    (tmp_path / "a.txt").write_bytes(header + b"0.5 -0.25 1e-3 0.125\n-0.5 0.25 0.1 0.2\n" * 3)
    with pytest.raises(InputError, match="only numbers in its rows"):
        embsim.load(tmp_path / "a.txt")


@pytest.mark.parametrize("header", [b"word 0 1 2 3\n", b" 0 1 2 3\n", b"word\td1\td2\td3\td4\n"])
def test_a_header_row_is_not_a_vector(tmp_path, header):
    (tmp_path / "a.txt").write_bytes(header + ROWS)
    (tmp_path / "b.txt").write_bytes(ROWS)
    assert embsim.load(tmp_path / "a.txt").words == embsim.load(tmp_path / "b.txt").words


def test_a_tab_ends_the_key(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"web 2.0\t0.5 0.25 1\nweb\t0.5\t1.5\t2\nnet\t0.5 1.5 3\n")
    assert embsim.load(tmp_path / "a.txt").words == ("web 2.0", "web", "net")
