"""Removing what stands in a text but is not its wording: markup, addresses, and placeholders for masked text.

One pass over the bytes finds the lines that hold a clue, and only those meet the patterns, which are RE2's. No pattern
reaches across a line break, so the result does not depend on where a text is cut into chunks.
"""

import html
import re
import string
from functools import cache
from html.entities import html5

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from embsim.arrays import Ints, offsets_of
from embsim.compiled import kernel
from embsim.corpus.hashing import bytes_and_offsets
from embsim.io.records.records import count_lines


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_ENTITY = r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});"
_ENTITIES = re.compile(_ENTITY)

_TEX_COMMANDS = _any_of(
    "nabla ne neg neq newcommand newline noindent nonumber notin nu rangle ref rho right rightarrow rm "
    "tan tanh tau text textbf textit textrm texttt tfrac theta tilde times to top"
)
# A Windows path or a command of TeX keeps its letters: its group is put back, with a space for the backslash.
_ESCAPES = rf"\b([A-Z]:)\\([^\s\"']*)|\\({_TEX_COMMANDS})\b|\\+[nrt]"

# Scripts without spaces are left out, or an address would take the sentence around it along.
_LETTER = r"A-Za-z\x{c0}-\x{52f}"
_IN_URL = rf"[{_LETTER}0-9_.,:;/?#@!$&*+=%~-]"
_REST_OF_URL = rf"(?:{_IN_URL}|\({_IN_URL}*\))*"
_TOP_DOMAINS = "com org gov edu ly co be me gl cn"
"""Without a scheme, only these and a path make a URL. Others are too often a name's end, as in asp.net/c#."""
_ADDRESSES = (
    rf"(?:(?i:https?) ?: ?|\b[a-z][a-z0-9+]{{1,5}}:)//{_REST_OF_URL}",
    r"\bhttps?(?::/?)?…",  # cut short with its tweet
    rf"\b(?:www|WWW)\.[A-Za-z0-9-]+\.{_REST_OF_URL}",
    rf"\b(?:[A-Za-z0-9-]+\.)+{_any_of(_TOP_DOMAINS)}/{_REST_OF_URL}",
    r"\bdata:[a-z]+/[a-z+.-]+;base64,[A-Za-z0-9+/=]*",
    rf"(?:mailto:)?[{_LETTER}0-9_.+%-]+@(?:[{_LETTER}0-9-]+\.)+[A-Za-z]{{2,}}",
    rf'\]\({_IN_URL}*[/#.]{_REST_OF_URL}(?: "[^"\r\n]*")?\)',  # the target of a Markdown link
)

_HTML_ELEMENTS = _any_of(
    "a abbr article aside b big blockquote body br button caption center cite code dd del details div dl dt em "
    "figcaption figure font footer form h[1-6] head header hr html i iframe img ins kbd li main mark nav noscript ol "
    "p pre s samp script section small span strike strong style sub summary sup table tbody td tfoot th thead title "
    "tr tt u ul var wbr"
)
_NAME = r"[A-Za-z][\w:.-]*"
_IN_TAG = r"[^<>\r\n]*"
# Any name makes a tag where the form leaves no doubt. Alone in its brackets it must be HTML's, unlike vector<int>.
_TAGS = (
    rf"(?i:<(?:script|style)(?: {_IN_TAG})?>[^<\r\n]*</(?:script|style)>)",
    rf"(?i:<{_HTML_ELEMENTS} ?>)",
    rf"</{_NAME} ?>|<{_NAME} ?/>",
    rf"<{_NAME}(?: +{_NAME}=|(?: +{_NAME})+ ?= ?\\?[\"']){_IN_TAG}>",
    rf"<(?:!--|(?i:!doctype|\?xml)){_IN_TAG}>",
)

_MASKED = _any_of(
    "account address age anonymi[sz]ed card censored city company credit customer date deleted dob e-?mail first full "
    "hidden iban id ip last link loc location mask masked name nrp num number org organi[sz]ation password person "
    "phone pii redacted removed secret ssn tel time token unk url us user username zip"
)
_LABEL = rf"{_MASKED}(?:[ _-]?(?:{_MASKED}|\d+))*"
# After a letter, brackets are more often code, as in List<Person> and row[name].
_PLACEHOLDERS = (
    rf"\B(?i:\[{_LABEL}\]|<{_LABEL}>|\{{{_LABEL}\}})",
    r"(?i:\[redacted[^\[\]\r\n]*\])|<(?:PERSON|LOCATION|DATE_TIME)>|\[(?:email|card|phone)\]",
    r"\{\{[^{}\r\n]*\}\}|\[\*\*[^\[\]*\r\n]*\d\*\*\]",
    r"\B@(?:user|USER)\d*\b|\bHTTPURL\b",
    r"(?i:\b[x\d/-]*(?:xxxx|xx[/-][x\d])[x\d/-]*\b)",
)

# Addresses have a pass of their own. A search for one reads to the end of a word, and in one pass with the
# placeholders it would do so again after each of them in that word, which takes quadratic time. No pass makes
# a line longer, so each fits in its old place.
_PASSES = ((_ESCAPES, r"\1 \2\3"), ("|".join(_ADDRESSES), " "), ("|".join(_TAGS + _PLACEHOLDERS), " "))

