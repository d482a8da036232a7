"""One source of a stream stops, which its whole volume hardly shows."""

import gzip
import json

import pyarrow as pa
import pytest

import embsim
from tests.streams import day, stream


def timeline(records, **options):
    return embsim.timeline(pa.Table.from_pylist(records), time_column="created", group_by="source", **options)


def sources(days, is_silent, every_nth=6, name="chat"):
    """One record in `every_nth` is from this source, but for the days, by number, on which it is silent."""
    records = []
    for record in stream(days):
        number, place = map(int, record["id"][1:].split("-"))
        if place % every_nth:
            records.append(record | {"source": "mail"})
        elif not is_silent(number):
            records.append(record | {"source": name})
    return records


def found(result):
    return [(incident.cause, incident.segment, incident.start, incident.end) for incident in result.incidents]


@pytest.mark.parametrize("every_nth", [6, 2])
def test_a_silent_source_is_one_incident_over_a_weekend_and_no_fall_or_jump(every_nth):
    result = timeline(sources(50, lambda number: 38 <= number <= 43, every_nth))
    assert found(result) == [("silent", "chat", str(day(38)), str(day(43)))]
    lost = len(sources(50, lambda _: False, every_nth)) - sum(period.documents for period in result.periods)
    [incident] = result.incidents
    assert (incident.kind, incident.documents) == ("volume", 0)
    assert incident.expected == pytest.approx(lost, rel=0.15)


@pytest.mark.parametrize(
    "is_silent",
    [lambda number: day(number).weekday() in (2, 5, 6), lambda number: number % 5 < 2, lambda number: number < 40],
    ids=["rests on some weekdays", "comes in bursts", "is new"],
)
def test_a_source_with_habits_of_its_own_does_not_alert(is_silent):
    assert found(timeline(sources(60, is_silent))) == []


def test_a_second_outage_alerts_again():
    result = timeline(sources(46, lambda number: number in (36, 43)))
    assert [incident.start for incident in result.incidents] == [str(day(36)), str(day(43))]


def test_a_retired_source_alerts_once_and_is_then_a_change(tmp_path):
    result = timeline(sources(75, lambda number: number >= 36, name="jo@example.com"), out=tmp_path)
    [incident] = result.incidents
    assert (incident.start, incident.lasting, incident.ongoing) == (str(day(36)), True, False)
    assert [change.incident for change in result.changes] == [incident.id]
    page = (tmp_path / "report.html").read_text()
    assert f"No records from {incident.segment}" in page
    assert "jo@example.com" not in page + (tmp_path / "results.json").read_text()


@pytest.mark.slow
def test_the_outlets_that_are_called_silent_sent_nothing_then(data):
    with gzip.open(data / "streams/health.en.jsonl.gz") as lines:
        records = list(map(json.loads, lines))
    silent = [incident for incident in timeline(records, every="week").incidents if incident.cause == "silent"]
    assert {"msnhealthnews", "goodhealth", "NBChealth", "nprhealth"} <= {incident.segment for incident in silent}
    for incident in silent:
        days = [record["created"][:10] for record in records if record["source"] == incident.segment]
        assert not any(incident.start <= sent <= incident.end for sent in days)
