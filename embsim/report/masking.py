"""Mask e-mail addresses, phone numbers, card numbers and access tokens in the text that results quote."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from embsim.report.personal_numbers import Span, find_cards, find_phones

QUOTED = 240  # the characters that results show of a document
MARGIN = 256  # characters on each side of an excerpt that are searched too; the longest e-mail address has 254

# Scripts without spaces are left out, or an address would take the sentence around it along.
_LETTER = r"A-Za-z\u00c0-\u052f"
_MAILBOX = rf"[{_LETTER}0-9_.+%'=-]"
_EMAIL = re.compile(rf"(?<!{_MAILBOX}){_MAILBOX}+(?:[@\uff20]|%40)(?:[{_LETTER}0-9-]+\.)+[{_LETTER}]{{2,}}")
# Most words and lines have none of these, and need no closer look.
_SUSPECT = re.compile(r"[\d@\uff20]|[!-~]{16}|PRIVATE KEY")

_PREFIXED = re.compile(
    r"""(?<![A-Za-z0-9])(?:
      (?:[srp]k_(?:live|test)|whsec|github_pat)_[\w-]{8,}     # Stripe, GitHub
    | (?:gh[pousr]|hf|npm|gsk|shp[a-z]{2})_[A-Za-z0-9]{20,}   # GitHub, Hugging Face, npm, Groq, Shopify
    | (?:sk|glpat|pypi)-(?=[\w-]{0,40}[A-Z0-9])[\w-]{20,}     # OpenAI and Anthropic, GitLab, PyPI
    | (?:xox[a-z]|xapp)-[\w-]{10,}                            # Slack
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b                             # AWS
    | (?:AIza|ya29\.)[\w-]{20,}                               # Google
    | dapi[0-9a-f]{32}                                        # Databricks
    | SG\.[\w-]{16,}\.[\w-]+                                  # SendGrid
    | eyJ[\w-]{10,}(?:\.[\w-]+){0,4}                          # a JSON Web Token
    | hooks\.slack\.com/services/[\w/]+
    | -----BEGIN[A-Z ]*PRIVATE\ KEY-----[A-Za-z0-9+/=\s\\]*
    )""",
    re.VERBOSE | re.ASCII,
)
_NAMED = re.compile(
    r"(?:(?:token|secret|passw(?:or)?d|(?:api|access|account|secret|private)[ _-]?key|[?&](?:key|sig|signature))"
    r"""(?:\\?["']?\s?[:=]\s?|\sis:?\s|\s(?=[\w-]{20}))\\?["']?|\bbearer\s|authorization:\sbasic\s)"""
    r"([\w+/~!@#$%^*-][\w+/~!@#$%^*.-]{6,}[\w+/~!@#$%^*-]=*)",
    re.IGNORECASE | re.ASCII,
)
_PASSWORD_IN_URL = re.compile(r"://[^\s:/@]*:([^\s/@]+)@")
_LONG_RUN = re.compile(r"[\w+/-]{32,}=*", re.ASCII)
_LEAST_SHARE_OF_A_CASE = 0.2
_LEAST_SHARE_OF_CHANGES = 0.45
"""Random letters and digits change their kind at 6 places in 10, and names in CamelCase at about 3."""


@dataclass(frozen=True)
class Masker:
    """A masker prepares text for quoting. With `show_personal` it masks nothing."""

    show_personal: bool = False

    def mask(self, text: str) -> str:
        """Return the text with a label such as [email] in place of each piece of personal data."""
        return self._masked_part(text, 0, len(text))

    def mask_all(self, words: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.mask, words))

    def mask_names(self, names: Iterable[str]) -> dict[str, str]:
        """Return the masked form of each name. Names that would look alike are numbered, as in [email]#2."""
        masked_names = {}
        uses = Counter[str]()
        for name in names:
            masked = self.mask(name)
            uses[masked] += 1
            masked_names[name] = masked if uses[masked] == 1 else f"{masked}#{uses[masked]}"
        return masked_names

    def excerpt(self, text: str, start: int, stop: int) -> str:
        """Return `text[start:stop]` on one line, masked, with an ellipsis where the text goes on."""
        # Half of an address or a number is not recognised, so the search looks past both ends.
        offset = max(0, start - MARGIN)
        part = self._masked_part(text[offset : stop + MARGIN], start - offset, stop - offset)
        opening = "…" if start > 0 else ""
        closing = "…" if stop < len(text) else ""
        return opening + " ".join(part.split()) + closing

    def without_personal(self, text: str) -> str:
        """Return the text with a space in place of each piece of personal data, so that no label counts as a word."""
        return self._masked_part(text, 0, len(text), labelled=False)

    def _masked_part(self, text: str, start: int, stop: int, labelled: bool = True) -> str:
        if self.show_personal or not _SUSPECT.search(text):
            return text[start:stop]
        pieces: list[str] = []
        position = start
        for match_start, match_stop, label in _find_personal(text):
            if match_stop <= position or match_start >= stop:
                continue
            overlaps_previous = bool(pieces) and match_start < position
            if not overlaps_previous:
                pieces += [text[position:match_start], label if labelled else " "]
            position = match_stop
        return "".join(pieces) + text[position:stop]


def _find_personal(text: str) -> list[tuple[int, int, str]]:
    """Return each match's start, stop and label, from left to right. Of two that start together, the longer leads."""
    finders = {"[token]": _find_tokens, "[email]": _find_emails, "[card]": find_cards, "[phone]": find_phones}
    matches = [(*span, label) for label, find in finders.items() for span in find(text)]
    return sorted(matches, key=lambda match: (match[0], -match[1]))


def _find_emails(text: str) -> Iterator[Span]:
    return (match.span() for match in _EMAIL.finditer(text))


def _find_tokens(text: str) -> Iterator[Span]:
    for match in _PREFIXED.finditer(text):
        yield match.span()
    for match in _PASSWORD_IN_URL.finditer(text):
        yield match.span(1)
    for match in _NAMED.finditer(text):
        # A word or a variable's name may follow "token" too.
        if re.search(r"\d", match[1]) or _looks_random(match[1]):
            yield match.span(1)
    for match in _LONG_RUN.finditer(text):
        if _looks_random(match[0]):
            yield match.span()


def _looks_random(run: str) -> bool:
    """A token mixes both cases evenly, which hashes, UUIDs, paths and long words do not."""
    kinds = ["upper" if character.isupper() else "lower" if character.islower() else "other" for character in run]
    rarer_case = min(kinds.count("upper"), kinds.count("lower"))
    changes = sum(first != second for first, second in pairwise(kinds))
    return rarer_case >= _LEAST_SHARE_OF_A_CASE * len(run) and changes >= _LEAST_SHARE_OF_CHANGES * len(run)
