"""Topics that are new in a period: groups of documents that share words which the past does not explain.

The words that burst most (Dunning's 1993 likelihood ratio) each seed a group. A group is the rare class of a naive
Bayes model whose other class is the stream's usual words, and is refined by hard EM (Nigam et al. 2000). A document
is scored without its own counts, so that no group holds together by chance. Only a word's excess over its usual rate
can speak for a group, so none drifts into a subject that the stream has always had.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from embsim.arrays import Floats, Ints, Mask, look_up
from embsim.measures.deviance import poisson_deviance

_UNSEEN_COUNT = 0.5
_SEEDS = 10
_EM_STEPS = 6
_LEAST_EXPECTED = 0.3
"""It is added to a word's expected count, since even a word that was never seen comes in twos and threes."""
_PRIOR_WORDS = 300
"""A group's model starts from this many usual words, so that a small group cannot make much of little."""
_RARE_IN_A_GROUP = 0.04
_WORDS_AT_FULL_WEIGHT = 40
"""Beyond these a score grows with the root of the length, since a long document's words are not independent."""
_OF_THE_MEAN_SCORE = 0.35
_LEAST_DOCUMENT_FREQUENCY = 5
_DEVIANCE_BY_CHANCE = 3
_SHORTEST_DOCUMENT = 6
_MOST_NATS_A_WORD = 1.5
_KEY_WORDS = 20
_SMALLER_PART, _STRAY_DOCUMENTS = 0.2, 0.1
_OF_ITS_OWN_FIT = 0.25


def usual_rates(counts: Floats, totals: Floats, apart: int, total_today: float) -> Floats:
    """Return each word's usual share of all words, from its counts in past periods, which are the rows.

    That is its mean, or what it has reached in two periods at least `apart` from each other. So a topic that recurs
    is normal, and one that came once, however long it stayed within that time, is not.
    """
    mean = (counts.sum(0) + _UNSEEN_COUNT) / totals.sum()
    if len(totals) <= apart:
        return mean
    # A few records of a quiet weekend must not make their subject usual on a full day.
    full_size = min(float(np.median(totals)), total_today)
    surely_reached = (counts - np.sqrt(counts)) / np.maximum(totals, full_size)[:, None]
    reached_earlier = np.maximum.accumulate(surely_reached)[:-apart]
    return np.maximum(mean, np.minimum(surely_reached[apart:], reached_earlier).max(0))


@dataclass(frozen=True, eq=False)
class TopicModel:
    """A rule that tells a topic's documents from others."""

    words: Ints
    weights: Floats
    cost_of_a_word: float
    threshold: float
    sure_word: int | None
    """Most documents that hold it are unexplained, so all of them belong."""

    def nats_a_word(self, presence: Any, lengths: Ints) -> Floats:
        """Return each document's mean log-likelihood ratio. `presence` has a column for each of `words`."""
        return presence @ self.weights / np.maximum(lengths, 1) - self.cost_of_a_word

    def members(self, presence: Any, lengths: Ints) -> Mask:
        scores = self.nats_a_word(presence, lengths) * lengths * _tempering(lengths)
        holds_sure_word = presence @ (self.words == self.sure_word) > 0
        return (scores > self.threshold) | holds_sure_word


@dataclass(frozen=True, eq=False)
class Topic:
    model: TopicModel
    members: Mask
    """Among the documents that it was grown in."""
    key_words: dict[int, float]
    """The words that make it, each with its weight, and the heaviest first."""
    evidence: float
    """The log-likelihood ratio of its words' bursts, less what chance gives. It says that the topic is real."""
    strength: float
    """Its documents, each weighed by how unusual its words are. It says that the topic matters."""


