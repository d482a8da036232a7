"""What a run would do, without doing it."""

from typing import Any

from embsim.study.cache import Cache
from embsim.study.plan import Plan, PlannedCorpus, PlannedPair


def preview(plan: Plan) -> dict[str, Any]:
    cache = Cache(plan.study.store)
    listings = [each.listing for each in plan.corpora.values()] + [p.dictionary for p in plan.pairs if p.dictionary]
    return {
        "date": str(plan.date),
        "corpora": [
            {"name": name, "action": _action(each, cache), "files": len(each.listing.files), "bytes": each.size}
            for name, each in plan.corpora.items()
        ],
        "pairs": list(map(_pair_row, plan.pairs)),
        "warnings": list(dict.fromkeys(why for listing in listings for why in listing.missing)),
    }


def _action(corpus: PlannedCorpus, cache: Cache) -> str:
    if not corpus.listing.files:
        return "fail"
    return "reuse" if cache.load(corpus.key, corpus.name, corpus.halves) else "build"


def _pair_row(pair: PlannedPair) -> dict[str, Any]:
    dictionary = pair.dictionary.locations[0].name + " (reversed)" * pair.entry.reverse if pair.dictionary else ""
    return {
        "a": pair.a.name,
        "b": pair.b.name,
        "dictionary": dictionary,
        "permutations": pair.entry.options.permutations,
    }
