"""The manual's local examples, run in the order in which they stand. Blocks marked `sh` need other data."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(console|python|yaml)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_run(cli, demo, monkeypatch, page):
    monkeypatch.chdir(demo)
    variables = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, variables)
        elif language == "yaml":
            Path("study.yaml").write_text(code)
        for command in re.findall(r"^\$ embsim (.*)", code, re.MULTILINE):
            outcome = cli(*shlex.split(command))
            assert outcome.status == 0, (command, outcome.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, heading in re.findall(r"(?:\]\(|src=\")(?!https?:)([^)#\"]*)#?([^)\"]*)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], name
