import ast
import doctest
import inspect
import json
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import embsim
from embsim import InputError
from tests.samples import SMALL, tickets, topical_lines, write_lines

ROOT = Path(__file__).parents[1]
LINES = topical_lines(400)
FORMS = {
    "list": lambda: LINES,
    "tokens": lambda: [line.split() for line in LINES],
    "records": lambda: [{"id": at, "body": line} for at, line in enumerate(LINES)],
    "numpy": lambda: np.array(LINES),
    "series": lambda: pd.Series([*LINES, None, np.nan], name="anything"),
    "pandas": lambda: pd.DataFrame({"text": LINES, "mixed": [1, "a"] * 200, 7: 0.5}).sample(frac=1, random_state=0),
    "arrow": lambda: pa.table({"text": LINES}),
    "polars": lambda: pytest.importorskip("polars").DataFrame({"text": LINES}),
    "polars series": lambda: pytest.importorskip("polars").Series(LINES),
    "dataset": lambda: (
        pytest.importorskip("datasets")
        .Dataset.from_dict({"text": LINES + LINES[:1] * 9 + ["not wanted"]})
        .select(range(400))
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_files_counts(tmp_path, form):
    expected = embsim.embed(write_lines(tmp_path / "a.txt", LINES), **SMALL)
    assert embsim.embed(FORMS[form](), **SMALL).word_counts == expected.word_counts


def test_a_list_of_files_is_not_taken_for_text(tmp_path):
    with pytest.raises(InputError, match="lists files"):
        embsim.embed([str(write_lines(tmp_path / "a.txt", LINES))] * 99)


def test_groups_equal_the_named_parts(engine):
    table = pd.DataFrame(tickets(900, 0))
    [grouped] = embsim.compare(table, group_by="product", engine=engine, **SMALL).pairs
    [named] = embsim.compare({name: part["text"] for name, part in table.groupby("product")}, **SMALL).pairs
    assert ({grouped.a, grouped.b}, grouped.heldout) == ({named.a, named.b}, pytest.approx(named.heldout, abs=1e-4))


def test_out_writes_what_the_command_does(cli, tmp_path):
    sides = [write_lines(tmp_path / f"{seed}.txt", topical_lines(400, seed)) for seed in range(2)]
    result = embsim.compare(*sides, out=tmp_path / "python", **SMALL)
    printed = cli("compare", *sides, "--min-count", 5, "--dim", 10, "--json", "--out", tmp_path / "command").json
    assert json.loads((tmp_path / "python/results.json").read_text())["pairs"] == printed["pairs"]
    assert len({frozenset(each.name for each in (tmp_path / name).iterdir()) for name in ("python", "command")}) == 1
    assert result.to_pandas()["heldout"].tolist() == [result.pairs[0].heldout]
    assert result.plot().axes[0].get_xlabel() == "similarity"


def test_editors_see_every_public_name_and_help_lists_its_options():
    tree = ast.parse((ROOT / "embsim/__init__.py").read_text())
    imported = {alias.name for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) for alias in node.names}
    assert set(embsim.__all__) <= imported
    assert inspect.signature(embsim.drift).parameters["permutations"].default == 999
    assert "min_count : int, default 'auto'" in embsim.compare.__doc__


@pytest.mark.parametrize("name", [name for name in embsim.__all__ if name[0].islower()])
@pytest.mark.slow
def test_every_function_has_an_example_that_holds(demo, monkeypatch, name):
    monkeypatch.chdir(demo)
    names = {"embsim": embsim, "numpy": np, "Path": Path}
    example = doctest.DocTestParser().get_doctest(getattr(embsim, name).__doc__, names, name, None, None)
    outcome = doctest.DocTestRunner().run(example)
    assert (outcome.attempted > 0, outcome.failed) == (True, 0)


@pytest.mark.slow
def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {kind for cell in notebook.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())}
    assert ({"text/html", "image/svg+xml"} <= shown, [each.name for each in tmp_path.iterdir()]) == (True, ["compared"])
