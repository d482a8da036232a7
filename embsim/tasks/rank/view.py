"""How a ranking reads."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from embsim.measures.catalogue import BY_VECTORS, measure_called
from embsim.report.table import Table
from embsim.report.view import Part, Record, paragraph, table_section
from embsim.tasks.compare.charts import ScoredPairs
from embsim.tasks.compare.view import PairsView, scores_table, verdict_sentence


class RankingView(PairsView):
    table_names = (*PairsView.table_names, "vectors")

    @property
    def ranked_by(self) -> str | None:
        return self.result.get("ranked_by", "heldout")

    @cached_property
    def scored(self) -> ScoredPairs:
        return ScoredPairs(self.pairs, self.pairs, self.inputs(), self.ranked_by or "heldout")

    def similarity(self) -> Iterator[str]:
        yield from self._winner()
        if self.ranked_by:
            yield measure_called(self.ranked_by).about

    def terminal(self) -> list[str]:
        places = {pair["b"]: str(place) for place, pair in enumerate(self.pairs, 1)}
        labels = []
        for pair in self.pairs:
            ties = " ".join(places[name] for name in pair["tied_with"])
            labels.append(
                {"": places[pair["b"]], "candidate": pair["b"], "ties_with": ties or None} | _by_vectors(pair)
            )
        return [paragraph(self.similarity()), scores_table(self.pairs, labels).to_text()]

    def tables(self) -> dict[str, Table]:
        return super().tables() | {"vectors": self._vectors()}

    def evidence(self) -> Iterator[Part]:
        yield from super().evidence()
        yield from table_section(
            "By their documents' vectors", self._vectors(), measure_called("vector_similarity").about
        )

    def _vectors(self) -> Table:
        return Table.of({"candidate": pair["b"], **_by_vectors(pair)} for pair in self.pairs if _by_vectors(pair))

    def _winner(self) -> Iterator[str]:
        best = self.pairs[0]
        if not self.ranked_by:
            yield f"No candidate can be called nearest to {best['a']}."
            return
        score = f"{measure_called(self.ranked_by).label} {best[self.ranked_by]:.3f}"
        yield f"Nearest to {best['a']} is {best['b']} ({score})."
        if best["tied_with"]:
            yield f"Its lead is too small to tell it from {', '.join(best['tied_with'])}."
        if "verdict" in best:
            yield verdict_sentence(best)


def _by_vectors(pair: Record) -> dict[str, Any]:
    return {measure.label: pair[measure.key] for measure in BY_VECTORS if measure.key in pair}
