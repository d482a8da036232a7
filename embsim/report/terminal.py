"""Results as text for the terminal."""

import math
from collections.abc import Sequence
from statistics import fmean, pstdev

from embsim.measures.catalogue import MEASURES
from embsim.options import with_flags
from embsim.report import drift as drift_words
from embsim.report.answer import in_words, sampling
from embsim.report.contents import scores_table
from embsim.report.findings import Findings, Record
from embsim.report.table import MOST_ROWS, Column, Table, printable
from embsim.report.words import remark, shown_words

_WORDS_SHOWN = 8
_QUOTED = 90
_WIDEST_MATRIX = 16
_ENDS = 15


def matrix(findings: Findings) -> str:
    if not 0 < len(findings.names) <= _WIDEST_MATRIX:
        return ""
    names, scores = findings.matrix
    rows = tuple(
        {"": a, **{b: score for b, score in zip(names, row, strict=True) if not math.isnan(score)}}
        for a, row in zip(names, scores.tolist(), strict=True)
    )
    return Table((Column("", "heldout"), *(Column(name, name) for name in names)), rows).to_text()


def scores(pairs: Sequence[Record]) -> str:
    if len(pairs) <= MOST_ROWS:
        return scores_table(pairs).to_text()
    ordered = sorted(pairs, key=lambda pair: -pair["heldout"])
    note = f"These are the {_ENDS} nearest and farthest of {len(pairs):,} pairs. --json and pairs.csv have all of them."
    return f"{scores_table([*ordered[:_ENDS], *ordered[-_ENDS:]]).to_text()}\n{note}"


def nulls(test: Record) -> str:
    """Each tested measure beside its reshuffles."""
    rows = (
        {
            "": each.label,
            "observed": test[each.key],
            "null": f"{fmean(test[f'null_{each.key}']):.3f} ± {pstdev(test[f'null_{each.key}']):.3f}",
            "p": test.get(f"p_value_{each.key}", test["p_value"]),
        }
        for each in MEASURES
        if each.tested
    )
    reshuffled = Column("null", f"{test['permutations']} reshuffles by {test['unit']}")
    return Table.of(rows, reshuffled, Column("p", "p", ".3g")).to_text()


def yardstick(pair: Record) -> str:
    return "\n".join(map(printable, [in_words(pair), *sampling([pair])]))


def words(pair: Record) -> str:
    rows = (
        {
            "used_differently" if pair["keys_are"] == "words" else "items_that_moved_most": " / ".join(
                dict.fromkeys((changed["word"], changed["word_b"]))
            ),
            **{side: " ".join(changed[f"neighbours_{side}"][:4]) for side in "ab"},
        }
        for changed in shown_words(pair)[:_WORDS_SHOWN]
    )
    changed = Table.of(rows, *(Column(side, f"near, in {pair[side]}") for side in "ab")).to_text()
    typical = [
        printable(f"Typical of {pair[side]}: {' '.join(found[:_WORDS_SHOWN])}")
        for side in "ab"
        if (found := pair[f"typical_{side}"])
    ]
    return "\n\n".join(filter(None, [changed, with_flags(remark(pair)), "\n".join(typical)]))


def drift(result: Record) -> list[str]:
    lines = drift_words.lines(result)
    examples = drift_words.examples_table(result)
    brief = Table(
        examples.columns, tuple({**row, "text": row["text"] and row["text"][:_QUOTED]} for row in examples.rows)
    )
    return ["\n".join(map(printable, lines)), drift_words.segments_table(result).to_text(), brief.to_text()]
