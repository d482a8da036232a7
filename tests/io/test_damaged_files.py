"""Whatever happens to a file, its reader gives a result or the product's own error."""

import gzip
from contextlib import suppress
from datetime import date
from pathlib import Path

import pytest
from gensim.test.utils import datapath
from hypothesis import given, settings
from hypothesis import strategies as st

import embsim
from embsim import InputError
from embsim.io.stores.locations import Location
from embsim.io.word_lists import read_dictionary
from embsim.study.config import read_study
from embsim.study.plan import make_plan
from tests.io import test_corpus_forms as forms
from tests.io import test_dictionaries as dictionaries
from tests.io import test_vector_files as vectors
from tests.study import test_config as studies

DEBRIS = [
    b"",
    b"\n",
    b"\r",
    b" ",
    b"\t",
    b"\0",
    b"\xff",
    b"9" * 12,
    b"-",
    b"nan",
    b"1e999",
    b'"',
    b",",
    b": ",
    b"*wiki",
    b"[",
    b"{",
    b"%",
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.one_of(st.sampled_from(DEBRIS), st.binary(max_size=4))),
    min_size=1,
    max_size=4,
)
LINES = ["some words stand here", "and some more, over there"] * 12
VECTOR_LINES = b"".join(b'{"id": %d, "values": [0.5, -1e-3, %d], "about": {"n": 1}}\n' % (n, n) for n in range(6))


def load_vectors(path):
    space = embsim.load(path)
    assert len(space) == len(space.vectors) > 0


READERS = {
    "text.vec": (vectors.HEADER + vectors.ROWS, load_vectors),
    "glove.vec": (vectors.ROWS, load_vectors),
    "binary.vec": (vectors.BINARY, load_vectors),
    "packed.vec": (gzip.compress(vectors.ROWS, mtime=0), load_vectors),
    "vectors.jsonl": (VECTOR_LINES, load_vectors),
    "dictionary.csv": (dictionaries.rows('{},"{}",0.5').encode(), lambda path: read_dictionary(Location.of(path))),
    "study.yaml": (studies.VALID.encode(), lambda path: make_plan(read_study(Location.of(path)), date(2026, 1, 1))),
    "corpus.csv": (forms.table(LINES), forms.read),
    "corpus.jsonl": (forms.json_lines(LINES), forms.read),
    "corpus.json": (forms.FORMS["array.json"](LINES), forms.read),
    "corpus.arrow": (forms.FORMS["stream.arrow"](LINES), forms.read),
    "wiki_00": (forms.articles(LINES), forms.read),
    "corpus.parquet": (forms.parquet(LINES), forms.read),
}


@pytest.mark.parametrize("name", READERS)
@given(edits=EDITS, cut=st.booleans())
@settings(max_examples=80)
def test_damage_never_gives_a_traceback(tmp_path_factory, name, edits, cut):
    content, reader = READERS[name]
    for where, removed, inserted in edits:
        at = int(where * len(content))
        content = content[:at] + inserted + content[at + removed :]
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content[:at] if cut else content)
    with suppress(InputError):
        reader(path)


def fasttext_claiming_too_much():
    content = bytearray(Path(datapath("lee_fasttext_new.bin")).read_bytes())
    content[40:44] = (2**31 - 1).to_bytes(4, "little")
    return bytes(content)


@pytest.mark.parametrize(
    "content",
    [
        b"6 1000000000000\n" + vectors.ROWS,
        b"1000000000000 1000000000000\n" + vectors.BINARY[4:],
        fasttext_claiming_too_much(),
    ],
    ids=["text", "binary", "fasttext"],
)
def test_absurd_headers_allocate_nothing(tmp_path, content):
    (tmp_path / "huge").write_bytes(content)
    with pytest.raises(InputError):
        embsim.load(tmp_path / "huge")


@pytest.mark.parametrize(
    "content",
    [
        "a: &a [*a]",
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
        "[" * 2000,
    ],
    ids=["cycle", "bomb", "deep"],
)
def test_yaml_that_never_ends_is_refused(tmp_path, content):
    (tmp_path / "study.yaml").write_text(content)
    with pytest.raises(InputError):
        read_study(Location.of(tmp_path / "study.yaml"))
