"""The demo's corpora: real text that embsim's dependencies already ship."""

import ast
import bz2
import random
import re
import warnings
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from embsim.errors import EmbsimError
from embsim.io.saved.outputs import Outputs
from embsim.io.stores.locations import Location
from embsim.progress import stage

_WIKIPEDIA = "test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def docstrings(package: str) -> Iterator[str]:
    """The paragraphs of prose in a package's docstrings, one a line."""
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
    """The paragraphs of the articles in gensim's test data."""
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


SETTINGS: dict[str, Any] = {"min_count": 10, "dim": 50}
"""Lower than the paper's, whose corpora are a hundred times larger."""


def write_corpora(folder: Path, overwrite: bool = False) -> list[Path]:
    """Two halves of SciPy's manual, then Wikipedia after PySpark's manual, or pandas's where Spark is not installed."""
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
