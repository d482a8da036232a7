import random
import re
from itertools import combinations

import pytest

import embsim
from tests.samples import read_lines, write_lines

TABLE_7 = [0.940, 0.870, 0.864, 0.873, 0.866, 0.908]


@pytest.fixture(scope="module")
def halves(data):
    lines = read_lines(data / "linux.en.txt.gz")
    random.Random(0).shuffle(lines)
    return lines[::2], lines[1::2]


def test_ranking_for_linux(real_space):
    names = ["linux", "bible", "game", "commentary", "fiction", "office", "python"]
    pairs = embsim.rank(*(real_space(f"{name}.en") for name in names)).pairs
    by_heldout = sorted(pairs, key=lambda pair: -pair.heldout)
    assert [pair.b for pair in pairs[:2]] == [pair.b for pair in by_heldout[:2]] == ["python.en", "office.en"]
    assert (pairs[-1].b, {pair.b for pair in by_heldout[-2:]}) == ("bible.en", {"bible.en", "game.en"})


def test_a_little_of_the_targets_own_source_beats_much_of_another(data):
    python = read_lines(data / "python.en.txt.gz")
    random.Random(0).shuffle(python)
    result = embsim.rank(python[:26_000], {"own": python[-1200:], "linux": data / "linux.en.txt.gz"}, noise=False)
    assert [(pair.b, pair.verdict) for pair in result.pairs] == [("own", "same"), ("linux", "different")]


def test_amazon_agrees_with_table_7(real_space):
    names = ["books", "dvd", "electronics", "kitchen"]
    pairs = embsim.compare(*(real_space(f"amazon/{name}.en") for name in names)).pairs
    assert [pair.jensen_shannon for pair in pairs] == pytest.approx(TABLE_7, abs=0.02)
    ordered = sorted(zip((-pair.heldout for pair in pairs), combinations(names, 2), strict=True))
    assert {names for _, names in ordered[:2]} == {("books", "dvd"), ("electronics", "kitchen")}


def test_two_halves_have_a_relative_score_of_one(halves, tmp_path):
    paths = [write_lines(tmp_path / f"{number}.txt", lines) for number, lines in enumerate(halves)]
    assert embsim.compare(*paths, relative=True).pairs[0].relative == pytest.approx(1, abs=0.05)


def test_swapped_words_are_found(halves):
    swap = {"memory": "should", "should": "memory"}
    swapped = [re.sub(r"\b(memory|should)\b", lambda found: swap[found[0]], line.lower()) for line in halves[1]]
    [pair] = embsim.compare(halves[0], swapped, preset="paper").pairs
    top = {changed.word: changed for changed in pair.changed_words[:10]}
    assert swap.keys() <= top.keys()
    assert "must" in top["should"].neighbours_a
    assert "must" in top["memory"].neighbours_b


def test_a_target_that_shares_barely_enough_words_is_scored(data, tmp_path):
    target = write_lines(tmp_path / "music.txt", read_lines(data / "reviews/music.en.txt.gz")[:400])
    [pair] = embsim.rank(target, data / "reviews/video.en.txt.gz", preset="paper").pairs
    assert (pair.shared < 150, pair.cca > 0.7, abs(pair.heldout) < 0.5) == (True, True, True)
