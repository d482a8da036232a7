"""What a run would do, for `--dry-run`."""

from dataclasses import dataclass
from typing import Any

from embsim.errors import CodedWarning
from embsim.report.table import Table
from embsim.report.view import View
from embsim.study.cache import Cache
from embsim.study.plan import Plan, PlannedCorpus, PlannedPair
from embsim.study.watching.files import files_between
from embsim.tasks.results import Result
from embsim.tasks.timeline.calendar import CALENDARS


class PreviewView(View):
    def terminal(self) -> list[str]:
        return [Table.of(self.result[part]).to_text() for part in ("watches", "corpora", "pairs")]


@dataclass(frozen=True)
class Preview(Result):
    """What a run would do."""

    command = "plan"
    view_type = PreviewView

    date: str
    corpora: list[dict[str, Any]]
    pairs: list[dict[str, Any]]
    watches: list[dict[str, Any]]
    warnings: list[CodedWarning]

    @classmethod
    def of(cls, plan: Plan) -> "Preview":
        cache = Cache(plan.study.store)
        corpora = [
            {"name": name, "action": _action(corpus, cache), "files": len(corpus.listing.files), "bytes": corpus.size}
            for name, corpus in plan.corpora.items()
        ]
        listings = [corpus.listing for corpus in plan.corpora.values()]
        listings += [source.listing for pair in plan.pairs for source in pair.dictionaries if source.listing]
        missing = dict.fromkeys(
            CodedWarning("missing-files", str(why)) for listing in listings for why in listing.missing
        )
        watches = [_watch_row(name, plan) for name in plan.study.watches]
        return cls(str(plan.date), corpora, list(map(_pair_row, plan.pairs)), watches, list(missing))


def _action(corpus: PlannedCorpus, cache: Cache) -> str:
    if not corpus.listing.files:
        return "fail"
    return "reuse" if corpus.cached_in(cache) else "build"


def _pair_row(pair: PlannedPair) -> dict[str, Any]:
    legs = zip(pair.dictionaries, pair.entry.route, strict=True)
    dictionary = ", then ".join(f"{source.name} (reversed)" if leg.reverse else source.name for source, leg in legs)
    permutations = pair.entry.options["permutations"]
    names = {"a": pair.a.name, "b": pair.b.name}
    return names | {"dictionary": dictionary, "permutations": permutations, "drift": bool(pair.entry.drift)}


def _watch_row(name: str, plan: Plan) -> dict[str, Any]:
    """The files are those of the period that would be judged, or all those of a table that is cut by time."""
    calendar = CALENDARS[plan.study.watches[name]["every"]]
    start = calendar.last_complete(plan.date)
    files = files_between(plan.study.corpora[name], plan.study.folder, calendar, start, calendar.last_day(start))
    size = sum(watched.file.size for watched in files)
    return {"watch": name, "every": calendar.unit, "period": str(start), "files": len(files), "bytes": size}
