"""How a ranking reads."""

from collections.abc import Iterator
from functools import cached_property

from embsim.report.view import paragraph
from embsim.tasks.compare.charts import ScoredPairs
from embsim.tasks.compare.view import PairsView, scores_table


class RankingView(PairsView):
    @property
    def ranked_by(self) -> str | None:
        return self.result.get("ranked_by", "heldout")

    @cached_property
    def scored(self) -> ScoredPairs:
        return ScoredPairs(self.pairs, self.pairs, self.inputs(), self.ranked_by or "heldout")

    def similarity(self) -> Iterator[str]:
        best = self.pairs[0]
        if self.ranked_by == "heldout":
            yield from super().similarity()
        elif not self.ranked_by:
            yield f"No candidate can be called nearest to {best['a']}."
        else:
            how = "by word frequencies" if self.ranked_by == "jensen_shannon" else "relative to one domain"
            yield f"Nearest to {best['a']}, {how}, is {best['b']} ({best[self.ranked_by]:.3f})."
            if best["tied_with"]:
                yield f"Its lead is too small to tell it from {', '.join(best['tied_with'][:3])}."

    def terminal(self) -> list[str]:
        best = self.pairs[0]
        how = " by word frequencies" if self.ranked_by == "jensen_shannon" else ""
        verdict = f"Nearest to {best['a']}{how}: {best['b']}"
        if not self.ranked_by:
            verdict = f"No candidate can be called nearest to {best['a']}"
        elif best["tied_with"]:
            verdict += f", which cannot be told from {', '.join(best['tied_with'])}"
        places = {pair["b"]: str(place) for place, pair in enumerate(self.pairs, 1)}
        labels = [
            {"": places[pair["b"]], "candidate": pair["b"], "ties_with": " ".join(places[b] for b in pair["tied_with"])}
            for pair in self.pairs
        ]
        return [paragraph([f"{verdict}."]), scores_table(self.pairs, labels).to_text()]
