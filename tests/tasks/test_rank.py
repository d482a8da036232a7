import re

import pytest

import embsim
from embsim import InputError
from tests.samples import SMALL, foreign, topical_lines, write_lines


@pytest.fixture
def file(tmp_path):
    return lambda name, lines: write_lines(tmp_path / f"{name}.txt", lines)


@pytest.fixture
def sources(file):
    return [file(f"domain{domain}", topical_lines(1200, domain + 1, domain)) for domain in (2, 0, 1)]


@pytest.mark.parametrize("lines", [60, 1000])
def test_the_targets_own_domain_wins_however_little_there_is_of_it(cli, file, sources, tmp_path, lines):
    own = file("own", topical_lines(lines, 9))
    target = file("target", topical_lines(1200))
    result = cli("rank", target, sources[0], own, sources[2], "--json", "--out", tmp_path / "out").json
    best = result["pairs"][0]
    assert (result["ranked_by"], best["b"], best["tied_with"], result["unscored"]) == ("similarity", "own", [], [])
    assert "Nearest to target is own" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(("options", "measure"), [({}, "similarity"), ({"relative": True}, "relative")])
def test_candidates_are_ordered_by_the_score_that_is_named(file, sources, options, measure):
    result = embsim.rank(file("target", topical_lines(1200)), sources, **SMALL, **options)
    scores = [getattr(pair, measure) for pair in result.pairs]
    assert (result.ranked_by, result.pairs[0].b, scores) == (measure, "domain0", sorted(scores, reverse=True))


def test_vector_files_go_by_heldout_and_say_so(file, sources, tmp_path):
    embsim.export(embsim.embed(sources[1]), tmp_path / "domain0.vec")
    result = embsim.rank(file("target", topical_lines(1200)), sources[0], tmp_path / "domain0.vec")
    assert (result.ranked_by, result.pairs[0].b) == ("heldout", "domain0")
    assert result.warnings[0].code == "ranked-by-heldout"


def test_text_that_a_candidate_shares_with_the_target_does_not_count(engine):
    target, other = topical_lines(1200), topical_lines(600, 1, domain=1)
    candidates = {"copy": target[:900], "padded": other + target[:600], "plain": other, "own": topical_lines(300, 2)}
    pairs = {pair.b: pair for pair in embsim.rank(target, candidates, engine=engine).pairs}
    assert (next(iter(pairs)), list(pairs)[-1]) == ("own", "copy")
    assert (pairs["copy"].verdict, pairs["copy"].similarity, pairs["copy"].shared_text) == ("same", None, 1)
    [unshared] = embsim.compare(target[600:], other).pairs
    assert pairs["padded"].similarity == pytest.approx(unshared.similarity, abs=1e-6)
    tokens = [len(" ".join(lines).split()) for lines in (target[:600], other)]
    assert pairs["padded"].shared_text == pytest.approx(tokens[0] / sum(tokens), abs=0.002)
    assert [warning.code for warning in pairs["padded"].warnings] == ["shared-text"]


def test_shared_text_is_found_beyond_the_fingerprints_that_are_kept(monkeypatch):
    monkeypatch.setattr("embsim.corpus.fingerprinting._MOST_LINES", 600)
    target, other = topical_lines(3000), topical_lines(1000, 1, domain=1)
    padded, plain = sorted(embsim.rank(target, {"a": other + target[:1000], "b": other}).pairs, key=lambda p: p.b)
    assert padded.shared_text == pytest.approx(0.5, abs=0.08)
    assert padded.similarity_interval[0] < plain.similarity < padded.similarity_interval[1]


def test_a_saved_space_that_holds_the_target_gets_no_flattering_score():
    target = topical_lines(1200)
    [pair] = embsim.compare(target, embsim.embed(topical_lines(600, 1, domain=1) + target[:600])).pairs
    assert (pair.verdict, pair.similarity) == ("unknown", None)


def test_two_samples_of_one_domain_tie(file):
    target, *samples = (file(f"s{seed}", topical_lines(500 if seed else 60, seed)) for seed in range(3))
    assert len(embsim.rank(target, samples).pairs[0].tied_with) == 1


def test_another_language_is_not_scored_and_the_others_go_on(cli, file, sources):
    other = file("other", foreign(topical_lines(900)))
    result = cli("rank", file("target", topical_lines(1200)), other, *sources, "--json").json
    [unscored] = result["unscored"]
    assert (len(result["pairs"]), unscored["b"], "--dictionary" in unscored["reason"]) == (3, "other", True)
    for command in ("compare", "test", "words"):
        outcome = cli(command, sources[0], other)
        assert (outcome.status, "in different languages" in outcome.err) == (2, True)


@pytest.mark.parametrize("sizes", [(40, 1000), (150, 60), (1500, 1500)])
@pytest.mark.parametrize("function", [embsim.compare, lambda a, _, **options: embsim.embed(a, **options)])
def test_a_refusal_for_size_names_options_that_work(file, sizes, function):
    inputs = [file(f"c{seed}", topical_lines(size, seed)) for seed, size in enumerate(sizes)]
    with pytest.raises(InputError) as raised:
        function(*inputs, min_count=200)
    [(min_count, dim)] = re.findall(r"`min_count=(\d+)` with `dim=(\d+)` would work", str(raised.value))
    assert function(*inputs, min_count=int(min_count), dim=int(dim))
