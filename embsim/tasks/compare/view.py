"""How scored pairs read. Rankings, tests and studies add to this."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from markupsafe import Markup

from embsim.errors import few_of_each, warnings_in
from embsim.io.word_lists import as_dictionary
from embsim.measures.catalogue import LEADING, MEASURES, PAPER, Measure, columns_of, measure_called
from embsim.measures.likeness import NOTABLE_SHARE
from embsim.report.table import MOST_ROWS, Column, Table, shown
from embsim.report.view import Part, Record, View, folded, heading, note, paragraph, sentence, table_section
from embsim.tasks.compare.charts import ScoredPairs, paper_charts, similarity_charts
from embsim.tasks.compare.order import is_tied, nearest_first, ordering_score

PAIR_LISTS = ("kept-pairs.txt", "rejected-pairs.txt")
_FOR_ITEMS = ("cka", "neighbour_overlap")
"""They would crowd a terminal's line for two corpora."""
_BESIDE_SIMILARITY = ("heldout_interval", "jensen_shannon", "shared")
_VERDICTS = ("same", "close", "different", "unknown")
_PAIRS_IN_WORDS = 12
_WORDS_PRINTED = 8
_WIDEST_MATRIX = 16
_ENDS = 15
_ABOUT_THE_PAPER = (
    "Beyer, Kauermann and Schütze score a pair by cca, the mean canonical correlation on all shared words. It is here "
    "for comparison with published figures. Few shared words inflate it, so the answer above does not rest on it."
)


