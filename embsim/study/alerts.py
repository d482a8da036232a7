"""When a pair calls for a person, and when an alert that was asked for cannot do its job."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median

from embsim.errors import CodedWarning
from embsim.measures.catalogue import Measure, measure_called
from embsim.settings import Options
from embsim.study.history import Row, comparable
from embsim.study.work import Outcome
from embsim.tasks.drift.view import DriftView
from embsim.tasks.results import OPTIONAL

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
    threshold: float | None
    message: str
    date: str
    incident: str | None = field(default=None, metadata=OPTIONAL)
    """Its id, if a watch raised the alert. Then both `a` and `b` are the corpus, and `date` is when it began."""


Notice = Alert | CodedWarning | str
"""A plain string is a note."""


@dataclass(frozen=True)
class PairCheck:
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
        if self._options["alert_different"] and self.today["different"]:
            message = f"{self._names} are different (p = {self.today['p_value']:.2g})."
            yield self._alert("different", "p_value", self._options["alpha"], message)

    @property
    def _options(self) -> Options:
        return self.outcome.pair.entry.options

    @property
    def _names(self) -> str:
        return f"{self.today['a']} and {self.today['b']}"

    def _alert(self, kind: str, key: str, threshold: float, message: str, value: float | None = None) -> Alert:
        row = self.today
        value = row[key] if value is None else value
        return Alert(row["a"], row["b"], kind, row["heldout"], key, value, threshold, message, str(row["date"]))

    def _afresh(self, option: str, why: str) -> CodedWarning:
        text = f"the baseline starts afresh, so {option} cannot fire today. Their {len(self.earlier)} earlier runs"
        return CodedWarning("baseline-reset", f"{self._names}: {text} {why}.")

    def _drift(self) -> Iterator[Notice]:
        drift = self.outcome.drift
        least = self._options["alert_new_share"]
        if not drift or least is None:
            return
        if drift.get("language_changed") and self.outcome.pair.a.entry.language == self.outcome.pair.b.entry.language:
            yield self._alert("drift", "language_changed", least, DriftView(drift).in_brief(), 1)
            return
        if not drift["different"]:
            return
        # An outage is more of a known subject, and a day may hold both kinds of change.
        shares = {key: drift[key] for key in ("new_share", "shifted_share")}
        shares[" + ".join(shares)] = sum(shares.values())
        reached = next((key for key, share in shares.items() if share >= least), None)
        if reached:
            yield self._alert("drift", reached, least, DriftView(drift).in_brief(), shares[reached])
        else:
            yield f"{self._names} differ, but by less than the {least:.1%} of alert_new_share."

    def _volume(self) -> Iterator[Notice]:
        count = self.today["documents"]
        if self._options["alert_volume"] is None or count is None:
            return
        alike = (row for row in self.earlier if row.get("counting") == self.today["counting"])
        recent = [row["documents"] for row in alike if row["documents"]][-self._options["recent_runs"] :]
        if recent:
            usual = median(recent)
            change = count / usual - 1
            if abs(change) >= self._options["alert_volume"] - 1e-9:
                off = f"{abs(change):.0%} {'more' if change > 0 else 'fewer'} than {usual:,.0f}"
                message = f"{self.today['a']} has {count:,} documents, {off}, the median of {len(recent)} earlier runs."
                threshold = usual * (1 + self._options["alert_volume"] * (1 if change > 0 else -1))
                yield self._alert("volume", "documents", threshold, message)
        elif self.earlier:
            yield self._afresh("alert_volume", "counted documents in another way, or not at all")

    def _scores(self) -> Iterator[Notice]:
        if not self.outcome.scores or (self._options["alert_below"] is None and self._options["alert_drop"] is None):
            return
        watched = measure_called(self._options["alert_on"])
        value = self.today[watched.key]
        if value is None:
            yield CodedWarning("nothing-to-watch", f"{self._names} have no {watched.key}, so their alerts cannot fire.")
            return
        subject = f"{self._names}: {watched.label} {value:{watched.format}}"
        if self._options["alert_below"] is not None and value < self._options["alert_below"]:
            yield self._alert(
                "below",
                watched.key,
                self._options["alert_below"],
                f"{subject} is below {self._options['alert_below']:g}.",
            )
        if self._options["alert_drop"] is None:
            return
        recent = comparable(self.earlier, self.today, self.outcome.pair, watched)[-self._options["recent_runs"] :]
        if recent:
            yield from self._drop(watched, recent, self._options["alert_drop"], subject)
        elif any(row["method"] for row in self.earlier):
            yield self._afresh("alert_drop", f"had other settings, another dictionary or no comparable {watched.key}")

    def _drop(self, watched: Measure, recent: Sequence[Row], drop: float, subject: str) -> Iterator[Notice]:
        value = self.today[watched.key]
        usual = median(row[watched.key] for row in recent)
        if value >= usual - drop:
            return
        fell = f"{subject} fell from {usual:.3f}, the median of {len(recent)} earlier runs."
        size = self._share_of_usual_size(recent)
        if size < _SMALLER and watched.compute:
            typical = sorted(recent, key=lambda row: abs(row[watched.key] - usual))[:_DATES_REPLAYED]
            replayed = [score for row in typical if (score := self.at_todays_size(row, watched.key)) is not None]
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
        """Return today's tokens as a share of the usual number, for the side that shrank more."""
        known = {key: [row[key] for row in recent if row.get(key)] for key in ("tokens_a", "tokens_b")}
        return min((self.today[key] / median(was) for key, was in known.items() if was and self.today[key]), default=1)
