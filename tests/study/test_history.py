"""What a baseline is matched on, and the keys that reach back in time."""

import json
import random
from datetime import date

import pandas as pd
import pyarrow.parquet as pq
import pytest

import embsim
from embsim.io.stores.locations import Location
from embsim.measures.catalogue import MEASURES, Measure
from embsim.study.history import History
from tests.samples import SMALL, foreign, topical_lines, words, write_lines


@pytest.fixture
def run(cli, tmp_path):
    """Days 1 and 2 are news, and day 3 is another domain."""
    write_lines(tmp_path / "news.txt", topical_lines(600))
    write_lines(tmp_path / "cipher.txt", foreign(topical_lines(600, seed=9)))
    write_lines(tmp_path / "en-zz.txt", [f"{word} z{word}" for word in words(300)])
    for day in (1, 2, 3):
        write_lines(tmp_path / f"2026-01-0{day}.txt", topical_lines(600, seed=day, domain=day // 3))

    def on(day, settings=None, daily=None, **comparison):
        study = {
            "store": "store",
            "settings": SMALL | (settings or {}),
            "corpora": {
                "news": "news.txt",
                "saved": "saved",
                "cipher": {"path": "cipher.txt", "language": "zz"},
                "daily": {"path": "{date}.txt", "language": "en", **(daily or {})},
            },
            "dictionaries": {"en-zz": "en-zz.txt"},
            "comparisons": [{"a": "daily", "b": "news", "alert_drop": 0.3} | comparison],
        }
        (tmp_path / "study.yaml").write_text(json.dumps(study))
        return cli("run", tmp_path / "study.yaml", "--date", f"2026-01-0{day}", "--json")

    return on


def kinds(outcome):
    return [alert["kind"] for alert in json.loads(outcome.out)["alerts"]]


@pytest.mark.parametrize("settings", [{"allow_pickle": True}, {"workers": 4, "epochs": 9}, {"encoding": "utf-8"}])
def test_a_setting_that_shapes_no_score_keeps_the_baseline(run, settings):
    run(1)
    assert kinds(run(3, settings)) == ["drop"]


def test_a_setting_that_does_starts_the_baseline_afresh_and_says_so(run):
    assert "baseline-reset" not in run(1).json["warning_codes"]
    changed = run(3, {"dim": 8})
    assert (kinds(changed), "baseline-reset" in changed.json["warning_codes"]) == ([], True)


def test_a_dictionary_counts_by_its_pairs(run, tmp_path):
    run(1, b="cipher")
    write_lines(tmp_path / "en-zz.txt", [f"{word}\tz{word}" for word in reversed(words(300))])
    assert kinds(run(3, b="cipher")) == ["drop"]
    write_lines(tmp_path / "en-zz.txt", [f"{a} z{b}" for a, b in zip(words(300), words(301)[1:], strict=True)])
    scrambled = run(2, b="cipher")
    assert scrambled.json["pairs"][0]["heldout"] < 0.2
    assert (kinds(scrambled), "baseline-reset" in scrambled.json["warning_codes"]) == ([], True)


def test_an_alert_without_its_measure_says_that_it_is_blind(run):
    assert "nothing-to-watch" in run(1, alert_on="relative").json["warning_codes"]


def test_a_failed_test_keeps_the_score_the_alert_and_the_row(run, tmp_path):
    embsim.embed(tmp_path / "news.txt", tmp_path / "saved", **SMALL)
    for _ in range(2):
        outcome = run(3, b="saved", permutations=3, alert_below=0.5)
        result = json.loads(outcome.out)
        assert (outcome.status, kinds(outcome), len(result["pairs"])) == (1, ["below"], 1)
        assert "finished space" in result["untested"][0]["reason"]
    assert pq.read_table(tmp_path / "store/history")["heldout"].to_pylist() == [result["pairs"][0]["heldout"]]


def test_a_saved_space_is_built_once_even_with_relative(run, tmp_path):
    embsim.embed(tmp_path / "news.txt", tmp_path / "saved", **SMALL)
    assert [run(1, b="saved", relative=True).json["built"] for _ in range(2)] == [["saved", "daily"], []]


@pytest.mark.parametrize("clean", [None, False])
def test_a_test_with_a_dictionary_equals_the_commands(run, tmp_path, clean):
    [pair] = run(1, b="cipher", permutations=3, clean_dictionary=clean).json["pairs"]
    sides, dictionary = (tmp_path / "2026-01-01.txt", tmp_path / "cipher.txt"), tmp_path / "en-zz.txt"
    direct = embsim.permutation_test(
        *sides, dictionary=dictionary, clean_dictionary=clean is None, permutations=3, **SMALL
    )
    assert [pair["tested_heldout"], *pair["null_heldout"]] == pytest.approx([direct.heldout, *direct.null_heldout])
    assert ("uncleaned" in pair["notes"][0]) == (clean is False)


def test_last_days_and_days_ago(run, tmp_path):
    result = run(2, daily={"last_days": 2}, b="daily", days_ago=1).json
    direct = embsim.compare(tmp_path / "2026-01-0[12].txt", tmp_path / "2026-01-01.txt", **SMALL)
    assert [(each["name"], each["input"]["files"]) for each in result["inputs"]] == [("daily", 2), ("daily@-1d", 1)]
    assert result["pairs"][0]["heldout"] == pytest.approx(direct.pairs[0].heldout)
    assert "2025-12-31" in result["warnings"][result["warning_codes"].index("missing-day")]


@pytest.mark.charts
def test_a_measure_is_added_in_one_place(run, cli, tmp_path):
    run(1)
    MEASURES.append(Measure("first_correlation", "strongest", lambda pair: float(pair.correlations[0]), ".4f"))
    try:
        first = run(1).json
        value = first["pairs"][0]["correlations"][0]
        assert (first["built"], first["pairs"][0]["first_correlation"]) == ([], value)
        folder = tmp_path / "store/runs/study/2026-01-01"
        printed = cli("compare", tmp_path / "2026-01-01.txt", tmp_path / "news.txt", "--min-count", 5, "--dim", 10).out
        for shown in (printed, (folder / "report.html").read_text()):
            assert "strongest" in shown
            assert f"{value:.4f}" in shown
        assert "first_correlation" in (folder / "pairs.csv").read_text()
        assert pq.read_table(tmp_path / "store/history")["first_correlation"].to_pylist() == [value]
        assert run(3, alert_on="first_correlation", alert_drop=0.1).json["alerts"][0]["measure"] == "first_correlation"
    finally:
        MEASURES.pop()


def test_a_flipped_bit_changes_no_row_unnoticed(run, tmp_path):
    run(1)
    history, file = (
        History(Location.of(tmp_path / "store"), "study"),
        tmp_path / "store/history/study-2026-01-01.parquet",
    )
    (sound, _), original = history.up_to(date(2026, 1, 3)), file.read_bytes()

    def filled(rows):
        return [{key: value for key, value in row.items() if value is not None} for row in rows]

    for bit in random.Random(0).sample(range(8 * len(original)), 900):
        flipped = bytearray(original)
        flipped[bit // 8] ^= 1 << bit % 8
        file.write_bytes(flipped)
        rows, left_out = history.up_to(date(2026, 1, 3))
        assert (filled(rows), len(left_out)) in ((filled(sound), 0), ([], 1)), bit


@pytest.mark.parametrize(
    ("change", "reason"), [({}, None), ({"heldout": 0.0}, "changed"), ({"format_version": 99}, "newer")]
)
def test_history_saved_again_by_pandas(run, tmp_path, change, reason):
    run(1)
    frame = pd.read_parquet(file := tmp_path / "store/history/study-2026-01-01.parquet")
    frame.assign(date=pd.to_datetime(frame["date"]), **change).to_parquet(file, index=True)
    result = run(3).json
    assert [reason in each["reason"] for each in result["history_left_out"]] == [True] * bool(reason)
    assert (len(result["alerts"]), "history-left-out" in result["warning_codes"]) == (not reason, bool(reason))
    assert run(1).status == (2 if reason else 0)


@pytest.mark.parametrize(
    ("keep_the_old", "edit", "allowed"),
    [
        (False, ("", ""), True),
        (False, ("dim: 10", "dim: 9"), True),
        (True, ("dim: 10", "dim: 9"), True),
        (True, ("2026-01-01.txt", "2026-01-02.txt"), False),
        (False, ("2026-01-01.txt", "2026-01-02.txt"), False),
    ],
)
def test_another_study_of_the_same_name_is_refused_and_a_moved_one_is_not(
    run, cli, tmp_path, keep_the_old, edit, allowed
):
    text = "store: ../store\nsettings: {min_count: 5, dim: 10}\ncomparisons: [{a: a, b: b}]\n"
    text += "corpora: {a: ../news.txt, b: ../2026-01-01.txt}"
    old = write_lines(tmp_path / "one/study.yaml", [text])
    assert cli("run", old).status == cli("run", write_lines(old, [text.replace("news", "2026-01-03")])).status == 0
    new = write_lines(tmp_path / "two/study.yaml", [old.read_text().replace(*edit)])
    if not keep_the_old:
        old.unlink()
    outcome = cli("run", new)
    assert (outcome.status, "another study called 'study'" in outcome.err) == ((0, False) if allowed else (2, True))
    assert cli("run", new, "--overwrite").status == cli("run", new).status == 0
