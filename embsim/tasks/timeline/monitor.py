"""Judging one period by its past. `timeline` and a study's `watch` both do this and no more, so they agree."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import compress, count, islice

import numpy as np

from embsim.arrays import Mask
from embsim.corpus.tokenizers import Tokenizer
from embsim.measures.streams.tally import Tally
from embsim.measures.streams.topics import key_word_cosine
from embsim.measures.subjects import marking_words
from embsim.measures.vector_words import centre_of
from embsim.report.masking import Masker
from embsim.tasks.naming import are_used_openly
from embsim.tasks.timeline.creep_search import find_creep
from embsim.tasks.timeline.faults import Faults
from embsim.tasks.timeline.features import Features, Rule
from embsim.tasks.timeline.segments import remembered, segments_in, silences, with_its_segment
from embsim.tasks.timeline.summary import CREEP, TOPIC, UNREADABLE, VOLUME_CAUSES, Finding, Past, Summary, WordHistory
from embsim.tasks.timeline.topic_search import SAME_TOPIC, TopicSearch
from embsim.tasks.timeline.volume import expected_volume, has_stopped, volume_fault

_WORDS_LISTED = 8
_FEWEST_RECORDS, _OF_THE_LEADING_WORD = 3, 0.1
_EXPLAIN_A_JUMP = (TOPIC, "flood", "duplicates", "redelivered", "empty")
_DAYS_OF_A_WEEKEND = 2
_LETTERS = frozenset(string.ascii_letters)
"""Alone, they are scraps such as the s of "it's"."""


@dataclass(frozen=True)
class Judged:
    summary: Summary
    rules: Mapping[str, Rule]
    """By incident, how to tell its records. A record belongs to the first that claims it."""
    members: Mapping[str, Mask]
    """By incident, its records in the sample."""


@dataclass(frozen=True)
class _Found:
    """A finding that may still lack its id."""

    finding: Finding
    rule: Rule | None = None
    members: Mask | None = None


@dataclass(frozen=True)
class Monitor:
    tokenizer: Tokenizer
    masker: Masker
    false_alerts: float
    has_text: bool = True
    group_by: str | None = None

    def judge(
        self, past: Past, documents: int, sample: Features, quiet_days: int | None = 0, known: Sequence[Finding] = ()
    ) -> Judged:
        """Judge a period that ends with `quiet_days`. If it is not over, that is None and its volume is not judged.

        If it is judged again for late records, `known` has what was found in it and after it, which keeps its ids.
        """
        summary, found = self._judge_records(_begun(past, documents, quiet_days), sample, past)
        explained = sum(one.finding.sampled_share for one in found if one.finding.cause in _EXPLAIN_A_JUMP)
        segments = segments_in(sample.table["segment"])
        summary = replace(summary, group_by=self.group_by, segments=remembered(segments, self.masker))
        silent = list(silences(summary, segments, past))
        missed = sum(finding.expected or 0 for finding in silent)
        of_the_whole = _volume_findings(summary, documents * (1 - explained), past, missed)
        found += map(_Found, [*silent, *(with_its_segment(finding, summary, past) for finding in of_the_whole)])

        findings: list[Finding] = []
        rules, members = {}, {}
        for one in found:
            finding = _named(one.finding, known, findings)
            findings.append(finding)
            if one.rule and one.members is not None:
                rules[finding.id], members[finding.id] = one.rule, one.members
        return Judged(replace(summary, findings=tuple(findings)), rules, members)

    def _judge_records(self, summary: Summary, sample: Features, past: Past) -> tuple[Summary, list[_Found]]:
        if sample.vectors is not None:
            summary = replace(summary, centre=summary.centre or tuple(centre_of(sample.vectors).round(4).tolist()))
            sample = replace(sample, centre=np.array(summary.centre, np.float32))
        history = WordHistory.of(past, sample.topical.words)
        faults = Faults(sample, summary.documents, past, self.has_text)
        faults.find_before_topics(history.counts[:, np.searchsorted(sample.topical.words, sample.words)])
        before_topics = len(faults.rules)
        if faults.has_surplus_copies():
            sample = replace(sample, has_surplus_copies=True)
        search = TopicSearch(sample.topical, past, history, faults.is_claimed.copy(), self.false_alerts)
        search.run()
        on_topic = [sighted.rule(sample) for sighted in search.sighted]
        faults.find_after_topics(np.any([np.zeros(len(sample), bool), *on_topic], axis=0))
        rules = [(_fault(cause, past), rule) for cause, rule in faults.rules.items()]
        before_topics += "duplicates" in faults.rules  # it comes next, and takes the topics' copies too
        rules[before_topics:before_topics] = [(sighted.finding, sighted.rule) for sighted in search.sighted]

        found: list[_Found] = []
        is_claimed = np.zeros(len(sample), bool)
        for finding, rule in rules:
            members = rule(sample) & ~is_claimed
            is_claimed |= members
            words = finding.words or self._words_of(finding, sample, members)
            found.append(_Found(replace(finding, sampled_share=float(members.mean()), words=words), rule, members))
        creep = find_creep(search)
        if creep:
            found.append(_Found(replace(creep, words=creep.words or self._words_of(creep, sample, ~is_claimed))))

        evidence = sample.topical.presence[sample.topical.is_evidence]
        tallies = {
            "words": Tally(sample.topical.words, evidence.getnnz(0).astype(np.int32)).at_least(1),
            "messages": Tally.of(sample.messages).at_least(2),
            "wordings": Tally.of(sample.wordings),
            "lengths": Tally.of(sample.characters[sample.is_evidence]),
        }
        summary = replace(
            summary,
            sampled=len(sample),
            worded=evidence.shape[0],
            tallies=tallies,
            faulty=faults.counts,
            series=search.series,
            new_strength=search.new_strength,
            surprise=None if past.is_learning else round(search.surprise, 3),
        )
        return summary, found

    def _words_of(self, finding: Finding, sample: Features, members: Mask) -> tuple[str, ...]:
        """Return the key words of a topic that many of its records hold, or the commonest of a flood or a language."""
        counts = sample.presence[members & sample.is_evidence].getnnz(0)
        if finding.cause == TOPIC and sample.vectors is not None:  # whose key words are mostly made up
            columns = marking_words(sample.presence[members & sample.is_evidence], sample.presence)
            columns = columns[counts[columns] >= _FEWEST_RECORDS]
        elif finding.cause in (TOPIC, CREEP):
            key_words = np.array(list(finding.key_words))
            columns = np.searchsorted(sample.words, key_words[np.isin(key_words, sample.words)])
            columns = columns[counts[columns] >= max(_FEWEST_RECORDS, _OF_THE_LEADING_WORD * counts[columns[:1]].sum())]
        elif finding.cause in ("flood", "language"):
            columns = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), 2 * _WORDS_LISTED)]
        else:
            return ()
        words = sample.spellings.take(columns).to_pylist()
        texts = sample.table["text"].filter(members)
        presence = sample.presence[members][:, columns]
        is_open = are_used_openly(words, presence, texts, self.tokenizer.tokens, self.masker)
        quotable = (word for word in compress(words, is_open) if word not in _LETTERS)
        return tuple(dict.fromkeys(word.lower() for word in islice(quotable, _WORDS_LISTED)))


def judge_empty(past: Past, known: Sequence[Finding] = (), is_unreadable: bool = False) -> Summary:
    """Judge a period that has no records, or none that can be read."""
    summary = _begun(past, 0, quiet_days=0)
    findings = [_fault(UNREADABLE, past)] if is_unreadable else _volume_findings(summary, 0, past)
    return replace(summary, findings=tuple(_named(finding, known, ()) for finding in findings))


def _begun(past: Past, documents: int, quiet_days: int | None) -> Summary:
    return Summary(
        past.today,
        documents,
        expected=None if quiet_days is None else expected_volume(past),
        quiet_days=quiet_days or 0,
        series=past.periods[-1].series if past.periods else (),
        centre=past.periods[-1].centre if past.periods else (),
        is_learning=past.is_learning,
    )


def _volume_findings(summary: Summary, unexplained: float, past: Past, missed: float = 0) -> list[Finding]:
    """The records that were `missed` from silent segments have their own findings, and are no fall of the whole."""
    if summary.expected is None or past.is_learning:
        return []
    if has_stopped(summary, past):
        return [_fault("stopped", past, summary.documents)]
    cause = volume_fault(summary.documents + missed, unexplained + missed, summary.expected, past)
    return [_fault(cause, past, summary.documents)] if cause else []


def _fault(cause: str, past: Past, documents: int = 0) -> Finding:
    """Return a fault of this period. It has an id already if it goes on from the period before."""
    if cause in ("missing", UNREADABLE):
        last_filled = past.filled[-1].start if past.filled else date.min
        latest = [period for period in past.periods if period.start > last_filled]
    elif cause in VOLUME_CAUSES and past.calendar.unit == "day":
        latest = past.filled[-1 - _DAYS_OF_A_WEEKEND :]  # which may have too few records to show it
    else:
        latest = past.filled[-1:]
    earlier = [finding for period in latest for finding in period.findings if finding.cause == cause]
    if not earlier or earlier[-1].is_lasting:
        return Finding("", cause, past.today, documents)
    last = earlier[-1]
    # No feed's silence is ever its normal.
    is_lasting = past.age_of(last.since) + 1 >= past.calendar.lasting and cause not in ("missing", UNREADABLE)
    return Finding(last.id, cause, last.since, documents, last.words, is_lasting=is_lasting)


def _named(finding: Finding, known: Sequence[Finding], others: Sequence[Finding]) -> Finding:
    """Give a new finding the id that it has had before, or else one of its date and cause."""
    if finding.id:
        return finding
    taken = {other.id for other in others}
    for old in known:
        is_alike = (
            finding.cause not in (TOPIC, CREEP) or key_word_cosine(finding.key_words, old.key_words) >= SAME_TOPIC
        )
        has_its_cause = (old.cause, old.silent_segment) == (finding.cause, finding.silent_segment)
        if has_its_cause and is_alike and old.id not in taken:
            return replace(finding, id=old.id)
    taken |= {old.id for old in known}
    stem = f"{finding.since}-{finding.cause}"
    ids = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return replace(finding, id=next(free for free in ids if free not in taken))
