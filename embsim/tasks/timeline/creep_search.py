"""A topic that has crept into a stream: today's records, judged by the older half of the past."""

from dataclasses import replace

import numpy as np

from embsim.measures.streams.creep import crept_words, have_grown, onset
from embsim.measures.streams.topics import key_word_cosine
from embsim.tasks.timeline.summary import CREEP, TOPIC, Finding
from embsim.tasks.timeline.topic_search import EVIDENCE_TO_GO_ON, SAME_TOPIC, TopicSearch

_CHANGE_EVERY_WORD = ("language", "gibberish", "garbled")


def find_creep(search: TopicSearch) -> Finding | None:
    """Return the strongest creep that no incident stands for. One that was found before keeps its id."""
    past, history, words = search.past, search.history, search.sample.words
    recent = past.calendar.lasting
    old_rows = min(len(past.worded) // 2, len(past.worded) - recent)
    if past.is_learning or old_rows < recent // 2 or not search.is_free().any():
        return None
    if any(period.has(*_CHANGE_EVERY_WORD) for period in past.periods[-recent:]):
        return None

    old_rates = search.usual_rates(old_rows)
    counts, totals = history.counts[-recent:], history.totals[-recent:]
    crept = words[crept_words(counts, totals, history.records[-recent:].sum(), old_rates)]
    known = [finding for period in past.periods for finding in period.findings if finding.key_words]
    of_incidents = {word for finding in known if finding.cause == TOPIC for word in finding.key_words}
    seeds = [word for word in crept.tolist() if word not in of_incidents]
    if not seeds:
        return None

    grown = set(words[have_grown(counts, totals, old_rates)].tolist())
    for topic in search.bursts(search.is_free(), old_rates).topics(np.array(seeds)):
        leading = next((word for word in topic.key_words if word in seeds), None)
        if leading is None or topic.evidence < EVIDENCE_TO_GO_ON:
            continue
        alike = [finding for finding in known if key_word_cosine(finding.key_words, topic.key_words) >= SAME_TOPIC]
        alike += [finding for finding in known if leading in finding.key_words]
        if any(finding.cause == TOPIC for finding in alike):
            continue
        # The topic's other words are today's news within it.
        key_words = {word: weight for word, weight in topic.key_words.items() if word in grown}
        if alike:
            return replace(alike[-1], key_words=key_words, is_lasting=False)
        column = np.searchsorted(words, leading)
        row = onset(history.counts[:, column] / history.totals, old_rates[column], recent)
        return Finding("", CREEP, past.worded[row].start, key_words=key_words, is_lasting=True)
    return None
