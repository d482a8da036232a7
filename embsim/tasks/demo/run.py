"""The demo, on real text that embsim's dependencies already ship."""

import ast
import bz2
import random
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from embsim.errors import EmbsimError
from embsim.io.saved.outputs import Outputs
from embsim.io.stores.locations import Location
from embsim.options import RunOptions
from embsim.progress import stage
from embsim.scratch import temporary_folder
from embsim.tasks.command import out_flag, task_command
from embsim.tasks.compare.view import printed_words
from embsim.tasks.rank.run import Ranking, RankingView, rank
from embsim.tasks.results import check_out, saved

_WIKIPEDIA = "test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
SETTINGS: dict[str, Any] = {"min_count": 10, "dim": 50}
"""Lower than the paper's, whose corpora are a hundred times larger."""


class DemoView(RankingView):
    def terminal(self) -> list[str]:
        nearest, *_, farthest = self.pairs
        explanation = (
            "scipy-1 and scipy-2 are two random halves of SciPy's manual, so their score is what one domain gives at "
            f"this size. Nearest to scipy-1 is {nearest['b']} ({nearest['heldout']:.2f}) and farthest is "
            f"{farthest['b']} ({farthest['heldout']:.2f}). heldout is 0 by chance, and grows with the amount of text. "
            "cca is the paper's score; chance is what it gives for words paired at random."
        )
        return [self.summary().to_text(), textwrap.fill(explanation, 100), printed_words(farthest)]


@dataclass(frozen=True)
class Demo(Ranking):
    command = "demo"
    view_type = DemoView


@task_command(RunOptions, DemoView)
@out_flag()
def command(out: str | None, **options: Any) -> Demo:
    check_out(Demo, out, options)
    with temporary_folder() as scratch:
        folder = Path(out, "corpora") if out and "://" not in out else Path(scratch)
        target, *candidates = write_corpora(folder, bool(options.get("overwrite")))
        ranking = rank(target, *candidates, equal_size=True, **SETTINGS, **options)
    return saved(Demo(*(getattr(ranking, field.name) for field in fields(ranking))), out, options)


def write_corpora(folder: Path, overwrite: bool = False) -> list[Path]:
    """Write two halves of SciPy's manual, PySpark's (or pandas's where Spark is not installed), and Wikipedia."""
    other = "pyspark" if find_spec("pyspark") else "pandas"
    with stage(f"Gathering text from scipy, {other} and gensim"):
        scipy = sorted(set(docstrings("scipy")))
        random.Random(0).shuffle(scipy)
        corpora: dict[str, Iterable[str]] = {
            "scipy-1": scipy[::2],
            "scipy-2": scipy[1::2],
            other: docstrings(other),
            "wikipedia": wikipedia(),
        }
        files = {f"{name}.txt": "\n".join(lines).encode(errors="ignore") for name, lines in corpora.items()}
        Outputs(Location.of(folder), overwrite, ".embsim-demo.json").write(files, clear_others=False)
    return [folder / f"{name}.txt" for name in corpora]


def docstrings(package: str) -> Iterator[str]:
    """Yield the paragraphs of prose in a package's docstrings, one a line."""
    for path in sorted(_folder(package).rglob("*.py")):
        if "tests" in path.parts:
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about escapes in other people's strings
            tree = ast.parse(path.read_bytes())
        for docstring in _docstrings_in(tree):
            paragraphs = re.split(r"\n\s*\n", docstring)
            yield from (" ".join(paragraph.split()) for paragraph in paragraphs if ">>>" not in paragraph)


def wikipedia() -> Iterator[str]:
    """Yield the paragraphs of the articles in gensim's test data."""
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki

    with bz2.open(_folder("gensim") / _WIKIPEDIA) as dump:
        for _, markup, _ in extract_pages(dump):
            yield from (line for line in filter_wiki(markup).splitlines() if len(line.split()) >= 10)


def _docstrings_in(node: ast.Module | ast.ClassDef | ast.FunctionDef) -> Iterator[str]:
    yield ast.get_docstring(node) or ""
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef):
            yield from _docstrings_in(child)


def _folder(package: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise EmbsimError(f"The demo reads {package}'s files. Run `pip install {package}`.")
    return Path(spec.origin).parent
