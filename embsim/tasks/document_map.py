"""A map of some documents for a report. It holds places and a few words for each region, and no document's text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from embsim.arrays import Floats, Ints, Mask, unit_rows
from embsim.report.charts import BLUE, LIGHT_GREY, VERMILION, Chart, legend, short
from embsim.report.view import Record

if TYPE_CHECKING:
    import scipy.sparse as sp

DOCUMENTS_OF_A_GROUP = 300
_TOPICS = 30
_WORDS_IN_A_LABEL, _LABEL_WIDTH = 3, 20
_FEWEST_DOCUMENTS = 30


@dataclass(frozen=True)
class Region:
    x: float
    y: float
    words: tuple[str, ...]


@dataclass(frozen=True)
class DocumentMap:
    groups: tuple[str, ...]
    points: tuple[tuple[float, float, int], ...]
    """Each document's place, and the number of its group."""
    regions: tuple[Region, ...]


def map_documents(
    presence: "sp.csr_matrix",
    vectors: Floats | None,
    groups: Ints,
    names: Sequence[str],
    spell: Callable[[Ints, Mask], Sequence[str]],
    seed: int,
) -> DocumentMap | None:
    """Lay documents out by their vectors, or else by their words.

    `spell` takes columns and rows, and returns those of the words that the rows use outside of personal data.
    """
    from embsim.measures.clustering import tf_idf_topics
    from embsim.measures.layout import lay_out
    from embsim.measures.subjects import marking_words

    if len(groups) < _FEWEST_DOCUMENTS:
        return None
    rng = np.random.default_rng(seed)
    points = tf_idf_topics(presence, _TOPICS, rng) if vectors is None else unit_rows(vectors - vectors.mean(0))
    places, centres, region_of_row = lay_out(points, rng)
    regions = []
    for region, (x, y) in enumerate(centres.tolist()):
        rows = region_of_row == region
        regions.append(Region(x, y, tuple(spell(marking_words(presence[rows], presence), rows)[:_WORDS_IN_A_LABEL])))
    xs, ys = places.round(2).T.tolist()
    return DocumentMap(tuple(names), tuple(zip(xs, ys, groups.tolist(), strict=True)), tuple(regions))


def map_chart(result: Record) -> Iterator[Chart]:
    drawn = result.get("map")
    if drawn:
        caption = (
            "Each dot is a document of a random sample. Like ones share a region, which its words name. "
            "A region of one colour is a subject that the others lack."
        )
        rows = 1 + max(region["y"] for region in drawn["regions"])
        yield Chart("map", "A map of the documents", caption, 0.5 + 1.3 * rows, partial(_draw, drawn))


def _label(words: Sequence[str]) -> str:
    """Return as many of the words as fit."""
    labels = (" ".join(words[:count]) for count in range(len(words), 1, -1))
    return next((label for label in labels if len(label) <= _LABEL_WIDTH), short("".join(words[:1]), _LABEL_WIDTH))


def _draw(drawn: Record, figure: Any) -> None:
    axes = figure.subplots()
    x, y, groups = np.array(drawn["points"]).T
    colours = (LIGHT_GREY, BLUE, VERMILION) if len(drawn["groups"]) > 2 else (LIGHT_GREY, VERMILION)
    dots = [
        axes.plot(x[groups == group], y[groups == group], marker, color=colour, ms=2.6, mew=0, ls="")[0]
        for group, (marker, colour) in enumerate(zip("os^", colours, strict=False))
    ]
    for region in drawn["regions"]:
        label = _label(region["words"])
        axes.text(region["x"], region["y"] + 0.39, label, ha="center", va="bottom", fontsize=7.5)
    axes.set(xlim=(-0.55, x.max().round() + 0.55), ylim=(-0.42, y.max().round() + 0.6), aspect="equal")
    axes.set_axis_off()
    legend(figure, dots, [short(name, 16) for name in drawn["groups"]], 3)
