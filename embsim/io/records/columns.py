"""Which fields of a table hold the text. One is taken unasked only where that is certain."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from embsim.errors import InputError
from embsim.io.records.cells import Path, common_prefix, matching_name, text_at
from embsim.io.records.id_columns import id_candidates
from embsim.io.records.misreadings import find_untruncated_field
from embsim.io.records.samples import Fields, Sample, path_to_documents
from embsim.settings import COMMA_IN_A_VALUE, NEXT_CONDITION, ReadSettings

USUAL_NAMES = ("text", "body", "content", "sentence")
_PROSE_WORDS = 4
_LABEL_WORDS = 3
_USES_OF_A_LABEL = 4
"""A field whose values each come this often, on average, holds labels."""
_FIELDS_LISTED = 20
# Between spaces; in the scripts that have none, about every two letters.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\d_][^\s\u3040-\u9fff]*"
)


@dataclass(frozen=True)
class Columns:
    text: tuple[Path, ...]
    labels: Mapping[str, Path] = field(default_factory=dict)
    """Further fields that are read, by their dotted names."""
    whole_text: Path = ()
    """A field that, where a record has it, holds all of a text that is cut short in `text`."""
    documents: Path = ()
    """The list whose items are the records, if they are nested."""
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By label, the names that its numbers stand for."""
    day_first: bool | None = None
    """Whether a time such as 03/04/2024 is in April."""
    id_candidates: Mapping[str, Path] = field(default_factory=dict)
    """The fields that are not read, and are named like a document's id."""
    has_line_breaks: bool = False
    """Whether a record's text may have several lines."""
    embedding: Path = ()
    """The field of each record's vector. Only with that may there be no `text`."""

    @classmethod
    def choose(cls, source: object, sample: Sample, options: ReadSettings, also: Sequence[str] = ()) -> "Columns":
        """`also` names further columns to read as labels."""
        fields = sample.fields
        labels = {name: _label_path(source, name, fields) for name in (*options.label_columns, *also)}
        whole_text = Path()
        embedding = _embedding_path(source, options.embedding_column, fields)
        if embedding and options.text_column is None and not _has_text(fields, labels.values()):
            unread = [path for path in fields if path not in labels.values()]
            return cls((), labels, id_candidates=id_candidates(unread, embedding, ()), embedding=embedding)
        if options.text_column is None:
            text, whole_text = _infer_text(source, sample, labels.values())
            texts: tuple[Path, ...] = (text,)
        else:
            is_one_name = _find(options.text_column, fields) is not None
            names = [options.text_column] if is_one_name else options.text_column.split(",")
            texts = tuple(dict.fromkeys(_text_path(source, name, sample) for name in names))
        documents = path_to_documents(sample, [*texts, *filter(None, [whole_text])], labels.values())
        class_names = {name: sample.class_names[name] for name in labels if name in sample.class_names}
        unread = [path for path in fields if path not in (*texts, whole_text, *labels.values())]
        ids = id_candidates(unread, texts[0], documents)
        sampled_texts = (text_at(record, texts[0]) or b"" for record in sample.records)
        has_line_breaks = len(texts) > 1 or any(b"\n" in text or b"\r" in text for text in sampled_texts)
        return cls(texts, labels, whole_text, documents, class_names, None, ids, has_line_breaks, embedding)

    @property
    def top_level(self) -> list[str]:
        paths = (*self.text, self.whole_text, self.embedding, *self.labels.values())
        return list(dict.fromkeys(path[0] for path in paths if path))

    def described(self) -> dict[str, str]:
        further = {"whole_text_column": _dotted(self.whole_text), "records_in": _dotted(self.documents)}
        named = {"text_column": str(self), **further, "embedding_column": _dotted(self.embedding)}
        return {key: name for key, name in named.items() if name}

    def __str__(self) -> str:
        return ",".join(map(_dotted, self.text))


def with_whole_values(settings: ReadSettings, sample: Sample) -> ReadSettings:
    """In `where='size=S,colour=red'`, the comma belongs to the value unless the table has a column `colour`."""

    def respelled(comma: re.Match[str]) -> str:
        return comma[0] if _find(comma[1], sample.fields) else COMMA_IN_A_VALUE

    return replace(settings, where=NEXT_CONDITION.sub(respelled, settings.where)) if settings.where else settings


def words_in(cell: str) -> int:
    """Count the distinct words, so that a list of labels is not taken for prose."""
    return 0 if "\0" in cell else len(set(_WORD.findall(cell[:2000])))


def _dotted(path: Path) -> str:
    return ".".join(path)


def _find(name: str, fields: Fields) -> Path | None:
    """Return the path of the field, or of the group of fields, that has this dotted name."""
    paths = {_dotted(path[:depth]): path[:depth] for path in fields for depth in range(1, len(path) + 1)}
    match = matching_name(list(paths), name)
    return None if match is None else paths[match]


def _label_path(source: object, name: str, fields: Fields) -> Path:
    path = _find(name, fields)
    if path is None:
        raise InputError(f"{source} has no column {name!r}. {_listed(fields)}")
    if path not in fields:
        raise InputError(f"{source}: {name!r} holds fields of its own. Name one. {_listed(_below(path, fields))}")
    return path


def _embedding_path(source: object, name: str | None, fields: Fields) -> Path:
    path = Path() if name is None else _find(name, fields)
    if path is None:
        raise InputError(f"{source} has no column {name!r}. {_listed(fields)}")
    return path


