import gzip

import pytest

from embsim import InputError
from embsim.io.stores.locations import Location
from embsim.io.word_lists import read_dictionary

PAIRS = (("from", "de"), ("house", "Haus"), ("house", "Gebäude"), ("1990", "1990"), ("don't", "nicht"), ("no", "nein"))


def rows(pattern):
    return "".join(pattern.format(a, b, number) + "\n" for number, (a, b) in enumerate(PAIRS))


@pytest.fixture
def read(tmp_path):
    def write_and_read(content):
        (tmp_path / "en-de.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_dictionary(Location.of(tmp_path / "en-de.txt"))

    return write_and_read


@pytest.mark.parametrize(
    "content",
    [
        *map(rows, ["{} {}", "{}\t{}", "{},{}", "{}; {}", " {}   {} ", '"{}","{}"', "{},{},,", "{}\t{}\r"]),
        *map(rows, ["{} {} 0.93", "{} {} 0,93", "{};{};0,93", "{}\t{}\t1e-3", "{2},{0},{1}", ",{},{}"]),
        "\ufeff# made by hand\n\n" + rows("{} {}") + "\n\n",
        "English,German\n" + rows("{},{}") + ",\n",
        "Glossary, March;;\n;;\nsource_word;target_word;score\n" + rows("{};{};1"),
        "My dictionary\nen de\n" + rows("{} {}"),
        "My dictionary\t\n\t\n" + rows("{}\t{}") * 2 + "ice cream\t\n" + rows("{}\t{}") * 2,
        "``` text\n" + rows("{} {}") + "```\n",
        rows("{}\t{}").replace("ä", "a\u0308") * 2,
        rows("{}\t{}").encode("utf-16"),
        gzip.compress(rows("{} {}").encode(), mtime=0),
    ],
)
def test_every_form_gives_the_same_pairs(read, content):
    assert read(content).pairs == PAIRS


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_multi_word_entries_are_skipped_and_counted(read, delimiter):
    lexicon = read(rows("{}" + delimiter + "{}") + f"ice cream{delimiter}Eis\nalone\n")
    assert lexicon.pairs == PAIRS
    assert "2 multi-word or incomplete entries" in lexicon.warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a dictionary"),
        ("This is a corpus of text.\n" * 5, "not a dictionary"),
        (rows("{} {}").encode("latin-1"), "`encoding="),
    ],
)
def test_other_files_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
