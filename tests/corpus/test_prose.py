"""The tokeniser `prose` leaves out markup, addresses and placeholders, and nothing else."""

import re

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import embsim
from embsim.corpus.encoding import encode, encode_cells
from embsim.corpus.tokenizers import TOKENIZERS
from embsim.io.records.records import Text
from tests.samples import SMALL, topical_lines, write_lines

PROSE, UNICODE = TOKENIZERS["prose"], TOKENIZERS["unicode"]
REMOVED = [
    *("<br />", "<BR>", "</p>", '<a href="https://x.org/a?b=c&amp;d" class=link>', "<td align=left>", "&lt;br&gt;"),
    *("<input disabled type='text'>", "<o:p/>", "<!-- a note -->", "<style>p {color: red}</style>"),
    *("&amp;", "&amp;amp;", "&#39;", "&nbsp;", "&#10;", "&#x1F600;", "&#9999999;", r"\n", r"\r\n\t", r"\\n"),
    *("https://t.co/Ab3", "http://de.wikipedia.org/wiki/Köln_(Stadt)", "www.example.de/a", "bit.ly/abc", "https…"),
    *("s3://bucket/key", "http : //www.example.com", "jane.doe+x@mail.example.co.uk", "XXXX@example.com"),
    *("[email]", "[card]", "[phone]", "[token]", "[REDACTED]", "[NAME_1]", "<PERSON>", "<EMAIL_ADDRESS>", "@user"),
    *("XXXX", "XX/XX/XXXX", "xx/xx/2019", "XXXX1234", "{{Order Number}}", "[**First Name 12**]"),
]
ORDINARY = [
    *("if a < b and c > d", "a<b and c>d", "a<b and c=d>e", "vector<int> and List<Person>", "he rite [sic] it"),
    *("@JetBlue @username #fail", "AT&T and R&D; &c;", "row[name] calls f[i](x)", "asp.net/c# on Amazon.com"),
    *(r"C:\new\table", r"\theta \times \nabla", "el siglo XX, Exxon", "the http protocol", "I <3 you >_<"),
]


def lines_of(lines):
    return encode(Text("".join(f"{line}\n" for line in lines).encode()), PROSE, shortest=0)


@pytest.mark.parametrize("removed", REMOVED)
def test_what_is_no_wording_leaves_no_token_and_drops_no_letter(removed):
    lines = lines_of([f"before {removed} after", removed, "a clean line"])
    assert list(lines) == [["before", "after"], [], ["a", "clean", "line"]]
    assert (lines.read_stats.letters, lines.read_stats.letters_dropped) == (21, 0)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_keeps_its_words(text):
    assert list(lines_of([text])) == [re.findall("[a-z]+", text.lower())]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("caf&eacute; &#201;t&#xe9; don&#39;t", "café Été don't"),
        (r"one\ntwo<br>three", "one two three"),
        ('see [the manual](docs/a.md "Title"),or [this](https://x.org),too', "see the manual or this too"),
        ("请看https://example.com/a这个网站", "请看 这个网站"),
        ("ดูที่www.example.com/aนะครับ", "ดูที่ นะครับ"),
        ("写信给li@example.cn谢谢", "写信给 谢谢"),
        ("ใช้internetไม่ได้", "ใช้ internet ไม่ได้"),
        ("a" + "\u0316" * 5000, "a" + "\u0316" * 100),
    ],
    ids=range(8),
)
def test_the_words_around_markup_stay_whole(text, plain):
    assert list(lines_of([text])) == [UNICODE.split(plain)]


FRAGMENTS = st.sampled_from([*REMOVED, *ORDINARY, *"<>[]{}&;@\\\"' aXé中", "<a b=", "{{", "}}", "<!--", "<style>"])
LINES = st.lists(st.lists(FRAGMENTS, max_size=6).map("".join), min_size=1, max_size=4)


@given(LINES)
@settings(max_examples=60, deadline=None, derandomize=True)
def test_a_line_has_the_same_tokens_alone_in_a_chunk_and_in_a_cell(lines):
    alone = [PROSE.tokens(line) for line in lines]
    assert list(lines_of(lines)) == alone
    assert list(encode_cells(pa.array(["\n".join(lines)]), PROSE)) == [[word for line in alone for word in line]]


@pytest.mark.parametrize("dress", ["{}<br /><br />", "&quot; {} &quot;", r"{}\n\n"])
def test_markup_changes_no_space_and_needs_no_warning(tmp_path, dress):
    lines = topical_lines(300)
    clean = embsim.embed(write_lines(tmp_path / "a.txt", lines), tokenizer="prose", **SMALL)
    dressed = embsim.embed(write_lines(tmp_path / "b.txt", map(dress.format, lines)), tokenizer="prose", **SMALL)
    assert (dressed.word_counts, dressed.warnings) == (clean.word_counts, ())
