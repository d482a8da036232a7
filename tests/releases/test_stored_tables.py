"""What releases made of tables with a broken record and an address: it opens, and neither is quoted again."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import embsim
from embsim.io.stores.locations import Location
from embsim.study.cache import Cache
from tests.releases import record

RECORDED = sorted(Path(__file__).parent.glob("*/tables"))
QUOTED = ("Zebulon", "quillon", "varga")


@pytest.fixture(params=RECORDED, ids=lambda path: path.parent.name, autouse=True)
def release(request, tmp_path, monkeypatch):
    folder = shutil.copytree(request.param, tmp_path / "release")
    record.fix_times(folder / "inputs")
    monkeypatch.chdir(folder)


def run(cli, day, *flags):
    return cli("run", "study.yaml", "--date", f"2026-01-0{day}", "--json", *flags)


def test_a_space_opens_without_the_record_that_it_quotes(cli):
    manifest = json.loads(Path("space/manifest.json").read_text())
    space = embsim.load("space")
    table = pq.read_table(Path("space") / manifest["data"]["file"]).to_pydict()
    assert (list(space.words), space.vectors.tolist()) == (table["word"], table["vector"])
    assert (space.word_counts, space.statistics.input.broken_records) == (manifest["word_counts"], 1)
    assert [warning.code for warning in space.warnings] == manifest["warning_codes"] == ["broken-records"]
    assert "Zebulon" not in json.dumps(space.summary())


def test_a_selection_an_export_and_an_outcome_are_still_known(cli):
    assert embsim.drift("inputs/news.txt", "selection/selected", text_column="text", permutations=9).documents == 10
    assert (
        cli("select", "inputs/news.txt", "inputs/2026-01-03.jsonl", "--documents", 5, "--out", "selection").status == 0
    )
    assert pq.read_table("selection/selected").num_rows == 5
    assert cli("export", "space", "exported.vec", "--binary").status == 0
    outcome = cli("outcome", "study.yaml", "recorded")
    assert (outcome.status, "tickets has drifted" in outcome.out) == (3, True)


def test_every_result_is_drawn_again(cli):
    stored = {file: json.loads(file.read_text()) for file in Path().rglob("results.json")}
    assert {result["command"] for result in stored.values()} >= {"drift", "embed", "rank", "run", "select", "words"}
    for number, (file, result) in enumerate(stored.items()):
        assert cli("report", file, "--out", f"drawn-{number}", "--figures", "svg").status == 0, file
        page = Path(f"drawn-{number}/report.html").read_text()
        for drift in [result] if result["command"] == "drift" else result.get("drifts", ()):
            told = f"About {drift['new_share']:.0%} of its 100 documents are unlike the reference"
            assert (told in page) == drift["different"], file


def test_what_came_from_tables_is_made_again_once_and_plain_text_is_reused(cli):
    first = run(cli, 2)
    assert (first.json["built"], first.json["reused"]) == (["tickets", "baseline"], ["news"])
    assert "Testing for drift" in first.err
    stored = Path("store/runs/study/2026-01-02/results.json").read_text()
    assert record.ADDRESS not in first.out + first.err + stored
    second = run(cli, 2)
    assert (second.json["built"], "Testing for drift" in second.err) == ([], False)


def test_old_halves_do_not_serve_a_space_that_was_built_again(cli):
    Path("study.yaml").write_text(record.TABLE_STUDY.replace(", noise: true", ""))
    assert run(cli, 2).json["built"] == ["tickets", "baseline"]
    Path("study.yaml").write_text(record.TABLE_STUDY)
    assert "tickets (half 1): SVD" in run(cli, 2).err


def test_no_cached_pair_is_taken_as_it_is():
    """The key of a number of documents, for one, is the same as it was."""
    cache = Cache(Location.of("store"))
    keys = [path.stem for path in Path("store/pairs").glob("*.json")]
    assert [cache.load_pair(key) for key in keys] == [None] * len(keys)
    assert keys and all(cache.load_pair(key, accept_outdated=True) for key in keys)


def test_the_history_goes_on_without_the_words_of_its_alerts(cli):
    before = pq.read_table("store/history").to_pylist()
    result = run(cli, 3).json
    assert "baseline-reset" not in result["warning_codes"]
    assert [(row["heldout"], row.get("documents")) for row in result["history"][:2]] == [
        (row["heldout"], row["documents"]) for row in before
    ]
    alert = result["history"][0]["alert"]
    assert "[email] went from 0% to 30%" in alert
    assert [word for word in QUOTED if word in alert] == []