@dataclass(frozen=True, eq=False)
class Bursts:
    """The documents of a period, beside the usual rates of their words."""

    presence: Any
    """A sparse matrix of 0 and 1, with a row for each document and a column for each of `words`."""
    lengths: Ints
    """The number of distinct words in each document, with those that have no column."""
    words: Ints
    rates: Floats

    @cached_property
    def counts(self) -> Floats:
        return np.asarray(self.presence.sum(0)).ravel()

    @cached_property
    def expected(self) -> Floats:
        return self.rates * self.lengths.sum()

    @cached_property
    def deviance(self) -> Floats:
        expected = self.expected + _LEAST_EXPECTED
        return np.where(self.counts > expected, poisson_deviance(self.counts, expected), 0)

    @cached_property
    def excess(self) -> Floats:
        """The uses of each word beyond what is expected, less one standard deviation."""
        return self.counts - self.expected - np.sqrt(self.expected)

    def bursting(self) -> "Bursts":
        """Return the same documents without the words that could speak for no topic."""
        columns = np.flatnonzero(self.excess > 0.5)
        return Bursts(self.presence[:, columns], self.lengths, self.words[columns], self.rates[columns])

    def topics(self, seeds: Ints | None = None) -> list[Topic]:
        """Grow a topic from each of the words `seeds`, or else from those that burst most. They may overlap."""
        columns = np.flatnonzero(self.counts > 2 if seeds is None else np.isin(self.words, seeds))
        columns = columns[np.argsort(-self.deviance[columns], kind="stable")[:_SEEDS]]
        return self._grown(columns) if len(columns) else []

    def purest(self, topic: Topic) -> Topic:
        """Return the stronger part of a group that is two topics, or else the group.

        Two topics that are both foreign to a stream share some words, such as "I" and "my", and so grow together.
        """
        key_columns = np.searchsorted(self.words, list(topic.key_words))
        presence = self.presence[topic.members][:, key_columns].toarray().astype(int)
        frequency = presence.sum(0)
        is_common = frequency >= max(_LEAST_DOCUMENT_FREQUENCY, _SMALLER_PART * len(presence))
        are_apart = presence.T @ presence <= _STRAY_DOCUMENTS * np.minimum.outer(frequency, frequency)
        pairs = np.argwhere(are_apart & np.outer(is_common, is_common))
        if not len(pairs):
            return topic
        first, second = self._grown(key_columns[pairs[np.argmin(pairs.sum(1))]], competing=True)
        if min(first.members.sum(), second.members.sum()) < _SMALLER_PART * len(presence):
            return topic
        if self.is_part_of(first, second.model) or self.is_part_of(second, first.model):
            return topic
        return max(first, second, key=lambda part: part.strength)

    def is_part_of(self, topic: Topic, whole: TopicModel) -> bool:
        """Tell whether another topic's model explains this one's documents a fair part as well as their own does."""
        presence, lengths = self.presence[topic.members], self.lengths[topic.members]
        own, other = (
            model.nats_a_word(presence_of(presence, self.words, model.words), lengths).mean()
            for model in (topic.model, whole)
        )
        return bool(other >= _OF_ITS_OWN_FIT * own)

    def _grown(self, seeds: Ints, competing: bool = False) -> list[Topic]:
        """Refine all groups at once, with a column for each. If they are `competing`, a document joins only one."""
        excess = self.excess[:, None]
        lengths = self.lengths[:, None].astype(np.float32)
        tempering = _tempering(self.lengths)[:, None]
        rates = self.rates[:, None]
        is_member = self.presence[:, seeds].toarray() > 0
        is_sure = self.counts[seeds] > 2 * self.expected[seeds]
        always = is_member & is_sure
        for _ in range(_EM_STEPS):
            size = is_member.sum(0)
            words_in_group = (lengths * is_member).sum(0)
            counts = self.presence.T @ is_member.astype(np.float32)
            lift = np.minimum(counts - words_in_group * rates, excess) - _RARE_IN_A_GROUP * size
            lift = np.maximum(lift, 0)
            usual_words = words_in_group - lift.sum(0) + _PRIOR_WORDS
            weights = np.log1p(lift / (usual_words * rates))
            weights_without_own = np.log1p(np.maximum(lift - 1, 0) / (usual_words * rates))
            cost_of_a_word = np.log((words_in_group + _PRIOR_WORDS) / usual_words)

            nats = np.where(is_member, self.presence @ weights_without_own, self.presence @ weights)
            nats -= lengths * cost_of_a_word
            scores = nats * tempering
            log_odds = np.log(np.maximum(len(lengths) - size, size) / np.maximum(size, 1))
            mean_score = (scores * is_member).sum(0) / np.maximum(size, 1)
            threshold = np.maximum(log_odds, _OF_THE_MEAN_SCORE * mean_score)
            was_member, is_member = is_member, (scores > threshold) | always
            if competing:
                is_member &= scores == scores.max(1, keepdims=True)
            if (is_member == was_member).all():
                break

        counts = self.presence.T @ is_member.astype(np.float32)
        held_by_group = np.minimum(2 * counts / self.counts[:, None], 1) * (counts >= _LEAST_DOCUMENT_FREQUENCY)
        evidence = np.maximum(self.deviance - _DEVIANCE_BY_CHANCE, 0) @ held_by_group
        unusualness = np.clip(nats / np.maximum(lengths, _SHORTEST_DOCUMENT), 0, _MOST_NATS_A_WORD)
        strength = (unusualness**2 * is_member).sum(0)
        topics = []
        for group, seed in enumerate(seeds):
            used = np.flatnonzero(weights[:, group] > 0)
            sure_word = int(self.words[seed]) if is_sure[group] else None
            model = TopicModel(
                self.words[used], weights[used, group], cost_of_a_word[group], threshold[group], sure_word
            )
            key_words = self._key_words(lift[:, group] * weights[:, group])
            topics.append(Topic(model, is_member[:, group], key_words, float(evidence[group]), float(strength[group])))
        return topics

    def _key_words(self, contributions: Floats) -> dict[int, float]:
        heaviest = np.argsort(-contributions, kind="stable")[:_KEY_WORDS]
        heaviest = heaviest[contributions[heaviest] > 0]
        return dict(zip(self.words[heaviest].tolist(), np.round(contributions[heaviest], 3).tolist(), strict=True))


def presence_of(presence: Any, words: Ints, wanted: Ints) -> Any:
    """Return a column for each wanted word, even one that `presence` lacks. Its own `words` are in rising order."""
    if not len(words):
        return sp.csr_matrix((presence.shape[0], len(wanted)), dtype=np.float32)
    places, is_found = look_up(words, wanted)
    columns = presence[:, places]
    columns.data *= is_found[columns.indices]
    columns.eliminate_zeros()
    return columns


def key_word_cosine(first: Mapping[int, float], second: Mapping[int, float]) -> float:
    """Return the cosine of two topics' key words."""
    product = sum(weight * second.get(word, 0) for word, weight in first.items())
    lengths = [np.linalg.norm(list(key_words.values())) for key_words in (first, second)]
    return float(product / (lengths[0] * lengths[1])) if product else 0.0


def _tempering(lengths: Ints) -> Floats:
    return np.sqrt(np.minimum(1, _WORDS_AT_FULL_WEIGHT / np.maximum(lengths, 1)))
