"""Posting one message to a webhook. The URL is a secret, so nothing here may quote it."""

import json
import ssl
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException, InvalidURL
from typing import Any
from urllib import request
from urllib.parse import parse_qs, urlencode, urlsplit

import tenacity

from embsim.errors import EmbsimError
from embsim.study.chat_services import service_at
from embsim.version import __version__

_ATTEMPTS = 6
_FIRST_PAUSE_SECONDS = 0.5
_ANSWER_SECONDS = 15
_TOTAL_SECONDS = 120
# Discord's gateway turns away urllib's own name.
_HEADERS = {"Content-Type": "application/json; charset=utf-8", "User-Agent": f"embsim/{__version__}"}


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
