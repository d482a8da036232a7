"""How often is the verdict of `rank` right, from sentence vectors alone? DATA holds intents/, streams/ and topics/.

Some models' vectors all point much the same way. "Crowded" imitates them: any two have a cosine of about 0.8. The
verdict's limits were settled on banking77.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pyarrow as pa

import embsim
from benchmarks.encodings import ENGLISH, MULTILINGUAL, by_language, remembering
from benchmarks.streams import by_label
from embsim.arrays import Floats
from embsim.io.records.embeddings import as_column

_TRIALS = 40
_CROWDING = 2


def verdict(a: Floats, b: Floats) -> str:
    target, candidate = (pa.table({"vector": as_column(side)}) for side in (a, b))
    [pair] = embsim.rank(target, {"candidate": candidate}, embedding_column="vector").pairs
    return pair.verdict


def draws(subjects: list[Floats], size: int, shared: float) -> Iterator[tuple[Floats, Floats]]:
    """Yield samples of two sources that have this share of their subjects in common, and no document."""
    for trial in range(_TRIALS):
        rng = np.random.default_rng(trial)
        halves = [np.array_split(rng.permutation(subjects[at]), 2) for at in rng.permutation(len(subjects))]
        count = int(len(subjects) / (2 - shared))
        first = np.vstack([half for half, _ in halves[:count]])
        second = np.vstack([half for _, half in halves[-count:]])
        yield rng.permutation(first)[:1000], rng.permutation(second)[:size]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--vectors", type=Path, required=True, help="A folder that keeps the vectors for later runs.")
def main(data: Path, vectors: Path) -> None:
    english, multilingual = remembering(ENGLISH, vectors), remembering(MULTILINGUAL, vectors)
    topics = by_language(data)["eng_Latn"].to_pandas().groupby("label")["text"].apply(list)
    sources = {
        "banking77": list(map(english, by_label(data / "intents/banking77.en.jsonl.gz").values())),
        "SIB-200": list(map(multilingual, topics)),
    }
    for name, subjects in sources.items():
        common = np.ones(subjects[0].shape[1], np.float32) / subjects[0].shape[1] ** 0.5
        for form, offset in (("plain", 0 * common), ("crowded", _CROWDING * common)):
            for shared in (1, 0.5, 0):
                for size in (100, 1000):
                    found = Counter(verdict(a + offset, b + offset) for a, b in draws(subjects, size, shared))
                    print(f"{name}, {form}, {shared:.0%} shared, up to {size} documents: {dict(found)}", flush=True)


if __name__ == "__main__":
    main()
