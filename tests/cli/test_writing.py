"""Nothing of a user's is replaced, and no result is lost."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import embsim
from tests.samples import SMALL_FLAGS, random_space, rotated_copy, topical_lines, write_lines

SMALL_TEXT = " ".join(map(str, SMALL_FLAGS))
WRITERS = {
    "embed": f"embed a.txt --out out {SMALL_TEXT}",
    "compare": "compare a.vec b.vec --joint --out out",
    "clean": "compare a.vec z.vec --dictionary a-z.txt --clean-dictionary --out out",
    "rank": "rank a.vec b.vec --out out",
    "test": f"test a.txt b.txt --permutations 1 --out out {SMALL_TEXT}",
    "drift": "drift a.txt b.txt --permutations 19 --out out",
    "map": "map a.vec b.vec --out out",
    "joint map": "map a.vec a.vec b.vec --out out",
    "export": "export a.vec out/a.vec.gz",
    "report": "report results --figures svg --out out",
    "run": "run study.yaml --date 2026-01-01",
    "demo": "demo --out out",
}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate("ab"):
        write_lines(tmp_path / f"{name}.txt", topical_lines(300, seed))
        embsim.export(random_space(seed=seed), f"{name}.vec")
    copy, pairs = rotated_copy(random_space(), 0.1)
    embsim.export(copy, "z.vec")
    write_lines(tmp_path / "a-z.txt", map(" ".join, pairs))
    study = {
        "store": "out",
        "corpora": {"a": "a.vec", "b": "b.vec"},
        "comparisons": [{"a": "a", "b": "b", "alert_below": 0.9}],
    }
    Path("study.yaml").write_text(json.dumps(study))
    monkeypatch.setattr("embsim.tasks.demo.corpora.docstrings", lambda name: topical_lines(3000, len(name)))
    monkeypatch.setattr("embsim.tasks.demo.corpora.wikipedia", lambda: topical_lines(1500, domain=1))


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", WRITERS)
def test_a_users_files_under_embsims_names_stay_as_they_are(cli, monkeypatch, command):
    monkeypatch.setattr("embsim.report.charts.Chart.render", lambda *_: b"<svg/>")
    cli(*["compare", "a.vec", "b.vec", "--out", "results"])
    assert {cli(*WRITERS[command].split()).status for _ in range(2)} <= {0, 3}
    # Caches are named by a hash of their content, and ledgers are hidden.
    names = [path for path in files_in("out") if not (re.search(r"[0-9a-f]{24}", str(path)) or path.name[0] == ".")]
    shutil.copytree("out", "own")
    for taken in (names, *([name] for name in names)):
        shutil.rmtree("out")
        if len(taken) == 1:
            shutil.copytree("own", "out")
        if len(taken) == 1 and taken[0].name.startswith(("vectors-", "weights-")):
            continue  # beside its manifest, this is a damaged bundle
        for name in taken:
            write_lines(name, ["a,b,heldout", "mine"])
        outcome = cli(*WRITERS[command].split())
        assert {name.read_text() for name in taken} == {"a,b,heldout\nmine\n"}
        assert (outcome.status, "--overwrite" in outcome.err) == (2, True), (taken, outcome.err)
    assert cli(*WRITERS[command].split(), "--overwrite").status in (0, 3)


@pytest.mark.parametrize("out", [".", "a.txt/below"])
def test_the_folder_is_checked_before_the_work(cli, out):
    write_lines(Path("inputs.csv"), ["text", *topical_lines(300)])
    outcome = cli("compare", "inputs.csv", "b.txt", "--out", out, *SMALL_FLAGS)
    assert (outcome.status, "tokenising" in outcome.err) == (2, False)


def test_writing_again_clears_stale_tables_and_nothing_else(cli):
    shutil.copytree(Path(__file__).parents[1] / "releases/0d42a69/compared", "out")
    shutil.rmtree("out/joint")
    write_lines(Path("out/history.csv"), ["mine"])
    assert cli(*WRITERS["clean"].split()).status == cli(*WRITERS["map"].split()).status == 0
    shown = {name for name in os.listdir("out") if name[0] != "."}
    assert shown == {"results.json", "report.html", "mappings.csv", "mappings.tex", "mapping", "history.csv"}


SELECT = "select a.txt b.txt --documents 20 --out out"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (SELECT, WRITERS["drift"]),
        (SELECT, "report results --out out"),
        (WRITERS["compare"], "compare a.vec b.vec --out out"),
        (WRITERS["embed"], WRITERS["rank"]),
        (WRITERS["map"], SELECT),
        (WRITERS["map"], WRITERS["embed"]),
        (WRITERS["rank"], "report results --out out"),
    ],
)
def test_another_run_is_not_written_among_records_or_spaces(cli, monkeypatch, first, second):
    monkeypatch.setattr("embsim.report.charts.Chart.render", lambda *_: b"<svg/>")
    embsim.compare("b.vec", "a.vec", out="results")
    assert cli(*first.split()).status == 0
    before, outcome = files_in("out"), cli(*second.split(), "--overwrite")
    assert (outcome.status, "elsewhere" in outcome.err, files_in("out") == before) == (2, True, True)


def test_spaces_that_a_rerun_would_not_replace_go_only_with_overwrite(cli, monkeypatch):
    monkeypatch.setattr("embsim.report.charts.Chart.render", lambda *_: b"<svg/>")
    shutil.copy("a.vec", "c.vec")
    cli("compare", "a.vec", "b.vec", "c.vec", "--joint", "--out", "out")
    before, outcome = files_in("out"), cli(*WRITERS["compare"].split())
    assert (outcome.status, "would be lost" in outcome.err, files_in("out") == before) == (2, True, True)
    assert cli(*WRITERS["compare"].split(), "--overwrite").status == 0
    assert sorted(os.listdir("out/joint")) == ["a", "b"]


def test_no_report_or_figure_outlives_its_run(cli, monkeypatch):
    monkeypatch.setattr("embsim.report.charts.Chart.render", lambda *_: b"<svg/>")
    embsim.compare("a.vec", "b.vec", out="compared")
    embsim.embed("a.vec").save("space")
    cli("report", "compared", "--figures", "svg", "--out", "out")
    assert list(Path("out").glob("*.svg"))
    cli("report", "space", "--out", "out")
    assert {path.name for path in Path("out").glob("[!.]*")} == {"report.html", "inputs.csv", "inputs.tex"}
    embsim.embed("b.vec", out="space")
    assert {path.suffix for path in Path("space").glob("[!.]*") if path.name != "manifest.json"} == {".parquet"}


def test_results_are_those_of_one_run_at_every_moment_of_writing(monkeypatch):
    monkeypatch.setattr("embsim.report.charts.Chart.render", lambda *_: b"<svg/>")

    def shown():
        return {path.name: path.read_bytes() for path in Path("out").glob("[!.]*")}

    embsim.compare("a.vec", "b.vec", out="out")
    moments, replace = [shown()], os.replace
    monkeypatch.setattr("os.replace", lambda *paths: (moments.append(shown()), replace(*paths)))
    embsim.compare("b.vec", "a.vec", out="out")
    assert len(moments) > 5
    for moment in moments:
        assert "results.json" in moment
        assert moment.items() <= moments[0].items() or moment.items() <= shown().items()


def test_export_spares_its_input_and_writes_through_links_and_pipes(cli):
    os.symlink("a.vec", "link.vec")
    assert "is the input too" in cli("export", "a.vec", "link.vec").err
    os.symlink("target.vec", "new.vec")
    for source in ("a.vec", "b.vec"):
        assert cli("export", source, "new.vec").status == 0
    assert (Path("new.vec").is_symlink(), Path("target.vec").read_bytes()) == (True, Path("b.vec").read_bytes())
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(Path("pipe").read_bytes)
        cli("export", "a.vec", "pipe")
    assert (Path("pipe").is_fifo(), received.result()) == (True, Path("a.vec").read_bytes())


@pytest.mark.slow
def test_a_reader_that_leaves_hides_neither_the_result_nor_the_alert():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-m", "embsim", *WRITERS["run"].split()], stdout=writing, stderr=subprocess.PIPE
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (3, False)
    assert Path("out/runs/study/2026-01-01/report.html").exists()


@pytest.mark.slow
def test_names_that_are_not_utf_8_or_that_the_terminal_lacks():
    names = [os.fsdecode(b"caf\xe9\x1b[2J.txt"), "汉语.txt"]
    for source, name in zip(("a.txt", "b.txt"), names, strict=True):
        os.rename(source, name)
    command = [sys.executable, "-m", "embsim", "compare", *names, "--out", "out", *SMALL_TEXT.split()]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, b"\x1b" in done.stdout + done.stderr) == (0, False), done.stderr
    assert json.loads(Path("out/results.json").read_text())["pairs"][0]["b"] == "汉语"
