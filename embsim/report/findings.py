"""A results document of any command, seen in one shape."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Findings:
    document: Record

    def listed(self, key: str) -> list[Any]:
        return list(self.document.get(key) or ())

    @cached_property
    def pairs(self) -> list[Record]:
        return [self.document] if "heldout" in self.document else self.listed("pairs")

    @property
    def selection(self) -> Record | None:
        return self.document if "curve" in self.document else None

    @cached_property
    def drifts(self) -> list[Record]:
        """Those that were found first."""
        found = [self.document] if "new_share" in self.document else self.listed("drifts")
        return sorted(found, key=lambda each: (not each["different"], -each["new_share"]))

    @cached_property
    def nearest_first(self) -> list[Record]:
        return self.pairs if "ranked_by" in self.document else sorted(self.pairs, key=lambda pair: -pair["heldout"])

    @property
    def measure(self) -> str:
        """The key of the score that orders the pairs."""
        return self.document.get("ranked_by") or "heldout"

    @cached_property
    def with_spaces(self) -> list[Record]:
        return [pair for pair in self.nearest_first if pair["heldout"] is not None]

    @cached_property
    def names(self) -> list[str]:
        paired = {name for pair in self.pairs for name in (pair["a"], pair["b"])}
        return [each["name"] for each in self.inputs if each["name"] in paired]

    @cached_property
    def matrix(self) -> tuple[list[str], Any]:
        """The names and their scores, NaN where there is none, in an order that puts like next to like."""
        import numpy as np
        from scipy.cluster.hierarchy import leaves_list, linkage

        places = {name: place for place, name in enumerate(self.names)}
        scores = np.full((len(places),) * 2, np.nan)
        for pair in self.pairs:
            a, b = places[pair["a"]], places[pair["b"]]
            scores[a, b] = scores[b, a] = pair["heldout"]
        distances = np.nan_to_num(1 - scores, nan=1 - np.nanmin(scores))[np.triu_indices(len(places), 1)]
        order = leaves_list(linkage(np.maximum(distances, 0), "average", optimal_ordering=True))
        order = order if order[0] < order[-1] else order[::-1]  # either way is as good, so follow the inputs
        return [self.names[place] for place in order], scores[np.ix_(order, order)]

    @cached_property
    def target(self) -> str | None:
        """The input that every pair starts from, if there is one and several pairs."""
        starts = {pair["a"] for pair in self.pairs}
        return starts.pop() if len(starts) == 1 and len(self.pairs) > 1 else None

    @property
    def tests(self) -> list[Record]:
        return [pair for pair in self.pairs if "p_value" in pair]

    @property
    def inputs(self) -> list[Record]:
        return [self.document] if self.document["command"] == "embed" else self.listed("inputs")

    @property
    def mappings(self) -> list[Record]:
        if "train" not in self.document:
            return self.listed("mappings")
        return [self.document, *filter(None, [self.document.get("reverse")])]

    @cached_property
    def histories(self) -> dict[tuple[str, str], list[Record]]:
        """Pairs with more than one date, those with alerts first."""
        by_pair: dict[tuple[str, str], list[Record]] = {}
        for row in self.listed("history"):
            by_pair.setdefault((row["a"], row["b"]), []).append(row)
        lasting = [(names, rows) for names, rows in by_pair.items() if len(rows) > 1]
        return dict(sorted(lasting, key=lambda item: (not item[1][-1]["alert"], not any(r["alert"] for r in item[1]))))

    def history_of(self, key: str) -> dict[tuple[str, str], list[Record]]:
        """The rows that have this column."""
        found = {names: [row for row in rows if key in row] for names, rows in self.histories.items()}
        return {names: rows for names, rows in found.items() if len(rows) > 1}

    def label(self, pair: Record) -> str:
        return pair["b"] if self.target else f"{pair['a']} · {pair['b']}"


def dictionary_kinds(pair: Record) -> list[str]:
    """What keeps the pair's scores from being set against those through a plain dictionary."""
    return [kind for kind in ("induced", "composed") if f"{kind}-dictionary" in pair.get("warning_codes", ())]
