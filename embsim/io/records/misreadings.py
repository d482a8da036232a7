"""Finding signs, in a sample of a corpus, that its cells do not hold the text as it was written.

A sign counts only above a share of the records, so that ordinary text which quotes such a thing is read as it is.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import mode

from embsim.errors import CodedWarning, InputError
from embsim.io.records.cells import Path, text_at
from embsim.io.records.samples import Sample
from embsim.settings import ReadSettings

_FEWEST_MATCHES = 3
_SUSPECT_SHARE = 0.05
_SUSPECT_SHARE_OF_WORDS = 0.005
_LISTS_SHARE = 0.2
_SHARE_IF_ALL_ACCENTS_ARE_GARBLED = 0.01
_NEARLY_ALL = 0.9
_JUDGED_FOR_MOJIBAKE = 200
_CHARACTERS_JUDGED = 2000
_LINES_JUDGED = 200
_SAMPLE_CHARACTERS = 1 << 18
_PYTHON_REPR = re.compile(r"""(?s)(\[\s*u?['"].*['"]\s*\]|\[?\{'.*\}\]?|b'.*'|b".*")\s*""")
# In code an escape stands before a quotation mark or a sign. In text that was escaped, a word or space goes on.
_ESCAPE = re.compile(r"""\\(?:[nrt](?=[\w\s\\]|["'(]\w|$)|u[0-9a-fA-F]{4})""")
# A Windows path, an escape that is spoken of, and an escaped sign, which changes no word.
_MEANT_BACKSLASHES = re.compile(r"""\b[A-Za-z]:\\\S*|(?<!\S)\\[nrt](?!\S)|\\[\\"'/]""")
_CUT_MARK = re.compile(r"\s*(…|\.\.\.|\[…\]|\[\.\.\.\]|\[\+\d+ chars\])(\s*(https?://\S+|\[\+\d+ chars\]))?\s*$")
# A warning shows these examples, and never the text's own tags, which may hold anything.
_MARKUP = {
    "tags such as <br>": re.compile(r"</?[a-zA-Z][\w:-]{0,20}(?: [^<>\n]{0,200})?/?>"),
    "entities such as &apos;": re.compile(r"&(?:[a-z]{2,8}|#x?[\da-f]{2,6});"),
    r"escapes such as \n": re.compile(r"\\[nrt]"),
}
_MARKS_OF_TOKENISERS = re.compile(r"@@ |-[LR][RS]B-")
_ESCAPED_LETTER = re.compile(r"\\u[0-9a-fA-F]{4}")
_INSIDE_WORDS = re.compile(r"\w[\xad\u200c\u200d]\w")


def require_plain_text(name: object, texts: Sequence[str], settings: ReadSettings) -> None:
    """Refuse texts that are lists in Python's spelling, that still hold escapes, or that were wrongly decoded."""
    texts = [text for text in texts if text.strip()]
    reprs = sum(bool(_PYTHON_REPR.fullmatch(text)) for text in texts)
    if _is_common(reprs, texts, _LISTS_SHARE):
        raise InputError(
            f"{name}: {reprs / len(texts):.0%} of the texts are a list, dict or bytes as Python prints it, whose "
            "escapes would be counted as words. Save the table as JSON Lines or Parquet, which keep such values."
        )
    escaped = _count_escaped(texts)
    if settings.tokenizer == "prose":  # which passes over escaped white space
        escaped = min(escaped, sum(bool(_ESCAPED_LETTER.search(text)) for text in texts))
    if _is_common(escaped, texts, _SUSPECT_SHARE):
        raise InputError(
            rf"{name}: {escaped / len(texts):.0%} of the texts hold backslash escapes such as \n, \t or \u00e9, whose "
            "letters would be counted as words. Save the text without them; for CSV or TSV, add `quoting='escaped'`."
        )
    garbled = 0 if settings.takes_garbled else _garbled_share(texts)
    if garbled:
        cure = "Leave out `encoding`, or mend" if settings.encoding else "Export it again as UTF-8, or mend"
        raise InputError(
            f"{name}: {garbled:.0%} of the texts are mojibake, UTF-8 that was once read in another encoding, so that é "
            f"became Ã©. {cure} the texts with `ftfy.fix_encoding`."
        )


def find_untruncated_field(sample: Sample, text: Path, others: Sequence[Path]) -> Path:
    """Return the field among the others that holds all of a text that is cut short, as a tweet's `full_text` does."""
    if not others:
        return ()
    texts = [_text(record, text) for record in sample.records]
    longest = max(map(len, texts), default=0)
    for other in others:
        pairs = [(short, _text(record, other)) for short, record in zip(texts, sample.records, strict=True) if short]
        differing = [(short, whole) for short, whole in pairs if whole and whole != short]
        cut = sum(_is_cut(short, whole, longest) for short, whole in differing)
        if cut and cut >= _NEARLY_ALL * len(differing):
            return other
    return ()


def text_warnings(name: str, sample: str, tokenizer: str, may_be_a_table: bool) -> Iterator[CodedWarning]:
    """Warn of markup, of words that the tokeniser would cut apart, and of a table that is read as plain text."""
    if len(sample) > _SAMPLE_CHARACTERS:
        sample = sample[: _SAMPLE_CHARACTERS // 2] + sample[-_SAMPLE_CHARACTERS // 2 :]
    too_many = max(_FEWEST_MATCHES, _SUSPECT_SHARE_OF_WORDS * len(sample.split()))
    markup = Counter({kind: len(pattern.findall(sample)) for kind, pattern in _MARKUP.items()})
    if tokenizer != "prose" and markup.total() > too_many:
        kinds = " and ".join(kind for kind, count in markup.most_common(2) if 4 * count >= markup.total())
        text = f"{name} is heavy with markup, which is counted as words: {kinds}. Use `tokenizer='prose'`."
        yield CodedWarning("markup", text)
    elif len(_MARKS_OF_TOKENISERS.findall(sample)) > too_many:
        text = f"{name} has a tokeniser's marks, such as @@ and -LRB-, which cut words apart or count as words."
        yield CodedWarning("markup", f"{text} Give the text as it was before.")
    if tokenizer == "gensim" and len(_INSIDE_WORDS.findall(sample)) > too_many:
        text = f"{name} has soft hyphens or joiners inside words, which cut them apart. Use `tokenizer='prose'`."
        yield CodedWarning("words-cut", text)
    if may_be_a_table and _looks_like_a_table(sample.splitlines()[:_LINES_JUDGED]):
        yield CodedWarning(
            "looks-like-a-table",
            f"{name} looks like a table, but was read as plain text, so all its columns count as words. Use "
            "`format='csv'` to read one column, or `format='text'` if this is right.",
        )


def _is_cut(short: str, whole: str, longest: int) -> bool:
    """A text was cut if it ends in an ellipsis, or at the length at which all are. A title is not."""
    start = _CUT_MARK.sub("", short)
    is_marked = start != short or len(short) >= _NEARLY_ALL * longest
    return is_marked and len(whole) > len(start) and " ".join(whole.split()).startswith(" ".join(start.split()))


def _text(record: dict[str, object], path: Path) -> str:
    return (text_at(record, path) or b"").decode(errors="replace")


def _is_common(count: float, texts: Sequence[str], share: float) -> bool:
    return count >= max(_FEWEST_MATCHES, share * len(texts))


def _count_escaped(texts: Sequence[str]) -> int:
    """Count the texts with escapes, unless backslashes are there for other reasons, as in LaTeX and code."""
    if any("\n" in text for text in texts):  # an export that escapes line breaks leaves none
        return 0
    suspects = [_MEANT_BACKSLASHES.sub("", text) for text in texts if "\\" in text]
    escapes = [len(_ESCAPE.findall(text)) for text in suspects]
    backslashes = sum(text.count("\\") for text in suspects)
    return sum(map(bool, escapes)) if sum(escapes) >= _NEARLY_ALL * backslashes else 0


def _garbled_share(texts: Sequence[str]) -> float:
    """Return the share of the texts that ftfy takes for mojibake, or 0 if they are too few to matter."""
    accented = [text for text in texts if not text.isascii()]
    if not _is_common(len(accented), texts, _SHARE_IF_ALL_ACCENTS_ARE_GARBLED):
        return 0
    from ftfy.badness import is_bad

    judged = accented[:: 1 + len(accented) // _JUDGED_FOR_MOJIBAKE]
    share_of_accented = sum(is_bad(text[:_CHARACTERS_JUDGED]) for text in judged) / len(judged)
    garbled = share_of_accented * len(accented)
    is_common = share_of_accented >= _NEARLY_ALL or _is_common(garbled, texts, _SUSPECT_SHARE)
    return garbled / len(texts) if is_common else 0


def _looks_like_a_table(lines: list[str]) -> bool:
    lines = list(filter(None, lines))
    if len(lines) < _FEWEST_MATCHES:
        return False
    header = re.fullmatch(r'"?\w*"?(?:([,;|\t])"?\w[\w ]{0,30}(?<! )"?)+', lines[0])
    if header and 2 * sum(header[1] in line for line in lines) > len(lines):
        return True
    delimiter_counts = [len(re.findall(r"\S[\t\x01]", line)) for line in lines]
    usual = mode(delimiter_counts)
    return usual > 0 and delimiter_counts.count(usual) > _NEARLY_ALL * len(lines)
