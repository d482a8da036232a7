"""Against the authors' own programs, on real corpora."""

import pytest

import embsim

COUNTS = ("lines", "tokens", "vocabulary", "nonzero_counts", "total_count")


@pytest.mark.parametrize("section", ["paper", "other_settings", "cross_lingual"])
def test_spaces(reference, real_space, section):
    for name, expected in reference[section]["spaces"].items():
        found = real_space(name, **reference[section]["settings"]).summary()
        assert {key: found[key] for key in COUNTS} == {key: expected[key] for key in COUNTS}, name
        assert found["singular_values"][0] == pytest.approx(expected["first_singular_value"], rel=1e-4)
        assert found["singular_values"][-1] == pytest.approx(expected["last_singular_value"], rel=1e-4)


@pytest.mark.parametrize("section", ["paper", "other_settings"])
def test_pairs(reference, real_space, section):
    for expected in reference[section]["pairs"]:
        [pair] = embsim.compare(*(real_space(expected[side], **reference[section]["settings"]) for side in "ab")).pairs
        assert (pair.a, pair.b, pair.shared) == (expected["a"], expected["b"], expected["shared"])
        assert pair.cca == pytest.approx(expected["cca"], abs=0.001)
        assert pair.correlations[0] == pytest.approx(expected["first_correlation"], abs=0.002)


def test_a_corpus_built_again_scores_one_against_itself(data, real_space, engine):
    [pair] = embsim.compare(real_space("office.en"), data / "office.en.txt.gz", engine=engine).pairs
    assert pair.cca == pytest.approx(1, abs=1e-6)
