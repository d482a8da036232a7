import json

import pytest

import embsim
from tests.samples import read_lines, tickets, topical_lines, write_lines, write_records


@pytest.fixture
def drift(tmp_path):
    def of(new, reference=None, **settings):
        sides = {"reference": reference or tickets(600, 0), "new": new}
        return embsim.drift(*(write_records(tmp_path / f"{n}.jsonl", rows) for n, rows in sides.items()), **settings)

    return of


def test_a_new_topic_is_found_sized_and_shown(drift):
    new = tickets(400, 1, strange=40)
    found = drift(new, document_column="id", group_by="product")
    assert (found.p_value, found.documents, found.reference_documents) == (0.001, 400, 600)
    assert found.new_share_interval[0] < found.new_share < found.new_share_interval[1]
    assert found.new_share == pytest.approx(0.1, abs=0.07)
    assert {word[0] for word in found.new_words[:10]} == {"z"}
    assert {(e.id, e.text) for e in found.examples} <= {(row["id"], row["text"]) for row in new[-40:]}
    assert [(each.name, each.different) for each in found.segments] == [("phones", True), ("pans", False)]


def test_no_drift_names_no_words(drift):
    found = drift(tickets(400, 1))
    assert (found.different, found.new_words, found.new_share_interval[0]) == (False, (), 0)


def test_a_change_of_mix_is_not_blamed_on_a_segment(drift):
    found = drift(tickets(400, 1, shares=(0.1, 0.9)), group_by="product")
    assert (found.different, found.mix.different) == (True, True)
    assert not any(each.different for each in found.segments)


def test_a_flood_of_one_ordinary_message(drift):
    new = tickets(400, 1)
    found = drift(new + [{**new[0], "id": f"copy-{n}"} for n in range(40)])
    assert (found.different, found.examples[0].text, found.examples[0].copies) == (True, new[0]["text"], 41)


def test_hidden_text_is_in_no_file(cli, drift, tmp_path):
    quoted = drift(tickets(400, 1, strange=40)).examples[0]
    sides = tmp_path / "reference.jsonl", tmp_path / "new.jsonl"
    outcome = cli("drift", *sides, "--hide-text", "--out", tmp_path / "out")
    written = outcome.out + "".join(each.read_text() for each in (tmp_path / "out").iterdir())
    assert (quoted.id in written, quoted.text in written) == (True, False)


def test_engines_and_dataframes_agree(drift, spark, tmp_path):
    """Each document is two records, which lie far apart."""
    new = tickets(200, 1, strange=20) + tickets(200, 1, strange=20)[::-1]
    settings = {"document_column": "id", "group_by": "product", "permutations": 99}
    local, on_spark = (drift(new, engine=engine, **settings) for engine in ("local", "spark"))
    frames = (spark.read.json(str(tmp_path / f"{name}.jsonl")) for name in ("reference", "new"))
    assert (local.documents, on_spark.engine) == (200, "spark")
    for other in (on_spark, embsim.drift(*frames, **settings)):
        assert (other.p_value, other.new_share) == (local.p_value, local.new_share)
        assert (other.examples, other.segments) == (local.examples, local.segments)


def test_large_sides_are_sampled_and_a_rare_topic_is_still_found(tmp_path, monkeypatch):
    """The file is cut into several splits, so line numbers have to be carried across them."""
    monkeypatch.setattr("embsim.tasks.drift.sides.SAMPLE_DOCUMENTS", 500)
    monkeypatch.setattr("embsim.io.records.splits.LARGEST_TASK_BYTES", 100_000)
    monkeypatch.setattr("embsim.io.records.splits.SMALLEST_TASK_BYTES", 100_000)
    reference, new = topical_lines(10_000), topical_lines(10_000, seed=1)
    sides = write_lines(tmp_path / "a.txt", reference), write_lines(tmp_path / "b.txt", new)
    assert not embsim.drift(*sides).different
    new[::200] = [f"{line} outage" for line in new[::200]]
    found = embsim.drift(sides[0], write_lines(sides[1], new))
    assert (found.p_value < 1e-6, found.documents, "random sample" in found.notes[0]) == (True, 10_000, True)
    assert [new[int(each.id.removeprefix("b.txt:")) - 1] for each in found.examples] == [e.text for e in found.examples]


@pytest.mark.parametrize(
    ("times", "kept"),
    [
        (["2026-03-01", "2026-03-02T00:00:00Z", "2026-03-02T00:30:00+01:00", "2026-02-28 23:59:59"], 2),
        ([1772323200, 1772323199, 1772409599_000, 1772409600_000], 2),
        (["1772323200", "2026-03-01", "9999999999", "2026-02-28"], 2),
    ],
)
def test_filters_by_value_and_day(drift, tmp_path, times, kept):
    rows = [row for at, time in enumerate(times) for row in tickets(50, at, time=time)]
    found = drift(rows, rows, time_column="time", days="2026-03-01", text_column="text")
    assert (found.documents, found.reference_documents) == (50 * kept, 200)
    assert [each.code for each in found.warnings] == ["overlap"]
    file = tmp_path / "new.jsonl"
    alone = embsim.drift(file, file, time_column="time", days="2026-03-01", text_column="text")
    assert (alone.documents, alone.reference_documents) == (100, 50)
    chosen = drift(rows, where={"product": ["pans", "Phones"]})
    assert chosen.documents == sum(row["product"] == "pans" for row in rows)
    assert "nearly-wanted" in [each.code for each in chosen.warnings]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--group-by prodcut", "product"),
        ("--where product=none", "holds no text"),
        ("--time-column id --days 2026-03-01", "neither ISO 8601"),
        ("--days 2026-03-01", "needs --time-column"),
    ],
)
def test_mistakes_are_named(cli, tmp_path, flags, cause):
    file = write_records(tmp_path / "a.jsonl", tickets(50, 0))
    outcome = cli("drift", file, file, *flags.split())
    assert (outcome.status, cause in outcome.err) == (2, True), outcome.err


def test_software_among_electronics(cli, data, tmp_path):
    own, other = (read_lines(data / f"reviews/{name}.en.txt.gz") for name in ("electronics", "software"))
    sides = write_lines(tmp_path / "a.txt", own[1::2]), write_lines(tmp_path / "b.txt", other[:100] + own[:800:2])
    found = json.loads(cli("drift", *sides, "--json").out)
    assert found["p_value"] == 0.001
    assert found["new_share"] + found["shifted_share"] == pytest.approx(0.2, abs=0.05)
    assert found["new_share_interval"][0] < 0.2 < found["new_share_interval"][1]
    assert {"program", "version"} <= set(found["new_words"])
    assert sum(int(each["id"].split(":")[1]) <= 100 for each in found["examples"]) >= 8
