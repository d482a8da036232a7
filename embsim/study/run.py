"""One night's run of a study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from embsim import machine
from embsim.api.compare import Unscored
from embsim.errors import EmbsimError
from embsim.progress import log, stage
from embsim.results import Result
from embsim.storage.locations import Location, without_secrets
from embsim.study.alerts import Alert
from embsim.study.cache import Cache
from embsim.study.plan import Plan, PlannedCorpus, PlannedPair
from embsim.study.recording import record
from embsim.study.work import Prepared, Work, reshuffles_key
from embsim.threads import thread_pool

T = TypeVar("T")
U = TypeVar("U")
_SMALL_BYTES = 32 << 20
_SMALL_AT_ONCE = 4


@dataclass(frozen=True)
class StudyRun(Result):
    study: str
    date: str
    built: list[str]
    reused: list[str]
    failed: list[str]
    failures: dict[str, str]
    pairs: list[dict[str, Any]]
    unscored: list[Unscored]
    alerts: list[Alert]
    inputs: list[dict[str, Any]]
    history: list[dict[str, Any]]
    warnings: list[str]


def results_folder(plan: Plan) -> Location:
    return plan.study.store / "runs" / plan.study.name / str(plan.date)


def run_study(plan: Plan, master: str | None = None) -> StudyRun:
    cache = Cache(plan.study.store)
    # First, so that a store that cannot be written stops the run now, and pruning spares what it will use.
    keys = [key for pair in plan.pairs for key in (pair.a.key, pair.b.key, pair.key, reshuffles_key(pair))]
    cache.record_use(plan.study.name, plan.date, keys)
    work = Work(cache, master)
    with stage(f"Preparing {len(plan.corpora)} spaces"):
        outcomes = _prepare_all(list(plan.corpora.values()), work)
    ready = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Prepared)}
    failures = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}

    def score(pair: PlannedPair) -> dict[str, Any]:
        if failed := [side.name for side in (pair.a, pair.b) if side.name in failures]:
            raise EmbsimError(f"{' and '.join(failed)} failed.")
        return work.score(pair)

    with stage(f"Scoring {len(plan.pairs)} pairs"):
        results = list(zip(plan.pairs, _attempt_all(score, plan.pairs, min(machine.cores(), 4)), strict=True))
    scored = [(pair, result) for pair, result in results if isinstance(result, dict)]
    alerts, history = record(plan, scored)
    warnings = [
        *(f"{name}: a day is missing. {why}" for name in ready for why in plan.corpora[name].listing.missing),
        *(warning for each in ready.values() for warning in each.summary["warnings"]),
        *(warning for _, result in scored for warning in result["warnings"]),
    ]
    return StudyRun(
        study=plan.study.name,
        date=str(plan.date),
        built=[name for name, each in ready.items() if not each.reused],
        reused=[name for name, each in ready.items() if each.reused],
        failed=list(failures),
        failures=failures,
        pairs=[result for _, result in scored],
        unscored=[Unscored(pair.a.name, pair.b.name, result) for pair, result in results if isinstance(result, str)],
        alerts=alerts,
        inputs=[{**each.summary, **_labels(plan.corpora[name])} for name, each in ready.items()],
        history=history,
        warnings=list(dict.fromkeys(warnings)),
    )


def _labels(corpus: PlannedCorpus) -> dict[str, str | None]:
    return {"language": corpus.entry.language, "domain": corpus.entry.domain}


def _prepare_all(corpora: Sequence[PlannedCorpus], work: Work) -> Mapping[str, Prepared | str]:
    """Small corpora side by side, then large ones in turn, then the names that repeat an earlier corpus."""
    first_of_key: dict[str, str] = {}
    rounds: dict[str, list[PlannedCorpus]] = {"small": [], "large": [], "repeated": []}
    for corpus in corpora:
        repeated = first_of_key.setdefault(corpus.key, corpus.name) != corpus.name
        rounds["repeated" if repeated else "small" if corpus.size < _SMALL_BYTES else "large"].append(corpus)
    outcomes: dict[str, Prepared | str] = {}
    for kind, group in rounds.items():
        prepared = _attempt_all(work.prepare, group, _SMALL_AT_ONCE if kind == "small" else 1)
        outcomes |= {corpus.name: outcome for corpus, outcome in zip(group, prepared, strict=True)}
    return {corpus.name: outcomes[corpus.name] for corpus in corpora}


def _attempt_all(work: Callable[[T], U], items: Sequence[T], at_once: int) -> list[U | str]:
    """Each result, or why there is none. Nobody is watching, so not even a bug may stop the other items."""

    def attempt(item: T) -> U | str:
        try:
            return work(item)
        except EmbsimError as error:
            return str(error)
        except Exception as error:
            log.exception("Unexpected failure")
            return without_secrets(f"{type(error).__name__}: {error}")[:500]

    with thread_pool(at_once) as pool:
        return list(pool.map(attempt, items))
