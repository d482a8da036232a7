"""`embsim select` beside DSIR, with 400 reviews of each domain in FOLDER as the target.

Precision is the share of the target's domain among the picks, taking as many as the pool holds of it. Accuracy is that
of a sentiment classifier on the target's domain, trained on 1,600 picks from the other domains.

With --mixed, a target is three domains in shares of 60, 30 and 10. The pool has all domains, but for the 800 reviews
of each of those three that the classifier is tested on.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

import embsim
from benchmarks.harness import scratch_folder
from benchmarks.reviews import TUNED_ON, classifier, read_labels, read_reviews, write_records

Record = dict[str, Any]
_MIX, _TESTED, _MIXED_TRIALS = (240, 120, 40), 800, 10
_DSIR = {
    "DSIR, defaults": ({}, False),
    "DSIR, top picks, any length": ({"min_example_length": 0}, True),
    "DSIR, the same on 30,000 single words": ({"min_example_length": 0, "ngrams": 1, "num_buckets": 30_000}, True),
}


def picks(target: list[Record], pool: list[Record], count: int, dsir: bool) -> Iterator[tuple[str, list[Record]]]:
    with scratch_folder() as folder:
        files = write_records(folder / "target.jsonl", target), write_records(folder / "pool.jsonl", pool)
        yield "embsim", embsim.select(*files, documents=count).to_pandas().to_dict("records")
        yield "Random", list(np.random.default_rng(0).permutation(pool)[:count])
        for number, (name, (options, top)) in enumerate(_DSIR.items() if dsir else ()):
            from benchmarks.dsir import fitted

            model = fitted(files[0], [files[1]], folder / f"cache{number}", num_proc=1, **options)
            out = folder / f"out{number}"
            model.resample(str(out), count, str(folder / f"draft{number}"), top_k=top)
            yield name, [json.loads(line) for each in out.glob("*.jsonl") for line in each.read_text().splitlines()]


def mixed_targets(domains: dict[str, list[Record]], dsir: bool) -> None:
    found = defaultdict(list)
    for trial in range(_MIXED_TRIALS):
        rng = np.random.default_rng(trial)
        names = rng.choice(sorted(domains.keys() - set(TUNED_ON)), len(_MIX), replace=False)
        target, tests = [], []
        pool = [record for name, records in domains.items() if name not in names for record in records]
        for name, size in zip(names, _MIX, strict=True):
            test, own, rest = map(list, np.split(rng.permutation(domains[name]), [_TESTED, _TESTED + size]))
            target, tests, pool = target + own, [*tests, test], pool + rest
        for method, chosen in picks(target, pool, 1600, dsir):
            model = classifier().fit(*columns(chosen))
            found[method].append([model.score(*columns(test)) for test in tests])
    print("| Accuracy | The mean of the three domains | The smallest |\n|---|--:|--:|")
    for method, accuracies in found.items():
        print(f"| {method} | {np.mean(accuracies):.3f} | {np.mean(accuracies, axis=0)[-1]:.3f} |")


def columns(records: list[Record]) -> tuple[list[str], list[str]]:
    return [record["text"] for record in records], [record["label"] for record in records]


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option("--dsir/--no-dsir", default=True)
@click.option("--mixed", is_flag=True)
@click.option("--seed", default=0, help="Of the draw of each domain's target.")
def main(folder: Path, dsir: bool, mixed: bool, seed: int) -> None:
    if dsir:
        from benchmarks.dsir import hash_each_text_once

        hash_each_text_once()
    domains = {
        name: [
            {"text": t, "label": label, "domain": name}
            for t, label in zip(texts, read_labels(folder, name), strict=True)
        ]
        for name, texts in read_reviews(folder).items()
    }
    if mixed:
        mixed_targets(domains, dsir)
        return
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for domain, own in domains.items():
        target, rest = map(list, np.split(np.random.default_rng(seed).permutation(own), [400]))
        others = [each for name, records in domains.items() if name != domain for each in records]
        for name, chosen in picks(target, [*others, *rest], len(rest), dsir):
            found[name][domain].append(np.mean([each["domain"] == domain for each in chosen]))
        for name, chosen in picks(target, others, 1600, dsir):
            model = classifier().fit(*columns(chosen))
            found[name][domain].append(model.score(*columns(own)))
    print("| Precision, accuracy | The 5 tuned on | The other 10 | All |\n|---|--:|--:|--:|")
    for name, scores in found.items():
        groups = TUNED_ON, scores.keys() - set(TUNED_ON), scores
        means = ("{:.2f}, {:.3f}".format(*np.mean([scores[each] for each in group], axis=0)) for group in groups)
        print(f"| {name} | {' | '.join(means)} |")


if __name__ == "__main__":
    main()
