"""How often the test calls two corpora different: when they are not, and as one takes in another domain.

HOME is JSON Lines with `doc` and `text`; FOREIGN is plain text from another domain. Each trial draws two
disjoint sets of HOME's documents.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import click
import fsspec
import numpy as np
from scipy.stats import binom

import embsim
from benchmarks.harness import Count, scratch_folder
from benchmarks.reviews import write_records

Document = list[str]
_LINES_A_DOCUMENT = 40


def draw_side(documents: list[Document], tokens: float) -> list[Document]:
    """Takes documents off the end of the list."""
    side = []
    while tokens > 0:
        side.append(documents.pop())
        tokens -= sum(len(line.split()) for line in side[-1])
    return side


def read_documents(home: object, foreign: object) -> tuple[list[Document], list[Document]]:
    pages = defaultdict(list)
    with fsspec.open(home, "rt", compression="infer") as stream:
        for record in map(json.loads, stream):
            pages[record["doc"]].append(" ".join(record["text"].split()))
    with fsspec.open(foreign, "rt", compression="infer") as stream:
        lines = [line.strip() for line in stream]
    own = [page[:_LINES_A_DOCUMENT] for page in pages.values()]
    return own, [lines[at : at + _LINES_A_DOCUMENT // 2] for at in range(0, len(lines), _LINES_A_DOCUMENT // 2)]


def draw_sides(own: list[Document], other: list[Document], tokens: int, share: float, trial: int) -> list[list[str]]:
    rng = np.random.default_rng([trial, int(share * 100)])
    stock, strangers = ([each[at] for at in rng.permutation(len(each))] for each in (own, other))
    a = draw_side(stock, tokens)
    b = draw_side(stock, tokens * (1 - share)) + draw_side(strangers, tokens * share)
    return [list(map("\n".join, side)) for side in (a, b)]


def write_side(texts: Iterable[str], path: Path) -> Path:
    return write_records(path, ({"id": f"{path.stem}{number}", "text": text} for number, text in enumerate(texts)))


@click.command(help=__doc__)
@click.argument("home")
@click.argument("foreign")
@click.option("--trials", default=200, show_default=True, help="Without foreign text.")
@click.option("--power-trials", default=40, show_default=True, help="For each other row.")
@click.option("--tokens", type=Count(), default="60k", show_default=True, help="A side.")
def main(home: str, foreign: str, trials: int, power_trials: int, tokens: int) -> None:
    own, other = read_documents(home, foreign)

    def rejections(share: float, by_document: bool, count: int) -> np.ndarray:
        found = []
        for trial in range(count):
            a, b = draw_sides(own, other, tokens, share, trial)
            settings = {
                "preset": "paper",
                "min_count": 20,
                "dim": 16,
                "seed": trial,
                "document_column": "id" if by_document else None,
            }
            with scratch_folder() as folder:
                sides = write_side(a, folder / "a.jsonl"), write_side(b, folder / "b.jsonl")
                # With 19 reshuffles, p reaches 0.05 only if none scores as low; so the first that does may stop it.
                result = embsim.permutation_test(*sides, permutations=19, stop_after=1, **settings)
            found.append((result.different, result.p_value_cca <= 0.05))
        return np.mean(found, axis=0)

    low, high = (bound / trials for bound in binom.interval(0.95, trials, 0.05))
    print(f"A valid test rejects {low:.1%} to {high:.1%} of {trials} same-domain trials.\n")
    print("| Foreign share | Moved | Trials | Rejected by heldout | Rejected by cca |\n|--:|---|--:|--:|--:|")
    rows = [(0, True, trials), (0, False, power_trials)]
    for share, by_document, count in rows + [(share, True, power_trials) for share in (0.01, 0.02, 0.05, 0.1, 0.2)]:
        heldout, cca = rejections(share, by_document, count)
        moved = "documents" if by_document else "lines"
        print(f"| {share:.0%} | {moved} | {count} | {heldout:.1%} | {cca:.1%} |", flush=True)


if __name__ == "__main__":
    main()
