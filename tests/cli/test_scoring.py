import numpy as np
import pytest

import embsim
from tests.samples import SMALL, SMALL_FLAGS, topical_lines, write_lines

KEYS = {"a", "b", "shared", "cca", "correlations", "chance", "heldout", "heldout_interval", "jensen_shannon"}


def test_rank_builds_each_space_once_and_lists_last_what_it_cannot_judge(cli, corpora, tmp_path):
    news, more_news, law = corpora
    outcome = cli("rank", news, law, write_lines(tmp_path / "note.txt", ["too short"]), more_news, *SMALL_FLAGS)
    assert outcome.out.startswith("Nearest to news is more-news (similarity")
    assert outcome.err.count(" news: SVD") == 1
    assert outcome.out.splitlines()[-1].split()[:3] == ["3", "note", "unknown"]


def test_compare_prints_a_matrix_and_saves_the_joint_spaces(cli, corpora, tmp_path):
    outcome = cli("compare", *corpora, "--joint", "--out", tmp_path, *SMALL_FLAGS)
    assert outcome.out.startswith("Verdicts on 3 pairs: 1 same, 2 different.")
    assert outcome.out.split("\n\n")[1].split()[:4] == ["similarity", "news", "more-news", "law"]
    assert embsim.load(tmp_path / "joint/law").dim == 10


def test_equal_size_and_relative(cli, corpora, tmp_path):
    small = write_lines(tmp_path / "small.txt", topical_lines(900, seed=7))
    result = cli("compare", corpora[0], small, "--equal-size", "--relative", "--json", *SMALL_FLAGS).json
    first, second = (summary["tokens"] for summary in result["inputs"])
    assert abs(first - second) < 20
    assert result["pairs"][0].keys() > KEYS
    assert result["pairs"][0]["relative"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("model", ["cbow", "skipgram"])
def test_word2vec_models_repeat_and_see_the_domain(corpora, model):
    settings = {**SMALL, "model": model, "epochs": 30}
    space = embsim.embed(corpora[0], **settings)
    np.testing.assert_array_equal(space.vectors, embsim.embed(corpora[0], **settings).vectors)
    same, other = embsim.rank(space, *corpora[1:], **settings).pairs
    assert same.b == "more-news"
    assert same.heldout > other.heldout + 0.3
