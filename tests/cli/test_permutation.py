import json
import random

import pytest

from tests.samples import SMALL_FLAGS, read_lines, topical_lines, write_lines


@pytest.mark.usefixtures("blank_charts")
def test_a_run_resumes_and_adds_only_what_is_new(cli, corpora, tmp_path):
    arguments = "test", corpora[0], corpora[2], *SMALL_FLAGS, "--json"
    short = cli(*arguments, "--permutations", 5, "--out", tmp_path)
    assert "cannot reach 0.05. Use --permutations 19" in short.err
    assert not short.json["different"]
    resumed = cli(*arguments, "--permutations", 19, "--out", tmp_path)
    assert "Reshuffling 14 times after 5 kept" in resumed.err
    assert resumed.json == cli(*arguments, "--permutations", 19).json
    assert (resumed.json["p_value"], resumed.json["different"]) == (0.05, True)
    assert "times after" not in cli(*arguments, "--permutations", 2, "--out", tmp_path, "--window", 2).err


def test_one_domain_stops_early_with_no_evidence(cli, corpora, tmp_path):
    outcome = cli("test", *corpora[:2], *SMALL_FLAGS, "--stop-after", 3, "--out", tmp_path)
    assert "no evidence of a difference" in outcome.out
    assert json.loads((tmp_path / "results.json").read_text())["permutations"] < 60


def test_one_document_a_file(cli, tmp_path):
    for number in range(12):
        write_lines(tmp_path / "ab"[number % 2] / f"{number}.txt", topical_lines(100, number))
    flags = "--document-per-file", "--permutations", 2, *SMALL_FLAGS
    outcome = cli("test", tmp_path / "a", tmp_path / "b", *flags, "--json")
    assert outcome.json["unit"] == "document"
    assert "Only 12 documents can move" in outcome.err
    assert "only 2 documents" in cli("test", tmp_path / "a/0.txt", tmp_path / "b/1.txt", *flags).err


def test_office_and_bible_differ_though_the_papers_statistic_misses_it(cli, data):
    sides = data / "office.en.txt.gz", data / "bible.en.txt.gz"
    result = cli("test", *sides, "--preset", "paper", "--permutations", 19, "--json").json
    assert result["different"]
    assert result["effect_size"] > 0.8
    assert result["p_value_cca"] > 0.05


def test_halves_by_document_differ_only_by_the_papers_reshuffles_of_lines(cli, data, tmp_path):
    records = [(json.loads(line)["doc"], line) for line in read_lines(data / "docs.en.jsonl.gz")]
    documents = sorted({document for document, _ in records})
    first = set(random.Random(0).sample(documents, len(documents) // 2))
    halves = [
        write_lines(tmp_path / f"{side}.jsonl", [line for document, line in records if (document in first) == side])
        for side in (True, False)
    ]
    arguments = "test", *halves, "--permutations", 19, "--stop-after", 1, "--json"
    unnamed = cli(*arguments, "--preset", "paper").json
    assert (unnamed["p_value_heldout"], unnamed["unit"], unnamed["different"]) == (0.05, "stretch", False)
    assert not cli(*arguments, "--document-column", "doc").json["different"]
