import json
from dataclasses import replace

import pytest

import embsim
from embsim.io.saved.formats import RESULTS
from tests.samples import random_space

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x_{", "a&b", "_under"]
SCRIPTS = ["příliš", "हिन्दी", "汉语"]


def results_for(count):
    """What `compare` gives for related spaces, the first of which have awkward names and words."""
    base = random_space(200, 6)
    awkward = [*HOSTILE, *SCRIPTS]
    spaces = []
    for number, name in enumerate([*awkward, *(f"support-tickets-region-{n}" for n in range(count))][:count]):
        vectors = base.vectors + (0.2 + number % 5 / 5) * random_space(200, 6, number + 1).vectors
        vectors[: len(awkward)] *= (-1) ** number
        spaces.append(replace(base, words=(*awkward, *base.words[len(awkward) :]), vectors=vectors, name=name))
    return json.loads(json.dumps(RESULTS.stamp({"command": "compare", **embsim.compare(*spaces).to_dict()})))


@pytest.fixture
def report_of(cli, tmp_path):
    def draw(document, *flags):
        (tmp_path / "results.json").write_text(json.dumps(document))
        assert cli("report", tmp_path, *flags).out.strip() == str(tmp_path / "report.html")
        return tmp_path

    return draw
