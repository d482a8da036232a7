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


def test_a_small_source_alerts_once_enough_records_are_overdue():
    result = timeline(sources(50, lambda number: number >= 35, every_nth=45))
    [incident] = result.incidents
    assert (incident.cause, incident.last_seen) == ("silent", str(day(34)))
    assert str(day(36)) <= incident.start <= str(day(39))
    lost = len(sources(50, lambda _: False, 45)) - sum(period.documents for period in result.periods)
    assert incident.expected == pytest.approx(lost, rel=0.2)


def test_a_pause_in_the_past_only_delays_the_alert():
    result = timeline(sources(50, lambda number: number == 22 or number >= 35))
    assert found(result) in ([("silent", "chat", str(day(start)), str(day(49)))] for start in (37, 38))


@pytest.mark.parametrize("back_on", [60, 99])
def test_the_answer_names_a_source_for_as_long_as_it_is_silent(back_on, tmp_path):
    result = timeline(sources(70, lambda number: 36 <= number < back_on), out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert found(result) == [("silent", "chat", str(day(36)), str(day(min(back_on, 70) - 1)))]
    assert ("is normal for" in page) == (back_on == 60)
    assert ("no longer alerts: since Tuesday 2026-02-10, no records from chat" in page) == (back_on == 99)


@pytest.mark.parametrize(
    ("is_lost", "segment"), [(lambda place: place % 3 and place % 5, "mail"), (lambda place: place >= 70, None)]
)
def test_a_fall_names_a_source_only_if_the_others_are_as_usual(is_lost, segment):
    def is_kept(record):
        number, place = map(int, record["id"][1:].split("-"))
        return number != 38 or not is_lost(place)

    result = timeline(list(filter(is_kept, sources(42, lambda _: False, every_nth=3))))
    assert found(result) == [("fall", segment, str(day(38)), str(day(38)))]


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
@pytest.mark.parametrize(
    ("every", "since", "stopped_earlier"), [("week", "2011", {"msnhealthnews"}), ("day", "2014-06", set())]
)
def test_the_outlets_that_are_called_silent_sent_nothing_then(data, every, since, stopped_earlier):
    with gzip.open(data / "streams/health.en.jsonl.gz") as lines:
        records = [record for record in map(json.loads, lines) if record["created"] >= since]
    silent = [incident for incident in timeline(records, every=every).incidents if incident.cause == "silent"]
    assert stopped_earlier <= {incident.segment for incident in silent}
    stopped_for_good = {"goodhealth", "NBChealth", "nprhealth", "nytimeshealth", "wsjhealth"}
    assert stopped_for_good <= {incident.segment for incident in silent if incident.end >= "2015"}
    for incident in silent:
        days = [record["created"][:10] for record in records if record["source"] == incident.segment]
        assert not any(incident.start <= sent <= incident.end for sent in days)
