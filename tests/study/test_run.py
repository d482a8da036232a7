import json
import os
import subprocess
import sys
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

import embsim
from embsim.study import work as running
from tests.samples import SMALL, correlated_spaces, random_space, topical_lines, write_lines

STUDY = """
store: store
settings: {min_count: 5, dim: 10}
corpora:
  news: news.txt
  daily: "daily/{date}"
  vectors: vectors.vec
comparisons:
  - {a: news, b: "*"}
  - {a: news, b: daily, alert_below: 0.2, alert_drop: 0.3}
"""


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY)
    write_lines(tmp_path / "news.txt", topical_lines(800))
    write_lines(tmp_path / "daily/2026-01-01/part.txt", topical_lines(800, seed=1))
    embsim.export(random_space(300, 6), tmp_path / "vectors.vec")
    return lambda *flags, day=1: cli("run", tmp_path / "study.yaml", "--date", f"2026-01-0{day}", "--json", *flags)


def actions(outcome):
    return {each["name"]: each["action"] for each in outcome.json["corpora"]}


def test_only_what_changed_is_rebuilt(run, tmp_path):
    assert set(actions(run("--dry-run")).values()) == {"build"}
    assert not (tmp_path / "store").exists()
    first = run().json
    assert (first["built"], first["alerts"]) == (["news", "daily", "vectors"], [])
    direct = embsim.compare(tmp_path / "news.txt", tmp_path / "daily/2026-01-01", **SMALL).pairs[0]
    assert first["pairs"][0]["heldout"] == pytest.approx(direct.heldout)

    code = "import atexit, sys, embsim.cli; atexit.register(lambda: print('pyspark' in sys.modules)); embsim.cli.main()"
    rerun = subprocess.check_output(
        [sys.executable, "-c", code, "run", tmp_path / "study.yaml", "--date", "2026-01-01"]
    )
    assert b"0 built, 3 reused" in rerun
    assert rerun.endswith(b"False\n")

    write_lines(tmp_path / "daily/2026-01-01/late.txt", topical_lines(100, seed=2))
    changed = run().json
    assert (changed["built"], changed["pairs"][1]) == (["daily"], first["pairs"][1])
    assert changed["pairs"][0]["heldout"] != first["pairs"][0]["heldout"]

    (tmp_path / "study.yaml").write_text(STUDY.replace("dim: 10", "dim: 9"))
    assert set(actions(run("--dry-run")).values()) == {"build"}


def test_damaged_entries_are_rebuilt(run, tmp_path):
    first = run().json
    for pattern in ("spaces/*/*.parquet", "pairs/*.json"):
        damaged = sorted((tmp_path / "store").glob(pattern))[0]
        damaged.write_bytes(damaged.read_bytes().replace(b"1", b"2"))
    again = run().json
    assert (len(again["built"]), again["pairs"]) == (1, first["pairs"])


def test_history_alerts_and_pruning(run, cli, spark, tmp_path):
    run()
    write_lines(tmp_path / "daily/2026-01-02/part.txt", topical_lines(800, domain=1))
    for _ in range(2):
        drifted = run(day=2)
        assert (drifted.status, [alert["kind"] for alert in drifted.json["alerts"]]) == (3, ["below", "drop"])
    history = tmp_path / "store/history"
    assert len(pq.read_table(history)) == spark.read.parquet(str(history)).count() == 4

    for path in (tmp_path / "store").rglob("*"):
        if "2026-01-02" not in path.name:
            os.utime(path, (0, 0))
    before = set((tmp_path / "store").rglob("*"))
    assert len(cli("prune", tmp_path / "store", "--dry-run", "--json").json["entries"]) == 2
    assert set((tmp_path / "store").rglob("*")) == before
    cli("prune", tmp_path / "study.yaml")
    assert actions(run("--dry-run")) == {"news": "reuse", "daily": "build", "vectors": "reuse"}


def test_pruning_stops_if_it_cannot_list_what_is_in_use(run, cli, tmp_path):
    run()
    for path in (tmp_path / "store/spaces").rglob("*"):
        os.utime(path, (0, 0))
    os.symlink("gone", tmp_path / "store/uses/broken.json")
    assert "broken.json is a pipe, a device or a broken link" in cli("prune", tmp_path / "store").err
    assert set(actions(run("--dry-run")).values()) == {"reuse"}


