"""A generated stream of tickets, with weekends at a third of the volume, and ways to disturb one of its days."""

from datetime import date, timedelta
from functools import cache

import numpy as np

from tests.samples import foreign, topical_lines

MONDAY = date(2026, 1, 5)
WEEKDAY_TICKETS = 180
OUTAGE = ("login", "outage", "password", "locked", "portal", "timeout")
RECALL = ("battery", "recall", "swollen", "charger", "smoke", "heat")
_FUNCTION_WORDS = ("the", "of", "to", "and", "my", "is", "it", "in", "for", "not", "with", "on", "have", "this", "was")


def day(number):
    return MONDAY + timedelta(number)


@cache
def _texts(number):
    rng = np.random.default_rng([number, 3])
    count = rng.poisson(WEEKDAY_TICKETS / (3 if day(number).weekday() > 4 else 1))
    lines = topical_lines(count, seed=number, size=600)
    return tuple(" ".join(rng.permutation([*line.split(), *rng.choice(_FUNCTION_WORDS, 4)])) for line in lines)


def records(number, texts, product=None, batch="t"):
    return [
        {
            "id": f"{batch}{number}-{at}",
            "created": f"{day(number)}T{at % 24:02}:30:00Z",
            "product": product or ("phones", "pans", "books")[at % 3],
            "text": text,
        }
        for at, text in enumerate(texts)
    ]


def ordinary(number):
    return records(number, _texts(number))


def about(words, number, count):
    """Tickets on a topic: each has four of its words among a few ordinary ones. Their ids start with its first word."""
    rng = np.random.default_rng([number, len(words[0])])
    usual = (text.split()[:4] for text in _texts(1001 + 7 * number))
    texts = [" ".join([*rng.choice(words, 4, replace=False), *next(usual)]) for _ in range(count)]
    return records(number, texts, "phones", words[0])


def stream(days, disturbed=None):
    """`disturbed` has, by the number of a day, a function from its ordinary records to those that it gets."""
    changes = disturbed or {}
    return [record for number in range(days) for record in changes.get(number, list)(ordinary(number))]


def adding(words, numbers, count=25):
    return {number: lambda usual, number=number: usual + about(words, number, count) for number in numbers}


def _rewriting(change):
    """Every second text is changed."""
    return lambda usual: [one | {"text": change(one["text"])} if at % 2 else one for at, one in enumerate(usual)]


def _as_of_day_36(others):
    return [one | {"created": str(day(36))} for one in others]


FAULTS = {
    "missing": lambda usual: [],
    "fall": lambda usual: usual[::2],
    "jump": lambda usual: usual + _as_of_day_36(ordinary(700)),
    "duplicates": lambda usual: usual * 2,
    "redelivered": lambda usual: _as_of_day_36(ordinary(35)),
    "flood": lambda usual: usual + records(36, [f"Out of office until {at}" for at in range(90)], batch="bot"),
    "empty": _rewriting(lambda text: ""),
    "wordless": _rewriting(lambda text: f"{len(text)} -- {sum(text.encode())}"),
    "cut-short": _rewriting(lambda text: text[:25]),
    "garbled": _rewriting(lambda text: f"{text} café".encode().decode("latin-1")),
    "language": _rewriting(lambda text: foreign([text])[0]),
}
"""Each breaks day 36, a Tuesday."""
