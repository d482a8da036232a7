"""A study keeps the settings that its first run took from the data."""

import pytest

import embsim
from tests.samples import topical_lines, write_lines

STUDY = """
store: store
corpora: {daily: "{date}.txt", baseline: baseline.txt, apart: apart.txt, other: other.txt}
comparisons:
  - {a: daily, b: baseline, alert_drop: 0.2}
  - {a: apart, b: other}
"""


@pytest.fixture
def study(tmp_path):
    sizes = {"2026-01-01": 700, "2026-01-02": 3000, "baseline": 3000, "apart": 3000, "other": 3000}
    for seed, (name, size) in enumerate(sizes.items()):
        write_lines(tmp_path / f"{name}.txt", topical_lines(size, seed))
    (tmp_path / "study.yaml").write_text(STUDY)
    return tmp_path / "study.yaml"


def shapes(run):
    return {side["name"]: (side["settings"]["min_count"], side["dim"]) for side in run.inputs}


def test_corpora_that_meet_share_settings_and_keep_them_as_they_grow(study):
    first, second = (embsim.run_study(study, f"2026-01-0{day}") for day in (1, 2))
    assert (
        shapes(first) == shapes(second) == {"daily": (3, 10), "baseline": (3, 10), "apart": (5, 20), "other": (5, 20)}
    )
    assert (second.built, second.warnings, second.pairs[0]["verdict"]) == (["daily"], [], "same")


def test_a_new_corpus_joins_those_that_it_meets_and_the_file_overrides(study):
    embsim.run_study(study, "2026-01-01")
    study.write_text(STUDY.replace("{daily:", "{late: other.txt, daily:") + "  - {a: late, b: baseline}\n")
    assert shapes(embsim.run_study(study, "2026-01-02"))["late"] == (3, 10)
    study.write_text(STUDY + "settings: {dim: 8}\n")
    assert shapes(embsim.run_study(study, "2026-01-02"))["daily"] == (3, 8)


def test_nothing_is_pinned_before_there_is_text(study):
    study.write_text('{store: store, corpora: {daily: "{date}.txt"}, comparisons: [{a: daily, days_ago: 1}]}')
    assert embsim.run_study(study, "2025-06-01").status == 1
    assert shapes(embsim.run_study(study, "2026-01-02")) == {"daily": (3, 10), "daily@-1d": (3, 10)}


def test_text_takes_the_settings_of_a_saved_baseline(study):
    embsim.embed(study.parent / "baseline.txt", study.parent / "saved", min_count=7, dim=12)
    study.write_text(STUDY.replace("baseline.txt", "saved"))
    assert shapes(embsim.run_study(study, "2026-01-01"))["daily"] == (7, 12)


def test_shared_text_is_left_out_though_the_spaces_come_from_the_cache(study):
    own = topical_lines(1000, 7, domain=1)
    write_lines(study.parent / "other.txt", own + topical_lines(3000, 3)[:1500])
    [expected] = embsim.compare(study.parent / "apart.txt", study.parent / "other.txt").pairs
    for day in (1, 2):
        pair = embsim.run_study(study, f"2026-01-0{day}").pairs[1]
        assert (pair["similarity"], pair["verdict"]) == (pytest.approx(expected.similarity), "different")
