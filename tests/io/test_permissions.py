"""Nothing that is made from a local input is more readable than that input."""

import json
import os
from pathlib import Path

import pytest

import embsim
from embsim.io.stores.locations import Location
from embsim.io.stores.permissions import Restriction, current_restrictions, note_input, restricted
from tests.samples import SMALL, SMALL_FLAGS, random_space, topical_lines, write_lines

SMALL_TEXT = " ".join(map(str, SMALL_FLAGS))


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    """Of the second corpus's files, the smaller is private."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("embsim.report.charts.Chart.render", lambda *_: b"<svg/>")
    before = os.umask(0o022)
    write_lines(Path("a.txt"), topical_lines(300, 0))
    write_lines(Path("b/large.txt"), topical_lines(300, 1))
    write_lines(Path("b/small.txt"), topical_lines(20, 2)).chmod(0o600)
    yield
    os.umask(before)


def modes_in(folder):
    return {path.stat().st_mode & 0o777 for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "commands",
    [
        ["select a.txt b --documents 20 --out out"],
        ["select a.txt b --documents 20 --out out --engine spark"],
        ["drift a.txt b --permutations 19 --out first", "report first --out out"],
        [f"embed b --out first {SMALL_TEXT}", "export first out/b.vec"],
        [f"compare a.txt b --joint --out out {SMALL_TEXT}"],
        ["run study.yaml --date 2026-01-01"],
    ],
    ids=lambda commands: commands[-1],
)
def test_a_private_input_gives_private_files(cli, commands):
    study = {"store": "out", "settings": SMALL, "corpora": {"a": "a.txt", "b": "b"}}
    Path("study.yaml").write_text(json.dumps(study | {"comparisons": [{"a": "a", "b": "b"}]}))
    assert {cli(*command.split()).status for command in commands} <= {0, 3}
    assert modes_in("out") == {0o600}


@pytest.mark.parametrize(
    ("file_mode", "folder_mode", "out", "expected"),
    [
        (0o644, 0o755, "out", 0o644),
        (0o640, 0o755, "out", 0o640),
        (0o604, 0o755, "out", 0o600),
        (0o644, 0o700, "out", 0o600),
        (0o644, 0o750, "out", 0o640),
        (0o644, 0o700, "b/out", 0o644),  # the folder guards both
    ],
)
def test_files_are_as_readable_as_the_way_to_the_input(file_mode, folder_mode, out, expected):
    os.chmod("b/large.txt", file_mode)
    os.chmod("b", folder_mode)
    os.symlink("b/large.txt", "link.txt")
    embsim.select("a.txt", "link.txt", documents=5, out=out)
    assert modes_in(out) == {expected}


def test_another_group_is_not_let_in():
    others = {*os.getgroups(), *([1] if os.geteuid() == 0 else [])} - {os.stat("a.txt").st_gid}
    if not others:
        pytest.skip("this user has one group")
    os.chown("a.txt", -1, min(others))
    os.chmod("a.txt", 0o640)
    embsim.select("a.txt", "b/large.txt", documents=5, out="out")
    assert modes_in("out") == {0o600}


def test_results_stay_private_when_they_are_saved_or_used_later():
    selection, space = embsim.select("a.txt", "b", documents=5), embsim.embed("b", **SMALL)
    public = embsim.embed("a.txt", **SMALL)
    selection.save("out/selection")
    space.save("out/space")
    embsim.export(space, "out/b.vec")
    comparison = embsim.compare({"a": public, "b": space}, joint=True)
    comparison.save("out/comparison")
    comparison.joint.spaces[0].save("out/joint")
    public.save("public")
    assert (modes_in("out"), modes_in("public")) == ({0o600}, {0o644})


def test_a_rerun_follows_its_own_inputs_and_not_the_earlier_files():
    for name in "xy":
        embsim.export(random_space(), f"{name}.vec")
    dictionary = write_lines(Path("pairs.txt"), (f"{word} {word}" for word in random_space().words))
    for mode in (0o644, 0o600):
        dictionary.chmod(mode)
        embsim.compare("x.vec", "y.vec", dictionary=dictionary, out="out")
        assert modes_in("out") == {mode}
    embsim.compare("y.vec", "x.vec", out="out")
    assert modes_in("out") == {0o644}


def test_the_draft_of_a_remote_file_is_private():
    with Location("memory://drafts/a.txt").create() as stream:
        assert os.fstat(stream.fileno()).st_mode & 0o777 == 0o600


def test_a_link_to_a_folder_counts_by_where_it_points_now():
    for name, mode in (("open", 0o755), ("shut", 0o700)):
        write_lines(Path(name, "a.txt"), ["some words"])
        os.chmod(name, mode)
    with restricted():
        for name, is_shut in (("open", False), ("shut", True)):
            os.symlink(name, "latest")
            note_input(os.path.abspath("latest/a.txt"))
            os.remove("latest")
            assert (Restriction(None, os.path.realpath(name)) in current_restrictions()) == is_shut
