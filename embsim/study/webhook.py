"""Announcing each of a date's alerts and failures once, on a chat service. Its URL is a secret, and is never quoted."""

import json
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from email.utils import mktime_tz, parsedate_tz
from html import escape
from http.client import HTTPException, InvalidURL
from typing import Any
from urllib import request
from urllib.parse import parse_qs, urlencode, urlsplit

import tenacity

from embsim.errors import CodedWarning, EmbsimError, InputError
from embsim.io.saved.formats import Format, digest
from embsim.io.stores.locations import Location
from embsim.report.table import printable
from embsim.study.alerts import Alert
from embsim.study.model import Study
from embsim.version import __version__

POSTED = Format("embsim posted", 1)
_MOST_MESSAGES = 5
_LINES_A_MESSAGE = 20
_LINE_LENGTH = 700
_ZERO_WIDTH_SPACE = "\u200b"
# None of these is a top-level domain, so a file's name can be left as it is, and copied from the message.
_FILE_SUFFIXES = "arrow|avro|bz2|csv|gz|html|json|jsonl|orc|parquet|snappy|tsv|txt|xlsx|xz|yaml|zst"
_LIVE_SPOTS = re.compile(
    "|".join(
        [
            r"(?<=[@<])(?=\S)",  # @channel, <!here>, <users/all>
            r"(?<=:)(?=//)",  # a URL
            r"(?<=\])(?=[(\[:])",  # Markdown's links
            r"(?<=`)(?=`)",  # the end of a code block
            rf"(?<=\w\.)(?=[^\W\d_]{{2}})(?!(?:{_FILE_SUFFIXES})\b)",  # a bare domain
            r"(?i:(?<=www))(?=\.)",
        ]
    )
)
_DISCORD_SUPPRESS_EMBEDS = 1 << 2
_ATTEMPTS = 6
_FIRST_PAUSE_SECONDS = 0.5
_ANSWER_SECONDS = 15
_TOTAL_SECONDS = 120
# Discord's gateway turns away urllib's own name.
_HEADERS = {"Content-Type": "application/json; charset=utf-8", "User-Agent": f"embsim/{__version__}"}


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
    if alert.threshold is None:
        return alert.a, alert.incident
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


def defused(text: str) -> str:
    """The text looks the same, and no service finds a mention or a link in it."""
    return _LIVE_SPOTS.sub(_ZERO_WIDTH_SPACE, text)


@dataclass(frozen=True)
class Service:
    body: Callable[[str], dict[str, Any]]
    most_characters: int = 3500
    """Of a message's text, with room left for its wrapping."""
    query: dict[str, str] = field(default_factory=dict)


def service_at(url: str) -> Service:
    """The path tells the service, since Mattermost has no host of its own and the others have several."""
    path = urlsplit(url).path.rstrip("/")
    return next((service for pattern, service in _SERVICES.items() if re.search(pattern, path)), Service(_slack))


def _slack(text: str) -> dict[str, Any]:
    return {"text": escape(text, quote=False), "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


def _code_block(text: str) -> dict[str, Any]:
    """Mattermost and Google Chat always read markup, and Google Chat refuses keys that it does not know."""
    return {"text": f"```\n{text}\n```"}


def _discord(text: str) -> dict[str, Any]:
    return {"content": f"```\n{text}\n```", "allowed_mentions": {"parse": []}, "flags": _DISCORD_SUPPRESS_EMBEDS}


def _teams(text: str) -> dict[str, Any]:
    """A TextRun, unlike a TextBlock, is not read as Markdown."""
    blocks = [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]} for line in text.split("\n")]
    card = {"type": "AdaptiveCard", "version": "1.2", "body": blocks}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    # A flow that somebody built has the same kind of URL as Teams' template, and may read `text` instead.
    return {"type": "message", "attachments": [attachment], "text": escape(text, quote=False)}


_SERVICES = {
    # Discord reports a message that it did not save only if it is asked to wait.
    r"/api(/v\d+)?/webhooks/\d+/[^/]+$": Service(_discord, 1900, {"wait": "true"}),
    r"/triggers/[^/]+/paths/invoke$": Service(_teams, 3000),
    r"/hooks/[a-z0-9]{26}$": Service(_code_block),  # Mattermost
    r"/v1/spaces/[^/]+/messages$": Service(_code_block),  # Google Chat
}


class NotPosted(EmbsimError):
    """The webhook did not take a message."""


class _Unavailable(NotPosted):
    """The webhook may take the message later."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(f"The webhook did not take the alerts ({cause}). Run the date again to post them.")
        self.retry_after = retry_after


def post(url: str, text: str) -> None:
    """The message is tried again for as long as the service's trouble may pass, and time is left."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_Unavailable), wait=_pause, stop=_must_stop, reraise=True
    )
    retrying(_send, url, text)


def _pause(state: Any) -> float:
    return max(state.outcome.exception().retry_after, _FIRST_PAUSE_SECONDS * 2 ** (state.attempt_number - 1))


def _must_stop(state: Any) -> bool:
    next_ends = state.seconds_since_start + _pause(state) + _ANSWER_SECONDS
    return state.attempt_number >= _ATTEMPTS or next_ends > _TOTAL_SECONDS


def _send(url: str, text: str) -> None:
    opener = request.OpenerDirector()  # the stock one follows a redirect with a GET, and reports success
    for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
        opener.add_handler(handler)
    try:
        with opener.open(_request(url, text), timeout=_ANSWER_SECONDS) as answer:
            status, retry_after = answer.status, answer.headers.get("Retry-After", "")
    except (OSError, ValueError, HTTPException) as error:
        reason = getattr(error, "reason", None)
        cause = reason if isinstance(reason, Exception) else error
        if isinstance(cause, ValueError | InvalidURL | ssl.SSLCertVerificationError):
            raise _refused(type(cause).__name__) from None
        raise _Unavailable(type(cause).__name__) from None
    if status in (408, 429) or status >= 500:
        raise _Unavailable(f"it answered {status}", _seconds_in(retry_after))
    if status >= 300:
        raise _refused(f"it answered {status}")


def _request(url: str, text: str) -> request.Request:
    service, parts = service_at(url), urlsplit(url)
    added = {name: value for name, value in service.query.items() if name not in parse_qs(parts.query)}
    query = "&".join(filter(None, [parts.query, urlencode(added)]))
    body = json.dumps(service.body(text), ensure_ascii=False).encode()
    return request.Request(parts._replace(query=query).geturl(), body, _HEADERS)


def _refused(cause: str) -> NotPosted:
    return NotPosted(f"The webhook did not take the alerts ({cause}). Check its URL.")


def _seconds_in(retry_after: str) -> float:
    """The header holds either seconds or a date."""
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(retry_after)
        return max(0, mktime_tz(date) - time.time() if date else float(retry_after))
    return 0
