"""When a pair calls for a person, and when an alert that was asked for cannot do its job."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from embsim.errors import CodedWarning
from embsim.measures.catalogue import Measure, measure
from embsim.report.drift import in_brief
from embsim.study.baselines import Row, comparable
from embsim.study.model import DRIFT_ALPHA
from embsim.study.work import Outcome

_SMALLER = 0.9
_DATES_REPLAYED = 3


@dataclass(frozen=True)
class Alert:
    a: str
    b: str
    kind: str
    heldout: float | None
    measure: str
    value: float
    threshold: float
    message: str
    date: str


Notice = Alert | CodedWarning | str
"""A plain string is a note."""


@dataclass(frozen=True)
class Watch:
    outcome: Outcome
    today: Row
    earlier: Sequence[Row]
    """The pair's rows of earlier dates, oldest first."""
    at_todays_size: Callable[[Row, str], float | None]
    """A measure on the text of an earlier row, cut down to as many tokens as there are today."""

    def notices(self) -> Iterator[Notice]:
        yield from self._drift()
        yield from self._volume()
        yield from self._scores()
        if self.outcome.pair.entry.alerts.alert_different and self.today["different"]:
            p_value, alpha = self.today["p_value"], (self.outcome.scores or {})["alpha"]
            yield self._alert("different", "p_value", alpha, f"{self._names} are different (p = {p_value:.2g}).")

    @property
    def _names(self) -> str:
        return f"{self.today['a']} and {self.today['b']}"

    def _alert(self, kind: str, key: str, threshold: float, message: str) -> Alert:
        row = self.today
        return Alert(row["a"], row["b"], kind, row["heldout"], key, row[key], threshold, message, str(row["date"]))

    def _afresh(self, option: str, why: str) -> CodedWarning:
        text = f"the baseline starts afresh, so {option} cannot fire today. Their {len(self.earlier)} earlier runs"
        return CodedWarning("baseline-reset", f"{self._names}: {text} {why}.")

    def _drift(self) -> Iterator[Notice]:
        drift, least = self.outcome.drift, self.outcome.pair.entry.alerts.alert_new_share
        if not drift or least is None or drift["p_value"] > DRIFT_ALPHA:
            return
        if drift["new_share"] >= least:
            yield self._alert("drift", "new_share", least, in_brief(drift))
        else:
            yield f"{self._names} differ, but by less than the {least:.1%} of alert_new_share."

    def _volume(self) -> Iterator[Notice]:
        options, count = self.outcome.pair.entry.alerts, self.today["documents"]
        if options.alert_volume is None or count is None:
            return
        alike = (row for row in self.earlier if row.get("counting") == self.today["counting"])
        if recent := [row["documents"] for row in alike if row["documents"]][-options.recent_runs :]:
            usual = median(recent)
            if abs(change := count / usual - 1) >= options.alert_volume - 1e-9:
                off = f"{abs(change):.0%} {'more' if change > 0 else 'fewer'} than {usual:,.0f}"
                message = f"{self.today['a']} has {count:,} documents, {off}, the median of {len(recent)} earlier runs."
                threshold = usual * (1 + options.alert_volume * (1 if change > 0 else -1))
                yield self._alert("volume", "documents", threshold, message)
        elif self.earlier:
            yield self._afresh("alert_volume", "counted documents in another way, or not at all")

    def _scores(self) -> Iterator[Notice]:
        options = self.outcome.pair.entry.alerts
        if not self.outcome.scores or (options.alert_below is None and options.alert_drop is None):
            return
        watched = measure(options.alert_on)
        if (value := self.today[watched.key]) is None:
            yield CodedWarning("nothing-to-watch", f"{self._names} have no {watched.key}, so their alerts cannot fire.")
            return
        subject = f"{self._names}: {watched.label} {value:{watched.format}}"
        if options.alert_below is not None and value < options.alert_below:
            yield self._alert("below", watched.key, options.alert_below, f"{subject} is below {options.alert_below:g}.")
        if options.alert_drop is None:
            return
        if recent := comparable(self.earlier, self.today, self.outcome.pair, watched)[-options.recent_runs :]:
            yield from self._drop(watched, recent, options.alert_drop, subject)
        elif any(row["method"] for row in self.earlier):
            yield self._afresh("alert_drop", f"had other settings, another dictionary or no comparable {watched.key}")

    def _drop(self, watched: Measure, recent: Sequence[Row], drop: float, subject: str) -> Iterator[Notice]:
        value, usual = self.today[watched.key], median(row[watched.key] for row in recent)
        if value >= usual - drop:
            return
        fell = f"{subject} fell from {usual:.3f}, the median of {len(recent)} earlier runs."
        if (size := self._share_of_usual_size(recent)) < _SMALLER and watched.compute:
            typical = sorted(recent, key=lambda row: abs(row[watched.key] - usual))[:_DATES_REPLAYED]
            replayed = [each for row in typical if (each := self.at_todays_size(row, watched.key)) is not None]
            fell += f" There is {size:.0%} of the usual text"
            if not replayed:
                fell += ", and earlier dates could not be scored at that size to see what it explains."
            else:
                usual = median(replayed)
                fell += f", at which size earlier dates score {usual:.3f}."
                if value >= usual - drop:
                    yield f"{fell} Size explains the fall, so there is no alert."
                    return
        yield self._alert("drop", watched.key, usual - drop, fell)

    def _share_of_usual_size(self, recent: Sequence[Row]) -> float:
        """Of the side that shrank more."""
        known = {key: [row[key] for row in recent if row.get(key)] for key in ("tokens_a", "tokens_b")}
        return min((self.today[key] / median(was) for key, was in known.items() if was and self.today[key]), default=1)
