import json
import logging
import re
from dataclasses import replace

import numpy as np
import pytest

import embsim
from embsim.report.page import stamp_of
from embsim.study import dictionaries
from embsim.study.model import Routes
from embsim.study.view import StudyView
from tests.samples import SMALL, foreign, random_space, rotated_copy, topical_lines, write_lines

HUB = random_space(300, 12)


def language(name, seed):
    """A few of its words are spelled as in the hub."""
    spelled = (word if row < 25 else name.replace("-", "") + word for row, word in enumerate(HUB.words))
    return replace(rotated_copy(HUB, 0.1 + seed / 50, seed)[0], words=tuple(spelled), name=name)


@pytest.fixture
def study(tmp_path):
    def write(names, declared, comparisons=({"a": "*", "b": "*"},)):
        spaces = {name: language(name, seed) for seed, name in enumerate(names)}
        for name, space in spaces.items():
            embsim.export(space, tmp_path / f"{name}.vec")
            write_lines(tmp_path / f"en-{name}", map(" ".join, zip(HUB.words, space.words, strict=True)))
        corpora = {name: {"path": f"{name}.vec", "language": name} for name in names}
        content = {"store": "store", "corpora": corpora, "dictionaries": declared, "comparisons": comparisons}
        (tmp_path / "study.yaml").write_text(json.dumps(content))
        return tmp_path / "study.yaml", spaces

    return write


def test_the_route_has_the_fewest_pivots():
    routes = Routes(["de-fr", "fr-es", "en-de", "en-pt-BR", "es-it", "it-de", "de-it"])
    assert [(leg.key, leg.reverse) for leg in routes.between("pt-BR", "fr")] == [
        ("en-pt-BR", True),
        ("en-de", False),
        ("de-fr", False),
    ]
    assert [leg.key for leg in routes.between("de", "it")] == ["de-it"]
    assert routes.between("de", "cs") is None


def test_a_pivot_gives_what_the_composed_pairs_give(study, tmp_path):
    file, spaces = study(["de", "pt-BR"], {"en-de": "en-de", "en-pt-BR": "en-pt-BR"})
    rng = np.random.default_rng(0)
    legs = [
        [*zip(HUB.words, s.words, strict=True), *zip(rng.choice(HUB.words, 40), rng.choice(s.words, 40), strict=True)]
        for s in spaces.values()
    ]
    write_lines(tmp_path / "en-de", (f"{en.upper()} {de}" for en, de in legs[0]))
    write_lines(tmp_path / "en-pt-BR", (f"{pt} {en}" for en, pt in legs[1]))  # the wrong way round
    [pair] = embsim.run_study(file).pairs
    composed = [(de, pt) for first, de in legs[0] for second, pt in legs[1] if first == second]
    [expected] = embsim.compare(*spaces.values(), dictionary=composed).pairs
    assert (pair["shared"], pair["heldout"]) == (expected.shared, pytest.approx(expected.heldout, abs=1e-4))
    assert (pair["pivots"], pair["warning_codes"]) == (["en"], ["dictionary-reversed", "composed-dictionary"])


def test_the_report_is_not_drawn_again_for_another_engine(study):
    file, _ = study(["en", "de", "es"], {"en-de": "en-de", "en-es": "en-es"}, [{"a": "de", "b": "es"}])
    first = {"command": "run", **embsim.run_study(file).to_dict()}
    on_spark = first | {"inputs": [each | {"engine": "spark"} for each in first["inputs"]]}
    rescored = first | {"pairs": [each | {"heldout": 0.5} for each in first["pairs"]]}
    assert stamp_of(StudyView(on_spark)) == stamp_of(StudyView(first)) != stamp_of(StudyView(rescored))


def test_a_wrong_key_is_not_blamed_on_the_file(study, tmp_path):
    file, spaces = study(["en", "de"], {"de-en": "en-de"}, [{"a": "en", "b": "de"}])
    write_lines(tmp_path / "en-de", map(" ".join, zip(spaces["en"].words, spaces["de"].words, strict=True)))
    [warning] = embsim.run_study(file).pairs[0]["warnings"]
    assert "runs the other way than its key says, so it was reversed." in warning


