"""The two promises: programs written against a release keep working, and what it stored opens whole."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import embsim
from tests.releases import record

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/outputs.json"))
INTERFACES = sorted(HERE.glob("*/interface.json"))
REWORDED = {"warnings", "notes", "versions", "embsim_version", "format_version", "message", "entries"}
"""Their keys are promised, and their values are not."""
UNDOCUMENTED = {"save_joint_spaces", "verdict"}
"""Methods that no manual showed."""
NEW_DEFAULTS = {"tokenizer", "min_count", "dim", "score_on"}
"""The changelog says how to keep the old ones."""


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path, monkeypatch):
    """Works in a copy of everything that the release wrote."""
    folder = shutil.copytree(request.param, tmp_path / "release")
    record.fix_times(folder / "inputs")
    monkeypatch.chdir(folder)
    return folder


def stored(name):
    return json.loads(Path(name).read_text())


def upgraded(command):
    words = shlex.split(command)
    takes_a_preset = "--preset" in record.flags()[words[0]]
    return [*words, "--preset", "paper"] if takes_a_preset else words


def assert_holds(found, promised, place="", tolerance=2e-3):
    """Every key is still there, with its value. More keys are welcome."""
    if isinstance(promised, dict):
        assert promised.keys() <= found.keys(), place
        for key in promised.keys() - REWORDED:
            assert_holds(found[key], promised[key], f"{place}.{key}")
    elif ".typical_" in place:  # those that chance explains are no longer listed
        assert found[: len(kept := [word for word in promised if word in found])] == kept, place
    elif isinstance(promised, list):
        assert len(found) == len(promised), place
        for index, (item, expected) in enumerate(zip(found, promised, strict=True)):
            assert_holds(item, expected, f"{place}[{index}]")
    else:
        assert found == (
            pytest.approx(promised, rel=tolerance, abs=tolerance) if type(promised) is float else promised
        ), place


@pytest.mark.parametrize("interface", INTERFACES, ids=lambda path: path.parent.name)
def test_flags_jobs_and_attributes_are_still_there(interface):
    promised, flags, attributes = stored(interface), record.flags(), record.attributes()
    for command, options in promised["flags"].items():
        for flag, choices in options.items():
            assert set(choices) <= set(flags[command][flag]), (command, flag)
    for name, listed in promised["attributes"].items():
        assert set(listed) - UNDOCUMENTED <= set(attributes[name]), name
    assert all((HERE.parents[1] / "jobs" / job).exists() for job in promised["jobs"])


@pytest.mark.parametrize("interface", INTERFACES, ids=lambda path: path.parent.name)
def test_signatures_only_grow(interface):
    signatures = record.signatures()
    for name, promised in stored(interface)["signatures"].items():
        if name.rpartition(".")[2] in UNDOCUMENTED:
            continue
        promised = [each for each in promised if each[1] != "VAR_KEYWORD"]  # whose name no caller can use
        defaults = {each[0]: each[2] for each in signatures[name] if each[0] in NEW_DEFAULTS}
        promised = [[keyword, kind, defaults.get(keyword, default)] for keyword, kind, default in promised]
        positional = [each for each in promised if "POSITIONAL" in each[1]]
        assert signatures[name][: len(positional)] == positional, name
        assert [each for each in promised if each not in signatures[name]] == [], name
        added = [each for each in signatures[name] if each not in promised]
        assert [each for each in added if each[2] is None and not each[1].startswith("VAR")] == [], name


def test_every_command_prints_what_it_did(release, cli, tmp_path, monkeypatch):
    outputs = stored("outputs.json")
    fresh = tmp_path / "fresh"
    record.fix_times(shutil.copytree(release / "inputs", fresh / "inputs"))
    (fresh / "study.yaml").write_text(Path("study.yaml").read_text().replace("dim: 5", "dim: 5, preset: paper"))
    monkeypatch.chdir(fresh)
    for name, each in outputs.items():
        assert_holds(cli(*upgraded(each["command"]), "--json").json, each["output"], name)
        if name == "compare":  # the signs of a joint space's axes are LAPACK's choice, and seeded training sees them
            shutil.rmtree("compared")
            shutil.copytree(release / "compared", "compared")


def test_a_space_opens_whole(release):
    space, manifest = embsim.load("space"), stored("space/manifest.json")
    table = pq.read_table(release / "space" / manifest["data"]["file"]).to_pydict()
    assert (list(space.words), space.word_counts) == (table["word"], manifest["word_counts"])
    np.testing.assert_array_equal(space.vectors, table["vector"])
    summary = json.loads(json.dumps(space.summary()))
    assert_holds(summary, {**manifest["statistics"], "settings": manifest["settings"]})


def test_a_mapping_translates_as_it_did(release, cli):
    promised = stored("outputs.json")["translate"]
    assert cli(*shlex.split(promised["command"]), "--json").json["translations"] == promised["output"]["translations"]


def test_results_are_drawn_again(release, cli):
    for number, results in enumerate(release.rglob("results.json")):
        assert cli("report", results, "--out", f"drawn-{number}").status == 0
        page, document = Path(f"drawn-{number}/report.html").read_text(), stored(results)
        pairs = document.get("pairs", [document] if "heldout" in document else [])
        assert all(f"{pair[key]:.3f}" in page for pair in pairs for key in ("heldout", "cca"))
    assert number >= 5


def test_kept_reshuffles_are_resumed(release, cli):
    promised = stored("outputs.json")["test"]
    outcome = cli(*upgraded(promised["command"]), "--permutations", 6, "--json")
    assert "Reshuffling 2 times after 4 kept" in outcome.err
    assert outcome.json["null_heldout"][:4] == promised["output"]["null_heldout"]


@pytest.mark.parametrize("added", ["", ", allow_pickle: true, workers: 2, encoding: utf-8"])
def test_a_study_continues_and_alerts_against_the_rows_it_has(release, cli, added):
    before = pq.read_table("store/history").to_pylist()
    Path("study.yaml").write_text(record.STUDY.replace("dim: 5", "dim: 5" + added))
    outcome = cli("run", "study.yaml", "--date", "2026-01-03", "--json")
    dropped = {(alert["a"], alert["b"]) for alert in outcome.json["alerts"] if alert["kind"] == "drop"}
    assert (outcome.status, dropped) == (3, {("daily", "news"), ("daily", "cipher")})
    assert [(row["date"], row["heldout"]) for row in outcome.json["history"][:4]] == [
        (str(row["date"]), row["heldout"]) for row in before
    ]
    assert_holds(pq.read_table("store/history").to_pylist()[:4], before)
    assert outcome.json["reused"] == ([] if added else ["news", "cipher"])


def test_a_cached_space_that_may_have_been_misread_is_built_again(release, cli):
    news = Path("inputs/news.txt")
    news.write_bytes(b'<doc id="1" url="u" title="t">\n'.ljust(news.stat().st_size - 8, b"x") + b"\n</doc>\n")
    record.fix_times(news.parent)
    corpora = cli("run", "study.yaml", "--date", "2026-01-02", "--dry-run", "--json").json["corpora"]
    assert {each["name"]: each["action"] for each in corpora} == {"news": "build", "daily": "reuse", "cipher": "reuse"}