class PairsView(View):
    table_names: Sequence[str] = ("pairs", "changed-words", "inputs")

    @cached_property
    def pairs(self) -> list[Record]:
        """A single `Pair` can be shown and saved too."""
        return list(self.result.get("pairs", [self.result]))

    @cached_property
    def scored(self) -> ScoredPairs:
        score = ordering_score(self.pairs)
        return ScoredPairs(self.pairs, nearest_first(self.pairs, score), self.inputs(), score)

    def answer(self) -> list[str]:
        return [*self.similarity(), *self.significance()] or ["Nothing could be scored."]

    def similarity(self) -> Iterator[str]:
        if not self.pairs:
            return
        if len(self.pairs) == 1:
            yield from _in_words(self.pairs[0])
        else:
            yield from self._overview()
            yield measure_called(self.scored.measure).about

    def significance(self) -> Iterator[str]:
        yield from ()

    def summary(self) -> Table:
        return scores_table(self.scored.nearest_first)

    def terminal(self) -> list[str]:
        if len(self.pairs) == 1 and not self.result.get("unscored"):
            [pair] = self.pairs
            parts = [paragraph([*_in_words(pair), *self._sampling()]), self.printed_scores(), printed_words(pair)]
        else:
            parts = [paragraph(self._overview()), self._printed_matrix(), self.printed_scores()]
        if self.result.get("joint"):
            parts.append(
                "Jointly, on {shared:,} words: gcca {gcca:.3f}, heldout {heldout:.3f}".format_map(self.result["joint"])
            )
        return parts

    def printed_scores(self) -> str:
        ordered = self.scored.nearest_first
        if len(ordered) <= MOST_ROWS:
            return scores_table(ordered).to_text()
        ends = scores_table([*ordered[:_ENDS], *ordered[-_ENDS:]]).to_text()
        return f"{ends}\nThese are the {_ENDS} nearest and farthest of {len(ordered):,} pairs. --json has all."

    def tables(self) -> dict[str, Table]:
        changed = []
        for pair in self.pairs:
            for word in pair["changed_words"]:
                cells = {key: " ".join(cell) if isinstance(cell, list) else cell for key, cell in word.items()}
                changed.append({"a": pair["a"], "b": pair["b"], **cells})
        return {"pairs": self._all_scores, "changed-words": Table.of(changed), **super().tables()}

    def files(self) -> dict[str, bytes]:
        files = {}
        for pair in self.pairs:
            prefix = f"{pair['a']}--{pair['b']}.".replace("/", "_") if len(self.pairs) > 1 else ""
            for name, key in zip(PAIR_LISTS, ("kept_pairs", "rejected_pairs"), strict=True):
                if key in pair:
                    files[prefix + name] = as_dictionary(pair[key])
        return files

    def cautions(self) -> list[str]:
        cautions = []
        unscored = len(self.result.get("unscored", ()))
        if unscored:
            cautions.append(f"{unscored} of {unscored + len(self.pairs)} pairs could not be scored.")
        warnings = warnings_in(self.result)
        inflated = sum(warning.code == "mostly-chance" for warning in warnings)
        if inflated > 1:
            cautions.append(f"In {inflated:,} pairs, cca is mostly chance because few words are shared. Go by heldout.")
            warnings = tuple(warning for warning in warnings if warning.code != "mostly-chance")
        notes = [text for source in (self.result, *self.pairs) for text in source.get("notes", ())]
        return list(dict.fromkeys([*cautions, *few_of_each(warnings), *notes, *self._sampling()]))

    def evidence(self) -> Iterable[Part]:
        """Yield the charts that stand above the tables of scores."""
        return similarity_charts(self.scored)

    def body(self) -> Iterator[Part]:
        yield from self.evidence()
        if not self.pairs:
            return
        sections: dict[str, list[Measure]] = {}
        for measure in MEASURES:
            sections.setdefault(measure.section or measure.label, []).append(measure)
        of_the_paper = sections.pop(PAPER)
        if not _share_text(self.pairs):
            del sections[measure_called("shared_text").section]
        for title, measures in sections.items():  # each is narrow enough for a phone
            about = " ".join(measure.about for measure in measures if measure.about)
            yield from table_section(title, self._scores_by(measures), about)
        worded = self.scored.nearest_first[:_PAIRS_IN_WORDS]
        yield heading(f"Which {worded[0].get('keys_are', 'words')} make the difference")
        if len(worded) < len(self.pairs):
            yield note(f"For the nearest {len(worded)} pairs. changed-words.csv has all of them.")
        for pair in worded:
            yield folded(f"{pair['a']} and {pair['b']}", _words_on_page(pair), pair is worded[0] or len(worded) <= 3)
        yield from table_section(PAPER, self._scores_by(of_the_paper), _ABOUT_THE_PAPER)
        yield from paper_charts(self.scored)

    @cached_property
    def _all_scores(self) -> Table:
        pairs = self.scored.nearest_first
        rows = ({"a": pair["a"], "b": pair["b"], **columns_of(pair), **_dictionary_cell(pair)} for pair in pairs)
        return Table.of(rows, *_measure_columns())

    def _scores_by(self, measures: Sequence[Measure]) -> Table:
        verdict = ["verdict"] if measures[0].section == LEADING else []
        return self._all_scores.only(*verdict, *(measure.key for measure in measures), leading=("a", "b", "dictionary"))

    def _overview(self) -> Iterator[str]:
        """Yield the verdicts of several pairs, and name the nearest and the farthest."""
        verdicts = Counter(pair.get("verdict") for pair in self.pairs)
        counted = [f"{verdicts[name]:,} {name}" for name in _VERDICTS if verdicts[name]]
        if counted:
            yield f"Verdicts on {len(self.pairs):,} {'pairs' if len(self.pairs) > 1 else 'pair'}: {', '.join(counted)}."
        score = self.scored.measure
        with_score = [pair for pair in self.scored.nearest_first if pair[score] is not None]
        if len(with_score) < 2:
            return
        best, *others = with_score
        for end, pair in (("most", best), ("least", others[-1])):
            yield f"The {end} alike are {pair['a']} and {pair['b']} ({score} {pair[score]:.3f})."
        rivals = [self.scored.label(pair) for pair in others if is_tied(best, pair, score)]
        if rivals:
            more = f" and {len(rivals) - 3} more" if len(rivals) > 3 else ""
            yield f"The most alike are ahead of {', '.join(rivals[:3])}{more} by no more than chance could explain."

    def _sampling(self) -> Iterator[str]:
        sizes = [pair["neighbours_sampled"] for pair in self.pairs if pair.get("neighbours_sampled")]
        if sizes:
            yield f"The overlap of neighbours is the mean over a random sample of {min(sizes):,} or more."

    def _printed_matrix(self) -> str:
        if not (self.scored.has_scores and 0 < len(self.scored.names) <= _WIDEST_MATRIX):
            return ""
        names, scores = self.scored.matrix
        rows = []
        for a, row in zip(names, scores.tolist(), strict=True):
            rows.append({"": a, **{b: score for b, score in zip(names, row, strict=True) if not math.isnan(score)}})
        return Table((Column("", self.scored.measure), *(Column(name, name) for name in names)), tuple(rows)).to_text()


def scores_table(pairs: Sequence[Record], labels: Sequence[Record] = ()) -> Table:
    """Return a row for each pair, led by `labels` or else by its names. An interval is one cell."""
    labels = labels or [{"a": pair["a"], "b": pair["b"]} for pair in pairs]
    left_out = [] if _share_text(pairs) else ["shared_text"]
    if pairs and pairs[0].get("jensen_shannon"):
        left_out += _FOR_ITEMS
    if ordering_score(pairs) == "similarity":
        left_out += _BESIDE_SIMILARITY
    columns = [column for column in _measure_columns() if column.key not in left_out]
    rows = []
    for label, pair in zip(labels, pairs, strict=True):
        rows.append({**label, **{column.key: pair.get(column.key) for column in columns}, **_dictionary_cell(pair)})
    return Table.of(rows, *columns)


