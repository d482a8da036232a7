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
def test_thin_spaces_are_ordered_by_word_frequencies_with_one_warning(cli, file, sources, tmp_path, lines):
    outcome = cli("rank", file("target", topical_lines(lines)), *sources, "--json", "--out", tmp_path / "out")
    result = outcome.json
    assert (result["ranked_by"], result["warning_codes"]) == ("jensen_shannon", ["ranked-by-frequencies"])
    assert (result["pairs"][0]["b"], result["pairs"][0]["tied_with"], result["unscored"]) == ("domain0", [], [])
    assert "by word frequencies, is domain0" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(("options", "measure"), [({}, "heldout"), ({"relative": True}, "relative")])
def test_roomy_spaces_are_ordered_by_their_score(file, sources, options, measure):
    result = embsim.rank(file("target", topical_lines(1200)), sources, **SMALL, **options)
    scores = [getattr(pair, measure) for pair in result.pairs]
    assert (result.ranked_by, result.pairs[0].b, scores) == (measure, "domain0", sorted(scores, reverse=True))


def test_two_samples_of_one_domain_tie(file):
    target, *samples = (file(f"s{seed}", topical_lines(500 if seed else 60, seed)) for seed in range(3))
    assert len(embsim.rank(target, samples).pairs[0].tied_with) == 1


def test_another_language_names_no_winner(cli, file, sources):
    outcome = cli("rank", file("target", foreign(topical_lines(300))), *sources)
    assert (outcome.status, "No candidate can be called" in outcome.out) == (0, True)
    assert (outcome.err.count("warning:"), "--dictionary" in outcome.err) == (1, True)


@pytest.mark.parametrize("sizes", [(40, 1000), (150, 60), (1500, 1500)])
@pytest.mark.parametrize("function", [embsim.compare, lambda a, _, **options: embsim.embed(a, **options)])
def test_a_refusal_for_size_names_options_that_work(file, sizes, function):
    inputs = [file(f"c{seed}", topical_lines(size, seed)) for seed, size in enumerate(sizes)]
    with pytest.raises(InputError) as raised:
        function(*inputs, min_count=200)
    [(min_count, dim)] = re.findall(r"`min_count=(\d+)` with `dim=(\d+)` would work", str(raised.value))
    assert function(*inputs, min_count=int(min_count), dim=int(dim))
