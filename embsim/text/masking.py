"""Masks e-mail addresses, phone numbers, card numbers and access tokens in the text that results quote."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from embsim.text.access_tokens import find_tokens
from embsim.text.personal_numbers import Span, find_cards, find_phones

MARGIN = 256
"""Characters on each side of an excerpt that are searched too. The longest e-mail address has 254."""

# Scripts without spaces are left out, or an address would take the sentence around it along.
_LETTER = r"A-Za-z\u00c0-\u052f"
_MAILBOX = rf"[{_LETTER}0-9_.+%'=-]"
_EMAIL = re.compile(rf"(?<!{_MAILBOX}){_MAILBOX}+(?:[@\uff20]|%40)(?:[{_LETTER}0-9-]+\.)+[{_LETTER}]{{2,}}")
# Most words and lines have none of these, and need no closer look.
_SUSPECT = re.compile(r"[\d@\uff20]|[!-~]{16}|PRIVATE KEY")


def _find_emails(text: str) -> list[Span]:
    return [match.span() for match in _EMAIL.finditer(text)]


_FINDERS = {"[token]": find_tokens, "[email]": _find_emails, "[card]": find_cards, "[phone]": find_phones}


@dataclass(frozen=True)
class Masker:
    """Prepares text for quoting. With `show_personal` it masks nothing."""

    show_personal: bool = False

    def mask(self, text: str) -> str:
        """Returns the text with a label such as [email] in place of each piece of personal data."""
        return self._masked_part(text, 0, len(text))

    def mask_each(self, words: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.mask, words))

    def mask_names(self, names: Iterable[str]) -> dict[str, str]:
        """Returns the masked form of each name. Names that would look alike are numbered, as in [email]#2."""
        masked_names, uses = {}, Counter[str]()
        for name in names:
            masked = self.mask(name)
            uses[masked] += 1
            masked_names[name] = masked if uses[masked] == 1 else f"{masked}#{uses[masked]}"
        return masked_names

    def excerpt(self, text: str, start: int, stop: int) -> str:
        """Returns `text[start:stop]` on one line, masked, with an ellipsis where the text goes on."""
        # Half of an address or a number is not recognised, so the search looks past both ends.
        offset = max(0, start - MARGIN)
        part = self._masked_part(text[offset : stop + MARGIN], start - offset, stop - offset)
        return "…" * (start > 0) + " ".join(part.split()) + "…" * (stop < len(text))

    def without_personal(self, text: str) -> str:
        """Returns the text with a space in place of each piece of personal data, so that no label counts as a word."""
        return self._masked_part(text, 0, len(text), labelled=False)

    def _masked_part(self, text: str, start: int, stop: int, labelled: bool = True) -> str:
        if self.show_personal or not _SUSPECT.search(text):
            return text[start:stop]
        matches = [(*span, label) for label, find in _FINDERS.items() for span in find(text)]
        matches.sort(key=lambda match: (match[0], -match[1]))
        pieces: list[str] = []
        position = start
        for match_start, match_stop, label in matches:
            if match_stop <= position or match_start >= stop:
                continue
            overlaps_previous = bool(pieces) and match_start < position
            if not overlaps_previous:
                pieces += [text[position:match_start], label if labelled else " "]
            position = match_stop
        return "".join(pieces) + text[position:stop]
