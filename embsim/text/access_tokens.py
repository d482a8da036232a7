"""Finds access tokens: by their issuer's prefix, by the name that they are given, or by looking random."""

import re
from collections.abc import Iterator
from itertools import pairwise

from embsim.text.personal_numbers import Span

_PREFIXED = re.compile(
    r"""(?<![A-Za-z0-9])(?:
      (?:[srp]k_(?:live|test)|whsec|github_pat)_[\w-]{8,}     # Stripe, GitHub
    | (?:gh[pousr]|hf|npm|gsk|shp[a-z]{2})_[A-Za-z0-9]{20,}   # GitHub, Hugging Face, npm, Groq, Shopify
    | (?:sk|glpat|pypi)-(?=[\w-]{0,40}[A-Z0-9])[\w-]{20,}          # OpenAI and Anthropic, GitLab, PyPI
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


def find_tokens(text: str) -> Iterator[Span]:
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
