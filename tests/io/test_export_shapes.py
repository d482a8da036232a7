"""Each shape that exports come in gives the documents that are in it, in whatever format, or a refusal."""

import json

import numpy as np
import pytest

import embsim
from embsim import InputError
from tests.io.tables import NOTES, TEXTS, read, write
from tests.samples import topical_lines, write_lines, write_records


def halves(text):
    words = text.split(" ")
    return " ".join(words[:3]), " ".join(words[3:])


def in_groups(items, size=30):
    return [items[start : start + size] for start in range(0, len(items), size)]


def as_parts(text):
    return [{"type": "text", "text": half} for half in halves(text)]


SHAPES = {
    "pages": [{"next": "abc", "result": {"items": page}} for page in in_groups(NOTES)],
    "one collection": [{"count": 120, "notes": NOTES}],
    "one list of strings": [{"notes": TEXTS}],
    "items without ids": [{"sku": n, "reviews": [{"remark": t} for t in g]} for n, g in enumerate(in_groups(TEXTS))],
    "lists in lists": [{"books": [{"pages": pages} for pages in in_groups(book, 7)]} for book in in_groups(NOTES)],
    "a channel's messages": [{"ok": True, "messages": page} for page in in_groups(NOTES)],
    "conversations": [
        {"talk": [{"from": who, "value": half} for who, half in zip(("human", "gpt"), halves(t), strict=True)]}
        for t in TEXTS
    ],
    "tickets' threads": [
        {"ticket_id": 1, "messages": [{"id": 2, "by": "Ann", "words": half} for half in halves(text)]} for text in TEXTS
    ],
    "pages of conversations": [
        {"chats": [{"id": 1, "log": [{"role": "user", "says": as_parts(text)}]} for text in page]}
        for page in in_groups(TEXTS)
    ],
    "parts": [{"post": [*as_parts(text), {"type": "image", "text": None}]} for text in TEXTS],
    "marked up inside a word": [
        {"entities": [{"type": "plain", "text": text[:2]}, {"type": "bold", "text": text[2:]}]} for text in TEXTS
    ],
    "sentences": [{"sentences": [{"id": 1, "form": half} for half in halves(text)]} for text in TEXTS],
    "a schema beside": [{"schema": {"doc": "What a customer wrote to us"}, "payload": note} for note in NOTES],
    "mostly without text": [row for note in NOTES for row in (note, *[{"id": 0, "note": None}] * 9)],
    "cut beside whole": [{"text": text[:40] + "..." * (len(text) > 40), "more": {"all": text}} for text in TEXTS],
    "cut at a length": [{"body": text[:50], "long_body": text if len(text) > 50 else None} for text in TEXTS],
}
IN_CELLS = {
    "JSON": [{"status": 200, "content": json.dumps(note)} for note in NOTES],
    "JSON in JSON": [{"Body": json.dumps({"Message": json.dumps(note)})} for note in NOTES],
    "JSON among plain texts": [{"message": json.dumps({"text": t}) if n % 2 else t} for n, t in enumerate(TEXTS)],
    "pages as JSON": [{"response": json.dumps({"data": page})} for page in in_groups(NOTES, 10)],
    "conversations as JSON": [{"log": json.dumps([{"role": "user", "content": h} for h in halves(t)])} for t in TEXTS],
}


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".parquet", ".orc"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_its_documents_unasked(tmp_path, shape, suffix):
    assert read(write(tmp_path / f"a{suffix}", SHAPES[shape]))[0] == TEXTS


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet", ".csv"])
@pytest.mark.parametrize("shape", IN_CELLS)
def test_json_in_a_cell_is_read_as_fields(tmp_path, shape, suffix):
    path = write(tmp_path / f"a{suffix}", IN_CELLS[shape])
    assert read(path)[0] == read(path, text_column=list(IN_CELLS[shape][0])[-1])[0] == TEXTS


def test_a_text_is_a_string_in_some_records_and_parts_in_others(tmp_path):
    forms = (str, as_parts, lambda text: [text[:7], {"type": "spoiler", "text": text[7:9]}, text[9:], {"photo": 1}])
    records = [{"said": forms[number % 3](text)} for number, text in enumerate(TEXTS)]
    texts, _, read_stats = read(write_records(tmp_path / "a.jsonl", records))
    assert (texts, read_stats.broken_records) == (TEXTS, 0)


