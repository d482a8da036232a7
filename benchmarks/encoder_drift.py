"""`drift` with sentence vectors: on a new intent in familiar words, and across languages.

DATA holds intents/ and topics/. The method was settled on every second intent, and on German, Russian and Chinese.
"""

import os
from pathlib import Path

import click
import numpy as np

import embsim
from benchmarks.encodings import ENGLISH, MULTILINGUAL, by_language, remembering
from benchmarks.streams import by_label

_REFERENCE, _NEW, _OF_THE_INTENT = 1500, 500, 15
_BOOTSTRAPPED_BELOW = 1000
_PERMUTATIONS = 199


def draw(intents: dict[str, list[str]], planted: int, trial: int, tuning: bool = False) -> list[list[str]]:
    rng = np.random.default_rng([trial, planted, tuning])
    name = rng.choice(list(intents)[not tuning :: 2])
    others = rng.permutation(np.array([text for label in intents if label != name for text in intents[label]], object))
    new = [*others[_REFERENCE : _REFERENCE + _NEW - planted], *rng.choice(intents[name], planted, replace=False)]
    return [others[:_REFERENCE].tolist(), rng.permutation(np.array(new, object)).tolist()]


def evidently_finds_drift(reference: np.ndarray, new: np.ndarray) -> bool:
    """By its default for embeddings, a classifier between the two sides."""
    os.environ |= {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1"}
    import pandas as pd
    from evidently.legacy.metrics.data_drift.embedding_drift_methods import model

    _, has_drifted, _ = model(bootstrap=len(reference) < _BOOTSTRAPPED_BELOW)(
        pd.DataFrame(new), pd.DataFrame(reference)
    )
    return bool(has_drifted)


def new_intents(data: Path, vectors: Path, trials: int, evidently: bool) -> None:
    intents, encode = by_label(data / "intents/banking77.en.jsonl.gz"), remembering(ENGLISH, vectors)
    for planted, count in ((_OF_THE_INTENT, trials // 4), (0, trials)):
        drawn = [draw(intents, planted, trial) for trial in range(count)]
        if evidently:
            found = [evidently_finds_drift(*map(encode, sides)) for sides in drawn]
            print(f"{planted} of {_NEW} planted, Evidently: found in {sum(found)} of {len(found)}", flush=True)
            continue
        for name, encoder in {"both": encode, "words": None}.items():
            if encoder or planted:
                found = [embsim.drift(*sides, encoder=encoder, permutations=_PERMUTATIONS).different for sides in drawn]
                print(f"{planted} of {_NEW} planted, {name}: found in {sum(found)} of {count}", flush=True)


def across_languages(data: Path, vectors: Path, trials: int) -> None:
    """The reference is half of the sentences in English, without one topic. The new side is the others, translated."""
    languages, encode = by_language(data), remembering(MULTILINGUAL, vectors)
    english = languages.pop("eng_Latn")
    labels = np.array(english["label"])
    for language, records in languages.items():
        outcomes: dict[str, list[embsim.Drift]] = {"the same topics": [], "one more": []}
        try:
            for trial in range(trials):
                rng = np.random.default_rng([trial, *language.encode()])
                first, second = np.array_split(rng.permutation(len(labels)), 2)
                topic = rng.choice(np.unique(labels))
                reference = english.take(first[labels[first] != topic])
                for name, rows in zip(outcomes, (second[labels[second] != topic], second), strict=True):
                    new = records.take(rows)
                    outcomes[name].append(embsim.drift(reference, new, encoder=encode, permutations=_PERMUTATIONS))
        except embsim.InputError:
            print(f"{language}: refused")
            continue
        figures = (
            f"{name}: different in {sum(drift.different is True for drift in found)} of {trials}, "
            f"no verdict in {sum(drift.different is None for drift in found)}, "
            f"new_share {np.mean([drift.new_share for drift in found]):.2f}"
            for name, found in outcomes.items()
        )
        print(f"{language}: {'; '.join(figures)}", flush=True)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--vectors", type=Path, required=True, help="A folder that keeps the vectors for later runs.")
@click.option("--only", type=click.Choice(["intents", "evidently", "languages"]))
@click.option("--trials", default=400, show_default=True, help="Without drift.")
def main(data: Path, vectors: Path, only: str | None, trials: int) -> None:
    for part in [only] if only else ("intents", "evidently", "languages"):
        if part == "languages":
            across_languages(data, vectors, trials // 80)
        else:
            new_intents(data, vectors, trials, part == "evidently")


if __name__ == "__main__":
    main()
