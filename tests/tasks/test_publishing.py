"""A selection and its report are replaced together, whenever the run is killed."""

import itertools
import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

import embsim
from embsim.io.records.folders import input_files
from embsim.io.saved.selections import Parts, recover
from embsim.io.stores.locations import Location
from tests.samples import topical_lines, write_lines

TARGET, POOL = topical_lines(60, seed=99, domain=1), topical_lines(100, seed=3)
WRITES = {"os.rename", "os.remove", "os.link", "os.mkdir", "os.rmdir"}


def two_selections(monkeypatch):
    """They have three parts and two. Their reports are cut down to one table and a page, which take no drawing."""

    def report_files(view):
        size = str(view.result["documents"]).encode()
        return {"sources.csv": size, "report.html": size}

    monkeypatch.setattr("embsim.report.page.report_files", report_files)
    monkeypatch.setattr("embsim.io.saved.results._versions", dict)
    selections = []
    for documents, parts in ((40, 3), (30, 2)):
        tokens = embsim.select(TARGET, POOL, documents=documents).tokens
        monkeypatch.setattr("embsim.tasks.select.records._PART_TOKENS", tokens // parts + 1)
        selections.append(embsim.select(TARGET, POOL, documents=documents))
    return selections


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def shown(files):
    return {name: data for name, data in files.items() if not name.startswith(".") and "/." not in name}


def staged(files):
    return shown({name.partition("/")[2]: data for name, data in files.items() if name.startswith(".embsim-staged")})


def is_killed_at(write, work):
    """`work` runs in a child process, which is killed just before its Nth change to the disk."""
    child = os.fork()
    if not child:
        writes = itertools.count(1)

        def die_in_time(event, details):
            is_idle = event == "os.mkdir" and os.path.exists(details[0])
            is_idle |= event == "os.remove" and details[1] == -1 and not os.path.lexists(details[0])
            if event in WRITES and not is_idle and next(writes) == write:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(die_in_time)
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def cannot_exchange(*_):
    raise OSError("as on NFS")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("swaps", ["the folder", "the records", "nothing"])
@pytest.mark.slow
def test_a_kill_at_any_write_loses_nothing(tmp_path, monkeypatch, swaps):
    if swaps == "nothing":
        monkeypatch.setattr("embsim.io.saved.swapping._exchange", cannot_exchange)
        monkeypatch.setattr("os.link", cannot_exchange)
    earlier, later = two_selections(monkeypatch)
    for name, selection in (("old", earlier), ("new", later)):
        write_lines(tmp_path / name / ("notes/mine.txt" if swaps == "the records" else "mine.txt"), ["mine"])
        selection.save(tmp_path / name)
    old, new = files_in(tmp_path / "old"), files_in(tmp_path / "new")
    assert (len(Parts(Location.of(tmp_path / "old/selected")).names()), len(old) - len(new)) == (3, 1)
    for write in itertools.count(1):
        out = Path(shutil.copytree(tmp_path / "old", tmp_path / f"{write}/out"))
        if not is_killed_at(write, lambda: later.save(out)):  # noqa: B023
            break
        left = files_in(out)
        assert any(shown(left).items() <= run.items() for run in (old, new))
        is_whole = shown(left) in (shown(old), shown(new))
        if not is_whole:
            assert swaps != "the folder"
            assert staged(left).items() | {item for item in left.items() if "mine" in item[0]} == shown(new).items()
            if swaps == "the records":
                assert files_in(out / "selected") in [files_in(tmp_path / run / "selected") for run in ("old", "new")]
            elif "selected/_SUCCESS" not in left:
                with pytest.raises(embsim.InputError, match="never finished"):
                    input_files(Location.of(out / "selected"))
        recover(Location.of(out))
        recovered = files_in(out)
        assert shown(recovered) in ([shown(left), shown(new)] if is_whole else [shown(new)])
        assert (recovered.keys() in (old.keys(), new.keys()), os.listdir(out.parent)) == (True, ["out"])
    assert write > 20
    assert shown(files_in(out)) == shown(new)


def test_a_rerun_completes_the_last_run_even_if_it_fails_itself(tmp_path, monkeypatch, cli):
    earlier, later = two_selections(monkeypatch)
    write_lines(tmp_path / "pool/a.txt", POOL)
    earlier.save(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr("embsim.io.saved.selections.swap_in", lambda *_: False)
        patch.setattr("embsim.io.saved.selections._copy", None)
        later.save(tmp_path)
    assert "never finished" in cli("report", tmp_path).err
    assert [file.location.name for file in input_files(Location.of(tmp_path))] == ["a.txt"]
    with pytest.raises(embsim.InputError, match="no such file"):
        embsim.select(TARGET, tmp_path / "missing.txt", documents=5, out=tmp_path)
    assert sum(map(len, Parts(Location.of(tmp_path / "selected")).read())) == 30
    assert json.loads((tmp_path / "results.json").read_text())["documents"] == 30


@pytest.mark.parametrize("failing", ["pyarrow.parquet.write_table", "embsim.report.page.report_files"])
def test_a_run_that_fails_leaves_the_folder_as_it_was(tmp_path, monkeypatch, failing):
    two_selections(monkeypatch)[0].save(tmp_path)
    before = files_in(tmp_path), os.listdir(tmp_path)
    monkeypatch.setattr(failing, None)
    with pytest.raises(TypeError):
        embsim.select(TARGET, POOL, documents=5, out=tmp_path)
    assert (files_in(tmp_path), os.listdir(tmp_path)) == before


def test_the_folders_keep_their_modes_and_links_and_the_working_folder_stays(tmp_path, monkeypatch):
    earlier, later = two_selections(monkeypatch)
    out, link = tmp_path / "out", tmp_path / "link"
    earlier.save(out)
    link.symlink_to(out)
    out.chmod(0o750)
    (out / "selected").chmod(0o700)
    later.save(link)
    assert [path.stat().st_mode & 0o777 for path in (out, out / "selected")] == [0o750, 0o700]
    assert (link.is_symlink(), (out / "sources.csv").read_text()) == (True, "30")
    monkeypatch.chdir(out)
    earlier.save(".")
    assert Path("sources.csv").read_text() == "40"


def test_a_selection_of_format_version_1_opens_and_is_replaced(tmp_path, monkeypatch):
    earlier, later = two_selections(monkeypatch)
    earlier.save(tmp_path)
    listed = tmp_path / ".embsim-selection.json"
    (tmp_path / "selected/_SUCCESS").write_text(json.dumps(json.loads(listed.read_text()) | {"format_version": 1}))
    listed.unlink()
    assert sum(map(len, Parts(Location.of(tmp_path / "selected")).read())) == 40
    assert embsim.select(TARGET, tmp_path / "selected", all=True).documents == 40
    later.save(tmp_path)
    assert (tmp_path / "selected/_SUCCESS").read_bytes() == b""
    assert sum(map(len, Parts(Location.of(tmp_path / "selected")).read())) == 30
