"""What each chat service takes as a message, and how users' words are kept from mentioning or linking in it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from typing import Any
from urllib.parse import urlsplit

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
