"""Near-copies and excluded texts stay out of a selection, and each is listed with what it matched."""

import csv
import itertools
import random

import numpy as np
import pyarrow as pa
import pytest

import embsim
from embsim.corpus.shingles import Shingles
from tests.samples import topical_lines, words, write_lines, write_records

HEADER = "Posted by user 4711 on 12 March in general discussion\n"
SCRIPTS = {
    "latin": (" ", str),
    "cyrillic": (" ", lambda word: "".join(chr(0x430 + ord(letter) - 97) for letter in word)),
    "han": ("", lambda word: "".join(chr(0x5200 + 16 * ord(a) + ord(b)) for a, b in (word[:2], word[2:]))),
    "thai": ("", lambda word: "".join(chr(0xE01 + ord(letter) - 97) for letter in word)),
}
TARGET = topical_lines(40, seed=99)


def texts_of(count, length, seed, script="latin"):
    gap, spell = SCRIPTS[script]
    rng, vocabulary = random.Random(seed), list(map(spell, words(60_000)[::7]))
    return [[*rng.sample(vocabulary, length)] for _ in range(count)], gap


def select(pool, target=TARGET, **options):
    """`pool` has texts by their ids."""
    return embsim.select(target, [{"id": name, "text": text} for name, text in pool.items()], all=True, **options)


def reasons(result):
    return {row.id: (row.reason, row.matched_id) for row in result.to_pandas("left-out").itertuples()}


def test_shingles_are_equal_just_where_three_words_are():
    texts = ["One two, THREE four 5", "", "x", "zero: öne TWO three", "two three four 6", "o\u0308ne two three"]
    runs = [("one two three", "two three four", "three four 5"), (), (), ("zero one two", "one two three")]
    runs += [("two three four", "three four 6"), ("one two three",)]
    shingles = Shingles.of(pa.array(texts, pa.large_string()))
    assert shingles.counts.tolist() == list(map(len, runs))
    pairs = itertools.combinations(zip(shingles.hashes, itertools.chain(*runs), strict=True), 2)
    assert all((first[0] == second[0]) == (first[1] == second[1]) for first, second in pairs)


@pytest.mark.parametrize("script", SCRIPTS)
def test_edited_copies_and_headers_go_in_any_script(script):
    originals, gap = texts_of(90, 60, 1, script)
    edited = [[word[::-1] if at % 20 == 7 else word for at, word in enumerate(text)] for text in originals]
    target, own = [gap.join(text) for text in originals[:30]], [gap.join(text) for text in originals[30:]]
    pool = {f"own-{at}": text for at, text in enumerate(own, 30)}
    pool |= {f"edited-{at}": gap.join(edited[at]) for at in (*range(15), *range(30, 50))}
    pool |= {f"header-{at}": HEADER + gap.join(originals[at]) for at in (*range(15, 30), *range(50, 70))}
    result = select(pool, target)
    kept = [name.partition("-")[2] for name in result.to_pandas()["id"]]
    assert set(kept) >= set(map(str, range(30, 90)))
    assert len(kept) <= 62
    for name, (reason, match) in reasons(result).items():
        number = int(name.partition("-")[2])
        if number < 30:
            assert (reason, match.rpartition(":")[2]) == ("in_target", str(number + 1))
        else:
            assert (reason, match.partition("-")[2]) == ("near_copies", str(number))


LONGER = "after my last visit to the branch in the town centre, where your colleague looked through the papers with me"


@pytest.mark.parametrize(
    ("frame", "one", "other"),
    [
        ("Take {} mg of it twice a day with a meal", "15", "1.5"),
        ("I {}want to close my savings account at the end of this month", "", "do not "),
        ("{}close my savings account at the end of this month", "", "Please do not ever "),
        ("Ich möchte mein Konto zum Ende des nächsten Monats{}", "", " nicht"),
        ("The parcel arrived at my house on {} in good order", "Monday", "Friday"),
        ("I was charged {} pounds " + LONGER, "25", "250"),
        ("I {} log in " + LONGER, "can", "can't"),
        ("我{}想在这个月底之前关闭我的储蓄账户并且把余额转到另一张卡上", "", "不"),
    ],
)
def test_short_texts_that_differ_in_a_number_or_a_negation_are_no_copies(frame, one, other):
    first, second = frame.format(one), frame.format(other)
    assert select({"a": first, "b": second}).documents == 2
    if first not in second:
        assert select({"b": second}, [*TARGET, first]).documents == 1


