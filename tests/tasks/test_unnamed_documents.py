"""`drift`, `test` and `words` on pages that were saved as plain lines."""

from functools import cache

import numpy as np

import embsim
from tests.samples import SMALL, foreign, topical_lines, words, write_lines, write_records

SUBJECT_WORDS = np.array([f"s{word}" for word in words(1500)])


@cache
def pages(seed, count=50, lines=30, domain=0):
    """Every line ends in three of the ten words of its page's subject."""
    rng = np.random.default_rng([seed, 3])
    subjects = np.repeat(rng.choice(SUBJECT_WORDS, (count, 10)), lines, axis=0)
    common = topical_lines(count * lines, seed, domain)
    return [" ".join([line, *rng.choice(subject, 3)]) for line, subject in zip(common, subjects, strict=True)]


def shuffled(lines):
    return np.random.default_rng(0).permutation(lines).tolist()


def drift(*sides, **options):
    return embsim.drift(*sides, permutations=99, **options)


def test_drift_between_sets_of_pages():
    by_lines, found = drift(shuffled(pages(0)), shuffled(pages(1))), drift(pages(0), pages(1))
    assert (by_lines.different, by_lines.unit in ("line", "record")) == (True, True)
    assert (found.different, found.unit, found.reason, found.p_value > 0.05) == (False, "stretch", None, True)
    other = drift(pages(0), [f"{line} outage" for line in pages(1, domain=1)])
    assert (other.different, other.unit, other.p_value <= 0.05) == (True, "stretch", True)
    assert "outage" in other.new_words


def test_too_few_pages_leave_it_open(cli, tmp_path):
    sides = [write_lines(tmp_path / f"{seed}.txt", pages(seed, 4, 60)) for seed in (0, 1)]
    found = embsim.drift(*sides)
    assert (found.different, found.new_words, "`document_column`" in found.reason) == (None, (), True)
    assert "It is not known whether" in cli("drift", *sides, "--out", tmp_path / "out").out


def test_the_names_of_files_change_no_figure(tmp_path):
    found = []
    for names in ("abc", "cab"):
        for part, name in enumerate(names):
            write_lines(tmp_path / names / f"{name}.txt", pages(1)[500 * part : 500 * part + 500])
        found.append(drift(pages(0), tmp_path / names))
    assert (found[0].p_value, found[0].new_share_interval) == (found[1].p_value, found[1].new_share_interval)


def test_segments_and_their_mix(tmp_path):
    def table(seed, third):
        shelves = np.repeat(np.random.default_rng(seed).choice(["x", "y"], 50), 30)
        rows = [{"text": line, "shelf": shelf} for line, shelf in zip(pages(seed), shelves, strict=True)]
        rows[700:700] = [{"text": line, "shelf": "z"} for line in third]
        return write_records(tmp_path / f"{seed}.jsonl", rows)

    found = drift(table(0, pages(2, 1)), table(1, pages(3, 1)), group_by="shelf")
    outcomes = {segment.name: segment.different for segment in found.segments}
    assert (found.mix.different, any(outcomes.values()), outcomes["z"]) == (False, False, None)


def test_a_pages_words_are_not_counted_as_a_surge(monkeypatch):
    monkeypatch.setattr("embsim.tasks.drift.sides.SAMPLE_DOCUMENTS", 1500)
    found = drift(pages(0, 50, 100), pages(1, 50, 100))
    assert (found.different, "random sample" in found.notes[0]) == (False, True)


def test_the_papers_reshuffles_stay_but_do_not_decide():
    options = {"permutations": 3, "preset": "paper", **SMALL}
    found = embsim.permutation_test(pages(0), pages(1), **options)
    assert (found.different, found.unit, found.reshuffled, len(found.null_cca)) == (False, "stretch", "line", 3)
    by_lines = embsim.permutation_test(shuffled(pages(0)), shuffled(pages(1)), **options)
    assert (by_lines.unit, by_lines.null_cca, by_lines.p_value) == ("line", found.null_cca, found.p_value_heldout)
    other = embsim.permutation_test(pages(0), pages(1, domain=1), **options)
    assert (other.different, other.p_value <= 0.05) == (True, True)


def test_a_preset_keeps_halves_of_lines_for_compare_only():
    sides = pages(0), pages(1)
    by_lines, by_preset, by_stretches = (
        embsim.compare(*given, **options, **SMALL).pairs[0]
        for given, options in ((map(shuffled, sides), {}), (sides, {"preset": "paper"}), (sides, {}))
    )
    assert by_stretches.one_domain < by_preset.one_domain == by_lines.one_domain
    assert embsim.words(*sides, preset="paper", hide_text=True, **SMALL).significant == 0


def test_a_topic_at_the_end_of_independent_lines():
    found = drift(topical_lines(600), topical_lines(400, 1) + foreign(topical_lines(100, size=30, topics=1)))
    assert (found.different, found.unit == "stretch", found.new_words[0][0]) == (True, False, "z")