def test_an_induced_dictionary_is_made_once_and_always_owned_up_to(study, monkeypatch):
    declared = {"en-de": {"induce": ["de", "en"]}, "en-es": {"induce": ["en", "es"]}}
    file, _ = study(["en", "de", "es"], declared, [{"a": "de", "b": "es"}])
    run = embsim.run_study(file)
    [pair] = run.pairs
    assert pair["heldout"] > 0.9
    assert list(run.to_pandas()["dictionary"]) == ["induced and composed"]
    assert re.search(r"en-de was induced from en and de, with a trust of [01]\.\d\d", pair["warnings"][0])
    assert pair["warning_codes"] == ["induced-dictionary", "induced-dictionary", "composed-dictionary"]
    monkeypatch.delattr(dictionaries, "dictionary_between")
    file.write_text(file.read_text().replace('"a": "de"', '"a": "*"'))
    again = embsim.run_study(file)
    assert (again.status, [each["warning_codes"][0] for each in again.pairs]) == (0, ["induced-dictionary"] * 2)


def test_a_dictionary_that_fails_takes_only_its_own_pairs(study, tmp_path):
    file, _ = study(["en", "de", "es", "it"], {"en-de": "en-de", "en-es": {"induce": ["en", "es"]}, "en-it": "gone"})
    embsim.export(rotated_copy(random_space(300, 12, seed=5))[0], tmp_path / "es.vec")
    run = embsim.run_study(file)
    assert (run.status, [(pair["a"], pair["b"]) for pair in run.pairs]) == (1, [("en", "de")])
    assert all(("No dictionary was found" if "es" in (e.a, e.b) else "gone") in e.reason for e in run.unscored)


def test_mistakes_in_an_induced_dictionary(study):
    file, _ = study(["en", "de"], {"en-de": {"induce": ["en", "dee"]}, "en-fr": {"induce": ["en", "de"]}, "a-b": [3]})
    with pytest.raises(embsim.InputError, match=r"(?s)must be a path.*Did you mean 'de'.*each language of en-fr"):
        embsim.run_study(file)


def test_many_pairs_are_the_same_on_spark_and_each_space_is_sent_once(study, tmp_path, spark, monkeypatch, caplog):
    names = [letter * 2 for letter in "abcdfghijkl"]
    file, spaces = study(names, {f"en-{name}": f"en-{name}" for name in names})
    sent, broadcast = [], spark.sparkContext.broadcast
    monkeypatch.setattr(spark.sparkContext, "broadcast", lambda value: sent.append(value) or broadcast(value))
    with caplog.at_level(logging.DEBUG, "embsim"):
        on_spark = embsim.run_study(file, engine="spark")
    assert (on_spark.engine, len(on_spark.pairs), len(sent)) == ("spark", 55, 22)
    assert "Pair 55 of 55" in caplog.text
    file.write_text(file.read_text().replace('"store": "store"', '"store": "other"'))
    assert embsim.run_study(file, engine="local").pairs == on_spark.pairs
    embsim.export(language("aa", 20), tmp_path / "aa.vec")
    embsim.run_study(file)
    assert len(list((tmp_path / "other/pairs").iterdir())) == 55 + 10

    inputs = [replace(each, words=HUB.words) for each in spaces.values()] + [spaces["aa"]]
    inputs[-1] = replace(inputs[-1], words=tuple("q" + word for word in HUB.words), name="apart")
    local, shared_out = (embsim.compare(*inputs, engine=engine) for engine in ("local", "spark"))
    assert (shared_out.engine, len(local.unscored)) == ("spark", 11)
    assert replace(shared_out, engine="local") == local


@pytest.mark.parametrize("noise", [None, True])
def test_the_verdict_is_that_of_compare_and_noise_is_measured_only_if_asked(tmp_path, noise):
    lines = topical_lines(1500)
    words = sorted({word for line in lines for word in line.split()})
    a, b = write_lines(tmp_path / "a.txt", lines), write_lines(tmp_path / "b.txt", foreign(topical_lines(1500, 1)))
    dictionary = write_lines(tmp_path / "en-de", map(" ".join, zip(words, foreign(words), strict=True)))
    content = {
        "store": "store",
        "settings": SMALL,
        "corpora": {"a": {"path": "a.txt", "language": "en"}, "b": {"path": "b.txt", "language": "de"}},
        "dictionaries": {"en-de": "en-de"},
        "comparisons": [{"a": "a", "b": "b", "noise": noise}],
    }
    (tmp_path / "study.yaml").write_text(json.dumps(content))
    [pair] = embsim.run_study(tmp_path / "study.yaml").pairs
    [expected] = embsim.compare(a, b, dictionary=dictionary, **SMALL).pairs
    assert (pair["verdict"], pair["relative"]) == ("close", pytest.approx(expected.relative))
    assert pair["one_domain"] == (pytest.approx(expected.one_domain) if noise else None)
