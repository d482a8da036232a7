"""The two kinds of work in a study, each done only if the cache lacks it: a space, and a pair's scores."""

import threading
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from embsim.api.building import Built, build_one
from embsim.api.compare import score_built
from embsim.api.permutation import require_testable, run_translated_test
from embsim.api.same_domain import Testing, run_test
from embsim.blas import single_threaded
from embsim.errors import EmbsimError
from embsim.mapping.lexicon import Lexicon
from embsim.measures.scoring import Scoring
from embsim.progress import log
from embsim.storage.dictionaries import read_dictionary
from embsim.storage.documents import fingerprint
from embsim.study.cache import Cache
from embsim.study.plan import Listing, PlannedCorpus, PlannedPair

_SPACES_IN_MEMORY = 6
_DICTIONARIES_IN_MEMORY = 4
_TEST_KEYS = ("permutations", "null_cca", "null_heldout", "p_value", "p_value_cca", "alpha", "different", "effect_size")


@dataclass(frozen=True)
class Prepared:
    summary: dict[str, Any]
    reused: bool


class Work:
    """Spaces pass through the store, and only a few stay in memory, however many corpora there are."""

    def __init__(self, cache: Cache, master: str | None) -> None:
        self._cache, self._master = cache, master
        self._loaded = lru_cache(_SPACES_IN_MEMORY)(cache.load)
        self._lexicon = lru_cache(_DICTIONARIES_IN_MEMORY)(_read_lexicon)
        self._one_test_at_a_time = threading.Lock()

    def prepare(self, corpus: PlannedCorpus) -> Prepared:
        corpus.listing.require_files()
        built = self._cache.load(corpus.key, corpus.name, corpus.halves)
        if reused := built is not None:
            log.info("%s: reused", corpus.name)
        if built is None:
            built = build_one(corpus.input(self._master), corpus.halves)
            corpus.listing.require_unchanged()
            self._cache.save(corpus.key, built)
        return Prepared(built.space.summary(), reused)

    def score(self, pair: PlannedPair) -> dict[str, Any]:
        if cached := self._cache.load_pair(pair.key):
            return cached
        options = pair.entry.options
        lexicon = self._lexicon(pair.dictionary, pair.dictionary_encoding) if pair.dictionary else None
        lexicon = lexicon.reversed() if lexicon and pair.entry.reverse else lexicon
        em = options.em if lexicon and options.clean_dictionary else None
        sides = [self._side(side, options.relative) for side in (pair.a, pair.b)]
        with single_threaded():
            scores = score_built(sides[0], sides[1], Scoring(pair.a.settings.seed, options.sample_words, lexicon, em))
        if options.relative and not all(side.halves for side in sides):
            warning = f"{scores.a} and {scores.b} have no relative score, which needs enough text on both sides."
            scores = replace(scores, warnings=(*scores.warnings, warning))
        result = scores.to_dict()
        if options.permutations:
            result |= self._test(pair, lexicon, sides)
            result["warnings"] = list(dict.fromkeys([*scores.warnings, *result["warnings"]]))
        self._cache.save_pair(pair.key, result)
        return result

    def _side(self, corpus: PlannedCorpus, halves: bool) -> Built:
        built = self._loaded(corpus.key, corpus.name, halves) or self._loaded(corpus.key, corpus.name, False)
        if built is None:
            raise EmbsimError(f"{corpus.name} vanished from the cache during the run. Run the study again.")
        return built

    def _test(self, pair: PlannedPair, lexicon: Lexicon | None, sides: list[Built]) -> dict[str, Any]:
        options = pair.entry.options
        testing = Testing(options.permutations, options.alpha, options.stop_after, options.score_on)
        first, second = (require_testable(side.input(self._master)) for side in (pair.a, pair.b))
        folder, spaces = self._cache.reshuffles(reshuffles_key(pair)), (sides[0].space, sides[1].space)
        with self._one_test_at_a_time, first.open() as a, second.open() as b:
            if lexicon:
                result = run_translated_test(a, b, lexicon, options.em, testing, folder, spaces).to_dict()
            else:
                result = run_test(a, b, testing, folder, spaces).to_dict()
        for side in (pair.a, pair.b):
            side.listing.require_unchanged()
        # After translation or without sample_words, the score that was tested is not the pair's own.
        tested = {"tested_cca": result["cca"], "tested_heldout": result["heldout"]}
        return {key: result[key] for key in (*_TEST_KEYS, "unit", "notes", "warnings")} | tested


def reshuffles_key(pair: PlannedPair) -> str:
    """Without the options, so that asking for more permutations adds only the new ones."""
    return fingerprint(pair.a.key, pair.b.key)


def _read_lexicon(listing: Listing, encoding: str | None) -> Lexicon:
    listing.require_files()
    return read_dictionary(listing.locations[0], encoding)
