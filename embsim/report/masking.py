"""Masks e-mail addresses, phone numbers, card numbers and access tokens in the text that results quote."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

Span = tuple[int, int]

_DASH = r"\-\u2010-\u2015"
# A number that is joined to more letters or digits is part of something else, such as a UUID or a decimal.
_START = r"(?<![A-Za-z\d])(?<!\d[.-])"
_END = r"(?![A-Za-z\d]|[.-]\d)"

_CARD_GAP = rf"(?:\s{{1,2}}|\s?[.{_DASH}]\s?)"
_CARD_LAYOUTS = (
    r"\d{14,19}",
    _CARD_GAP.join([r"\d{4}"] * 4 + [r"\d{3}"]),
    _CARD_GAP.join([r"\d{4}"] * 3 + [r"\d{2,4}"]),
    _CARD_GAP.join([r"\d{4}", r"\d{6}", r"\d{4,5}"]),
)
# Each is a lookahead, so that a candidate that fails does not hide a card that starts within it.
_CARD_CANDIDATES = [re.compile(rf"(?<!\d)(?<!\d\.)(?=({layout})(?!\d))") for layout in _CARD_LAYOUTS]
_CARD_ISSUERS = re.compile(
    r"""
      4\d{15}                   # Visa
    | (5[0-8]|2[2-7])\d{14}     # Mastercard, Maestro, Mir
    | 3[47]\d{13}               # American Express
    | 3[0689]\d{12}(\d\d)?      # Diners Club
    | (35|6\d)\d{14}            # JCB, Discover, RuPay, UnionPay
    | 62\d{17}                  # UnionPay's debit cards
    """,
    re.VERBOSE,
)
_HEX_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{24,}", re.IGNORECASE)
_LONGEST_HEX_ID = 64

_PHONE_GAP = rf"[\s.{_DASH}]"
_INTERNATIONAL = re.compile(rf"(?<![\d+])[+\uff0b]\s?\(?\d(?:[\s.()/{_DASH}]{{0,3}}\d){{6,16}}")
_NORTH_AMERICAN = re.compile(
    rf"{_START}(?<![A-Z]-)(?:1{_PHONE_GAP}?)?(?:\([2-9]\d\d\){_PHONE_GAP}?|[2-9]\d\d{_PHONE_GAP})"
    rf"\d{{3}}{_PHONE_GAP}\d{{4}}(?!\d|[.-]\d)"
)
_NATIONAL = re.compile(
    rf"""{_START}(?<![A-Za-z][-/])(?:
      (?:\(\d{{2,5}}\)\s?|0\d{{1,4}}[\s./{_DASH}])\d{{2,8}}(?:{_PHONE_GAP}\d{{2,8}}){{0,4}}  # (11) or 011, then groups
    | 1\d\d[\s-]\d{{4}}[\s-]\d{{4}}  # a Chinese mobile
    | [6-9]\d{{4}}\s\d{{5}}  # an Indian one
    ){_END}""",
    re.VERBOSE,
)
_NATIONAL_DIGITS = range(9, 16)
_REGIONS = ("GB", "DE", "FR", "IT", "NL", "CH", "TR", "IN", "CN", "JP", "KR", "ID", "AU", "BR", "NG", "ZA")
"""A number without a country code is tried as one of these."""
_NAMED_AS_PHONE = re.compile(
    r"(?:(?<![a-z])(?:(?:tele|cell)?phone|tel|tel[eé]fono?|téléphone|mobile?|móvil|cell|fax|call|text me|reach me"
    r"|whatsapp|my number)|电话|電話|手机)"
    r"(?:[\s\"'.:：=#_]|number|nummer|no|nr|is|me|us|back|at|on|号码?|是){0,8}"
    rf"(\(?\d(?:[\s.(){_DASH}]{{0,2}}\d){{6,14}}){_END}",
    re.IGNORECASE,
)
_DATE = re.compile(r"(19|20)\d\d([-./])\d\d?\2\d\d?\b|\d\d?([-./])\d\d?\3((19|20)\d\d\b|\d\d(\s|$))")
_DECIMAL_OR_VERSION = re.compile(r"\d+\.\d+|\d{1,3}(\.\d{1,3}){3}")
_SIGNED_DECIMAL = re.compile(r"\+\d+\.\d{1,8}")
QUOTED = 240  # the characters that results show of a document
MARGIN = 256  # characters on each side of an excerpt that are searched too; the longest e-mail address has 254
# Scripts without spaces are left out, or an address would take the sentence around it along.
_LETTER = r"A-Za-z\u00c0-\u052f"
_MAILBOX = rf"[{_LETTER}0-9_.+%'=-]"
_EMAIL = re.compile(rf"(?<!{_MAILBOX}){_MAILBOX}+(?:[@\uff20]|%40)(?:[{_LETTER}0-9-]+\.)+[{_LETTER}]{{2,}}")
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


def find_cards(text: str) -> Iterator[Span]:
    """Yield the numbers that have a card's layout, an issuer's prefix and length, and a correct check digit."""
    for pattern in _CARD_CANDIDATES:
        for candidate in pattern.finditer(text):
            start, stop = candidate.span(1)
            if _is_card(_digits_of(candidate[1])) and not _is_in_hex_id(text, start):
                yield start, stop


def find_phones(text: str) -> Iterator[Span]:
    """Yield the numbers that are written as phone numbers are. Bare digits count only after a word such as "phone"."""
    for candidate in _INTERNATIONAL.finditer(text):
        yield from _phones_within(candidate, _is_international)
    for candidate in _NATIONAL.finditer(text):
        yield from _phones_within(candidate, _is_national)
    for candidate in _NORTH_AMERICAN.finditer(text):
        yield candidate.span()
    for candidate in _NAMED_AS_PHONE.finditer(text):
        if not _DATE.match(candidate[1]):
            yield candidate.span(1)


def _phones_within(candidate: re.Match[str], is_phone: Callable[[str], bool]) -> Iterator[Span]:
    """Another number may follow a phone number after a space, so the longest start that is one is taken."""
    ends = [group.end() for group in re.finditer(r"\d(?=[\s/]|$)", candidate[0])]
    for end in reversed(ends):
        if is_phone(candidate[0][:end]):
            yield candidate.start(), candidate.start() + end
            return


def _is_card(digits: str) -> bool:
    from stdnum import luhn

    return bool(_CARD_ISSUERS.fullmatch(digits)) and luhn.is_valid(digits)


def _is_in_hex_id(text: str, position: int) -> bool:
    nearby = _HEX_ID.finditer(text, max(0, position - _LONGEST_HEX_ID), position + _LONGEST_HEX_ID)
    return any(match.start() <= position < match.end() for match in nearby)


def _is_international(number: str) -> bool:
    import phonenumbers

    if _SIGNED_DECIMAL.fullmatch(number):
        return False
    try:
        verdict = phonenumbers.is_possible_number_with_reason(phonenumbers.parse(number))
    except phonenumbers.NumberParseException:
        return False
    return verdict == phonenumbers.ValidationResult.IS_POSSIBLE


def _is_national(number: str) -> bool:
    import phonenumbers

    digits = _digits_of(number)
    if len(digits) not in _NATIONAL_DIGITS or _DATE.match(number) or _DECIMAL_OR_VERSION.fullmatch(number):
        return False
    for region in _REGIONS:
        with suppress(phonenumbers.NumberParseException):
            if phonenumbers.is_valid_number(phonenumbers.parse(digits, region)):
                return True
    return False


def _digits_of(number: str) -> str:
    return "".join(str(int(character)) for character in number if character.isdecimal())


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
        if self.show_personal or not _may_be_personal(text):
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


def _may_be_personal(text: str) -> bool:
    """Most words, lines and ids need no closer look."""
    is_row_number = text.isdecimal() and len(text) < _NATIONAL_DIGITS.start
    return not is_row_number and bool(_SUSPECT.search(text))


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
