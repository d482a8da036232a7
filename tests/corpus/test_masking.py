import random
import string
import uuid

import phonenumbers
import pytest

from embsim.report.masking import Masker

mask = Masker().mask


def random_letters(count, seed=0):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=count))


PERSONAL = {
    "[email]": ["jane.doe@example.com", "o'neil+tag@mail.example.co.uk", "jürgen@büro.example", "jane%40example.com"],
    "[card]": [
        *("4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "4111\xa01111\xa01111\xa01111"),
        *("3782 822463 10005", "378282246310005", "6011000990139424", "3056 930902 5904", "2223003122003222"),
    ],
    "[phone]": [
        *("+1 415 555 0132", "+14155550132", "(415) 555-0132", "415.555.0132", "1-800-555-0199", "555-123-4567"),
        *("+44 (0)20 7946 0958", "020 7946 0958", "030/23125456", "06 39 98 12 34", "138 0013 8000"),
        *("0044 20 7946 0958", "(11) 96123-4567", "81234 56789"),
    ],
    # Put together here, so that no scanner takes this file for a leak.
    "[token]": [
        *(prefix + random_letters(24) for prefix in ("sk_test_", "ghp_", "sk-proj-", "hf_", "xoxb-", "AIza")),
        "AKIA" + "EXAMPLE2" * 2,
        f"eyJ{random_letters(17)}.{random_letters(30, 1)}.{random_letters(43, 2)}",
        random_letters(40, 3),
    ],
}
ORDINARY = [
    *("2024-03-14", "14.03.2024 10:30", "03/14/2024 1200", "2024-03-14T01:00:00+01:00", "01-02-2024", "1998-2024"),
    *("$1,234,567.89", "12 345 678 900", "+1 234 567", "+12.345678", "0.4111111111111111", "1.234.567.890"),
    *("v10.15.7", "10.0.19041.1234", "numpy@1.26.4", "192.168.100.200", "@united", "94105-1234"),
    *("978-0-306-40615-7", "0-306-40615-2", "9780306406157", "0306406152"),
    *("1710378000", "1710378000000", "80352600800763904", "4111111111111112", "ORD-2024-001234", "tickets.jsonl:12"),
    *("41111111-1111-1111-8111-111111111111", "da39a3ee5e6b4b0d3255bfef95601890afd80709"),
    *("Donaudampfschifffahrtsgesellschaftskapitän", "AbstractSingletonProxyFactoryBean2Impl", "sk-learn"),
    *("the token expired", "password: forgotten", "call 2024-03-14", "I called about order 12345678"),
]


@pytest.mark.parametrize("label", PERSONAL)
def test_personal_data_is_masked_wherever_it_stands(label):
    for secret in PERSONAL[label]:
        for sentence in ("{}", "Use {}.", '"{}", 12 times', "请用{}谢谢", "on 14 May:\n{}\nBye"):
            assert mask(sentence.format(secret)) == sentence.format(label)
        assert Masker(show_personal=True).mask(secret) == secret


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("call me on 07700900123 today", "call me on [phone] today"),
        ('{"phone_number": "4155550132"}', '{"phone_number": "[phone]"}'),
        ("order 1234 4111 1111 1111 1111 123", "order 1234 [card] 123"),
        ("Authorization: Bearer 0a1b2c3d4e5f.", "Authorization: Bearer [token]."),
        ("https://example.com/?api_key=0a1b2c3d4e&page=2", "https://example.com/?api_key=[token]&page=2"),
        ("postgres://ann:hunter@localhost/shop", "postgres://ann:[token]@localhost/shop"),
    ],
)
def test_what_stands_beside_a_secret_can_give_it_away(text, masked):
    assert mask(text) == masked


def test_every_countrys_example_number_is_masked():
    for region in phonenumbers.SUPPORTED_REGIONS:
        number = phonenumbers.example_number(region)
        for style in (phonenumbers.PhoneNumberFormat.E164, phonenumbers.PhoneNumberFormat.INTERNATIONAL):
            assert mask(phonenumbers.format_number(number, style)) == "[phone]"


def test_ordinary_text_stays_readable():
    rng = random.Random(0)
    uuids = [str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(2000)]
    assert [text for text in (*ORDINARY, *uuids) if mask(f"see {text} here") != f"see {text} here"] == []


def test_no_cut_leaves_a_part_of_a_secret():
    for label, secrets in PERSONAL.items():
        text = f"before {secrets[1]} after"
        for cut in range(len("before ") + 1, len(text) - len(" after")):
            assert Masker().excerpt(text, 0, cut) == f"before {label}…"
            assert Masker().excerpt(text, cut, len(text)) == f"…{label} after"


def test_names_stay_apart():
    names = Masker().mask_names(["a@example.com", "phones", "b@example.com"])
    assert list(names.values()) == ["[email]", "phones", "[email]#2"]