def verdict_sentence(pair: Record) -> str:
    return f"Verdict on {pair['a']} and {pair['b']}: {pair['verdict']}. {pair['verdict_reason']}"


def printed_words(pair: Record) -> str:
    typical = [(pair[side], pair[f"typical_{side}"][:_WORDS_PRINTED]) for side in "ab"]
    lines = [f"Typical of {name}: {' '.join(words)}" for name, words in typical if words]
    changed = _changed_words(pair, _WORDS_PRINTED, neighbours=4, joint=" ")
    return "\n\n".join(filter(None, [changed.to_text(), _remark(pair), paragraph(lines)]))


def _words_on_page(pair: Record) -> Iterator[Markup]:
    changed = _changed_words(pair, 10, neighbours=5, joint=", ")
    yield note(_remark(pair))
    if changed.rows:
        yield Markup('<div class="words">{}</div>').format(Markup(changed.to_html()))
    elif not _remark(pair):
        yield sentence("None stands out.")
    for side in "ab":
        if pair[f"typical_{side}"]:
            yield sentence(", ".join(pair[f"typical_{side}"][:12]), f"Typical of {pair[side]}")
    rejected = [" / ".join(entry) for entry in reversed(pair.get("rejected_pairs", ()))]
    if rejected:
        yield sentence(
            ", ".join(rejected[:20]), f"Rejected dictionary pairs, worst first ({shown(len(rejected))} in all)"
        )


def _changed_words(pair: Record, most: int, neighbours: int, joint: str) -> Table:
    rows = []
    for word in _shown_words(pair)[:most]:
        near = {side: joint.join(word[f"neighbours_{side}"][:neighbours]) for side in "ab"}
        rows.append({"word": " / ".join(dict.fromkeys((word["word"], word["word_b"]))), **near})
    label = "used differently" if pair.get("keys_are", "words") == "words" else "items that moved most"
    return Table.of(rows, Column("word", label), *(Column(side, f"near, in {pair[side]}") for side in "ab"))


def _shown_words(pair: Record) -> list[Record]:
    """A word that chance explains is never shown as changed."""
    if "induced" in _dictionary_kinds(pair):
        return []
    return [word for word in pair["changed_words"] if word.get("significant") is not False]


def _remark(pair: Record) -> str:
    noun = pair.get("keys_are", "words")
    words = _shown_words(pair)
    if "induced" in _dictionary_kinds(pair):
        return f"No {noun[:-1]} is named as changed, since an induced dictionary's mistakes would lead the list."
    if not words:
        return f"No {noun[:-1]} moves more than chance would move it." if pair.get("one_domain") is not None else ""
    if words[0].get("significant") is not None:
        return ""
    cure = " --noise measures it from halves of the text." if pair.get("jensen_shannon") else ""
    return f"Noise was not measured, so chance may have moved these {noun}.{cure}"


def _in_words(pair: Record) -> Iterator[str]:
    if "verdict" in pair:
        yield verdict_sentence(pair)
    if pair.get("similarity") is not None:
        score = _with_interval(pair, "similarity", ".3f")
        yield f"The similarity of their words is {score}, where two samples of one source score 1."
    if pair["heldout"] is None:
        return
    score = _with_interval(pair, "heldout", ".2f")
    yardstick = "chance gives 0"
    if pair.get("one_domain") is not None:
        yardstick = f"two samples of one domain would score {_yardstick(pair)}"
    yield f"By how well one side's vectors predict the other's, heldout is {score}, where {yardstick}."


def _with_interval(pair: Record, score: str, form: str) -> str:
    low, high = pair[f"{score}_interval"]
    return f"{pair[score]:{form}} ({low:{form}} to {high:{form}})"


def _share_text(pairs: Sequence[Record]) -> bool:
    return any((pair.get("shared_text") or 0) >= NOTABLE_SHARE for pair in pairs)


def _yardstick(pair: Record) -> str:
    """Halves are in one language, so they pay nothing for a dictionary's mistakes."""
    return f"about {pair['one_domain']:.2f}" + (" through a perfect dictionary" if "coverage" in pair else "")


def _measure_columns() -> Iterator[Column]:
    yield Column("verdict", "verdict")
    for measure in MEASURES:
        yield Column(measure.key, measure.label, measure.format)
        if measure.interval:
            yield Column(f"{measure.key}_interval", "95% interval", measure.format)


def _dictionary_kinds(pair: Record) -> list[str]:
    """Return what keeps the pair's scores from being set against those through a plain dictionary."""
    return [kind for kind in ("induced", "composed") if f"{kind}-dictionary" in pair.get("warning_codes", ())]


def _dictionary_cell(pair: Record) -> dict[str, Any]:
    return {"dictionary": " and ".join(_dictionary_kinds(pair))} if _dictionary_kinds(pair) else {}
