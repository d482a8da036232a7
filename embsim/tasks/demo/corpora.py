"""The files that the demo and the manual's examples read, made from text in installed packages."""

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from importlib.util import find_spec
from itertools import count, islice
from pathlib import Path

from embsim.io.saved.outputs import Outputs
from embsim.io.stores.locations import Location
from embsim.progress import stage
from embsim.storage.corpora.demo_text import docstrings, wikipedia

_TEST_TEXTS = 200
_FIRST_DAY, _DAYS, _RECORDS_A_DAY = date(2026, 1, 5), 56, 150
_TOPIC = "Apollo"
_ON_THE_TOPIC = {38: 20, 39: 30}
"""Records, by the number of the day."""
_DAY_SENT_TWICE = 49


def write_corpora(folder: Path, overwrite: bool = False) -> list[Path]:
    """Write all the files, and return the target and the candidates that the demo ranks.

    Those are two halves of SciPy's manual, PySpark's (or pandas's where Spark is not installed), and Wikipedia.
    """
    manuals = ["pyspark", "pandas"] if find_spec("pyspark") else ["pandas"]
    with stage(f"Gathering text from scipy, {', '.join(manuals)} and gensim"):
        scipy = sorted(set(docstrings("scipy")))
        random.Random(0).shuffle(scipy)
        encyclopedia = list(wikipedia())
        lines: dict[str, Iterable[str]] = {
            "scipy-1.txt": scipy[::2],
            "scipy-2.txt": scipy[1::2],
            **{f"{manual}.txt": docstrings(manual) for manual in manuals},
            "wikipedia.txt": encyclopedia,
            "test-set.txt": scipy[1::2][:_TEST_TEXTS],
            "stream.jsonl": _dated_stream(scipy, [text for text in encyclopedia if _TOPIC in text and "Moon" in text]),
        }
        files = {name: "\n".join(content).encode(errors="ignore") for name, content in lines.items()}
        Outputs(Location.of(folder), overwrite, ".embsim-demo.json").write(files, clear_others=False)
    return [folder / f"{name}.txt" for name in ("scipy-1", "scipy-2", manuals[0], "wikipedia")]


def _dated_stream(usual: Sequence[str], on_the_topic: Sequence[str]) -> Iterator[str]:
    """Yield JSON records with made-up dates. A topic comes and goes, and later one day's records come twice."""
    rng = random.Random(0)
    usual_texts, topic_texts, ids = iter(filter(None, usual)), iter(on_the_topic), count(1)
    for day in range(_DAYS):
        texts = list(islice(usual_texts, round(rng.gauss(_RECORDS_A_DAY, 10))))
        texts += islice(topic_texts, _ON_THE_TOPIC.get(day, 0))
        rng.shuffle(texts)
        created = str(_FIRST_DAY + timedelta(day))
        records = [json.dumps({"id": next(ids), "created": created, "text": text}) for text in texts]
        yield from records * (2 if day == _DAY_SENT_TWICE else 1)
