"""A study of many generated languages and all their pairs, on standalone Spark. Only the first has dictionaries."""

import json
import os
import re
from collections import Counter
from pathlib import Path

import click
import numpy as np

from benchmarks.generate import generate
from benchmarks.harness import Count, report, run_embsim, scratch_folder
from tests.cluster.services import LOOPBACK, standalone_cluster

_DOMAINS = 4
_ENTRIES = 5000
_WRONG_ENTRIES = 500


def write_languages(folder: Path, count: int, tokens: int) -> list[str]:
    """Each has text of its own, in one of a few domains, and starts every word with its name."""
    names = [first + second for first in "bcdfghjklm" for second in "npqrstvwxz"][:count]
    for domain in range(_DOMAINS):
        speakers = names[domain::_DOMAINS]
        lines = generate(folder / "all.txt", tokens * len(speakers), domain, domain).read_text().splitlines()
        for at, name in enumerate(speakers):
            (folder / f"{name}.txt").write_text(re.sub(r"\b(?=\w)", name, "\n".join(lines[at :: len(speakers)])))
    words = [word for word, _ in Counter(re.findall(r"\w+", " ".join(lines))).most_common(_ENTRIES)]
    rng = np.random.default_rng(0)
    for name in names[1:]:
        pairs = [*zip(words, words, strict=True), *rng.choice(words, (_WRONG_ENTRIES, 2))]
        (folder / f"{name}.dict").write_text("".join(f"{names[0]}{a} {name}{b}\n" for a, b in pairs))
    return names


@click.command(help=__doc__)
@click.option("--languages", default=100, show_default=True)
@click.option("--tokens", type=Count(), default="150k", show_default=True, help="For each language.")
@click.option("--out", help="Keep the results and the report here.")
def main(languages: int, tokens: int, out: str | None) -> None:
    os.environ.update(LOOPBACK)
    with scratch_folder() as folder, standalone_cluster(folder) as (master, _):
        names = write_languages(folder, languages, tokens)
        study = {
            "store": "store",
            "settings": {"min_count": 10, "dim": 50},
            "corpora": {name: {"path": f"{name}.txt", "language": name} for name in names},
            "dictionaries": {f"{names[0]}-{name}": f"{name}.dict" for name in names[1:]},
            "comparisons": [{"a": "*", "b": "*"}],
        }
        (folder / "study.yaml").write_text(json.dumps(study))
        command = "run", folder / "study.yaml", "--date", "2026-01-01", "--master", master
        first, again = run_embsim(*command), run_embsim(*command)
        report_bytes = (folder / "store/runs/study/2026-01-01/report.html").stat().st_size
        scored = set((folder / "store/pairs").iterdir())
        with (folder / f"{names[-1]}.txt").open("a") as text:
            text.write(f"\n{names[-1]}ba {names[-1]}be {names[-1]}bi {names[-1]}bo")
        changed = run_embsim(*command, *(["--out", out] if out else []))
        rescored = len(set((folder / "store/pairs").iterdir()) - scored)
    assert first.result["pairs"] == again.result["pairs"]
    assert (len(scored), rescored) == (languages * (languages - 1) // 2, languages - 1)
    print(*re.findall(r"(?:Preparing|Scoring) .*: .* s", first.stderr), sep="; ")
    print(f"{len(scored):,} pairs: {first.driver_peak_gb:.1f} GB on the driver with its JVM")
    report("an unchanged rerun against the first run", again.seconds, first.seconds)
    print(
        f"one changed corpus rescores {rescored} pairs in {changed.seconds:.0f} s; the report is {report_bytes:,} bytes"
    )


if __name__ == "__main__":
    main()
