"""Find card numbers and phone numbers, and pass over dates, prices, versions, ISBNs and ids."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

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
