"""`timeline` on a generated stream, whose incidents are known."""

import csv
import random

import numpy as np
import pyarrow as pa
import pytest

import embsim
from embsim.measures.streams.topics import usual_rates
from tests.samples import write_lines, write_records
from tests.streams import FAULTS, OUTAGE, RECALL, about, adding, day, ordinary, stream


def timeline(records, **options):
    return embsim.timeline(pa.Table.from_pylist(records), time_column="created", **options)


def begun(result):
    return [(incident.cause, incident.start) for incident in result.incidents]


def listed(result, incident):
    return {row["id"] for row in result.records.to_pylist() if row["incident"] == incident.id}


@pytest.fixture(scope="module")
def outage():
    return stream(48, adding(OUTAGE, range(35, 40)))


def test_an_ordinary_stream_is_learnt_in_28_days_and_no_weekend_alerts():
    result = timeline(stream(70))
    assert (result.incidents, result.changes, result.learning) == ((), (), False)
    assert [period.learning for period in result.periods] == [True] * 28 + [False] * 42
    assert [period.documents for period in result.periods] == [len(ordinary(number)) for number in range(70)]
    assert result.periods[-1].expected == pytest.approx(60, rel=0.2)


def test_a_gap_does_not_start_the_learning_again():
    records = [record for number in (*range(20), *range(60, 70)) for record in ordinary(number)]
    result = timeline(records)
    assert next(period.start for period in result.periods if not period.learning) == str(day(68))


def test_a_short_stream_says_that_it_is_learning(cli, tmp_path):
    outcome = cli("timeline", write_records(tmp_path / "t.jsonl", stream(9)), "--time-column", "created")
    assert "still learning what is normal for t, from 9 of 28 days" in " ".join(outcome.out.split())


@pytest.mark.parametrize("cause", FAULTS)
def test_a_broken_feed_is_named_on_its_first_day_and_is_no_topic(cause):
    result = timeline(stream(39, {36: FAULTS[cause]}))
    assert begun(result) == [(cause, str(day(36)))]
    [incident] = result.incidents
    assert incident.kind == ("volume" if cause in ("missing", "fall", "jump") else "quality")
    assert (incident.end, incident.ongoing) == (str(day(36)), False)


def test_a_topic_of_five_days_is_one_incident_with_all_its_records(outage):
    result = timeline(outage, group_by="product")
    [incident] = result.incidents
    planted = {record["id"] for record in outage if record["id"].startswith("login")}
    assert (incident.kind, incident.start, incident.end) == ("topic", str(day(35)), str(day(39)))
    assert [period.alerts for period in result.periods if period.alerts] == [(incident.id,)]
    assert (set(incident.words[:6]), incident.segment) == (set(OUTAGE), "phones")
    assert listed(result, incident) >= planted
    assert len(listed(result, incident)) == incident.documents <= 1.05 * len(planted)
    assert incident.share == incident.documents / sum(period.documents for period in result.periods[35:40])
    assert {example.id for example in incident.examples} <= planted


def test_a_period_is_not_judged_by_its_future(outage):
    early = timeline([record for record in outage if record["created"] < str(day(37))])
    assert early.periods == timeline(outage).periods[:37]
    assert early.incidents[0].ongoing


def test_engines_files_and_order_change_nothing(outage, engine, tmp_path):
    shuffled = random.Random(0).sample(outage, len(outage))
    for part in range(3):
        write_records(tmp_path / f"tickets/{part}.jsonl", shuffled[part::3])
    result = embsim.timeline(tmp_path / "tickets", time_column="created", engine=engine)
    expected = timeline(outage)
    assert (result.periods, result.incidents) == (expected.periods, expected.incidents)
    assert result.records["id"].equals(expected.records["id"])


def test_two_topics_in_one_day_are_two_incidents():
    result = timeline(stream(38, {36: lambda usual: usual + about(OUTAGE, 36, 25) + about(RECALL, 36, 20)}))
    assert [set(incident.words[:6]) for incident in result.incidents] == [set(OUTAGE), set(RECALL)]
    assert [incident.documents for incident in result.incidents] == [25, 20]


def test_a_topic_that_grows_again_has_a_rise_and_no_second_alert():
    result = timeline(stream(40, adding(OUTAGE, [35, 36, 37], 15) | adding(OUTAGE, [38], 60)))
    assert [incident.rises for incident in result.incidents] == [(str(day(38)),)]


def test_a_lasting_topic_is_listed_once_and_then_normal():
    result = timeline(stream(75, adding(OUTAGE, range(35, 75))))
    assert begun(result) == [("topic", str(day(35)))]
    assert [(change.start, set(change.words[:6])) for change in result.changes] == [(str(day(35)), set(OUTAGE))]
    assert (result.incidents[0].lasting, result.incidents[0].ongoing) == (True, False)


def test_a_lasting_fall_in_volume_becomes_the_normal():
    result = timeline(stream(75, dict.fromkeys(range(35, 75), FAULTS["fall"])))
    assert begun(result) == [("fall", str(day(35)))]
    assert [(change.cause, change.start) for change in result.changes] == [("fall", str(day(35)))]


def test_slow_growth_in_volume_is_no_incident():
    def grown(number):
        return lambda usual: usual[: round(len(usual) * (0.4 + 0.6 * number / 70))]

    assert timeline(stream(70, {number: grown(number) for number in range(70)})).incidents == ()


