import gzip
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embsim import InputError
from embsim.io.records import text_files
from embsim.io.records.splits import Split, plan_tasks
from embsim.io.stores.listing import File, list_files
from embsim.io.stores.locations import Location
from embsim.settings import Settings
from tests.samples import write_lines


def names(path):
    return [file.location.name for file in list_files(Location.of(path))]


@given(st.text("aé \n\r", max_size=40), st.lists(st.integers(0, 80), max_size=4), st.integers(1, 9))
def test_every_line_is_read_once_however_the_file_is_cut(tmp_path_factory, text, cuts, chunk):
    path = tmp_path_factory.getbasetemp() / "cut.txt"
    path.write_bytes(data := text.encode())
    [file] = list_files(Location.of(path))
    bounds = sorted({0, len(data), *(min(cut, len(data)) for cut in cuts)})
    for splits in ([Split(file, chunk_bytes=chunk)], [Split(file, *pair, chunk) for pair in pairwise(bounds)]):
        read = b"".join(text.data for split in splits for text in text_files.read_text(split, None))
        assert read == b"".join(line + b"\n" for line in data.splitlines())


def test_folders_and_globs_skip_markers_only(tmp_path):
    for name in ("a.txt", "_notes.txt", "deep/b.txt", "_SUCCESS", ".a.txt.crc", "_temporary/0/c.txt"):
        write_lines(tmp_path / "corpus" / name, ["some text"])
    write_lines(tmp_path / "elsewhere/linked.txt", ["some text"])
    (tmp_path / "corpus/link").symlink_to(tmp_path / "elsewhere")
    assert names(tmp_path / "corpus") == names(tmp_path / "corpus/*") == ["_notes.txt", "a.txt", "b.txt", "linked.txt"]
    assert names(tmp_path / "corpus/a*.txt") == ["a.txt"]
    assert names(tmp_path / "corpus/_SUCCESS") == ["_SUCCESS"]


def test_a_truncated_archive_is_named(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"some text\n" * 1000)[:-12])
    [file] = list_files(Location.of(tmp_path / "cut.gz"))
    with pytest.raises(InputError, match=r"cut\.gz: the archive is cut short"):
        list(text_files.read_text(Split(file), None))


def test_small_files_share_tasks():
    files = [File(Location(f"/corpus/{number}.txt"), 1000, "") for number in range(20_000)]
    tasks = plan_tasks(files, 4, Settings())
    assert len(tasks) == 4
    assert [split.file for task in tasks for split in task] == files
