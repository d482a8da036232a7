"""Signs, in a sample of a corpus, that its words will not be counted as its reader sees them."""

import re
from collections import Counter
from collections.abc import Iterator

from embsim.errors import Caution

# A warning shows these examples, and never the text's own tags, which may hold anything.
_MARKUP = {
    "tags such as <br>": re.compile(r"</?[a-zA-Z][\w:-]{0,20}(?: [^<>\n]{0,200})?/?>"),
    "entities such as &apos;": re.compile(r"&(?:[a-z]{2,8}|#x?[\da-f]{2,6});"),
    r"escapes such as \n": re.compile(r"\\[nrt]"),
    "a tokeniser's marks such as @@ and -LRB-": re.compile(r"@@ |-[LR][RS]B-"),
}
_INSIDE_WORDS = re.compile(r"\w[\xad\u200c\u200d]\w")
_SAMPLE = 1 << 18
_TOO_COMMON = 0.005
"""Of the words."""


def cautions_about(name: str, sample: str, tokenizer: str, may_be_a_table: bool) -> Iterator[Caution]:
    sample = sample if len(sample) <= _SAMPLE else sample[: _SAMPLE // 2] + sample[-_SAMPLE // 2 :]
    too_many = max(3, _TOO_COMMON * len(sample.split()))
    markup = Counter({kind: len(pattern.findall(sample)) for kind, pattern in _MARKUP.items()})
    if markup.total() > too_many:
        kinds = " and ".join(kind for kind, count in markup.most_common(2) if 4 * count >= markup.total())
        yield Caution("markup", f"{name} is heavy with markup, which is counted as words: {kinds}. Remove it.")
    if tokenizer == "gensim" and len(_INSIDE_WORDS.findall(sample)) > too_many:
        text = f"{name} has soft hyphens or joiners inside words, which cut them apart. Use `tokenizer='unicode'`."
        yield Caution("words-cut", text)
    if may_be_a_table and _looks_like_a_table(sample.splitlines()[:200]):
        yield Caution(
            "looks-like-a-table",
            f"{name} looks like a table, and all its columns were read as text. Use `format='csv'` to read one, or "
            "`format='text'` if this is right.",
        )


def _looks_like_a_table(lines: list[str]) -> bool:
    lines = list(filter(None, lines))
    if len(lines) < 3:
        return False
    header = re.fullmatch(r'"?\w*"?(?:([,;|\t])"?\w[\w ]{0,30}(?<! )"?)+', lines[0])
    if header and 2 * sum(header[1] in line for line in lines) > len(lines):
        return True
    [(cells, count)] = Counter(len(re.findall(r"\S[\t\x01]", line)) for line in lines).most_common(1)
    return cells > 0 and count > 0.9 * len(lines)
