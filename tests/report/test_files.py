import csv
import shutil
import subprocess
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

import pytest

import embsim
from tests.report.conftest import HOSTILE, SCRIPTS, results_for
from tests.samples import random_space, rotated_copy


def test_names_stay_text_in_csv_latex_and_figures(report_of):
    folder = report_of(results_for(8), "--figures", "svg")
    with open(folder / "pairs.csv", encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert {row[side] for row in rows for side in "ab"} == {"'=1+1", *HOSTILE, *SCRIPTS} - {"=1+1"}
    assert all(-1 <= float(row["heldout"]) <= 1 for row in rows)
    latex = (folder / "pairs.tex").read_text()
    assert all(text in latex for text in (r"\$x\_\{", r"a\&b", r"\textless{}script\textgreater{}"))
    labels = " ".join(ElementTree.parse(folder / "matrix.svg").getroot().itertext())
    assert all(name in labels for name in ("<script>", *HOSTILE[1:], *SCRIPTS))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(report_of):
    folder = report_of(results_for(5))
    (folder / "paper.tex").write_text(r"\documentclass{article}\begin{document}\input{pairs}\end{document}")
    assert subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=folder, capture_output=True).returncode == 0


def test_results_show_as_tables_in_a_notebook():
    space = random_space(name="<b>")
    for result in (space, embsim.compare(space, space), embsim.fit_mapping(space, *rotated_copy(space))):
        assert "&lt;b&gt;" in result._repr_html_()
        assert "<b>" not in result._repr_html_()


def test_other_json_is_refused(cli, tmp_path):
    (tmp_path / "results.json").write_text("[]")
    outcome = cli("report", tmp_path)
    assert (outcome.status, "no embsim results file" in outcome.err) == (2, True)


def test_a_large_matrix_puts_like_next_to_like_and_the_page_stays_small(tmp_path):
    families = [random_space(60, 4, seed) for seed in range(3)]
    spaces = {f"{n}-{'xyz'[n % 3]}": rotated_copy(families[n % 3], 0.3, n)[0] for n in range(24)}
    result = embsim.compare(spaces, engine="local")
    names = [label.get_text() for label in result.plot("matrix").axes[0].get_yticklabels()]
    assert len([family for family, _ in groupby(name.split("-")[1][0] for name in names)]) == 3
    page = Path(result.save(tmp_path / "out")).read_text()
    assert "The first 200 of 276 rows" in page
    assert len((tmp_path / "out/pairs.csv").read_text().splitlines()) == 277