def test_a_pair_that_leaves_the_study_keeps_its_history(run, tmp_path):
    run()
    (tmp_path / "study.yaml").write_text(STUDY.replace('b: "*"', "b: daily"))
    assert [row["b"] for row in run().json["history"]] == ["daily"]
    assert pq.read_table(tmp_path / "store/history")["b"].to_pylist() == ["daily", "vectors"]


def test_a_corpus_too_small_to_halve_is_built_once(run, tmp_path):
    (tmp_path / "study.yaml").write_text(
        STUDY.replace("news.txt", "{path: news.txt, min_count: 1}").replace('b: "*"', 'b: "*", relative: true')
    )
    write_lines(tmp_path / "news.txt", [" ".join(topical_lines(800))])
    assert "no-relative" in run().json["warning_codes"]
    assert run().json["built"] == []


def test_dictionaries_are_read_in_the_studys_encoding(cli, tmp_path):
    a, b = correlated_spaces(200, [0.9, 0.5])
    embsim.embed(a, tmp_path / "a")
    embsim.embed(replace(b, words=tuple(f"é{word}" for word in b.words)), tmp_path / "b")
    (tmp_path / "en-fr.txt").write_text("".join(f"{word} é{word}\n" for word in a.words), "cp1252")
    study = {
        "store": "store",
        "settings": {"encoding": "cp1252"},
        "corpora": {"a": {"path": "a", "language": "en"}, "b": {"path": "b", "language": "fr"}},
        "dictionaries": {"en-fr": "en-fr.txt"},
        "comparisons": [{"a": "a", "b": "b"}],
    }
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    assert cli("run", tmp_path / "study.yaml", "--json").json["pairs"][0]["shared"] == 200


def test_one_bad_corpus_does_not_stop_the_rest(run):
    outcome = run(day=5)
    result = json.loads(outcome.out)
    assert (outcome.status, result["failed"], [pair["b"] for pair in result["pairs"]]) == (1, ["daily"], ["vectors"])
    assert "2026-01-05: no such file" in outcome.err


def test_a_run_reads_the_files_it_listed(run, tmp_path, monkeypatch):
    build = running.embed_input

    def build_while_files_arrive(found, halves):
        write_lines(tmp_path / "daily/2026-01-01/late.txt", ["a late line"])
        if found.name == "news":
            write_lines(tmp_path / "news.txt", topical_lines(900))
        return build(found, halves)

    monkeypatch.setattr(running, "embed_input", build_while_files_arrive)
    result = json.loads(run().out)
    assert "changed during the run" in result["failures"]["news"]
    assert result["inputs"][0]["input"]["files"] == 1


def test_doctor(cli, tmp_path):
    outcome = cli("doctor", write_lines(tmp_path / "a.txt", ["text"]), tmp_path / "absent", "--store", tmp_path)
    failed = [line for line in outcome.out.splitlines() if line.startswith("FAIL")]
    assert (outcome.status, len(failed)) == (1, 2)
    assert all("absent" in line for line in failed)


def test_twelve_real_corpora_with_all_their_english_to_other_pairs(cli, data, tmp_path):
    languages = ("en", "de", "es", "cs")
    study = {
        "store": "store",
        "settings": {"min_count": 10},
        "corpora": {
            f"{domain}.{language}": {"path": str(data / f"{domain}.{language}.txt.gz"), "language": language}
            for domain in ("bible", "office", "game")
            for language in languages
        },
        "dictionaries": {f"en-{other}": str(data / f"dict.en-{other}.txt.gz") for other in languages[1:]},
        "comparisons": [{"a": "*.en", "b": "*"}],
    }
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    first, again = (cli("run", tmp_path / "study.yaml", "--date", "2026-01-01", "--json").json for _ in range(2))
    assert (len(first["built"]), len(first["pairs"]), again["built"]) == (12, 30, [])
    assert again["pairs"] == first["pairs"]
