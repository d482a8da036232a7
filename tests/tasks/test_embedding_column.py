"""Records that bring their own embeddings, with or without text."""

from collections import Counter

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

import embsim
from tests.encodings import by_spelling, embedded
from tests.samples import write_records
from tests.streams import day

OWN = {"embedding_column": "vector"}
USUAL = {"a": 150, "b": 150, "c": 100}
with_or_without_text = pytest.mark.parametrize("with_text", [True, False])


def drift(reference, new, **options):
    return embsim.drift(reference, new, permutations=99, **OWN, **options)


@with_or_without_text
def test_drift_finds_a_subject_that_only_the_vectors_show(with_text):
    reference = embedded(1, with_text, **USUAL)
    found = drift(reference, embedded(2, with_text, a=60, b=60, c=40, n=40), document_column="id")
    assert (found.different, found.features) == (True, "both" if with_text else "vectors")
    assert found.new_share_interval[0] < 0.2 < found.new_share_interval[1] < 0.35
    assert {example.id[0] for example in found.examples} == {"n"}
    assert not drift(reference, embedded(3, with_text, **USUAL)).different


def test_a_record_with_a_vector_counts_though_its_text_is_blank():
    new = [one | {"text": " "} if one["subject"] == "n" else one for one in embedded(2, a=60, b=60, c=40, n=40)]
    found = drift(embedded(1, **USUAL), new)
    assert found.different
    assert found.new_share == pytest.approx(0.2, abs=0.07)


def test_words_still_count_beside_vectors():
    new = [one | {"text": f"outage {one['text']}"} if at % 5 else one for at, one in enumerate(embedded(2, **USUAL))]
    found = drift(embedded(1, **USUAL), new)
    assert (found.different, found.new_words[0]) == (True, "outage")


def test_every_format_and_engine_gives_one_answer(tmp_path, engine):
    sides = embedded(1, **USUAL), embedded(2, **USUAL, n=8)
    expected = drift(*sides)
    for suffix, write in {"parquet": pa.parquet.write_table, "arrow": pa.feather.write_feather}.items():
        write(pa.Table.from_pylist(sides[0]), tmp_path / f"old.{suffix}")
        found = drift(tmp_path / f"old.{suffix}", write_records(tmp_path / "new.jsonl", sides[1]), engine=engine)
        assert (found.p_value, found.new_share) == pytest.approx((expected.p_value, expected.new_share))


@pytest.mark.parametrize(
    ("vector", "message"),
    [
        ([1.0, 2.0], "new.jsonl.* has 2 numbers in 'vector', where most have 24"),
        ([float("nan")] * 24, "new.jsonl.* has NaN"),
        ([None] * 24, "new.jsonl.* has NaN, null"),
        ("1 2 3", "new.jsonl.* no plain list of numbers"),
    ],
)
def test_a_bad_vector_is_refused(tmp_path, vector, message):
    records = embedded(2, **USUAL)
    records[77]["vector"] = vector
    with pytest.raises(embsim.InputError, match=message):
        drift(embedded(1, **USUAL), write_records(tmp_path / "new.jsonl", records))


def test_vectors_of_two_models_are_refused():
    shorter = [one | {"vector": one["vector"][:8]} for one in embedded(2, **USUAL)]
    for task in (embsim.drift, embsim.rank, embsim.select):
        with pytest.raises(embsim.InputError, match="8 numbers and some 24"):
            task(embedded(1, **USUAL), shorter, **OWN)


def test_a_column_and_an_encoder_are_refused_together():
    with pytest.raises(embsim.InputError, match="not both"):
        drift(embedded(1, **USUAL), embedded(2, **USUAL), encoder=by_spelling)


@with_or_without_text
def test_select_follows_the_subjects_of_the_vectors(with_text, engine, tmp_path):
    target = write_records(tmp_path / "target.jsonl", embedded(1, with_text, a=70, b=30))
    pool = write_records(tmp_path / "pool.jsonl", embedded(2, with_text, a=200, b=200, c=300, d=300, e=300, f=300))
    picked = embsim.select(target, pool, documents=100, engine=engine, **OWN).to_pandas()
    assert [Counter(picked["subject"])[name] for name in "ab"] == pytest.approx([70, 30], abs=5)
    assert len(picked["vector"][0]) == 24


@with_or_without_text
def test_rank_puts_a_small_sample_of_the_targets_source_first(with_text):
    candidates = {
        "other": embedded(2, with_text, d=400, e=400),
        "half": embedded(3, with_text, a=400, d=400),
        "own": embedded(4, with_text, a=30, b=30),
    }
    ranking = embsim.rank(embedded(1, with_text, a=200, b=200), candidates, **OWN)
    assert [pair.b for pair in ranking.pairs] == ["own", "half", "other"]
    assert ranking.pairs[0].vector_similarity == pytest.approx(1, abs=0.08)
    assert ranking.pairs[2].verdict == "different"
    assert "own" in ranking._repr_html_()


def test_rank_does_not_mind_that_a_model_crowds_its_vectors_together():
    def ranked(offset):
        target, other = (
            [one | {"vector": [*one["vector"], offset]} for one in records]
            for records in (embedded(1, False, a=200, b=200), embedded(2, False, a=200, d=200))
        )
        return embsim.rank(target, {"other": other}, **OWN).pairs[0]

    plain, crowded = ranked(0.0), ranked(30.0)
    assert (plain.verdict, crowded.verdict) == ("different", "different")
    assert crowded.vector_similarity == pytest.approx(plain.vector_similarity, abs=0.05)


@with_or_without_text
def test_timeline_finds_the_records_of_a_new_subject(with_text):
    records = [
        one | {"created": str(day(number))}
        for number in range(33)
        for one in embedded(number, with_text, a=40, b=40, c=40, n=25 * (number == 31))
    ]
    timeline = embsim.timeline(pa.Table.from_pylist(records), time_column="created", **OWN)
    [topic] = [incident for incident in timeline.incidents if incident.kind == "topic"]
    assert (str(topic.start), topic.documents) == (str(day(31)), pytest.approx(25, abs=5))
    assert {example.id[0] for example in topic.examples} == {"n"}