def test_a_slow_creep_is_a_change():
    def crept(number):
        return lambda usual: usual + about(RECALL, number, round(len(usual) * (0.01 + max(number - 30, 0) / 500)))

    result = timeline(stream(85, {number: crept(number) for number in range(85)}))
    [change] = result.changes
    assert (change.cause, result.incidents) == ("creep", ())
    assert set(change.words) <= set(RECALL)
    assert str(day(30)) <= change.start <= str(day(55))


def test_a_topic_of_every_monday_is_normal():
    assert timeline(stream(57, adding(OUTAGE, range(0, 57, 7)))).incidents == ()


def test_words_are_followed_by_their_share_of_documents(outage):
    result = timeline(outage, words=["Outage", "the"])
    for word, rates in result.words.items():
        days = [[r["text"].split() for r in outage if r["created"][:10] == p.start] for p in result.periods]
        assert list(rates) == [sum(word.lower() in text for text in texts) / len(texts) for texts in days]


def test_weeks_start_on_monday_in_utc_and_an_unfinished_one_is_no_fall():
    late_on_sunday = {"id": "late", "created": f"{day(6)}T23:30:00-02:00", "product": "pans", "text": "it is late"}
    result = timeline(
        [*(record for number in range(121) for record in ordinary(number)[::4]), late_on_sunday], every="week"
    )
    assert [period.start for period in result.periods] == [str(day(7 * week)) for week in range(18)]
    assert result.periods[1].documents == 1 + sum(len(ordinary(number)[::4]) for number in range(7, 14))
    assert result.incidents == ()
    assert "not complete" in result.notes[0]


def test_out_lists_the_records_and_where_they_stand(cli, outage, tmp_path):
    file = write_records(tmp_path / "tickets.jsonl", outage)
    assert cli("timeline", file, "--time-column", "created", "--out", tmp_path / "out").status == 0
    rows = list(csv.DictReader((tmp_path / "out/incident-records.csv").open()))
    assert sum(row["id"].startswith("login") for row in rows) == 125
    assert all(outage[int(row["place"].rpartition(":")[2]) - 1]["id"] == row["id"] for row in rows)
    assert cli("report", tmp_path / "out").status == 0
    assert (tmp_path / "out/incident-records.csv").exists()


def test_a_date_years_away_is_left_out_and_said():
    result = timeline([*stream(30), ordinary(0)[0] | {"id": "zero", "created": "1970-01-01T00:00:00Z"}])
    assert len(result.periods) == 30
    assert [warning.code for warning in result.warnings] == ["stray-dates"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [([], "--time-column"), (["--time-column", "when"], "when"), (["--time-column", "product"], "product")],
)
def test_a_stream_without_times_is_refused(cli, tmp_path, flags, message):
    outcome = cli("timeline", write_records(tmp_path / "tickets.jsonl", stream(2)), *flags)
    assert (outcome.status, message in outcome.err) == (2, True)


def test_plain_text_is_refused(cli, tmp_path):
    outcome = cli("timeline", write_lines(tmp_path / "a.txt", ["some words"] * 9), "--time-column", "created")
    assert (outcome.status, "a.txt" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("name", "every", "events"),
    [
        ("health.en", "week", {"2014-07-28": "ebola", "2014-09-29": "ebola"}),
        ("weibo.zh", "day", {"2022-03-21": "坠毁", "2022-07-08": "安倍", "2022-10-30": "踩踏"}),
    ],
)
def test_well_known_events_in_real_streams(data, name, every, events):
    result = embsim.timeline(data / f"streams/{name}.jsonl.gz", time_column="created", every=every)
    topics = [incident for incident in result.incidents if incident.kind == "topic"]
    for start, word in events.items():
        then = [incident for incident in topics if start in (incident.start, *incident.rises)]
        assert word in "".join(word for incident in then for word in incident.words)
    assert len({incident.start for incident in topics}) <= 0.1 * sum(not period.learning for period in result.periods)


def test_a_known_subject_that_takes_over_a_lively_stream_alerts(data):
    """Ebola is in 3% of the health news of July 2014, and in a third from 1 August on."""
    result = embsim.timeline(data / "streams/health.en.jsonl.gz", time_column="created", days="2014-06-01..2014-08-10")
    [start] = (incident.start for incident in result.incidents if "ebola" in incident.words)
    assert "2014-07-28" <= start <= "2014-08-01"


def test_a_few_records_of_quiet_days_do_not_make_their_subject_usual_on_a_full_one():
    totals = np.array([1000.0] * 5 + [100.0] * 2)[np.arange(28) % 7]
    counts = np.where(totals == 100, 4.0, 0.0)[:, None]
    assert usual_rates(counts, totals, apart=7, total_today=1000) == pytest.approx(2 / 1000)
    assert usual_rates(counts, totals, apart=7, total_today=100) == pytest.approx(2 / 100)


@pytest.mark.parametrize("began", [35, 36])
def test_a_file_that_came_twice_neither_hides_a_topic_nor_swells_it(began):
    once = stream(37, adding(OUTAGE, range(began, 37)))
    last_day = [record for record in once if record["created"] >= str(day(36))]
    expected, result = timeline(once), timeline(once + last_day)
    by_cause = {incident.cause: incident for incident in result.incidents}
    assert by_cause["topic"].documents == expected.incidents[0].documents
    assert by_cause["duplicates"].documents == len(last_day)
    assert result.periods[-1].surprise == expected.periods[-1].surprise
