"""Signs of a broken feed in a period's records. Each is a share of them that is far above this stream's usual one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from embsim.arrays import Floats, Ints, Mask
from embsim.measures.streams.surges import may_surge, surging_shares
from embsim.measures.streams.tally import Tally, counts_by_period
from embsim.tasks.timeline.features import Features, Rule
from embsim.tasks.timeline.summary import Past, Summary

_WEEKS_OF_A_WEEKDAY = 4
_PERIODS_REDELIVERED = 7
_NEARLY_ALL = 0.9
_TIMES_ITS_RATE = 20
"""A word is unfamiliar if it is this much commoner than in the past, or was never seen."""
_UNFAMILIAR_SHARE, _FEWEST_WORDS = 0.6, 3
_FUNCTION_WORDS, _TIMES_RARER, _FUNCTION_WORDS_IN_USE = 30, 5, 0.33
_WORDS_OF_A_LANGUAGE = 60
_USES_OF_A_RANDOM_STRING = 1.1
_SHORT = 0.25
"""A text is short if it is below this quantile of the usual lengths."""
_LONG, _WELL_BELOW = 0.9, 0.9
_PERIODS_OF_LENGTHS = 15
_MOSTLY_SHORT, _MANY_CUT = 0.6, 0.2


@dataclass
class Faults:
    """The faults of one period. Each claims its records, so that none is counted twice or taken for a topic's."""

    sample: Features
    documents: int
    """How many records the sample stands for."""
    past: Past
    has_text: bool
    rules: dict[str, Rule] = field(default_factory=dict)
    """By cause, for the faults that were found."""
    counts: dict[str, int] = field(default_factory=dict)
    is_claimed: Mask = field(init=False)

    def __post_init__(self) -> None:
        self.is_claimed = np.zeros(len(self.sample), bool)

    def find_before_topics(self, past_counts: Floats) -> None:
        """`past_counts` has a row for each past period with words, and a column for each of the sample's words."""
        self._judge("empty", _is_blank)
        self._judge_flood()
        if not self.has_text:
            return
        self._judge("garbled", _is_garbled)
        self._judge("wordless", _is_wordless)
        self._judge_language(past_counts)
        self._judge_limit()

    def has_surplus_copies(self) -> bool:
        """Tell whether there are too many copies, be they of a topic or of a file that came twice."""
        return self._is_surging("duplicates", int((self.sample.is_copy & ~self.is_claimed).sum()))

    def find_after_topics(self, is_on_topic: Mask) -> None:
        """An outage brings short messages, and many that are the same. Those are its topic, and no fault."""
        self.is_claimed |= is_on_topic
        self._judge("duplicates", _is_copy)
        self._judge_redelivery()
        self._judge_shortness()

    def _judge_limit(self) -> None:
        """Look for one length that many texts have. The words that it cuts in two would seem to be a topic."""
        if not self._usual_lengths:
            return
        # Texts crowd near a limit that they have always had, as tweets do. A new limit is one that many used to pass.
        characters = self._free_characters()
        common = self._common(characters[characters < _WELL_BELOW * self._usual_length_at(_LONG)])
        if not len(common.keys):
            return
        past_counts = counts_by_period(self._usual_lengths, common.keys)
        is_limit = self._are_surging(common.counts, past_counts, self._periods_of_usual_lengths)
        # It cuts many texts, or nearly all that reach it. The retweets of a lively chat are neither.
        passing = (characters[:, None] > common.keys).sum(0)
        is_limit &= (common.counts >= _MANY_CUT * len(self.sample)) | (2 * passing < common.counts)
        if is_limit.any():
            limit = int(common.keys[np.argmax(common.counts * is_limit)])
            self._claim("cut-short", partial(_has_length, limit - 1, limit))  # a space at the cut may be gone

    def _judge_shortness(self) -> None:
        if not self._usual_lengths or "cut-short" in self.rules:
            return
        short = self._usual_length_at(_SHORT)
        count = np.array([(self._free_characters() < short).sum()])
        if count[0] >= _MOSTLY_SHORT * len(self.sample):
            past_counts = np.array([[tally.counts[tally.keys < short].sum()] for tally in self._usual_lengths])
            if self._are_surging(count, past_counts, self._periods_of_usual_lengths)[0]:
                self._claim("cut-short", partial(_has_length, 1, short - 1))

    @cached_property
    def _periods_of_usual_lengths(self) -> list[Summary]:
        if self.past.is_learning or not self.has_text:
            return []
        return [period for period in self.past.normal("cut-short") if period.tallies["lengths"].total]

    @property
    def _usual_lengths(self) -> list[Tally]:
        return [period.tallies["lengths"] for period in self._periods_of_usual_lengths]

    def _usual_length_at(self, quantile: float) -> float:
        return float(np.median([tally.quantiles([quantile]) for tally in self._usual_lengths[-_PERIODS_OF_LENGTHS:]]))

    def _free_characters(self) -> Ints:
        return self.sample.characters[self.sample.is_evidence & ~self.is_claimed]

    def _common(self, keys: Ints) -> Tally:
        """Count the keys, and keep those that are common enough to be a surge."""
        tally = Tally.of(keys)
        return tally.where(may_surge(tally.counts, len(self.sample)))

    def _judge(self, cause: str, rule: Rule, is_confirmed: Callable[[Mask], bool] = lambda _: True) -> None:
        is_faulty = rule(self.sample) & ~self.is_claimed
        self.counts[cause] = int(is_faulty.sum())
        if self._is_surging(cause, self.counts[cause]) and is_confirmed(is_faulty):
            self._claim(cause, rule)

    def _is_surging(self, cause: str, count: int) -> bool:
        if self.past.is_learning or not may_surge(np.array(count), len(self.sample)):
            return False
        normal = self.past.normal(cause)
        past_counts = np.array([[period.faulty.get(cause, 0)] for period in normal])
        return bool(self._are_surging(np.array([count]), past_counts, normal)[0])

    def _claim(self, cause: str, rule: Rule) -> None:
        self.rules[cause] = rule
        self.is_claimed |= rule(self.sample)

    def _are_surging(self, counts: Ints, past_counts: Floats, periods: Sequence[Summary]) -> Mask:
        """What comes on this weekday in most weeks is usual on it."""
        shares = past_counts / np.array([period.sampled for period in periods])[:, None]
        usual = np.median(shares[-self.past.calendar.lasting :], axis=0)
        on_this_weekday = shares[[period.start.weekday() == self.past.today.weekday() for period in periods]]
        if self.past.calendar.unit == "day" and len(on_this_weekday):
            usual = np.maximum(usual, np.median(on_this_weekday[-_WEEKS_OF_A_WEEKDAY:], axis=0))
        return surging_shares(counts, len(self.sample), shares, usual)

    def _judge_flood(self) -> None:
        today = self._common(self.sample.messages[~self.is_claimed])
        if self.past.is_learning or not len(today.keys):
            return
        normal = self.past.normal("flood")
        past_counts = counts_by_period([period.tallies["messages"] for period in normal], today.keys)
        is_flood = self._are_surging(today.counts, past_counts, normal)
        if is_flood.any():
            self._claim("flood", partial(_has_message, today.keys[is_flood]))

    def _judge_redelivery(self) -> None:
        """Look for the records of a recent period, such as yesterday's file under today's name."""
        recent = [period.tallies["wordings"] for period in self.past.filled[-_PERIODS_REDELIVERED:]]
        wordings = np.unique(self.sample.wordings)
        seen = wordings[counts_by_period(recent, wordings).any(0)]
        # Only sampled records are remembered, so the others are known to be copies only if nearly all of those are.
        is_all = len(self.sample) < self.documents and len(seen) >= _NEARLY_ALL * len(wordings)
        self._judge("redelivered", _is_any if is_all else partial(_has_wording, seen))

    def _judge_language(self, past_counts: Floats) -> None:
        """Records of unfamiliar words are on a new subject, unless the stream's function words are gone from them."""
        if not len(past_counts):
            return
        sample = self.sample
        normal = set(map(id, self.past.normal("language", "gibberish")))
        is_normal = np.array([id(period) in normal for period in self.past.worded])
        records = np.array([period.worded for period in self.past.worded])[is_normal].sum()
        usual = past_counts[is_normal].sum(0) / max(records, 1)
        today = sample.presence.getnnz(0) / len(sample)
        is_familiar = (usual > 0) & ((today < _TIMES_ITS_RATE * usual) | (sample.presence.getnnz(0) < _FEWEST_WORDS))
        rule = partial(_is_unfamiliar, sample.words[is_familiar])

        uses = sample.presence[rule(sample) & ~self.is_claimed].getnnz(0)[~is_familiar]
        is_random = uses.sum() < _USES_OF_A_RANDOM_STRING * np.count_nonzero(uses)
        has_vocabulary = int(np.count_nonzero(uses)) >= _WORDS_OF_A_LANGUAGE
        cause = "gibberish" if is_random else "language"
        self._judge(cause, rule, lambda is_faulty: has_vocabulary and self._lack_function_words(is_faulty))
        self.counts["language"] = self.counts["gibberish"] = self.counts[cause]

    def _lack_function_words(self, rows: Mask) -> bool:
        worded = [period for period in self.past.normal("language", "gibberish") if period.worded]
        latest = max((worded or self.past.worded)[-self.past.calendar.lasting :], key=lambda period: period.worded)
        words = latest.tallies["words"]
        function_words = words.commonest(_FUNCTION_WORDS)
        rates = self.sample.holding(function_words)[rows].getnnz(0) / self.sample.lengths[rows].sum()
        is_in_use = _TIMES_RARER * rates >= words.counts_of(function_words) / words.total
        return bool(is_in_use.mean() < _FUNCTION_WORDS_IN_USE)


def _is_any(records: Features) -> Mask:
    return np.ones(len(records), bool)


def _is_blank(records: Features) -> Mask:
    return records.characters == 0


def _is_wordless(records: Features) -> Mask:
    return (records.lengths == 0) & (records.characters > 0)


def _is_garbled(records: Features) -> Mask:
    return records.is_garbled


def _is_copy(records: Features) -> Mask:
    return records.is_copy


def _has_message(messages: Ints, records: Features) -> Mask:
    return np.isin(records.messages, messages)


def _has_wording(wordings: Ints, records: Features) -> Mask:
    return np.isin(records.wordings, wordings) & (records.characters > 0)


def _has_length(shortest: int, longest: float, records: Features) -> Mask:
    return (records.characters >= shortest) & (records.characters <= longest)


def _is_unfamiliar(familiar: Ints, records: Features) -> Mask:
    unfamiliar = records.presence @ ~np.isin(records.words, familiar)
    return (records.lengths >= _FEWEST_WORDS) & (unfamiliar >= _UNFAMILIAR_SHARE * records.lengths)
