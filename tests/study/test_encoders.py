"""Studies with an encoder. A function stands in for the model that they name."""

import json
from pathlib import Path

import pytest

import embsim
from embsim.encoders.encoder import Encoder
from tests.encodings import bilingual
from tests.samples import SMALL, foreign, topical_lines, write_lines, write_records
from tests.streams import OUTAGE, adding, day, stream


@pytest.fixture(autouse=True)
def encoded(tmp_path, monkeypatch):
    texts = set()

    def model(batch):
        texts.update(batch)
        return bilingual(batch)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Encoder, "of", lambda given: given if isinstance(given, Encoder) else Encoder(given, model))
    return texts


def run(date, **study):
    Path("study.yaml").write_text(json.dumps({"store": "store", **study}))
    return embsim.run_study("study.yaml", date)


def test_languages_that_no_dictionary_links_are_bridged():
    english, other = topical_lines(1500, 1), foreign(topical_lines(1500, 2))
    corpora = {
        "en": {"path": str(write_lines(Path("en.txt"), english)), "language": "en"},
        "zz": {"path": str(write_lines(Path("zz.txt"), other)), "language": "zz"},
    }
    found = run(day(0), corpora=corpora, comparisons=[{"a": "en", "b": "zz"}], settings={"encoder": "model", **SMALL})
    [expected] = embsim.compare(english, other, encoder="model", **SMALL).pairs
    assert found.to_dict()["pairs"][0]["heldout"] == pytest.approx(expected.heldout)


def test_a_watch_finds_a_topic_by_words_and_vectors(encoded):
    records = stream(32, adding(OUTAGE, [31]))
    write_records(Path("tickets.jsonl"), records)
    corpora = {"tickets": {"path": "tickets.jsonl", "time_column": "created"}}
    night = run(day(31), corpora=corpora, watch=[{"corpus": "tickets", "encoder": "model"}])
    assert [alert.incident for alert in night.alerts] == [f"{day(31)}-topic"]
    assert {record["text"] for record in records} <= encoded
