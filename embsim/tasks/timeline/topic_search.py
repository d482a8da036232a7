"""The topics of one period: those that go on and those that begin."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial

import numpy as np

from embsim.arrays import Floats, Ints, Mask
from embsim.measures.streams.topics import Bursts, Topic, TopicModel, key_word_cosine
from embsim.tasks.timeline import FALSE_ALERTS
from embsim.tasks.timeline.features import Features, Rule, on_topic
from embsim.tasks.timeline.summary import TOPIC, Finding, Past, WordHistory, sightings_in

SAME_TOPIC = 0.35
"""The least cosine of the key words of two sightings of one topic."""
_LEAST_EVIDENCE = 10
"""With the default share of false alerts. A stream whose dates are shuffled gives more in 1 period of 500."""
EVIDENCE_TO_GO_ON = 4
_FEWEST_PERIODS = 6
_TIMES_THE_UPPER_QUARTILE = 3
"""The bar is never higher, or a few incidents in a quiet stream would hide the next."""
_TAKEOVER_SHARE, _TAKEOVER_RATIO = 0.15, 3
"""A word takes over if so many more of the records hold it, and so many times as many, in two periods running."""
_MOST_TOPICS = 8
_SEEDS_OF_A_KNOWN_TOPIC = 3
_OF_ITS_PEAK = 0.1
_RISE = 1.5
_MOSTLY = 0.5
_PERIODS_PRESENT = 0.75
_MOST_SERIES = 500
_COMMON_HASHTAG = 0.3
_OF_A_CAMPAIGN = 0.5
"""Records that share a new hashtag were made to look alike, so only this much of their strength is news."""


@dataclass
class Sighted:
    """A topic in this period. It has several models if its documents put it in several ways."""

    finding: Finding
    models: list[TopicModel]

    @property
    def rule(self) -> Rule:
        return partial(on_topic, self.models)


@dataclass
class TopicSearch:
    sample: Features
    past: Past
    history: WordHistory
    """Of the sample's words."""
    is_claimed: Mask
    false_alerts: float
    sighted: list[Sighted] = field(default_factory=list)
    surprise: float = 0
    new_strength: float | None = None
    series: tuple[int, ...] = ()

    def run(self) -> None:
        self.series = self.past.periods[-1].series if self.past.periods else ()
        if len(self.past.worded) < _FEWEST_PERIODS or not self.is_free().any():
            return
        self._follow_open_topics()
        self._find_new_topics()

    def _follow_open_topics(self) -> None:
        """An open topic is judged by the periods before it began, since those since would make it seem usual."""
        calendar = self.past.calendar
        for sightings in sightings_in(self.past.periods, lambda finding: finding.cause == TOPIC):
            last_period, last = sightings[-1]
            age = self.past.age_of(last.since)
            if last.is_lasting or self.past.age_of(last_period.start) > calendar.apart or age >= 2 * calendar.lasting:
                continue
            topic = self._again(last, sightings[0][1], last.since)
            share = self._share_of(topic) if topic else 0
            if not topic or share < _OF_ITS_PEAK * max(finding.sampled_share for _, finding in sightings):
                continue
            is_again = self.past.age_of(last_period.start) > 1 and last_period is not self.past.filled[-1]
            periods_since = 1 + sum(period.start >= last.since for period in self.past.filled)
            finding = replace(
                last,
                key_words=topic.key_words,
                sampled_share=share,
                has_risen=self._surprise_of(topic) >= 1 and (is_again or share >= _RISE * last.sampled_share),
                is_lasting=age + 1 >= calendar.lasting and len(sightings) + 1 >= _PERIODS_PRESENT * periods_since,
                examples=(),
            )
            self._claim(topic, finding)

    def _again(self, last: Finding, first: Finding, since: date) -> Topic | None:
        rows = self.history.rows_before(since)
        if not rows or not self.is_free().any():
            return None
        seeds = [word for finding in (first, last) for word in list(finding.key_words)[:_SEEDS_OF_A_KNOWN_TOPIC]]
        topics = self.bursts(self.is_free(), self.usual_rates(rows)).topics(np.array(seeds))
        alike = [
            topic
            for topic in topics
            if topic.evidence >= EVIDENCE_TO_GO_ON and key_word_cosine(first.key_words, topic.key_words) >= SAME_TOPIC
        ]
        return max(alike, key=lambda topic: (topic.strength, topic.evidence), default=None)

    def _find_new_topics(self) -> None:
        rates = self.usual_rates(len(self.past.worded))
        rows, hashtags = self.sample.hashtags
        is_set_aside = np.zeros(len(self.sample), bool)
        self.new_strength = 0
        for _ in range(_MOST_TOPICS):
            is_set_aside[rows[np.isin(hashtags, self.series)]] = True
            is_free = self.is_free() & ~is_set_aside
            if not is_free.any():
                return
            bursts = self.bursts(is_free, rates)
            topic = max(bursts.topics(), key=self._promise_of, default=None)
            if not topic:
                return
            if topic.evidence < self._least_evidence:
                self.surprise = max(self.surprise, self._surprise_of(topic))
                self.new_strength = max(self.new_strength, topic.strength / self._size_factor)
                return
            topic = bursts.purest(topic)
            members = on_topic([topic.model], self.sample) & is_free
            has_new_series = self._note_series(members)
            whole = next((sighted for sighted in self.sighted if _is_part_of(topic, sighted, bursts)), None)
            if whole:
                whole.models.append(topic.model)
                self.is_claimed = self.is_claimed | on_topic([topic.model], self.sample)
                continue
            if has_new_series:  # which will not come again, and so does not raise the bar
                topic = replace(topic, strength=topic.strength * _OF_A_CAMPAIGN)
            else:
                self.new_strength = max(self.new_strength, topic.strength / self._size_factor)
            if self.past.is_learning or self._surprise_of(topic) < 1:
                self.surprise = max(self.surprise, self._surprise_of(topic))
                if not has_new_series:
                    return
            else:
                share = self._share_of(topic)
                self._claim(topic, Finding("", TOPIC, self.past.today, key_words=topic.key_words, sampled_share=share))

    def _note_series(self, members: Mask) -> bool:
        """A hashtag that names a topic, as a weekly chat's does, marks its later records as more of the same."""
        rows, hashtags = self.sample.hashtags
        tags, tag_of_use = np.unique(hashtags, return_inverse=True)
        uses = np.bincount(tag_of_use, self.sample.is_evidence[rows], len(tags))
        in_topic = np.bincount(tag_of_use, members[rows], len(tags))
        named = tags[in_topic > _MOSTLY * members.sum()]
        in_topic, uses = (counts[np.isin(tags, named)] for counts in (in_topic, uses))
        # A hashtag that much of the stream always has, such as a firm's name, would silence it.
        is_own = (in_topic > _COMMON_HASHTAG * uses) & (self._usual_share_of(named) < _COMMON_HASHTAG)
        self.series = (*self.series, *named[is_own].tolist())[-_MOST_SERIES:]
        return bool(is_own.any())

    def _usual_share_of(self, words: Ints) -> Floats:
        history = WordHistory.of(self.past, words)
        return np.median(history.counts / history.records[:, None], axis=0)

    def _claim(self, topic: Topic, finding: Finding) -> None:
        self.sighted.append(Sighted(finding, [topic.model]))
        self.is_claimed = self.is_claimed | on_topic([topic.model], self.sample)
        self.surprise = max(self.surprise, self._surprise_of(topic))

    def is_free(self) -> Mask:
        return self.sample.is_evidence & ~self.is_claimed

    def _share_of(self, topic: Topic) -> float:
        return float((on_topic([topic.model], self.sample) & ~self.is_claimed).mean())

    def usual_rates(self, rows: int) -> Floats:
        return self.history.usual_rates(rows, self.sample.lengths[self.sample.is_evidence])

    def bursts(self, rows: Mask, rates: Floats) -> Bursts:
        return Bursts(self.sample.presence[rows], self.sample.lengths[rows], self.sample.words, rates).bursting()

    def _promise_of(self, topic: Topic) -> tuple[float, bool, float]:
        return min(topic.evidence, self._least_evidence), self._takeover_by(topic) >= 1, topic.strength

    def _takeover_by(self, topic: Topic) -> float:
        """A known subject has no unusual words, and so little strength, but it matters if it crowds out the others."""
        if topic.model.sure_word is None:
            return 0
        return float(self._takeovers[np.searchsorted(self.sample.words, topic.model.sure_word)])

    @cached_property
    def _takeovers(self) -> Floats:
        """For each word, a multiple of what it takes."""
        evidence = self.sample.presence[self.sample.is_evidence]
        usual = self.usual_rates(len(self.past.worded)) * evidence.nnz / evidence.shape[0]
        lately = np.minimum(evidence.getnnz(0) / evidence.shape[0], self.history.counts[-1] / self.history.records[-1])
        return np.minimum((lately - usual) / _TAKEOVER_SHARE, lately / (_TAKEOVER_RATIO * usual))

    def _surprise_of(self, topic: Topic) -> float:
        """Return a multiple of what it takes to alert: to be no chance, and to stand out among this stream's topics."""
        certainty = topic.evidence / self._least_evidence
        if not self._bar:
            return certainty
        return min(certainty, max(topic.strength / (self._bar * self._size_factor), self._takeover_by(topic)))

    @property
    def _least_evidence(self) -> float:
        return _LEAST_EVIDENCE + float(np.log(FALSE_ALERTS / self.false_alerts))

    @property
    def _size_factor(self) -> float:
        """The strength of a period's ordinary news grows with about the root of its size."""
        return float(np.sqrt(self.sample.is_evidence.sum()))

    @cached_property
    def _bar(self) -> float:
        strengths = list(self._past_strengths())
        if not strengths:
            return 0
        # With Weibull's plotting positions, a further period passes a quantile as often as it should.
        rare, upper_quartile = np.quantile(strengths, [1 - self.false_alerts, 0.75], method="weibull")
        return float(min(rare, _TIMES_THE_UPPER_QUARTILE * upper_quartile * FALSE_ALERTS / self.false_alerts))

    def _past_strengths(self) -> Iterator[float]:
        return (period.new_strength for period in self.past.periods if period.new_strength is not None)


def _is_part_of(topic: Topic, sighted: Sighted, bursts: Bursts) -> bool:
    is_alike = key_word_cosine(topic.key_words, sighted.finding.key_words) >= SAME_TOPIC
    return is_alike or bursts.is_part_of(topic, sighted.models[0])