def test_a_column_of_the_items_makes_turns_documents_and_one_around_them_labels_each(tmp_path):
    chats = write_records(tmp_path / "chats.jsonl", SHAPES["conversations"])
    assert read(chats, where="talk.from=gpt")[0] == [halves(text)[1] for text in TEXTS]
    products = write_records(tmp_path / "products.jsonl", SHAPES["items without ids"])
    assert read(products, "sku")[1] == [str(number // 30) for number in range(120)]


def test_a_nested_item_is_selected_as_a_record_with_the_fields_around_it(tmp_path):
    pages = [{"id": "page", "shop": "north", "links": [1], "data": page} for page in in_groups(NOTES)]
    chosen = embsim.select(topical_lines(50, 9), write_records(tmp_path / "a.jsonl", pages), all=True).to_pandas()
    rows = chosen.drop(columns=["embsim_score", "embsim_source"]).sort_values("id").to_dict("records")
    assert rows == [note | {"shop": "north"} for note in NOTES]


@pytest.mark.parametrize("between", ["", " ", ","])
@pytest.mark.parametrize("padding", [0, 5000])
def test_objects_with_no_line_breaks_between_them(tmp_path, between, padding):
    objects = [json.dumps({"pad": "0" * padding, **note}) for note in NOTES]
    (tmp_path / "stream").write_text(between.join(objects))
    write_lines(tmp_path / "lines.jsonl", map(between.join, in_groups(objects)))
    assert read(tmp_path / "stream")[0] == read(tmp_path / "lines.jsonl")[0] == TEXTS


def test_the_objects_after_a_broken_one_on_its_line_are_all_counted(tmp_path):
    objects = list(map(json.dumps, NOTES))
    write_lines(tmp_path / "a.jsonl", [*objects[:100], objects[100] + '{"id": 1, "no' + "".join(objects[101:])])
    texts, _, read_stats = read(tmp_path / "a.jsonl")
    assert (texts, read_stats.broken_records) == (TEXTS[:101], 19)


@pytest.mark.parametrize("suffix", [".txt", ".jsonl", ".parquet"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text.encode().decode("cp1252"), "mojibake"),
        (lambda text: repr(list(halves(text))), "as Python prints it"),
        (lambda text: str(np.array(halves(text))).replace("\n", ""), "as Python prints it"),
        (lambda text: repr({"text": text}), "as Python prints it"),
        (lambda text: repr(text.encode()), "as Python prints it"),
        (lambda text: r"\n".join(halves(text)), "backslash escapes"),
        (lambda text: json.dumps(text)[1:-1], "backslash escapes"),
    ],
)
def test_spoilt_text_is_refused_if_it_is_common_and_not_if_it_is_rare(tmp_path, spoil, cause, suffix):
    def saved(texts):
        path = tmp_path / f"a{suffix}"
        return write_lines(path, texts) if suffix == ".txt" else write(path, [{"text": text} for text in texts])

    with pytest.raises(InputError, match=f"a{suffix}: .*{cause}"):
        read(saved([spoil(text) if number % 3 else text for number, text in enumerate(TEXTS)]))
    assert len(read(saved([spoil(TEXTS[0]), spoil(TEXTS[1]), *TEXTS]))[0]) == 122


@pytest.mark.parametrize(
    "quoted",
    ['{"a": "b"} came back', r"see C:\temp\new", r"put \n or \t in", r'puts("hi\n");', r"\theta + \alpha", "[1]"],
)
def test_text_that_quotes_json_or_holds_backslashes_is_read_as_it_is(tmp_path, quoted):
    texts = [f"{quoted} {text}" for text in TEXTS]
    assert read(write_records(tmp_path / "a.jsonl", [{"text": text} for text in texts]))[0] == texts


def test_a_named_column_or_a_prompt_is_not_swapped_for_a_longer_text(tmp_path):
    path = write_records(tmp_path / "a.jsonl", [{"text": text, "with_reply": f"{text} yes it is"} for text in TEXTS])
    assert read(path)[0] == TEXTS
    path = write_records(tmp_path / "a.jsonl", SHAPES["cut at a length"])
    assert read(path, text_column="body")[0] == [text[:50].strip() for text in TEXTS]


def test_text_that_is_mostly_under_another_name_is_not_taken_for_missing(tmp_path):
    records = [{"selftext" if number % 4 else "body": text} for number, text in enumerate(TEXTS)]
    with pytest.raises(InputError, match="text_column='body,selftext'"):
        read(path := write_records(tmp_path / "a.jsonl", records))
    assert read(path, text_column="body,selftext")[0] == TEXTS
