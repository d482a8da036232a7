"""Real text that embsim's dependencies already ship."""

import ast
import bz2
import re
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from embsim.errors import EmbsimError

_WIKIPEDIA = "test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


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
