"""A selection follows its target's mix of subjects, and says where the pool cannot."""

from collections import Counter

import numpy as np
import pytest

import embsim
from embsim.tasks.select.ordering import Histograms
from tests.samples import topical_lines

SUBJECTS = ("x", "y", "z")


def on(subject, count, seed):
    """Half of each line's words are the subject's own, and start with its letter."""
    own = topical_lines(count, seed, domain=ord(subject), size=60, topics=1)
    common = topical_lines(count, seed + 1000, size=200, topics=1)
    return [f"{subject}{line.replace(' ', ' ' + subject)} {other}" for line, other in zip(own, common, strict=True)]


TARGET = [*on("x", 120, 1), *on("y", 60, 2), *on("z", 20, 3)]


def pool_of(**sizes):
    sizes = {"q": 900, "r": 900, "s": 900, **sizes}
    return [{"text": text, "subject": name} for name, size in sizes.items() for text in on(name, size, ord(name))]


def picked(result):
    return Counter(result.to_pandas()["subject"])


def test_the_picks_follow_the_targets_shares_at_any_budget():
    pool = pool_of(x=600, y=600, z=600)
    for budget in (30, 300):
        result = embsim.select(TARGET, pool, documents=budget)
        assert [picked(result)[name] / budget for name in SUBJECTS] == pytest.approx([0.6, 0.3, 0.1], abs=0.035)
    assert [{word[0] for word in subject.words} for subject in result.coverage] == [{"x"}, {"y"}, {"z"}]
    assert [subject.target_share for subject in result.coverage] == pytest.approx([0.6, 0.3, 0.1], abs=0.01)
    assert [subject.documents for subject in result.coverage] == [picked(result)[name] for name in SUBJECTS]
    assert (result.without_subject, any(subject.thin for subject in result.coverage)) == (0, False)


def test_a_subject_that_the_pool_lacks_is_named_and_not_filled_with_others():
    result = embsim.select(TARGET, pool_of(x=600, z=600), documents=300)
    assert [subject.thin for subject in result.coverage] == [False, True, False]
    assert picked(result)["x"] + picked(result)["z"] >= 280
    assert "too few documents on 1 of the target's 3 subjects: y" in result._repr_html_().replace("&#39;", "'")


def test_a_budget_is_filled_and_what_fits_no_subject_is_counted():
    result = embsim.select(TARGET, pool_of(x=120, y=60, z=20), documents=800)
    assert (result.documents, [picked(result)[name] for name in SUBJECTS]) == (800, [120, 60, 20])
    assert result.without_subject == pytest.approx(600, abs=100)


def test_without_a_budget_it_stops_near_the_end_of_the_targets_kind():
    result = embsim.select(TARGET, pool_of(x=360, y=180, z=60))
    assert (result.budget, 400 <= result.documents <= 700) == ("auto", True)
    assert result.similarity["selected"] == max(point["selected"] for point in result.curve)
    assert result.curve[-1]["documents"] == 3300


def test_a_tiny_target_needs_a_budget():
    with pytest.raises(embsim.InputError, match="Give `documents` or `tokens`"):
        embsim.select(TARGET[:3], pool_of(x=50))
    for size in (1, 3):
        assert picked(embsim.select(TARGET[:size], pool_of(x=50), documents=5))["x"] >= 4


def test_histograms_give_ranks_and_values_as_sorting_does():
    values = np.random.default_rng(0).standard_t(3, 20_000) * 3
    group = np.zeros(1, int)
    histograms = Histograms.of(values[::2], group, 1) + Histograms.of(values[1::2], group, 1)
    falling = np.sort(values)[::-1]
    ranks = histograms.ranks(falling, group)
    assert (np.diff(ranks) > 0).all()
    assert ranks == pytest.approx(np.arange(len(values)), abs=15)
    assert histograms.values_at(np.arange(500, 19_500, 500)) == pytest.approx(falling[500:19_500:500], abs=0.03)
