"""The opening of the report: the answer in plain words, and what to be careful of."""

import math
from collections.abc import Iterator, Sequence

from embsim.errors import few_of_each, warnings_in
from embsim.report import dictionary, drift, selection, words
from embsim.report.findings import Findings, Record

_TESTS_SPELLED_OUT = 4


def answer(findings: Findings) -> list[str]:
    sentences = [*_outcome(findings), *_drifts(findings), *([] if findings.drifts else scores(findings))]
    sentences += selection.verdict(findings.selection) if findings.selection else ()
    sentences += words.verdict(findings.document) if "missing" in findings.document else ()
    sentences += dictionary.verdict(findings.document) if "entries" in findings.document else ()
    for fit in findings.mappings:
        hits = fit["test"]["lmd_accuracy"]
        sentences.append(
            f"Mapped from {fit['source']} to {fit['target']} by {fit['method']}, {hits['1']:.0%} of "
            f"{fit['test']['words']:,} unseen words land on a true translation, and {hits['10']:.0%} have one "
            "among the ten nearest."
        )
    if findings.document["command"] == "embed":
        space = findings.document
        sentences.append(f"{space['name']} is a space of {space['words']:,} words in {space['dim']} dimensions.")
    return sentences or ["Nothing could be scored."]


def scores(findings: Findings) -> list[str]:
    return [*_similarity(findings), *_tests(findings)]


def in_words(pair: Record) -> str:
    low, high = pair["heldout_interval"]
    sentence = f"{pair['a']} and {pair['b']} score {pair['heldout']:.2f} ({low:.2f} to {high:.2f})"
    if pair.get("one_domain") is None:
        return f"{sentence}."
    return f"{sentence}, where two samples of one domain would score {_yardstick(pair)}."


def sampling(pairs: Sequence[Record]) -> Iterator[str]:
    if sampled := [pair["neighbours_sampled"] for pair in pairs if pair.get("neighbours_sampled")]:
        yield f"The overlap of neighbours is the mean over a random sample of {min(sampled):,} or more."


def cautions(findings: Findings) -> list[str]:
    found = [f"{name} failed: {reason}" for name, reason in findings.document.get("failures", {}).items()]
    if unscored := findings.listed("unscored"):
        found.append(f"{len(unscored)} of {len(unscored) + len(findings.pairs)} pairs could not be scored.")
    found += [
        f"{each['a']} and {each['b']} could not be tested: {each['reason']}" for each in findings.listed("untested")
    ]
    warnings = warnings_in(findings.document)
    if (inflated := sum(warning.code == "mostly-chance" for warning in warnings)) > 1:
        found.append(f"In {inflated:,} pairs, cca is mostly chance because few words are shared. Go by heldout.")
        warnings = tuple(warning for warning in warnings if warning.code != "mostly-chance")
    notes = [
        note for source in (findings.document, *findings.tests, *findings.drifts) for note in source.get("notes", ())
    ]
    return list(dict.fromkeys([*found, *few_of_each(warnings), *notes, *sampling(findings.pairs)]))


def _outcome(findings: Findings) -> Iterator[str]:
    """Of a study. An alert of drift is worded with its verdict."""
    if "alerts" not in findings.document:
        return
    if findings.listed("unscored") or findings.listed("untested"):
        yield "Part of this run failed, so an alert may be missing."
    elif not findings.listed("alerts"):
        yield "No alert."
    for alert in findings.listed("alerts"):
        if alert.get("date", findings.document["date"]) != findings.document["date"]:
            yield f"Alert on {alert['date']}: {alert['message']}"
        elif alert["kind"] != "drift":
            yield f"Alert: {alert['message']}"


def _drifts(findings: Findings) -> Iterator[str]:
    today = [each for each in findings.listed("alerts") if each.get("date") == findings.document["date"]]
    alerted = {(each["a"], each["b"]) for each in today if each["kind"] == "drift"}
    for place, each in enumerate(findings.drifts):
        first, *rest = drift.verdict(each)
        if (each["new"], each["reference"]) in alerted:
            yield from (f"Alert: {first}", *rest)
        elif place < _TESTS_SPELLED_OUT:
            yield from (first, *rest)


def _similarity(findings: Findings) -> Iterator[str]:
    if not findings.pairs:
        return
    best, *others = findings.nearest_first
    if findings.document.get("ranked_by", "heldout") != "heldout":
        yield from _ranking(findings)
        return
    if not others:
        yield in_words(best)
    else:
        worst = others[-1]
        if findings.target:
            yield f"Nearest to {best['a']} is {_scored(best, best['b'])}. Farthest is {_scored(worst, worst['b'])}."
        else:
            nearest, farthest = (_scored(pair, f"{pair['a']} and {pair['b']}") for pair in (best, worst))
            yield f"Of {len(findings.pairs):,} pairs, the most alike are {nearest}."
            yield f"The least alike are {farthest}."
        if close := [pair for pair in others if _tied(best, pair)]:
            rivals = ", ".join(map(findings.label, close[:3])) + (
                f" and {len(close) - 3} more" if len(close) > 3 else ""
            )
            yield f"The lead of the first is too small to tell it from {rivals}."
        if best.get("one_domain") is not None:
            yield f"Two samples of one domain, of the first pair's sizes, would score {_yardstick(best)}."
    yield "The score is heldout: how well one side's vectors predict the other's. It is 0 by chance."
    if best.get("one_domain") is None and best.get("keys_are", "words") == "words":
        yield "It grows with the amount of text, and what one domain would score at this size was not measured."


def _yardstick(pair: Record) -> str:
    """Halves are in one language, so they pay nothing for a dictionary's mistakes."""
    return f"about {pair['one_domain']:.2f}" + " through a perfect dictionary" * ("coverage" in pair)


def _ranking(findings: Findings) -> Iterator[str]:
    best, measure = findings.pairs[0], findings.document["ranked_by"]
    if not measure:
        yield f"No candidate can be called nearest to {best['a']}."
        return
    how = "by word frequencies" if measure == "jensen_shannon" else "relative to one domain"
    yield f"Nearest to {best['a']}, {how}, is {best['b']} ({best[measure]:.3f})."
    if best["tied_with"]:
        yield f"Its lead is too small to tell it from {', '.join(best['tied_with'][:3])}."


def _tests(findings: Findings) -> Iterator[str]:
    tests = findings.tests
    if len(tests) > _TESTS_SPELLED_OUT:
        yield f"The difference is real in {sum(test['different'] for test in tests)} of {len(tests)} tested pairs."
        return
    for test in tests:
        verdict = "The difference between {} is real" if test["different"] else "There is no evidence that {} differ"
        sentence = verdict.format(f"{test['a']} and {test['b']}") + f" (p = {test['p_value']:.2g})."
        if test["different"] and test["effect_size"] is not None:
            sentence += f" They lack {test['effect_size']:.0%} of the agreement that one domain would show."
        yield sentence
    if findings.pairs and not tests and not findings.drifts and findings.pairs[0].get("jensen_shannon"):
        yield "Whether a difference is real was not tested here; embsim test does that."


def _scored(pair: Record, name: str) -> str:
    return f"{name} ({pair['heldout']:.2f})"


def _tied(first: Record, second: Record) -> bool:
    """The 95% interval of their difference holds 0. Words they share make this err towards a tie."""
    widths = (high - low for low, high in (first["heldout_interval"], second["heldout_interval"]))
    return abs(first["heldout"] - second["heldout"]) <= math.hypot(*widths) / 2 + 1e-9