def _has_text(fields: Fields, labels: Iterable[Path]) -> bool:
    """Beside vectors, a column of labels is not taken for the text."""
    texts: Fields = {path: values for path, values in fields.items() if values is not None and path not in set(labels)}
    return bool(_prose(texts)) or any(path[-1].strip().lower() in USUAL_NAMES for path in texts)


def _text_path(source: object, name: str, sample: Sample) -> Path:
    fields = sample.fields
    path = _find(name, fields)
    if path is None:
        raise InputError(f"{source} has no column {name!r}. {_listed(fields)}")
    below = _below(path, fields)
    if not any(texts is not None for texts in (fields.get(path), *below.values())):
        raise InputError(f"{source}: column {name!r} does not hold text. Name another with `text_column`.")
    has_parts = bool(below.get((*path, "text")))
    if not below or (has_parts and fields.get(path) and not sample.holds_json(path)):
        return path
    inner = (*path, "text") if has_parts else _certain(below)
    if inner:
        return inner
    if fields.get(path) and not _prose(below):
        return path
    raise InputError(f"{source}: say which field of {name!r} holds the text with `text_column`. {_listed(below)}")


def _below(parent: Path, fields: Fields) -> Fields:
    return {path: texts for path, texts in fields.items() if path[: len(parent)] == parent and path != parent}


def _infer_text(source: object, sample: Sample, labels: Iterable[Path]) -> tuple[Path, Path]:
    """Return the path of the text, and of its whole form if it is cut short."""
    fields, label_paths = sample.fields, set(labels)
    candidates = {path: texts for path, texts in fields.items() if path not in label_paths}
    for path in [path for path, texts in candidates.items() if texts]:
        # A field that is text in some records and has fields in others is one candidate.
        candidates = {other: texts for other, texts in candidates.items() if other not in _below(path, fields)}
    certain = _certain(candidates)
    if not certain:
        raise InputError(f"{source}: say which column holds the text with `text_column`. {_listed(fields)}")
    text = _text_path(source, _dotted(certain), sample) if _below(certain, fields) else certain
    others = [path for path in _prose(candidates) if path != certain]
    _require_one_name(source, sample, text, others)
    return text, find_untruncated_field(sample, text, others)


def _certain(fields: Fields) -> Path | None:
    texts = {path: values for path, values in fields.items() if values is not None}
    words = {path: _mean_words(values) for path, values in texts.items()}
    # A field that never changes, such as the description in a schema, is not the text if another is.
    wordy = [path for path in texts if words[path] >= _LABEL_WORDS]
    wordy = [path for path in wordy if not _is_constant(texts[path])] or wordy
    usual = [path for path in texts if path[-1].strip().lower() in USUAL_NAMES]
    # One that is nested counts only if all the prose is there too, as under a "payload".
    around_the_prose = common_prefix([path[:-1] for path in wordy])
    usual = [path for path in usual if len(path) == 1] or [path for path in usual if path[:-1] == around_the_prose]
    if len(usual) == 1:
        # A column that is called "content" may hold a category, with the text beside it.
        [path] = usual
        is_label = words[path] < _LABEL_WORDS or _mostly_repeats(texts[path])
        is_outweighed = any(words[other] >= max(_PROSE_WORDS, 2 * words[path]) for other in wordy)
        return None if is_label and is_outweighed else path
    if not usual and len(wordy) == 1 and words[wordy[0]] >= _PROSE_WORDS:
        # Beside a long label, a column that is empty so far may be the text of a few later records.
        is_in_doubt = _mostly_repeats(texts[wordy[0]]) and not all(texts.values())
        return None if is_in_doubt else wordy[0]
    lettered = [path for path in texts if words[path] or not any(texts[path])]
    return lettered[0] if len(lettered) == 1 and not re.search(r"(^|_)(id|url)$", lettered[0][-1].lower()) else None


def _require_one_name(source: object, sample: Sample, text: Path, others: Sequence[Path]) -> None:
    """Most records may lack a text, but not because theirs has another name."""
    lacking = [record for record in sample.records if not text_at(record, text)]
    if 2 * len(lacking) <= len(sample.records):
        return
    for other in others:
        with_other = [record for record in sample.records if text_at(record, other)]
        if 2 * len(with_other) > len(lacking) and not any(text_at(record, text) for record in with_other):
            names = _dotted(text), _dotted(other)
            raise InputError(
                f"{source}: some records have their text in {names[0]!r}, and most in {names[1]!r}. "
                f"Name one, or both with `text_column='{','.join(names)}'`."
            )


def _prose(fields: Fields) -> list[Path]:
    return [path for path, texts in fields.items() if texts and _mean_words(texts) >= _PROSE_WORDS]


def _mean_words(texts: Sequence[str]) -> float:
    return fmean(map(words_in, filter(None, texts))) if any(texts) else 0


def _mostly_repeats(texts: Sequence[str]) -> bool:
    return _USES_OF_A_LABEL * len(set(texts)) <= len(texts)


def _is_constant(texts: Sequence[str]) -> bool:
    return len(set(texts)) == 1 and _mostly_repeats(texts)


def _listed(fields: Fields) -> str:
    """List the fields with the most text first. Their content is not shown, since a log must not hold it."""
    words = {path: _mean_words((texts or ())[:50]) for path, texts in fields.items()}
    ranked = sorted(fields, key=lambda path: -words[path])
    lines = [
        f"\n  {_dotted(path)!r:.60}" + (f": about {words[path]:.0f} words" if words[path] >= 2 else "")
        for path in ranked[:_FIELDS_LISTED]
    ]
    return "It has:" + "".join(lines) + f"\n  and {len(ranked) - len(lines):,} more" * (len(ranked) > len(lines))
