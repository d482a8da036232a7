"""Seeded text with Zipfian words, a vocabulary that keeps growing, and topics for the SVD to find."""

from pathlib import Path

import click
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.harness import Count

_TYPES = 4_000_000
_TOPICS = 256
_TOKENS_AT_ONCE = 2_000_000
_FUNCTION_WORDS = 100


def spell(ranks: np.ndarray) -> pa.Array:
    """A different pronounceable word for each rank; commoner words are shorter."""
    syllables = pa.array([c + v for c in "bcdfghjklmnprstvwxyz" for v in "aeiou"] + [""])
    digits = [np.where((ranks >= 100**place) | (place == 0), ranks // 100**place % 100, 100) for place in range(4)]
    return pc.binary_join_element_wise(*(syllables.take(digit) for digit in digits), "")


def generate(path: Path, tokens: int, seed: int = 0, domain: int = 0) -> Path:
    """Corpora of one `domain` group their words into the same topics."""
    rng = np.random.default_rng(seed)
    # Two power laws, as in real text: exponent 1 for the core vocabulary and 1.8 for the tail.
    ranks = np.arange(_TYPES)
    weights = 1 / ((ranks + 2.7) * (1 + ranks / 8000) ** 0.8)
    cumulative = np.cumsum(weights) / weights.sum()
    words = spell(ranks)
    topic_weights = 1 / np.arange(8, _TOPICS + 8) ** 0.5
    # Within each run of _TOPICS ranks, every topic owns one word.
    owned = np.random.default_rng(domain).permuted(np.tile(np.arange(_TOPICS), (_TYPES // _TOPICS, 1)), axis=1)

    with path.open("wb") as stream:
        for start in range(0, tokens, _TOKENS_AT_ONCE):
            lengths = 4 + rng.poisson(rng.gamma(3, 6, max(min(_TOKENS_AT_ONCE, tokens - start) // 22, 1)))
            ids = np.searchsorted(cumulative, rng.random(lengths.sum())).clip(max=_TYPES - 1)
            topics = np.repeat(rng.choice(_TOPICS, len(lengths), p=topic_weights / topic_weights.sum()), lengths)
            topical = np.flatnonzero((ids >= _FUNCTION_WORDS) & (rng.random(len(ids)) < 0.7))
            runs = (ids[topical] - _FUNCTION_WORDS) // _TOPICS
            ids[topical] = (_FUNCTION_WORDS + runs * _TOPICS + owned[runs, topics[topical]]).clip(max=_TYPES - 1)
            lines = pa.ListArray.from_arrays(np.concatenate([[0], np.cumsum(lengths)]), words.take(ids))
            stream.write(".\n".join(pc.binary_join(lines, " ").to_pylist()).encode() + b".\n")
    return path


@click.command(help=__doc__)
@click.argument("path", type=Path)
@click.option("--tokens", type=Count(), default="40M", show_default=True)
@click.option("--seed", default=0)
@click.option("--domain", default=0)
def main(path: Path, tokens: int, seed: int, domain: int) -> None:
    generate(path, tokens, seed, domain)


if __name__ == "__main__":
    main()
