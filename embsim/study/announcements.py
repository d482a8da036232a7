"""Announcing each of a date's alerts and failures once, however often the date is run."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from embsim.errors import CodedWarning, EmbsimError, InputError
from embsim.io.saved.formats import Format, digest
from embsim.io.stores.locations import Location
from embsim.report.table import printable
from embsim.study.alerts import Alert
from embsim.study.chat_services import defused, service_at
from embsim.study.model import Study
from embsim.study.webhook import NotPosted, post

POSTED = Format("embsim posted", 1)
_MOST_MESSAGES = 5
_LINES_A_MESSAGE = 20
_LINE_LENGTH = 700


def announce(
    study: Study, day: date, heading: str, alerts: Sequence[Alert], failures: Sequence[str]
) -> list[CodedWarning]:
    """This posts what the study's webhook has not yet taken, and returns warnings about what went wrong."""
    url = study.webhook
    if not url or not (alerts or failures):
        return []
    # The URL goes into each digest, so that another channel is told too.
    lines = {digest(url, _identity(alert)): alert.message for alert in alerts}
    lines |= {digest(url, failure): failure for failure in failures}
    record = study.store / "outcomes" / "posted" / f"{study.name}-{day}.json"
    posted: set[str] = set()
    warnings: list[CodedWarning] = []
    try:
        posted = _read_digests(record)
    except EmbsimError as error:  # the store may be the very failure to announce
        warnings.append(_unrecorded(error))
    may_record = not warnings  # a file that cannot be read may be a newer embsim's

    news = {key: line for key, line in lines.items() if key not in posted}
    for text, keys in _messages(heading, news, service_at(url).most_characters):
        try:
            post(url, text)
        except NotPosted as error:
            return [CodedWarning("webhook-failed", str(error)), *warnings]
        posted.update(keys)
        try:
            if may_record:
                POSTED.write(record, {"digests": sorted(posted)})
        except EmbsimError as error:
            may_record = False
            warnings.append(_unrecorded(error))
    return warnings


def _identity(alert: Alert) -> tuple[object, ...]:
    """Late data moves an alert's figures without making it another alert."""
    is_a_fall = alert.kind == "volume" and alert.value <= alert.threshold
    return alert.a, alert.b, alert.kind, alert.measure, bool(is_a_fall)


def _read_digests(record: Location) -> set[str]:
    digests = POSTED.read(record).get("digests") if record.kind() else []
    if not isinstance(digests, list):
        raise InputError(f"{record} is damaged. Remove it.")
    return set(map(str, digests))


def _unrecorded(error: EmbsimError) -> CodedWarning:
    return CodedWarning("webhook-unrecorded", f"A rerun may post these alerts again. {error}")


def _messages(heading: str, lines: Mapping[str, str], most_characters: int) -> Iterator[tuple[str, list[str]]]:
    """Each message comes with the keys of its lines. The heading is the study's own, so its link may work."""
    waiting = [(key, defused(printable(line))[:_LINE_LENGTH]) for key, line in lines.items()]
    for number in range(1, _MOST_MESSAGES + 1):
        text = printable(heading)[:_LINE_LENGTH]
        keys = []
        for key, line in waiting[:_LINES_A_MESSAGE]:
            if len(text) + len(line) >= most_characters:
                break
            text += f"\n{line}"
            keys.append(key)
        waiting = waiting[len(keys) :]
        if waiting and number == _MOST_MESSAGES:
            text += f"\nAnd {len(waiting):,} more."
        if keys:
            yield text, keys