def test_documents_that_contain_an_excluded_text_go_but_not_for_a_short_one(cli, tmp_path):
    (tests, _), (pages, _) = texts_of(2, 12, 2), texts_of(4, 400, 3)
    questions = [" ".join(test).capitalize() + "?" for test in tests]
    pool = {
        "contains": " ".join([*pages[0][:99], *tests[0], *pages[0][99:]]),
        "scattered": " ".join([*tests[1][:6], *pages[1], *tests[1][6:]]),
        "polite": " ".join([*pages[2], "thank you"]),
        "copy": "Thank you!",
        "again": "thank you",
    }
    write_records(tmp_path / "pool.jsonl", ({"id": name, "body": text} for name, text in pool.items()))
    write_records(tmp_path / "test.jsonl", ({"id": f"q{at}", "question": text} for at, text in enumerate(questions)))
    flags = "--exclude", tmp_path / "test.jsonl", "--exclude", write_lines(tmp_path / "phrases.txt", ["thank you"])
    target = write_lines(tmp_path / "target.txt", TARGET)
    outcome = cli("select", target, tmp_path / "pool.jsonl", *flags, "--all", "--out", tmp_path / "out", "--json")
    assert (outcome.json["documents"], outcome.json["left_out"]["excluded"]) == (2, 3)
    assert list(csv.reader((tmp_path / "out/left-out.embsim.csv").open())) == [
        ["source", "id", "place", "reason", "matched_source", "matched_id"],
        ["pool", "contains", "pool.jsonl:1", "excluded", "test", "q0"],
        ["pool", "copy", "pool.jsonl:4", "excluded", "phrases", "phrases.txt:1"],
        ["pool", "again", "pool.jsonl:5", "excluded", "phrases", "phrases.txt:1"],
    ]
    assert embsim.drift(target, tmp_path / "out", permutations=9, text_column=None).documents == 2


def test_one_word_does_not_hide_a_short_text_of_a_test_set():
    question = "Can I still cancel the transfer from my account?"
    leaks = {
        "wrapped": f"Hi, {question} Thanks",
        "added": question.replace("cancel", "cautiously cancel"),
        "dropped": question.replace("the ", ""),
        "changed": question.replace("transfer", "payment"),
        "misspelt": question.replace("transfer", "transfre"),
    }
    others = {
        "negated": question.replace("still", "not"),
        "another": question.replace("from my account", "to his wife"),
    }
    assert {
        name: why for name, (why, _) in reasons(select(leaks | others, exclude=[question])).items()
    } == dict.fromkeys(leaks, "excluded")


@pytest.mark.parametrize(("indexed", "shortest"), [(10**6, 10), (5000, 150)])
def test_excerpts_and_loose_copies_of_a_test_set_go(monkeypatch, indexed, shortest):
    monkeypatch.setattr("embsim.corpus.containment._TOKENS_OF_A_TEST_SET", indexed)
    tests, _ = texts_of(20, 1000, 1)
    others, _ = texts_of(20, 1000, 2)
    leaks = {f"excerpt-{at}": tests[at][300 : 300 + shortest + 20 * at] for at in range(10)}
    for at in range(10, 15):
        leaks[f"edited-{at}"] = [word[::-1] if place % 8 == 0 else word for place, word in enumerate(tests[at])]
    distinct = {f"quoting-{at}": [*others[at][:200], *tests[at][:100]] for at in range(15, 20)}
    distinct["phrase"] = tests[0][:9]
    pool = {name: " ".join(text) for name, text in (leaks | distinct).items()}
    result = select(pool, exclude=[{"id": str(at), "text": " ".join(text)} for at, text in enumerate(tests)])
    assert reasons(result) == {name: ("excluded", name.partition("-")[2]) for name in leaks}


def test_a_missing_test_set_is_an_error_and_no_text(cli, tmp_path):
    target = write_lines(tmp_path / "target.txt", TARGET)
    outcome = cli("select", target, target, "--exclude", "my test set", "--out", tmp_path / "out")
    assert (outcome.status, "my test set" in outcome.err) == (2, True)


def test_one_of_many_copies_stays_whatever_the_engine_and_the_partitions(engine, tmp_path, monkeypatch):
    [template, *others], _ = texts_of(200, 60, 4)
    pool = [" ".join([*template, f"ticket {number}"]) for number in range(300)]
    pool += [" ".join(text) for text in others] * 2 + [HEADER + " ".join(text) for text in others[:50]]
    records = [{"id": at, "text": text} for at, text in enumerate(pool)]
    expected = embsim.select(TARGET, records, documents=150)
    assert (expected.left_out["near_copies"], expected.left_out["repeats"]) == (349, 199)

    monkeypatch.setattr("embsim.tasks.select.candidates.parts_for", lambda *_: 5)
    shuffled = np.random.default_rng(0).permutation(records).tolist()
    for part in range(3):
        write_records(tmp_path / f"pool/{part}.jsonl", shuffled[part::3])
    result = embsim.select(TARGET, tmp_path / "pool", documents=150, engine=engine)
    columns = ["id", "embsim_score"]
    assert result.to_pandas()[columns].equals(expected.to_pandas()[columns])
    assert reasons(result) == reasons(expected)


def test_the_first_source_keeps_a_text_that_two_have():
    [text], _ = texts_of(1, 60, 5)
    pool = {"first": [HEADER + " ".join(text)], "second": [" ".join(text), "something else"]}
    [row] = embsim.select(TARGET, pool, all=True).to_pandas("left-out").itertuples()
    assert (row.source, row.matched_source) == ("second", "first")