_CLUES = (
    *(f"{sign}{letter}".encode() for sign in "<[{&" for letter in string.ascii_letters),
    *(b"@%c" % byte for byte in range(ord("-"), 256)),
    *(f".{domain}/".encode() for domain in _TOP_DOMAINS.split()),
    *r"&# \n \r \t </ <! <? ]( {{ [** :// ;base64 HTTPURL … www. WWW. xx XX xX Xx".encode().split(),
    b": //",
)
"""Whatever is removed holds one of these. Each has at least two bytes."""
_LINE_FEED, _SPACE = b"\n "
_STARTS_A_CLUE, _IS_A_CLUE = 1, 2
_STRIDE = 8


def without_markup(data: bytes) -> bytes | bytearray:
    """Return the text with spaces for what is removed. `data` is valid UTF-8 that ends with a line feed."""
    if len(data) < 2:
        return data
    pairs: Ints = np.ndarray(len(data) - 1, "<u2", data, strides=(1,))  # the two bytes from each place on
    edges = np.empty(2 * count_lines(data), np.int64)
    edges = edges[: _find_lines_with_clues(np.frombuffer(data, np.uint8), pairs, *_clue_tables(), edges)]
    if not len(edges):
        return data
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(data)]
    lines_and_gaps = pa.Array.from_buffers(pa.large_string(), len(edges) - 1, buffers)
    lines = _with_entities_decoded(lines_and_gaps.take(np.arange(0, len(edges), 2)))
    for pattern, replacement in _PASSES:
        lines = pc.replace_substring_regex(lines, pattern, replacement)
    cleaned = bytearray(data)
    _overwrite(np.frombuffer(cleaned, np.uint8), edges, *bytes_and_offsets(lines))
    return cleaned


def _with_entities_decoded(lines: pa.Array) -> pa.Array:
    has_entity = pc.match_substring_regex(lines, _ENTITY)
    decoded = [_ENTITIES.sub(_character_of, line) for line in lines.filter(has_entity).to_pylist()]
    return pc.replace_with_mask(lines, has_entity, pa.array(decoded, pa.large_string()))


def _character_of(entity: re.Match[str]) -> str:
    name = entity[1]
    if name.startswith("#"):
        character = html.unescape(f"&{name};")
    elif f"{name};" in html5:
        character = html5[f"{name};"]
    else:  # such as the end of R&D; or of &amp;more;
        return entity[0].replace("&amp;", "&")
    return " " if character.isspace() or len(character) != 1 else character


@cache
def _clue_tables() -> tuple[Ints, Ints, Ints]:
    """Return what each pair of bytes means, and the longer clues end to end, with their offsets."""
    meanings = np.zeros(1 << 16, np.uint8)
    for clue in _CLUES:
        meanings[int.from_bytes(clue[:2], "little")] |= _IS_A_CLUE if len(clue) == 2 else _STARTS_A_CLUE
    longer = [clue for clue in _CLUES if len(clue) > 2]
    return meanings, np.frombuffer(b"".join(longer), np.uint8), offsets_of(np.array(list(map(len, longer))))


@kernel
def _find_lines_with_clues(text: Ints, pairs: Ints, meanings: Ints, clues: Ints, offsets: Ints, edges: Ints) -> int:
    """Note where each such line starts and stops, in turn, without its line feed. Return how many edges those are."""
    filled, position = 0, -1
    while True:  # a first call of its own, with a literal 0, would have numba compile the search twice
        position = _next_candidate(pairs, meanings, position + 1)
        if position >= len(pairs):
            return filled
        if meanings[pairs[position]] & _IS_A_CLUE or _has_clue_at(text, position, clues, offsets):
            start = position
            while start and text[start - 1] != _LINE_FEED:
                start -= 1
            while text[position] != _LINE_FEED:
                position += 1
            edges[filled], edges[filled + 1] = start, position
            filled += 2


@kernel
def _next_candidate(pairs: Ints, meanings: Ints, position: int) -> int:
    """Nearly all pairs mean nothing, so several are passed with one branch."""
    while position + _STRIDE <= len(pairs):
        meaning = 0
        for step in range(_STRIDE):
            meaning |= meanings[pairs[np.uint64(position + step)]]
        if meaning:
            break
        position += _STRIDE
    while position < len(pairs) and not meanings[pairs[position]]:
        position += 1
    return position


@kernel
def _has_clue_at(text: Ints, position: int, clues: Ints, offsets: Ints) -> bool:
    for clue in range(len(offsets) - 1):
        start, length, matched = offsets[clue], offsets[clue + 1] - offsets[clue], 0
        while matched < length and text[position + matched] == clues[start + matched]:  # the last line feed ends it
            matched += 1
        if matched == length:
            return True
    return False


@kernel
def _overwrite(text: Ints, edges: Ints, lines: Ints, offsets: Ints) -> None:
    """Put each line in its old place, and fill up with spaces."""
    for line in range(len(offsets) - 1):
        start, stop = edges[2 * line], edges[2 * line + 1]
        length = offsets[line + 1] - offsets[line]
        for place in range(stop - start):
            text[start + place] = lines[offsets[line] + place] if place < length else _SPACE
