"""What a reader of a pair's scores should be told."""

from dataclasses import replace

from embsim.settings import Settings, flag
from embsim.spaces.space import Space

MOSTLY_CHANCE = "is mostly chance"
_METHOD = ("model", "min_count", "window", "smoothing", "shift", "eig", "drop_rare")
_PAPER_TOKENS = range(30_000_000, 60_000_000)
"""The full-sized corpora of the paper's Table 1 hold 31M to 53M tokens."""


def cautions(a: Space, b: Space, shared: int, cca: float, chance: float) -> list[str]:
    found = []
    # Signal and chance add up as squares.
    if chance**2 > cca**2 / 2:
        found.append(
            f"{a.name} and {b.name}: cca ({cca:.2f}) {MOSTLY_CHANCE} ({chance:.2f}) on {shared:,} shared words. "
            "Go by heldout."
        )
    if a.settings and b.settings:
        differing = differing_settings(a.settings, b.settings, "tokenizer")
        if differing:
            found.append(f"{a.name} and {b.name} were built with different {', '.join(differing)}, which shows too.")
    return found


def differing_settings(a: Settings, b: Settings, *others: str) -> list[str]:
    return [flag(name) for name in (*_METHOD, *others) if getattr(a, name) != getattr(b, name)]


def matches_the_paper(space: Space) -> bool:
    """Whether the paper's threshold of 0.8 for one domain was measured on spaces like this one."""
    if not (space.settings and space.statistics) or space.statistics.tokens not in _PAPER_TOKENS:
        return False
    shaping = {
        name: getattr(space.settings, name) for name in (*_METHOD, "tokenizer", "dim", "max_vocab", "keep_duplicates")
    }
    return replace(Settings(), **shaping) == Settings()
