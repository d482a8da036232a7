"""A study's dictionaries: read from their files, or induced once and kept in the cache."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from embsim.errors import InputError
from embsim.io.saved.formats import digest
from embsim.io.word_lists import read_dictionary
from embsim.mapping import pairing
from embsim.mapping.lexicon import Lexicon, Origin, compose
from embsim.spaces.space import Space
from embsim.study.cache import Cache
from embsim.study.model import PairEntry
from embsim.study.plan import PlannedCorpus, PlannedDictionary
from embsim.tasks.dictionary.run import dictionary_between

_IN_MEMORY = 12


@dataclass(frozen=True)
class Dictionary:
    lexicon: Lexicon
    digest: str
    """Of its pairs, so it stays the same when the file is merely copied or sorted."""


class Dictionaries:
    def __init__(self, cache: Cache, space_of: Callable[[PlannedCorpus], Space]) -> None:
        self._cache, self._space_of = cache, space_of
        self._inducing = threading.Lock()
        self._refusals: dict[str, str] = {}
        self.get = lru_cache(_IN_MEMORY)(self._load)

    def _load(self, planned: PlannedDictionary) -> Dictionary:
        listing = planned.listing
        if listing:
            listing.require_files()
            lexicon = read_dictionary(listing.locations[0], planned.encoding)
            listing.require_unchanged()
        else:
            with self._inducing:
                lexicon = self._induced(planned)
        return Dictionary(lexicon, digest(sorted(set(map(tuple, map(sorted, lexicon.pairs))))))

    def _induced(self, planned: PlannedDictionary) -> Lexicon:
        if planned.key in self._refusals:
            raise InputError(self._refusals[planned.key])
        # While its spaces are reused, so is the dictionary: one with other pairs would start the baselines afresh.
        has_old_spaces = all(self._cache.is_outdated(corpus.key) for corpus in planned.corpora)
        stored = self._cache.load_pair(planned.key, accept_outdated=has_old_spaces)
        if not stored:
            a, b = map(self._space_of, planned.corpora)
            try:
                induced = dictionary_between(a, b, planned.corpora[0].settings.seed)
            except InputError as error:
                self._refusals[planned.key] = str(error)
                raise
            stored = {"origin": vars(induced.origin), "pairs": induced.pairs}
            self._cache.save_pair(planned.key, stored)
        warnings = Origin(**stored["origin"]).warnings(planned.name)
        return Lexicon(planned.name, tuple(map(tuple, stored["pairs"])), warnings)


def lexicon_along(entry: PairEntry, dictionaries: Sequence[Dictionary], source: Space) -> Lexicon | None:
    """Return the lexicon from a pair's first language to its second, through any pivots."""
    legs = zip(dictionaries, entry.route, strict=True)
    lexicons = [dictionary.lexicon.reversed() if leg.reverse else dictionary.lexicon for dictionary, leg in legs]
    return compose(lexicons, entry.pivots, source) if entry.pivots else next(iter(lexicons), None)


def provenance(entry: PairEntry, dictionaries: Sequence[Dictionary]) -> dict[str, Any]:
    digests = [dictionary.digest for dictionary in dictionaries]
    if entry.is_bridged:  # so that another model starts the baselines afresh
        return {"dictionary_digest": digest(entry.revision, pairing.VERSION)}
    if entry.pivots:
        return {"dictionary_digest": digest(digests), "pivots": entry.pivots}
    return {"dictionary_digest": digests[0]} if digests else {}
