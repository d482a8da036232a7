"""`select` with sentence vectors: on banking77's intents, and from an English target in other languages.

DATA holds intents/ and topics/. The method was settled on every second intent, and on no other language.
"""

from pathlib import Path

import click
import numpy as np

import embsim
from benchmarks.coverage import SETTINGS, measure
from benchmarks.encodings import ENGLISH, MULTILINGUAL, by_language, remembering


def across_languages(data: Path, vectors: Path) -> None:
    """A topic's English sentences in one half are the target. As many are picked from the other half as are on it."""
    languages, encode = by_language(data), remembering(MULTILINGUAL, vectors)
    english = languages.pop("eng_Latn")
    labels = np.array(english["label"])
    first, second = np.array_split(np.random.default_rng(0).permutation(len(labels)), 2)
    means = []
    for language, records in languages.items():
        pool = records.take(second)
        precisions = []
        try:
            for topic in np.unique(labels):
                target = english["text"].take(first[labels[first] == topic]).to_pylist()
                is_on_topic = labels[second] == topic
                count = int(is_on_topic.sum())
                picked = embsim.select(target, pool, documents=count, encoder=encode).to_pandas()["label"]
                nearness = (encode(pool["text"].to_pylist()) @ encode(target).T).max(axis=1)
                nearest = np.argsort(-nearness)[:count]
                precisions.append(((picked == topic).mean(), is_on_topic[nearest].mean(), is_on_topic.mean()))
        except embsim.InputError:
            print(f"{language}: refused", flush=True)
            continue
        means.append(np.mean(precisions, axis=0))
        print("{}: select {:.2f}, nearest neighbours {:.2f}, chance {:.2f}".format(language, *means[-1]), flush=True)
    print("mean: select {:.3f}, nearest neighbours {:.3f}, chance {:.3f}".format(*np.mean(means, axis=0)))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--vectors", type=Path, required=True, help="A folder that keeps the vectors for later runs.")
@click.option("--only", type=click.Choice(["intents", "languages"]))
@click.option("--trials", default=20, show_default=True)
def main(data: Path, vectors: Path, only: str | None, trials: int) -> None:
    if only != "languages":
        setting = SETTINGS["banking77"]
        encode = remembering(ENGLISH, vectors)
        print(measure(setting.read(data), setting, trials, documents=setting.picks, encoder=encode), flush=True)
    if only != "intents":
        across_languages(data, vectors)


if __name__ == "__main__":
    main()
